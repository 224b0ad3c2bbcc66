/* Chooses a type's check, and holds those for text, bytes and JSON. */
#include "value/check.h"

#include <math.h>

#include "base/text/codec.h"
#include "base/text/json.h"
#include "base/text/number.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "value/check_form.h"
#include "value/wrong_type.h"

static size_t count_chars(srl_span text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++) {
        count += (text.data[i] & 0xC0) != 0x80;
    }
    return count;
}

static srload_status check_length(const srl_type *type, const srl_cell *cell, srload_error **err)
{
    if (cell->text.size <= type->length || type->length == 0) {
        return SRLOAD_OK;
    }
    const char *unit = type->limits.counts_chars ? "characters" : "bytes";
    size_t size = type->limits.counts_chars ? count_chars(cell->text) : cell->text.size;
    return size <= type->length
               ? SRLOAD_OK
               : srl_refuse(err, "too_long", "%zu %s do not fit %s(%u), which counts %s", size,
                            unit, srl_type_kind_name(type->kind), (unsigned)type->length, unit);
}

static srload_status check_json(const srl_type *type, const srload_value *value,
                                const srl_rules *rules, srl_cell *cell, srload_error **err);

/* Turns a value that is not text into a cell by its own kind. */
static srload_status check_by_kind(const srl_type *type, const srload_value *value,
                                   const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    static const srl_type date = {.kind = SRL_DATE};
    static const srl_type datetime = {.kind = SRL_DATETIME};
    srl_number number;

    switch (value->kind) {
    case SRLOAD_KIND_BOOL:
        return srl_check_boolean(type, value, rules, cell, err);
    case SRLOAD_KIND_INT:
        cell->kind = SRL_CELL_INTEGER;
        cell->integer = value->as.i64;
        return SRLOAD_OK;
    case SRLOAD_KIND_UINT:
        return srl_check_largeint(type, value, rules, cell, err);
    case SRLOAD_KIND_DOUBLE:
        cell->kind = SRL_CELL_REAL;
        cell->real = value->as.f64;
        return isfinite(cell->real)
                   ? SRLOAD_OK
                   : srl_refuse(err, "not_representable",
                                "only a column that is known as FLOAT or DOUBLE takes NaN and "
                                "infinity; for a missing value, give NULL");
    case SRLOAD_KIND_DECIMAL:
        cell->kind = SRL_CELL_DIGITS;
        cell->text = srl_value_span(value);
        return srl_number_parse(cell->text, &number)
                   ? SRLOAD_OK
                   : srl_refuse(err, "invalid_number", "\"%s\" is not a number",
                                srl_excerpt_of(cell->text).text);
    case SRLOAD_KIND_DATE:
        return srl_check_time(&date, value, rules, cell, err);
    case SRLOAD_KIND_DATETIME:
    case SRLOAD_KIND_INSTANT:
        return srl_check_datetime(&datetime, value, rules, cell, err);
    case SRLOAD_KIND_JSON:
        return check_json(type, value, rules, cell, err);
    default:
        return srl_refuse_kind(type, value, err);
    }
}

/* A UUID is put into lower case, so that one key has one spelling. */
static srload_status check_uuid(srl_cell *cell, srload_error **err)
{
    static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    srl_span text = cell->text;
    bool fits = text.size == strlen(form);
    for (size_t i = 0; fits && i < text.size; i++) {
        fits = form[i] == '-' ? text.data[i] == '-' : srl_hex_digit(text.data[i]) >= 0;
        cell->scratch[i] = srl_lower(text.data[i]);
    }
    cell->text.data = cell->scratch;
    return fits ? SRLOAD_OK
                : srl_refuse(err, "wrong_type", "\"%s\" is not a UUID", srl_excerpt_of(text).text);
}

