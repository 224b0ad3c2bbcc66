#include "drivers/elasticsearch/document.h"

#include <float.h>
#include <math.h>

#include "base/text/number.h"
#include "base/text/real.h"
#include "base/text/text.h"
#include "row/unchecked.h"
#include "value/json_value.h"

enum {
    HALF_FLOAT_BITS = 11,
    HALF_FLOAT_END = 65520, /* From here on, a number rounds to infinity. */
    MILLISECOND_DIGITS = 3,
};

static const double half_float_zero = 0x1p-25; /* Up to here, a number rounds to 0. */

static srload_status refuse_rounding(const srl_document_check *self, const srl_mapped_field *field,
                                     srl_span text, srload_error **err)
{
    return self->layout->rules.rounding
               ? SRLOAD_OK
               : srl_refuse(err, "too_precise",
                            "its %s would index %s less precisely; set rounding=true to allow that",
                            srl_excerpt_of(field->type_name).text, srl_excerpt_of(text).text);
}

static srload_status refuse_range(const srl_mapped_field *field, srl_span text, srload_error **err)
{
    return srl_refuse(err, "out_of_range", "%s is out of the range of its %s",
                      srl_excerpt_of(text).text, srl_excerpt_of(field->type_name).text);
}

/* As for any real, a measurement may be rounded, and an integer may not. */
static srload_status check_half_float(const srl_document_check *self, const srl_mapped_field *field,
                                      srl_span text, double real, srload_error **err)
{
    if (real != 0 && !(fabs(real) > half_float_zero && fabs(real) < HALF_FLOAT_END)) {
        return refuse_range(field, text, err);
    }
    double significand = ldexp(frexp(real, &(int){0}), HALF_FLOAT_BITS);
    return real != trunc(real) || significand == trunc(significand)
               ? SRLOAD_OK
               : refuse_rounding(self, field, text, err);
}

/* The server indexes the nearest 64-bit integer to the value times the factor. */
static srload_status check_scaled_float(const srl_document_check *self,
                                        const srl_mapped_field *field, srl_span text, double real,
                                        srload_error **err)
{
    double scaled = real * field->scaling_factor;
    if (!(fabs(scaled) < 0x1p63)) {
        return refuse_range(field, text, err);
    }
    return fabs(scaled - round(scaled)) <= 2 * DBL_EPSILON * fabs(scaled)
               ? SRLOAD_OK
               : refuse_rounding(self, field, text, err);
}

/* Most numbers are short and plain, which spares the common types a parse. */
static bool surely_fits(const srl_mapped_field *field, const srl_json_token *value)
{
    srl_span text = value->text;
    if (field->risk != SRL_RISK_NUMBER || value->kind != SRL_JSON_NUMBER || text.size > DBL_DIG) {
        return false;
    }
    size_t whole = text.data[0] == '-';
    while (whole < text.size && srl_is_digit(text.data[whole])) {
        whole++;
    }
    for (size_t i = whole; i < text.size; i++) {
        if (srl_lower(text.data[i]) == 'e') {
            return false;
        }
    }
    return field->number_kind == SRL_DOUBLE ||
           (field->number_kind == SRL_FLOAT && whole <= FLT_DIG) ||
           (field->number_kind == SRL_BIGINT && whole == text.size);
}

static srload_status check_number(srl_document_check *self, const srl_mapped_field *field,
                                  const srl_json_token *value, srl_span text, srload_error **err)
{
    srl_number number;
    bool is_number = srl_number_parse(text, &number);
    if (!is_number &&
        (field->ignores_malformed || srl_span_contains(field->type_name, "_vector"))) {
        return SRLOAD_OK; /* A vector may also be given in Base64. */
    }
    srl_type type = {.kind = field->number_kind,
                     .limits.unsigned_bits = field->number_kind == SRL_LARGEINT ? 64 : 0};
    srl_cell cell;
    SRL_TRY(srl_json_cell(value, &type, &self->layout->rules, &self->scratch, &cell, err));
    if (field->risk == SRL_RISK_HALF_FLOAT) {
        return check_half_float(self, field, value->text, cell.real, err);
    }
    if (field->risk == SRL_RISK_SCALED_FLOAT) {
        return check_scaled_float(self, field, value->text, cell.real, err);
    }

    /* A DOUBLE column has spelt an integer with ".0", so the check above took it for a fraction. */
    bool is_integer = is_number && srl_number_scale(&number) == 0 && number.point <= DBL_DIG;
    return type.kind == SRL_FLOAT && is_integer && !srl_number_survives(&number, cell.real)
               ? refuse_rounding(self, field, value->text, err)
               : SRLOAD_OK;
}

/* Counts the digits of the fraction after a time's seconds, up to the last that is not 0. */
static int64_t count_fraction_digits(srl_span text)
{
    size_t start = strlen(":00.");
    while (start < text.size && !(text.data[start - strlen(":00.")] == ':' &&
                                  (text.data[start - 1] == '.' || text.data[start - 1] == ','))) {
        start++;
    }
    size_t count = 0;
    for (size_t i = start; i < text.size && srl_is_digit(text.data[i]); i++) {
        count = text.data[i] != '0' ? i + 1 - start : count;
    }
    return (int64_t)count;
}

/* Whatever its format, the server rejects a time that it cannot read, but cuts one that is finer.
 */
