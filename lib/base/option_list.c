#include "base/option_list.h"

#include "base/text/json.h"
#include "base/text/text.h"

/* Brackets also belong to addresses such as [::1]:8030, and to names such as [a],[b]. */
static bool is_in_brackets(srl_list_kind kind, srl_span text)
{
    if (kind == SRL_NOT_A_LIST || text.size == 0 || text.data[0] != '[') {
        return false;
    }
    srl_span rest = srl_span_trim((srl_span){text.data + 1, text.size - 1});
    return (rest.size > 0 && strchr("\"']", rest.data[0]) != NULL) ||
           (kind == SRL_LIST_OF_NAMES &&
            memchr(text.data, ']', text.size) == text.data + text.size - 1);
}

/* Returns false for an item that the comma-separated form cannot hold. */
static bool put_item(srl_list_kind kind, const srl_json_token *item, srl_buf *out)
{
    const char *quote = kind == SRL_LIST_OF_NAMES ? "`" : "";
    srl_buf_put_text(out, quote);
    size_t start = out->size;
    srl_json_put_bare(out, item);
    srl_span text = {srl_buf_span(out).data + start, out->size - start};
    bool is_valid =
        out->failed || (item->kind == SRL_JSON_STRING && text.size > 0 &&
                        srl_span_is_one_line(text) && memchr(text.data, '`', text.size) == NULL);
    srl_buf_put_text(out, quote);
    return is_valid;
}

static bool put_items(srl_list_kind kind, srl_span list, srl_buf *out)
{
    srl_json_reader reader = srl_json_read(list);
    bool is_valid = srl_json_enter(&reader, '[');
    const char *comma = "";
    for (srl_json_token item; is_valid && srl_json_next(&reader, NULL, &item); comma = ",") {
        srl_buf_put_text(out, comma);
        is_valid = put_item(kind, &item, out);
    }
    return is_valid && srl_json_finish(&reader, NULL) == SRLOAD_OK;
}

srload_status srl_list_flatten(const char *option, srl_list_kind kind, const char *text,
                               srl_buf *out, srload_error **err)
{
    /* A buffer that grew would leave a copy of a secret in freed memory. */
    srl_buf_room(out, strlen(text) + 1);
    srl_span list = srl_span_trim(srl_span_without_bom(srl_span_of(text)));
    if (!is_in_brackets(kind, list)) {
        srl_buf_put_text(out, text);
    } else if (!put_items(kind, list, out)) {
        return srl_bad_option(
            err, "%s must be a list such as a,b or [\"a\", \"b\"], with no empty item%s", option,
            kind == SRL_LIST_OF_NAMES ? "; a name with brackets of its own is written `[a]`" : "");
    }
    return out->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}
