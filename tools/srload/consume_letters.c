#include "consume_letters.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "letter.h"
#include "message.h"
#include "signals.h"

enum {
    LOCK_POLL_MS = 10,
    LOCK_WAIT_MS = 30000,
    LOCK_WAIT_AFTER_SIGNAL_MS = 1000,
};

static FILE *unsynced(letters *self)
{
    if (self->unsynced == NULL) {
        self->unsynced = must_have(open_memstream(&self->text, &self->size));
    }
    return self->unsynced;
}

void letters_add_message(letters *self, const record *message, const srload_error *why)
{
    FILE *out = unsynced(self);
    letter_begin(out, &(letter_head){.sink = settings_get(&self->route->sink, "name"),
                                     .label = "",
                                     .cause = srload_error_cause(why),
                                     .reason = srload_error_message(why),
                                     .topic = self->route->topic});
    fprintf(out, ",\"partition\":%" PRId32 ",\"offset\":%" PRId64, message->partition,
            message->offset);
    letter_put_member(out, "key", message->key, message->key_size);
    letter_put_member(out, "value", message->value, message->value_size);
    fputs("}\n", out);
    self->unsynced_count++;
}

void letters_add_rows(letters *self, const srload_event *failure)
{
    self->unsynced_count += letter_put_rows(unsynced(self), failure, self->route->topic);
}

static bool write_all(int file, const char *bytes, size_t size)
{
    for (ssize_t written; size > 0; bytes += written, size -= (size_t)written) {
        if ((written = write(file, bytes, size)) < 0) {
            return false;
        }
    }
    return true;
}

static bool sync_directory(const char *path)
{
    char *copy = must_have(strdup(path));
    int directory = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(copy);
    bool is_synced = directory >= 0 && fsync(directory) == 0;
    return (directory < 0 || close(directory) == 0) && is_synced;
}

/* To give up loses nothing, since no offset passes a letter that is not written. */
static bool lock(int file)
{
    for (int waited_ms = 0; flock(file, LOCK_EX | LOCK_NB) != 0; waited_ms += LOCK_POLL_MS) {
        if (errno != EWOULDBLOCK ||
            waited_ms >= (signals_caught() > 0 ? LOCK_WAIT_AFTER_SIGNAL_MS : LOCK_WAIT_MS)) {
            return false;
        }
        usleep(LOCK_POLL_MS * 1000);
    }
    return true;
}

/* Under the lock that the library takes too, and on a line of its own after a torn one. */
static bool append_synced(int file, const char *text, size_t size)
{
    off_t before = lock(file) ? lseek(file, 0, SEEK_END) : -1;
    char last = '\n';
    if (before < 0 || (before > 0 && pread(file, &last, 1, before - 1) < 0)) {
        return false;
    }
    if (write_all(file, "\n", last != '\n') && write_all(file, text, size) && fsync(file) == 0) {
        return true;
    }
    int cause = errno;
    errno = ftruncate(file, before) == 0 ? cause : errno;
    return false;
}

/* Opened anew each time, so that the file can be moved away. */
static exit_code append_to(const char *path, const char *text, size_t size)
{
    int file = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    exit_code code =
        file >= 0 && append_synced(file, text, size) && sync_directory(path)
            ? EXIT_OK
            : fail(EXIT_FILE, "cannot write the dead letters to %s: %s", path,
                   errno == EWOULDBLOCK ? "another process keeps it locked" : strerror(errno));
    if (file >= 0) {
        close(file);
    }
    return code;
}

exit_code letters_check(const letters *self)
{
    const char *path = self->route->dead_letter_path;
    return path != NULL ? append_to(path, "", 0) : EXIT_OK;
}

exit_code letters_sync(letters *self)
{
    if (self->unsynced == NULL) {
        return EXIT_OK;
    }
    must_have(fflush(self->unsynced) == 0 && !ferror(self->unsynced) ? self->text : NULL);
    TRY(append_to(self->route->dead_letter_path, self->text, self->size));
    self->synced_count += self->unsynced_count;
    letters_clear(self);
    return EXIT_OK;
}

void letters_clear(letters *self)
{
    if (self->unsynced != NULL) {
        fclose(self->unsynced);
    }
    free(self->text);
    *self = (letters){.route = self->route, .synced_count = self->synced_count};
}
