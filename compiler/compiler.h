// Bagl source to .baglc: the one entry point of the compiler, and its only public header.
//
// The compiler has no globals, so any number of threads may compile at once. Whatever the source,
// it takes bounded time, memory and stack, and ends in a program or a diagnostic.
#pragma once

#include "base/diagnostic.h"
#include "value/signature.h"

enum {
    COMPILER_DEFAULT_MEMORY = 512 << 20,
    COMPILER_MAX_DUMP = 4 << 20,   // a longer one is cut short, and ends in a line with `…`
    COMPILER_STACK_SIZE = 8 << 20, // what a thread needs in order to compile
};

typedef enum {
    COMPILER_DUMP_AST,
    COMPILER_DUMP_TYPES,
    COMPILER_DUMP_IR,
    COMPILER_DUMP_BYTECODE,
    COMPILER_DUMP_COUNT,
} CompilerDump;

// A binding that outlives its compilation, as the REPL's do. The VM keeps its value.
typedef struct {
    Text name;
    const Signature *type;
    bool is_size; // it names a constant size, so it may stand in a shape
    int64_t size;
} CompilerGlobal;

typedef struct {
    bool optimize;
    bool check_only;  // stop once the types are known
    bool syntax_only; // with `check_only`: parse a program or a library, and read no import
    bool list_names;  // fill in `bindings` and `references`
    bool verify_ir;   // check the IR after every pass, as the tests do
    bool dump[COMPILER_DUMP_COUNT];
    // For the work itself, or 0 for COMPILER_DEFAULT_MEMORY. The Compilation's names and its
    // bytecode may each take a quarter as much again.
    size_t memory_limit;

    // With `interactive`, the source may be one `let` or `letrec` without `in`. Its names become
    // the next globals, and the program's value is what it binds.
    bool interactive;
    const CompilerGlobal *globals; // the earlier ones, oldest first; the index is the VM's slot
    uint32_t global_count;
    // Added to every line number, so that a location tells which of a VM's sources it is in.
    uint32_t lines_before;
} CompilerOptions;

typedef enum {
    COMPILER_BINDING_LET,
    COMPILER_BINDING_LETREC,
    COMPILER_BINDING_PARAMETER
} CompilerBindingKind;

typedef struct {
    Text name;
    CompilerBindingKind kind;
    const char *type; // with `…` for a part that did not check, or is too large to show
    Span span;        // of the name
    Span definition;  // of the whole `let name = value`, or of the parameter
    Span scope;       // where the name can be used
    bool annotated;
} CompilerBinding;

// A use of a name that the source binds.
typedef struct {
    Span span;
    uint32_t binding; // an index into `bindings`
} CompilerReference;

// It owns everything that it points to, but for the source text, which must outlive it.
typedef struct {
    Arena arena;
    Source source;
    Diagnostics diagnostics; // the compilation succeeded if there are none
    bool incomplete;         // the first error is that the source ended too soon
    bool is_empty;           // the source holds only spacing and comments

    const Signature *type; // NULL if it is not known
    Buffer bytecode;
    Buffer dumps[COMPILER_DUMP_COUNT]; // those asked for, of the stages that were reached

    // In source order. They are filled in for whatever did check, also when there are errors.
    LIST(CompilerBinding) bindings;
    LIST(CompilerReference) references;
    LIST(CompilerGlobal) new_globals;
} Compilation;

// NULL only if there is no memory to start with. The caller frees it with compiler_free.
Compilation *compiler_compile(Text source, const CompilerOptions *options);
void compiler_free(Compilation *compilation);

// Each keyword and each builtin's name, for completion. NULL past the last.
const char *compiler_word(size_t index);
