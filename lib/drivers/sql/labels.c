/*
 * The label table, and prepared transactions. A load inserts its label as the first row of its
 * transaction. So the table's primary key lets at most one attempt commit, and makes a look-up of
 * the label wait for an attempt that is under way.
 */
#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/text/digits.h"
#include "drivers/sql/statement.h"

static bool check_label_table(srl_db_context *context)
{
    srl_schema schema = {0};
    srl_names keys = {(char *[]){"label"}, 1};
    bool is_valid =
        srl_db_describe(context, &context->db->labels, &keys, &schema) &&
        ((srl_db_traits_of(&schema).has_sole_unique_key &&
          srl_schema_find(&schema, "loaded_at_ms") != NULL) ||
         srl_db_fail(
             &context->session, SRL_DB_BAD_REQUEST,
             "it needs the primary key label, no other unique index, and the column loaded_at_ms"));
    if (is_valid && srl_db_traits_of(&schema).is_unlogged) {
        is_valid = srl_db_fail(&context->session, SRL_DB_BAD_REQUEST,
                               "it is unlogged, so a crash would lose its labels");
    }
    srl_schema_free(&schema);
    return is_valid;
}

static bool create_label_table(srl_db_context *context)
{
    srl_buf sql = {0};
    srl_buf_put_text(&sql, "CREATE TABLE ");
    srl_db_put_table(&sql, context, &context->db->labels);
    srl_buf_printf(&sql, " %s", srl_db_dialect_of(context)->label_table);
    if (srl_db_run_buf(context, &sql, NULL, 0) || context->session.error_class >= SRL_DB_LOST) {
        return context->session.error_class == SRL_DB_OK;
    }
    /* Another sink may have created the table first. */
    srl_db_error_class error_class = context->session.error_class;
    srload_error *error = srl_db_take_error(context);
    if (check_label_table(context)) {
        srload_error_free(error);
        return true;
    }
    return srl_db_fail_with(context,
                            error_class <= SRL_DB_DUPLICATE ? SRL_DB_CONFLICT : error_class, error);
}

bool srl_db_find_label_table(srl_db_context *context, bool may_create)
{
    srl_db *db = context->db;
    if (db->label_table == NULL || db->has_label_table) {
        return true;
    }
    bool is_there = check_label_table(context);
    if (context->session.error_class == SRL_DB_NO_TABLE) {
        srload_error_free(srl_db_take_error(context));
        is_there = may_create && create_label_table(context);
    }
    db->has_label_table = is_there;
    if (context->session.error_class == SRL_DB_OK) {
        return true;
    }
    srl_error_prefix(&context->session.error, "label_table");
    return false;
}

bool srl_db_insert_label(srl_db_context *context, const char *label)
{
    char now[SRL_DIGITS_MAX];
    *srl_write_int(now, srl_unix_ms()) = '\0';
    srl_db_value values[] = {{SRL_DB_TEXT, srl_span_of(label)}, {SRL_DB_NUMBER, srl_span_of(now)}};
    srl_buf sql = {0};
    srl_buf_put_text(&sql, "INSERT INTO ");
    srl_db_put_table(&sql, context, &context->db->labels);
    srl_buf_put_text(&sql, " (label, loaded_at_ms) VALUES (?, ?)");
    if (srl_db_run_buf(context, &sql, values, SRL_COUNT(values))) {
        return true;
    }
    srl_error_prefix(&context->session.error, "label_table");
    if (context->session.error_class == SRL_DB_BAD_ROW) {
        context->session.error_class =
            SRL_DB_BAD_REQUEST; /* None of the load's rows is to blame. */
    }
    return false;
}

/*
 * These statements take no parameters. It is safe to put the label in the SQL, because it has only
 * letters, digits, '_' and '-'.
 */
bool srl_db_exec_for_label(srl_db_context *context, const char *pattern, const char *label)
{
    if (pattern == NULL) {
        return true;
    }
    size_t part_bytes = srl_db_dialect_of(context)->two_phase.name_part_bytes;
    srl_buf sql = {0};
    srl_buf_put(&sql, pattern, strcspn(pattern, "#"));
    if (strchr(pattern, '#') != NULL) {
        size_t size = part_bytes > 0 ? strnlen(label, part_bytes) : strlen(label);
        srl_buf_printf(&sql, "'%.*s%s%s'", (int)size, label, part_bytes > 0 ? "', '" : "",
                       label + size);
    }
    return srl_db_run_buf(context, &sql, NULL, 0);
}

