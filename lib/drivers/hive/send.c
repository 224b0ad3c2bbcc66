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
#include "drivers/hive/placement.h"
#include "drivers/hive/table.h"

typedef struct attempt {
    srl_connection *connection;
    srl_hive *hive;
    const srl_row_load *load;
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

static srl_hive_path staging_of(const attempt *self, const srl_hive_part *part)
{
    return srl_hive_path_of(part->base, "/" SRL_HIVE_STAGING_PREFIX "%s", self->load->base.label);
}

static srl_hive_path file_of(const attempt *self, const srl_hive_part *part, int codec)
{
    static const char *const suffixes[SRL_HIVE_CODEC_COUNT] = {"", ".snappy", ".lzo"};
    return srl_hive_path_of(part->directory.path, "/" SRL_HIVE_FILE_PREFIX "%s%s",
                            self->load->base.label, suffixes[codec]);
}

/* Whether the part is staged elsewhere than the one before it. Most are staged in the root. */
static bool has_new_base(const attempt *self, size_t index)
{
    return index == 0 || self->parts.items[index].base != self->parts.items[index - 1].base;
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
    const srl_hive_filesystem *filesystem = part->directory.filesystem;
    for (int codec = 0; codec < SRL_HIVE_CODEC_COUNT; codec++) {
        srl_hive_entry entry;
        if (!filesystem->get_status(self->connection, file_of(self, part, codec).text, &entry,
                                    verdict)) {
            return false;
        }
        if (entry.kind == SRL_HIVE_FILE && (part->size == 0 || entry.size == part->size)) {
            return filesystem->make_directory(self->connection, part->base, part->directory.path,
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
    bool can_continue = true;
    for (size_t i = 0; i < self->parts.count && can_continue; i++) {
        const srl_hive_part *part = &self->parts.items[i];
        can_continue =
            (!has_new_base(self, i) ||
             part->directory.filesystem->remove_staging(self->connection,
                                                        staging_of(self, part).text, verdict)) &&
            (state_of(self, part) != SRL_ROW_MAYBE_WRITTEN || resolve_part(self, part, verdict));
    }
    return can_continue;
}

/* The stored size is checked, since a proxy may cut an upload short and still report success. */
static bool write_part(attempt *self, srl_hive_part *part, const char *path, srl_verdict *verdict)
{
    const srl_hive_filesystem *filesystem = part->directory.filesystem;
    srl_hive_file file;
    srl_hive_entry entry;
    srl_hive_file_init(&file, self->hive->codec, part->converter, part->rows);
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
    const srl_hive_filesystem *filesystem = part->directory.filesystem;
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0) {
        return srl_verdict_stop(
            verdict, SRL_VERDICT_REFUSED,
            srl_error_new("io", "no random bytes: %s", srl_describe_errno(errno).text));
    }
    srl_hive_path staged = srl_hive_path_of(staging_of(self, part).text, "/.%016" PRIx64, random);
    if (!write_part(self, part, staged.text, verdict) ||
        !filesystem->make_directory(self->connection, part->base, part->directory.path, verdict)) {
        return false;
    }
    srl_mark_rows(self->load, part->rows, SRL_ROW_MAYBE_WRITTEN);
    return filesystem->rename(self->connection, staged.text,
                              file_of(self, part, self->hive->options.compress_codec).text,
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

typedef struct sweep {
    srl_hive_visitor visitor;
    srl_connection *connection;
    const srl_hive_part *part;
    srl_verdict *ignored;
} sweep;

static bool remove_if_stale(srl_hive_visitor *visitor, const char *name,
                            const srl_hive_entry *entry)
{
    const sweep *self = (const sweep *)visitor;
    if (srl_hive_is_stale(name, entry->changed_unix_ms)) {
        self->part->directory.filesystem->remove_staging(
            self->connection, srl_hive_path_of(self->part->base, "/%s", name).text, self->ignored);
    }
    return true;
}

/*
 * Removes the staging directories of sinks that died or gave up. If one is still in use, that only
 * costs its load a retry.
 */
static void remove_stale(const attempt *self, srl_verdict *ignored)
{
    for (size_t i = 0; i < self->parts.count; i++) {
        const srl_hive_part *part = &self->parts.items[i];
        sweep visit = {{remove_if_stale}, self->connection, part, ignored};
        if (has_new_base(self, i)) {
            part->directory.filesystem->list(self->connection, part->base, &visit.visitor, ignored);
        }
    }
}

static void write_parts(attempt *self, srl_verdict *verdict)
{
    if (self->parts.count == 0) {
        verdict->kind = SRL_VERDICT_COMMITTED;
        return;
    }
    if ((count_parts(self, SRL_ROW_MAYBE_WRITTEN) > 0 && !resolve_doubts(self, verdict)) ||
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

static void send_load(attempt *self, srl_verdict *verdict)
{
    srl_hive_place root;
    if (!srl_hive_find_root(self->connection, self->load->base.table, &root, verdict)) {
        return;
    }
    if (!srl_hive_group_rows(self->hive, self->load, &self->parts, verdict)) {
        stop_for_memory(verdict);
    } else if (srl_hive_place_parts(self->connection, self->load, root, &self->parts, verdict)) {
        write_parts(self, verdict);
    }
}

srl_verdict srl_hive_send(srl_connection *connection, const srl_row_load *load)
{
    attempt self = {.connection = connection, .hive = srl_web_of(connection), .load = load};
    srl_verdict verdict = {.kind = SRL_VERDICT_RETRY};
    send_load(&self, &verdict);
    srl_hive_parts_free(&self.parts);
    return verdict;
}

static srload_status probe_root(srl_connection *connection, const srl_schema *table,
                                srload_error **err)
{
    srl_verdict verdict = {0};
    if (srl_hive_find_root(connection, table, &(srl_hive_place){0}, &verdict)) {
        return SRLOAD_OK;
    }
    bool is_unsuitable = verdict.kind == SRL_VERDICT_REFUSED ||
                         srl_error_is(verdict.detail, SRL_ERROR_UNKNOWN_TABLE);
    srload_status status = srl_error_is_nomem(verdict.detail) ? SRLOAD_ERR_NOMEM
                           : is_unsuitable                    ? SRLOAD_ERR_USAGE
                           : srl_error_is(verdict.detail, SRL_ERROR_ACCESS_DENIED)
                               ? SRLOAD_ERR_AUTH
                               : SRLOAD_ERR_CONNECT;
    srl_error_give(err, verdict.detail);
    return status;
}

srload_status srl_hive_probe(srl_connection *connection, srload_error **err)
{
    const srl_hive *hive = srl_web_of(connection);
    srl_schema table = {0};
    srload_status status =
        hive->thrift != NULL ? srl_hive_read_schema(connection, &table, NULL, err) : SRLOAD_OK;
    if (status == SRLOAD_OK) {
        status = probe_root(connection, &table, err);
    }
    srl_schema_free(&table);
    return status;
}
