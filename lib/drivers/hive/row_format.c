#include "drivers/hive/row_format.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/delimited.h"
#include "drivers/hive/partition.h"
#include "drivers/hive/row_plan.h"
#include "drivers/hive/value.h"
#include "format/standard_json.h"
#include "value/json_value.h"

/* ---- Planning ---- */

static srload_status open_format(srl_format *format, const srload_config *config,
                                 srload_error **err)
{
    srl_hive_row_plan *self = format->state = srl_alloc(1, sizeof *self);
    return self != NULL ? srl_hive_options_read(&self->options, config, err) : srl_fail_nomem(err);
}

static void close_format(srl_format *format)
{
    srl_hive_row_plan *self = format->state;
    if (self != NULL) {
        srl_hive_options_free(&self->options);
        srl_free(self->columns);
        srl_free(self->partition_columns);
        srl_free(self);
    }
    format->state = NULL;
}

static bool is_integer(const srl_type *type)
{
    return type->kind >= SRL_TINYINT && type->kind <= SRL_BIGINT;
}

static bool is_in_table(const srl_hive_row_plan *self, const srl_field *field)
{
    const srl_column *found = srl_schema_find(self->table, field->name.data);
    return found != NULL && (found->type.kind == field->type->kind ||
                             (is_integer(&found->type) && is_integer(field->type)));
}

static srload_status plan_columns(srl_hive_row_plan *self, const srl_layout *layout,
                                  srload_error **err)
{
    const srl_schema *table = self->table;
    const srl_names *names = &self->options.partition_names;
    self->columns = srl_alloc(table->count, sizeof *self->columns);
    self->partition_columns = srl_alloc(names->count, sizeof *self->partition_columns);
    if (self->columns == NULL || self->partition_columns == NULL) {
        return srl_fail_nomem(err);
    }
    for (size_t i = 0; i < table->count; i++) {
        size_t field;
        bool has_field =
            srl_index_find(&layout->index, srl_span_of(table->columns[i].name), &field);
        self->columns[i] = (srl_hive_row_column){.definition = &table->columns[i],
                                                 .field = has_field ? field : NO_FIELD};
    }
    for (size_t i = 0; i < names->count; i++) {
        srl_column *found;
        SRL_TRY(srl_schema_require(table, "partition_by", names->items[i], &found, err));
        self->partition_columns[i] = (size_t)(found - table->columns);
        self->columns[self->partition_columns[i]].is_partition = true;
    }
    while (self->first_in_line + 1 < table->count &&
           self->columns[self->first_in_line].is_partition) {
        self->first_in_line++;
    }
    for (size_t i = 0; i < layout->count; i++) {
        self->has_lost_fields |= !is_in_table(self, &layout->fields[i]);
    }
    return SRLOAD_OK;
}

/*
 * The fast path writes the fields in the layout's order, which must then be the table's. It does
 * not look at the text of a number, a time or a boolean, which must therefore never hold a special
 * byte or equal the text for null. Nor does it look for a byte order mark in that text.
 */
static bool suits_fast_path(const srl_hive_row_plan *self, const srl_layout *layout)
{
    const srl_hive_serde *serde = &self->options.serde;
    bool suits =
        self->table == &layout->schema && layout->count == self->table->count &&
        serde->null.size < sizeof(srl_fast_syntax){0}.null &&
        (serde->null.size == 0 || strchr("0123456789-tf\xEF", serde->null.data[0]) == NULL);
    for (const char *byte = "+-.: "; *byte != '\0'; byte++) {
        suits &= serde->special_from[(uint8_t)*byte] > 0;
    }
    for (size_t i = 0; suits && i < layout->count; i++) {
        suits = self->columns[i].field == i;
    }
    return suits;
}