static srload_status check_milliseconds(const srl_document_check *self,
                                        const srl_mapped_field *field, const srl_json_token *value,
                                        srl_span text, srload_error **err)
{
    srl_number number;
    bool is_finer =
        value->kind == SRL_JSON_NUMBER && srl_number_parse(text, &number)
            ? srl_number_scale(&number) > (field->counts_seconds ? MILLISECOND_DIGITS : 0)
            : count_fraction_digits(text) > MILLISECOND_DIGITS;
    return is_finer ? refuse_rounding(self, field, text, err) : SRLOAD_OK;
}

/* Checks a value that is neither null nor an array. */
static srload_status check_field(srl_document_check *self, const srl_mapped_field *field,
                                 const srl_json_token *value, srload_error **err)
{
    if (field->risk == SRL_RISK_UNKNOWN) {
        return srl_refuse_unchecked_value(srl_excerpt_of(field->type_name).text, err);
    }
    if (field->risk == SRL_RISK_NONE || field->risk == SRL_RISK_MEMBERS ||
        surely_fits(field, value)) {
        return SRLOAD_OK;
    }
    if (value->kind == SRL_JSON_OBJECT) {
        srl_json_reader bounds = srl_json_read_row(value->text);
        for (srl_json_token name, bound;
             field->is_range && srl_json_next(&bounds, &name, &bound);) {
            if (bound.kind == SRL_JSON_NUMBER || bound.kind == SRL_JSON_STRING) {
                SRL_TRY(check_field(self, field, &bound, err));
            }
        }
        return SRLOAD_OK;
    }
    srl_buf_reset(&self->scratch);
    srl_span text =
        value->kind == SRL_JSON_STRING ? srl_json_string(value, &self->scratch) : value->text;
    if (self->scratch.failed) {
        return srl_fail_nomem(err);
    }
    return field->risk == SRL_RISK_MILLISECONDS ? check_milliseconds(self, field, value, text, err)
                                                : check_number(self, field, value, text, err);
}

static srload_status check_members(srl_document_check *self, srl_span object, bool is_dynamic,
                                   srload_error **err);

/* Checks the value at self->path, where a refusal leaves the path. `field` may be NULL. */
static srload_status check_value(srl_document_check *self, const srl_mapped_field *field,
                                 const srl_json_token *value, bool is_dynamic, srload_error **err)
{
    if (value->kind == SRL_JSON_NULL) {
        return SRLOAD_OK;
    }
    if (value->kind == SRL_JSON_ARRAY) {
        srl_json_reader items = srl_json_read(value->text);
        srl_json_enter(&items, '[');
        for (srl_json_token item; srl_json_next(&items, NULL, &item);) {
            SRL_TRY(check_value(self, field, &item, is_dynamic, err));
        }
        return SRLOAD_OK;
    }
    if (value->kind == SRL_JSON_OBJECT && (field == NULL || field->risk == SRL_RISK_MEMBERS)) {
        size_t size = self->path.size;
        srl_buf_put_char(&self->path, '.');
        SRL_TRY(
            check_members(self, value->text, field != NULL ? field->is_dynamic : is_dynamic, err));
        self->path.size = size;
        return SRLOAD_OK;
    }
    if (field == NULL && is_dynamic) {
        srl_buf_put_span(&self->new_paths, srl_buf_span(&self->path));
        srl_buf_put_char(&self->new_paths, '\0');
    }
    for (size_t i = 0; field != NULL && i <= field->subfield_count; i++) {
        SRL_TRY(check_field(self, field + i, value, err));
    }
    return SRLOAD_OK;
}

/* The user names a column, which covers all the paths that begin with it. */
static bool is_exempt(const srl_document_check *self)
{
    srl_span path = srl_buf_span(&self->path);
    for (size_t size = 1; size <= path.size; size++) {
        if ((size == path.size || path.data[size] == '.') &&
            srl_layout_allows_unchecked(self->layout, (srl_span){path.data, size})) {
            return true;
        }
    }
    return false;
}

static srload_status check_members(srl_document_check *self, srl_span object, bool is_dynamic,
                                   srload_error **err)
{
    size_t start = self->path.size;
    srl_json_reader members = srl_json_read_row(object);
    for (srl_json_token name, value; srl_json_next(&members, &name, &value);) {
        self->path.size = start;
        srl_json_put_bare(&self->path, &name);
        const srl_mapped_field *field =
            srl_index_mapping_find(self->mapping, srl_buf_span(&self->path));
        srload_status status = check_value(self, field, &value, is_dynamic, err);
        if (status == SRLOAD_ERR_ROW && is_exempt(self)) {
            srl_error_replace(err, NULL);
        } else if (status != SRLOAD_OK) {
            return status;
        }
    }
    return SRLOAD_OK;
}

srload_status srl_check_document(srl_document_check *check, const srl_index_mapping *mapping,
                                 srl_span document, srload_error **err)
{
    check->mapping = mapping;
    check->path.size = check->new_paths.size = 0;
    srl_real_modes host;
    srl_real_modes_reset(&host);
    srload_status status = check_members(check, document, mapping->is_dynamic, err);
    srl_real_modes_restore(&host);
    if (check->path.failed || check->new_paths.failed) {
        srl_error_replace(err, NULL);
        return srl_fail_nomem(err);
    }
    if (status == SRLOAD_ERR_ROW) {
        srl_error_blame(err, srl_excerpt_of(srl_buf_span(&check->path)).text);
    }
    return status;
}

void srl_document_check_free(srl_document_check *check)
{
    srl_buf_free(&check->new_paths);
    srl_buf_free(&check->path);
    srl_buf_free(&check->scratch);
}
