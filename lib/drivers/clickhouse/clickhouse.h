/* The ClickHouse driver's own parts. docs/clickhouse.md has the facts that it relies on. */
#ifndef SRL_CLICKHOUSE_H
#define SRL_CLICKHOUSE_H

#include "base/text/json_tree.h"
#include "drivers/clickhouse/table_data.h"
#include "drivers/common/web.h"

extern const srl_row_format srl_clickhouse_row_format;

/* Below the server's max_query_size. */
#define SRL_CLICKHOUSE_SQL_MAX_BYTES 200000

typedef struct srl_clickhouse {
    srl_web web;
    srl_target_options target;
    bool split_mode;
    const char *sharding_key;
    bool lightweight_delete;
    srl_row_options rows;
    char *identity;
} srl_clickhouse;

/* Where one part of a load goes. */
typedef struct srl_clickhouse_job {
    srl_connection *link;
    const srl_clickhouse *store;
    const srl_row_load *load;
    const srl_clickhouse_table *data;
    srl_verdict *verdict;
    const srl_address *server; /* NULL for the option url. */
    const char *database, *table;
    const char *id; /* The same for the same rows in each attempt. */
} srl_clickhouse_job;

/* sql.c */
void srl_clickhouse_put_string(srl_buf *out, srl_span text);
void srl_clickhouse_put_name(srl_buf *out, const char *name);
void srl_clickhouse_put_table(srl_buf *out, const char *database, const char *table);

/* Adds a row's value as the text that the next function's SQL reads. SRLOAD_ERR_ROW for none. */
srload_status srl_clickhouse_put_text(const srl_clickhouse_job *job, const srl_row_ref *row,
                                      const srl_column *column, srl_buf *out, srload_error **err);
void srl_clickhouse_put_cast(const srl_clickhouse_job *job, const srl_column *column,
                             srl_span operand, srl_buf *out);

/* request.c */

/* Frees the SQL, whose results must all be strings. Release `*rows`, a list of lists. */
srload_status srl_clickhouse_select(srl_connection *link, const srl_address *server, srl_buf *sql,
                                    json_t **rows, srload_error **err);

/* Frees the path. An error in reply is the statement's own, so no other address is tried. */
void srl_clickhouse_run(srl_connection *link, srl_request request, const srl_buf *sql,
                        srl_buf *path, srl_reply *reply);

/* A cell of such a list, or "". */
const char *srl_clickhouse_cell(const json_t *rows, size_t row, size_t column);

/* The path for a statement that changes the table. */
srl_buf srl_clickhouse_path(const srl_clickhouse_job *job, const char *step);

/* verdict.c */

/* Stops the verdict of a load whose question has failed. Takes over the problem, or NULL. */
bool srl_clickhouse_stop(srl_verdict *verdict, srload_error *problem);

/* Whether the reply to a statement about these rows is a success. Else it stops the verdict. */
bool srl_clickhouse_judge(const srl_clickhouse_job *job, const srl_reply *reply, srl_row_list rows,
                          const char *harm);

/* The status for a reply that is no success, to a question. */
srload_status srl_clickhouse_fail(const srl_clickhouse *store, const srl_reply *reply,
                                  srload_error **err);

/* The server's number for the error in a reply, or 0. */
long srl_clickhouse_code(const srl_reply *reply);

/* types.c */
typedef struct srl_clickhouse_server {
    long release; /* 1816 for 18.16. */
    const char *zone;
} srl_clickhouse_server;

/* Sets a column's type and nullability. What it does not know becomes ANY. */
srload_status srl_clickhouse_parse_type(const char *text, const srl_clickhouse_server *server,
                                        srl_column *column, srload_error **err);

/* table.c */
srload_status srl_clickhouse_has_same_schema(srl_connection *link, const srl_schema_digest *known,
                                             bool *is_same, srload_error **err);
srload_status srl_clickhouse_read_schema(srl_connection *link, srl_schema *schema,
                                         srload_error **warnings, srload_error **err);

/* What has been read so far. */
typedef struct srl_clickhouse_reading {
    srl_connection *link;
    const srl_clickhouse *store;
    srl_schema *schema;
    srl_clickhouse_table *data;
    json_t *server; /* Rows of a name and a value. */
    json_t *columns;
    json_t *table; /* Its engine, that with its arguments, its sorting key and its partition key. */
} srl_clickhouse_reading;

/* NULL where the server has no such setting. */
const char *srl_clickhouse_setting(const srl_clickhouse_reading *self, const char *name);

/* upserts.c: also marks the keys. */
srload_status srl_clickhouse_plan_upserts(const srl_clickhouse_reading *self, bool *deletes_first,
                                          srload_error **err);

/* cluster.c */

/* Adds what split mode needs to the data, from the definition of a Distributed table. */
srload_status srl_clickhouse_read_cluster(srl_connection *link, const char *engine,
                                          const srl_schema *schema, srl_clickhouse_table *data,
                                          srload_error **err);

/* The address at which a replica speaks HTTP. */
srload_status srl_clickhouse_address(const srl_clickhouse *store,
                                     const srl_clickhouse_replica *replica, srl_address *address,
                                     srload_error **err);

/* placement.c: each due row's shard, or SRL_CLICKHOUSE_NOWHERE where it was rejected. */
#define SRL_CLICKHOUSE_NOWHERE UINT32_MAX
bool srl_clickhouse_place(const srl_clickhouse_job *job, uint32_t *shards);

/* delete.c: deletes the rows' keys, and drops from the list those that have none. */
bool srl_clickhouse_delete(const srl_clickhouse_job *job, srl_row_list *rows);

/* insert.c */
srl_verdict srl_clickhouse_send(srl_connection *link, const srl_row_load *load);

/* identify.c: the driver's. */
srload_status srl_clickhouse_identify(srl_connection *link, srl_buf *description,
                                      srload_error **err);

#endif
