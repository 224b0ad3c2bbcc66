#include "append/unfinished.h"

#include "base/text/text.h"

uint64_t srl_lost_row_count(const srl_counters *counters)
{
    return counters->values[SRL_COUNTER_ROWS_FAILED] + counters->values[SRL_COUNTER_ROWS_IN_DOUBT];
}

size_t srl_unfinished_resume(srl_unfinished *unfinished, srl_span message,
                             const srl_counters *counters)
{
    bool is_same = unfinished->appended_count == counters->values[SRL_COUNTER_ROWS_APPENDED] &&
                   unfinished->lost_count == srl_lost_row_count(counters) &&
                   srl_span_equals(message, srl_buf_span(&unfinished->message));
    srl_buf_reset(&unfinished->message);
    return is_same ? unfinished->taken : 0;
}

/* Without memory for the copy, the message starts over, which does no harm. */
void srl_unfinished_note(srl_unfinished *unfinished, srl_span message, size_t taken,
                         uint64_t lost_count, const srl_counters *counters)
{
    srl_buf_reset(&unfinished->message);
    srl_buf_put_span(&unfinished->message, message);
    unfinished->taken = taken;
    unfinished->appended_count = counters->values[SRL_COUNTER_ROWS_APPENDED];
    unfinished->lost_count = lost_count;
}

void srl_unfinished_free(srl_unfinished *unfinished)
{
    srl_buf_free(&unfinished->message);
}
