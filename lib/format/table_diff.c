#include "format/table_diff.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "row/unchecked.h"
#include "row/widening.h"

enum {
    DOUBLE_DIGITS = 15
};

/* This is a field whose column is gone, has another type, or may have altered stored values. */
typedef struct srl_field_change {
    size_t field;
    const srl_column *column; /* It is NULL where the column is gone. */
    bool may_be_altered;      /* The row format's may_have_altered says so. */
    bool has_failed_a_row;
} change;

static bool may_have_altered(const srl_table_diff *diff, const srl_field *field)
{
    const srl_format *format = diff->format;
    return diff->sent_for != NULL && format->ops->may_have_altered != NULL &&
           format->ops->may_have_altered(format, field, diff->traits, diff->sent_for, diff->table);
}

static bool find_changes(srl_table_diff *diff, const srl_schema *table)
{
    const srl_layout *layout = diff->format->layout;
    for (size_t i = 0; i < layout->count; i++) {
        const srl_field *field = &layout->fields[i];
        const srl_column *now = srl_schema_find(table, field->name.data);
        bool may_be_altered = field->column != NULL && now != NULL && may_have_altered(diff, field);
        if (field->column != NULL &&
            (now == NULL || may_be_altered || srl_check_is_void(layout, field->type, now) ||
             !srl_type_widens_to(field->type, &now->type, layout->dialect) ||
             (field->type->kind != SRL_ANY && srl_type_narrows(&now->type, field->type)))) {
            change *found = srl_push(&diff->changes, &diff->change_count, sizeof *found);
            if (found == NULL) {
                return false;
            }
            *found = (change){.field = i, .column = now, .may_be_altered = may_be_altered};
        }
    }
    return true;
}

/* A delete has values only for the keys that its layout knows. */
static bool takes_deletes(const srl_layout *layout, const srl_schema *table)
{
    if (table->model != SRL_MODEL_PRIMARY) {
        return table->model == SRL_MODEL_UNKNOWN;
    }
    for (size_t i = 0; i < table->count && layout->key_count > 0; i++) {
        const srl_column *was = srl_schema_find(&layout->schema, table->columns[i].name);
        if (table->columns[i].is_key != (was != NULL && was->is_key)) {
            return false;
        }
    }
    return true;
}

static bool is_scalar(const srl_type *type)
{
    return type->kind < SRL_JSON && type->kind != SRL_VARBINARY;
}

/* The text is sent as it is, and a store may read an integer such as 1e3 through a double. */
static bool keeps_digits(const srl_type *type, srl_cell *cell, srl_span text)
{
    srl_span digits = srl_cell_spell(cell);
    return type->kind > SRL_LARGEINT || digits.size <= DOUBLE_DIGITS ||
           srl_span_equals(digits, text);
}

/* Returns how many bytes the stored text of a VARBINARY stands for. */
static size_t count_bytes(const srl_dialect *dialect, srl_span text)
{
    while (text.size > 0 && text.data[text.size - 1] == '=') {
        text.size--;
    }
    return dialect->writes_bytes_as_hex ? text.size / 2 : text.size * 3 / 4;
}

static bool fits_type(const srl_layout *layout, const srl_type *was, const srl_type *now,
                      srl_span text)
{
    if (was->kind == SRL_VARBINARY && now->kind == SRL_VARBINARY) {
        return count_bytes(layout->dialect, text) <= now->length;
    }
    srload_value value = srload_text(text.data, text.size);
    srl_rules rules = {.keeps_instants = layout->rules.keeps_instants,
                       .zone = now->limits.is_wall_clock ? layout->rules.zone : NULL};
    srl_cell cell;
    return is_scalar(was) && is_scalar(now) &&
           srl_check_for(now)(now, &value, &rules, &cell, NULL) == SRLOAD_OK &&
           keeps_digits(now, &cell, text);
}

/* An absent value was encoded as its column's constant DEFAULT, and looks like a given one. */
static bool may_be_absent(const srl_table_diff *diff, const srl_field *field, srl_span text)
{
    const srl_rules *rules = &diff->format->layout->rules;
    srload_value value = srload_text(text.data, text.size);
    srl_cell given;
    srl_cell filled;
    return (diff->traits & SRL_ROW_HAS_ABSENT) != 0 && field->absent_refusal == NULL &&
           field->absent_value.kind == SRLOAD_KIND_TEXT &&
           field->check(field->type, &value, rules, &given, NULL) == SRLOAD_OK &&
           field->check(field->type, &field->absent_value, rules, &filled, NULL) == SRLOAD_OK &&
           srl_span_equals(srl_cell_spell(&given), srl_cell_spell(&filled));
}

/*
 * A renamed column looks like one that was dropped and one that was added. The load does not name
 * the new one, so it would get its DEFAULT where the row has NULL.
 */
