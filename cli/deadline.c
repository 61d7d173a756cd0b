#include "cli/deadline.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/report.h"
#include "cli/signals.h"

static int last_descriptor;
static Text last_words;

static void expire(int number) {
    (void)number;
    for (Text rest = last_words; rest.size;) {
        ssize_t written = write(last_descriptor, rest.data, rest.size);
        if (written <= 0)
            break;
        rest = (Text){rest.data + written, rest.size - (size_t)written};
    }
    _exit(EXIT_PROGRAM_ERROR);
}

void deadline_set(uint32_t milliseconds, int descriptor, Text message) {
    fflush(stdout); // _exit will not
    last_descriptor = descriptor;
    last_words = message;
    signals_handle(SIGALRM, expire);
    signals_set_alarm(milliseconds);
}

void deadline_cancel(void) {
    signals_set_alarm(0);
}
