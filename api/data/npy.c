// A `.npy` file is a magic string, a version, the size of a header, the header and the items. The
// header is the text of a Python dictionary, which is parsed here and never evaluated:
//
//     {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }
#include "api/data/npy.h"

#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "api/data/excerpt.h"
#include "api/data/packed.h"
#include "value/datum.h"

#define MAGIC "\x93NUMPY"

enum { MAGIC_SIZE = sizeof MAGIC - 1, HEADER_ALIGNMENT = 64 };

typedef struct {
    Text dtype;      // as the header spells it
    bool is_fortran; // the first axis varies fastest
    Shape shape;
    bool has_too_many_axes, is_structured;
} Header;

bool npy_has_magic(Text file) {
    return text_starts_with(file, MAGIC);
}

// ---- The header

// Takes the token, after any white space, if it comes next.
static bool take(Reader *text, const char *token) {
    while (text->rest.size && isspace((unsigned char)text->rest.data[0]))
        reader_u8(text);
    if (!text_starts_with(text->rest, token))
        return false;
    reader_bytes(text, strlen(token));
    return true;
}

static void expect(Reader *text, const char *token) {
    if (!take(text, token))
        reader_fail(text);
}

static Text take_string(Reader *text) {
    char quote = take(text, "'") ? '\'' : take(text, "\"") ? '"' : 0;
    const char *end = quote ? memchr(text->rest.data, quote, text->rest.size) : NULL;
    if (!end)
        reader_fail(text);
    Text string = reader_bytes(text, end ? (size_t)(end - text->rest.data) : 0);
    reader_u8(text);
    return string;
}

static int64_t take_size(Reader *text) {
    int64_t size = 0;
    do {
        int digit = reader_u8(text) - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(size, 10, &size) ||
            __builtin_add_overflow(size, digit, &size))
            reader_fail(text);
    } while (text->rest.size && isdigit((unsigned char)text->rest.data[0]));
    take(text, "L"); // from Python 2
    return size;
}

static void take_shape(Reader *text, Header *header) {
    header->shape.rank = 0;
    expect(text, "(");
    while (!text->failed && !take(text, ")")) {
        int64_t size = take_size(text);
        if (header->shape.rank == SHAPE_MAX_RANK)
            header->has_too_many_axes = true;
        else
            header->shape.dims[header->shape.rank++] = size;
        take(text, ",");
    }
}

static bool parse_header(Text source, Header *header) {
    Reader text = reader_of(source);
    bool has_order = false, has_shape = false;
    expect(&text, "{");
    while (!text.failed && !take(&text, "}")) {
        Text key = take_string(&text);
        expect(&text, ":");
        if (text_equal(key, text_of("descr"))) {
            header->is_structured = take(&text, "[");
            if (header->is_structured)
                return true;
            header->dtype = take_string(&text);
        } else if (text_equal(key, text_of("fortran_order"))) {
            has_order = true;
            header->is_fortran = take(&text, "True");
            if (!header->is_fortran)
                expect(&text, "False");
        } else if (text_equal(key, text_of("shape"))) {
            has_shape = true;
            take_shape(&text, header);
        } else {
            reader_fail(&text);
        }
        take(&text, ",");
    }
    return !text.failed && header->dtype.size && has_order && has_shape;
}

static uint64_t load(const char *bytes, size_t size, bool is_big_endian) {
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | (unsigned char)bytes[is_big_endian ? i : size - 1 - i];
    return bits;
}

static bool read_header(Reader *file, Header *header, Buffer *error) {
    reader_bytes(file, MAGIC_SIZE);
    unsigned major = reader_u8(file), minor = reader_u8(file);
    if (!file->failed && (major < 1 || major > 3)) {
        buffer_printf(error, "version %u.%u of the .npy format is not known", major, minor);
        return false;
    }
    Text size_bytes = reader_bytes(file, major == 1 ? 2 : 4);
    uint64_t size = load(size_bytes.data, size_bytes.size, false);
    if (size > NPY_MAX_HEADER_SIZE)
        buffer_printf(error, "the .npy header is over the limit of %d bytes", NPY_MAX_HEADER_SIZE);
    else if (!parse_header(reader_bytes(file, size), header))
        buffer_add_string(error, "the .npy header is malformed or cut short");
    else if (header->has_too_many_axes)
        buffer_printf(error, "the array has more than the %d axes of a tensor", SHAPE_MAX_RANK);
    else
        return true;
    return false;
}

// ---- The items

static bool find_item_type(Text dtype, NpyItemType *type) {
    static const char *const known[] = {"f2", "f4", "f8", "i1", "i2", "i4",
                                        "i8", "u1", "u2", "u4", "u8", "b1"};
    if (dtype.size != 3)
        return false;
    char order = dtype.data[0];
    *type = (NpyItemType){dtype.data[1], (size_t)(dtype.data[2] - '0'), order == '>'};
    if (order != '<' && order != '>' && type->size != 1)
        return false;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (memcmp(dtype.data + 1, known[i], 2) == 0)
            return true;
    return false;
}

static const char *kind_name(char kind) {
    switch (kind) {
    case 'O': return "object";
    case 'c': return "complex";
    case 'U': return "str";
    case 'S': return "bytes";
    case 'M': return "datetime64";
    case 'm': return "timedelta64";
    case 'V': return "void";
    case 'f': return "longdouble, whose layout differs between processors";
    default: return "unknown";
    }
}

