/*
 * Holds encoded rows against a table that has changed. The server would discard the value of a
 * column that is gone, may change one whose type is another, and would store a delete as a row in
 * a table without a primary key; and still report success.
 */
#include "base/alloc.h"
#include "base/text/text.h"
#include "delivery/job.h"
#include "row/widening.h"

enum {
    DOUBLE_DIGITS = 15
};

/* A field whose column is gone, has another type, or has gained a reader. */
typedef struct change {
    size_t field;
    const srl_column *column; /* NULL where it is gone. */
    bool has_new_reader;      /* Since the load's headers were written. */
    bool has_failed_a_row;
} change;

typedef struct screening {
    srl_job *job;
    const srl_schema *table;
    change *changes;
    size_t change_count;
    bool refuses_deletes;
    bool has_failed_a_delete;
    bool refuses_all; /* The table cannot honour merge_condition. */
    srl_screen_scope scope;
    srl_decoder decoder;
    srl_encoder encoder;
    int64_t max_loads;
    uint16_t failure, doubt; /* The two faults. Each is 0 until a row gets it. */
} screening;

static bool has_new_reader(const screening *self, const srl_field *field)
{
    const srl_job *job = self->job;
    const srl_format *format = &job->batch->shape->format;
    return self->scope == SRL_SCREEN_STORED && job->table != NULL &&
           format->ops->may_have_altered != NULL &&
           format->ops->may_have_altered(format, field, job->batch->traits, &job->table->schema,
                                         self->table);
}

