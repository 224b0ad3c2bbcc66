/* Reads a table's columns and unique indices from the catalogue. */
#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/sql/db.h"

static bool is_set(const char *flag)
{
    return flag[0] != '\0' && strcmp(flag, "0") != 0;
}

static srload_status add_column(const srl_db_dialect *dialect, const char **cells,
                                srl_schema *schema, srload_error **err)
{
    srl_column *column;
    SRL_TRY(srl_schema_add(schema, srl_span_of(cells[SRL_DB_COLUMN_NAME]), &column, err));
    SRL_TRY(srl_db_parse_type(cells[SRL_DB_COLUMN_TYPE], dialect->family, &column->type, err));

    /* A column of SQLite that has no type at all stores what it is given. */
    if (srl_type_holds(&column->type, SRL_ANY) && cells[SRL_DB_COLUMN_TYPE][0] != '\0') {
        SRL_TRY(srl_column_mark_unchecked(column, cells[SRL_DB_COLUMN_TYPE], err));
    }
    column->nullability = is_set(cells[SRL_DB_COLUMN_IS_NOT_NULL]) ? SRL_NOT_NULL : SRL_NULLABLE;
    bool has_default = cells[SRL_DB_COLUMN_DEFAULT][0] != '\0';
    column->default_kind = has_default ? SRL_DEFAULT_BY_STORE : SRL_DEFAULT_NONE;
    if (has_default && dialect->lacks_default_keyword &&
        (column->default_text = srl_strdup(cells[SRL_DB_COLUMN_DEFAULT])) == NULL) {
        return srl_fail_nomem(err);
    }
    if (is_set(cells[SRL_DB_COLUMN_IS_GENERATED]) &&
        (column->generated_from = srl_strdup("")) == NULL) {
        return srl_fail_nomem(err);
    }
    return SRLOAD_OK;
}

/* A SET is stored in its members' order and compared as text, so no other order would find a row.
 */
static void mark_key(srl_column *column)
{
    column->is_key = true;
    if (column->type.limits.form == SRL_TEXT_SET) {
        column->type.limits.form = SRL_TEXT_ORDERED_SET;
    }
}

static srload_status mark_keys(const srl_db_result *indices, const srl_names *keys,
                               srl_schema *schema, srload_error **err)
{
    srl_column *column;
    for (size_t i = 0; i < keys->count; i++) {
        SRL_TRY(srl_schema_require(schema, "primary_key", keys->items[i], &column, err));
        mark_key(column);
    }
    const char *cells[SRL_DB_KEY_CELLS];
    for (size_t at = 0;
         keys->count == 0 && srl_db_next_row(indices, &at, cells, SRL_COUNT(cells));) {
        if (is_set(cells[SRL_DB_KEY_IS_PRIMARY]) &&
            (column = srl_schema_find(schema, cells[SRL_DB_KEY_COLUMN])) != NULL) {
            mark_key(column);
        }
    }
    return SRLOAD_OK;
}

static size_t count_keys(const srl_schema *schema)
{
    size_t count = 0;
    for (size_t i = 0; i < schema->count; i++) {
        count += schema->columns[i].is_key;
    }
    return count;
}

/* Returns the number of unique indices on exactly the keys, and counts all unique indices. */
static size_t count_indices_on_keys(const srl_db_result *indices, const srl_schema *schema,
                                    size_t *all_count)
{
    size_t key_count = count_keys(schema);
    size_t count = 0;
    size_t at = 0;
    const char *cells[SRL_DB_KEY_CELLS];
    bool has_row = srl_db_next_row(indices, &at, cells, SRL_COUNT(cells));
    for (*all_count = 0; has_row; ++*all_count) {
        size_t size = 0;
        bool has_only_keys = true;
        for (const char *index = cells[SRL_DB_KEY_INDEX];
             has_row && strcmp(cells[SRL_DB_KEY_INDEX], index) == 0; size++) {
            const srl_column *column = srl_schema_find(schema, cells[SRL_DB_KEY_COLUMN]);
            has_only_keys &= column != NULL && column->is_key;
            has_row = srl_db_next_row(indices, &at, cells, SRL_COUNT(cells));
        }
        count += has_only_keys && size == key_count;
    }
    return count;
}

/* The answers to a dialect's queries about one table. */
typedef struct catalogue {
    const char *table;
    srl_db_result columns, indices, triggers;
} catalogue;

static bool is_filled_by_trigger(const catalogue *found, const char *column)
{
    const char *sql;
    for (size_t at = 0; srl_db_next_row(&found->triggers, &at, &sql, 1);) {
        if (srl_db_trigger_fills(sql, found->table, column)) {
            return true;
        }
    }
    return false;
}

static void read_traits(const catalogue *found, srl_db_table_traits *table,
                        srl_db_column_traits *column)
{
    const char *cells[SRL_DB_COLUMN_CELLS];
    for (size_t at = 0; srl_db_next_row(&found->columns, &at, cells, SRL_COUNT(cells)); column++) {
        const char *default_sql = cells[SRL_DB_COLUMN_DEFAULT];
        column->is_server_filled = (default_sql[0] != '\0' && !srl_db_is_literal(default_sql)) ||
                                   is_filled_by_trigger(found, cells[SRL_DB_COLUMN_NAME]);
        column->is_identity = is_set(cells[SRL_DB_COLUMN_IS_IDENTITY]);
        column->equates_texts = is_set(cells[SRL_DB_COLUMN_EQUATES_TEXTS]);
        table->takes_copy = is_set(cells[SRL_DB_TABLE_SUPPORTS_COPY]);
        table->is_indirect = is_set(cells[SRL_DB_TABLE_IS_INDIRECT]);
        table->is_unlogged = is_set(cells[SRL_DB_TABLE_IS_UNLOGGED]);
    }
}

