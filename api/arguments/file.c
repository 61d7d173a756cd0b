// Arguments that came as CSV or `.npy` files. The parameter's type says what to take from the file.
#include "api/data/file.h"

#include "api/arguments/binder.h"
#include "api/data/csv.h"
#include "api/data/npy.h"

// ---- .npy

static bool add_npy_number(Binder *binder, const Json *value, const NpyArray *array,
                           const Signature *type, Datum *found) {
    bool is_whole = npy_lone_int(array, &found->integer);
    found->real = npy_lone_float(array);
    found->kind = array->type.kind == 'b' ? DATUM_BOOL : is_whole ? DATUM_INT : DATUM_FLOAT;
    if (type && type->kind == SIGNATURE_INT && is_whole)
        return binder_add_int(binder, NULL, found->integer, type);
    if (type && type->kind == SIGNATURE_FLOAT) {
        found->kind = DATUM_FLOAT;
    } else if (type && !(type->kind == SIGNATURE_BOOL && found->kind == DATUM_BOOL)) {
        Buffer *error = binder_complain_of(binder, NULL, value);
        buffer_printf(error, " of one %s, but the program needs ", is_whole ? "int" : "float");
        signature_print(error, type);
        return false;
    }
    datum_write(&binder->out->data, found);
    return true;
}

static bool add_npy(Binder *binder, const Json *value, const Signature *type, Datum *found) {
    NpyArray array;
    Buffer *data = &binder->out->data, cause = {0};
    bool is_open = npy_open(&array, value->file->bytes, &cause);
    if (!is_open)
        buffer_printf(binder_complain(binder, NULL), ": %s", buffer_text(&cause).data);
    buffer_free(&cause);
    if (!is_open)
        return false;
    if (array.shape.rank == 0)
        return add_npy_number(binder, value, &array, type, found);
    if (type && type->kind != SIGNATURE_TENSOR) {
        binder_refuse_kind(binder, NULL, value, type);
        buffer_add_string(&binder->out->error, ". The file's array has shape ");
        shape_print(&binder->out->error, &array.shape);
        return false;
    }
    size_t offset = data->size;
    *found = (Datum){.kind = DATUM_TENSOR, .shape = array.shape};
    datum_write(data, found);
    npy_add_elements(data, &array);
    return !type || binder_fit_shape(binder, NULL, type, &array.shape, offset);
}

// ---- CSV

static void warn_of_empty_row(Binder *binder, size_t row) {
    Buffer *warning = &binder->out->empty_row;
    binder_print_place(binder, warning, NULL);
    buffer_printf(warning,
                  " has one column, and its row %zu is empty and was skipped. If a value is "
                  "missing there, fill it in or write nan",
                  row);
}

static bool read_csv(Binder *binder, const JsonFile *file, CsvWanted wanted, Buffer *elements,
                     Shape *shape) {
    Buffer cause = {0};
    CsvFound found;
    bool is_read = csv_read(elements, &found, file->bytes, file->name, wanted, &cause);
    *shape = found.shape;
    if (is_read && found.doubtful_row && binder->out->empty_row.size == 0)
        warn_of_empty_row(binder, found.doubtful_row);
    if (!is_read && cause.size)
        buffer_printf(&binder->out->error, "Argument %zu: %s", binder->argument,
                      buffer_text(&cause).data);
    buffer_free(&cause);
    return is_read;
}

// The numbers go straight into the data, after a shape that is filled in once they are counted.
static bool add_csv_tensor(Binder *binder, const JsonFile *file, const Signature *type,
                           Datum *found) {
    Buffer *data = &binder->out->data;
    size_t offset = data->size;
    bool is_vector = type && type->count == 1;
    *found = (Datum){.kind = DATUM_TENSOR, .shape.rank = is_vector ? 1 : 2};
    datum_write(data, found);
    CsvWanted wanted = {.layout = is_vector ? CSV_VECTOR : CSV_MATRIX};
    if (!read_csv(binder, file, wanted, data, &found->shape)) {
        if (is_vector && type->is_default && binder->out->error.size)
            buffer_add_string(&binder->out->error,
                              ". Nothing in the program settles this parameter's rank, so it "
                              "defaulted to a vector; a matrix is tensor<float>['r, 'c]");
        return false;
    }
    binder_set_shape(binder, offset, &found->shape);
    return !type || binder_fit_shape(binder, NULL, type, &found->shape, offset);
}

static bool add_column(Binder *binder, Text matrix, const Shape *shape, size_t column,
                       const Signature *type) {
    Buffer *data = &binder->out->data;
    size_t offset = data->size;
    Datum vector = {.kind = DATUM_TENSOR, .shape = {1, {shape->dims[0]}}};
    datum_write(data, &vector);
    for (size_t at = column; at < matrix.size / sizeof(double); at += (size_t)shape->dims[1])
        datum_add_element(data, datum_element(matrix, at));
    return binder_fit_shape(binder, &(Path){.label = type->label}, type, &vector.shape, offset);
}

static bool add_csv_columns(Binder *binder, const JsonFile *file, const Signature *tuple) {
    Text *headings = ARENA_ARRAY(binder->arena, Text, tuple->count);
    if (!headings)
        return false;
    for (uint32_t i = 0; i < tuple->count; i++)
        headings[i] = tuple->items[i].label;
    Buffer matrix = {0};
    Shape shape;
    bool fits =
        read_csv(binder, file, (CsvWanted){CSV_COLUMNS, headings, tuple->count}, &matrix, &shape);
    datum_write(&binder->out->data, &(Datum){.kind = DATUM_TUPLE, .count = tuple->count});
    for (uint32_t i = 0; fits && i < tuple->count; i++)
        fits = add_column(binder, buffer_text(&matrix), &shape, i, &tuple->items[i]);
    buffer_free(&matrix);
    return fits;
}

static bool is_named_vectors(const Signature *type) {
    for (uint32_t i = 0; i < type->count; i++)
        if (type->items[i].kind != SIGNATURE_TENSOR || type->items[i].count != 1)
            return false;
    return signature_has_labels(type);
}

bool binder_add_file(Binder *binder, const Json *value, const Signature *type, Datum *found) {
    if (data_format_of(value->file->name, value->file->bytes) == DATA_NPY)
        return add_npy(binder, value, type, found);
    if (!type || type->kind == SIGNATURE_TENSOR)
        return add_csv_tensor(binder, value->file, type, found);
    return is_named_vectors(type) ? add_csv_columns(binder, value->file, type)
                                  : binder_refuse_kind(binder, NULL, value, type);
}