static bool refuse_dtype(const Header *header, Buffer *error) {
    buffer_add_string(error, "the dtype is ");
    if (header->is_structured) {
        buffer_add_string(error, "structured");
    } else {
        excerpt_quote(error, header->dtype);
        buffer_printf(error, " (%s)", kind_name(header->dtype.data[header->dtype.size > 1]));
    }
    buffer_add_string(error, ", but only floats, ints and bools can be read; convert it with "
                             "astype(float)");
    return false;
}

// A half float has a sign, five bits of exponent and ten of fraction.
static double from_half(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -size : size;
}

static double from_float(uint64_t bits, size_t size) {
    if (size == 2)
        return from_half(bits);
    if (size == 4)
        return (union {
                   uint32_t bits;
                   float value;
               }){(uint32_t)bits}
            .value;
    return (union {
               uint64_t bits;
               double value;
           }){bits}
        .value;
}

static int64_t extend_sign(uint64_t bits, size_t size) {
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    return (int64_t)((bits ^ sign) - sign);
}

static double item_at(const char *bytes, NpyItemType type) {
    uint64_t bits = load(bytes, type.size, type.is_big_endian);
    return type.kind == 'f'   ? from_float(bits, type.size)
           : type.kind == 'i' ? (double)extend_sign(bits, type.size)
           : type.kind == 'u' ? (double)bits
                              : bits != 0;
}

// Visits the items row by row, as an odometer counts, wherever the file's layout has put them.
static void convert_items(Buffer *out, const NpyArray *array) {
    const Shape *shape = &array->shape;
    NpyItemType type = array->type;
    Text items = array->items;
    size_t strides[SHAPE_MAX_RANK], stride = type.size, offset = 0;
    for (uint32_t i = 0; i < shape->rank; i++) {
        uint32_t axis = array->is_fortran ? i : shape->rank - 1 - i;
        strides[axis] = stride;
        stride *= (size_t)shape->dims[axis];
    }
    int64_t index[SHAPE_MAX_RANK] = {0};
    for (size_t left = items.size / type.size; left > 0 && !out->failed; left--) {
        datum_add_element(out, item_at(items.data + offset, type));
        for (uint32_t axis = shape->rank; axis-- > 0;) {
            offset += strides[axis];
            if (++index[axis] < shape->dims[axis])
                break;
            offset -= strides[axis] * (size_t)index[axis];
            index[axis] = 0;
        }
    }
}

bool npy_open(NpyArray *array, Text file, Buffer *error) {
    Reader reader = reader_of(file);
    Header header = {0};
    if (!read_header(&reader, &header, error))
        return false;
    *array =
        (NpyArray){.shape = header.shape, .is_fortran = header.is_fortran, .items = reader.rest};
    if (header.is_structured || !find_item_type(header.dtype, &array->type))
        return refuse_dtype(&header, error);
    return packed_check_size(&array->shape, array->type.size, array->items.size, error);
}

void npy_add_elements(Buffer *elements, const NpyArray *array) {
    NpyItemType type = array->type;
    if (type.kind == 'f' && type.size == sizeof(double) && !type.is_big_endian &&
        !array->is_fortran)
        buffer_add(elements, array->items);
    else
        convert_items(elements, array);
}

double npy_lone_float(const NpyArray *array) {
    return item_at(array->items.data, array->type);
}

bool npy_lone_int(const NpyArray *array, int64_t *integer) {
    NpyItemType type = array->type;
    uint64_t bits = load(array->items.data, type.size, type.is_big_endian);
    *integer = type.kind == 'i' ? extend_sign(bits, type.size) : (int64_t)bits;
    return type.kind == 'i' || (type.kind != 'f' && bits <= INT64_MAX);
}

// ---- Writing

static void write_header(Buffer *out, const char *dtype, const Shape *shape) {
    Buffer text = {0};
    buffer_printf(&text, "{'descr': '%s', 'fortran_order': False, 'shape': (", dtype);
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        buffer_printf(&text, "%s%" PRId64, axis ? ", " : "", shape->dims[axis]);
    buffer_add_string(&text, shape->rank == 1 ? ",), }" : "), }");
    size_t unpadded = MAGIC_SIZE + 4 + text.size + 1;
    buffer_repeat(&text, ' ', HEADER_ALIGNMENT - unpadded % HEADER_ALIGNMENT);
    buffer_add_char(&text, '\n');

    buffer_add(out, (Text){MAGIC "\1\0", MAGIC_SIZE + 2});
    buffer_add_u8(out, text.size & 0xFF);
    buffer_add_u8(out, text.size >> 8);
    buffer_add(out, buffer_text(&text));
    out->failed |= text.failed;
    buffer_free(&text);
}

bool npy_write(Buffer *out, Text datum_bytes) {
    Datum datum;
    if (!datum_read(&(Reader){.rest = datum_bytes}, &datum))
        return false;
    uint64_t bits = (uint64_t)datum.integer;
    if (datum.kind == DATUM_FLOAT)
        memcpy(&bits, &datum.real, sizeof bits);
    bits = htole64(bits);
    switch (datum.kind) {
    case DATUM_TENSOR:
        write_header(out, "<f8", &datum.shape);
        buffer_add(out, datum.bytes);
        return true;
    case DATUM_FLOAT:
    case DATUM_INT:
        write_header(out, datum.kind == DATUM_INT ? "<i8" : "<f8", &datum.shape);
        buffer_add(out, (Text){(const char *)&bits, sizeof bits});
        return true;
    case DATUM_BOOL:
        write_header(out, "|b1", &datum.shape);
        buffer_add_u8(out, datum.integer != 0);
        return true;
    case DATUM_UNIT:
    case DATUM_STRING:
    case DATUM_TUPLE:
    case DATUM_FUNCTION: break;
    }
    return false;
}
