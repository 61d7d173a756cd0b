#include "api/libraries.h"

#include <string.h>

// Returns the length of a name's folder, with its slash: 4 for `lib/fit.bagl`.
static size_t folder_size(Text name) {
    while (name.size && name.data[name.size - 1] != '/')
        name.size--;
    return name.size;
}

// Adds a path to a folder, following each `.` and `..`. A `..` that leads above the top is kept.
static void follow(Buffer *name, Text path) {
    while (path.size) {
        const char *slash = memchr(path.data, '/', path.size);
        Text step = {path.data, slash ? (size_t)(slash - path.data) + 1 : path.size};
        size_t parent = name->size ? folder_size((Text){name->data, name->size - 1}) : 0;
        if (text_equal(step, text_of("../")) && name->size &&
            !text_equal((Text){name->data + parent, name->size - parent}, step))
            name->size = parent;
        else if (!text_equal(step, text_of("./")))
            buffer_add(name, step);
        path = (Text){path.data + step.size, path.size - step.size};
    }
}

static bool find(const SourceFiles *files, Text name, SourceFile *library) {
    LIST_EACH (file, *files)
        if (text_equal(file->name, name)) {
            *library = *file;
            return true;
        }
    return false;
}

const char *libraries_read(void *files, Text importer, Text path, SourceFile *library) {
    Buffer name = {0};
    follow(&name, (Text){importer.data, folder_size(importer)});
    follow(&name, path);
    bool found = find(files, buffer_text(&name), library) || find(files, path, library);
    buffer_free(&name);
    return found ? NULL : "The request has no library of that name in its `files`";
}
