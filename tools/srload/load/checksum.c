#include "load/checksum.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

bool checksum_is_in_file(const char *path, uint64_t offset, uint64_t size, uint64_t sum)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return false;
    }
    uint64_t found = CHECKSUM_START;
    char piece[1 << 16];
    ssize_t got;
    while (size > 0 && (got = pread(file, piece, MIN(size, sizeof piece), (off_t)offset)) > 0) {
        found = checksum_add(found, (span){piece, (size_t)got});
        offset += (uint64_t)got;
        size -= (uint64_t)got;
    }
    close(file);
    return size == 0 && found == sum;
}
