// The messages for arguments that do not fit.
#include <inttypes.h>
#include <math.h>

#include "api/arguments/binder.h"
#include "api/data/excerpt.h"
#include "api/data/file.h"
#include "base/number.h"

enum { MAX_VARIABLES_EXPLAINED = 4, MAX_QUOTED_ARGS_SIZE = 60 };

static void print_path(Buffer *out, const Path *path) {
    if (!path)
        return;
    print_path(out, path->outer);
    if (path->label.size)
        buffer_printf(out, ".%.*s", TEXT_ARG(path->label));
    else
        buffer_printf(out, "[%zu]", path->index);
}

void binder_print_place(const Binder *binder, Buffer *out, const Path *path) {
    buffer_printf(out, "Argument %zu", binder->argument);
    if (binder->file_name.size) {
        buffer_add_string(out, " (");
        excerpt_write(out, binder->file_name);
        buffer_add_char(out, ')');
    }
    buffer_add_string(out, path ? " at " : "");
    print_path(out, path);
}

Buffer *binder_complain(Binder *binder, const Path *path) {
    binder_print_place(binder, &binder->out->error, path);
    return &binder->out->error;
}

static const char *kind_name(const Json *value) {
    switch (value->kind) {
    case JSON_KIND_OBJECT: return binder_is_binary_tensor(value) ? "a binary tensor" : "an object";
    case JSON_KIND_ARRAY: return "an array";
    case JSON_KIND_STRING: return "a string";
    case JSON_KIND_INT: return "an int";
    case JSON_KIND_FLOAT: return "a float";
    case JSON_KIND_BOOL: return "a bool";
    case JSON_KIND_NULL: return "null";
    case JSON_KIND_FILE: break;
    }
    bool is_npy = data_format_of(value->file->name, value->file->bytes) == DATA_NPY;
    return is_npy ? "a .npy file" : "a CSV file";
}

Buffer *binder_complain_of(Binder *binder, const Path *path, const Json *value) {
    Buffer *error = binder_complain(binder, path);
    buffer_printf(error, " is %s", kind_name(value));
    if (value->kind == JSON_KIND_ARRAY)
        buffer_printf(error, " of length %zu", json_length(value));
    return error;
}

bool binder_refuse(Binder *binder, const Path *path, const Json *value, const char *reason) {
    buffer_printf(binder_complain_of(binder, path, value), ", %s", reason);
    return false;
}

typedef struct {
    const Variable *items[MAX_VARIABLES_EXPLAINED];
    size_t count;
} Explained;

static void explain_once(Binder *binder, const Signature *node, const Variable *variable,
                         Explained *explained) {
    for (size_t i = 0; i < explained->count; i++)
        if (explained->items[i] == variable)
            return;
    if (!variable->argument || explained->count == MAX_VARIABLES_EXPLAINED)
        return;
    explained->items[explained->count++] = variable;
    Buffer *error = &binder->out->error;
    Signature solution = binder_substitute(binder, node, false);
    buffer_printf(error, "; argument %zu made ", variable->argument);
    signature_print(error, node);
    buffer_add_string(error, " = ");
    signature_print(error, &solution);
}

static void explain(Binder *binder, const Signature *node, Explained *explained) {
    if (node->kind == SIGNATURE_SIZE_VARIABLE)
        explain_once(binder, node, &binder->size_variables[node->value], explained);
    else if (node->kind == SIGNATURE_VARIABLE || node->kind == SIGNATURE_SCALAR_VARIABLE)
        explain_once(binder, node, &binder->type_variables[node->value], explained);
    for (uint32_t i = 0; i < node->count; i++)
        explain(binder, &node->items[i], explained);
}

void binder_explain(Binder *binder, const Signature *type) {
    explain(binder, type, &(Explained){0});
}

// Says what to do about a value of the wrong kind, starting with a separator, or gives "".
static const char *advice_for(const Json *value, const Signature *type) {
    bool is_int = type->kind == SIGNATURE_INT;
    if (type->kind == SIGNATURE_FUNCTION)
        return ", and a function cannot be passed as data";
    if (is_int && type->is_default && value->kind == JSON_KIND_FLOAT)
        return "; nothing in the program settles this parameter's type, so it defaulted to int. "
               "Annotate it, as in `fn x: float -> …`";
    if (type->is_default)
        return "; nothing in the program settles this parameter's type, so it took that default. "
               "Annotate it with the type that you mean";
    if (is_int && value->kind == JSON_KIND_FLOAT && fabs(value->real) >= 0x1p63)
        return "; a number that does not fit in 64 bits is a float";
    if (value->kind == JSON_KIND_FILE && type->kind == SIGNATURE_TUPLE)
        return "; a file fills a tensor, and a CSV file also a named tuple of vectors";
    if (signature_has_labels(type))
        return "; a named tuple is an object";
    return "";
}

bool binder_refuse_kind(Binder *binder, const Path *path, const Json *value,
                        const Signature *declared) {
    const Signature *type = binder_resolve(binder, declared);
    Buffer *error = binder_complain_of(binder, path, value);
    buffer_add_string(error, ", but the program needs ");
    signature_print(error, type);
    if (type != declared)
        binder_explain(binder, declared);
    buffer_add_string(error, advice_for(value, type));
    return false;
}

// Writes nested arrays of numbers. Anything else fails the buffer.
static void quote_numbers(Buffer *out, const Json *value) {
    if (value->kind == JSON_KIND_INT) {
        buffer_printf(out, "%" PRId64, value->integer);
    } else if (value->kind == JSON_KIND_FLOAT && isfinite(value->real)) {
        number_write(out, value->real);
    } else if (value->kind == JSON_KIND_ARRAY) {
        buffer_add_char(out, '[');
        for (size_t i = 0; i < json_length(value) && !out->failed; i++) {
            buffer_add_string(out, i ? ", " : "");
            quote_numbers(out, json_item(value, i));
        }
        buffer_add_char(out, ']');
    } else {
        out->failed = true;
    }
}

void binder_advise_brackets(Buffer *error, const Json *values) {
    Buffer quoted = {.limit = MAX_QUOTED_ARGS_SIZE};
    quote_numbers(&quoted, values);
    buffer_add_string(error, ". Each entry of the array is one argument, so ");
    if (quoted.failed)
        buffer_add_string(error, "put the whole array in another pair of brackets: [[…]]");
    else
        buffer_printf(error, "write [%s]", buffer_text(&quoted).data);
    buffer_free(&quoted);
}
