#include "load/kept.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/notes.h"

static kept_file *files;
static size_t file_count;

void kept_announce(kept_kind kind, const char *path, uint64_t row_count)
{
    if (row_count == 0) {
        return;
    }
    flockfile(stderr);
    files = check_alloc(reallocarray(files, file_count + 1, sizeof *files));
    files[file_count++] = (kept_file){kind, check_alloc(strdup(path)), row_count};
    if (kind == KEPT_REJECTS) {
        print_note("refused rows in %s: %" PRIu64, path, row_count);
    } else {
        print_message("undelivered rows in %s: %" PRIu64, path, row_count);
    }
    funlockfile(stderr);
}

const kept_file *kept_file_at(size_t index)
{
    return index < file_count ? &files[index] : NULL;
}
