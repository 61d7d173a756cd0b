#include "value/signature.h"

#include <inttypes.h>
#include <string.h>

static void print_variable(Buffer *out, const Signature *variable, const char *letters) {
    int64_t count = (int64_t)strlen(letters), number = variable->value;
    if (variable->name.size)
        buffer_printf(out, "'%.*s", TEXT_ARG(variable->name));
    else
        buffer_printf(out, "'%c%.0" PRId64, letters[number % count], number / count);
}

static void print_items(Buffer *out, const char *open, const Signature *parent, char close) {
    buffer_add_string(out, open);
    for (uint32_t i = 0; i < parent->count; i++) {
        const Signature *item = &parent->items[i];
        buffer_add_string(out, i ? ", " : "");
        if (item->label.size)
            buffer_printf(out, "%.*s: ", TEXT_ARG(item->label));
        signature_print(out, item);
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

static void print_term(Buffer *out, const Signature *term, bool is_first) {
    uint64_t magnitude = term->value < 0 ? -(uint64_t)term->value : (uint64_t)term->value;
    bool has_number = magnitude != 1 || term->count == 0;
    buffer_add_string(out, term->value < 0 ? (is_first ? "-" : " - ") : (is_first ? "" : " + "));
    if (has_number)
        buffer_printf(out, "%" PRIu64, magnitude);
    for (uint32_t i = 0; i < term->count; i++) {
        buffer_add_string(out, i || has_number ? " * " : "");
        signature_print(out, &term->items[i]);
    }
}

void signature_print(Buffer *out, const Signature *signature) {
    switch (signature->kind) {
    case SIGNATURE_UNIT: buffer_add_string(out, "unit"); break;
    case SIGNATURE_BOOL: buffer_add_string(out, "bool"); break;
    case SIGNATURE_INT:
        if (signature->count)
            print_items(out, "size[", signature, ']');
        else
            buffer_add_string(out, "int");
        break;
    case SIGNATURE_FLOAT: buffer_add_string(out, "float"); break;
    case SIGNATURE_STRING: buffer_add_string(out, "string"); break;
    case SIGNATURE_TENSOR: print_items(out, "tensor<float>[", signature, ']'); break;
    case SIGNATURE_TUPLE: print_items(out, "(", signature, ')'); break;
    case SIGNATURE_FUNCTION: print_function(out, signature); break;
    case SIGNATURE_VARIABLE:
    case SIGNATURE_SCALAR_VARIABLE: print_variable(out, signature, "abcdefghij"); break;
    case SIGNATURE_SIZE: buffer_printf(out, "%" PRId64, signature->value); break;
    case SIGNATURE_SIZE_VARIABLE: print_variable(out, signature, "nmkpqrstuv"); break;
    case SIGNATURE_POLYNOMIAL:
        for (uint32_t i = 0; i < signature->count; i++)
            print_term(out, &signature->items[i], i == 0);
        break;
    case SIGNATURE_TERM: print_term(out, signature, true); break;
    case SIGNATURE_UNKNOWN: buffer_add_string(out, "…"); break;
    }
}

// A node is written as one byte, which is its kind plus these flags. Then come its name, label,
// value, count and items, each only if it has one. Files of version 2 have no flags.
enum { KIND_MASK = 0x0F, HAS_NAME = 0x80, HAS_LABEL = 0x40, IS_DEFAULT = 0x20, IS_SIZE = 0x10 };

static bool has_items(SignatureKind kind, unsigned flags) {
    return (kind >= SIGNATURE_TENSOR && kind <= SIGNATURE_FUNCTION) ||
           kind >= SIGNATURE_POLYNOMIAL || (kind == SIGNATURE_INT && (flags & IS_SIZE));
}

static bool has_value(SignatureKind kind) {
    return kind >= SIGNATURE_VARIABLE && kind != SIGNATURE_POLYNOMIAL;
}

void signature_write(Buffer *out, const Signature *signature) {
    unsigned flags = (signature->name.size ? HAS_NAME : 0) |
                     (signature->label.size ? HAS_LABEL : 0) |
                     (signature->is_default ? IS_DEFAULT : 0) |
                     (signature->kind == SIGNATURE_INT && signature->count ? IS_SIZE : 0);
    buffer_add_u8(out, (uint8_t)(signature->kind | flags));
    if (flags & HAS_NAME)
        buffer_add_sized(out, signature->name);
    if (flags & HAS_LABEL)
        buffer_add_sized(out, signature->label);
    if (has_value(signature->kind))
        buffer_add_u64(out, (uint64_t)signature->value);
    if (has_items(signature->kind, flags))
        buffer_add_u32(out, signature->count);
    for (uint32_t i = 0; i < signature->count; i++)
        signature_write(out, &signature->items[i]);
}

static bool may_hold(SignatureKind parent, SignatureKind kind) {
    if (parent == SIGNATURE_TENSOR || parent == SIGNATURE_INT)
        return kind >= SIGNATURE_SIZE && kind <= SIGNATURE_POLYNOMIAL;
    if (parent == SIGNATURE_POLYNOMIAL)
        return kind == SIGNATURE_TERM;
    return parent == SIGNATURE_TERM ? kind == SIGNATURE_SIZE_VARIABLE : kind < SIGNATURE_SIZE;
}

// Whether the node's own numbers are in range. Its items have not been read yet.
static bool is_well_formed(const Signature *node) {
    switch (node->kind) {
    case SIGNATURE_UNIT:
    case SIGNATURE_BOOL:
    case SIGNATURE_FLOAT:
    case SIGNATURE_STRING:
    case SIGNATURE_TERM: return true;
    case SIGNATURE_INT: return node->count <= 1;
    case SIGNATURE_TENSOR: return node->count >= 1 && node->count <= SHAPE_MAX_RANK;
    case SIGNATURE_TUPLE:
    case SIGNATURE_POLYNOMIAL: return node->count >= 1;
    case SIGNATURE_FUNCTION: return node->count == 2;
    case SIGNATURE_SIZE: return node->value >= 0;
    case SIGNATURE_VARIABLE:
    case SIGNATURE_SCALAR_VARIABLE:
    case SIGNATURE_SIZE_VARIABLE: return node->value >= 0 && node->value < SIGNATURE_MAX_NODES;
    case SIGNATURE_UNKNOWN: break;
    }
    return false;
}

static bool are_labels_sound(const Signature *node) {
    bool has_labels = signature_has_labels(node);
    for (uint32_t i = 0; i < node->count; i++)
        if ((node->items[i].label.size != 0) != has_labels)
            return false;
    return node->kind != SIGNATURE_TUPLE || has_labels || node->count >= 2;
}

typedef struct {
    Reader *reader;
    Arena *arena;
    uint32_t nodes_left;
} Decoder;

static bool read_word(Decoder *d, Text *word) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    Text written = reader_sized(d->reader);
    if (written.size == 0)
        return false;
    *word = arena_text(d->arena, written);
    return strspn(word->data, letters) == written.size;
}

static bool read_node(Decoder *d, Signature *node, SignatureKind parent, unsigned depth) {
    uint8_t flags = reader_u8(d->reader);
    if ((flags & KIND_MASK) >= SIGNATURE_UNKNOWN || depth > SIGNATURE_MAX_DEPTH ||
        ((flags & HAS_NAME) && !read_word(d, &node->name)) ||
        ((flags & HAS_LABEL) && !read_word(d, &node->label)))
        return false;
    node->kind = (SignatureKind)(flags & KIND_MASK);
    node->is_default = flags & IS_DEFAULT;
    node->value = has_value(node->kind) ? (int64_t)reader_u64(d->reader) : 0;
    node->count = has_items(node->kind, flags) ? reader_count(d->reader, 1) : 0;
    if (d->reader->failed || !may_hold(parent, node->kind) || !is_well_formed(node) ||
        node->count > d->nodes_left)
        return false;
    d->nodes_left -= node->count;
    node->items = ARENA_ARRAY(d->arena, Signature, node->count);
    for (uint32_t i = 0; i < node->count; i++)
        if (!node->items || !read_node(d, &node->items[i], node->kind, depth + 1))
            return false;
    return are_labels_sound(node);
}

const Signature *signature_read(Reader *reader, Arena *arena) {
    Decoder decoder = {reader, arena, SIGNATURE_MAX_NODES};
    Signature *root = ARENA_NEW(arena, Signature);
    if (read_node(&decoder, root, SIGNATURE_FUNCTION, 0))
        return root;
    reader_fail(reader);
    return NULL;
}
