#include "vm/marshal.h"

#include <string.h>

#include "value/datum.h"
#include "vm/tensor/tensor.h"

static Value read_string(Machine *m, Text bytes) {
    String *string = heap_allocate(&m->heap, sizeof(String) + bytes.size);
    if (!string)
        return machine_stop(m, VM_MEMORY_LIMIT);
    string->object = (Object){{1}, TAG_STRING, (uint32_t)bytes.size};
    memcpy(string->bytes, bytes.data, bytes.size);
    return value_object(&string->object);
}

static Value read_tensor(Machine *m, const Datum *datum) {
    Tensor *tensor = tensor_new(m, &datum->shape);
    if (tensor)
        memcpy(tensor->elements, datum->bytes.data, datum->bytes.size);
    return value_tensor(tensor);
}

static Value read_value(Machine *m, Reader *reader, unsigned depth);

static Value read_tuple(Machine *m, Reader *reader, uint32_t count, unsigned depth) {
    bool fits = count <= m->heap.limit / sizeof(Value);
    Record *tuple = fits ? record_new(&m->heap, NULL, count) : NULL;
    if (!tuple)
        return machine_stop(m, VM_MEMORY_LIMIT);
    for (uint32_t i = 0; i < count; i++)
        if (value_failed(tuple->items[i] = read_value(m, reader, depth + 1)))
            return VALUE_NONE;
    return value_object(&tuple->object);
}

static Value read_value(Machine *m, Reader *reader, unsigned depth) {
    Datum datum;
    if (depth > DATUM_MAX_DEPTH || !datum_read(reader, &datum))
        return machine_stop(m, VM_BAD_INPUT);
    switch (datum.kind) {
    case DATUM_UNIT: return VALUE_UNIT;
    case DATUM_BOOL: return value_bool(datum.integer);
    case DATUM_INT: return value_int(datum.integer);
    case DATUM_FLOAT: return value_float(datum.real);
    case DATUM_STRING: return read_string(m, datum.bytes);
    case DATUM_TENSOR: return read_tensor(m, &datum);
    case DATUM_TUPLE: return read_tuple(m, reader, datum.count, depth);
    case DATUM_FUNCTION: break;
    }
    return machine_stop(m, VM_BAD_INPUT);
}

Value marshal_read(Machine *m, Reader *reader) {
    return read_value(m, reader, 0);
}

static void write_head(Buffer *out, Value value) {
    Datum datum = {.kind = DATUM_UNIT};
    switch ((Tag)value.tag) {
    case TAG_UNIT:
    case TAG_NONE: break;
    case TAG_INT: datum = (Datum){DATUM_INT, .integer = value.integer}; break;
    case TAG_BOOL: datum = (Datum){DATUM_BOOL, .integer = value.integer}; break;
    case TAG_FLOAT: datum = (Datum){DATUM_FLOAT, .real = value.real}; break;
    case TAG_STRING:
        datum = (Datum){DATUM_STRING, .bytes = {value.string->bytes, value.object->count}};
        break;
    case TAG_TENSOR: datum = (Datum){DATUM_TENSOR, .shape = value.tensor->shape}; break;
    case TAG_TUPLE: datum = (Datum){DATUM_TUPLE, .count = value.object->count}; break;
    case TAG_CLOSURE: datum.kind = DATUM_FUNCTION; break;
    }
    datum_write(out, &datum);
}

// False if the value is too deep.
static bool write_value(Buffer *out, Value value, unsigned depth) {
    if (depth > DATUM_MAX_DEPTH)
        return false;
    write_head(out, value);
    if (value.tag == TAG_TENSOR) {
        size_t size = value.tensor->count * sizeof(double);
        char *space = buffer_extend(out, size);
        if (space)
            memcpy(space, value.tensor->elements, size);
    }
    for (uint32_t i = 0; value.tag == TAG_TUPLE && i < value.object->count && !out->failed; i++)
        if (!write_value(out, value.record->items[i], depth + 1))
            return false;
    return true;
}

// With no limit on output, a buffer has the limit on memory.
static bool check_overflow(Machine *m, const Buffer *buffer) {
    if (buffer->failed)
        machine_stop(m, m->output_limit ? VM_OUTPUT_LIMIT : VM_MEMORY_LIMIT);
    return !machine_has_failed(m);
}

static bool write_within_depth(Machine *m, Buffer *out, Value value) {
    if (!write_value(out, value, 0))
        machine_fail(m, "too-deep", "Tuples nest more than %d deep", DATUM_MAX_DEPTH);
    return !machine_has_failed(m);
}

bool marshal_write(Machine *m, Buffer *out, Value value) {
    return write_within_depth(m, out, value) && check_overflow(m, out);
}

bool marshal_print(Machine *m, Value value, const Signature *type) {
    if (m->muted > 0)
        return true;
    // A number takes under four times as many bytes as its text, so more than this cannot fit.
    enum { BYTES_PER_CHARACTER = 4, LARGEST_HEAD = 128 };
    Buffer *output = &m->result->output, datum = {.limit = m->heap.limit};
    if (output->limit < datum.limit / BYTES_PER_CHARACTER)
        datum.limit = BYTES_PER_CHARACTER * output->limit + LARGEST_HEAD;
    if (write_within_depth(m, &datum, value) && !datum.failed) {
        Reader reader = reader_of(buffer_text(&datum));
        datum_display_as(output, &reader, type, false);
        buffer_add_char(output, '\n');
    }
    output->failed |= datum.failed;
    buffer_free(&datum);
    return check_overflow(m, output);
}