static srload_status plan_fast_path(srl_format *format, srload_error **err)
{
    const srl_hive_row_plan *self = format->state;
    const srl_hive_serde *serde = &self->options.serde;
    srl_fast_path *fast = &format->fast_path;
    srl_fast_syntax syntax = {.has_boolean_words = true,
                              .has_space_in_times = true,
                              .ending = srl_span_of("\n"),
                              .separator = {serde->separators, 1},
                              .special_bytes = {serde->separators[0], serde->escape}};
    memcpy(syntax.null, serde->null.data, serde->null.size);
    SRL_TRY(srl_fast_path_init(fast, format->layout, &syntax, err));
    fast->fields[self->first_in_line].prefix.text.size = 0;

    /* The line must not start with a byte order mark. */
    fast->fields[self->first_in_line].stops.at_non_ascii = true;
    for (size_t i = 0; i < fast->count; i++) {
        if (self->columns[i].is_partition) {
            fast->fields[i].kind = SRL_FAST_NONE;
            fast->fields[i].takes_null = false;
        }
    }
    return SRLOAD_OK;
}

static srload_status plan_for_table(srl_format *format, const srl_schema *table, srload_error **err)
{
    srl_hive_row_plan *self = format->state;
    self->table = table;
    if (table->format_options.count > 0) {
        srl_hive_options_free(&self->options);
        self->options = (srl_hive_options){0};
        SRL_TRY(srl_hive_options_read(&self->options, &table->format_options, err));
    }
    SRL_TRY(plan_columns(self, format->layout, err));
    return suits_fast_path(self, format->layout) ? plan_fast_path(format, err) : SRLOAD_OK;
}

static srload_status plan_format(srl_format *format, srload_error **err)
{
    if (format->layout->schema.count == 0) {
        /* A dry run may know only the columns' names, from which no line can be made. */
        close_format(format);
        SRL_TRY(srl_format_open(format, &srl_standard_json_format, &(srload_config){0}, err));
        return format->ops->plan(format, err);
    }
    return plan_for_table(format, &format->layout->schema, err);
}

static srload_status plan_conversion(srl_format *format, srload_error **err)
{
    return plan_for_table(format, format->destination, err);
}

/* ---- Writing ---- */

/* This is the encoder's state, which holds each field of a row that is given as JSON. */
typedef struct json_fields {
    srl_json_token *tokens;
    srload_value *values; /* The fast path reads these. It declines one that is absent. */
} json_fields;

