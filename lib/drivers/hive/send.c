#include "drivers/hive/send.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/hive/file.h"
#include "drivers/hive/filesystem.h"
#include "drivers/hive/partition.h"
#include "drivers/hive/parts.h"
#include "drivers/hive/path.h"
#include "drivers/hive/row_format.h"

typedef struct attempt {
    srl_connection *connection;
    srl_hive *hive;
    const srl_row_load *load;
    srl_converter converter;
    srl_hive_parts parts;
} attempt;

static bool stop_for_memory(srl_verdict *verdict)
{
    return srl_verdict_stop(verdict, SRL_VERDICT_RETRY, srl_error_nomem());
}

/* The rows of a part are stored together, so they all have one state. */
static srl_row_state state_of(const attempt *self, const srl_hive_part *part)
{
    return srl_row_state_of(self->load, &part->rows.items[0]);
}

static srl_hive_path staging_of(const attempt *self)
{
    return srl_hive_path_of(self->hive, "/" SRL_HIVE_STAGING_PREFIX "%s", self->load->base.label);
}

static srl_hive_path directory_of(const attempt *self, const srl_hive_part *part)
{
    return srl_hive_path_of(self->hive, "%s", part->partition);
}

/* The name has a prefix, since Hive would ignore the file if its label began with '_'. */
static srl_hive_path file_of(const attempt *self, const srl_hive_part *part, int codec)
{
    static const char *const suffixes[SRL_HIVE_CODEC_COUNT] = {"", ".snappy", ".lzo"};
    return srl_hive_path_of(self->hive, "%s/part-%s%s", part->partition, self->load->base.label,
                            suffixes[codec]);
}

/* Without this check, a write would make the directory, and the rows would be in no table. */
static bool find_table(srl_connection *connection, srl_verdict *verdict)
{
    const srl_hive *hive = srl_web_of(connection);
    srl_hive_entry entry;
    return hive->filesystem->get_status(connection, hive->root, &entry, verdict) &&
           (entry.kind == SRL_HIVE_DIRECTORY ||
            srl_verdict_stop(
                verdict, SRL_VERDICT_RETRY,
                srl_error_new("unknown_table", "there is no directory %s", hive->root)));
}

static bool mark_written(const attempt *self, const srl_hive_part *part, srl_verdict *verdict)
{
    if (!srl_hive_report_partition(self->hive, self->load, part->partition)) {
        return stop_for_memory(verdict);
    }
    srl_mark_rows(self->load, part->rows, SRL_ROW_WRITTEN);
    return true;
}

/*
 * Looks for the part's file under the suffix of each codec, since an earlier sink may have had
 * another. A file whose size is not what this attempt wrote belongs to someone else.
 */
static bool resolve_part(const attempt *self, const srl_hive_part *part, srl_verdict *verdict)
{
    const srl_hive_filesystem *filesystem = self->hive->filesystem;
    for (int codec = 0; codec < SRL_HIVE_CODEC_COUNT; codec++) {
        srl_hive_entry entry;
        if (!filesystem->get_status(self->connection, file_of(self, part, codec).text, &entry,
                                    verdict)) {
            return false;
        }
        if (entry.kind == SRL_HIVE_FILE && (part->size == 0 || entry.size == part->size)) {
            return filesystem->make_directory(self->connection, directory_of(self, part).text,
                                              verdict) &&
                   mark_written(self, part, verdict);
        }
    }
    srl_mark_rows(self->load, part->rows, SRL_ROW_UNSENT);
    return true;
}

/*
 * Finds out whether the parts in doubt were stored. The staging directory is removed first, so that
 * a rename which is still on its way can no longer succeed, and the answer is final.
 */
static bool resolve_doubts(const attempt *self, srl_verdict *verdict)
{
    bool can_continue =
        self->hive->filesystem->remove_staging(self->connection, staging_of(self).text, verdict);
    for (size_t i = 0; i < self->parts.count && can_continue; i++) {
        const srl_hive_part *part = &self->parts.items[i];
        can_continue =
            state_of(self, part) != SRL_ROW_MAYBE_WRITTEN || resolve_part(self, part, verdict);
    }
    return can_continue;
}

