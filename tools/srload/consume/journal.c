#include "consume/journal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/message.h"
#include "cli/signals.h"
#include "consume/offsets.h"

#define OUR_PREFIX "srload/"
#define OUR_VERSION OUR_PREFIX "1"

enum {
    /* A broker takes 4096 bytes by default. The rest is kept for one load without gaps. */
    METADATA_BYTES = 3500
};

typedef struct partition_entry {
    int64_t offset;
    offsets loaded;
    offsets inherited; /* This is the part of `loaded` that earlier owners loaded. */
} partition_entry;

typedef struct open_load {
    struct open_load *next;
    enum {
        LOAD_ANNOUNCED,
        LOAD_ENTERED, /* From here on the load is part of the metadata. */
        LOAD_IN_COMMIT,
        LOAD_PERMITTED
    } state;
    char *label, *ticket;
    uint64_t row_count;
    offsets messages[]; /* Each partition has a set. */
} open_load;

/* A row that is loaded again replaces itself there, so all that such a table needs is order. */
static bool may_repeat_rows(const journal *self)
{
    return srload_sink_has_primary_key(self->sink);
}

/* ---- Taking a partition over --------------------------------------------------------------- */

static int has_signal(void *unused)
{
    (void)unused;
    return signals_caught() > 0;
}

static exit_code resolve(const journal *self, int32_t partition, const char *ticket,
                         const offsets *messages, int32_t timeout_ms, int *is_loaded)
{
    srload_error *error = NULL;
    TRY(report_status(srload_thread_set_interrupt(has_signal, NULL, &error), &error));
    srload_status status = srload_sink_resolve(self->sink, ticket, timeout_ms, is_loaded, &error);
    srload_thread_set_interrupt(NULL, NULL, NULL);
    if (status == SRLOAD_OK) {
        return EXIT_OK;
    }
    int64_t offset = self->partitions[partition].offset;
    print_message("%s, partition %" PRId32 ", offsets %" PRId64 " to %" PRId64 ": %s",
                  self->route->topic, partition, MAX(offset, messages->ranges[0].first),
                  messages->ranges[messages->count - 1].end - 1, srload_error_message(error));
    srload_error_free(error);
    if (status == SRLOAD_ERR_USAGE) {
        return fail(EXIT_USAGE, "to go on all the same, reset the group to offset %" PRId64,
                    offset);
    }
    if (status != SRLOAD_ERR_IN_DOUBT) {
        return status == SRLOAD_ERR_TIMEOUT ? START_OVER : exit_code_of(status);
    }
    *is_loaded = false;
    return self->route->loads_in_doubt
               ? fail(EXIT_OK, "loading those rows again, so the table may have them twice")
               : fail(EXIT_IN_DOUBT, "the table may have those rows already; --load-in-doubt "
                                     "loads them all the same");
}

static exit_code refuse_entry(const journal *self, int32_t partition)
{
    return fail(EXIT_BAD_INPUT,
                "%s, partition %" PRId32 ": the committed offset's metadata is damaged, or of a "
                "later srload; to go on without it, reset the group to offset %" PRId64,
                self->route->topic, partition, self->partitions[partition].offset);
}

static exit_code read_load(journal *self, int32_t partition, const char *ticket, const char *text,
                           int32_t timeout_ms)
{
    offsets messages = {0};
    int is_loaded = false;
    exit_code code = offsets_read(&messages, text) && messages.count > 0
                         ? resolve(self, partition, ticket, &messages, timeout_ms, &is_loaded)
                         : refuse_entry(self, partition);
    if (code == EXIT_OK && is_loaded) {
        offsets_add_all(&self->partitions[partition].loaded, &messages);
    }
    offsets_clear(&messages);
    return code;
}

