// Any arguments, for any type that a .baglc file can state, are refused with a message or give data
// of that type. An input is a type as signature_write writes it, and then a JSON array or a file.
#include "api/arguments.h"

#include <stdlib.h>

#include "tests/fuzz/fuzz.h"
#include "value/datum.h"

// `sizes` holds one more than each variable's length so far, or 0 if it has not been met.
static void require_length(const Signature *dimension, int64_t length, uint64_t *sizes) {
    REQUIRE(length >= 0 && (dimension->kind != SIGNATURE_SIZE || dimension->value == length));
    if (dimension->kind == SIGNATURE_SIZE_VARIABLE) {
        REQUIRE(!sizes[dimension->value] || sizes[dimension->value] == (uint64_t)length + 1);
        sizes[dimension->value] = (uint64_t)length + 1;
    }
}

static void require_type(Reader *data, const Signature *type, uint64_t *sizes) {
    static const SignatureKind kinds[] = {SIGNATURE_UNIT,  SIGNATURE_BOOL,   SIGNATURE_INT,
                                          SIGNATURE_FLOAT, SIGNATURE_STRING, SIGNATURE_TENSOR,
                                          SIGNATURE_TUPLE};
    Datum datum;
    REQUIRE(datum_read(data, &datum) && datum.kind != DATUM_FUNCTION);
    if (type->kind == SIGNATURE_VARIABLE || type->kind == SIGNATURE_SCALAR_VARIABLE) {
        REQUIRE(datum.kind < (type->kind == SIGNATURE_VARIABLE ? DATUM_TUPLE : DATUM_TENSOR));
        return;
    }
    REQUIRE(kinds[datum.kind] == type->kind);
    REQUIRE(datum.kind == DATUM_INT || datum.count + datum.shape.rank == type->count);
    for (uint32_t i = 0; i < type->count; i++)
        if (datum.kind == DATUM_TUPLE)
            require_type(data, &type->items[i], sizes);
        else
            require_length(&type->items[i],
                           datum.kind == DATUM_INT ? datum.integer : datum.shape.dims[i], sizes);
}

static void try_arguments(Arena *arena, const Signature *type, const Json *values) {
    Arguments arguments = {0};
    if (arguments_read(&arguments, arena, type, values)) {
        uint64_t *sizes = calloc(SIGNATURE_MAX_NODES, sizeof *sizes);
        Reader data = reader_of(buffer_text(&arguments.data));
        for (size_t i = 0; i < json_length(values); i++, type = &type->items[1])
            require_type(&data, &type->items[0], sizes);
        REQUIRE(data.rest.size == 0 && arguments.error.size == 0);
        free(sizes);

        Buffer result = {0};
        signature_write(&result, arguments.type);
        REQUIRE(signature_read(&(Reader){.rest = buffer_text(&result)}, arena) || arena->exhausted);
        buffer_free(&result);
    } else {
        REQUIRE(arguments.error.size > 0);
    }
    arguments_free(&arguments);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena;
    REQUIRE(arena_init(&arena, FUZZ_MEMORY));
    Reader input = reader_of((Text){(const char *)data, size});
    const Signature *type = signature_read(&input, &arena);
    if (type) {
        JsonTree tree;
        Buffer ignored = {0};
        Json file = {.kind = JSON_KIND_FILE, .file = &(JsonFile){text_of("f.csv"), input.rest}};
        bool is_json = json_read(&tree, input.rest, &ignored) && json_length(&tree.root);
        try_arguments(&arena, type,
                      is_json ? &tree.root : &(Json){JSON_KIND_ARRAY, 1, .items = &file});
        json_free(&tree);
        buffer_free(&ignored);
    }
    arena_free(&arena);
    return 0;
}
