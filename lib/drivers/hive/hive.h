/* Hive's text tables: a load becomes one file in each of its partitions. */
#ifndef SRL_HIVE_H
#define SRL_HIVE_H

#include <limits.h>
#include <pthread.h>

#include "base/text/json_tree.h"
#include "drivers/common/web.h"
#include "drivers/hive/codec.h"

#define SRL_HIVE_SERDE_PREFIX "serde."

/* With a label, it names the directory in which a load's files are written. Hive passes over it. */
#define SRL_HIVE_STAGE_PREFIX ".srload-"

enum {
    SRL_HIVE_LEVELS = 8, /* As many separators as a table has by default. */
    SRL_HIVE_ROOT_MAX_BYTES = 2048,
    SRL_HIVE_CODEC_COUNT = 3,
};

/* How the table's SerDe reads a line. */
typedef struct srl_hive_serde {
    char separators[SRL_HIVE_LEVELS]; /* Between columns, then within ever deeper values. */
    char escape;                      /* 0 for none. */
    bool escapes_line_breaks;
    srl_span null;
    uint8_t special_from[256]; /* The level from which on a byte cannot stand as it is. */
} srl_hive_serde;

typedef struct srl_hive {
    srl_web web; /* Zeroed for a local directory. */
    const struct srl_hive_store *store;
    char *root; /* The table's directory: absolute, with no slash at its end. */
    char *identity;
    srl_target_options target;

    const char *partition_by;
    int compress_codec;
    srl_names partition_names;
    const srl_schema *schema;    /* As this sink has it. The rows of a dead one may have another. */
    const srl_hive_codec *codec; /* NULL for none. */
    srl_hive_serde serde;

    atomic_bool has_swept;
    pthread_mutex_t lock;
    srl_keymap reported; /* The partitions that the host has been told of. */
} srl_hive;

/* ---- local.c, webhdfs.c: where the files are ---- */

typedef struct srl_hive_entry {
    enum {
        SRL_HIVE_ABSENT,
        SRL_HIVE_FILE,
        SRL_HIVE_DIRECTORY
    } kind;
    int64_t size;
} srl_hive_entry;

/* Paths are absolute. A call that fails stops the verdict. */
typedef struct srl_hive_store {
    bool (*look)(srl_connection *link, const char *path, srl_hive_entry *entry,
                 srl_verdict *verdict);

    /* With its parents. What it holds then outlasts a power cut. */
    bool (*make_directory)(srl_connection *link, const char *path, srl_verdict *verdict);

    /* A new file in a stage, which is made if need be. It is synced. */
    bool (*write)(srl_connection *link, const char *path, srl_source *bytes, srl_verdict *verdict);

    /* Never replaces a file. After a failure it may have happened all the same. */
    bool (*rename)(srl_connection *link, const char *from, const char *to, srl_verdict *verdict);

    /* With its files, if it is there. */
    bool (*remove_stage)(srl_connection *link, const char *path, srl_verdict *verdict);

    /* Adds the names in the table's directory that srl_hive_is_stale(), each with a slash. */
    bool (*list_stale)(srl_connection *link, srl_buf *names, srl_verdict *verdict);
} srl_hive_store;

extern const srl_hive_store srl_hive_local, srl_hive_webhdfs;

/* ---- reply.c ---- */

/* False unless the reply is a success. Its JSON, if it has any, is the caller's to release. */
bool srl_webhdfs_judge(const srl_web *web, const srl_reply *reply, json_t **answer,
                       srl_verdict *verdict);
bool srl_webhdfs_stop_at_nonsense(srl_verdict *verdict);
bool srl_webhdfs_read_entry(const srl_web *web, const srl_reply *reply, srl_hive_entry *entry,
                            srl_verdict *verdict);
void srl_webhdfs_read_stale(const json_t *answer, srl_buf *names);

/* ---- location.c ---- */

/* Chooses the store by `url`, and reads the options of its connection. */
srload_status srl_hive_locate(srl_hive *hive, const srload_config *config,
                              const srl_driver_settings *settings, srload_error **err);

typedef struct srl_hive_path {
    char text[PATH_MAX];
} srl_hive_path;