static bool may_lose_null(const srl_table_diff *diff, const change *changed)
{
    const srl_layout *layout = diff->format->layout;
    const srl_column *was = layout->fields[changed->field].column;
    if (changed->column != NULL || was->default_kind != SRL_DEFAULT_CONSTANT ||
        diff->decoder.is_delete) {
        return false;
    }
    for (size_t i = 0; i < diff->table->count; i++) {
        const srl_column *now = &diff->table->columns[i];
        if (now->default_kind == SRL_DEFAULT_CONSTANT &&
            strcmp(now->default_text, was->default_text) == 0 &&
            srl_schema_find(&layout->schema, now->name) == NULL) {
            return true;
        }
    }
    return false;
}

static bool survives(srl_table_diff *diff, const change *changed, srl_span text)
{
    const srl_field *field = &diff->format->layout->fields[changed->field];
    if (changed->column != NULL &&
        srl_check_is_void(diff->format->layout, field->type, changed->column)) {
        return false;
    }
    if (changed->column != NULL && field->type->kind >= SRL_JSON &&
        diff->format->ops->fits_limits != NULL &&
        srl_type_widens_to(field->type, &changed->column->type, diff->format->layout->dialect)) {
        return diff->format->ops->fits_limits(&diff->encoder, &changed->column->type, text);
    }
    return changed->column != NULL
               ? fits_type(diff->format->layout, field->type, &changed->column->type, text)
               : may_be_absent(diff, field, text);
}

static bool is_spoilt(srl_table_diff *diff, const change *changed)
{
    srl_span text = diff->decoder.texts[changed->field];
    if (changed->may_be_altered) {
        /* A value that was left to an expression has no text, but is at risk too. */
        return text.data != NULL ||
               diff->format->layout->fields[changed->field].absent_expression != NULL;
    }
    return text.data != NULL ? !survives(diff, changed, text) : may_lose_null(diff, changed);
}

static bool row_fits(srl_table_diff *diff)
{
    bool fits = !(diff->refuses_deletes && diff->decoder.is_delete);
    diff->has_failed_a_delete |= !fits;
    fits &= !diff->refuses_all;
    for (size_t i = 0; i < diff->change_count; i++) {
        change *changed = &diff->changes[i];
        if (is_spoilt(diff, changed)) {
            changed->has_failed_a_row = true;
            fits = false;
        }
    }
    return fits;
}

bool srl_table_diff_check_row(srl_table_diff *diff, srl_span row, bool *fits)
{
    if (!srl_decode_texts(&diff->decoder, row)) {
        return false;
    }
    *fits = row_fits(diff);
    return true;
}

srload_error *srl_table_diff_explain(const srl_table_diff *diff)
{
    static const char *const problems[] = {
        "it was dropped or renamed, so the server would discard the row's value",
        "its type has changed or is narrower than declared, and the row's value does not fit",
        "a new view, generated column or change reads it, which can spoil the row's value"};
    if (diff->refuses_all) {
        return srl_error_new("table_changed",
                             "the table no longer has a primary key, which merge_condition needs");
    }
    srload_error *reason =
        diff->has_failed_a_delete
            ? srl_error_new("table_changed",
                            "the table no longer has the primary key that the delete names")
            : NULL;
    for (size_t i = 0; i < diff->change_count; i++) {
        const change *changed = &diff->changes[i];
        const char *name = diff->decoder.format->layout->fields[changed->field].name.data;
        const char *problem = problems[changed->may_be_altered ? 2 : changed->column != NULL];
        if (changed->has_failed_a_row && reason == NULL) {
            reason = srl_error_new("table_changed", "%s", problem);
            srl_error_blame(&reason, name);
        } else if (changed->has_failed_a_row) {
            srl_error_suffix(&reason, "; or column `%s`: %s", name, problem);
        }
    }
    return reason;
}

bool srl_table_diff_init(srl_table_diff *diff, const srl_format *format, unsigned traits,
                         const srl_schema *table, const srl_schema *sent_for)
{
    *diff =
        (srl_table_diff){.format = format, .traits = traits, .table = table, .sent_for = sent_for};
    if (table->takes_other_fields) {
        return true;
    }
    const srl_layout *layout = format->layout;
    diff->refuses_all = layout->version_column != NULL && table->model != SRL_MODEL_PRIMARY &&
                        table->model != SRL_MODEL_UNKNOWN;
    diff->refuses_deletes = layout->options.enable_upsert_delete && !takes_deletes(layout, table);
    return find_changes(diff, table) &&
           (!srl_table_diff_matters(diff) ||
            (srl_encoder_init(&diff->encoder, format, NULL) == SRLOAD_OK &&
             srl_decoder_init(&diff->decoder, format, NULL) == SRLOAD_OK));
}

void srl_table_diff_free(srl_table_diff *diff)
{
    srl_decoder_free(&diff->decoder);
    srl_encoder_free(&diff->encoder);
    srl_free(diff->changes);
}