static bool find_changes(screening *self, const srl_schema *table)
{
    const srl_layout *layout = &self->job->batch->shape->layout;
    for (size_t i = 0; i < layout->count; i++) {
        const srl_field *field = &layout->fields[i];
        const srl_column *now = srl_schema_find(table, field->name.data);
        bool is_read_anew = field->column != NULL && now != NULL && has_new_reader(self, field);
        if (field->column != NULL &&
            (now == NULL || is_read_anew ||
             !srl_type_widens_to(field->type, &now->type, layout->dialect) ||
             (field->type->kind != SRL_ANY && srl_type_narrows(&now->type, field->type)))) {
            change *found = srl_push(&self->changes, &self->change_count, sizeof *found);
            if (found == NULL) {
                return false;
            }
            *found = (change){.field = i, .column = now, .has_new_reader = is_read_anew};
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

static bool is_plain(const srl_type *type)
{
    return type->kind < SRL_JSON && type->kind != SRL_VARBINARY;
}

/* The text goes as it is, and the server reads an integer such as 1.0 or 1e3 through a double. */
static bool keeps_digits(const srl_type *type, srl_cell *cell, srl_span text)
{
    srl_span digits = srl_cell_spell(cell);
    return type->kind > SRL_LARGEINT || digits.size <= DOUBLE_DIGITS ||
           srl_span_equals(digits, text);
}

static bool fits_type(const srl_layout *layout, const srl_type *was, const srl_type *now,
                      srl_span text)
{
    if (was->kind == SRL_VARBINARY && now->kind == SRL_VARBINARY) {
        return text.size / 2 <= now->length;
    }
    srload_value value = srload_text(text.data, text.size);
    srl_rules rules = {.keeps_instants = layout->rules.keeps_instants,
                       .zone = now->limits.is_wall_clock ? layout->rules.zone : NULL};
    srl_cell cell;
    return is_plain(was) && is_plain(now) &&
           srl_check_for(now)(now, &value, &rules, &cell, NULL) == SRLOAD_OK &&
           keeps_digits(now, &cell, text);
}

/* An absent value was encoded as its column's constant DEFAULT, and looks like a given one. */
static bool may_be_absent(const srl_job *job, const srl_field *field, srl_span text)
{
    const srl_rules *rules = &job->batch->shape->layout.rules;
    srload_value value = srload_text(text.data, text.size);
    srl_cell given;
    srl_cell filled;
    return (job->batch->traits & SRL_ROW_HAS_ABSENT) != 0 && field->absent_refusal == NULL &&
           field->absent_value.kind == SRLOAD_KIND_TEXT &&
           field->check(field->type, &value, rules, &given, NULL) == SRLOAD_OK &&
           field->check(field->type, &field->absent_value, rules, &filled, NULL) == SRLOAD_OK &&
           srl_span_equals(srl_cell_spell(&given), srl_cell_spell(&filled));
}

/*
 * A renamed column looks like one that was dropped and one that was added. The load does not name
 * the new one, so it would get its DEFAULT where the row has NULL.
 */
static bool may_lose_null(const screening *self, const change *changed)
{
    const srl_layout *layout = &self->job->batch->shape->layout;
    const srl_column *was = layout->fields[changed->field].column;
    if (changed->column != NULL || was->default_kind != SRL_DEFAULT_CONSTANT ||
        self->decoder.is_delete) {
        return false;
    }
    for (size_t i = 0; i < self->table->count; i++) {
        const srl_column *now = &self->table->columns[i];
        if (now->default_kind == SRL_DEFAULT_CONSTANT &&
            strcmp(now->default_text, was->default_text) == 0 &&
            srl_schema_find(&layout->schema, now->name) == NULL) {
            return true;
        }
    }
    return false;
}

static bool survives(screening *self, const change *changed, srl_span text)
{
    const srl_job *job = self->job;
    const srl_field *field = &job->batch->shape->layout.fields[changed->field];
    if (changed->column != NULL && field->type->kind >= SRL_JSON &&
        job->batch->shape->format.ops->fits_limits != NULL &&
        srl_type_widens_to(field->type, &changed->column->type,
                           job->batch->shape->layout.dialect)) {
        return job->batch->shape->format.ops->fits_limits(&self->encoder, &changed->column->type,
                                                          text);
    }
    return changed->column != NULL
               ? fits_type(&job->batch->shape->layout, field->type, &changed->column->type, text)
               : may_be_absent(job, field, text);
}

static bool is_altered(screening *self, const change *changed)
{
    srl_span text = self->decoder.texts[changed->field];
    if (changed->has_new_reader) {
        /* The marker for a DEFAULT has no text either. */
        return text.data != NULL ||
               self->job->batch->shape->layout.fields[changed->field].absent_expression != NULL;
    }
    return text.data != NULL ? !survives(self, changed, text) : may_lose_null(self, changed);
}

static bool is_fit(screening *self)
{
    bool is_fit = !(self->refuses_deletes && self->decoder.is_delete);
    self->has_failed_a_delete |= !is_fit;
    is_fit &= !self->refuses_all;
    for (size_t i = 0; i < self->change_count; i++) {
        change *changed = &self->changes[i];
        if (is_altered(self, changed)) {
            changed->has_failed_a_row = true;
            is_fit = false;
        }
    }
    return is_fit;
}

/* Whether the row is in the table, or may be, by an attempt at the batch's current load. */
static bool may_be_stored(const srl_job *job, uint64_t index)
{
    const srl_delivery *delivery = &job->delivery;
    if (index >= srl_job_selection(job).end) {
        return false;
    }
    return delivery->is_committed || (job->sifting != NULL && job->sifting->fates != NULL
                                          ? job->sifting->fates[index] != SRL_ROW_UNSENT
                                          : delivery->has_body_astray);
}

static bool set_aside(screening *self, uint64_t index)
{
    srl_job *job = self->job;
    uint16_t *fault = may_be_stored(job, index) ? &self->doubt : &self->failure;
    if (*fault == 0) {
        if (!srl_sifting_begin(job, self->max_loads)) {
            return false;
        }
        *fault = srl_sifting_add_reason(job, NULL);
    }
    /* A row without its reason would be called failed. */
    if (fault == &self->doubt && *fault < SRL_FAULT_FIRST_REASON) {
        return false;
    }
    srl_sieve_set_aside(&job->sifting->sieve, index, *fault);
    return true;
}

static bool screen_rows(screening *self)
{
    const srl_job *job = self->job;
    srl_selection selection = srl_job_selection(job);
    srl_row_cursor cursor = {.block = job->batch->rows.first};
    srl_span row;
    srl_slot slot;
    for (uint64_t i = 0; srl_rows_next(&cursor, &row, &slot); i++) {
        if (i < selection.first || (slot & (SRL_SLOT_LEFT_OUT | SRL_SLOT_LOST)) != 0 ||
            (selection.faults != NULL && selection.faults[i] != 0) ||
            (self->scope == SRL_SCREEN_STORED && !may_be_stored(job, i))) {
            continue;
        }
        row.size -= job->batch->shape->format.row_end.size;
        if (!srl_decode_texts(&self->decoder, row) || (!is_fit(self) && !set_aside(self, i))) {
            return false;
        }
    }
    return true;
}

/* One reason for them all, so that rows which fail in turn still come back in one event. */
static srload_error *explain(const screening *self)
{
    static const char *const problems[] = {
        "it was dropped or renamed, so the server would discard the row's value",
        "its type has changed or is narrower than declared, and the row's value does not fit",
        "a new view, generated column or change reads it, which can spoil the row's value"};
    if (self->refuses_all) {
        return srl_error_new("table_changed",
                             "the table no longer has a primary key, which merge_condition needs");
    }
    srload_error *reason =
        self->has_failed_a_delete
            ? srl_error_new("table_changed",
                            "the table no longer has the primary key that the delete names")
            : NULL;
    for (size_t i = 0; i < self->change_count; i++) {
        const change *changed = &self->changes[i];
        const char *name = self->decoder.format->layout->fields[changed->field].name.data;
        const char *problem = problems[changed->has_new_reader ? 2 : changed->column != NULL];
        if (changed->has_failed_a_row && reason == NULL) {
            reason = srl_error_new("table_changed", "%s", problem);
            srl_error_blame(&reason, name);
        } else if (changed->has_failed_a_row) {
            srl_error_suffix(&reason, "; or column `%s`: %s", name, problem);
        }
    }
    return reason;
}

static void give_reasons(const screening *self)
{
    const srl_job *job = self->job;
    if (self->failure >= SRL_FAULT_FIRST_REASON) {
        job->sifting->reasons[self->failure - SRL_FAULT_FIRST_REASON] =
            (srl_fault_reason){.error = explain(self)};
    }
    if (self->doubt >= SRL_FAULT_FIRST_REASON) {
        srload_error *reason = explain(self);
        srl_error_prefix(&reason, "%s, and the table changed meanwhile",
                         job->delivery.is_committed ? "it committed" : "it may have committed");
        job->sifting->reasons[self->doubt - SRL_FAULT_FIRST_REASON] =
            (srl_fault_reason){.error = reason, .label = job->label, .is_doubt = true};
    }
}

void srl_screen_doubt_load(srl_job *job, srload_error *reason)
{
    srl_sieve *sieve = &job->sifting->sieve;
    uint16_t fault = srl_sifting_add_reason(job, reason);
    if (fault < SRL_FAULT_FIRST_REASON) {
        srl_delivery_end(&job->delivery, SRL_IN_DOUBT);
        return;
    }
    job->sifting->reasons[fault - SRL_FAULT_FIRST_REASON].is_doubt = true;
    for (uint64_t i = sieve->first; i < sieve->end; i++) {
        if (may_be_stored(job, i)) {
            srl_sieve_set_aside(sieve, i, fault);
        }
    }
}

srload_status srl_screen(srl_job *job, const srl_schema *table, srl_screen_scope scope,
                         int64_t max_loads, bool *has_found, srload_error **err)
{
    if (table->takes_other_fields) {
        return SRLOAD_OK;
    }
    const srl_shape *shape = job->batch->shape;
    screening self = {.job = job,
                      .table = table,
                      .scope = scope,
                      .refuses_all = shape->layout.merge_column != NULL &&
                                     table->model != SRL_MODEL_PRIMARY &&
                                     table->model != SRL_MODEL_UNKNOWN,
                      .refuses_deletes = shape->layout.options.enable_upsert_delete &&
                                         !takes_deletes(&shape->layout, table),
                      .max_loads = max_loads};
    bool is_whole = find_changes(&self, table);
    if (is_whole && (self.change_count > 0 || self.refuses_deletes || self.refuses_all)) {
        is_whole = srl_encoder_init(&self.encoder, &shape->format, NULL) == SRLOAD_OK &&
                   srl_decoder_init(&self.decoder, &shape->format, NULL) == SRLOAD_OK &&
                   screen_rows(&self);
    }
    give_reasons(&self);
    *has_found = self.failure != 0 || self.doubt != 0;
    srl_decoder_free(&self.decoder);
    srl_encoder_free(&self.encoder);
    srl_free(self.changes);
    return is_whole ? SRLOAD_OK : srl_fail_nomem(err);
}
