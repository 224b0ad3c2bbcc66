/*
 * One attempt at a load. Each part is written in the load's stage, and renamed to the name that the
 * label gives it. That name is the record of what is stored.
 */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/hive/hive.h"

typedef struct attempt {
    srl_connection *link;
    srl_hive *hive;
    const srl_row_load *load;
    srl_hive_writer writer;
    srl_hive_parts parts;
} attempt;

static bool stop_for_memory(srl_verdict *verdict)
{
    return srl_verdict_stop(verdict, SRL_VERDICT_RETRY, srl_error_nomem());
}

static srl_row_state fate_of(const attempt *self, const srl_hive_part *part)
{
    return srl_row_state_of(self->load, &part->rows.items[0]);
}

static srl_hive_path stage_of(const attempt *self)
{
    return srl_hive_path_of(self->hive, "/" SRL_HIVE_STAGE_PREFIX "%s", self->load->base.label);
}

static srl_hive_path directory_of(const attempt *self, const srl_hive_part *part)
{
    return srl_hive_path_of(self->hive, "%s", part->partition);
}

/* Not the bare label: one that starts with '_' would hide the file. */
static srl_hive_path file_of(const attempt *self, const srl_hive_part *part, int codec)
{
    static const char *const suffixes[SRL_HIVE_CODEC_COUNT] = {"", ".snappy", ".lzo"};
    return srl_hive_path_of(self->hive, "%s/part-%s%s", part->partition, self->load->base.label,
                            suffixes[codec]);
}

/* Writing would make the directory, and the rows would be where nobody looks. */
static bool find_table(srl_connection *link, srl_verdict *verdict)
{
    const srl_hive *hive = srl_web_of(link);
    srl_hive_entry entry;
    return hive->store->look(link, hive->root, &entry, verdict) &&
           (entry.kind == SRL_HIVE_DIRECTORY ||
            srl_verdict_stop(
                verdict, SRL_VERDICT_RETRY,
                srl_error_new("unknown_table", "there is no directory %s", hive->root)));
}

static bool note_written(const attempt *self, const srl_hive_part *part, srl_verdict *verdict)
{
    if (!srl_hive_report_partition(self->hive, self->load, part->partition)) {
        return stop_for_memory(verdict);
    }
    srl_mark_rows(self->load, part->rows, SRL_ROW_WRITTEN);
    return true;
}

/* A dead sink may have had another codec. A file of another size is someone else's. */
static bool settle_part(const attempt *self, const srl_hive_part *part, srl_verdict *verdict)
{
    const srl_hive_store *store = self->hive->store;
    for (int codec = 0; codec < SRL_HIVE_CODEC_COUNT; codec++) {
        srl_hive_entry entry;
        if (!store->look(self->link, file_of(self, part, codec).text, &entry, verdict)) {
            return false;
        }
        if (entry.kind == SRL_HIVE_FILE && (part->size == 0 || entry.size == part->size)) {
            return store->make_directory(self->link, directory_of(self, part).text, verdict) &&
                   note_written(self, part, verdict);
        }
    }
    srl_mark_rows(self->load, part->rows, SRL_ROW_UNSENT);
    return true;
}

/* Once the stage is gone, no rename that is still on its way can succeed. So a look is final. */
static bool settle(const attempt *self, srl_verdict *verdict)
{
    bool goes_on = self->hive->store->remove_stage(self->link, stage_of(self).text, verdict);
    for (size_t i = 0; i < self->parts.count && goes_on; i++) {
        const srl_hive_part *part = &self->parts.items[i];
        goes_on = fate_of(self, part) != SRL_ROW_MAYBE_WRITTEN || settle_part(self, part, verdict);
    }
    return goes_on;
}

/* A proxy may cut an upload short and still pass on a success. */
static bool write_part(attempt *self, srl_hive_part *part, const char *path, srl_verdict *verdict)
{
    const srl_hive_store *store = self->hive->store;
    srl_hive_file file;
    srl_hive_entry entry;
    srl_hive_file_init(&file, &self->writer, part->rows);
    bool is_stored = store->write(self->link, path, &file.source, verdict) &&
                     (srl_hive_file_is_whole(&file) || stop_for_memory(verdict)) &&
                     store->look(self->link, path, &entry, verdict);
    srl_hive_file_free(&file);
    part->size = (int64_t)file.size;
    if (is_stored && entry.size != part->size) {
        verdict->is_unlisted = true;
        return srl_verdict_stop(verdict, SRL_VERDICT_RETRY,
                                srl_error_new("bad_reply", "of %zu bytes, %" PRId64 " were stored",
                                              file.size, entry.size));
    }
    return is_stored;
}

