/* Plans Stream Load's rows, and judges rows that it did not write just now: raw and stored ones. */
#include "drivers/starrocks/row_format.h"

#include "base/alloc.h"
#include "base/text/json.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "drivers/starrocks/schema.h"
#include "schema/sql.h"

/* This is the default of the BE's streaming_load_max_batch_size_mb. */
static const size_t json_body_max_bytes = (size_t)100 << 20;

/* No user can set this option. It marks the CSV that the sink has chosen, also in a spool file. */
static const srl_option chosen_csv_option = {SRL_OPTION(srl_stream_load, stands_for_json, BOOL),
                                             .fallback = "false"};
static const srl_option_table chosen_csv_table = {.options = &chosen_csv_option, .count = 1};

static srload_status parse_delimiter(const char *option, const char *text, char *storage,
                                     srl_span *delimiter, srload_error **err)
{
    SRL_TRY(srl_delimiter_parse(option, text, storage, delimiter, err));
    if (storage[0] != '\0' && strchr("\\N01", storage[0]) != NULL) {
        return srl_bad_option(err,
                              "%s cannot start with a backslash, N, 0 or 1, which spell NULL "
                              "and the kind of change",
                              option);
    }
    return SRLOAD_OK;
}

static srload_value filler_for(const srl_field *field)
{
    bool may_be_null = field->column == NULL || field->column->nullability == SRL_NULLABLE;
    if (may_be_null && !field->feeds_expression) {
        return srload_null();
    }
    switch (field->type->kind) {
    case SRL_ANY:
        return field->feeds_expression ? srload_int(0) : srload_null();
    case SRL_VARBINARY:
        return srload_cstr("");
    case SRL_DATE:
    case SRL_DATETIME:
        return srload_date(0);
    case SRL_ARRAY:
        return srload_cstr("[]");
    case SRL_JSON:
    case SRL_MAP:
    case SRL_STRUCT:
        return srload_cstr("{}");
    default:
        return srload_int(0);
    }
}

static bool may_start_in_scalar(srl_span delimiter)
{
    char first[] = {delimiter.data[0], '\0'};
    return first[0] != '\0' && srl_text_is_made_of(first, " +-.:_");
}

static srload_status open_csv(srl_format *format, const srl_format_options *options,
                              srload_error **err)
{
    srl_stream_load *self = format->state;
    SRL_TRY(parse_delimiter("column_separator", options->column_separator, self->delimiter_bytes[0],
                            &self->separator, err));
    SRL_TRY(parse_delimiter("row_delimiter", options->row_delimiter, self->delimiter_bytes[1],
                            &format->row_end, err));
    for (size_t i = 0; i < self->separator.size; i++) {
        if (memchr(format->row_end.data, self->separator.data[i], format->row_end.size) != NULL) {
            return srl_bad_option(err, "column_separator and row_delimiter may share no byte");
        }
    }
    format->closing = format->row_end;
    self->is_csv = true;
    self->nested_syntax = &srl_stream_load_csv_syntax;
    self->scalars_may_clash =
        may_start_in_scalar(self->separator) || may_start_in_scalar(format->row_end);
    return SRLOAD_OK;
}

static srload_status open_format(srl_format *format, const srload_config *config,
                                 srload_error **err)
{
    srl_format_options options = {0};
    SRL_TRY(srl_options_read(&srl_format_option_table, config, &options, err));
    srl_stream_load *self = format->state = srl_alloc(1, sizeof *self);
    if (self == NULL) {
        return srl_fail_nomem(err);
    }

    SRL_TRY(srl_options_read(&chosen_csv_table, config, self, err));
    self->may_choose_csv = srl_config_get(config, "format") == NULL;

    /* The expression that replaces the marker would turn a raw row's bad value into NULL. */
    format->exclusive_traits = SRL_ROW_IS_RAW | SRL_ROW_HAS_DEFAULT_MARKER;
    if (options.format != SRL_FORMAT_JSON) {
        return open_csv(format, &options, err);
    }
    format->opening = srl_span_of("[");
    format->row_end = self->separator = srl_span_of(",");
    format->closing = srl_span_of("]");
    format->body_max_bytes = json_body_max_bytes;
    self->nested_syntax = &srl_stream_load_json_syntax;
    return SRLOAD_OK;
}

static const char *find_cast_reason(const srl_stream_load *self, const srl_field *field,
                                    const srl_layout *layout)
{
    if (field->feeds_expression) {
        return "an expression reads the column";
    }

    /* The load's headers avoid the cast of a JSON or nested value for a generated column. */
    if (field->type->kind == SRL_JSON || srl_type_is_nested(field->type)) {
        return NULL;
    }
    if (srl_schema_generates_from(&layout->schema, field->name.data)) {
        return "a generated column reads this one";
    }

    /*
     * Where a cast fails, the server rejects a JSON row but stores NULL for a CSV one. A column can
     * gain a reader at any time, so the sink's own choice of CSV never takes that risk.
     */
    return self->stands_for_json || (self->is_csv && srl_may_have_unknown_generated(layout))
               ? "a generated column may read this one; use format=json"
               : NULL;
}

