#include "report/dead_letter_line.h"

#include <inttypes.h>
#include <time.h>

#include "base/text/json.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "schema/calendar.h"

enum {
    REASON_MAX_BYTES = 400 /* The reason is cut, since each line repeats it. */
};

static void put_string(srl_buf *out, const char *name, srl_span text)
{
    srl_buf_printf(out, ",\"%s\":", name);
    srl_json_put_string(out, text);
}

void srl_dead_letter_begin(srl_buf *out, const srl_dead_letter_head *head)
{
    char now[32] = "";
    memcpy(srl_write_datetime(now, time(NULL) * SRL_MICROS_PER_SECOND), "Z", 2);
    now[10] = 'T';
    char reason[REASON_MAX_BYTES];
    srl_printable(reason, sizeof reason, srl_span_of(head->reason));

    srl_buf_put_text(out, "{\"version\":1");
    put_string(out, "time", srl_span_of(now));
    put_string(out, "sink", srl_span_of(head->sink_name));
    put_string(out, "label", srl_span_of(head->label));
    put_string(out, "outcome", srl_span_of(head->is_in_doubt ? "in_doubt" : "failed"));
    put_string(out, "cause", srl_span_of(head->cause));
    put_string(out, "reason", srl_span_of(reason));
}

static void put_bytes(srl_buf *out, const char *name, srl_span bytes)
{
    if (srl_utf8_valid_size(bytes) == bytes.size) {
        put_string(out, name, bytes);
        return;
    }
    srl_buf_printf(out, ",\"%s_hex\":\"", name);
    for (size_t i = 0; i < bytes.size; i++) {
        srl_buf_printf(out, "%02x", (unsigned char)bytes.data[i]);
    }
    srl_buf_put_char(out, '"');
}

static bool is_free_name(const char *name)
{
    static const char *const reserved[] = {"",      "version", "time", "sink", "label", "outcome",
                                           "cause", "reason",  "row",  "raw",  NULL};
    for (const char *const *each = reserved; *each != NULL; each++) {
        if (srl_text_is_nocase(name, *each)) {
            return false;
        }
    }
    return srl_text_is_made_of(name, "_");
}

srload_status srl_dead_letter_put_member(srl_buf *out, const char *name, const srload_value *value,
                                         srload_error **err)
{
    if (name == NULL || !is_free_name(name)) {
        return srl_bad_argument(err, "a member's name must be of letters, digits and '_', and "
                                     "must not be one of the dead letter's own");
    }
    bool has_bytes = (value->kind == SRLOAD_KIND_TEXT || value->kind == SRLOAD_KIND_BYTES) &&
                     value->size != UINT32_MAX && (value->as.ptr != NULL || value->size == 0);
    if (has_bytes) {
        put_bytes(out, name, (srl_span){value->size > 0 ? value->as.ptr : "", value->size});
    } else if (value->kind == SRLOAD_KIND_INT) {
        srl_buf_printf(out, ",\"%s\":%" PRId64, name, value->as.i64);
    } else if (value->kind == SRLOAD_KIND_NULL) {
        srl_buf_printf(out, ",\"%s\":null", name);
    } else {
        return srl_bad_argument(err, "the member %s must be null, an int, text or bytes", name);
    }
    return SRLOAD_OK;
}

void srl_dead_letter_put_row(srl_buf *out, srl_span row, bool is_raw)
{
    if (is_raw) {
        put_string(out, "raw", row);
    } else {
        srl_buf_put_text(out, ",\"row\":");
        srl_buf_put_span(out, row);
    }
}

void srl_dead_letter_end(srl_buf *out)
{
    srl_buf_put_text(out, "}\n");
}
