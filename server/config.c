#include "server/config.h"

#include <ctype.h>
#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_DEFAULT_WORKERS = 2, MAX_WORKERS = 256, MAX_VARIABLE_NAME = 32 };

// A list's items are parted by commas. Only a growing list keeps those of an earlier flag.
typedef enum { FLAG_TEXT, FLAG_NUMBER, FLAG_LIST, FLAG_GROWING_LIST } FlagKind;

typedef struct {
    const char *name, *placeholder;
    FlagKind kind;
    size_t offset; // in Config
    uint32_t least, most;
    const char *fallback; // NULL if it depends on the machine
    const char *help;
} Flag;

#define TEXT(placeholder, field) placeholder, FLAG_TEXT, offsetof(Config, field), 0, 0
#define ITEMS(placeholder, kind, field) placeholder, kind, offsetof(Config, field), 0, 0
#define NUMBER(field, least, most) "N", FLAG_NUMBER, offsetof(Config, field), least, most

static const Flag flags[] = {
    {"listen", TEXT("HOST:PORT", listen), "127.0.0.1:8080", "the address; port 0 picks a free one"},
    {"cache", TEXT("FILE", cache), NULL, "the SQLite cache (default ~/.cache/bagl/cache.db)"},
    {"cache-mb", NUMBER(cache_mb, 0, 1 << 20), "256", "the size of the cache"},
    {"workers", NUMBER(workers, 1, MAX_WORKERS), NULL, "runs at once (default: CPUs, at least 2)"},
    {"queue", NUMBER(queue, 0, 1 << 20), "256", "requests that may wait"},
    {"time-ms", NUMBER(time_ms, 1, 86400000), "5000", "the wall time of one run"},
    {"batch-ms", NUMBER(batch_ms, 1, 86400000), "30000", "the wall time of a batch of cases"},
    {"memory-mb", NUMBER(memory_mb, 1, 1 << 20), "256", "the memory of one run"},
    {"body-mb", NUMBER(body_mb, 1, 1024), "8", "the largest request body"},
    {"output-mb", NUMBER(output_mb, 1, 1024), "8", "the largest result, as JSON"},
    {"token-file", TEXT("FILE", token_file), NULL, "holds the token for POSTs and /metrics"},
    {"cors-origin", ITEMS("ORIGIN", FLAG_GROWING_LIST, cors_origins), NULL,
     "a site whose pages may call, or *; may repeat"},
    {"rate", NUMBER(rate, 0, 1000000), NULL, "POSTs a second for one client (default: no limit)"},
    {"trusted-proxy", ITEMS("CIDR", FLAG_LIST, trusted_proxies), NULL,
     "whose X-Forwarded-For is believed; commas part several"},
};

// A cgroup's cpu.max holds "max PERIOD", or "QUOTA PERIOD" in microseconds.
static uint32_t cpu_quota(void) {
    char line[64] = "", *rest;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return UINT32_MAX;
    bool read = fgets(line, sizeof line, file);
    fclose(file);
    unsigned long quota = strtoul(line, &rest, 10), period = strtoul(rest, NULL, 10);
    return read && quota && period ? (uint32_t)((quota + period - 1) / period) : UINT32_MAX;
}

// How many CPUs this process can keep busy, given its affinity and its cgroup's quota.
static uint32_t count_cpus(void) {
    cpu_set_t cpus;
    uint32_t count = sched_getaffinity(0, sizeof cpus, &cpus) ? CPU_SETSIZE : CPU_COUNT(&cpus);
    uint32_t quota = cpu_quota();
    return quota < count ? quota : count;
}

static uint32_t default_workers(void) {
    uint32_t cpus = count_cpus();
    return cpus < MIN_DEFAULT_WORKERS ? MIN_DEFAULT_WORKERS
           : cpus > MAX_WORKERS       ? MAX_WORKERS
                                      : cpus;
}

// --cache-mb is BAGLD_CACHE_MB.
static void name_variable(const Flag *flag, char name[static MAX_VARIABLE_NAME]) {
    snprintf(name, MAX_VARIABLE_NAME, "BAGLD_%s", flag->name);
    for (char *c = name; *c; c++)
        *c = (char)(*c == '-' ? '_' : toupper(*c));
}

