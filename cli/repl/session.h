// The bindings of a REPL, and the evaluation of each entry among them. An entry is compiled and run
// once: the session keeps the types of its names, and the VM keeps their values.
#pragma once

#include "cli/options.h"
#include "cli/repl/globals.h"
#include "cli/repl/imports.h"
#include "vm/vm.h"

// A binding or an expression, as it was typed or loaded.
typedef struct {
    Text text;
    const char *filename;
    uint32_t lines_before; // in that file
} Entry;

// An entry that made bindings. A later run can fail in its code, and then quotes it.
typedef struct {
    Entry entry;
    uint32_t lines_before; // in the session: no two definitions share a line number
} Definition;

typedef struct {
    const Options *options;
    bool shorten; // large values
    Vm *vm;
    Arena arena;
    SessionGlobals globals;
    Imports *imports; // checking an entry changes only their scratch state
    LIST(Definition) definitions;
    uint32_t line_count; // of all the definitions
} Session;

// False if there is no memory. session_free is safe either way. From here on SIGINT stops a run,
// and not the process.
bool session_init(Session *session, const Options *options, bool shorten);
void session_free(Session *session);

// A SIGINT is remembered until this, so that one that comes just before a run stops it too.
void session_forget_signals(void);

typedef enum { ENTRY_UNFINISHED, ENTRY_WRONG, ENTRY_DEFINITION, ENTRY_EXPRESSION } EntryKind;

// Checks the entry, and prints nothing.
EntryKind session_classify(const Session *session, Entry entry);

// Each prints its answer, or reports the errors and returns false, with the session as it was.
bool session_evaluate(Session *session, Entry entry);
bool session_show_type(const Session *session, Entry entry);
