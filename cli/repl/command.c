#include "cli/repl/command.h"

#include <ctype.h>
#include <string.h>

const char *const command_names[COMMAND_COUNT] = {
    [COMMAND_TYPE] = ":type",
    [COMMAND_LOAD] = ":load",
    [COMMAND_HELP] = ":help",
    [COMMAND_QUIT] = ":quit",
};

const char command_help[] =
    "  EXPR              evaluate an expression\n"
    "  let x = EXPR      bind a name for the lines that follow\n"
    "  letrec f = EXPR   the same, for a recursive function\n"
    "  :type EXPR        show a type, and run nothing\n"
    "  :load FILE        evaluate a program, or a file of bindings\n"
    "  :help             show this help\n"
    "  :quit             leave, as Ctrl-D does\n"
    "Unfinished input continues on the next line. Ctrl-C drops it, or stops a running program.\n"
    "Tab completes a name, and the arrow keys recall earlier lines.\n";

static Text after(Text text, size_t size) {
    return (Text){text.data + size, text.size - size};
}

static Text trim(Text text) {
    while (text.size && isspace((unsigned char)text.data[0]))
        text = after(text, 1);
    while (text.size && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    return text;
}

Command command_parse(Text line) {
    line = trim(after(line, text_bom_size(line)));
    Command command = {.kind = COMMAND_COUNT};
    if (!text_starts_with(line, ":"))
        return command;
    size_t size = 1;
    while (size < line.size && isalpha((unsigned char)line.data[size]))
        size++;
    command.name = (Text){line.data, size};
    command.argument = trim(after(line, size));
    for (CommandKind kind = 0; kind < COMMAND_COUNT; kind++)
        if (size > 1 && strncmp(command_names[kind], line.data, size) == 0)
            command.kind = kind;
    return command;
}