static bool parse_number(const Flag *flag, const char *text, uint32_t *number) {
    char *rest;
    unsigned long long value = strtoull(text, &rest, 10);
    *number = (uint32_t)value;
    return !text[strspn(text, "0123456789 \t\r\n")] && rest != text &&
           !rest[strspn(rest, " \t\r\n")] && value >= flag->least && value <= flag->most;
}

static bool add_items(Config *config, const Flag *flag, const char *text, Buffer *error) {
    static const char separators[] = ", \t\r\n";
    ConfigList *list = (ConfigList *)((char *)config + flag->offset);
    while (*(text += strspn(text, separators))) {
        if (list->count == CONFIG_MAX_ITEMS) {
            buffer_printf(error, "--%s takes at most %d values", flag->name, CONFIG_MAX_ITEMS);
            return false;
        }
        Text item = list->items[list->count++] = (Text){text, strcspn(text, separators)};
        text += item.size;
    }
    return true;
}

// `given` is the flag's value on the command line, or NULL. An empty variable counts as unset.
static bool settle(Config *config, const Flag *flag, const char *given, Buffer *error) {
    char variable[MAX_VARIABLE_NAME];
    name_variable(flag, variable);
    const char *inherited = getenv(variable);
    const char *value = given ? given : inherited && *inherited ? inherited : flag->fallback;
    void *field = (char *)config + flag->offset;
    if (!value)
        return true;
    switch (flag->kind) {
    case FLAG_TEXT: *(const char **)field = value; break;
    case FLAG_LIST: return add_items(config, flag, value, error);
    case FLAG_GROWING_LIST: return given || add_items(config, flag, value, error);
    case FLAG_NUMBER:
        if (parse_number(flag, value, field))
            break;
        buffer_printf(error, "%s%s must be a whole number from %u to %u, not '%s'",
                      given ? "--" : "", given ? flag->name : variable, flag->least, flag->most,
                      value);
        return false;
    }
    return true;
}

// What getopt_long returns for --version, and for the first of `flags`.
enum { OPTION_VERSION = 256, OPTION_FIRST_FLAG };

static void list_options(struct option options[static COUNT_OF(flags) + 3]) {
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        *options++ =
            (struct option){flags[i].name, required_argument, NULL, OPTION_FIRST_FLAG + (int)i};
    *options++ = (struct option){"help", no_argument, NULL, 'h'};
    *options++ = (struct option){"version", no_argument, NULL, OPTION_VERSION};
    *options = (struct option){0};
}

static bool take_flag(Config *config, const Flag *flag, const char *value, Buffer *error) {
    if (!value || !*value) {
        buffer_printf(error, "--%s needs a value", flag->name);
        return false;
    }
    return flag->kind != FLAG_GROWING_LIST || add_items(config, flag, value, error);
}

static ConfigAction refuse_word(const char *word, Buffer *error) {
    buffer_printf(error, "unknown flag '%.*s'", (int)strcspn(word, "="), word);
    return CONFIG_MISUSE;
}

ConfigAction config_read(Config *config, int argc, char **argv, Buffer *error) {
    const char *given[COUNT_OF(flags)] = {0};
    struct option options[COUNT_OF(flags) + 3];
    list_options(options);
    *config = (Config){.workers = default_workers()};
    for (int option, at = optind; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1;
         at = optind) {
        if (option == 'h' || option == OPTION_VERSION)
            return option == 'h' ? CONFIG_HELP : CONFIG_VERSION;
        if (option == '?')
            return refuse_word(argv[at], error);
        int index = (option == ':' ? optopt : option) - OPTION_FIRST_FLAG;
        given[index] = option == ':' ? NULL : optarg;
        if (!take_flag(config, &flags[index], given[index], error))
            return CONFIG_MISUSE;
    }
    if (optind < argc)
        return refuse_word(argv[optind], error);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (!settle(config, &flags[i], given[i], error))
            return CONFIG_MISUSE;
    return CONFIG_RUN;
}

void config_print_help(FILE *stream) {
    fputs("Usage: bagld [FLAGS]\n\nRuns Bagl programs in a sandbox, over HTTP.\n\n", stream);
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        int width = fprintf(stream, "  --%s %s", flag->name, flag->placeholder);
        fprintf(stream, "%*s%s", 24 - width, "", flag->help);
        if (flag->fallback)
            fprintf(stream, " (default %s)", flag->fallback);
        fputc('\n', stream);
    }
    fputs("  --help, --version\n\n"
          "Each flag is also an environment variable: --cache-mb is BAGLD_CACHE_MB.\n",
          stream);
}
