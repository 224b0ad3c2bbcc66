#include "load/letters.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/message.h"
#include "load/checksum.h"

uint64_t letters_file_changed_ns(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? nanoseconds_of(status.st_ctim) : 0;
}

void letters_describe(failed_letters *failed, span text)
{
    failed->size = text.size;
    failed->first_size = strcspn(text.data, "\n");
    failed->first_checksum = checksum_add(CHECKSUM_START, (span){text.data, failed->first_size});
}

/* Cuts a file, unless another writer is at work on it or has made it longer than `size_max`. */
static bool cut(const char *path, uint64_t size, uint64_t size_max)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    bool is_cut = flock(file, LOCK_EX | LOCK_NB) == 0 && file_size(path) <= size_max &&
                  ftruncate(file, (off_t)size) == 0 && fsync(file) == 0;
    close(file);
    return is_cut;
}

/* Returns the lines of `text` that the file lacks, and cuts off the start of one that it has. */
static const char *pass_written(const char *path, uint64_t offset, const char *text)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return text;
    }
    char *line = NULL;
    size_t capacity = 0;
    fseeko(file, (off_t)offset, SEEK_SET);
    for (ssize_t size; *text != '\0' && (size = getline(&line, &capacity, file)) > 0;
         offset += (uint64_t)size) {
        if (strlen(line) != (size_t)size || strncmp(text, line, (size_t)size) != 0) {
            continue;
        }
        if (line[size - 1] == '\n') {
            text += size;
        } else {
            cut(path, offset, offset + (uint64_t)size);
        }
    }
    free(line);
    fclose(file);
    return text;
}

exit_code letters_complete(state_progress *progress)
{
    if (progress->letters_text == NULL) {
        return EXIT_OK;
    }
    const char *path = progress->letters_path;
    const char *rest = pass_written(path, progress->letters_offset, progress->letters_text);
    srload_error *error = NULL;
    TRY(report_status(srload_dead_letters_append(path, rest, &error), &error));
    state_set_text(&progress->letters_text, NULL);
    return EXIT_OK;
}

bool letters_are_untouched(const state_progress *progress)
{
    uint64_t changed_ns = progress->failed.changed_ns;
    return changed_ns == 0 || changed_ns == letters_file_changed_ns(progress->letters_path);
}

void letters_touch(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        chmod(path, status.st_mode & ALLPERMS);
    }
}

void letters_take_back(const state_progress *progress)
{
    const failed_letters *failed = &progress->failed;
    const char *path = progress->letters_path;
    if (checksum_is_in_file(path, failed->offset, failed->first_size, failed->first_checksum) &&
        !cut(path, failed->offset, failed->offset + failed->size)) {
        print_message(
            "warning: %s keeps the dead letters of rows that go again now; do not load them", path);
    }
}
