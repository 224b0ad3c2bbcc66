#include "drivers/starrocks/routine_load/columns.h"

#include "base/alloc.h"
#include "drivers/starrocks/columns.h"
#include "drivers/starrocks/routine_load/losses.h"
#include "drivers/starrocks/routine_load/plan.h"
#include "drivers/starrocks/routine_load/recipes.h"
#include "input/cdc/placeholder.h"
#include "schema/sql.h"

#define INDENT "\n    "
#define WHEN INDENT "    WHEN "

typedef struct writer {
    const srl_routine_job *job;
    bool is_envelope;
    size_t underscores; /* A temporary's name starts with more underscores than any column's. */
    srl_buf *columns, *paths;
    srl_buf is_delete, is_upsert;
    srl_buf guards;
    srl_buf key_guards; /* These guards hold for a delete too. */
} writer;

static void put_buf(srl_buf *out, const srl_buf *part)
{
    srl_buf_put_span(out, srl_buf_span(part));
    out->failed |= part->failed;
}

/* Copies the template, with the input in place of each @. The input may itself hold an @. */
static void put_template(srl_buf *out, const char *template, const srl_buf *input)
{
    for (; *template != '\0'; template ++) {
        if (*template == '@') {
            put_buf(out, input);
        } else {
            srl_buf_put_char(out, *template);
        }
    }
}

static void apply(srl_buf *value, const char *template)
{
    if (template != NULL) {
        srl_buf result = {0};
        put_template(&result, template, value);
        srl_buf_free(value);
        *value = result;
    }
}

/*
 * Adds a name to the columns and its path to the paths, and returns the name. With a `role` it
 * names a temporary, and otherwise the column itself.
 */
static srl_buf read_field(writer *w, const char *role, const char *name, const char *image,
                          const char *source_name)
{
    srl_buf slot = {0};
    srl_buf_put_char(&slot, '`');
    for (size_t i = 0; role != NULL && i < w->underscores; i++) {
        srl_buf_put_char(&slot, '_');
    }
    srl_buf_printf(&slot, "%s%s`", role != NULL ? role : "", name);
    put_template(w->columns, INDENT "@,", &slot);

    /* The plan has refused names that JSON would escape. */
    const char *quote = strchr(source_name, '.') != NULL ? "\\\"" : "";
    srl_buf_printf(w->paths, "%s\"$.%s%s%s%s%s\"", w->paths->size == 0 ? "[" : ", ",
                   w->job->options.job_shape & SRL_SHAPE_WRAPPED ? "payload." : "", image, quote,
                   source_name, quote);
    return slot;
}

static void read_operation(writer *w)
{
    srl_buf op = read_field(w, "cdc_", "op", "", w->is_envelope ? "op" : w->job->op_marker);
    if (w->is_envelope) {
        put_template(&w->is_delete, "@ = 'd'", &op);
        put_template(&w->is_upsert, "@ IN ('c', 'u', 'r')", &op);
    } else {
        srl_buf deleted = read_field(w, "cdc_", "deleted", "", w->job->deleted_marker);
        put_template(&w->is_delete, "@ IN ('true', '1') OR ", &deleted);
        put_template(&w->is_delete, "@ IN ('d', '1')", &op);
        put_template(&w->is_upsert, "ifnull(@, '0') IN ('false', '0') AND ", &deleted);
        put_template(&w->is_upsert, "ifnull(@, '0') IN ('c', 'u', 'r', '0')", &op);
        srl_buf_free(&deleted);
    }
    srl_buf_free(&op);
}

/* Where no sample has shown what the topic holds, Canal's batch number could pass for a key. */
static void guard_canal(writer *w)
{
    static const char marker[] = "isDdl";
    const srl_routine_job *job = w->job;
    if (!w->is_envelope && job->sample.event.row.members == NULL &&
        !srl_index_find(&job->layout.index, srl_span_of(marker), &(size_t){0})) {
        srl_buf value = read_field(w, "cdc_", "canal", "", marker);
        put_template(&w->guards, WHEN "@ IS NOT NULL THEN NULL", &value);
        srl_buf_free(&value);
    }
}

