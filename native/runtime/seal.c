// This stands apart so that the daemon can link it without the VM.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "native/runtime/run.h"

int native_seal(Text block) {
    int file = memfd_create("bagl-code", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file >= 0 && write(file, block.data, block.size) == (ssize_t)block.size &&
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_SEAL) == 0)
        return file;
    if (file >= 0)
        close(file);
    return -1;
}
