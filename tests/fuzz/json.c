// Our reader of JSON agrees with jansson on every text, but for the forms that only ours is meant
// to take, and it stays within its stated memory.
#include <jansson.h>
#include <math.h>

#include "api/json_read.h"
#include "tests/fuzz/fuzz.h"

static void require_same(const Json *ours, const json_t *theirs) {
    switch (ours->kind) {
    case JSON_KIND_NULL: REQUIRE(json_is_null(theirs)); break;
    case JSON_KIND_BOOL: REQUIRE(ours->truth ? json_is_true(theirs) : json_is_false(theirs)); break;
    case JSON_KIND_INT:
        REQUIRE(json_is_integer(theirs) && ours->integer == json_integer_value(theirs));
        break;
    case JSON_KIND_FLOAT:
        REQUIRE(json_is_real(theirs) && ours->real == json_real_value(theirs) &&
                !signbit(ours->real) == !signbit(json_real_value(theirs)));
        break;
    case JSON_KIND_STRING:
        REQUIRE(json_is_string(theirs) &&
                text_equal(json_text(ours),
                           (Text){json_string_value(theirs), json_string_length(theirs)}));
        break;
    case JSON_KIND_ARRAY:
        REQUIRE(json_is_array(theirs) && ours->count == json_array_size(theirs));
        for (size_t i = 0; i < ours->count; i++)
            require_same(json_item(ours, i), json_array_get(theirs, i));
        break;
    case JSON_KIND_OBJECT:
        REQUIRE(json_is_object(theirs) && ours->count == json_object_size(theirs));
        for (size_t i = 0; i < ours->count; i++)
            require_same(json_member_value(ours, i),
                         json_object_get(theirs, json_member_name(ours, i).data));
        break;
    case JSON_KIND_FILE: REQUIRE(false); break;
    }
}

static bool has(Text text, const char *word) {
    return memmem(text.data, text.size, word, strlen(word));
}

// jansson has no NaN, no integer beyond 64 bits and no NUL in a name, and counts depth otherwise.
static bool is_beyond_jansson(Text text, const json_error_t *error) {
    enum json_error_code code = json_error_code(error);
    return has(text, "NaN") || has(text, "Infinity") || code == json_error_numeric_overflow ||
           code == json_error_null_byte_in_key || code == json_error_stack_overflow;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text text = {(const char *)data, size};
    JsonTree tree;
    Buffer cause = {0};
    json_error_t error;
    size_t bom = text_bom_size(text);
    bool is_read = json_read(&tree, text, &cause);
    json_t *theirs = json_loadb(text.data + bom, size - bom,
                                JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    REQUIRE(is_read == (cause.size == 0) &&
            tree.size <= JSON_MEMORY_PER_BYTE * size + JSON_MAX_DEPTH * sizeof(Json));
    if (is_read && theirs)
        require_same(&tree.root, theirs);
    else if (is_read)
        REQUIRE(is_beyond_jansson(text, &error));
    else // jansson passes over a NUL that follows a number or a word
        REQUIRE(!theirs || memchr(data, '\0', size));
    json_decref(theirs);
    json_free(&tree);
    buffer_free(&cause);
    return 0;
}
