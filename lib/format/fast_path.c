/* Writes a row's fields. Each function returns the end of what it wrote, or NULL to decline. */
#include "format/fast_path.h"

#include "base/text/json.h"
#include "format/fast_scalar.h"
#include "format/fast_text.h"

SRL_INLINE char *end_quote(char *out, bool is_quoted)
{
    if (out != NULL && is_quoted) {
        *out++ = '"';
    }
    return out;
}

SRL_INLINE char *write_null(char *out, const srl_fast_path *fast, bool is_json)
{
    if (is_json) {
        return (char *)memcpy(out, "null", sizeof "null") + strlen("null");
    }
    memcpy(out, fast->syntax.null, sizeof fast->syntax.null);
    return out + fast->null_size;
}

/* Writes the inside of a JSON string, which may be `extra` bytes longer than the text. */
SRL_OUT_OF_LINE static char *write_escaped(char *out, srl_span text, size_t extra)
{
    const size_t escape_max_bytes = strlen("\\u0000");
    for (;;) {
        size_t plain = srl_copy_utf8(out, text, SRL_JSON_ESCAPES);
        if (plain == text.size) {
            return out + plain;
        }
        if (plain == SRL_NOT_UTF8 || extra < escape_max_bytes) {
            return NULL;
        }
        char *escape = out + plain;
        out = srl_json_write_escape(escape, (unsigned char)text.data[plain]);
        extra -= (size_t)(out - escape - 1);
        text = (srl_span){text.data + plain + 1, text.size - plain - 1};
    }
}

/* `*spare` is the room that is left for texts. */
SRL_INLINE char *write_text(char *out, size_t *spare, const srl_fast_path *fast,
                            const srl_fast_field *field, srl_span text, bool is_json)
{
    if (text.data == NULL || text.size > *spare) {
        return NULL;
    }
    char *end = srl_fast_write_text(out, fast, field, text);
    if (end == NULL && is_json && field->takes_escapes &&
        srl_fast_takes_text_size(fast, field, text)) {
        end = write_escaped(out, text, *spare - text.size);
    }
    *spare -= end != NULL ? (size_t)(end - out) : 0;
    return end;
}

SRL_INLINE char *write_value(char *out, size_t *spare, const srl_fast_path *fast,
                             const srl_fast_field *field, srl_recent_time *recent_times,
                             const srload_value *value, bool is_json)
{
    if (field->kind == SRL_FAST_FLAG && value->as.u64 <= 1 &&
        (value->kind == SRLOAD_KIND_INT || value->kind == SRLOAD_KIND_BOOL)) {
        return srl_fast_write_boolean(out, field, value->as.u64 != 0);
    }
    if (field->kind == SRL_FAST_TEXT && value->kind == SRLOAD_KIND_TEXT) {
        srl_span text = {value->as.ptr, value->size};
        return end_quote(write_text(out + is_json, spare, fast, field, text, is_json), is_json);
    }
    if (value->kind == SRLOAD_KIND_NULL) {
        return field->takes_null ? write_null(out, fast, is_json) : NULL;
    }
    bool is_quoted = is_json && field->is_quoted;
    return end_quote(srl_fast_write_scalar(out + is_quoted, field, recent_times, value), is_quoted);
}

char *srl_fast_write_value(char *out, size_t *spare, const srl_fast_path *fast,
                           const srl_fast_field *field, srl_recent_time *recent_times,
                           const srload_value *value)
{
    return write_value(out, spare, fast, field, recent_times, value, fast->syntax.is_json);
}

SRL_INLINE size_t write_fields(const srl_fast_path *fast, srl_recent_time *recent_times,
                               size_t index, const srload_value *values, char **cursor, size_t room,
                               bool is_json)
{
    char *out = *cursor;
    size_t spare = room - fast->room_bytes;
    const srl_fast_field *field = fast->fields + index;
    const srload_value *value = values + index;
    for (const srload_value *last = values + fast->count; value < last; value++, field++) {
        char *after = write_value(srl_fast_write_prefix(out, field, is_json), &spare, fast, field,
                                  recent_times, value, is_json);
        if (after == NULL) {
            break;
        }
        out = after;
    }
    *cursor = out;
    return (size_t)(value - values);
}

static size_t write_json(const srl_fast_path *fast, srl_recent_time *recent_times, size_t index,
                         const srload_value *values, char **out, size_t room)
{
    return write_fields(fast, recent_times, index, values, out, room, true);
}

static size_t write_delimited(const srl_fast_path *fast, srl_recent_time *recent_times,
                              size_t index, const srload_value *values, char **out, size_t room)
{
    return write_fields(fast, recent_times, index, values, out, room, false);
}

srl_fast_writer *srl_fast_writer_for(const srl_fast_syntax *syntax)
{
    return syntax->is_json ? write_json : write_delimited;
}
