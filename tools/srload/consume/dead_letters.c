#include "consume/dead_letters.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/message.h"
#include "cli/signals.h"
#include "cli/text.h"
#include "consume/watchdog.h"

enum {
    LOCK_WAIT_AFTER_SIGNAL_MS = 1000
};

#define TOPIC_MEMBER ",\"topic\":\""
#define PARTITION_MEMBER ",\"partition\":"
#define OFFSET_MEMBER ",\"offset\":"

/* ---- Telling a letter that is in the file already ------------------------------------------ */

/* This is FNV-1a. */
static uint64_t hash_more(uint64_t hash, const char *start, const char *end)
{
    for (; start < end; start++) {
        hash = (hash ^ (unsigned char)*start) * UINT64_C(0x100000001b3);
    }
    return hash;
}

/*
 * Hashes a letter's sink, and all from its topic on, which stay the same when its message is read
 * again. Quotes within strings are escaped, so the first match of a name is the member itself.
 */
static uint64_t hash_letter(const char *line)
{
    const char *sink = strstr(line, ",\"sink\":");
    const char *label = strstr(line, ",\"label\":");
    const char *topic = strstr(line, TOPIC_MEMBER);
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    hash = sink != NULL && label != NULL ? hash_more(hash, sink, label) : hash;
    return topic != NULL ? hash_more(hash, topic, strchrnul(topic, '\n')) : hash;
}

static int compare_hashes(const void *one, const void *other)
{
    uint64_t left = *(const uint64_t *)one;
    uint64_t right = *(const uint64_t *)other;
    return (left > right) - (left < right);
}

/* Returns where the topic's member ends, or NULL if the line is not a letter of this topic. */
static const char *after_topic(const dead_letters *self, const char *line)
{
    const char *member = strstr(line, TOPIC_MEMBER);
    const char *name = member != NULL ? member + strlen(TOPIC_MEMBER) : "";
    size_t size = strlen(self->route->topic);
    return strncmp(name, self->route->topic, size) == 0 && name[size] == '"' ? name + size + 1
                                                                             : NULL;
}

/* Reads the number of the member at `*at`, and moves past it. Returns -1 for any other member. */
static int64_t read_member(const char **at, const char *member)
{
    if (*at == NULL || strncmp(*at, member, strlen(member)) != 0) {
        return -1;
    }
    char *end;
    int64_t number = strtoll(*at + strlen(member), &end, 10);
    *at = end;
    return number;
}

static void read_written(dead_letters *self, FILE *file, start_offset *start_of, void *context)
{
    char *line = NULL;
    size_t line_capacity = 0;
    for (size_t capacity = 0; getline(&line, &line_capacity, file) > 0;) {
        const char *at = after_topic(self, line);
        int64_t partition = read_member(&at, PARTITION_MEMBER);
        int64_t offset = read_member(&at, OFFSET_MEMBER);
        if (offset < 0 || offset < start_of(context, self->route->topic, (int32_t)partition)) {
            continue;
        }
        if (self->written_count == capacity) {
            capacity = 2 * capacity + 64;
            self->written =
                check_alloc(reallocarray(self->written, capacity, sizeof *self->written));
        }
        self->written[self->written_count++] = hash_letter(line);
    }
    free(line);
    if (self->written_count > 0) {
        qsort(self->written, self->written_count, sizeof *self->written, compare_hashes);
    }
}

exit_code dead_letters_find_written(dead_letters *self, start_offset *start_of, void *context)
{
    const char *path = self->route->dead_letter_path;
    self->written_count = 0;
    if (path == NULL) {
        return EXIT_OK;
    }
    TRY(dead_letters_check(self)); /* That syncs what a consumer wrote just before it died. */
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return errno == ENOENT ? EXIT_OK
                               : fail(EXIT_FILE, "cannot read %s: %s", path, strerror(errno));
    }
    read_written(self, file, start_of, context);
    exit_code code =
        ferror(file) ? fail(EXIT_FILE, "cannot read %s: %s", path, strerror(errno)) : EXIT_OK;
    fclose(file);
    return code;
}

/* ---- Adding -------------------------------------------------------------------------------- */

