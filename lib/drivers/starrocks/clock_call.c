#include "drivers/starrocks/clock_call.h"

#include "base/alloc.h"

static const struct {
    const char *name;
    bool is_keyword;            /* Any other name stands for a column unless brackets follow. */
    const char *before, *after; /* These make its result of the current time. */
} functions[] = {
    {"now", false, "", ""},
    {"current_timestamp", true, "", ""},
    {"localtime", true, "", ""},
    {"localtimestamp", true, "", ""},
    {"curdate", false, "to_date(", ")"},
    {"current_date", true, "to_date(", ")"},
    {"curtime", false, "date_format(", ",'%H:%i:%s')"},
    {"current_time", true, "date_format(", ",'%H:%i:%s')"},
};

bool srl_clock_call_take(srl_sql *sql, srl_clock_call *call)
{
    srl_sql ahead = *sql;
    *call = (srl_clock_call){.end = ahead.token.data + ahead.token.size};
    while (!srl_sql_take(&ahead, functions[call->function].name)) {
        if (++call->function == SRL_COUNT(functions)) {
            return false;
        }
    }
    bool is_call = functions[call->function].is_keyword;
    if (srl_sql_take(&ahead, "(")) {
        if (ahead.kind == SRL_SQL_WORD) {
            call->precision = ahead.token;
            srl_sql_advance(&ahead);
        }
        call->end = ahead.token.data + ahead.token.size;
        is_call = srl_sql_take(&ahead, ")");
    }
    if (is_call) {
        *sql = ahead;
    }
    return is_call;
}

/* utc_timestamp() has whole seconds, so now() gives the fraction, which is the same in any zone. */
void srl_clock_call_put(srl_buf *out, const srl_clock_call *call, const char *zone)
{
    srl_span precision = call->precision;
    srl_buf_put_text(out, functions[call->function].before);
    srl_buf_put_text(out, precision.size > 0 ? "microseconds_add(" : "");
    srl_buf_put_text(out, "convert_tz(utc_timestamp(),'+00:00',");
    srl_sql_put_string(out, zone);
    srl_buf_put_char(out, ')');
    if (precision.size > 0) {
        srl_buf_printf(out, ",date_format(now(%.*s),'%%f'))", (int)precision.size, precision.data);
    }
    srl_buf_put_text(out, functions[call->function].after);
}
