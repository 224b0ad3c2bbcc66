/*
 * Finds out whether a rollback undoes a whole load. Only then does a label that is missing prove
 * that none of its rows are stored.
 */
#include "drivers/sql/db.h"

bool srl_db_learn_guarantee(srl_db_context *context, srl_schema *schema)
{
    const srl_db *db = context->db;
    const srl_db_dialect *dialect = srl_db_dialect_of(context);
    if (db->label_table == NULL || dialect->family == SRL_DB_STANDARD) {
        return true; /* ODBC's catalogue does not tell which tables have transactions. */
    }
    bool may_write_elsewhere = db->statement != NULL || srl_db_traits_of(schema).is_indirect;
    srl_db_result found = {0};
    bool is_read = !may_write_elsewhere || dialect->tables_without_rollback == NULL ||
                   srl_db_exec(context, dialect->tables_without_rollback, &found);
    schema->drops_repeats = is_read && found.count == 0;
    srl_buf_free(&found.cells);
    return is_read;
}

bool srl_db_check_rollback(srl_db_context *context)
{
    srl_db *db = context->db;
    if (db->family != SRL_DB_MARIADB || !srl_db_has_table(db) || db->has_checked_rollback) {
        return true;
    }
    srl_schema schema = {0};
    bool is_read = srl_db_describe(context, &db->table, NULL, &schema);
    srl_schema_free(&schema);
    if (context->session.error_class == SRL_DB_NO_TABLE) {
        /* The load itself fails if it needs that table, which the user's statement may not. */
        srload_error_free(srl_db_take_error(context));
        return true;
    }
    db->has_checked_rollback = is_read;
    return is_read;
}
