#include "cli/repl/repl.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/version.h"
#include "cli/file.h"
#include "cli/repl/command.h"
#include "cli/repl/editor.h"
#include "cli/repl/entries.h"

typedef struct {
    Session session;
    Editor *editor; // NULL unless the input is a terminal
    char *piped;    // getline's buffer, without an editor
    size_t piped_capacity;
    uint32_t line_count;

    // The entry so far.
    Buffer pending;
    uint32_t lines_before;
    bool wants_type;
} Repl;

static LineStatus read_line(Repl *repl, Text *line) {
    if (fflush(stdout) != 0)
        return LINE_NONE_LEFT;
    if (repl->editor) {
        session_forget_signals(); // the editor takes Ctrl-C as a key, up to the end of the line
        return editor_read(repl->editor, repl->pending.size ? "  ... " : "bagl> ", line);
    }
    ssize_t size = getline(&repl->piped, &repl->piped_capacity, stdin);
    session_forget_signals();
    if (size < 0)
        return LINE_NONE_LEFT;
    *line = (Text){repl->piped, (size_t)size};
    return LINE_READ;
}

static void drop_entry(Repl *repl) {
    buffer_free(&repl->pending);
    repl->wants_type = false;
}

static Entry pending_entry(const Repl *repl) {
    return (Entry){buffer_text(&repl->pending), repl->editor ? "<repl>" : "<stdin>",
                   repl->lines_before};
}

// If it is unfinished, that is its error.
static void finish_entry(Repl *repl) {
    Entry entry = pending_entry(repl);
    if (repl->pending.failed)
        report_out_of_memory();
    else if (repl->wants_type)
        session_show_type(&repl->session, entry);
    else if (entry.text.size)
        session_evaluate(&repl->session, entry);
    drop_entry(repl);
}

static void add_to_entry(Repl *repl, Text line) {
    if (repl->pending.size == 0)
        repl->lines_before = repl->line_count - 1;
    buffer_add(&repl->pending, line);
    if (line.data[line.size - 1] != '\n')
        buffer_add_char(&repl->pending, '\n');
    if (repl->pending.failed || !entries_need_more(&repl->session, pending_entry(repl)))
        finish_entry(repl);
}

// Takes the name as it is, in quotes, with the backslashes that completion adds, or from `~/`.
static void unquote_path(Buffer *path, Text typed) {
    const char *home = getenv("HOME");
    if (typed.size > 1 && strchr("\"'", typed.data[0]) && typed.data[typed.size - 1] == *typed.data)
        typed = (Text){typed.data + 1, typed.size - 2};
    bool from_home = home && text_starts_with(typed, "~/");
    buffer_add_string(path, from_home ? home : "");
    for (size_t i = from_home; i < typed.size; i++) {
        i += typed.data[i] == '\\' && i + 1 < typed.size;
        buffer_add_char(path, typed.data[i]);
    }
}

static void load(Repl *repl, Text typed) {
    Buffer path = {0};
    unquote_path(&path, typed);
    if (path.size == 0 || file_is_standard(buffer_text(&path).data))
        report_failure(":load needs the name of a file");
    else
        entries_load(&repl->session, buffer_text(&path).data);
    buffer_free(&path);
}

static void ask_for_type(Repl *repl, Text expression) {
    repl->wants_type = expression.size > 0;
    if (repl->wants_type)
        add_to_entry(repl, expression);
    else
        report_failure(":type needs an expression");
}

// False if the line says to quit.
static bool use_line(Repl *repl, Text line) {
    Command command = command_parse(line);
    // Within an entry, a colon that starts no command starts an annotation.
    if (!command.name.size || (repl->pending.size && command.kind == COMMAND_COUNT)) {
        add_to_entry(repl, line);
        return true;
    }
    finish_entry(repl);
    switch (command.kind) {
    case COMMAND_TYPE: ask_for_type(repl, command.argument); break;
    case COMMAND_LOAD: load(repl, command.argument); break;
    case COMMAND_HELP: report_output(text_of(command_help)); break;
    case COMMAND_QUIT: return false;
    case COMMAND_COUNT:
        report_failure("unknown command %.*s; try :help", TEXT_ARG(command.name));
        break;
    }
    return true;
}

static ExitStatus use_lines(Repl *repl) {
    Text line;
    for (LineStatus status; (status = read_line(repl, &line)) != LINE_NONE_LEFT;) {
        if (status == LINE_CANCELLED) {
            drop_entry(repl);
            continue;
        }
        repl->line_count++;
        if (!use_line(repl, line))
            return EXIT_OK;
    }
    if (ferror(stdin)) {
        report_unreadable("<stdin>", errno);
        return EXIT_MISUSE;
    }
    finish_entry(repl);
    return EXIT_OK;
}

static bool start_editor(Repl *repl) {
    fputs("Bagl " BAGL_VERSION ". Type :help for help, or :quit to leave.\n", stderr);
    repl->editor = editor_create(&repl->session);
    return repl->editor != NULL;
}

ExitStatus repl_run(const Options *options) {
    Repl repl = {0};
    bool on_terminal = isatty(STDIN_FILENO);
    bool ready =
        session_init(&repl.session, options, on_terminal) && (!on_terminal || start_editor(&repl));
    ExitStatus status = ready ? use_lines(&repl) : report_out_of_memory();
    drop_entry(&repl);
    free(repl.piped);
    editor_destroy(repl.editor);
    session_free(&repl.session);
    return status;
}
