// Stands in for two libraries that Debian does not build for WebAssembly, by leaving their work to
// the host: jansson's parser, and the C++ library's shortest digits of a float.
#include <jansson.h>

#include "base/shortest.h"
#include "playground/wasm/module.h"

IMPORT(shortest_digits) size_t host_shortest_digits(char *out, double value, bool scientific);

size_t shortest_digits(char *out, size_t capacity, double value, bool scientific) {
    (void)capacity; // no double takes more than 24 bytes
    return host_shortest_digits(out, value, scientific);
}

// The host parses the arguments and builds a tree of these, which api/arguments.c then reads
// through jansson's accessors.
typedef struct {
    json_t json; // first, so that a json_t is its Node
    json_int_t integer;
    double real;
    const void *contents; // a string's bytes, or an array's json_t pointers
    size_t size;
} Node;

EXPORT(node)
json_t *node_create(json_type type, json_int_t integer, double real, const void *contents,
                    size_t size) {
    Node *node = module_allocate(sizeof *node);
    *node = (Node){{.type = type}, integer, real, contents, size};
    return &node->json;
}

static const Node *node_of(const json_t *json) {
    return (const Node *)json;
}

size_t json_array_size(const json_t *array) {
    return json_is_array(array) ? node_of(array)->size : 0;
}

json_t *json_array_get(const json_t *array, size_t index) {
    return index < json_array_size(array) ? ((json_t *const *)node_of(array)->contents)[index]
                                          : NULL;
}

json_int_t json_integer_value(const json_t *integer) {
    return node_of(integer)->integer;
}

double json_real_value(const json_t *real) {
    return node_of(real)->real;
}

double json_number_value(const json_t *json) {
    return node_of(json)->real;
}

const char *json_string_value(const json_t *string) {
    return node_of(string)->contents;
}

size_t json_string_length(const json_t *string) {
    return node_of(string)->size;
}
