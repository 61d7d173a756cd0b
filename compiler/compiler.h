// Bagl source to .baglc: the one entry point of the compiler, and its only public header.
//
// The compiler has no globals, so any number of threads may compile at once. Whatever the source,
// it takes bounded time, memory and stack, and ends in a program or a diagnostic.
#pragma once

#include <stdatomic.h>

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
    const char *shown_type; // as in a CompilerBinding, so with what a generic function requires
    // The entry's text, if the name is generic or imported, and otherwise empty. The VM then has no
    // value in its slot: each entry that uses the name compiles this text again.
    Text definition;
    Text origin;           // the host may set this; it is the `importer` of that entry's imports
    uint32_t lines_before; // of the entry that `definition` is
    bool is_size;          // it names a constant size, so it may stand in a shape
    int64_t size;
} CompilerGlobal;

// Finds the latest global of a name among the first `count`. Returns false if there is none.
typedef bool CompilerFindGlobal(void *host, Text name, uint32_t count, uint32_t *slot);

// Finds the library that `importer` asks for as `path`. `importer` is empty for the source itself,
// and otherwise a name that this function gave. One file must always get one name, which is what
// diagnostics show. The compiler copies the name and the text before the next call. Returns NULL,
// or why the library cannot be had, such as "No such file or directory".
typedef const char *CompilerReadLibrary(void *host, Text importer, Text path, SourceFile *library);

typedef struct {
    bool optimize;
    bool check_only;  // stop once the types are known
    bool syntax_only; // with `check_only`: parse a program or a library, and read no import
    bool list_names;  // fill in `bindings` and `references`
    bool verify_ir;   // check the IR after every pass, as the tests do
    bool dump[COMPILER_DUMP_COUNT];
    // For the work itself, or 0 for COMPILER_DEFAULT_MEMORY. The Compilation's names and its
    // bytecode may together take a quarter as much again.
    size_t memory_limit;
    // Any thread may set this flag, and the compilation then soon ends as `too-complex`. Or NULL.
    const atomic_bool *cancel;

    // A type, as text, that the program must work at for every value of its variables, and that it
    // is then compiled at. Empty for none.
    Text expect_type;

    void *host;                        // for the two callbacks
    CompilerReadLibrary *read_library; // NULL if only `std/` can be imported
    // The source may be a library, whose type is then unit. Otherwise a library is a syntax error.
    bool allow_library;

    // With `interactive`, the source may be imports, or one `let` or `letrec` without `in`. The
    // names that it binds become the next globals.
    bool interactive;
    const CompilerGlobal *globals; // the earlier ones, oldest first; the index is the VM's slot
    uint32_t global_count;
    CompilerFindGlobal *find_global; // NULL to search `globals` from the end
    // The `files` of the last compilation that this VM ran. They keep their numbers in this one,
    // which borrows their texts.
    SourceFiles earlier_files;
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
    bool is_default; // it is a generic function, and `type` is only its default
} CompilerBinding;

// One `import` line of the source.
typedef struct {
    Span span;     // of its string
    uint32_t file; // as in a Location; 0 if it was not found
} CompilerImport;

// A `p.w` of the source.
typedef struct {
    Span span; // of `w`
    const char *type;
} CompilerItem;

// One of the curried parameters of a program that is a function.
typedef struct {
    Text name; // or a pattern such as `(x, y)`; empty if the source does not show it
    const char *type;
} CompilerParameter;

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
    Diagnostics warnings;
    SourceFiles files; // the libraries that were read; `source` locates their spans too
    bool is_library;
    bool incomplete; // the first error is that the source ended too soon
    bool is_empty;   // the source holds only spacing and comments

    const Signature *type; // NULL if it is not known
    Buffer bytecode;
    Buffer dumps[COMPILER_DUMP_COUNT]; // those asked for, of the stages that were reached

    // In source order. They are filled in for whatever did check, also when there are errors.
    LIST(CompilerBinding) bindings;
    LIST(CompilerReference) references;
    LIST(CompilerItem) items;
    LIST(CompilerImport) imports;
    LIST(CompilerParameter) parameters;
    // How many of `bindings` are the source's own. The rest are those that it imports: their `span`
    // and `definition` are in a library, and their `scope` is in the source.
    uint32_t own_binding_count;

    LIST(const char *) builtins; // sorted: those that the source and its libraries name
    LIST(CompilerGlobal) new_globals;
} Compilation;

// NULL only if there is no memory to start with. The caller frees it with compiler_free.
Compilation *compiler_compile(Text source, const CompilerOptions *options);
void compiler_free(Compilation *compilation);

// Each keyword and each builtin's name, for completion. NULL past the last.
const char *compiler_word(size_t index);

// A builtin as an editor shows it: `dot`, `(a, b)`, its type, and a line of help in Markdown.
typedef struct {
    const char *name, *operands, *type, *help;
} CompilerBuiltin;

// NULL past the last.
const CompilerBuiltin *compiler_builtin(size_t index);

// The standard library's files, with names such as "std/optimize".
SourceFiles compiler_standard_library(void);

typedef enum {
    COMPILER_TOKEN_WORD,     // a name or a keyword
    COMPILER_TOKEN_LITERAL,  // a number or a string
    COMPILER_TOKEN_VARIABLE, // such as 'n
    COMPILER_TOKEN_SIGN,     // an operator or punctuation
    COMPILER_TOKEN_INVALID,  // such as a string or a comment that is not closed
} CompilerTokenKind;

typedef struct {
    Span span;
    CompilerTokenKind kind;
} CompilerToken;

typedef LIST(CompilerToken) CompilerTokens;

// Cuts any text into tokens, leaving out spacing and comments. Stops if the arena runs out.
CompilerTokens compiler_tokens(Arena *arena, Text source);

// Appends a program or a library to `out` in Bagl's one style, with LF line ends and no byte order
// mark. Types are not checked and imports are not read.
//
// The result holds the syntax errors, or `too-complex` if the work did not fit in `memory_limit`
// (0 means COMPILER_DEFAULT_MEMORY) or the text did not fit in `out`. With any error, ignore `out`.
// The result is NULL only if there is no memory to start with, and the caller frees it.
Compilation *compiler_format(Text source, size_t memory_limit, Buffer *out);
