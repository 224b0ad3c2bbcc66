/* The driver for HBase's REST gateway. docs/hbase.md has the facts it relies on. */
#ifndef SRL_HBASE_H
#define SRL_HBASE_H

#include <iconv.h>
#include <stdatomic.h>

#include "drivers/common/web.h"

#define SRL_FAMILY_PREFIX "family."
#define SRL_HBASE_KEY_MAX_BYTES 32767

typedef enum srl_null_mode {
    SRL_NULL_SKIP,
    SRL_NULL_EMPTY,
} srl_null_mode;

typedef enum srl_encoding {
    SRL_ENCODING_UTF8,
    SRL_ENCODING_GBK,
} srl_encoding;

typedef struct srl_hbase {
    srl_web web;
    srl_target_options target;
    const char *family;
    int null_mode;
    int encoding;
    srl_names keys;
    srl_names families; /* All that the options name, each once. */
    srl_keymap mapped;  /* From a column to its family's place there. */
    char *identity;
    const char *table_path; /* The end of that. */
} srl_hbase;

/* gbk.c */

typedef struct srl_gbk {
    iconv_t to, from;
    srl_buf read_back;
} srl_gbk;

/* Close it even after a failure. */
srload_status srl_gbk_open(srl_gbk *gbk, srload_error **err);
void srl_gbk_close(srl_gbk *gbk);

/* Adds UTF-8 text as GBK, or refuses it unless it reads back the same. */
srload_status srl_gbk_put(srl_gbk *gbk, srl_span text, srl_buf *out, srload_error **err);

/* What one attempt needs to convert its rows. */
typedef struct srl_hbase_writer {
    const srl_hbase *store;
    const srl_row_load *load;
    int64_t timestamp;
    srl_gbk gbk;
    srl_buf key;        /* The last that was joined. */
    srl_keymap columns; /* Those that the row under way has. */
    srl_buf name, text, bytes;
} srl_hbase_writer;

/* value.c. A value is not null, and its field is NULL where the layout has none. */

/* Adds the bytes that a cell stores for it. */
srload_status srl_hbase_put_value(srl_hbase_writer *writer, const srl_field *field,
                                  srl_json_token value, srl_buf *out, srload_error **err);

/* Adds its text, as a part of a row key. */
srload_status srl_hbase_put_key_part(srl_hbase_writer *writer, const srl_field *field,
                                     srl_json_token value, srl_buf *out, srload_error **err);

/* NULL where the layout has none of that name. */
const srl_field *srl_hbase_field(const srl_layout *layout, srl_span name);

/* key.c */

/* Refuses keys that have no sure text, or whose joined text could be another row's. */
srload_status srl_hbase_check_keys(const srl_hbase *store, const srl_layout *layout,
                                   srload_error **err);

/* Sets the writer's key. */
srload_status srl_hbase_join_key(srl_hbase_writer *writer, const srl_row_ref *row,
                                 srload_error **err);

/* path.c */

/* Adds the path and query that delete this row up to that time, and can mean nothing else. */
void srl_hbase_put_delete_path(srl_buf *out, const srl_hbase *store, srl_span key,
                               int64_t timestamp);

/* Whether the reply to that shows a gateway which has taken Base64 for plain text. */
bool srl_hbase_lacks_base64(const srl_hbase *store, srl_span key, const srl_reply *reply);

/* cells.c: one Row of a request, for the writer's key. */

void srl_hbase_begin_row(srl_hbase_writer *writer, srl_buf *out);

/* Adds a cell for each of this row's values whose column has none yet. */
srload_status srl_hbase_put_cells(srl_hbase_writer *writer, const srl_row_ref *row, srl_buf *out,
                                  srload_error **err);

/* Refuses one without a cell. */
srload_status srl_hbase_end_row(srl_buf *out, srload_error **err);

/* table.c */

/* Reads the table's name and the families out of the options. */
srload_status srl_hbase_read_table(srl_hbase *store, srload_error **err);

/* NULL for a column without one, and for a key that is not mapped by its name. */
const char *srl_hbase_family_of(const srl_hbase *store, srl_span name, const srl_field *field);

/* A table has no columns to tell of, so this only checks it and its families. */
srload_status srl_hbase_read_schema(srl_connection *link, srl_schema *schema,
                                    srload_error **warnings, srload_error **err);
srload_status srl_hbase_probe(srl_connection *link, srload_error **err);
srload_status srl_hbase_check_table(const srl_hbase *store, srl_reply *reply,
                                    srload_error **warnings, srload_error **err);

/* reply.c */

bool srl_hbase_reply_has(const srl_reply *reply, const char *words);

/* Makes it one line, without the stack trace. */
void srl_hbase_trim_reply(srl_reply *reply);

/* Whether the request was refused for a row that it had, or for their number. */
bool srl_hbase_blames_some_row(const srl_reply *reply);

/* Settles the puts or the one delete, or rejects the only row. Returns whether more may be sent. */
bool srl_hbase_judge(const srl_hbase_writer *writer, srl_row_list rows, srl_reply *reply,
                     srl_verdict *verdict);

/* timestamp.c */

/* Later than each that this process has had, and in the past by the time it returns. */
int64_t srl_hbase_next_timestamp(void);

/* The wall clock, as if it had never stepped back. `lead_ms` is its greatest lead so far. */
int64_t srl_hbase_steady_time(_Atomic int64_t *lead_ms, int64_t unix_ms, int64_t monotonic_ms);

/* send.c */
srl_verdict srl_hbase_send(srl_connection *link, const srl_row_load *load);

#endif
