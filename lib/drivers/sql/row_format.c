#include "drivers/sql/row_format.h"

#include "base/text/codec.h"
#include "drivers/common/rows.h"
#include "drivers/common/text_row.h"
#include "drivers/sql/db.h"
#include "format/decoder.h"
#include "format/standard_json.h"

/* ---- Reading --------------------------------------------------------------------------------- */

bool srl_db_is_plain_line(srl_span line)
{
    const char *last = line.data + line.size - 1;
    for (const char *at = line.data; at < last && (at = memchr(at, '\\', (size_t)(last - at)));
         at += 2) {
        if (at[1] == 'X' || at[1] == 'D' || at[1] == 'J') {
            return false;
        }
    }
    return true;
}

/* Takes the mark of a delete, and the line feed, off a line. */
static bool open_line(srl_span *line)
{
    size_t mark_size = srl_db_has_mark(*line, 'X') ? 2 : 0;
    *line = (srl_span){line->data + mark_size, line->size - mark_size - 1};
    return mark_size > 0;
}

static srl_span take_field(srl_span *rest)
{
    const char *tab = memchr(rest->data, '\t', rest->size);
    srl_span field = {rest->data, tab != NULL ? (size_t)(tab - rest->data) : rest->size};
    size_t taken = field.size + (tab != NULL);
    *rest = (srl_span){rest->data + taken, rest->size - taken};
    return field;
}

bool srl_db_split_line(srl_span line, srl_span *fields, size_t count)
{
    bool is_delete = open_line(&line);
    for (size_t i = 0; i < count; i++) {
        fields[i] = take_field(&line);
    }
    return is_delete;
}

static srl_span unescape(srl_span text, srl_buf *scratch)
{
    if (memchr(text.data, '\\', text.size) == NULL) {
        return text;
    }
    srl_db_put_unescaped(scratch, text);
    return srl_buf_span(scratch);
}

/* Returns the JSON of a field that has the mark \J. */
static srl_span marked_json(srl_span field)
{
    const char *end = memchr(field.data, '\r', field.size);
    return (srl_span){field.data + 2, (end != NULL ? (size_t)(end - field.data) : field.size) - 2};
}

srl_db_value srl_db_read_field(const srl_type *type, srl_span field, srl_buf *scratch)
{
    if (srl_db_has_mark(field, 'N') || srl_db_is_absent(field)) {
        return (srl_db_value){SRL_DB_NULL, {"", 0}};
    }
    if (!srl_db_has_mark(field, 'J')) {
        return (srl_db_value){srl_db_kind_of(type, SRL_JSON_STRING), unescape(field, scratch)};
    }
    srl_span json = marked_json(field);
    size_t skipped = 2 + json.size + 1;
    return (srl_db_value){
        srl_db_kind_of(type, srl_json_token_of(json).kind),
        skipped > field.size
            ? json
            : unescape((srl_span){field.data + skipped, field.size - skipped}, scratch)};
}

void srl_db_put_field_json(srl_buf *out, const srl_type *type, srl_span field, srl_buf *scratch)
{
    scratch->size = 0;
    if (srl_db_has_mark(field, 'J')) {
        srl_buf_put_span(out, marked_json(field));
        return;
    }
    srl_db_value value = srl_db_read_field(type, field, scratch);
    if (value.kind == SRL_DB_NULL) {
        srl_buf_put_text(out, "null");
    } else if (value.kind == SRL_DB_BYTES) {
        srl_buf_put_char(out, '"');
        srl_put_base64(out, value.text);
        srl_buf_put_char(out, '"');
    } else if (srl_is_bare_in_json(type, value.text)) {
        srl_buf_put_span(out, value.text);
    } else {
        srl_json_put_string(out, value.text);
    }
    out->failed |= scratch->failed;
}

static void read_json(srl_decoder *decoder, srl_span row, srl_buf *out)
{
    if (!srl_db_is_line(row)) {
        srl_buf_put_span(out, row);
        return;
    }
    const srl_layout *layout = decoder->format->layout;
    bool is_delete = open_line(&row);
    size_t start = out->size;
    for (const srl_field *field = layout->fields; field < layout->fields + layout->count; field++) {
        srl_span stored = take_field(&row);
        if (!srl_db_is_absent(stored)) {
            srl_put_member_name(out, start, field->name);
            srl_db_put_field_json(out, field->type, stored, &decoder->scratch);
        }
    }
    srl_end_row_object(out, start, is_delete);
}

