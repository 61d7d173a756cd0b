#include "cli/library.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/file.h"

// Returns 0 or an errno value.
static int resolve(char real[PATH_MAX], Text importer, Text path) {
    const char *slash = memrchr(importer.data, '/', importer.size);
    Buffer joined = {0};
    if (slash && !text_starts_with(path, "/"))
        buffer_add(&joined, (Text){importer.data, (size_t)(slash + 1 - importer.data)});
    buffer_add(&joined, path);
    int error = joined.failed ? ENOMEM : realpath(buffer_text(&joined).data, real) ? 0 : errno;
    buffer_free(&joined);
    return error;
}

static void add_name(Buffer *name, const char *real) {
    char folder[PATH_MAX];
    size_t size = getcwd(folder, sizeof folder) ? strlen(folder) : 0;
    if (size && strncmp(real, folder, size) == 0 && real[size] == '/')
        real += size + 1;
    if (text_starts_with(text_of(real), "std/")) // that would be the standard library
        buffer_add_string(name, "./");
    buffer_add_string(name, real);
}

const char *library_read(void *host, Text importer, Text path, SourceFile *library) {
    LibraryReader *reader = host;
    if (memchr(path.data, '\0', path.size))
        return "A path cannot hold a NUL";
    char real[PATH_MAX];
    int error = resolve(real, importer.size ? importer : text_of(reader->source_path), path);
    if (error)
        return strerror(error);
    library_reader_free(reader);
    reader->text.limit = SOURCE_MAX_LIBRARY_SIZE;
    add_name(&reader->name, real);
    error = reader->name.failed ? ENOMEM : file_read(real, &reader->text);
    *library = (SourceFile){buffer_text(&reader->name), buffer_text(&reader->text)};
    return error ? strerror(error) : NULL;
}

void library_reader_free(LibraryReader *reader) {
    buffer_free(&reader->name);
    buffer_free(&reader->text);
}
