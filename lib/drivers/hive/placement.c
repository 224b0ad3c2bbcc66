#include "drivers/hive/placement.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/hive/filesystem.h"
#include "drivers/hive/foreign.h"
#include "drivers/hive/location.h"
#include "drivers/hive/metastore.h"
#include "drivers/hive/partition.h"
#include "drivers/hive/path.h"
#include "drivers/hive/storage.h"
#include "drivers/hive/table.h"

/* A step that fails with SRL_VERDICT_REFUSED means that only its part cannot be written. */
typedef struct placement {
    srl_connection *connection;
    const srl_row_load *load;
    srl_hive_place root;
    const srl_hive_table *table; /* It is NULL without a metastore. */
    srl_metastore session;
    srl_hive_parts *parts;
    srl_verdict failure;
    srl_verdict *verdict; /* This is the load's, which gets the rejected rows. */
} placement;

/* Without this check, a write would make the directory, and the rows would be in no table. */
static bool require_directory(srl_connection *connection, srl_hive_place place,
                              srl_verdict_kind if_absent, srl_verdict *verdict)
{
    srl_hive_entry entry;
    return place.filesystem->get_status(connection, place.path, &entry, verdict) &&
           (entry.kind == SRL_HIVE_DIRECTORY ||
            srl_verdict_stop(
                verdict, if_absent,
                srl_error_new("unknown_table", "there is no directory %s", place.path)));
}

/* A metastore tells each partition's format, so one in another format says nothing of the rest. */
bool srl_hive_find_root(srl_connection *connection, const srl_schema *table, srl_hive_place *root,
                        srl_verdict *verdict)
{
    const srl_hive *hive = srl_web_of(connection);
    const srl_hive_table *described = srl_hive_table_of(table);
    if (hive->thrift != NULL && described == NULL) {
        return srl_verdict_stop(verdict, SRL_VERDICT_RETRY,
                                srl_error_new("unavailable", "the table has not been read yet"));
    }
    *root = described != NULL ? described->root : hive->root;
    return require_directory(connection, *root, SRL_VERDICT_RETRY, verdict) &&
           srl_hive_holds_only_text(connection, *root, described == NULL, verdict);
}

/* Returns whether the status is a success. The caller has had its error put in the failure. */
static bool passes(placement *self, srload_status status)
{
    const srload_error *problem = self->failure.detail;
    bool is_final = status == SRLOAD_ERR_USAGE && !srl_error_is(problem, SRL_ERROR_UNKNOWN_TABLE);
    self->failure.kind = is_final ? SRL_VERDICT_REFUSED : SRL_VERDICT_RETRY;
    self->failure.is_unlisted = self->session.has_unknown_error;
    return status == SRLOAD_OK;
}

static bool stop_for_memory(placement *self)
{
    return srl_verdict_stop(&self->failure, SRL_VERDICT_RETRY, srl_error_nomem());
}

static bool place_under_root(placement *self, srl_hive_part *part)
{
    srl_hive_path path = srl_hive_path_of(self->root.path, "%s", part->partition);
    part->directory = (srl_hive_place){self->root.filesystem, srl_strdup(path.text)};
    part->base = self->root.path;
    return part->directory.path != NULL
               ? srl_hive_holds_only_text(self->connection, part->directory, false, &self->failure)
               : stop_for_memory(self);
}

/* ---- A partition that the metastore knows ---- */

/* The sink makes the directory, since one that the metastore made might be closed to the sink. */
static bool add_partition(placement *self, srl_hive_part *part, const srl_thrift *values)
{
    if (!place_under_root(self, part) ||
        !self->root.filesystem->make_directory(self->connection, part->base, part->directory.path,
                                               &self->failure)) {
        return false;
    }
    srl_buf text = {0};
    srl_buf_printf(&text, "%s%s", self->table->location, part->partition);
    char *location = srl_buf_take(&text);
    bool is_added =
        location != NULL
            ? passes(self, srl_metastore_add_partition(&self->session, &self->table->reply.body,
                                                       values, location, &self->failure.detail))
            : stop_for_memory(self);
    srl_free(location);
    srl_free(part->directory.path);
    part->directory.path = NULL;
    return is_added;
}

static bool get_partition(placement *self, const srl_hive_part *part, srl_thrift_reply *reply)
{
    srl_thrift_reply_free(reply);
    return passes(self, srl_metastore_get_partition(&self->session, part->partition + 1, reply,
                                                    &self->failure.detail));
}

/* The metastore's database may drop characters, or take two names for the same one. */
static bool has_values(const srl_thrift *partition, const srl_thrift *values)
{
    const srl_thrift *stored = srl_thrift_field(partition, SRL_HIVE_PARTITION_VALUES);
    bool is_same = stored->count == values->count;
    for (size_t i = 0; is_same && i < values->count; i++) {
        is_same = srl_span_equals(stored->items[i].text, values->items[i].text);
    }
    return is_same;
}