/* Within the table's directory. The format starts with a slash. */
SRL_PRINTF(2) srl_hive_path srl_hive_path_of(const srl_hive *hive, const char *format, ...);

/* The directory that an absolute path is in. */
srl_hive_path srl_hive_parent(const char *path);

/* Whether it is the stage of a load that has long been given up. */
bool srl_hive_is_stale(const char *name, int64_t changed_unix_ms);

/* ---- serde.c, columns.c: what the table is like ---- */

srload_status srl_hive_serde_init(srl_hive_serde *serde, const srload_config *config,
                                  srload_error **err);

/* Refuses columns that a text table cannot have, or that do not suit the options. */
srload_status srl_hive_fit_columns(srl_destination *destination, srl_layout *layout,
                                   srload_error **err);

/* ---- line.c: a row as text ---- */

typedef struct srl_hive_column {
    const srl_column *column;
    const srl_json_token *value; /* In the row at hand. */
} srl_hive_column;

typedef struct srl_hive_writer {
    const srl_hive *hive;
    const srl_layout *layout;
    srl_rules rules;
    srl_json_token *values;
    srl_hive_column *columns; /* Those of a line, then those of partition_by. */
    size_t line_count;
    bool is_foreign; /* The rows have columns that the table lacks, or has with another type. */
    srl_buf scratch;
} srl_hive_writer;

/* Free it even after a failure. */
srload_status srl_hive_writer_init(srl_hive_writer *writer, const srl_hive *hive,
                                   const srl_layout *layout, srload_error **err);
void srl_hive_writer_free(srl_hive_writer *writer);

/* Makes it the row at hand, and adds its line. Refuses one that would not read back as it is. */
srload_status srl_hive_put_line(srl_hive_writer *writer, srl_span row, srl_buf *out,
                                srload_error **err);

/* ---- value.c ---- */

/* Checks a scalar that is not null, and spells it. The text lasts until the next call. */
srload_status srl_hive_spell(srl_hive_writer *writer, const srl_type *type,
                             const srl_json_token *token, srl_cell *cell, srload_error **err);

/* `level` is that of the separator around the value. */
srload_status srl_hive_put_value(srl_hive_writer *writer, const srl_type *type,
                                 const srl_json_token *token, int level, srl_buf *out,
                                 srload_error **err);

/* ---- partition.c ---- */

/* Adds the directory of the row at hand, such as /day=2024-07-01; nothing without partitions. */
srload_status srl_hive_put_partition(srl_hive_writer *writer, srl_buf *out, srload_error **err);

/* Tells the host of a partition, unless this sink has. False without memory. */
bool srl_hive_report_partition(srl_hive *hive, const srl_row_load *load, const char *partition);

/* ---- file.c: lines as the bytes of a file ---- */

typedef struct srl_hive_file {
    srl_source source; /* It ends early without memory, so ask srl_hive_file_is_whole(). */
    srl_hive_writer *writer;
    srl_row_list rows;

    size_t next_row;
    size_t size; /* Read so far. */
    bool has_ended;
    srl_buf lines, packed;
    srl_span plain, piece; /* What is left of those. */
} srl_hive_file;

void srl_hive_file_init(srl_hive_file *file, srl_hive_writer *writer, srl_row_list rows);
bool srl_hive_file_is_whole(const srl_hive_file *file);
void srl_hive_file_free(srl_hive_file *file);

/* ---- parts.c, send.c: a load ---- */

typedef struct srl_hive_part {
    char *partition;
    srl_row_list rows;
    int64_t size; /* Of its file, once this attempt has written one. */
} srl_hive_part;

typedef struct srl_hive_parts {
    srl_hive_part *items;
    size_t count;
    srl_row_ref *rows;
} srl_hive_parts;

/* Rejects the rows that cannot be written, and groups the rest. False without memory. */
bool srl_hive_divide(srl_hive_writer *writer, const srl_row_load *load, srl_hive_parts *parts,
                     srl_verdict *verdict);
void srl_hive_parts_free(srl_hive_parts *parts);

srload_status srl_hive_probe(srl_connection *link, srload_error **err);
srl_verdict srl_hive_send(srl_connection *link, const srl_row_load *load);

#endif