static exit_code read_entry(journal *self, int32_t partition, char *text, int32_t timeout_ms)
{
    partition_entry *entry = &self->partitions[partition];
    if (strcmp(strsep(&text, " "), OUR_VERSION) != 0 || text == NULL) {
        return refuse_entry(self, partition);
    }
    /* A tool that moves the offset may leave the metadata, which then no longer applies. */
    if (strtoll(strsep(&text, " "), NULL, 10) != entry->offset) {
        return EXIT_OK;
    }
    if (!offsets_read(&entry->loaded, strsep(&text, " "))) {
        return refuse_entry(self, partition);
    }
    while (text != NULL) {
        const char *ticket = strsep(&text, " ");
        TRY(read_load(self, partition, ticket, strsep(&text, " "), timeout_ms));
    }
    offsets_add_all(&entry->inherited, &entry->loaded);
    return EXIT_OK;
}

exit_code journal_take_over(journal *self, int32_t partition, int64_t offset, span metadata,
                            int32_t timeout_ms)
{
    size_t needed = (size_t)partition + 1;
    if (self->partition_count < needed) {
        self->partitions =
            check_alloc(reallocarray(self->partitions, needed, sizeof *self->partitions));
        while (self->partition_count < needed) {
            self->partitions[self->partition_count++] = (partition_entry){0};
        }
    }
    self->partitions[partition].offset = offset;
    span rest = metadata;
    if (may_repeat_rows(self) || !span_skip_prefix(&rest, OUR_PREFIX)) {
        return EXIT_OK;
    }
    char *text = check_alloc(strndup(metadata.data, metadata.size));
    exit_code code = read_entry(self, partition, text, timeout_ms);
    free(text);
    return code;
}

/* After a reset of the offset, the same numbers may stand for other messages. */
static void forget_if_reset(partition_entry *entry, int64_t offset)
{
    if (offset < entry->offset) {
        offsets_clear(&entry->loaded);
        offsets_clear(&entry->inherited);
    }
}

bool journal_has_loaded(journal *self, int32_t partition, int64_t offset)
{
    partition_entry *entry = &self->partitions[partition];
    forget_if_reset(entry, offset);
    return offsets_has(&entry->inherited, offset);
}

/* ---- Loads --------------------------------------------------------------------------------- */

static void remove_load(journal *self, open_load **link)
{
    open_load *load = *link;
    *link = load->next;
    for (size_t i = 0; i < self->partition_count; i++) {
        offsets_clear(&load->messages[i]);
    }
    free(load->label);
    free(load->ticket);
    free(load);
}

/* Removes the attempts under a label that were announced before `later`, or all if it is NULL. */
static void remove_attempts(journal *self, const char *label, const open_load *later)
{
    for (open_load **link = &self->loads; *link != later;) {
        if (strcmp((*link)->label, label) == 0) {
            remove_load(self, link);
        } else {
            link = &(*link)->next;
        }
    }
}

/* This fails only for a sink that the watchdog has closed, or a load that has ended meanwhile. */
static void permit(const journal *self, const char *label)
{
    srload_sink_permit(self->sink, label, NULL);
}

void journal_announce(journal *self, const srload_event *event, const pending *messages)
{
    if (may_repeat_rows(self)) {
        permit(self, srload_event_label(event));
        return;
    }
    open_load *load =
        check_alloc(calloc(1, sizeof *load + self->partition_count * sizeof *load->messages));
    load->label = check_alloc(strdup(srload_event_label(event)));
    load->ticket = check_alloc(strdup(srload_event_ticket(event)));
    stretch some;
    for (row_walk walk = pending_walk(messages, event); pending_next(&walk, &some);) {
        offsets_add(&load->messages[some.partition], some.reach, some.end);
        load->row_count += some.row_count;
    }
    open_load **link = &self->loads;
    while (*link != NULL) {
        link = &(*link)->next;
    }
    *link = load;
}

void journal_end(journal *self, const srload_event *event, const pending *messages)
{
    remove_attempts(self, srload_event_label(event), NULL);
    if (may_repeat_rows(self)) {
        return;
    }
    stretch some;
    for (row_walk walk = pending_walk(messages, event); pending_next(&walk, &some);) {
        offsets_add(&self->partitions[some.partition].loaded, some.reach, some.end);
    }
}

