#include "drivers/starrocks/routine_load/plan.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/starrocks/routine_load/recipes.h"
#include "drivers/starrocks/uuid.h"
#include "input/cdc/shape.h"

#define refuse(err, ...) srl_fail(err, SRLOAD_ERR_USAGE, "not_representable", __VA_ARGS__)

static srload_status adopt_shape(srl_routine_job *job, srload_error **err)
{
    const srl_cdc_event *event = &job->sample.event;
    bool is_envelope = event->shape == &srl_cdc_debezium;
    int shape = is_envelope * SRL_SHAPE_ENVELOPE + event->is_wrapped * SRL_SHAPE_WRAPPED;
    bool is_declared = job->options.job_shape != SRL_SHAPE_UNKNOWN;
    if (is_declared && job->options.job_shape != shape) {
        return srl_bad_option(err, "the sample is %s%s, and job_shape says otherwise; unset it",
                              is_envelope ? "envelope" : "flat",
                              event->is_wrapped ? "_with_schema" : "");
    }
    if (!is_declared && !is_envelope && event->top.by_role[SRL_ROLE_OP_MARKER] == NULL &&
        event->top.by_role[SRL_ROLE_DELETED_MARKER] == NULL) {
        return refuse(err, "the sample has no __deleted, so deletes would be tombstones, which a "
                           "job passes over; set delete.tombstone.handling.mode=rewrite and "
                           "replace.null.with.default=false on the transform, or set job_shape if "
                           "no delete can be lost");
    }
    job->options.job_shape = shape;
    return SRLOAD_OK;
}

/* The sample is converted as a sink would do it, which finds a hint that is wrong or missing. */
static srload_status read_sample(srl_routine_job *job, srl_span text, srload_error **err)
{
    srload_status status = srl_cdc_change_read(&job->sample, srl_span_of(""), text, err);
    if (status != SRLOAD_OK) {
        srl_error_prefix(err, "the sample");
        return status;
    }
    if (job->sample.event.row.members == NULL) {
        return srl_refuse(err, "bad_event", "the sample holds no row; give an insert or an update");
    }
    const srl_cdc_shape *shape = job->sample.event.shape;
    if (shape != &srl_cdc_debezium && shape != &srl_cdc_flat) {
        return refuse(
            err,
            "the sample is %s, which no statement can apply soundly; use srload consume --debezium",
            shape->description);
    }
    if (job->sample.moves_key) {
        return refuse(err, "the sample's update changes the table's key, and a job cannot make "
                           "both a delete and an upsert of one event; give the table the source's "
                           "key, or use srload consume");
    }
    return adopt_shape(job, err);
}

/*
 * Returns the sample's member for the field at this place, or NULL. If the place is SIZE_MAX, it
 * looks for the member with this role instead.
 */
static srl_cdc_member *find_member(const srl_routine_job *job, size_t place, srl_cdc_role role)
{
    srl_cdc_members *members = job->sample.event.row.members;
    for (size_t i = 0; members != NULL && i < members->count; i++) {
        srl_cdc_member *member = &members->items[i];
        if (place != SIZE_MAX ? member->field_index == place : member->role == role) {
            return member;
        }
    }
    return NULL;
}

/* The server compares a path with the bytes of a name, so both case and escapes count. */
static srload_status find_source_name(srl_cdc_member *member, const char *standard,
                                      const char **name, srload_error **err)
{
    *name = member != NULL ? srl_buf_text(&member->name) : standard;
    if (member != NULL && member->name.failed) {
        return srl_fail_nomem(err);
    }
    srl_span written = member != NULL ? srl_buf_span(&member->prefix) : srl_span_of("");
    if (strpbrk(*name, "\"[]\\") != NULL || memchr(written.data, '\\', written.size) != NULL) {
        return refuse(err, "no JSON path reaches a field whose name has a bracket, a quote or an "
                           "escape; rename the field, or use srload consume");
    }
    return SRLOAD_OK;
}