static void replace_in_deletes(const writer *w, srl_buf *value, const srl_buf *replacement)
{
    srl_buf result = {0};
    put_template(&result, "IF(@, ", &w->is_delete);
    put_template(&result, "@, ", replacement);
    put_template(&result, "@)", value);
    srl_buf_free(value);
    *value = result;
}

/* An update that changes the key would leave the old row behind. */
static void read_old_key(writer *w, const srl_routine_column *column, srl_buf *key)
{
    srl_buf old = read_field(w, "old_", column->field->name.data, "before.", column->source_name);
    put_template(&w->guards, WHEN "@ <> ", &old);
    put_template(&w->guards, "@ THEN NULL", key);
    replace_in_deletes(w, key, &old);
    srl_buf_free(&old);
}

static srl_buf apply_steps(const srl_recipe *recipe, const srl_buf *text)
{
    srl_buf value = {0};
    put_buf(&value, text);
    for (size_t i = 0; i < SRL_COUNT(recipe->steps); i++) {
        apply(&value, recipe->steps[i]);
    }
    return value;
}

/* The server checks a delete's NOT NULL columns too. */
static srl_buf convert(const writer *w, const srl_routine_column *column, const srl_buf *text)
{
    srl_buf value = apply_steps(&column->recipe, text);
    if (column->field->refuses_null && !column->field->is_key) {
        srl_buf filler = {0};
        srl_buf_put_text(&filler, column->recipe.filler);
        replace_in_deletes(w, &value, &filler);
        srl_buf_free(&filler);
    }
    apply(&value, column->recipe.finish);
    return value;
}

/* A NOT NULL column rejects a NULL result by itself. */
static void guard_conversion(writer *w, const srl_routine_column *column, const srl_buf *text,
                             const srl_buf *value)
{
    const char *invalid_if = column->recipe.invalid_if;
    if (invalid_if != NULL || !column->field->refuses_null) {
        put_template(&w->guards, WHEN "@ IS NOT NULL AND ", text);
        put_template(&w->guards, invalid_if != NULL ? invalid_if : "@ IS NULL",
                     invalid_if != NULL ? text : value);
        srl_buf_put_text(&w->guards, " THEN NULL");
    }
}

/*
 * Checks for Debezium's placeholder in every spelling, since a string or JSON column also takes
 * binary data, hstores and arrays.
 */
static void guard_placeholders(writer *w, const srl_buf *text)
{
    put_template(&w->guards, WHEN "@ IN (", text);
    for (size_t i = 0; i < SRL_COUNT(srl_cdc_placeholders); i++) {
        srl_buf_put_text(&w->guards, i > 0 ? ", " : "");
        srl_sql_put_string(&w->guards, srl_cdc_placeholders[i]);
    }
    srl_buf_put_text(&w->guards, ") THEN NULL");
}

/*
 * The server cuts off the fraction of a field that it reads as an integer. A field that an
 * expression names is read as text instead, and strict mode then rejects any but a whole number.
 */
static void guard_fraction(writer *w, const srl_field *field, const srl_buf *text)
{
    if (field->type->kind >= SRL_TINYINT && field->type->kind <= SRL_LARGEINT) {
        put_template(&w->guards, WHEN "instr(@, '.') > 0 THEN NULL", text);
    }
}

/* A key that would be stored as another value would also delete another row. */
static void guard_value(writer *w, const srl_field *field, const char *template,
                        const srl_buf *input)
{
    srl_buf *guards = field->is_key ? &w->key_guards : &w->guards;
    srl_buf_put_text(guards, WHEN);
    put_template(guards, template, input);
    srl_buf_put_text(guards, " THEN NULL");
}

/* The server rounds and cuts in silence, even in strict mode. */
static void guard_losses(writer *w, const srl_routine_column *column, const srl_buf *text)
{
    srl_buf template = {0};
    srl_routine_put_loss(column, &template);
    if (template.size > 0) {
        guard_value(w, column->field, srl_buf_text(&template), text);
    }
    w->guards.failed |= template.failed;
    srl_buf_free(&template);

    if (column->field->type->kind == SRL_DATE && column->encoding != SRL_CDC_DAYS) {
        srl_buf wall_clock = apply_steps(&column->recipe, text);
        guard_value(w, column->field, srl_loss_of_time_of_day, &wall_clock);
        srl_buf_free(&wall_clock);
    }
}