static srload_status build_schema(const srl_db_dialect *dialect, const catalogue *found,
                                  const srl_names *keys, srl_schema *schema, srload_error **err)
{
    const char *cells[SRL_DB_COLUMN_CELLS];
    for (size_t at = 0; srl_db_next_row(&found->columns, &at, cells, SRL_COUNT(cells));) {
        if (is_set(cells[SRL_DB_TABLE_LACKS_ROLLBACK])) {
            return srl_bad_option(err, "it is a view, or its engine has no transactions, so a "
                                       "failed load might not be undone; write to an InnoDB table");
        }
        SRL_TRY(add_column(dialect, cells, schema, err));
    }
    if (schema->count == 0) {
        return srl_fail(err, SRLOAD_ERR_USAGE, "unknown_table",
                        "there is none, or this account cannot see it");
    }
    if (keys != NULL) {
        SRL_TRY(mark_keys(&found->indices, keys, schema, err));
    }
    srl_db_table_traits *traits;
    srl_db_column_traits *column_traits;
    SRL_TRY(srl_db_add_traits(schema, &traits, &column_traits, err));
    read_traits(found, traits, column_traits);
    size_t all_count;
    size_t count = count_indices_on_keys(&found->indices, schema, &all_count);
    traits->has_sole_unique_key = count > 0 && count == all_count;
    traits->can_upsert = dialect->upsert != NULL &&
                         (dialect->upsert_names_keys ? count > 0 : traits->has_sole_unique_key);
    schema->model = count_keys(schema) > 0 ? SRL_MODEL_PRIMARY : SRL_MODEL_DUPLICATE;
    schema->knows_generated = true;
    return SRLOAD_OK;
}

static bool query_catalogue(srl_db_context *context, const srl_db_table_name *name,
                            catalogue *found)
{
    const srl_db_dialect *dialect = srl_db_dialect_of(context);
    srl_db_value schema = {SRL_DB_TEXT, srl_span_of(name->schema)};
    srl_db_value table = {SRL_DB_TEXT, srl_span_of(name->table)};
    srl_db_value values[] = {schema, table, schema, table};
    if (context->db->is_keyed && dialect->triggers != NULL &&
        !srl_db_run(context, &(srl_db_statement){dialect->triggers, values, 2, 1},
                    &found->triggers)) {
        return false;
    }
    if (dialect->columns == NULL) {
        return context->db->client->describe(&context->session, name, &found->columns,
                                             &found->indices) &&
               (!(found->columns.cells.failed || found->indices.cells.failed) ||
                srl_db_fail_nomem(&context->session));
    }
    size_t width = dialect->names_table_twice ? 4 : 2;
    return srl_db_run(context, &(srl_db_statement){dialect->columns, values, width, 1},
                      &found->columns) &&
           srl_db_run(context, &(srl_db_statement){dialect->keys, values, 2, 1}, &found->indices);
}

bool srl_db_describe(srl_db_context *context, const srl_db_table_name *name, const srl_names *keys,
                     srl_schema *schema)
{
    catalogue found = {.table = name->table};
    srload_error *error = NULL;
    bool is_read = query_catalogue(context, name, &found);
    if (is_read &&
        build_schema(srl_db_dialect_of(context), &found, keys, schema, &error) != SRLOAD_OK) {
        srl_error_prefix(&error, "the table `%s`", name->table);
        is_read = srl_db_fail_with(
            context, found.columns.count == 0 ? SRL_DB_NO_TABLE : SRL_DB_BAD_REQUEST, error);
    }
    srl_buf_free(&found.columns.cells);
    srl_buf_free(&found.indices.cells);
    srl_buf_free(&found.triggers.cells);
    return is_read;
}

/*
 * An identity takes values as the key of an upsert, and in an insert whose options name it. Any
 * other is the server's to fill, like a generated column.
 */
static bool takes_values(const srl_db *db, const srl_column *identity)
{
    bool is_named = db->declares_schema;
    for (size_t i = 0; i < db->columns.count; i++) {
        is_named |= srl_text_is_nocase(db->columns.items[i], identity->name);
    }
    return db->is_keyed ? identity->is_key : is_named;
}

static bool fit_to_options(srl_db_context *context, srl_schema *schema, srload_error **warnings)
{
    for (srl_column *column = schema->columns; column < schema->columns + schema->count; column++) {
        srl_db_column_traits traits = srl_db_column_traits_of(schema, column);
        if (traits.is_identity && !takes_values(context->db, column) &&
            (column->generated_from = srl_strdup("")) == NULL) {
            return srl_db_fail_nomem(&context->session);
        }
        if (column->is_key && traits.equates_texts) {
            srl_warn(warnings,
                     srl_error_new("key_collation",
                                   "the collation of the key `%s` ignores differences such as "
                                   "case, accents or spaces at the end, so keys that differ only "
                                   "in those change the same row",
                                   column->name));
        }
    }
    return true;
}

srload_status srl_db_read_schema(srl_connection *context, srl_schema *schema,
                                 srload_error **warnings, srload_error **err)
{
    srl_db_context *self = (srl_db_context *)context;
    const srl_db *db = self->db;
    if (srl_db_acquire(self, false) &&
        srl_db_describe(self, &db->table, db->is_keyed ? &db->keys : NULL, schema) &&
        fit_to_options(self, schema, warnings) && srl_db_learn_guarantee(self, schema) &&
        db->statement != NULL) {
        /*
         * The sink cannot tell what the user's statement does with a row, or which columns it
         * needs.
         */
        schema->model = SRL_MODEL_UNKNOWN;
        schema->knows_generated = false;
    }
    return srl_db_release_with_status(self, err);
}
