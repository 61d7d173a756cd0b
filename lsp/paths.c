#include "lsp/paths.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uriparser/Uri.h>

// A file that is new in the editor is not on the disk yet, so then only its folder is resolved.
static char *resolve_links(const char *path) {
    char *resolved = realpath(path, NULL);
    const char *name = strrchr(path, '/');
    if (resolved || !name)
        return resolved;
    char *folder = strndup(path, (size_t)(name - path)), *real_folder = realpath(folder, NULL);
    if (!real_folder || asprintf(&resolved, "%s%s", real_folder, name) < 0)
        resolved = strdup(path);
    free(folder);
    free(real_folder);
    return resolved;
}

char *paths_from_uri(const json_t *uri) {
    const char *text = json_string_value(uri);
    if (!text || !text_starts_with(text_of(text), "file:/"))
        return NULL;
    char *decoded = malloc(strlen(text) + 1), *path = NULL;
    if (decoded && uriUriStringToUnixFilenameA(text, decoded) == URI_SUCCESS && *decoded == '/')
        path = resolve_links(decoded);
    free(decoded);
    return path;
}

json_t *paths_to_uri(const char *path) {
    char *encoded = malloc(sizeof "file://" + 3 * strlen(path));
    bool is_encoded = encoded && uriUnixFilenameToUriStringA(path, encoded) == URI_SUCCESS;
    json_t *uri = is_encoded ? json_string(encoded) : NULL;
    free(encoded);
    return uri;
}

char *paths_resolve(const char *importer, Text name) {
    bool is_absolute = text_starts_with(name, "/");
    if (!is_absolute && !importer)
        return NULL;
    Buffer joined = {0};
    if (!is_absolute)
        buffer_add(&joined, (Text){importer, (size_t)(strrchr(importer, '/') + 1 - importer)});
    buffer_add(&joined, name);
    char *path = joined.failed ? NULL : resolve_links(buffer_text(&joined).data);
    buffer_free(&joined);
    return path;
}

static void make_parents(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

// The file gets its name only once it is whole, since another server may be about to open it.
static bool write_read_only(const char *path, Text text) {
    char *temporary;
    if (asprintf(&temporary, "%s.XXXXXX", path) < 0)
        return false;
    make_parents(temporary);
    int file = mkstemp(temporary);
    bool written = file >= 0 && write(file, text.data, text.size) == (ssize_t)text.size &&
                   fchmod(file, S_IRUSR) == 0 && rename(temporary, path) == 0;
    if (file >= 0 && !written)
        unlink(temporary);
    if (file >= 0)
        close(file);
    free(temporary);
    return written;
}

char *paths_copy_standard(SourceFile file) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool has_cache = cache && *cache == '/';
    char *path;
    // The hash keeps the copies of different releases apart.
    if ((!has_cache && !home) ||
        asprintf(&path, "%s%s/bagl/sources/%016" PRIx64 "/%.*s.bagl", has_cache ? cache : home,
                 has_cache ? "" : "/.cache", text_hash(file.text), TEXT_ARG(file.name)) < 0)
        return NULL;
    bool exists = access(path, R_OK) == 0 || write_read_only(path, file.text);
    char *resolved = exists ? realpath(path, NULL) : NULL;
    free(path);
    return resolved;
}
