#include "cli/repl/session.h"

#include <ctype.h>
#include <stdio.h>

#include "cli/report.h"
#include "cli/run.h"
#include "cli/signals.h"

enum { ORIGIN_SIZE = sizeof "4294967295/" };

// The signal that asked the present run to stop, or 0.
static volatile sig_atomic_t stop_signal;

static void ask_to_stop(int number) {
    stop_signal = number;
}

void session_forget_signals(void) {
    stop_signal = 0;
}

bool session_init(Session *session, const Options *options, bool shorten) {
    *session = (Session){.options = options, .shorten = shorten, .vm = vm_create()};
    signals_handle(SIGINT, ask_to_stop);
    signals_handle(SIGALRM, ask_to_stop);
    if (!arena_init(&session->arena, SIZE_MAX / 4))
        return false;
    session->imports = ARENA_NEW(&session->arena, Imports);
    session->imports->arena = &session->arena;
    return session->vm != NULL;
}

void session_free(Session *session) {
    vm_destroy(session->vm);
    arena_free(&session->arena);
}

static bool find_global(void *session, Text name, uint32_t count, uint32_t *slot) {
    return globals_find(&((const Session *)session)->globals, name, count, slot);
}

static const char *read_library(void *session, Text importer, Text path, SourceFile *library) {
    return imports_read(((const Session *)session)->imports, importer, path, library);
}

// The next definition's name as an importer. No file's name ends in a slash.
static Text spell_origin(char text[static ORIGIN_SIZE], const Session *session) {
    snprintf(text, ORIGIN_SIZE, "%u/", session->definitions.count);
    return text_of(text);
}

static Compilation *compile(const Session *session, Entry entry, CompilerOptions settings) {
    char origin[ORIGIN_SIZE];
    imports_begin(session->imports, entry.filename, spell_origin(origin, session));
    settings.host = (void *)session;
    settings.read_library = read_library;
    settings.find_global = find_global;
    settings.interactive = true;
    settings.globals = session->globals.slots.items;
    settings.global_count = session->globals.slots.count;
    settings.earlier_files = session->imports->files;
    settings.lines_before = session->line_count;
    Compilation *compilation = compiler_compile(entry.text, &settings);
    imports_end(session->imports);
    if (!compilation)
        report_out_of_memory();
    return compilation;
}

EntryKind session_classify(const Session *session, Entry entry) {
    Compilation *compilation = compile(session, entry, (CompilerOptions){.check_only = true});
    EntryKind kind = !compilation                     ? ENTRY_WRONG
                     : compilation->incomplete        ? ENTRY_UNFINISHED
                     : compilation->diagnostics.count ? ENTRY_WRONG
                     : compilation->new_globals.count ? ENTRY_DEFINITION
                                                      : ENTRY_EXPRESSION;
    compiler_free(compilation);
    return kind;
}

// Finds the text that a location is in: a library, `entry`, or an earlier definition. For the last
// two, it turns the session's line numbers into those of that text's file.
static SourceFile find_text(const Session *session, Entry entry, SourceFiles libraries,
                            Location *location) {
    if (location->file)
        return diagnostic_file((DiagnosticStyle){.files = libraries}, *location);
    Definition within = {entry, session->line_count};
    for (uint32_t i = session->definitions.count; i && location->start.line <= within.lines_before;)
        within = session->definitions.items[--i];
    location->start.line += within.entry.lines_before - within.lines_before;
    location->end.line += within.entry.lines_before - within.lines_before;
    return (SourceFile){text_of(within.entry.filename), within.entry.text};
}

// The diagnostic and each of its notes may be in a different text, so each gets a file of its own.
static void report(const Session *session, Entry entry, const Compilation *compilation,
                   Diagnostic error) {
    SourceFile texts[1 + DIAGNOSTIC_MAX_NOTES];
    DiagnosticStyle style = report_style(entry.filename, entry.text);
    style.files.items = texts;
    for (uint32_t i = 0; i <= error.note_count; i++) {
        Location *location = i ? &error.notes[i - 1].location : &error.location;
        if (location_is_known(*location)) {
            texts[style.files.count] = find_text(session, entry, compilation->files, location);
            location->file = ++style.files.count;
        }
    }
    report_diagnostic(&error, style);
}

// NULL, having reported why, unless the entry is sound.
static Compilation *compile_entry(const Session *session, Entry entry, CompilerOptions settings) {
    Compilation *compilation = compile(session, entry, settings);
    if (!compilation)
        return NULL;
    for (int dump = 0; dump < COMPILER_DUMP_COUNT && !compilation->is_empty; dump++)
        report_output(buffer_text(&compilation->dumps[dump]));
    for (uint32_t i = 0; i < compilation->diagnostics.count; i++)
        report(session, entry, compilation, compilation->diagnostics.items[i]);
    for (uint32_t i = 0; i < compilation->warnings.count; i++)
        report(session, entry, compilation, compilation->warnings.items[i]);
    if (compilation->diagnostics.count == 0)
        return compilation;
    compiler_free(compilation);
    return NULL;
}

