#include "base/text/json.h"
#include "base/text/scan.h"

char *srl_json_write_escape(char *out, unsigned char byte)
{
    static const char letters['\\' + 1] = {
        ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    *out++ = '\\';
    if (letters[byte] != '\0') {
        *out++ = letters[byte];
        return out;
    }
    out = mempcpy(out, "u00", 3);
    *out++ = (char)('0' + (byte >> 4));
    *out++ = "0123456789abcdef"[byte & 15];
    return out;
}

char *srl_json_write_string(char *out, srl_span text)
{
    *out++ = '"';
    for (;;) {
        size_t plain = srl_scan(text, SRL_JSON_ESCAPES);
        out = mempcpy(out, text.data, plain);
        if (plain == text.size) {
            break;
        }
        out = srl_json_write_escape(out, (unsigned char)text.data[plain]);
        text = (srl_span){text.data + plain + 1, text.size - plain - 1};
    }
    *out++ = '"';
    return out;
}

void srl_json_put_string(srl_buf *out, srl_span text)
{
    char *room = srl_buf_room(out, 2 + 6 * text.size);
    if (room != NULL) {
        srl_buf_end_at(out, srl_json_write_string(room, text));
    }
}

void srl_json_put_bare(srl_buf *out, const srl_json_token *value)
{
    bool is_string = value->kind == SRL_JSON_STRING;
    srl_span text = is_string ? srl_json_string(value, out) : value->text;
    if (!is_string || !value->has_escapes) {
        srl_buf_put_span(out, text);
    }
}