/* Each upload has a name of its own, so that one that comes late spoils no other. */
static bool publish(attempt *self, srl_hive_part *part, srl_verdict *verdict)
{
    const srl_hive *hive = self->hive;
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0) {
        return srl_verdict_stop(
            verdict, SRL_VERDICT_REFUSED,
            srl_error_new("io", "no random bytes: %s", srl_describe_errno(errno).text));
    }
    srl_hive_path staged = srl_hive_path_of(hive, "/" SRL_HIVE_STAGE_PREFIX "%s/.%016" PRIx64,
                                            self->load->base.label, random);
    if (!write_part(self, part, staged.text, verdict) ||
        !hive->store->make_directory(self->link, directory_of(self, part).text, verdict)) {
        return false;
    }
    srl_mark_rows(self->load, part->rows, SRL_ROW_MAYBE_WRITTEN);
    return hive->store->rename(self->link, staged.text,
                               file_of(self, part, hive->compress_codec).text, verdict) &&
           note_written(self, part, verdict);
}

static size_t count_parts(const attempt *self, srl_row_state fate)
{
    size_t count = 0;
    for (size_t i = 0; i < self->parts.count; i++) {
        count += fate_of(self, &self->parts.items[i]) == fate;
    }
    return count;
}

/* Of sinks that died or gave up. To remove a stage that is in use would only cost it a retry. */
static void sweep(const attempt *self, srl_verdict *ignored)
{
    const srl_hive_store *store = self->hive->store;
    srl_buf names = {0};
    store->list_stale(self->link, &names, ignored);
    srl_span rest = names.failed ? srl_span_of("") : srl_buf_span(&names);
    for (srl_span name; srl_next_item(&rest, '/', &name);) {
        srl_hive_path stage = srl_hive_path_of(self->hive, "/%.*s", (int)name.size, name.data);
        store->remove_stage(self->link, stage.text, ignored);
    }
    srl_buf_free(&names);
}

static void write_parts(attempt *self, srl_verdict *verdict)
{
    if (!find_table(self->link, verdict) ||
        (count_parts(self, SRL_ROW_MAYBE_WRITTEN) > 0 && !settle(self, verdict)) ||
        !self->load->base.before_send(&self->load->base)) {
        return;
    }
    bool goes_on = true;
    for (size_t i = 0; i < self->parts.count && goes_on; i++) {
        srl_hive_part *part = &self->parts.items[i];
        goes_on = fate_of(self, part) == SRL_ROW_WRITTEN || publish(self, part, verdict);
    }
    srl_verdict ignored = {0};
    settle(self, &ignored);
    if (count_parts(self, SRL_ROW_WRITTEN) == self->parts.count) {
        srl_verdict_stop(verdict, SRL_VERDICT_COMMITTED, NULL);
        if (!atomic_exchange(&self->hive->has_swept, true)) {
            sweep(self, &ignored);
        }
    }
    srl_verdict_free(&ignored);
}

srl_verdict srl_hive_send(srl_connection *link, const srl_row_load *load)
{
    attempt self = {.link = link, .hive = srl_web_of(link), .load = load};
    srl_verdict verdict = {.kind = SRL_VERDICT_RETRY};
    if (srl_hive_writer_init(&self.writer, self.hive, load->base.layout, NULL) != SRLOAD_OK ||
        !srl_hive_divide(&self.writer, load, &self.parts, &verdict)) {
        stop_for_memory(&verdict);
    } else if (self.parts.count == 0) {
        verdict.kind = SRL_VERDICT_COMMITTED;
    } else {
        write_parts(&self, &verdict);
    }
    srl_hive_parts_free(&self.parts);
    srl_hive_writer_free(&self.writer);
    return verdict;
}

srload_status srl_hive_probe(srl_connection *link, srload_error **err)
{
    srl_verdict verdict = {0};
    if (find_table(link, &verdict)) {
        return SRLOAD_OK;
    }
    srload_status status =
        srl_error_is_nomem(verdict.detail)                      ? SRLOAD_ERR_NOMEM
        : srl_error_is(verdict.detail, SRL_ERROR_UNKNOWN_TABLE) ? SRLOAD_ERR_USAGE
        : srl_error_is(verdict.detail, SRL_ERROR_ACCESS_DENIED) ? SRLOAD_ERR_AUTH
                                                                : SRLOAD_ERR_CONNECT;
    srl_error_give(err, verdict.detail);
    return status;
}
