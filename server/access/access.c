#include "server/access/access.h"

#include <ctype.h>
#include <errno.h>
#include <nettle/memops.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/digest.h"
#include "base/clock.h"
#include "server/access/rate.h"
#include "server/observe/log.h"
#include "server/random.h"

enum { MAX_TOKEN_FILE = 4096 };

struct Access {
    bool has_token;
    Digest token; // digests are compared, so that not even the token's length shows in the timing
    ConfigList origins;
    Network proxies[CONFIG_MAX_ITEMS];
    size_t proxy_count;
    RateLimit rate;
};

static Text trim(Text text) {
    while (text.size && isspace((unsigned char)text.data[0]))
        text = (Text){text.data + 1, text.size - 1};
    while (text.size && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    return text;
}

static const char *set_token(Access *access, Text contents) {
    size_t bom = text_bom_size(contents);
    Text token = trim((Text){contents.data + bom, contents.size - bom});
    if (token.size == 0)
        return "it is empty";
    if (contents.size > MAX_TOKEN_FILE)
        return "it is longer than 4096 bytes";
    for (size_t i = 0; i < token.size; i++)
        if (iscntrl((unsigned char)token.data[i]))
            return "it must hold one line of UTF-8 text";
    access->has_token = true;
    access->token = digest_of(token);
    return NULL;
}

static bool read_token(Access *access, const char *path) {
    char contents[MAX_TOKEN_FILE + 1];
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(contents, 1, sizeof contents, file) : 0;
    const char *fault =
        !file || ferror(file) ? strerror(errno) : set_token(access, (Text){contents, size});
    if (file)
        fclose(file);
    if (fault)
        log_message("cannot use the token file %s: %s", path, fault);
    return !fault;
}

static bool read_proxies(Access *access, const ConfigList *list) {
    for (const Text *item = list->items; item < list->items + list->count; item++)
        if (!network_parse(*item, &access->proxies[access->proxy_count++])) {
            log_message("--trusted-proxy must be a network such as 10.0.0.0/8, not '%.*s'",
                        TEXT_ARG(*item));
            return false;
        }
    return true;
}

// People copy an origin from the address bar, with a slash that browsers never send.
static bool read_origins(Access *access, const ConfigList *list) {
    access->origins = *list;
    for (Text *item = access->origins.items; item < access->origins.items + list->count; item++) {
        item->size -= item->data[item->size - 1] == '/';
        const char *scheme_end = memmem(item->data, item->size, "://", 3);
        bool has_path = scheme_end && memrchr(item->data, '/', item->size) != scheme_end + 2;
        if (has_path || !(scheme_end || text_equal(*item, text_of("*")))) {
            log_message("--cors-origin must be * or such as https://example.com, not '%.*s'",
                        TEXT_ARG(*item));
            return false;
        }
    }
    return true;
}

Access *access_create(const Config *config) {
    Access *access = calloc(1, sizeof *access);
    if (!access) {
        log_message("out of memory");
        return NULL;
    }
    access->rate.per_second = config->rate;
    access->rate.seed = random_seed();
    if (read_origins(access, &config->cors_origins) &&
        read_proxies(access, &config->trusted_proxies) &&
        (!config->token_file || read_token(access, config->token_file)))
        return access;
    free(access);
    return NULL;
}

bool access_is_proxy(const Access *access, Address address) {
    for (size_t i = 0; i < access->proxy_count; i++)
        if (network_contains(access->proxies[i], address))
            return true;
    return false;
}

// A hop that is no address, such as `unknown`, must not let an earlier and made-up one stand. All
// such clients count as one, the unspecified address.
void access_follow_hops(const Access *access, Text hops, Address *client) {
    for (size_t at = 0; at < hops.size; at++) {
        const char *comma = memchr(hops.data + at, ',', hops.size - at);
        size_t end = comma ? (size_t)(comma - hops.data) : hops.size;
        Text spelled = trim((Text){hops.data + at, end - at});
        Address hop;
        if (!address_parse(spelled, &hop))
            hop = in6addr_any;
        if (spelled.size && (!access_is_proxy(access, hop) || access_is_proxy(access, *client)))
            *client = hop;
        at = end;
    }
}

bool access_allows_rate(Access *access, Address client) {
    return access->rate.per_second == 0 || rate_allows(&access->rate, client, clock_now());
}

bool access_accepts_token(const Access *access, const char *authorization) {
    static const char scheme[] = "Bearer ";
    if (!access->has_token)
        return true;
    if (strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return false;
    Digest given = digest_of(trim(text_of(authorization + strlen(scheme))));
    return memeql_sec(given.hex, access->token.hex, sizeof given.hex);
}

const char *access_allowed_origin(const Access *access, const char *origin) {
    const ConfigList *list = &access->origins;
    for (const Text *item = list->items; item < list->items + list->count; item++) {
        if (text_equal(*item, text_of("*")))
            return "*";
        if (strlen(origin) == item->size && strncasecmp(origin, item->data, item->size) == 0)
            return origin;
    }
    return NULL;
}