static srload_status check_text(const srl_type *type, const srload_value *value,
                                const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    if (value->kind == SRLOAD_KIND_TEXT || value->kind == SRLOAD_KIND_BYTES) {
        cell->text = srl_value_span(value);
    } else if (value->kind == SRLOAD_KIND_BOOL) {
        cell->text = srl_span_of(value->as.i64 != 0 ? "true" : "false");
    } else {
        SRL_TRY(check_by_kind(type, value, rules, cell, err));
        srl_cell_spell(cell);
    }
    cell->kind = SRL_CELL_TEXT;
    srl_span text = cell->text;
    SRL_TRY(check_length(type, cell, err));

    size_t valid_size = srl_utf8_valid_size(text);
    if (valid_size < text.size) {
        return srl_refuse(err, "invalid_utf8", "the text is not UTF-8 at byte %zu", valid_size);
    }
    if (type->kind == SRL_CHAR && memchr(text.data, '\0', text.size) != NULL) {
        return srl_refuse(err, "not_representable", "CHAR would end the text at its NUL");
    }
    if (type->limits.refuses_zero_byte && memchr(text.data, '\0', text.size) != NULL) {
        return srl_refuse(err, "not_representable", "this store's text cannot hold a NUL");
    }
    if (type->limits.is_padded && text.size > 0 && text.data[text.size - 1] == ' ') {
        return srl_refuse(err, "not_representable", "CHAR would lose the spaces at the text's end");
    }
    if (type->limits.form != SRL_TEXT_PLAIN) {
        return srl_check_form(type, value, rules, cell, err);
    }
    return type->limits.is_uuid ? check_uuid(cell, err) : SRLOAD_OK;
}

static srload_status check_bytes(const srl_type *type, const srload_value *value,
                                 const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    (void)rules;
    if (value->kind != SRLOAD_KIND_BYTES && value->kind != SRLOAD_KIND_TEXT) {
        return srl_refuse_kind(type, value, err);
    }
    cell->kind = SRL_CELL_BYTES;
    cell->text = srl_value_span(value);
    if (type->limits.is_padded && cell->text.size < type->length) {
        return srl_refuse(err, "not_representable", "the column would fill %zu bytes up to %u",
                          cell->text.size, (unsigned)type->length);
    }
    return check_length(type, cell, err);
}

/* A number or a boolean is a JSON document too. */
static srl_span json_text_of(const srload_value *value, srl_cell *cell)
{
    switch (value->kind) {
    case SRLOAD_KIND_BOOL:
        return srl_span_of(value->as.i64 != 0 ? "true" : "false");
    case SRLOAD_KIND_INT:
        srl_cell_end_scratch(cell, srl_write_int(cell->scratch, value->as.i64));
        return cell->text;
    case SRLOAD_KIND_UINT:
        srl_cell_end_scratch(cell, srl_write_uint(cell->scratch, value->as.u64));
        return cell->text;
    case SRLOAD_KIND_DOUBLE:
        srl_cell_end_scratch(cell, srl_write_double(cell->scratch, value->as.f64));
        return cell->text;
    case SRLOAD_KIND_TEXT:
    case SRLOAD_KIND_DECIMAL:
    case SRLOAD_KIND_JSON:
        return srl_span_without_bom(srl_value_span(value));
    default:
        return (srl_span){NULL, 0};
    }
}

static srload_status check_json(const srl_type *type, const srload_value *value,
                                const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    (void)rules;
    srl_span text = json_text_of(value, cell);
    if (text.data == NULL) {
        return srl_refuse_kind(type, value, err);
    }
    srl_json_token token;
    SRL_TRY(srl_json_parse(text, &token, err));
    cell->kind = SRL_CELL_JSON;
    cell->text = token.text;
    return SRLOAD_OK;
}

static srload_status check_any(const srl_type *type, const srload_value *value,
                               const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    return (value->kind == SRLOAD_KIND_TEXT ? check_text : check_by_kind)(type, value, rules, cell,
                                                                          err);
}

srl_check *srl_check_for(const srl_type *type)
{
    switch (type->kind) {
    case SRL_BOOLEAN:
        return srl_check_boolean;
    case SRL_TINYINT:
    case SRL_SMALLINT:
    case SRL_INT:
    case SRL_BIGINT:
        return srl_check_integer;
    case SRL_LARGEINT:
        return srl_check_largeint;
    case SRL_FLOAT:
    case SRL_DOUBLE:
        return srl_check_real;
    case SRL_DECIMAL:
        return srl_check_decimal;
    case SRL_CHAR:
    case SRL_VARCHAR:
        return check_text;
    case SRL_VARBINARY:
        return check_bytes;
    case SRL_DATE:
        return srl_check_time;
    case SRL_DATETIME:
        return srl_check_datetime;
    case SRL_JSON:
    case SRL_ARRAY:
    case SRL_MAP:
    case SRL_STRUCT:
        return check_json;
    default:
        return check_any;
    }
}
