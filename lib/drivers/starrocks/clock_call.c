#include "drivers/starrocks/clock_call.h"

#include "base/alloc.h"

static const struct {
    const char *name;
    bool is_keyword; /* It is a call even without brackets. */
    /* The SQL around the current time that gives the function's result. */
    const char *before, *after;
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

/* Counts the arguments after the bracket at `sql`. Returns 0 if any of them reads a field. */
static size_t count_constant_arguments(srl_sql sql, const srl_layout *layout)
{
    size_t count = 0;
    srl_sql_advance(&sql);
    for (int depth = 1; sql.kind != SRL_SQL_END && sql.kind != SRL_SQL_UNCLOSED;) {
        depth += srl_sql_at(&sql, "(") - srl_sql_at(&sql, ")");
        if (depth == 0) {
            return count;
        }
        count += count == 0 || (depth == 1 && srl_sql_at(&sql, ","));
        srl_span name = srl_sql_name(&sql);
        srl_sql_advance(&sql);
        if (!srl_sql_at(&sql, "(") && srl_index_find(&layout->index, name, &(size_t){0})) {
            break;
        }
    }
    return 0;
}

const char *srl_find_constant_zone_call(const char *expression, const srl_layout *layout)
{
    static const char *const names[] = {"from_unixtime", "from_unixtime_ms", "unix_timestamp",
                                        "to_datetime"};
    for (srl_sql sql = srl_sql_read(srl_span_of(expression)); sql.kind != SRL_SQL_END;) {
        const char *name = NULL;
        for (size_t i = 0; i < SRL_COUNT(names); i++) {
            name = srl_sql_at(&sql, names[i]) ? names[i] : name;
        }
        srl_sql_advance(&sql);
        size_t count =
            name != NULL && srl_sql_at(&sql, "(") ? count_constant_arguments(sql, layout) : 0;
        if (count == 1 || count == 2) { /* A third argument is the zone. */
            return name;
        }
    }
    return NULL;
}