/* Returns the encoding that a sink would assume for this value without a schema or a hint. */
static srl_cdc_kind kind_by_default(srl_type_kind column, srl_json_token value)
{
    if (column == SRL_DATE || column == SRL_DATETIME) {
        srl_time_text time;
        return value.kind != SRL_JSON_STRING ? (column == SRL_DATE ? SRL_CDC_DAYS : SRL_CDC_MILLIS)
               : srl_time_parse((srl_span){value.text.data + 1, value.text.size - 2}, &time) &&
                       time.has_offset
                   ? SRL_CDC_ZONED
                   : SRL_CDC_LOCAL;
    }
    return column == SRL_VARBINARY                                  ? SRL_CDC_BASE64
           : value.kind == SRL_JSON_BOOL                            ? SRL_CDC_BOOLEAN
           : value.kind == SRL_JSON_OBJECT && column <= SRL_DECIMAL ? SRL_CDC_VARIABLE_DECIMAL
                                                                    : SRL_CDC_PLAIN;
}

/* Returns the encoding that the sample's schema or a hint declares. */
static srl_cdc_kind declared_kind(const srl_routine_job *job, size_t place, srl_json_token value)
{
    const srl_cdc_encoding *named = job->sample.event.row.named;
    srl_cdc_kind kind = named != NULL ? named[place].kind : SRL_CDC_UNKNOWN;
    kind = kind != SRL_CDC_UNKNOWN ? kind : job->sample.hints[place].kind;
    if (kind == SRL_CDC_DECIMAL && value.kind == SRL_JSON_NUMBER) {
        return SRL_CDC_PLAIN; /* The connector has decimal.format=NUMERIC. */
    }
    return kind;
}

/* With the option schema no server has said whether it flattens JSON, and the newest do. */
static bool needs_flat_json_guard(const srl_layout *layout, const srl_type *type)
{
    return type->kind == SRL_JSON && !layout->options.rounding &&
           (type->limits.is_flat_json || layout->options.schema != NULL);
}

static srload_status plan_column(srl_routine_job *job, size_t place, srload_error **err)
{
    const srl_layout *layout = &job->layout;
    const srl_field *field = &layout->fields[place];
    srl_routine_column *column = &job->columns[place];
    srl_cdc_member *member = find_member(job, place, SRL_ROLE_NONE);
    column->field = field;
    SRL_TRY(find_source_name(
        member, layout->names.count > 0 ? layout->names.items[place] : field->name.data,
        &column->source_name, err));

    if (field->type->kind == SRL_ANY ||
        (!field->is_key && field->column->nullability == SRL_NULLABILITY_UNKNOWN)) {
        return refuse(err, "the server does not tell its type, or whether it may be NULL; set the "
                           "option schema");
    }
    if (member == NULL && job->sample.action == SRL_CDC_UPSERT && field->refuses_null) {
        return refuse(err, "it is NOT NULL, and the sample has no field for it; to give it its "
                           "DEFAULT, list the others in the option columns");
    }
    srl_json_token value = member != NULL ? member->value : (srl_json_token){.kind = SRL_JSON_NULL};
    srl_cdc_kind declared = declared_kind(job, place, value);
    srl_cdc_kind kind =
        declared != SRL_CDC_UNKNOWN ? declared : kind_by_default(field->type->kind, value);
    if (kind == SRL_CDC_TIMESTAMP || kind >= SRL_CDC_JSON || job->sample.hints[place].length > 0) {
        return refuse(err, "its cdc_hint is for Maxwell's messages; use srload consume");
    }
    const srl_cdc_encoding *named = job->sample.event.row.named;
    if (srl_cdc_is_encoded(kind) &&
        (value.kind == SRL_JSON_ARRAY || (named != NULL && named[place].is_array))) {
        return refuse(err, "no expression converts the items of an array; leave it out of the "
                           "option columns, or use srload consume");
    }
    if (kind == SRL_CDC_ZONED && layout->rules.zone == NULL) {
        return srl_fail(err, SRLOAD_ERR_USAGE, "no_timezone",
                        "it gets instants; set the option timezone to the zone of its wall clock");
    }
    column->encoding = kind;
    const char *problem =
        srl_recipe_choose(&column->recipe, kind, field->type, job->zone_step.data);
    if (needs_flat_json_guard(layout, field->type)) {
        column->recipe.ambiguous_if = srl_ambiguity_of_flat_json;
    } else if (declared == SRL_CDC_UNKNOWN && field->type->kind == SRL_LARGEINT) {
        column->recipe.ambiguous_if = value.kind != SRL_JSON_STRING ? srl_ambiguity_of_wrap : NULL;
    } else if (declared == SRL_CDC_UNKNOWN) {
        column->recipe.ambiguous_if =
            srl_ambiguity_of_guess(kind, job->sample.history->evidence[place]);
    }
    return problem == NULL ? SRLOAD_OK : refuse(err, "%s", problem);
}

