/*
 * Finds out whether a rollback undoes a whole load. Only then does a label that is missing prove
 * that none of its rows are stored.
 */
#include "drivers/sql/db.h"

bool srl_db_learn_rollback(srl_db_context *context, const srl_schema *table)
{
    srl_db *db = context->db;
    if (db->statement != NULL && db->has_checked_rollback) {
        return true; /* The query may read every table's entry, so it is not repeated for each load.
                      */
    }
    const char *query = srl_db_dialect_of(context)->tables_without_rollback;
    bool may_write_elsewhere = db->statement != NULL || srl_db_traits_of(table).is_indirect;
    srl_db_result found = {0};
    bool is_read = !may_write_elsewhere || query == NULL || srl_db_exec(context, query, &found);
    if (is_read) {
        db->may_outlive_rollback = found.count > 0;
        db->has_checked_rollback = true;
    }
    srl_buf_free(&found.cells);
    return is_read;
}

bool srl_db_learn_guarantee(srl_db_context *context, srl_schema *schema)
{
    if (!srl_db_learn_rollback(context, schema)) {
        return false;
    }
    /* ODBC's catalogue does not tell which tables have transactions. */
    schema->drops_repeats = context->db->label_table != NULL &&
                            !context->db->may_outlive_rollback &&
                            srl_db_dialect_of(context)->family != SRL_DB_STANDARD;
    return true;
}