static srload_status plan_field(srl_format *format, size_t index, srload_error **err)
{
    srl_stream_load *self = format->state;
    const srl_layout *layout = format->layout;
    const srl_field *field = &layout->fields[index];
    if (self->is_csv && srl_type_holds(field->type, SRL_STRUCT)) {
        return srl_refuse_column(field, "CSV cannot carry a STRUCT; use format=json", err);
    }
    srl_stream_load_field *own = &self->fields[index];
    own->filler = filler_for(field);
    own->cast_reason = find_cast_reason(self, field, layout);
    for (size_t i = 0; i < layout->mapping_count; i++) {
        own->feeds_bitmap |=
            srl_sql_is_call(layout->mappings[i].expression, "to_bitmap", field->name.data);
    }
    if (field->absent_expression != NULL && srl_column_has_uuid_default(field->column)) {
        own->absent_uuid = srl_uuid_form_of(field->absent_expression);
        self->draws_uuids = true;
    }

    /* The fast path does not know these rules, nor that a text may be the marker. */
    srl_fast_field *fast = &format->fast_path.fields[index];
    if (own->feeds_bitmap || self->scalars_may_clash ||
        (fast->kind == SRL_FAST_TEXT && field->absent_expression != NULL)) {
        fast->kind = SRL_FAST_NONE;
    }
    return srl_type_is_nested(field->type) && field->feeds_expression
               ? srl_refuse_column(field,
                                   "an expression reads it, so the server would take it as text "
                                   "and cast it unchecked",
                                   err)
               : SRLOAD_OK;
}

/* Under enable_upsert_delete, every row ends with the kind of its change. */
static void put_ending(srl_buf *out, const srl_format *format, bool is_delete)
{
    const srl_stream_load *self = format->state;
    if (format->layout->options.enable_upsert_delete) {
        srl_buf_put_span(out, self->separator);
        srl_buf_put_text(out, self->is_csv ? "" : "\"" SRL_OP_NAME "\":");
        srl_buf_put_char(out, is_delete ? '1' : '0');
    }
    srl_buf_put_text(out, self->is_csv ? "" : "}");
}

static srload_status plan_fast_path(srl_format *format, srload_error **err)
{
    const srl_stream_load *self = format->state;
    srl_buf ending = {0};
    put_ending(&ending, format, false);

    /* No release of the server takes a number through a double if it comes as a string. */
    srl_fast_syntax syntax = {.is_json = !self->is_csv,
                              .quotes_long_numbers = true,
                              .reads_reals_exactly = true,
                              .takes_controls = true,
                              .ending = srl_buf_span(&ending),
                              .separator = self->separator,
                              .null = SRL_CSV_NULL,
                              .special_bytes = {self->separator.data[0], format->row_end.data[0]}};
    srload_status status =
        ending.failed ? srl_fail_nomem(err)
                      : srl_fast_path_init(&format->fast_path, format->layout, &syntax, err);
    srl_buf_free(&ending);
    return status;
}

static srload_status plan(srl_format *format, srload_error **err)
{
    srl_stream_load *self = format->state;
    self->fields = srl_alloc(format->layout->count, sizeof *self->fields);
    put_ending(&self->delete_ending, format, true);
    if (self->fields == NULL || self->delete_ending.failed) {
        return srl_fail_nomem(err);
    }
    SRL_TRY(plan_fast_path(format, err));
    for (size_t i = 0; i < format->layout->count; i++) {
        SRL_TRY(plan_field(format, i, err));
    }
    return SRLOAD_OK;
}

/*
 * Whether the server gets the same from CSV as from JSON, for each value that the CSV writer takes.
 * Where the type is not known, neither is what the server makes of the text. A key that only JSON
 * refuses would be refused at some times and not at others. Releases before 2.4 lose the last
 * digits of a real in CSV, and nothing tells those from the others before 3.2.
 */
static bool is_exact_in_csv(const srl_type *type, bool is_recent_server)
{
    if (type->kind == SRL_FLOAT || type->kind == SRL_DOUBLE) {
        return is_recent_server;
    }
    bool is_exact = type->kind != SRL_ANY && type->kind != SRL_STRUCT && type->kind != SRL_JSON &&
                    !type->limits.refuses_backslash;
    for (size_t i = 0; is_exact && i < type->child_count; i++) {
        is_exact = is_exact_in_csv(&type->children[i], is_recent_server);
    }
    return is_exact;
}

/* Under these options the rows of a batch share an outcome, and a change of format ends a batch. */
static bool judges_rows_together(const srl_starrocks *starrocks)
{
    const srl_driver_settings *settings = &starrocks->web.settings;
    return settings->is_transactional || settings->fails_whole_batches ||
           starrocks->has_filter_ratio;
}

