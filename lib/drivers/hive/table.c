#include "drivers/hive/table.h"

#include "base/alloc.h"
#include "drivers/hive/location.h"
#include "drivers/hive/metastore.h"
#include "drivers/hive/storage.h"
#include "schema/schema_json.h"

/* The schema itself has the rest that matters. */
static bool is_same_table(const srl_driver_data *one, const srl_driver_data *other)
{
    const srl_hive_table *a = (const srl_hive_table *)one;
    const srl_hive_table *b = (const srl_hive_table *)other;
    return strcmp(a->location, b->location) == 0 && a->is_managed == b->is_managed;
}

static void free_table(srl_driver_data *data)
{
    srl_hive_table *table = (srl_hive_table *)data;
    srl_thrift_reply_free(&table->reply);
    srl_free(table->root.path);
    srl_free(table->line_layout);
    srl_free(table);
}

char *srl_hive_describe_lines(const srl_schema *schema)
{
    srl_buf text = {0};
    srl_schema_put_json(&text, schema);
    return srl_buf_take(&text);
}

/* ---- Constraints, which Hive enforces only on rows that it writes itself ---- */

typedef srload_status constraint_reader(const srl_thrift *constraint, srl_column *column,
                                        srload_error **err);

static srload_status read_not_null(const srl_thrift *constraint, srl_column *column,
                                   srload_error **err)
{
    (void)err;
    if (column != NULL && srl_thrift_field(constraint, SRL_HIVE_NOT_NULL_IS_ENABLED)->number != 0) {
        column->nullability = SRL_NOT_NULL;
    }
    return SRLOAD_OK;
}

/* A DEFAULT is in Hive's SQL, which the sink does not evaluate. So a row must give the value. */
static srload_status read_default(const srl_thrift *constraint, srl_column *column,
                                  srload_error **err)
{
    if (column == NULL ||
        srl_thrift_field(constraint, SRL_HIVE_CONSTRAINT_IS_ENABLED)->number == 0) {
        return SRLOAD_OK;
    }
    return srl_column_set_default(column, SRL_DEFAULT_EXPRESSION,
                                  srl_thrift_text(constraint, SRL_HIVE_CONSTRAINT_TEXT), err);
}

static srload_status read_check(const srl_thrift *constraint, srl_column *column,
                                srload_error **err)
{
    (void)column;
    return srl_thrift_field(constraint, SRL_HIVE_CONSTRAINT_IS_ENABLED)->number == 0
               ? SRLOAD_OK
               : srl_fail(err, SRLOAD_ERR_USAGE, "unsupported_table", "it has CHECK (%.200s)",
                          srl_thrift_text(constraint, SRL_HIVE_CONSTRAINT_TEXT));
}

static srload_status read_constraints(srl_metastore *session, const char *kind,
                                      constraint_reader *read, srl_schema *schema,
                                      srload_error **err)
{
    srl_thrift_reply reply = {0};
    srload_status status = srl_metastore_get_constraints(session, kind, &reply, err);
    for (size_t i = 0; status == SRLOAD_OK && i < reply.body.count; i++) {
        const srl_thrift *constraint = &reply.body.items[i];
        const char *name = srl_thrift_text(constraint, SRL_HIVE_CONSTRAINT_COLUMN);
        status = read(constraint, srl_schema_find(schema, name), err);
    }
    srl_thrift_reply_free(&reply);
    return status;
}

/* ---- The table ---- */

static srload_status describe(srl_metastore *session, srl_hive_table *table, srl_schema *schema,
                              srload_error **err)
{
    const srl_thrift *body = &table->reply.body;
    table->is_managed = strcmp(srl_thrift_text(body, SRL_HIVE_TABLE_TYPE), "MANAGED_TABLE") == 0;
    table->location =
        srl_thrift_text(srl_thrift_field(body, SRL_HIVE_TABLE_STORAGE), SRL_HIVE_STORAGE_LOCATION);
    SRL_TRY(srl_hive_read_storage(body, NULL, schema, err));
    SRL_TRY(
        srl_hive_find_place(srl_web_of(session->connection), table->location, &table->root, err));
    if ((table->line_layout = srl_hive_describe_lines(schema)) == NULL) {
        return srl_fail_nomem(err);
    }
    if (!table->is_managed) {
        return SRLOAD_OK;
    }
    SRL_TRY(read_constraints(session, "not_null", read_not_null, schema, err));
    SRL_TRY(read_constraints(session, "default", read_default, schema, err));
    return read_constraints(session, "check", read_check, schema, err);
}

srload_status srl_hive_read_schema(srl_connection *connection, srl_schema *schema,
                                   srload_error **warnings, srload_error **err)
{
    (void)warnings;
    srl_hive_table *table = srl_alloc(1, sizeof *table);
    if (table == NULL) {
        return srl_fail_nomem(err);
    }
    table->base = (srl_driver_data){1, is_same_table, free_table};
    schema->driver_data = &table->base;
    srl_metastore session = {.connection = connection};
    srload_status status = srl_metastore_get_table(&session, &table->reply, err);
    if (status == SRLOAD_OK &&
        (status = describe(&session, table, schema, err)) == SRLOAD_ERR_USAGE) {
        srl_error_prefix(err, "the sink cannot write this table");
        if (err != NULL && !srl_error_is_nomem(*err)) {
            srl_error_set_cause(*err, "unsupported_table");
        }
    }
    srl_metastore_close(&session);
    return status;
}
