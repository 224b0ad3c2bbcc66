/* Runs the statements for a chunk of rows, and checks that the database has applied each row. */
#include "base/alloc.h"
#include "drivers/sql/statement.h"

#define SKIP_ADVICE "; if that is meant, set allow_skipped_rows=true"

/* Whether to count rows, because a trigger, rule or row policy can skip one in silence. */
static bool counts_rows(const srl_db_plan *plan)
{
    return srl_db_dialect_of(plan->context)->may_drop_rows &&
           !plan->context->db->allow_skipped_rows;
}

/* Some databases behind ODBC do not count an updated row that had those values already. */
static bool must_change_every_row(const srl_db_plan *plan, srl_db_action action)
{
    return counts_rows(plan) && (action == SRL_DB_INSERT || action == SRL_DB_UPSERT ||
                                 (action == SRL_DB_UPDATE &&
                                  srl_db_dialect_of(plan->context)->family != SRL_DB_STANDARD));
}

static bool fail_as_skipped(const srl_db_plan *plan, const char *what)
{
    return srl_db_fail(&plan->context->session, SRL_DB_BAD_ROW,
                       "the database reported success, but %s, as a trigger, rule or row policy "
                       "can cause" SKIP_ADVICE,
                       what);
}

static bool run(const srl_db_plan *plan, srl_db_action action, srl_db_statement statement,
                uint64_t *count)
{
    const srl_db_dialect *dialect = srl_db_dialect_of(plan->context);
    size_t row_count = statement.times;
    bool is_multi_row =
        dialect->has_multi_row_statements && action != SRL_DB_USER_STATEMENT && statement.width > 0;
    srl_buf sql = {0};
    srl_db_result result = {0};
    bool is_needed = srl_db_put_statement(&sql, plan, action, is_multi_row ? row_count : 1);
    statement.sql = srl_buf_text(&sql);
    statement.width *= is_multi_row ? row_count : 1;
    statement.times = is_multi_row ? 1 : row_count;
    bool has_run = sql.failed ? srl_db_fail_nomem(&plan->context->session)
                              : !is_needed || srl_db_run(plan->context, &statement, &result);
    srl_buf_free(&sql);
    srl_buf_free(&result.cells);
    *count = result.count;
    if (has_run && is_needed && must_change_every_row(plan, action) && result.count < row_count) {
        return fail_as_skipped(plan, "stored no row");
    }
    return has_run;
}

/*
 * Copies one row's values with the keys last, as an UPDATE needs them. Returns the number of
 * keys.
 */
static size_t put_keys_last(const srl_db_plan *plan, const srl_db_value *values, srl_db_value *out)
{
    size_t key_count = 0;
    for (int wants_keys = 0; wants_keys <= 1; wants_keys++) {
        const srl_db_value *value = values;
        for (size_t i = 0; i < plan->count; i++) {
            const srl_db_field *field = &plan->fields[i];
            if (field->is_given && field->is_key == wants_keys) {
                *out++ = *value;
                key_count += field->is_key;
            }
            value += field->is_given;
        }
    }
    return key_count;
}

/*
 * Looks the key up first. An UPDATE's count would not tell whether the row exists, since some
 * servers do not count a row that has those values already.
 */
static bool look_up_and_write(const srl_db_plan *plan, srl_db_statement row)
{
    srl_db_value *reordered = srl_alloc(row.width, sizeof *reordered);
    if (reordered == NULL) {
        return srl_db_fail_nomem(&plan->context->session);
    }
    size_t key_count = put_keys_last(plan, row.values, reordered);
    srl_db_statement keys = {NULL, reordered + row.width - key_count, key_count, 1};
    uint64_t count;
    bool is_written = run(plan, SRL_DB_LOOK_UP, keys, &count);
    if (is_written) {
        row.values = count > 0 ? reordered : row.values;
        is_written = run(plan, count > 0 ? SRL_DB_UPDATE : SRL_DB_INSERT, row, &count);
    }
    srl_free(reordered);
    return is_written;
}

static bool exec_if_any(const srl_db_plan *plan, const char *sql)
{
    return sql == NULL || srl_db_exec(plan->context, sql, NULL);
}

/* A delete that changes nothing is done only if its key is seen to be missing. */
static bool delete_rows(const srl_db_plan *plan, srl_db_statement keys)
{
    const srl_db_dialect *dialect = srl_db_dialect_of(plan->context);
    srl_db_session *session = &plan->context->session;
    uint64_t count;
    if (!run(plan, SRL_DB_DELETE, keys, &count) || count >= keys.times || !counts_rows(plan)) {
        return session->error_class == SRL_DB_OK;
    }
    if (exec_if_any(plan, dialect->forbid_hidden_rows) && run(plan, SRL_DB_LOOK_UP, keys, &count)) {
        return count == 0 ? exec_if_any(plan, dialect->allow_hidden_rows)
                          : fail_as_skipped(plan, "did not delete the row");
    }
    if (session->error_class == SRL_DB_BAD_ROW) {
        srl_error_prefix(&session->error, "no row was deleted, and it may be hidden");
        srl_error_suffix(&session->error, SKIP_ADVICE);
    }
    return false;
}

bool srl_db_execute(const srl_db_plan *plan, srl_db_action action, srl_db_statement rows)
{
    return action == SRL_DB_LOOK_UP  ? look_up_and_write(plan, rows)
           : action == SRL_DB_DELETE ? delete_rows(plan, rows)
                                     : run(plan, action, rows, &(uint64_t){0});
}

bool srl_db_end_copy(const srl_db_plan *plan, size_t row_count)
{
    srl_db_result result = {0};
    return plan->context->db->client->end_copy(&plan->context->session, &result) &&
           (result.count >= row_count || !counts_rows(plan) ||
            fail_as_skipped(plan, "stored no row"));
}
