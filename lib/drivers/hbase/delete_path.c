#include "drivers/hbase/delete_path.h"

#include <inttypes.h>

#include "base/text/codec.h"
#include "base/text/text.h"
#include "drivers/hbase/reply.h"

enum {
    PLAIN_MAX_BYTES = 16384 /* Even percent-encoded, such a key fits the gateway's 64 KiB. */
};

/* Whether any gateway takes the text literally, even after a proxy has decoded it. */
static bool is_plain(srl_span text)
{
    bool is_valid = text.size <= PLAIN_MAX_BYTES && srl_span_is_one_line(text) &&
                    !srl_span_is_nocase(text, ".") && !srl_span_is_nocase(text, "..");
    for (size_t i = 0; is_valid && i < text.size; i++) {
        is_valid = strchr("/\\%,;*+", text.data[i]) == NULL;
    }
    return is_valid;
}

static bool names_a_resource(srl_span key)
{
    srl_span start = {key.data, key.size < 8 ? key.size : 8};
    return srl_span_is_nocase(key, "schema") || srl_span_is_nocase(key, "regions") ||
           srl_span_is_nocase(key, "scanner") || srl_span_is_nocase(key, "exists") ||
           srl_span_is_nocase(start, "multiget");
}

static bool needs_base64(const srl_hbase_delete *delete)
{
    bool is_needed = !is_plain(delete->key) || names_a_resource(delete->key);
    for (size_t i = 0; i < delete->column_count; i++) {
        is_needed |= !is_plain(delete->columns[i]);
    }
    return is_needed;
}

static const char *base64url(srl_span bytes, srl_buf *scratch)
{
    scratch->size = 0;
    srl_put_base64(scratch, bytes);
    for (size_t i = 0; i < scratch->size; i++) {
        char *letter = &scratch->data[i];
        *letter = (char)(*letter == '+' ? '-' : *letter == '/' ? '_' : *letter);
    }
    return srl_buf_text(scratch);
}

static void put_segment(srl_buf *out, srl_span bytes, bool is_base64)
{
    srl_buf scratch = {0};
    if (is_base64) {
        /* Base64 can start with multiget too. Escaping its first letter keeps it off that route. */
        const char *text = base64url(bytes, &scratch);
        srl_buf_printf(out, "%%%02X%s", (unsigned)text[0], text + (text[0] != '\0'));
    } else {
        srl_buf_put_span(&scratch, bytes);
        srl_put_url_part(out, srl_buf_text(&scratch));
    }
    out->failed |= scratch.failed;
    srl_buf_free(&scratch);
}

void srl_hbase_put_delete_path(srl_buf *out, const srl_hbase *store, const srl_hbase_delete *delete,
                               int64_t timestamp)
{
    bool is_base64 = needs_base64(delete);
    srl_buf_printf(out, "%s/", store->table_path);
    put_segment(out, delete->key, is_base64);
    for (size_t i = 0; i < delete->column_count; i++) {
        srl_buf_put_char(out, i == 0 ? '/' : ',');
        put_segment(out, delete->columns[i], is_base64);
    }
    srl_buf_printf(out, "/%" PRId64 "?%s%s", timestamp, is_base64 ? "e=b64" : "", store->web.query);
}

bool srl_hbase_lacks_base64(const srl_hbase_delete *delete, const srl_reply *reply)
{
    if (reply->status == 500 && reply->body.size == 0) {
        /* An old gateway fails in this way if the Base64 is too long to be a row key. */
        return (delete->key.size + 2) / 3 * 4 > SRL_HBASE_KEY_MAX_BYTES;
    }
    srl_buf family = {0};
    bool is_named = false;
    for (size_t i = 0; i < delete->column_count && !is_named; i++) {
        srl_buf words = {0};
        srl_buf_printf(&words, "Column family %s does not exist",
                       base64url(delete->columns[i], &family));
        is_named = srl_hbase_reply_has(reply, srl_buf_text(&words)) && !words.failed;
        srl_buf_free(&words);
    }
    srl_buf_free(&family);
    return is_named;
}
