#include "lsp/frame.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_SIZE = 1024 };

static const char length_field[] = "Content-Length:";

// Without trailing space. Of a long line it keeps the end, where a header may have run on from
// the body of a frame that had no length. False at the end of the input.
static bool read_line(FILE *in, char line[LINE_SIZE]) {
    size_t size = 0;
    for (int c; (c = getc(in)) != '\n';) {
        if (c == EOF)
            return false;
        if (size == LINE_SIZE - 1) {
            size = LINE_SIZE / 2;
            memmove(line, line + LINE_SIZE - 1 - size, size);
        }
        line[size++] = (char)(c ? c : '?');
    }
    while (size && isspace((unsigned char)line[size - 1]))
        size--;
    line[size] = '\0';
    return true;
}

static bool parse_length(const char *digits, uint64_t *size) {
    digits += strspn(digits, " \t");
    char *end;
    *size = strtoull(digits, &end, 10);
    return isdigit((unsigned char)*digits) && !*end && *size != UINT64_MAX;
}

static FrameStatus read_header(FILE *in, uint64_t *size) {
    bool started = false, has_length = false;
    for (char line[LINE_SIZE]; read_line(in, line);) {
        if (!*line && started)
            return has_length ? FRAME_READ : FRAME_MALFORMED;
        if (!*line)
            continue;
        started = true;
        const char *field = strcasestr(line, length_field);
        if (field)
            has_length = parse_length(field + strlen(length_field), size);
        else if (!isalpha((unsigned char)*line) || !strchr(line, ':'))
            return FRAME_MALFORMED;
    }
    return FRAME_END;
}

FrameStatus frame_read(FILE *in, Buffer *body, uint64_t *size) {
    FrameStatus status = read_header(in, size);
    if (status != FRAME_READ || *size == 0)
        return status;
    char *bytes = *size <= FRAME_MAX_SIZE ? buffer_extend(body, *size) : NULL;
    if (!bytes)
        return FRAME_TOO_LARGE;
    return fread(bytes, 1, *size, in) == *size ? FRAME_READ : FRAME_END;
}

void frame_skip(FILE *in, uint64_t size) {
    char chunk[BUFSIZ];
    for (size_t count = 1; size && count; size -= count)
        count = fread(chunk, 1, size < sizeof chunk ? size : sizeof chunk, in);
}

enum { ESCAPE_SIZE = sizeof "\\ud800" - 1 };

// Returns true if the NUL-terminated text starts with a JSON escape from \udX00 to \udXff, where X
// is one of `digits`.
static bool is_surrogate(const char *text, const char *digits) {
    return text[0] == '\\' && text[1] == 'u' && tolower((unsigned char)text[2]) == 'd' && text[3] &&
           strchr(digits, tolower((unsigned char)text[3])) && isxdigit((unsigned char)text[4]) &&
           isxdigit((unsigned char)text[5]);
}

void frame_replace_surrogates(Buffer *body) {
    size_t size = buffer_text(body).size;
    for (size_t i = 0; i < size; i++) {
        char *at = body->data + i;
        const unsigned char *bytes = (const unsigned char *)at;
        if (is_surrogate(at, "89ab") && is_surrogate(at + ESCAPE_SIZE, "cdef"))
            i += ESCAPE_SIZE + 1;
        else if (is_surrogate(at, "89abcdef"))
            memcpy(at, (char[ESCAPE_SIZE]){"\\ufffd"}, ESCAPE_SIZE);
        else if (*at == '\\')
            i++;
        // Neovim sends the three bytes that UTF-8 would give a surrogate, if it allowed one.
        else if (bytes[0] == 0xED && (bytes[1] & 0xE0) == 0xA0 && text_is_continuation(at[2]))
            memcpy(at, (unsigned char[]){0xEF, 0xBF, 0xBD}, 3);
    }
}

void frame_write(FILE *out, const json_t *message) {
    char *body = json_dumps(message, JSON_COMPACT);
    if (body)
        fprintf(out, "%s %zu\r\n\r\n%s", length_field, strlen(body), body);
    fflush(out);
    free(body);
}
