#include "drivers/hive/foreign.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/hive/filesystem.h"
#include "drivers/hive/path.h"

enum {
    SAMPLES_MAX = 4, /* So many files of a directory are opened. */
    HEAD_BYTES = 64,
    TAIL_BYTES = 4,
};

typedef struct search {
    srl_hive_visitor visitor;
    srl_connection *connection;
    srl_hive_place directory;
    srl_verdict *verdict;
    size_t sample_count;
    bool has_unread_sample;
    char partition[NAME_MAX + 1]; /* This is the name of the first one, or empty. */
} search;

static bool has_suffix(const char *name, const char *suffix)
{
    const char *dot = strrchr(name, '.');
    return dot != NULL && srl_text_is_nocase(dot, suffix);
}

static bool is_numbered(const char *name, const char *prefix)
{
    return srl_text_starts_nocase(name, prefix) && srl_is_digit(name[strlen(prefix)]) &&
           strchr(name, '=') == NULL;
}

static const char *kind_by_name(const char *name, bool is_directory)
{
    if (!is_directory) {
        return has_suffix(name, ".parquet") ? "a Parquet file"
               : has_suffix(name, ".orc")   ? "an ORC file"
               : has_suffix(name, ".avro")  ? "an Avro file"
                                            : NULL;
    }
    if (is_numbered(name, "delta_") || is_numbered(name, "delete_delta_") ||
        is_numbered(name, "base_")) {
        return "a directory of a transactional table";
    }
    return srl_span_is_listed("_delta_log,.hoodie,metadata", srl_span_of(name))
               ? "the log of a Delta Lake, Hudi or Iceberg table"
               : NULL;
}

static bool has_bytes(srl_span text, size_t offset, const char *wanted)
{
    size_t size = strlen(wanted);
    return offset + size <= text.size && memcmp(text.data + offset, wanted, size) == 0;
}

static bool mentions(srl_span text, const char *word)
{
    return memmem(text.data, text.size, word, strlen(word)) != NULL;
}

/* A line of text may start with any of these marks, so each needs a second one. */
static const char *kind_by_content(srl_span head, srl_span tail)
{
    if (has_bytes(head, 0, "PAR") && (has_bytes(tail, 0, "PAR1") || has_bytes(tail, 0, "PARE"))) {
        return "a Parquet file";
    }
    if (has_bytes(head, 0, "ORC") && has_bytes(tail, 0, "ORC") && !has_bytes(tail, 3, "\n")) {
        return "an ORC file";
    }
    if (has_bytes(head, 0, "Obj\1") && mentions(head, "avro.")) {
        return "an Avro file";
    }
    return (has_bytes(head, 0, "SEQ") || has_bytes(head, 0, "RCF\1")) &&
                   (mentions(head, "org.apache.") || mentions(head, "hive.io."))
               ? "a SequenceFile or an RCFile"
               : NULL;
}

/* Hive's own files have no suffix. One that cannot be read, or has just gone, proves nothing. */
static const char *sample_file(search *self, const char *name, int64_t size)
{
    const srl_hive_filesystem *filesystem = self->directory.filesystem;
    srl_hive_path path = srl_hive_path_of(self->directory.path, "/%s", name);
    srl_buf head = {0};
    srl_buf tail = {0};
    srl_verdict failure = {0};
    bool is_read = filesystem->read(self->connection, path.text, 0, HEAD_BYTES, &head, &failure) &&
                   filesystem->read(self->connection, path.text, size - TAIL_BYTES, TAIL_BYTES,
                                    &tail, &failure);
    const char *kind = is_read ? kind_by_content(srl_buf_span(&head), srl_buf_span(&tail)) : NULL;
    self->sample_count++;
    self->has_unread_sample |= !is_read;
    srl_verdict_free(&failure);
    srl_buf_free(&head);
    srl_buf_free(&tail);
    return kind;
}

static bool look_at(srl_hive_visitor *visitor, const char *name, const srl_hive_entry *entry)
{
    search *self = (search *)visitor;
    bool is_directory = entry->kind == SRL_HIVE_DIRECTORY;
    bool is_hidden = name[0] == '.' || name[0] == '_';
    const char *kind = is_directory || !is_hidden ? kind_by_name(name, is_directory) : NULL;
    if (is_directory && !is_hidden && self->partition[0] == '\0' && strchr(name, '=') != NULL) {
        snprintf(self->partition, sizeof self->partition, "%s", name);
    }
    if (kind == NULL && !is_directory && !is_hidden && entry->size > TAIL_BYTES &&
        self->sample_count < SAMPLES_MAX && !srl_hive_is_own_file(name)) {
        kind = sample_file(self, name, entry->size);
    }
    return kind == NULL ||
           srl_verdict_stop(self->verdict, SRL_VERDICT_REFUSED,
                            srl_error_new("unsupported_table",
                                          "%s/%s is %s, and the sink writes only text tables",
                                          self->directory.path, name, kind));
}

bool srl_hive_holds_only_text(srl_connection *connection, srl_hive_place directory, bool descends,
                              srl_verdict *verdict)
{
    srl_hive *hive = srl_web_of(connection);
    srl_hive_entry entry;
    if (srl_hive_memo_has(&hive->text_directories, directory.path)) {
        return true;
    }
    if (!directory.filesystem->get_status(connection, directory.path, &entry, verdict)) {
        return false;
    }
    if (entry.kind != SRL_HIVE_DIRECTORY) {
        return true;
    }
    search self = {{look_at}, connection, directory, .verdict = verdict};
    if (!directory.filesystem->list(connection, directory.path, &self.visitor, verdict)) {
        return false;
    }
    if (descends && self.partition[0] != '\0' && strlen(directory.path) < SRL_HIVE_ROOT_MAX_BYTES) {
        char *path = srl_strdup(srl_hive_path_of(directory.path, "/%s", self.partition).text);
        bool is_text =
            path != NULL
                ? srl_hive_holds_only_text(connection, (srl_hive_place){directory.filesystem, path},
                                           true, verdict)
                : srl_verdict_stop(verdict, SRL_VERDICT_RETRY, srl_error_nomem());
        srl_free(path);
        if (!is_text) {
            return false;
        }
    }
    if (!self.has_unread_sample) {
        srl_hive_memo_add(&hive->text_directories, directory.path);
    }
    return true;
}
