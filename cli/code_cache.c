// A file is named by its key. It holds a checksum of the key and the block, and then the block. It
// is renamed into place when it is whole, so several baglc may share the folder.
#include "cli/code_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/file.h"
#include "native/runtime/abi.h"

enum { MAX_BYTES = 32 << 20, FILE_OVERHEAD = 4096, CHECKSUM_SIZE = sizeof(Digest) - 1 };

// What is found there gets run, so the folder must be this user's and closed to the writing of
// others.
static bool find_folder(char path[static PATH_MAX], bool may_create) {
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool has_base = base && base[0] == '/';
    if (!has_base && !(home && home[0] == '/'))
        return false;
    if (snprintf(path, PATH_MAX, "%s%s/bagl/code", has_base ? base : home,
                 has_base ? "" : "/.cache") >= PATH_MAX)
        return false;
    for (char *slash = path; may_create && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    if (may_create)
        mkdir(path, S_IRWXU);
    struct stat facts;
    return stat(path, &facts) == 0 && facts.st_uid == geteuid() &&
           !(facts.st_mode & (S_IWGRP | S_IWOTH));
}

static bool name_file(char path[static PATH_MAX], const char *folder, const char *name) {
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

static Digest checksum_of(Digest key, Text block) {
    return digest_of_all((Text[]){text_of(key.hex), block}, 2);
}

bool code_cache_find(Digest key, Buffer *block) {
    char folder[PATH_MAX], path[PATH_MAX];
    Buffer file = {.limit = NATIVE_MAX_CODE + CHECKSUM_SIZE};
    bool is_found = find_folder(folder, false) && name_file(path, folder, key.hex) &&
                    file_read(path, &file) == 0 && file.size >= CHECKSUM_SIZE;
    if (is_found) {
        Text stored = {file.data + CHECKSUM_SIZE, file.size - CHECKSUM_SIZE};
        is_found = memcmp(checksum_of(key, stored).hex, file.data, CHECKSUM_SIZE) == 0;
        if (is_found) {
            buffer_add(block, stored);
            utimensat(AT_FDCWD, path, NULL, 0);
        }
    }
    buffer_free(&file);
    return is_found;
}

// Removes the oldest file if the folder is too full, and then returns true.
static bool evict_one(DIR *folder) {
    char oldest[NAME_MAX + 1] = "";
    time_t oldest_use = 0;
    size_t total = 0;
    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat facts;
        if (fstatat(dirfd(folder), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(facts.st_mode))
            continue;
        total += (size_t)facts.st_size + FILE_OVERHEAD;
        if (!oldest[0] || facts.st_mtime < oldest_use) {
            snprintf(oldest, sizeof oldest, "%s", entry->d_name);
            oldest_use = facts.st_mtime;
        }
    }
    return total > MAX_BYTES && unlinkat(dirfd(folder), oldest, 0) == 0;
}

void code_cache_add(Digest key, Text block) {
    char folder[PATH_MAX], draft[PATH_MAX], path[PATH_MAX];
    if (!find_folder(folder, true) || !name_file(draft, folder, "draft-XXXXXX") ||
        !name_file(path, folder, key.hex))
        return;
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return;
    bool is_written = write(file, checksum_of(key, block).hex, CHECKSUM_SIZE) == CHECKSUM_SIZE &&
                      write(file, block.data, block.size) == (ssize_t)block.size;
    if (close(file) != 0 || !is_written || rename(draft, path) != 0)
        unlink(draft);
    DIR *entries = opendir(folder);
    while (entries && evict_one(entries))
        continue;
    if (entries)
        closedir(entries);
}