void journal_advance(journal *self, int32_t partition, int64_t offset)
{
    partition_entry *entry = &self->partitions[partition];
    forget_if_reset(entry, offset);
    entry->offset = offset;
    offsets_drop_before(&entry->loaded, offset);
    offsets_drop_before(&entry->inherited, offset);
    for (open_load *load = self->loads; load != NULL; load = load->next) {
        offsets_drop_before(&load->messages[partition], offset);
    }
}

/* ---- Metadata ------------------------------------------------------------------------------ */

char *journal_metadata(const journal *self, int32_t partition)
{
    const partition_entry *entry = &self->partitions[partition];
    bool is_empty = entry->loaded.count == 0;
    char *text = NULL;
    size_t size;
    FILE *out = check_alloc(open_memstream(&text, &size));
    fprintf(out, OUR_VERSION " %" PRId64 " ", entry->offset);
    offsets_write(&entry->loaded, out);
    for (const open_load *load = self->loads; load != NULL; load = load->next) {
        if (load->state != LOAD_ANNOUNCED && load->messages[partition].count > 0) {
            fprintf(out, " %s ", load->ticket);
            offsets_write(&load->messages[partition], out);
            is_empty = false;
        }
    }
    bool is_whole = !ferror(out);
    check_alloc(fclose(out) == 0 && is_whole ? text : NULL);
    if (is_empty) {
        free(text);
        return NULL;
    }
    return text;
}

/* Returns the size of the longest entry that the load is part of. */
static size_t longest_entry(const journal *self, const open_load *load)
{
    size_t longest = 0;
    for (size_t i = 0; i < self->partition_count; i++) {
        char *text = load->messages[i].count > 0 ? journal_metadata(self, (int32_t)i) : NULL;
        longest = MAX(longest, text != NULL ? strlen(text) : 0);
        free(text);
    }
    return longest;
}

static bool has_gaps(const journal *self, const open_load *load)
{
    for (size_t i = 0; i < self->partition_count; i++) {
        if (load->messages[i].count > 1) {
            return true;
        }
    }
    return false;
}

static bool is_another_entered(const journal *self, const open_load *load)
{
    for (const open_load *other = self->loads; other != NULL; other = other->next) {
        if (other->state != LOAD_ANNOUNCED && strcmp(other->label, load->label) != 0) {
            return true;
        }
    }
    return false;
}

uint64_t journal_enter_loads(journal *self)
{
    uint64_t rows_that_fit = 0;
    for (open_load *load = self->loads; load != NULL; load = load->next) {
        if (load->state != LOAD_ANNOUNCED) {
            continue;
        }
        load->state = LOAD_ENTERED;
        size_t size = longest_entry(self, load);
        bool is_alone = !is_another_entered(self, load);
        if (size <= METADATA_BYTES || (is_alone && !has_gaps(self, load))) {
            remove_attempts(self, load->label, load);
            rows_that_fit = 0;
        } else {
            load->state = LOAD_ANNOUNCED;
            rows_that_fit = is_alone ? MAX(1, load->row_count * METADATA_BYTES / size / 2) : 0;
        }
    }
    return rows_that_fit;
}

bool journal_needs_commit(const journal *self)
{
    for (const open_load *load = self->loads; load != NULL; load = load->next) {
        if (load->state == LOAD_ENTERED) {
            return true;
        }
    }
    return false;
}

void journal_begin_commit(journal *self)
{
    for (open_load *load = self->loads; load != NULL; load = load->next) {
        load->state = load->state == LOAD_ENTERED ? LOAD_IN_COMMIT : load->state;
    }
}

void journal_permit_loads(journal *self)
{
    for (open_load *load = self->loads; load != NULL; load = load->next) {
        if (load->state == LOAD_IN_COMMIT) {
            load->state = LOAD_PERMITTED;
            permit(self, load->label);
        }
    }
}

void journal_clear(journal *self)
{
    while (self->loads != NULL) {
        remove_load(self, &self->loads);
    }
    for (size_t i = 0; i < self->partition_count; i++) {
        offsets_clear(&self->partitions[i].loaded);
        offsets_clear(&self->partitions[i].inherited);
    }
    free(self->partitions);
    *self = (journal){.route = self->route, .sink = self->sink};
}