/*
 * A fixed offset does without convert_tz(), which drops fractions in older releases. Beyond the
 * years 0000 to 9999 that function returns a corrupt value, which seconds_add() turns into NULL.
 */
static void plan_zone(srl_routine_job *job)
{
    const srl_zone *zone = &job->layout.zone;
    if (zone->count == 0 && !zone->rule.has_summer) {
        srl_buf_printf(&job->zone_step, "seconds_add(@, %" PRId32 ")", srl_zone_offset(zone, 0));
    } else {
        /* The name has passed srl_zone_open(), so it has no quote and no @. */
        srl_buf_printf(&job->zone_step, "seconds_add(convert_tz(@, '+00:00', '%s'), 0)",
                       job->layout.options.timezone);
    }
    srl_buf_text(&job->zone_step);
}

bool srl_routine_must_fill(const srl_layout *layout, const srl_column *column)
{
    return !layout->options.partial_update && column->generated_from == NULL &&
           !srl_index_find(&layout->index, srl_span_of(column->name), &(size_t){0}) &&
           srl_schema_generates_from(&layout->schema, column->name);
}

/* The server would draw one UUID for the column, and another for the generated column. */
static srload_status refuse_uuid_defaults(const srl_layout *layout, srload_error **err)
{
    for (size_t i = 0; i < layout->schema.count; i++) {
        const srl_column *column = &layout->schema.columns[i];
        if (srl_column_has_uuid_default(column) && srl_routine_must_fill(layout, column)) {
            srload_status status = refuse(err, "a generated column reads it, and would get another "
                                               "UUID; add it to the option columns");
            srl_error_blame(err, column->name);
            return status;
        }
    }
    return SRLOAD_OK;
}

srload_status srl_routine_plan(srl_routine_job *job, const srl_span *sample, srload_error **err)
{
    const srl_layout *layout = &job->layout;
    SRL_TRY(srl_cdc_change_init(&job->sample, layout, job->config, err));
    if (sample != NULL) {
        SRL_TRY(read_sample(job, *sample, err));
    } else if (job->options.job_shape == SRL_SHAPE_UNKNOWN) {
        return srl_bad_option(err, "give a sample event, or set job_shape to flat, envelope, "
                                   "flat_with_schema or envelope_with_schema");
    }
    SRL_TRY(refuse_uuid_defaults(layout, err));
    plan_zone(job);
    job->columns = srl_alloc(layout->count, sizeof *job->columns);
    if (job->columns == NULL || job->zone_step.failed) {
        return srl_fail_nomem(err);
    }
    for (size_t i = 0; i < layout->count; i++) {
        srload_status status = plan_column(job, i, err);
        if (status != SRLOAD_OK) {
            srl_error_blame(err, layout->fields[i].name.data);
            return status;
        }
    }
    SRL_TRY(find_source_name(find_member(job, SIZE_MAX, SRL_ROLE_DELETED_MARKER), "__deleted",
                             &job->deleted_marker, err));
    return find_source_name(find_member(job, SIZE_MAX, SRL_ROLE_OP_MARKER), SRL_OP_NAME,
                            &job->op_marker, err);
}
