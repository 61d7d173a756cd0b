#include "cli/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10 };

// The bytes that are `expected` go straight into the buffer, which then need not grow.
static int read_stream(FILE *stream, Buffer *out, size_t expected) {
    char *space = buffer_extend(out, expected);
    if (!space)
        return ENOMEM;
    out->size -= expected - fread(space, 1, expected, stream);
    if (ferror(stream))
        return errno;
    char block[READ_SIZE];
    while (!feof(stream)) {
        size_t size = fread(block, 1, sizeof block, stream);
        if (ferror(stream))
            return errno;
        if (out->limit && size > out->limit - out->size)
            return EFBIG;
        buffer_add(out, (Text){block, size});
        if (out->failed)
            return ENOMEM;
    }
    return 0;
}

bool file_is_standard(const char *path) {
    return path && strcmp(path, "-") == 0;
}

bool file_has_suffix(const char *path, const char *suffix) {
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, suffix) == 0;
}

int file_read(const char *path, Buffer *out) {
    if (file_is_standard(path))
        return read_stream(stdin, out, 0);
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return errno;
    struct stat status;
    size_t size = fstat(fileno(stream), &status) == 0 ? (size_t)status.st_size : 0;
    int error = out->limit && size > out->limit ? EFBIG : read_stream(stream, out, size);
    fclose(stream);
    return error;
}

// Closes the stream, which is NULL if it could not be opened.
static int write_stream(FILE *stream, Text contents) {
    if (!stream)
        return errno;
    int error = fwrite(contents.data, 1, contents.size, stream) == contents.size ? 0 : errno;
    return fclose(stream) != 0 && !error ? errno : error;
}

static int write_beside_and_rename(const char *path, Text contents, mode_t mode) {
    char *temporary;
    if (asprintf(&temporary, "%s.XXXXXX", path) < 0)
        return ENOMEM;
    int descriptor = mkstemp(temporary);
    int error = descriptor < 0 ? errno : write_stream(fdopen(descriptor, "wb"), contents);
    if (!error) {
        chmod(temporary, mode); // some file systems have no modes
        error = rename(temporary, path) == 0 ? 0 : errno;
    }
    if (error && descriptor >= 0)
        unlink(temporary);
    free(temporary);
    return error;
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

int file_replace(const char *path, Text contents) {
    struct stat old;
    if (stat(path, &old) != 0)
        return write_beside_and_rename(path, contents, new_file_mode());
    if (!S_ISREG(old.st_mode))
        return write_stream(fopen(path, "wb"), contents);
    char *target = realpath(path, NULL); // a symbolic link stays one
    int error = target ? write_beside_and_rename(target, contents, old.st_mode) : errno;
    free(target);
    return error;
}

bool file_is_same(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
