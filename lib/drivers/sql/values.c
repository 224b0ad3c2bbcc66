#include "drivers/sql/values.h"

#include "base/text/codec.h"
#include "base/text/scan.h"
#include "value/json_value.h"

srl_db_kind srl_db_kind_of(const srl_type *type, srl_json_kind json_kind)
{
    switch (type->kind) {
    case SRL_ANY:
        return json_kind == SRL_JSON_BOOL     ? SRL_DB_BOOLEAN
               : json_kind == SRL_JSON_NUMBER ? SRL_DB_NUMBER
                                              : SRL_DB_TEXT;
    case SRL_BOOLEAN:
        return SRL_DB_BOOLEAN;
    case SRL_FLOAT:
    case SRL_DOUBLE:
        return SRL_DB_REAL;
    case SRL_VARBINARY:
        return SRL_DB_BYTES;
    case SRL_DATE:
        return SRL_DB_DATE;
    case SRL_DATETIME:
        return SRL_DB_DATETIME;
    default:
        return type->kind <= SRL_DECIMAL ? SRL_DB_NUMBER : SRL_DB_TEXT;
    }
}

srload_status srl_db_check_nul(srl_db_family family, srl_span text, srload_error **err)
{
    return family == SRL_DB_MARIADB || memchr(text.data, '\0', text.size) == NULL
               ? SRLOAD_OK
               : srl_refuse(err, "not_representable", "this store's text cannot hold a NUL");
}

