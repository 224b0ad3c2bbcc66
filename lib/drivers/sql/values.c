/* A row's JSON values as the text that a database reads. */
#include "base/text/codec.h"
#include "base/text/text.h"
#include "drivers/sql/statement.h"
#include "value/json_value.h"

static srl_db_kind kind_for(const srl_type *type, const srl_json_token *token)
{
    switch (type->kind) {
    case SRL_ANY:
        return token->kind == SRL_JSON_BOOL     ? SRL_DB_BOOLEAN
               : token->kind == SRL_JSON_NUMBER ? SRL_DB_NUMBER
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

/* Makes the text the whole of `scratch`, where it can be changed. NULL without memory. */
static char *own_text(srl_buf *scratch, srl_span *text)
{
    if (text->data != scratch->data) {
        scratch->size = 0;
        srl_buf_put_span(scratch, *text);
        *text = srl_buf_span(scratch);
    }
    return scratch->failed ? NULL : scratch->data;
}

static srload_status decode_bytes(const srl_json_token *token, srl_buf *scratch, srl_span *text,
                                  srload_error **err)
{
    char *own = own_text(scratch, text);
    if (own == NULL) {
        return srl_fail_nomem(err);
    }
    return token->kind == SRL_JSON_STRING && srl_decode_base64(own, &text->size)
               ? SRLOAD_OK
               : srl_refuse(err, "invalid_base64", "in JSON, VARBINARY must be padded base64");
}

static srload_status check(const srl_db_plan *plan, const srl_type *type,
                           const srl_json_token *token, srl_buf *scratch, srl_db_value *value,
                           srload_error **err)
{
    srload_value given = token->kind == SRL_JSON_STRING
                             ? srload_text(value->text.data, value->text.size)
                             : srl_json_value(token, type, scratch);
    srl_cell cell;
    SRL_TRY(srl_check_for(type)(type, &given, &plan->load->layout->rules, &cell, err));
    value->text = value->kind == SRL_DB_BOOLEAN ? srl_span_of(cell.integer != 0 ? "true" : "false")
                                                : srl_cell_spell(&cell);
    return own_text(scratch, &value->text) != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

/* As SQL has it: with a space, and without the Z where the session is in UTC instead. */
static srload_status respell_time(const srl_db_plan *plan, const srl_type *type, srl_buf *scratch,
                                  srl_span *text, srload_error **err)
{
    char *own = own_text(scratch, text);
    if (own == NULL) {
        return srl_fail_nomem(err);
    }
    char *mark = memchr(own, 'T', text->size);
    if (mark != NULL) {
        *mark = ' ';
        text->size -= own[text->size - 1] == 'Z' && type->limits.is_instant &&
                      srl_db_dialect_of(plan->context)->use_utc != NULL;
    }
    return SRLOAD_OK;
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

/* As PostgreSQL's literal. */
static srload_status convert_array(const srl_db_plan *plan, const srl_db_field *field,
                                   srl_span json, srl_buf *out, srload_error **err)
{
    srl_db_field part = {.type = &field->type->children[0], .needs_check = field->needs_check};
    srl_json_reader reader = srl_json_read(json);
    if (!srl_json_enter(&reader, '[') || part.type->kind == SRL_VARBINARY) {
        return srl_refuse(err, "wrong_type", "ARRAY needs a JSON array, and of no VARBINARY");
    }
    srl_buf scratch = {0};
    srload_status status = SRLOAD_OK;
    srl_buf_put_char(out, '{');
    for (srl_json_token token; status == SRLOAD_OK && srl_json_next(&reader, NULL, &token);) {
        srl_db_value element;
        scratch.size = 0;
        if ((status = srl_db_convert(plan, &part, &token, &scratch, &element, err)) == SRLOAD_OK) {
            srl_buf_put(out, ",", out->size > 1);
            put_element(out, &element);
        }
    }
    srl_buf_put_char(out, '}');
    srl_buf_free(&scratch);
    return status == SRLOAD_OK && out->failed ? srl_fail_nomem(err) : status;
}

/* A client library would end the text there. */
static srload_status unescape(const srl_db_plan *plan, const srl_json_token *token,
                              srl_buf *scratch, srl_span *text, srload_error **err)
{
    *text = srl_json_string(token, scratch);
    if (scratch->failed) {
        return srl_fail_nomem(err);
    }
    return token->has_escapes && memchr(text->data, '\0', text->size) != NULL &&
                   srl_db_dialect_of(plan->context)->family != SRL_DB_MARIADB
               ? srl_refuse(err, "not_representable", "this store's text cannot hold a NUL")
               : SRLOAD_OK;
}

srload_status srl_db_convert(const srl_db_plan *plan, const srl_db_field *field,
                             const srl_json_token *token, srl_buf *scratch, srl_db_value *value,
                             srload_error **err)
{
    const srl_type *type = field->type;
    *value = (srl_db_value){kind_for(type, token), token->text};
    if (token->kind == SRL_JSON_NULL) {
        value->kind = SRL_DB_NULL;
        return SRLOAD_OK;
    }
    if (type->kind == SRL_ARRAY && srl_db_dialect_of(plan->context)->family == SRL_DB_POSTGRESQL) {
        srload_status status = convert_array(plan, field, token->text, scratch, err);
        value->text = srl_buf_span(scratch);
        return status;
    }
    if (token->kind == SRL_JSON_STRING && type->kind != SRL_JSON) {
        SRL_TRY(unescape(plan, token, scratch, &value->text, err));
    }
    if (type->kind == SRL_VARBINARY) {
        SRL_TRY(decode_bytes(token, scratch, &value->text, err));
    }
    if (field->needs_check && type->kind != SRL_ANY) {
        SRL_TRY(check(plan, type, token, scratch, value, err));
    }
    return type->kind == SRL_DATETIME ? respell_time(plan, type, scratch, &value->text, err)
                                      : SRLOAD_OK;
}

void srl_db_put_copy_value(srl_buf *out, const srl_db_value *value)
{
    static const char escapes[256] = {['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    if (value->kind == SRL_DB_NULL) {
        srl_buf_put_text(out, "\\N");
        return;
    }
    if (value->kind == SRL_DB_BYTES) {
        srl_buf_put_text(out, "\\\\x");
        srl_put_hex(out, value->text);
        return;
    }
    char *at = srl_buf_room(out, 2 * value->text.size);
    if (at == NULL) {
        return;
    }
    for (size_t i = 0; i < value->text.size; i++) {
        char escape = escapes[(unsigned char)value->text.data[i]];
        if (escape != '\0') {
            *at++ = '\\';
        }
        *at++ = (char)(escape != '\0' ? escape : value->text.data[i]);
    }
    srl_buf_end_at(out, at);
}
