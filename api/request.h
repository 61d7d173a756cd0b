// What a client asks for, read from a body or a form, and a query. docs/api.md gives the fields.
#pragma once

#include "api/json_read.h"
#include "api/response.h"

enum {
    REQUEST_MAX_QUERY_FIELDS = 16,
    REQUEST_MAX_PARTS = 512,
    REQUEST_MAX_CASES = 1000,
};

// What is to be done with the program. Each has a route of its own.
typedef enum { ACTION_RUN, ACTION_CHECK, ACTION_COMPILE, ACTION_SIMPLIFY, ACTION_FORMAT } Action;

typedef enum { TIER_AUTO, TIER_INTERPRETER, TIER_NATIVE } Tier;

typedef struct {
    Text name, value; // percent-decoded
} QueryField;

// One part of a multipart/form-data body.
typedef struct {
    Text name;
    JsonFile file; // its name is empty unless the part was sent as a file
} FormPart;

typedef enum {
    BODY_UNDECLARED, // its first bytes tell what it is
    BODY_JSON,
    BODY_FORM, // it is in `parts`
} BodyType;

// The request as it arrived. What it points to must outlive the Request that is read from it.
typedef struct {
    Action action;
    BodyType body_type;
    Text body;
    const FormPart *parts;
    size_t part_count;
    QueryField query[REQUEST_MAX_QUERY_FIELDS];
    size_t query_count;
} RequestInput;

// A caller that has no bytes to read, as baglc has not, may fill this in by itself.
typedef struct {
    Action action;
    Text program;
    bool is_bytecode;
    Language language;
    const char *filename;
    SourceFiles files; // the libraries, in order of name
    Text expect_type;  // empty for none
    bool optimize;
    bool dump[COMPILER_DUMP_COUNT];
    bool dump_native; // the assembly, which only a host with a native compiler can add
    Limits limits;
    Tier tier;
    JsonTensors tensors;

    // At most one of these two is not NULL. `args` is an array, and `cases` an array of arrays.
    const Json *args, *cases;
    LIST(JsonTree) trees; // the JSON that those two lie in
} Request;

// Reads a request under the limits `most`, which it may lower. All that outlasts the arguments goes
// into the arena. Returns false if the request is bad, and `response` then says why. Either way,
// the caller calls request_drop_arguments.
bool request_read(Request *request, const RequestInput *input, Limits most, Arena *arena,
                  Response *response);

// Frees `args` and `cases`, which take several times the memory of their text.
void request_drop_arguments(Request *request);

size_t request_input_size(const RequestInput *input);
// The memory that the request holds outside its arena.
size_t request_size(const Request *request);
// The bytes of the program, its libraries and its expected type: all that the compiler reads.
size_t request_source_size(const Request *request);

bool request_wants_dump(const Request *request);