static srload_status choose_csv(const srl_format *format, srload_config *options,
                                srload_error **err)
{
    const srl_layout *layout = format->layout;
    bool is_exact = srl_stream_load_of(format)->may_choose_csv && layout->count > 0 &&
                    !judges_rows_together(format->destination);
    for (size_t i = 0; is_exact && i < layout->count; i++) {
        is_exact = is_exact_in_csv(layout->fields[i].type,
                                   srl_starrocks_is_recent_schema(&layout->schema));
    }

    /* The user's delimiters are for format=csv. Hardly any text holds one of these two. */
    const char *const settings[][2] = {{"format", "csv"},
                                       {"column_separator", "\\x01"},
                                       {"row_delimiter", "\\x02"},
                                       {chosen_csv_option.key, "true"}};
    for (size_t i = 0; is_exact && i < SRL_COUNT(settings); i++) {
        SRL_TRY(srl_config_put(options, settings[i][0], settings[i][1], err));
    }
    return SRLOAD_OK;
}

static void close_format(srl_format *format)
{
    srl_stream_load *self = format->state;
    if (self != NULL) {
        srl_free(self->fields);
        srl_buf_free(&self->delete_ending);
        srl_free(self);
    }
}

static srload_status open_encoder(srl_encoder *encoder, srload_error **err)
{
    if (!srl_stream_load_of(encoder->format)->draws_uuids) {
        return SRLOAD_OK;
    }
    encoder->state = srl_alloc(1, sizeof(srl_uuid_source));
    return encoder->state != NULL ? srl_uuid_seed(encoder->state, err) : srl_fail_nomem(err);
}

static void close_encoder(srl_encoder *encoder)
{
    srl_free(encoder->state);
}

static srload_status take_raw(srl_encoder *encoder, srl_span row, srload_error **err)
{
    if (!srl_stream_load_of(encoder->format)->is_csv) {
        srl_json_token object;
        SRL_TRY(srl_json_parse(row, &object, err));
        return object.kind == SRL_JSON_OBJECT
                   ? SRLOAD_OK
                   : srl_refuse(err, "invalid_json", "a raw JSON row must be one object");
    }
    if (srl_stream_load_of(encoder->format)->stands_for_json) {
        return srl_refuse(err, "not_representable", "a raw row is JSON unless format=csv is set");
    }
    size_t valid_size = srl_utf8_valid_size(row);
    if (valid_size < row.size) {
        return srl_refuse(err, "invalid_utf8", "the row is not UTF-8 at byte %zu", valid_size);
    }
    if (row.size == 0 || srl_clashes_with(row, encoder->format->row_end)) {
        return srl_refuse(err, "not_representable", "a raw CSV row cannot %s",
                          row.size == 0 ? "be empty" : "hold the row_delimiter, even at its end");
    }
    return SRLOAD_OK;
}

static bool may_read_as_text(const srl_schema *table, const srl_field *field)
{
    return table->is_being_altered || srl_schema_generates_from(table, field->name.data);
}

/*
 * A load's headers keep views, generated columns and a schema change from spoiling some values.
 * They cannot do so for one of these that the sink did not know of.
 */
static bool may_have_altered(const srl_format *format, const srl_field *field, unsigned traits,
                             const srl_schema *was, const srl_schema *now)
{
    if (field->type->kind == SRL_JSON || srl_type_is_nested(field->type)) {
        return may_read_as_text(now, field) && !may_read_as_text(was, field);
    }
    return now->has_views && !was->has_views &&
           (field->type->kind == SRL_VARBINARY ||
            srl_layout_expression(format->layout, field->column) != NULL ||
            (field->absent_expression != NULL && (traits & SRL_ROW_HAS_DEFAULT_MARKER) != 0));
}

/* A type's limits can change by themselves, as they do when the server is upgraded. */
static bool fits_limits(srl_encoder *encoder, const srl_type *type, srl_span text)
{
    const srl_stream_load *self = encoder->format->state;
    srl_json_token value;
    if ((self->is_csv && type->kind != SRL_JSON) || text.size == 0 ||
        strchr("{[", text.data[0]) == NULL || srl_json_parse(text, &value, NULL) != SRLOAD_OK) {
        return true; /* No such limit bears on a CSV array or map, or on a lone scalar. */
    }
    srl_buf_reset(&encoder->row);
    return srl_write_nested(encoder, self->nested_syntax, type, value.text, &encoder->row, NULL) ==
           SRLOAD_OK;
}

const srl_row_format srl_stream_load_format = {
    .name = "stream_load",
    .is_in_spool_version_1 = true,
    .dialect = &srl_stream_load_dialect,
    .option_tables =
        (const srl_option_table *const[]){&srl_format_option_table, &chosen_csv_table, NULL},
    .open = open_format,
    .plan = plan,
    .close = close_format,
    .choose_compact = choose_csv,
    .open_encoder = open_encoder,
    .close_encoder = close_encoder,
    .write_row = srl_stream_load_write_row,
    .write_delete = srl_stream_load_write_delete,
    .write_field = srl_stream_load_write_field,
    .take_raw = take_raw,
    .read_json = srl_stream_load_read_json,
    .read_values = srl_stream_load_read_values,
    .may_have_altered = may_have_altered,
    .fits_limits = fits_limits,
};