static srload_status open_encoder(srl_encoder *encoder, srload_error **err)
{
    size_t count = encoder->format->layout->count;
    json_fields *fields = encoder->state = srl_alloc(1, sizeof *fields);
    if (fields == NULL) {
        return srl_fail_nomem(err);
    }
    fields->tokens = srl_alloc(count, sizeof *fields->tokens);
    fields->values = srl_alloc(count, sizeof *fields->values);
    return fields->tokens != NULL && fields->values != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static void close_encoder(srl_encoder *encoder)
{
    json_fields *fields = encoder->state;
    srl_free(fields->tokens);
    srl_free(fields->values);
    srl_free(fields);
}

typedef struct row_writer {
    srl_encoder *encoder;
    const srl_hive_row_plan *plan;
    const srl_input_row *row; /* If this is NULL, the values are the encoder's tokens. */
    srl_hive_value_writer values;
    srl_buf *extra; /* It gathers BITMAP and NESTED, and stays empty if the row needs neither. */
} row_writer;

static row_writer begin_row(srl_encoder *encoder, const srl_input_row *row)
{
    const srl_hive_row_plan *self = encoder->format->state;
    srl_buf_reset(&encoder->spare[1]);
    return (row_writer){encoder, self, row,
                        .values = {&self->options.serde, &encoder->format->layout->rules,
                                   &encoder->row, &encoder->strings, &encoder->spare[0],
                                   .has_checked_parts = row != NULL},
                        .extra = &encoder->spare[1]};
}

/* Records what the line cannot tell about a field: that it was left out, or its nested JSON. */
static void put_extra(const row_writer *self, size_t field, const srl_checked *value)
{
    srl_buf *extra = self->extra;
    size_t size = bitmap_bytes(self->encoder->format->layout);
    if (extra->size == 0) {
        if (srl_buf_room(extra, size) == NULL) {
            return;
        }
        memset(extra->data, 0, size);
        extra->size = size;
    }
    if (value->presence == SRL_LEFT_OUT) {
        ((uint8_t *)extra->data)[field / 8] |= (uint8_t)(1U << field % 8);
    } else {
        srl_buf_put_span(extra, value->cell.text);
        srl_buf_put_char(extra, '\n');
    }
}

/* Nothing has checked a value in JSON against this table, not even for being there. */
static srload_status check_token(const row_writer *self, const srl_hive_row_column *each,
                                 srl_checked *value, srload_error **err)
{
    static const srl_json_token absent = {.kind = SRL_JSON_NULL, .text = {"", 0}};
    const json_fields *fields = self->encoder->state;
    const srl_json_token *token = each->field != NO_FIELD ? &fields->tokens[each->field] : &absent;
    const srl_column *definition = each->definition;
    if (token->text.size == 0 && definition->default_kind != SRL_DEFAULT_NONE) {
        return srl_refuse(err, "absent",
                          "a raw row gets no DEFAULT, nor does one from before the column");
    }
    if (token->kind == SRL_JSON_NULL) {
        return definition->nullability == SRL_NOT_NULL
                   ? srl_refuse(err, "not_null", "it cannot be null")
                   : SRLOAD_OK;
    }
    value->presence = SRL_HAS_CELL;
    value->cell.text = token->text;
    return srl_type_is_nested(&definition->type)
               ? SRLOAD_OK
               : srl_json_cell(token, &definition->type, self->values.rules, self->values.strings,
                               &value->cell, err);
}

static srload_status check_column(const row_writer *self, const srl_hive_row_column *each,
                                  srl_checked *value, srload_error **err)
{
    value->presence = SRL_IS_NULL;
    if (self->row == NULL) {
        return check_token(self, each, value, err);
    }
    if (each->field != NO_FIELD) {
        SRL_TRY(srl_check_field(self->encoder, self->row, each->field, value, err));
    }
    if (value->presence == SRL_LEFT_OUT ||
        (value->presence == SRL_HAS_CELL && value->cell.kind == SRL_CELL_JSON)) {
        put_extra(self, each->field, value);
    }
    return SRLOAD_OK;
}

static srload_status put_in_line(const row_writer *self, size_t index, srload_error **err)
{
    const srl_hive_row_column *each = &self->plan->columns[index];
    const srl_format *format = self->encoder->format;
    srl_checked value;
    SRL_TRY(check_column(self, each, &value, err));
    if (index != self->plan->first_in_line) {
        srl_buf_put_char(self->values.out, self->values.serde->separators[0]);
    }
    SRL_TRY(srl_hive_put_value(&self->values, &each->definition->type,
                               value.presence == SRL_HAS_CELL ? &value.cell : NULL, err));
    return self->values.out->size <= format->row_max_bytes ? SRLOAD_OK
                                                           : srl_refuse_large_row(format, err);
}

static srload_status put_in_partition(const row_writer *self, size_t index, size_t start,
                                      srload_error **err)
{
    const srl_hive_row_column *each = &self->plan->columns[index];
    srl_checked value;
    SRL_TRY(check_column(self, each, &value, err));
    srl_span text = value.presence == SRL_HAS_CELL
                        ? srl_hive_spell(&self->values, &each->definition->type, &value.cell)
                        : srl_span_of("");
    return srl_hive_put_partition_step(each->definition->name, text, start, self->values.out, err);
}

/* Passes a status on, and names the column if it is a refusal. */
static srload_status blame(const row_writer *self, size_t index, srload_status status,
                           srload_error **err)
{
    if (status != SRLOAD_OK) {
        srl_error_blame(err, self->plan->columns[index].definition->name);
    }
    return status;
}

/* Writes LINE and PARTITION. The fast path has written the columns before `first`. */
SRL_FLAT static srload_status put_columns(const row_writer *self, const srload_value *values,
                                          size_t first, srload_error **err)
{
    const srl_hive_row_plan *table = self->plan;
    srl_buf *out = self->values.out;
    for (size_t i = first; i < table->table->count;) {
        if (!table->columns[i].is_partition) {
            SRL_TRY(blame(self, i, put_in_line(self, i, err), err));
        }
        i++;
        if (i < table->table->count) {
            i = srl_take_fast_path(self->encoder, i, values);
        }
    }
    if (srl_span_without_bom(srl_buf_span(out)).size < out->size) {
        return blame(self, table->first_in_line,
                     srl_refuse(err, "not_representable",
                                "Hadoop would drop a byte order mark that starts a file"),
                     err);
    }
    srl_buf_put_char(out, '\n');
    size_t start = out->size;
    for (size_t i = 0; i < table->options.partition_names.count; i++) {
        size_t index = table->partition_columns[i];
        SRL_TRY(blame(self, index, put_in_partition(self, index, start, err), err));
    }
    return SRLOAD_OK;
}

static void end_with_extra(srl_buf *out, char tag, srl_span extra)
{
    srl_buf_put(out, (char[]){'\n', tag}, 2);
    srl_buf_put_span(out, extra);
}

static srload_status write_row(srl_encoder *encoder, const srl_input_row *row, srload_error **err)
{
    row_writer self = begin_row(encoder, row);
    SRL_TRY(put_columns(&self, row->values, row->first_field, err));
    if (self.extra->size > 0) {
        end_with_extra(&encoder->row, VALUES_TAG, srl_buf_span(self.extra));
    }
    encoder->row.failed |= self.extra->failed;
    return SRLOAD_OK;
}

/* Returns the token's value if that needs no scratch, and otherwise an absent value. */
static srload_value plain_value_of(const srl_json_token *token, const srl_type *type)
{
    return token->text.size == 0 || token->has_escapes ? srload_absent()
                                                       : srl_json_value(token, type, NULL);
}

srload_status srl_hive_convert_json(srl_encoder *encoder, srl_span json, srload_error **err)
{
    const srl_layout *layout = encoder->format->layout;
    const json_fields *fields = encoder->state;
    srl_json_token *tokens = fields->tokens;
    row_writer self = begin_row(encoder, NULL);
    SRL_TRY(srl_row_values(layout, json, tokens, &(bool){false}, err));
    for (size_t i = 0; self.plan->has_lost_fields && i < layout->count; i++) {
        if (tokens[i].kind != SRL_JSON_NULL && !is_in_table(self.plan, &layout->fields[i])) {
            srload_status status = srl_refuse(
                err, "bad_rows",
                "where the row goes, the table has no such column, or has another type for it");
            srl_error_blame(err, layout->fields[i].name.data);
            return status;
        }
    }
    for (size_t i = 0; i < layout->count; i++) {
        fields->values[i] = plain_value_of(&tokens[i], layout->fields[i].type);
    }
    return put_columns(&self, fields->values, srl_take_fast_path(encoder, 0, fields->values), err);
}

/* The conversion parses the row strictly, so the usual check is needed only to word a refusal. */
static srload_status take_raw(srl_encoder *encoder, srl_span row, srload_error **err)
{
    if (memchr(row.data, '\n', row.size) != NULL ||
        srl_hive_convert_json(encoder, row, NULL) != SRLOAD_OK) {
        srl_buf_reset(&encoder->row);
        SRL_TRY(srl_check_standard_raw_row(encoder, row, err));
        SRL_TRY(srl_hive_convert_json(encoder, row, err));
    }
    end_with_extra(&encoder->row, RAW_TAG, row);
    return SRLOAD_OK;
}

/* Each has the columns' names. */
void srl_hive_put_skipped_lines(const srl_format *format, bool is_footer, srl_buf *out)
{
    const srl_hive_row_plan *self = format->state;
    const srl_hive_serde *serde = &self->options.serde;
    for (int64_t left = is_footer ? serde->footer_lines : serde->header_lines; left > 0; left--) {
        for (size_t i = 0; i < self->table->count; i++) {
            if (!self->columns[i].is_partition) {
                srl_buf_put(out, serde->separators, i != self->first_in_line);
                srl_buf_put_text(out, self->columns[i].definition->name);
            }
        }
        srl_buf_put_char(out, '\n');
    }
}

const srl_row_format srl_hive_row_format = {
    .name = "hive_text",
    .dialect = &srl_standard_dialect,
    .option_tables =
        (const srl_option_table *const[]){&srl_hive_option_table, &srl_format_option_table, NULL},
    .converts_raw_rows = true,
    .open = open_format,
    .plan = plan_format,
    .close = close_format,
    .open_encoder = open_encoder,
    .close_encoder = close_encoder,
    .write_row = write_row,
    .take_raw = take_raw,
    .read_json = srl_hive_read_json,
};

const srl_row_format srl_hive_conversion_format = {
    .open = open_format,
    .plan = plan_conversion,
    .close = close_format,
    .open_encoder = open_encoder,
    .close_encoder = close_encoder,
};
