#include "server/http/assets.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "server/embed.h"

typedef struct {
    const char *path, *media_type;
    const char *etag; // weak, so that one tag serves both encodings
    Text plain, gzip; // `gzip` may be empty
} Asset;

// PLAYGROUND_ASSETS names a file that playground/build writes, with one line for each asset:
// ASSET(identifier, path, media type, ETag, file, its size, its size when compressed)
#ifdef PLAYGROUND_ASSETS

#define ASSET(name, path, media_type, etag, file, size, gzip_size) \
    EMBED(name, file);                                             \
    EMBED(name##_gzip, file ".gz");
#include PLAYGROUND_ASSETS
#undef ASSET

static const Asset assets[] = {
#define ASSET(name, path, media_type, etag, file, size, gzip_size) \
    {path, media_type, etag, {name, size}, {name##_gzip, gzip_size}},
#include PLAYGROUND_ASSETS
#undef ASSET
};

#else

static const char absent_page[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n"
    "<meta name=\"color-scheme\" content=\"light dark\">\n<title>Bagl</title>\n"
    "<h1>Bagl is running</h1>\n"
    "<p>This daemon was built without the playground, which needs Node.js and npm. To add it, stop "
    "the daemon and start it with <code>make run</code>, which installs both if they are missing; "
    "or build with <code>make PLAYGROUND=1</code>.</p>\n"
    "<p>The <a href=\"openapi.json\">API</a> is complete without it: <code>POST</code> a program "
    "to <code>/run</code>.</p>\n</html>\n";

static const Asset assets[] = {
    {"/", "text/html; charset=utf-8", "W/\"absent\"", {absent_page, sizeof absent_page - 1}, {0}},
};

#endif

// With Trusted Types and no policy, the browser itself refuses to turn a string into markup.
static const char security_policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

static const Asset *find(const char *path) {
    for (const Asset *asset = assets; asset < assets + COUNT_OF(assets); asset++)
        if (strcmp(asset->path, path) == 0)
            return asset;
    return NULL;
}

bool assets_has(const char *path) {
    return find(path) != NULL;
}

// The weight that an Accept-Encoding header gives to a coding, or -1 if it does not name it.
static double weight_of(const char *header, const char *coding) {
    for (const char *item = header; *item; item += strcspn(item, ",")) {
        item += strspn(item, ", \t");
        size_t size = strcspn(item, ",; \t");
        if (size != strlen(coding) || strncasecmp(item, coding, size) != 0)
            continue;
        const char *weight = item + strcspn(item, ",=");
        return *weight == '=' ? strtod(weight + 1, NULL) : 1;
    }
    return -1;
}

static bool accepts_gzip(const char *header) {
    double weight = weight_of(header, "gzip");
    return (weight < 0 ? weight_of(header, "*") : weight) > 0;
}

// The comparison is weak: only the part in quotes counts.
static bool is_current(const Asset *asset, const char *if_none_match) {
    return strcmp(if_none_match, "*") == 0 || strstr(if_none_match, strchr(asset->etag, '"'));
}

static void add_header(AssetReply *reply, const char *name, const char *value) {
    assert(reply->header_count < ASSET_MAX_HEADERS);
    reply->headers[reply->header_count++] = (AssetHeader){name, value};
}

AssetReply assets_reply(const char *path, const char *accept_encoding, const char *if_none_match) {
    const Asset *asset = find(path);
    assert(asset);
    bool compressed = asset->gzip.size && accepts_gzip(accept_encoding);
    AssetReply reply = {.http_status = is_current(asset, if_none_match) ? 304 : 200,
                        .body = compressed ? asset->gzip : asset->plain};
    add_header(&reply, "Content-Type", asset->media_type);
    if (compressed)
        add_header(&reply, "Content-Encoding", "gzip");
    add_header(&reply, "Vary", "Accept-Encoding");
    add_header(&reply, "ETag", asset->etag);
    // Every file but the page has a hash of its contents in its name.
    add_header(&reply, "Cache-Control",
               strcmp(path, "/") == 0 ? "no-cache" : "public, max-age=31536000, immutable");
    add_header(&reply, "Content-Security-Policy", security_policy);
    add_header(&reply, "X-Content-Type-Options", "nosniff");
    add_header(&reply, "Referrer-Policy", "no-referrer");
    return reply;
}