/* Gives the fields as they are stored. Returns false at one that needs any conversion. */
static bool read_plain_values(srl_decoder *decoder, srl_span line)
{
    const srl_layout *layout = decoder->format->layout;
    decoder->is_delete = open_line(&line);
    for (size_t i = 0; i < layout->count; i++) {
        srl_span field = take_field(&line);
        srl_type_kind kind = layout->fields[i].type->kind;
        if (srl_db_has_mark(field, 'N')) {
            decoder->values[i] = srload_null();
        } else if (kind < SRL_JSON && kind != SRL_VARBINARY &&
                   memchr(field.data, '\\', field.size) == NULL) {
            decoder->values[i] = srload_text(field.data, field.size);
        } else if (!srl_db_is_absent(field)) {
            return false;
        }
    }
    return true;
}

/* With the option `schema`, delivery reads every row, so the usual row should not need JSON. */
static void read_values(srl_decoder *decoder, srl_span row)
{
    if (!srl_db_is_line(row) || !read_plain_values(decoder, row)) {
        read_json(decoder, row, &decoder->converted);
        srl_read_json_values(decoder, srl_buf_span(&decoder->converted));
    }
}

/* ---- Writing --------------------------------------------------------------------------------- */

srload_status srl_db_check_missing(bool is_key, bool needs_default, srload_error **err)
{
    if (is_key) {
        return srl_refuse(err, "bad_rows", "it is a key, and has no value");
    }
    return needs_default
               ? srl_refuse(err, "bad_rows", "it is absent, and a marker cannot stand for DEFAULT")
               : SRLOAD_OK;
}

/* Only a column that was read from the catalogue is known here to have a default. */
static srload_status check_missing(const srl_db *db, const srl_field *field, bool is_absent,
                                   srload_error **err)
{
    return srl_db_check_missing(field->is_key && db->is_keyed,
                                is_absent && db->statement != NULL && field->column != NULL &&
                                    field->column->default_kind == SRL_DEFAULT_BY_STORE,
                                err);
}

/* Writes an array, or a value of unknown type, whose text alone would not give its JSON back. */
static srload_status write_with_json(srl_encoder *encoder, const srl_type *type, srl_span json,
                                     srload_error **err)
{
    const srl_db *db = encoder->format->destination;
    srl_json_token token = srl_json_token_of(json);
    srl_db_value value;
    srl_buf_reset(&encoder->spare[1]);

    /* So far, only the elements of an array's first dimension have been checked. */
    bool may_be_deeper = memchr(json.data + 1, '[', json.size - 1) != NULL;
    const srl_rules *rules = may_be_deeper ? &encoder->format->layout->rules : NULL;
    SRL_TRY(srl_db_convert(&(srl_db_target){type, db->family, rules}, &token, &encoder->spare[1],
                           &value, err));
    srl_buf_put_text(&encoder->row, "\\J");
    srl_buf_put_span(&encoder->row, json);
    if (value.text.data != json.data) {
        srl_buf_put_char(&encoder->row, '\r');
        srl_db_put_escaped(&encoder->row, value.text);
    }
    return SRLOAD_OK;
}

static srload_status write_cell(srl_encoder *encoder, const srl_type *type, srl_checked *value,
                                srload_error **err)
{
    const srl_db *db = encoder->format->destination;
    srl_cell *cell = &value->cell;
    if (cell->kind == SRL_CELL_TEXT) {
        SRL_TRY(srl_db_check_nul(db->family, cell->text, err));
    } else if (type->kind == SRL_ANY || type->kind == SRL_ARRAY) {
        srl_buf *json = &encoder->spare[0];
        srl_buf_reset(json);
        SRL_TRY(srl_put_standard_value(json, encoder->format, type, value, err));
        return json->failed ? srl_fail_nomem(err)
                            : write_with_json(encoder, type, srl_buf_span(json), err);
    }
    srl_db_put_escaped(&encoder->row, srl_checked_text(value));
    return SRLOAD_OK;
}

static srload_status write_field(srl_encoder *encoder, const srl_input_row *row, size_t index,
                                 srload_error **err)
{
    const srl_field *field = &encoder->format->layout->fields[index];
    srl_checked value;
    SRL_TRY(srl_check_field(encoder, row, index, &value, err));
    srl_buf_put(&encoder->row, "\t", index > 0);
    if (value.presence == SRL_HAS_CELL) {
        return write_cell(encoder, field->type, &value, err);
    }
    bool is_absent = value.presence == SRL_LEFT_OUT;
    srl_buf_put_text(&encoder->row, is_absent ? "\\D" : "\\N");
    return check_missing(encoder->format->destination, field, is_absent, err);
}