/*
 * A field that an expression names is read as text, and the server then refuses NaN and the
 * infinities. So the guard of a FLOAT or DOUBLE reads the field a second time.
 */
static void guard_losses_of_real(writer *w, const srl_routine_column *column, const char *image)
{
    srl_buf text = read_field(w, "new_", column->field->name.data, image, column->source_name);
    guard_losses(w, column, &text);
    srl_buf_free(&text);
}

static void put_column(writer *w, const srl_routine_column *column, srl_buf *assignments)
{
    const srl_field *field = column->field;
    const srl_recipe *recipe = &column->recipe;
    bool is_direct = recipe->steps[0] == NULL && recipe->finish == NULL &&
                     (field->is_key ? !w->is_envelope : !field->refuses_null);
    const char *image = w->is_envelope ? "after." : "";
    srl_buf text =
        read_field(w, is_direct ? NULL : "new_", field->name.data, image, column->source_name);
    if (field->is_key && w->is_envelope) {
        read_old_key(w, column, &text);
    }
    if (recipe->may_be_unavailable && !field->is_key) {
        guard_placeholders(w, &text);
    }
    if (recipe->ambiguous_if != NULL) {
        guard_value(w, field, recipe->ambiguous_if, &text);
    }
    if (!w->job->layout.options.rounding) {
        if (is_direct && (field->type->kind == SRL_FLOAT || field->type->kind == SRL_DOUBLE)) {
            guard_losses_of_real(w, column, image);
        } else {
            guard_losses(w, column, &text);
        }
    }
    if (is_direct) {
        guard_fraction(w, field, &text);
    } else {
        srl_buf value = convert(w, column, &text);
        srl_buf_printf(assignments, INDENT "`%s` = ", field->name.data);
        put_template(assignments, "@,", &value);
        guard_conversion(w, column, &text, &value);
        srl_buf_free(&value);
    }
    srl_buf_free(&text);
}

/*
 * The server fills a column that is left out only after a generated column has read it, and then
 * cannot plan the job. So the statement gives such a column what it would get.
 */
static void fill_left_out(const srl_layout *layout, const srl_column *column, srl_buf *assignments)
{
    if (!srl_routine_must_fill(layout, column)) {
        return;
    }
    srl_buf value = {0};
    if (srl_starrocks_put_left_out(&value, layout, column, (srl_time_zones){0}, NULL) ==
            SRLOAD_OK &&
        value.size > 0) {
        srl_buf_printf(assignments, INDENT "`%s` = ", column->name);
        put_template(assignments, "@,", &value);
    }
    assignments->failed |= value.failed;
    srl_buf_free(&value);
}

void srl_routine_put_columns(const srl_routine_job *job, srl_buf *columns, srl_buf *paths)
{
    writer w = {.job = job,
                .is_envelope = job->options.job_shape & SRL_SHAPE_ENVELOPE,
                .columns = columns,
                .paths = paths};
    const srl_schema *schema = &job->layout.schema;
    for (size_t i = 0; i < schema->count; i++) {
        w.underscores = SRL_MAX(w.underscores, strspn(schema->columns[i].name, "_") + 1);
    }
    srl_buf assignments = {0};
    read_operation(&w);
    guard_canal(&w);
    for (size_t i = 0; i < job->layout.count; i++) {
        put_column(&w, &job->columns[i], &assignments);
    }
    srl_buf_put_char(paths, ']');
    for (size_t i = 0; i < schema->count; i++) {
        fill_left_out(&job->layout, &schema->columns[i], &assignments);
    }

    put_buf(columns, &assignments);
    put_template(columns, INDENT "`" SRL_OP_NAME "` = CASE@", &w.key_guards);
    put_template(columns, WHEN "@ THEN 1", &w.is_delete);
    put_buf(columns, &w.guards);
    put_template(columns, WHEN "@ THEN 0" INDENT "END", &w.is_upsert);
    srl_buf_free(&assignments);
    srl_buf_free(&w.is_delete);
    srl_buf_free(&w.is_upsert);
    srl_buf_free(&w.guards);
    srl_buf_free(&w.key_guards);
}