/* Moves the text into `scratch`, unless it is there already. */
static srload_status keep_text(srl_buf *scratch, srl_span *text, srload_error **err)
{
    if (text->data != scratch->data) {
        scratch->size = 0;
        srl_buf_put_span(scratch, *text);
        *text = srl_buf_span(scratch);
    }
    return scratch->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

static srload_status decode_bytes(const srl_json_token *token, srl_buf *scratch, srl_span *text,
                                  srload_error **err)
{
    SRL_TRY(keep_text(scratch, text, err));
    return token->kind == SRL_JSON_STRING && srl_decode_base64(scratch->data, &text->size)
               ? SRLOAD_OK
               : srl_refuse(err, "invalid_base64", "in JSON, VARBINARY must be padded base64");
}

static srload_status check(const srl_db_target *target, srload_value given, srl_buf *scratch,
                           srl_db_value *value, srload_error **err)
{
    const srl_type *type = target->type;
    if (target->rules == NULL || type->kind == SRL_ANY) {
        return SRLOAD_OK;
    }
    srl_cell cell;
    SRL_TRY(srl_check_for(type)(type, &given, target->rules, &cell, err));
    srl_span text = value->kind == SRL_DB_BOOLEAN
                        ? srl_span_of(cell.integer != 0 ? "true" : "false")
                        : srl_cell_spell(&cell);
    bool is_unchanged = text.data == value->text.data;
    value->text = text;
    return is_unchanged ? SRLOAD_OK : keep_text(scratch, &value->text, err);
}

srload_status srl_db_recheck(const srl_db_target *target, srl_buf *scratch, srl_db_value *value,
                             srload_error **err)
{
    return check(target, srload_text(value->text.data, value->text.size), scratch, value, err);
}

static void put_element(srl_buf *out, const srl_db_value *element)
{
    if (element->kind == SRL_DB_NULL) {
        srl_buf_put_text(out, "NULL");
        return;
    }
    srl_buf_put_char(out, '"');
    for (size_t i = 0; i < element->text.size; i++) {
        char byte = element->text.data[i];
        srl_buf_put(out, "\\", byte == '"' || byte == '\\');
        srl_buf_put_char(out, byte);
    }
    srl_buf_put_char(out, '"');
}

/* Writes a JSON array as an array literal of PostgreSQL. The server rejects one that is ragged. */
static srload_status convert_array(const srl_db_target *target, srl_span json, srl_buf *out,
                                   srload_error **err)
{
    srl_db_target part = {&target->type->children[0], target->family, target->rules};
    srl_json_reader reader = srl_json_read(json);
    if (!srl_json_enter(&reader, '[') || part.type->kind == SRL_VARBINARY) {
        return srl_refuse(err, "wrong_type", "ARRAY needs a JSON array, and of no VARBINARY");
    }
    srl_buf scratch = {0};
    srload_status status = SRLOAD_OK;
    srl_buf_put_char(out, '{');
    size_t start = out->size;
    for (srl_json_token token; status == SRLOAD_OK && srl_json_next(&reader, NULL, &token);) {
        srl_db_value element;
        scratch.size = 0;
        srl_buf_put(out, ",", out->size > start);
        if (token.kind == SRL_JSON_ARRAY && part.type->limits.accepts_arrays) {
            status = convert_array(target, token.text, out, err);
        } else if ((status = srl_db_convert(&part, &token, &scratch, &element, err)) == SRLOAD_OK) {
            put_element(out, &element);
        }
    }
    srl_buf_put_char(out, '}');
    srl_buf_free(&scratch);
    return status == SRLOAD_OK && out->failed ? srl_fail_nomem(err) : status;
}

srload_status srl_db_convert(const srl_db_target *target, const srl_json_token *token,
                             srl_buf *scratch, srl_db_value *value, srload_error **err)
{
    const srl_type *type = target->type;
    *value = (srl_db_value){srl_db_kind_of(type, token->kind), token->text};
    if (token->kind == SRL_JSON_NULL) {
        value->kind = SRL_DB_NULL;
        return SRLOAD_OK;
    }
    if (type->kind == SRL_ARRAY && target->family != SRL_DB_MARIADB) {
        srload_status status = convert_array(target, token->text, scratch, err);
        value->text = srl_buf_span(scratch);
        return status;
    }
    if (token->kind == SRL_JSON_STRING && type->kind != SRL_JSON) {
        value->text = srl_json_string(token, scratch);
        SRL_TRY(scratch->failed ? srl_fail_nomem(err)
                                : srl_db_check_nul(target->family, value->text, err));
    }
    if (type->kind == SRL_VARBINARY) {
        SRL_TRY(decode_bytes(token, scratch, &value->text, err));
    }
    return token->kind == SRL_JSON_STRING
               ? srl_db_recheck(target, scratch, value, err)
               : check(target, srl_json_value(token, type, scratch), scratch, value, err);
}

void srl_db_put_escaped(srl_buf *out, srl_span text)
{
    static const char escapes[256] = {['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    size_t plain_size = srl_scan(text, (srl_stops){'\\', '\\', .at_controls = true});
    srl_buf_put(out, text.data, plain_size);
    char *at = srl_buf_room(out, 2 * (text.size - plain_size));
    if (at == NULL) {
        return;
    }
    for (size_t i = plain_size; i < text.size; i++) {
        char escape = escapes[(unsigned char)text.data[i]];
        if (escape != '\0') {
            *at++ = '\\';
        }
        *at++ = (char)(escape != '\0' ? escape : text.data[i]);
    }
    srl_buf_end_at(out, at);
}

void srl_db_put_unescaped(srl_buf *out, srl_span text)
{
    static const char bytes[256] = {['\\'] = '\\', ['t'] = '\t', ['n'] = '\n', ['r'] = '\r'};
    char *at = srl_buf_room(out, text.size);
    if (at == NULL) {
        return;
    }
    for (size_t i = 0; i < text.size; i++) {
        bool is_escape = text.data[i] == '\\' && i + 1 < text.size;
        *at++ = (char)(is_escape ? bytes[(unsigned char)text.data[++i]] : text.data[i]);
    }
    srl_buf_end_at(out, at);
}

void srl_db_put_copy_value(srl_buf *out, const srl_db_value *value)
{
    if (value->kind == SRL_DB_NULL) {
        srl_buf_put_text(out, "\\N");
    } else if (value->kind == SRL_DB_BYTES) {
        srl_buf_put_text(out, "\\\\x");
        srl_put_hex(out, value->text);
    } else {
        srl_db_put_escaped(out, value->text);
    }
}