static srload_status write_row(srl_encoder *encoder, const srl_input_row *row, srload_error **err)
{
    srl_buf_put_text(&encoder->row, row->is_delete ? "\\X" : "");
    SRL_TRY(srl_encode_fields(encoder, row, write_field, err));
    srl_buf_put_char(&encoder->row, '\n');
    return SRLOAD_OK;
}

/*
 * The option `schema` may declare a type narrower than the table's. A raw value need only suit the
 * table's, so then the sender is the first that can check it.
 */
static srload_status check_raw_value(srl_encoder *encoder, const srl_field *field,
                                     const srl_json_token *token, srload_error **err)
{
    const srl_db *db = encoder->format->destination;
    const srl_layout *layout = encoder->format->layout;
    if (token->kind == SRL_JSON_NULL) {
        return check_missing(db, field, token->text.size == 0, err);
    }
    srl_db_target target = {field->type, db->family,
                            layout->options.schema == NULL ? &layout->rules : NULL};
    srl_buf_reset(&encoder->spare[1]);
    return srl_db_convert(&target, token, &encoder->spare[1], &(srl_db_value){0}, err);
}

/* A raw row is stored as it is, since it must be handed back as it was given. */
static srload_status take_raw(srl_encoder *encoder, srl_span row, srload_error **err)
{
    const srl_layout *layout = encoder->format->layout;
    SRL_TRY(srl_check_standard_raw_row(encoder, row, err));
    srl_buf_reset(&encoder->spare[2]);
    srl_json_token *tokens =
        (srl_json_token *)srl_buf_room(&encoder->spare[2], layout->count * sizeof *tokens);
    bool is_delete;
    SRL_TRY(tokens != NULL ? srl_row_values(layout, row, tokens, &is_delete, err)
                           : srl_fail_nomem(err));
    for (size_t i = 0; i < layout->count; i++) {
        const srl_field *field = &layout->fields[i];
        srload_status status = is_delete && !field->is_key
                                   ? SRLOAD_OK
                                   : check_raw_value(encoder, field, &tokens[i], err);
        if (status != SRLOAD_OK) {
            srl_error_blame(err, field->name.data);
            return status;
        }
    }
    return SRLOAD_OK;
}

/* This is the check that the sender makes of such a value. */
static bool fits_limits(srl_encoder *encoder, const srl_type *type, srl_span text)
{
    const srl_db *db = encoder->format->destination;
    srl_db_target target = {type, db->family, &encoder->format->layout->rules};
    srl_db_value value = {SRL_DB_TEXT, text};
    srl_json_token array = srl_json_token_of(text);
    srl_buf *scratch = &encoder->spare[1];
    srl_buf_reset(scratch);
    return (type->kind == SRL_ARRAY ? srl_db_convert(&target, &array, scratch, &value, NULL)
                                    : srl_db_recheck(&target, scratch, &value, NULL)) == SRLOAD_OK;
}

static srload_status plan(srl_format *format, srload_error **err)
{
    const srl_layout *layout = format->layout;
    const srl_fast_syntax syntax = {.has_boolean_words = true,
                                    .ending = srl_span_of("\n"),
                                    .separator = srl_span_of("\t"),
                                    .null = "\\N",
                                    .special_bytes = {'\t', '\\'}};
    SRL_TRY(srl_fast_path_init(&format->fast_path, layout, &syntax, err));
    for (size_t i = 0; i < layout->count; i++) {
        format->fast_path.fields[i].takes_null &= !layout->fields[i].is_key;
    }
    return SRLOAD_OK;
}

/* The format has no options, and no framing, since a line has its own line feed. */
static srload_status open_format(srl_format *format, const srload_config *config,
                                 srload_error **err)
{
    (void)format, (void)config, (void)err;
    return SRLOAD_OK;
}

const srl_row_format srl_db_row_format = {
    .name = "sql_text",
    .dialect = &srl_rechecking_dialect,
    .open = open_format,
    .plan = plan,
    .write_row = write_row,
    .write_delete = write_row,
    .take_raw = take_raw,
    .read_json = read_json,
    .read_values = read_values,
    .fits_limits = fits_limits,
};
