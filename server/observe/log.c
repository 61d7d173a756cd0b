#include "server/observe/log.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_MESSAGE = 1024, MAX_BACKLOG = 1 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char backlog[MAX_BACKLOG];
static size_t backlog_size;
static _Atomic uint64_t dropped_lines;

// A pipe that polls as ready takes PIPE_BUF bytes without blocking, and keeps them together. What
// cannot be written for an error, as on a full disk, is given up.
static void write_backlog(void) {
    struct pollfd log = {.fd = STDERR_FILENO, .events = POLLOUT};
    size_t done = 0;
    while (done < backlog_size && poll(&log, 1, 0) > 0) {
        const char *rest = backlog + done;
        size_t size = backlog_size - done < PIPE_BUF ? backlog_size - done : PIPE_BUF;
        const char *last = memrchr(rest, '\n', size);
        size = last ? (size_t)(last - rest) + 1 : size;
        ssize_t written = write(STDERR_FILENO, rest, size);
        if (written < 0 && errno == EAGAIN)
            break;
        dropped_lines += written <= 0;
        done += written > 0 ? (size_t)written : size;
    }
    backlog_size -= done;
    if (done)
        memmove(backlog, backlog + done, backlog_size);
}

void log_line(Text line) {
    pthread_mutex_lock(&lock);
    if (line.size <= MAX_BACKLOG - backlog_size) {
        memcpy(backlog + backlog_size, line.data, line.size);
        backlog_size += line.size;
    } else {
        dropped_lines++;
    }
    write_backlog();
    pthread_mutex_unlock(&lock);
}

void log_flush(void) {
    log_line(text_of(""));
}

void log_message(const char *format, ...) {
    char message[MAX_MESSAGE], line[MAX_MESSAGE + sizeof "bagld: \n"];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    snprintf(line, sizeof line, "bagld: %s\n", message);
    log_line(text_of(line));
}

uint64_t log_dropped_lines(void) {
    return dropped_lines;
}
