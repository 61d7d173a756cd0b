#include "value/signature.h"

#include <inttypes.h>
#include <string.h>

static void print_variable(Buffer *out, const char *letters, int64_t number) {
    int64_t count = (int64_t)strlen(letters);
    buffer_printf(out, "'%c%.0" PRId64, letters[number % count], number / count);
}

static void print_items(Buffer *out, const char *open, const Signature *parent, char close) {
    buffer_add_string(out, open);
    for (uint32_t i = 0; i < parent->count; i++) {
        buffer_add_string(out, i ? ", " : "");
        signature_print(out, &parent->items[i]);
    }
    buffer_add_char(out, close);
}

static void print_function(Buffer *out, const Signature *function) {
    bool bracketed = function->items[0].kind == SIGNATURE_FUNCTION;
    buffer_add_string(out, bracketed ? "(" : "");
    signature_print(out, &function->items[0]);
    buffer_add_string(out, bracketed ? ") -> " : " -> ");
    signature_print(out, &function->items[1]);
}

void signature_print(Buffer *out, const Signature *signature) {
    switch (signature->kind) {
    case SIGNATURE_UNIT: buffer_add_string(out, "unit"); break;
    case SIGNATURE_BOOL: buffer_add_string(out, "bool"); break;
    case SIGNATURE_INT: buffer_add_string(out, "int"); break;
    case SIGNATURE_FLOAT: buffer_add_string(out, "float"); break;
    case SIGNATURE_STRING: buffer_add_string(out, "string"); break;
    case SIGNATURE_TENSOR: print_items(out, "tensor<float>[", signature, ']'); break;
    case SIGNATURE_TUPLE: print_items(out, "(", signature, ')'); break;
    case SIGNATURE_FUNCTION: print_function(out, signature); break;
    case SIGNATURE_VARIABLE:
    case SIGNATURE_SCALAR_VARIABLE: print_variable(out, "abcdefghij", signature->value); break;
    case SIGNATURE_SIZE: buffer_printf(out, "%" PRId64, signature->value); break;
    case SIGNATURE_SIZE_VARIABLE: print_variable(out, "nmkpqrstuv", signature->value); break;
    case SIGNATURE_UNKNOWN: buffer_add_string(out, "…"); break;
    }
}

static bool has_items(SignatureKind kind) {
    return kind >= SIGNATURE_TENSOR && kind <= SIGNATURE_FUNCTION;
}

static bool has_value(SignatureKind kind) {
    return kind >= SIGNATURE_VARIABLE;
}

void signature_write(Buffer *out, const Signature *signature) {
    buffer_add_u8(out, (uint8_t)signature->kind);
    if (has_value(signature->kind))
        buffer_add_u64(out, (uint64_t)signature->value);
    if (has_items(signature->kind))
        buffer_add_u32(out, signature->count);
    for (uint32_t i = 0; i < signature->count; i++)
        signature_write(out, &signature->items[i]);
}

static bool is_well_formed(const Signature *node, bool is_dimension) {
    if (is_dimension != (node->kind >= SIGNATURE_SIZE) || node->value < 0)
        return false;
    if (node->kind == SIGNATURE_TENSOR)
        return node->count >= 1 && node->count <= SHAPE_MAX_RANK;
    if (has_items(node->kind))
        return node->kind == SIGNATURE_TUPLE ? node->count >= 2 : node->count == 2;
    return node->kind == SIGNATURE_SIZE || node->value < SIGNATURE_MAX_NODES;
}

typedef struct {
    Reader *reader;
    Arena *arena;
    uint32_t nodes_left;
} Decoder;

static bool read_node(Decoder *d, Signature *node, bool is_dimension, unsigned depth) {
    uint8_t kind = reader_u8(d->reader);
    if (kind >= SIGNATURE_UNKNOWN || depth > SIGNATURE_MAX_DEPTH)
        return false;
    node->kind = (SignatureKind)kind;
    node->value = has_value(node->kind) ? (int64_t)reader_u64(d->reader) : 0;
    node->count = has_items(node->kind) ? reader_count(d->reader, 1) : 0;
    if (d->reader->failed || !is_well_formed(node, is_dimension) || node->count > d->nodes_left)
        return false;
    d->nodes_left -= node->count;
    node->items = ARENA_ARRAY(d->arena, Signature, node->count);
    for (uint32_t i = 0; i < node->count; i++)
        if (!node->items || !read_node(d, &node->items[i], kind == SIGNATURE_TENSOR, depth + 1))
            return false;
    return true;
}

const Signature *signature_read(Reader *reader, Arena *arena) {
    Decoder decoder = {reader, arena, SIGNATURE_MAX_NODES};
    Signature *root = ARENA_NEW(arena, Signature);
    if (read_node(&decoder, root, false, 0))
        return root;
    reader_fail(reader);
    return NULL;
}