// Adds the value's text to `shown`, unless that is NULL.
static bool run(Session *session, Entry entry, const Compilation *compilation, Buffer *shown) {
    VmLimits limits = run_limits(session->options);
    limits.interrupt = &stop_signal;
    VmResult result;
    signals_set_alarm(session->options->time_ms);
    vm_run(session->vm, buffer_text(&compilation->bytecode), text_of(""), limits, &result);
    signals_set_alarm(0);
    report_output(buffer_text(&result.output));
    if (shown)
        run_display(shown, &result, compilation->type, session->shorten);
    if (result.status == VM_INTERRUPTED && stop_signal == SIGINT)
        report(session, entry, compilation, (Diagnostic){.message = "Interrupted"});
    else if (result.status != VM_OK)
        report(session, entry, compilation, run_error(&result, session->options));
    if (stop_signal == SIGALRM) // even if it came too late, it is not for the next run
        session_forget_signals();
    vm_result_free(&result);
    return result.status == VM_OK;
}

// A generic or imported function has no value in the VM, and there is nothing to gain by making
// one. As an expression it would have only its default type, and there may be none.
static bool is_unmade_function(const CompilerGlobal *global) {
    return global->definition.size && global->type->kind == SIGNATURE_FUNCTION;
}

// Returns such a function if the entry is only its name, and otherwise NULL.
static const CompilerGlobal *named_function(const Session *session, Text text) {
    while (text.size && isspace((unsigned char)text.data[0]))
        text = (Text){text.data + 1, text.size - 1};
    while (text.size && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    const SessionGlobals *globals = &session->globals;
    uint32_t slot;
    return globals_find(globals, text, globals->slots.count, &slot) &&
                   is_unmade_function(&globals->slots.items[slot])
               ? &globals->slots.items[slot]
               : NULL;
}

// Prints `name = value : type`. An expression's name is empty.
static bool show_value(Session *session, Entry entry, const Compilation *compilation, Text name) {
    Buffer line = {0};
    buffer_add(&line, name);
    buffer_add_string(&line, name.size ? " = " : "= ");
    bool succeeded = run(session, entry, compilation, &line);
    buffer_add_string(&line, " : ");
    signature_print(&line, compilation->type);
    buffer_add_char(&line, '\n');
    if (succeeded)
        report_output(buffer_text(&line));
    buffer_free(&line);
    return succeeded;
}

// A pattern may have bound any part of its entry's value, so the name itself is evaluated.
static void show_global(Session *session, Entry entry, Text name) {
    Compilation *compilation =
        compile(session, (Entry){name, entry.filename, 0}, (CompilerOptions){0});
    session_forget_signals(); // the name is bound, so it is too late for them
    if (compilation && compilation->diagnostics.count == 0)
        show_value(session, entry, compilation, name);
    compiler_free(compilation);
}

// Prints `name = <function> : type`. An expression's name is empty.
static void show_function(const CompilerGlobal *global, Text name) {
    Buffer line = {0};
    buffer_printf(&line, "%.*s%s= <function> : %s\n", TEXT_ARG(name), name.size ? " " : "",
                  global->shown_type);
    report_output(buffer_text(&line));
    buffer_free(&line);
}

static uint32_t count_lines(Text text) {
    uint32_t count = 1;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '\n';
    return count;
}

// Copies all that later entries need. The names come last, so none is bound unless all went well.
static bool keep(Session *session, Entry entry, const Compilation *compilation) {
    Arena *arena = &session->arena;
    entry.text = arena_text(arena, entry.text);
    entry.filename = arena_text(arena, text_of(entry.filename)).data;
    char spelling[ORIGIN_SIZE];
    Text origin = arena_text(arena, spell_origin(spelling, session));
    if (imports_keep(session->imports, compilation->files) &&
        LIST_PUSH(arena, &session->definitions, (Definition){entry, session->line_count})) {
        session->line_count += count_lines(entry.text);
        if (globals_add(&session->globals, arena, compilation, origin))
            return true;
    }
    report_out_of_memory();
    return false;
}

static bool define(Session *session, Entry entry, const Compilation *compilation) {
    if (!run(session, entry, compilation, NULL) || !keep(session, entry, compilation))
        return false;
    LIST_EACH (global, compilation->new_globals) {
        if (compilation->imports.count && text_starts_with(global->name, "_"))
            continue; // a library's own helper
        if (is_unmade_function(global))
            show_function(global, global->name);
        else
            show_global(session, entry, global->name);
    }
    return true;
}

bool session_evaluate(Session *session, Entry entry) {
    const CompilerGlobal *function = named_function(session, entry.text);
    if (function) {
        show_function(function, text_of(""));
        return true;
    }
    Compilation *compilation =
        compile_entry(session, entry, options_for_compiler(session->options));
    if (!compilation)
        return false;
    bool succeeded =
        compilation->new_globals.count
            ? define(session, entry, compilation)
            : compilation->is_empty || show_value(session, entry, compilation, text_of(""));
    compiler_free(compilation);
    return succeeded;
}

bool session_show_type(const Session *session, Entry entry) {
    const CompilerGlobal *function = named_function(session, entry.text);
    if (function) {
        report_output(text_of(function->shown_type));
        report_output(text_of("\n"));
        return true;
    }
    Compilation *compilation = compile_entry(session, entry, (CompilerOptions){.check_only = true});
    if (!compilation)
        return false;
    Buffer line = {0};
    signature_print(&line, compilation->type);
    buffer_add_char(&line, '\n');
    report_output(buffer_text(&line));
    buffer_free(&line);
    compiler_free(compilation);
    return true;
}