/* The stored size is checked, since a proxy may cut an upload short and still report success. */
static bool write_part(attempt *self, srl_hive_part *part, const char *path, srl_verdict *verdict)
{
    const srl_hive_filesystem *filesystem = self->hive->filesystem;
    srl_hive_file file;
    srl_hive_entry entry;
    srl_hive_file_init(&file, self->hive->codec, &self->converter, part->rows);
    bool is_stored = filesystem->write(self->connection, path, &file.source, verdict) &&
                     (srl_hive_file_is_whole(&file) || stop_for_memory(verdict)) &&
                     filesystem->get_status(self->connection, path, &entry, verdict);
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

/* Each upload has a name of its own, so that one which arrives late cannot spoil another. */
static bool publish(attempt *self, srl_hive_part *part, srl_verdict *verdict)
{
    const srl_hive *hive = self->hive;
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0) {
        return srl_verdict_stop(
            verdict, SRL_VERDICT_REFUSED,
            srl_error_new("io", "no random bytes: %s", srl_describe_errno(errno).text));
    }
    srl_hive_path staged = srl_hive_path_of(hive, "/" SRL_HIVE_STAGING_PREFIX "%s/.%016" PRIx64,
                                            self->load->base.label, random);
    if (!write_part(self, part, staged.text, verdict) ||
        !hive->filesystem->make_directory(self->connection, directory_of(self, part).text,
                                          verdict)) {
        return false;
    }
    srl_mark_rows(self->load, part->rows, SRL_ROW_MAYBE_WRITTEN);
    return hive->filesystem->rename(self->connection, staged.text,
                                    file_of(self, part, hive->options.compress_codec).text,
                                    verdict) &&
           mark_written(self, part, verdict);
}

static size_t count_parts(const attempt *self, srl_row_state state)
{
    size_t count = 0;
    for (size_t i = 0; i < self->parts.count; i++) {
        count += state_of(self, &self->parts.items[i]) == state;
    }
    return count;
}

/*
 * Removes the staging directories of sinks that died or gave up. If one is still in use, that only
 * costs its load a retry.
 */
static void remove_stale(const attempt *self, srl_verdict *ignored)
{
    const srl_hive_filesystem *filesystem = self->hive->filesystem;
    srl_buf names = {0};
    filesystem->list_stale(self->connection, &names, ignored);
    srl_span rest = names.failed ? srl_span_of("") : srl_buf_span(&names);
    for (srl_span name; srl_next_item(&rest, '/', &name);) {
        srl_hive_path staging = srl_hive_path_of(self->hive, "/%.*s", (int)name.size, name.data);
        filesystem->remove_staging(self->connection, staging.text, ignored);
    }
    srl_buf_free(&names);
}

static void write_parts(attempt *self, srl_verdict *verdict)
{
    if (!find_table(self->connection, verdict) ||
        (count_parts(self, SRL_ROW_MAYBE_WRITTEN) > 0 && !resolve_doubts(self, verdict)) ||
        !self->load->base.before_send(&self->load->base)) {
        return;
    }
    bool can_continue = true;
    for (size_t i = 0; i < self->parts.count && can_continue; i++) {
        srl_hive_part *part = &self->parts.items[i];
        can_continue = state_of(self, part) == SRL_ROW_WRITTEN || publish(self, part, verdict);
    }
    srl_verdict ignored = {0};
    resolve_doubts(self, &ignored);
    if (count_parts(self, SRL_ROW_WRITTEN) == self->parts.count) {
        srl_verdict_stop(verdict, SRL_VERDICT_COMMITTED, NULL);
        if (!atomic_exchange(&self->hive->has_removed_stale, true)) {
            remove_stale(self, &ignored);
        }
    }
    srl_verdict_free(&ignored);
}

srl_verdict srl_hive_send(srl_connection *connection, const srl_row_load *load)
{
    attempt self = {.connection = connection, .hive = srl_web_of(connection), .load = load};
    srl_verdict verdict = {.kind = SRL_VERDICT_RETRY};
    srl_converter_target target = {&srl_hive_row_format, srl_hive_convert_json,
                                   self.hive->web.config, self.hive};
    if (srl_converter_init(&self.converter, &load->base, target, NULL) != SRLOAD_OK ||
        !srl_hive_group_rows(&self.converter, load, &self.parts, &verdict)) {
        stop_for_memory(&verdict);
    } else if (self.parts.count == 0) {
        verdict.kind = SRL_VERDICT_COMMITTED;
    } else {
        write_parts(&self, &verdict);
    }
    srl_hive_parts_free(&self.parts);
    srl_converter_free(&self.converter);
    return verdict;
}

srload_status srl_hive_probe(srl_connection *connection, srload_error **err)
{
    srl_verdict verdict = {0};
    if (find_table(connection, &verdict)) {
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
