#include "cli/repl/editor.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/repl/command.h"
#include "cli/repl/complete.h"

enum { HISTORY_LINES = 1000, LISTING_WIDTH = 80 };

struct Editor {
    const Session *session;
    EditLine *line;
    History *history;
    Buffer history_path; // empty if the history is not kept
    FILE *screen;
    const char *prompt;
    bool cancelled;
    bool was_typed_ahead; // the line began before its prompt
};

static Editor *editor_of(EditLine *line) {
    void *editor;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *current_prompt(EditLine *line) {
    return editor_of(line)->prompt;
}

static unsigned char cancel(EditLine *line, int key) {
    (void)key;
    editor_of(line)->cancelled = true;
    fputs("^C\n", editor_of(line)->screen);
    return CC_NEWLINE;
}

// A Ctrl-D that was typed while the terminal was not ours reaches us as a NUL.
static unsigned char end_if_typed_ahead(EditLine *line, int key) {
    (void)key;
    const LineInfo *info = el_line(line);
    return editor_of(line)->was_typed_ahead && info->lastchar == info->buffer ? CC_EOF : CC_NORM;
}

static void list_words(FILE *screen, const Completions *found) {
    size_t column = LISTING_WIDTH;
    LIST_EACH (word, found->words) {
        bool wraps = column + 2 + word->size >= LISTING_WIDTH;
        column = (wraps ? 0 : column + 2) + word->size;
        fprintf(screen, "%s%.*s", wraps ? "\n" : "  ", TEXT_ARG(*word));
    }
    fputc('\n', screen);
}

// Types what all the words share, or lists them if that is nothing new.
static unsigned char use_completions(Editor *editor, Arena *arena, const Completions *found) {
    if (found->typed == 0)
        return el_insertstr(editor->line, "  ") ? CC_ERROR : CC_REFRESH;
    if (found->words.count == 0)
        return CC_REFRESH_BEEP;
    if (found->shared > found->typed) {
        Text rest = {found->words.items[0].data + found->typed, found->shared - found->typed};
        el_insertstr(editor->line, arena_text(arena, rest).data);
    } else if (found->words.count > 1) {
        list_words(editor->screen, found);
        return CC_REDISPLAY;
    }
    return CC_REFRESH;
}

static unsigned char complete(EditLine *line, int key) {
    Editor *editor = editor_of(line);
    const LineInfo *info = el_line(line);
    Text typed = {info->buffer, (size_t)(info->cursor - info->buffer)};
    if (command_parse(typed).kind == COMMAND_LOAD && memchr(typed.data, ' ', typed.size))
        return _el_fn_complete(line, key); // libedit's own, for the names of files
    Arena arena;
    unsigned char action = CC_ERROR;
    if (arena_init(&arena, COMPILER_DEFAULT_MEMORY)) {
        Completions found = complete_word(editor->session, &arena, typed);
        action = use_completions(editor, &arena, &found);
    }
    arena_free(&arena);
    return action;
}

static void load_history(Editor *editor) {
    const char *chosen = getenv("BAGL_HISTORY"), *home = getenv("HOME");
    if (chosen)
        buffer_add_string(&editor->history_path, chosen);
    else if (home)
        buffer_printf(&editor->history_path, "%s/.bagl_history", home);
    HistEvent event;
    history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
    history(editor->history, &event, H_SETUNIQUE, 1);
    history(editor->history, &event, H_LOAD, buffer_text(&editor->history_path).data);
}

// It is saved at once, so that closing the terminal loses none of it.
static void remember(Editor *editor, const char *line) {
    HistEvent event;
    if (!line[strspn(line, " \t\r\n")])
        return;
    history(editor->history, &event, H_ENTER, line);
    if (editor->history_path.size)
        history(editor->history, &event, H_SAVE, buffer_text(&editor->history_path).data);
}

#ifdef __SANITIZE_ADDRESS__
// libedit copies the name and the help that EL_ADDFN is given, and never frees them.
const char *__lsan_default_suppressions(void) {
    return "leak:wcsdup";
}
#endif

static void configure(Editor *editor) {
    EditLine *line = editor->line;
    el_set(line, EL_CLIENTDATA, editor);
    el_set(line, EL_PROMPT, current_prompt);
    el_set(line, EL_HIST, history, editor->history);
    el_set(line, EL_SIGNAL, 1); // follows the window's size, and restores the terminal on Ctrl-Z
    el_set(line, EL_EDITOR, "emacs");
    el_set(line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(line, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_source(line, NULL); // ~/.editrc, which may replace every key bound so far
    el_set(line, EL_ADDFN, "bagl-complete", "Complete a name", complete);
    el_set(line, EL_BIND, "^I", "bagl-complete", NULL);
    // While a line is edited Ctrl-C is a key, since a signal just before the read would be missed.
    el_set(line, EL_SETTY, "-d", "-intr", NULL);
    el_set(line, EL_ADDFN, "bagl-cancel", "Drop the input", cancel);
    el_set(line, EL_BIND, "^C", "bagl-cancel", NULL);
    el_set(line, EL_ADDFN, "bagl-early-end", "Leave on an early Ctrl-D", end_if_typed_ahead);
    el_set(line, EL_BIND, "^@", "bagl-early-end", NULL);
}

Editor *editor_create(const Session *session) {
    setlocale(LC_CTYPE, "C.UTF-8"); // the encoding of source, whatever the user's locale
    Editor *editor = calloc(1, sizeof *editor);
    if (!editor)
        return NULL;
    editor->session = session;
    editor->screen = isatty(STDOUT_FILENO) ? stdout : stderr;
    editor->history = history_init();
    editor->line = el_init("baglc", stdin, editor->screen, stderr);
    if (!editor->history || !editor->line) {
        editor_destroy(editor);
        return NULL;
    }
    load_history(editor);
    configure(editor);
    return editor;
}

void editor_destroy(Editor *editor) {
    if (!editor)
        return;
    if (editor->line)
        el_end(editor->line);
    if (editor->history)
        history_end(editor->history);
    buffer_free(&editor->history_path);
    free(editor);
}

LineStatus editor_read(Editor *editor, const char *prompt, Text *line) {
    editor->prompt = prompt;
    editor->cancelled = false;
    el_set(editor->line, EL_PREP_TERM, 1); // or the prompt would show before keys are ours
    int count;
    editor->was_typed_ahead = ioctl(STDIN_FILENO, FIONREAD, &count) == 0 && count > 0;
    const char *typed = el_gets(editor->line, &count);
    if (editor->cancelled || (count < 0 && errno == EINTR))
        return LINE_CANCELLED;
    if (!typed) {
        fputc('\n', editor->screen);
        return LINE_NONE_LEFT;
    }
    remember(editor, typed);
    *line = text_of(typed);
    return LINE_READ;
}