/* Returns the next label in a result of the dialect's query `list`, or NULL at its end. */
static const char *next_prepared(const srl_db_result *list, size_t *cursor)
{
    const char *cells[4];
    size_t count = SRL_MIN(list->width, SRL_COUNT(cells));
    return srl_db_next_row(list, cursor, cells, count) ? cells[count - 1] : NULL;
}

static bool find_prepared(srl_db_context *context, const char *label, bool *is_prepared)
{
    srl_db_result list = {0};
    bool is_read = !context->db->sink_settings.is_transactional ||
                   srl_db_exec(context, srl_db_dialect_of(context)->two_phase.list, &list);
    size_t at = 0;
    for (const char *each; is_read && (each = next_prepared(&list, &at)) != NULL;) {
        *is_prepared |= strcmp(each, label) == 0;
    }
    srl_buf_free(&list.cells);
    return is_read;
}

/*
 * Finds out whether a label has committed, by inserting it and rolling back. A SELECT would not see
 * a transaction that is about to commit.
 */
static srl_verdict_kind try_label(srl_db_context *context, const char *label)
{
    if (!srl_db_transact(context, SRL_DB_BEGIN)) {
        return SRL_VERDICT_UNCLEAR;
    }
    bool is_free = srl_db_insert_label(context, label);
    if (!is_free && context->session.error_class != SRL_DB_DUPLICATE) {
        return SRL_VERDICT_UNCLEAR;
    }
    srload_error_free(srl_db_take_error(context));
    srl_db_transact(context, SRL_DB_ROLL_BACK);
    return is_free ? SRL_VERDICT_LABEL_UNKNOWN : SRL_VERDICT_LABEL_COMMITTED;
}

bool srl_db_await_prepared(srl_db_context *context, const char *label)
{
    size_t stem_size = (size_t)(strrchr(label, '_') - label);
    srl_db_result list = {0};
    bool is_ok = srl_db_exec(context, srl_db_dialect_of(context)->two_phase.list, &list);
    size_t at = 0;
    for (const char *each; is_ok && (each = next_prepared(&list, &at)) != NULL;) {
        if (strncmp(each, label, stem_size) == 0) {
            try_label(context, each);
            is_ok = context->session.error_class == SRL_DB_OK;
        }
    }
    srl_buf_free(&list.cells);
    return is_ok;
}

srl_verdict srl_db_ask(srl_connection *context, const char *label)
{
    srl_db_context *self = (srl_db_context *)context;
    srl_verdict verdict = {.kind = SRL_VERDICT_UNCLEAR};
    if (srl_db_acquire(self, false) && srl_db_find_label_table(self, true) &&
        find_prepared(self, label, &verdict.is_prepared)) {
        verdict.kind = verdict.is_prepared ? SRL_VERDICT_LABEL_RUNNING : try_label(self, label);
    }
    verdict.is_visible = verdict.kind == SRL_VERDICT_LABEL_COMMITTED;
    srload_error *error = srl_db_release(self);
    srl_error_give(verdict.kind == SRL_VERDICT_UNCLEAR ? &verdict.detail : NULL, error);
    return verdict;
}

bool srl_db_leave_label(srl_connection *context, const char *label)
{
    srl_db_context *self = (srl_db_context *)context;
    bool is_left = srl_db_acquire(self, false) && srl_db_find_label_table(self, true) &&
                   srl_db_transact(self, SRL_DB_BEGIN) && srl_db_insert_label(self, label) &&
                   srl_db_transact(self, SRL_DB_COMMIT);
    srload_error_free(srl_db_release(self));
    return is_left;
}

static srload_error *end_prepared(srl_connection *context, const char *label, bool commits)
{
    srl_db_context *self = (srl_db_context *)context;
    if (srl_db_acquire(self, false)) {
        const srl_db_two_phase *two_phase = &srl_db_dialect_of(self)->two_phase;
        srl_db_exec_for_label(self, commits ? two_phase->commit : two_phase->roll_back, label);
    }
    return srl_db_release(self);
}

void srl_db_cancel(srl_connection *context, const char *label)
{
    srload_error_free(end_prepared(context, label, false));
}

srl_verdict srl_db_commit(srl_connection *context, const char *label)
{
    return (srl_verdict){.kind = SRL_VERDICT_UNCLEAR, .detail = end_prepared(context, label, true)};
}