/* A new partition is read back, since another writer may have been first, with another location. */
static bool find_partition(placement *self, srl_hive_part *part, srl_thrift_reply *reply)
{
    srl_thrift items[SRL_HIVE_PARTITION_COLUMNS_MAX];
    srl_thrift values = {.type = SRL_THRIFT_LIST, .item_type = SRL_THRIFT_STRING, .items = items};
    srl_buf texts = {0};
    if (srl_buf_room(&texts, strlen(part->partition)) == NULL) { /* So the texts never move. */
        return stop_for_memory(self);
    }
    for (srl_span rest = srl_span_of(part->partition);
         rest.size > 0 && values.count < SRL_COUNT(items);) {
        size_t start = texts.size;
        srl_hive_unescape_partition(srl_hive_take_partition_step(&rest), &texts);
        items[values.count++] = (srl_thrift){.type = SRL_THRIFT_STRING,
                                             .text = {texts.data + start, texts.size - start}};
    }
    bool is_found = get_partition(self, part, reply) &&
                    (reply->body.count > 0 ||
                     (add_partition(self, part, &values) && get_partition(self, part, reply))) &&
                    (has_values(&reply->body, &values) ||
                     srl_verdict_stop(&self->failure, SRL_VERDICT_REFUSED,
                                      srl_error_new("not_representable",
                                                    "the metastore does not keep its values")));
    srl_buf_free(&texts);
    return is_found;
}

/* A location outside the table's may be another volume, so its files are staged there. */
static bool use_location(placement *self, srl_hive_part *part, const srl_thrift *partition)
{
    const srl_thrift *storage = srl_thrift_field(partition, SRL_HIVE_PARTITION_STORAGE);
    srl_hive_place *place = &part->directory;
    if (!passes(self, srl_hive_find_place(srl_web_of(self->connection),
                                          srl_thrift_text(storage, SRL_HIVE_STORAGE_LOCATION),
                                          place, &self->failure.detail))) {
        return false;
    }
    size_t size = strlen(self->root.path);
    bool is_within = place->filesystem == self->root.filesystem &&
                     strncmp(place->path, self->root.path, size) == 0 && place->path[size] == '/';
    part->base = is_within ? self->root.path : place->path;
    return (is_within ||
            require_directory(self->connection, *place, SRL_VERDICT_REFUSED, &self->failure)) &&
           srl_hive_holds_only_text(self->connection, *place, false, &self->failure);
}

/* An ALTER TABLE without CASCADE leaves the older partitions their own columns and SerDe. */
static bool use_format(placement *self, srl_hive_part *part, const srl_thrift *partition)
{
    srl_schema schema = {0};
    char *lines = NULL;
    bool is_known = passes(self, srl_hive_read_storage(&self->table->reply.body, partition, &schema,
                                                       &self->failure.detail));
    if (is_known && ((lines = srl_hive_describe_lines(&schema)) == NULL ||
                     (strcmp(lines, self->table->line_layout) != 0 &&
                      !srl_hive_reformat_part(self->parts, part, &schema, &lines, self->load,
                                              self->verdict)))) {
        is_known = stop_for_memory(self);
    }
    srl_free(lines);
    srl_schema_free(&schema);
    return is_known;
}

/* Hive would answer count(*) from statistics that do not have the new rows. */
static bool outdate_statistics(placement *self, srl_thrift *subject, bool is_partition)
{
    return passes(self, srl_metastore_outdate_statistics(&self->session, subject, is_partition,
                                                         &self->failure.detail));
}

static bool place_part(placement *self, srl_hive_part *part)
{
    const srl_hive_table *table = self->table;
    if (table == NULL) {
        return place_under_root(self, part);
    }
    srl_thrift_reply reply = {0};
    bool is_placed;
    if (part->partition[0] != '\0') {
        is_placed = find_partition(self, part, &reply) && use_format(self, part, &reply.body) &&
                    use_location(self, part, &reply.body) &&
                    (!table->is_managed || outdate_statistics(self, &reply.body, true));
    } else {
        is_placed =
            place_under_root(self, part) &&
            (!table->is_managed || (passes(self, srl_metastore_get_table(&self->session, &reply,
                                                                         &self->failure.detail)) &&
                                    outdate_statistics(self, &reply.body, false)));
    }
    srl_thrift_reply_free(&reply);
    return is_placed;
}

/* ---- The load ---- */

/* The rows share one reason. */
static bool reject_part(placement *self, srl_hive_part *part)
{
    srload_error *reason = srl_error_new("bad_rows", "the partition %s cannot be written: %s",
                                         part->partition + (part->partition[0] == '/'),
                                         srload_error_message(self->failure.detail));
    srl_error_replace(&self->failure.detail, NULL);
    bool is_whole = !srl_error_is_nomem(reason);
    for (size_t i = 0; i < part->rows.count && is_whole; i++) {
        is_whole = srl_verdict_reject(self->verdict, part->rows.items[i].index, reason);
        reason = NULL;
    }
    srload_error_free(reason);
    part->rows.count = 0;
    return is_whole || stop_for_memory(self);
}

bool srl_hive_place_parts(srl_connection *connection, const srl_row_load *load, srl_hive_place root,
                          srl_hive_parts *parts, srl_verdict *verdict)
{
    placement self = {connection,
                      load,
                      root,
                      srl_hive_table_of(load->base.table),
                      .session = {.connection = connection},
                      .parts = parts,
                      .verdict = verdict};
    bool can_continue = true;
    for (size_t i = 0; i < parts->count && can_continue; i++) {
        srl_hive_part *part = &parts->items[i];
        can_continue = place_part(&self, part) ||
                       (self.failure.kind == SRL_VERDICT_REFUSED &&
                        !srl_error_is_nomem(self.failure.detail) && reject_part(&self, part));
    }
    srl_metastore_close(&self.session);
    if (can_continue) {
        srl_hive_drop_empty_parts(parts);
        return true;
    }
    verdict->is_unlisted = self.failure.is_unlisted;
    verdict->rest_ms = self.failure.rest_ms;
    return srl_verdict_stop(verdict,
                            self.failure.kind == SRL_VERDICT_OVERLOADED ? SRL_VERDICT_OVERLOADED
                                                                        : SRL_VERDICT_RETRY,
                            self.failure.detail);
}