static void add_line(dead_letters *self, const char *line)
{
    if (self->written_count > 0 &&
        bsearch(&(uint64_t){hash_letter(line)}, self->written, self->written_count,
                sizeof *self->written, compare_hashes) != NULL) {
        return;
    }
    if (self->unsynced == NULL) {
        self->unsynced = check_alloc(open_memstream(&self->text, &self->size));
    }
    fputs(line, self->unsynced);
    self->unsynced_count++;
}

static srload_value bytes_or_null(const char *data, size_t size)
{
    return data != NULL ? srload_bytes(data, size) : srload_null();
}

void dead_letters_add_message(dead_letters *self, const record *message, const srload_error *reason)
{
    static const char *const names[] = {"topic", "partition", "offset", "key", "value"};
    srload_value values[] = {srload_cstr(self->route->topic), srload_int(message->partition),
                             srload_int(message->offset),
                             bytes_or_null(message->key, message->key_size),
                             bytes_or_null(message->value, message->value_size)};
    char *line;
    srload_sink_format_dead_letters(self->sink, NULL, reason, names, values, COUNT(names), &line,
                                    NULL);
    add_line(self, check_alloc(line));
    srload_text_free(line);
}

/* The library gives all rows of an event the same members, so each one's place is put in here. */
static void add_row(dead_letters *self, const char *line, int32_t partition, int64_t offset)
{
    const char *rest = after_topic(self, line);
    char *placed;
    if (asprintf(&placed, "%.*s" PARTITION_MEMBER "%" PRId32 OFFSET_MEMBER "%" PRId64 "%s\n",
                 (int)(rest - line), line, partition, offset, rest) < 0) {
        check_alloc(NULL);
    }
    add_line(self, placed);
    free(placed);
}

void dead_letters_add_rows(dead_letters *self, const srload_event *failure, const pending *messages)
{
    char *lines;
    srload_value topic = srload_cstr(self->route->topic);
    srload_sink_format_dead_letters(self->sink, failure, NULL, (const char *[]){"topic"}, &topic, 1,
                                    &lines, NULL);
    char *rest = check_alloc(lines);
    stretch some;
    for (row_walk walk = pending_walk(messages, failure); pending_next(&walk, &some);) {
        for (int64_t i = 0; i < (int64_t)some.row_count && *rest != '\0'; i++) {
            add_row(self, strsep(&rest, "\n"), some.partition, MIN(some.first + i, some.end - 1));
        }
    }
    /* What is left is the first half of a change whose message still waits for room. */
    while (*rest != '\0') {
        add_row(self, strsep(&rest, "\n"), -1, -1);
    }
    srload_text_free(lines);
    self->failure_count++;
}

/* ---- Writing ------------------------------------------------------------------------------- */

/* Giving up the wait loses nothing, since no offset is committed past an unwritten dead letter. */
static int should_stop_waiting(void *start_ms)
{
    return signals_caught() > 0 && now_ms() - *(int64_t *)start_ms >= LOCK_WAIT_AFTER_SIGNAL_MS;
}

static exit_code append_to(const char *path, const char *lines)
{
    int64_t start_ms = now_ms();
    srload_error *error = NULL;
    TRY(report_status(srload_thread_set_interrupt(should_stop_waiting, &start_ms, &error), &error));
    srload_status status = srload_dead_letters_append(path, lines, &error);
    srload_thread_set_interrupt(NULL, NULL, NULL);
    return report_status(status, &error);
}

exit_code dead_letters_check(const dead_letters *self)
{
    const char *path = self->route->dead_letter_path;
    return path != NULL ? append_to(path, "") : EXIT_OK;
}

static void drop_unsynced(dead_letters *self)
{
    if (self->unsynced != NULL) {
        fclose(self->unsynced);
    }
    free(self->text);
    self->unsynced = NULL;
    self->text = NULL;
    self->unsynced_count = 0;
}

exit_code dead_letters_sync(dead_letters *self)
{
    if (self->unsynced == NULL) {
        return EXIT_OK;
    }
    check_alloc(fflush(self->unsynced) == 0 && !ferror(self->unsynced) ? self->text : NULL);
    TRY(append_to(self->route->dead_letter_path, self->text));
    self->synced_count += self->unsynced_count;
    drop_unsynced(self);
    return EXIT_OK;
}

void dead_letters_clear(dead_letters *self)
{
    drop_unsynced(self);
    free(self->written);
    *self = (dead_letters){0};
}
