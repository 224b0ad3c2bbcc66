/* The calls by which the host writes dead letters of its own, as the sink would. */
#include "api/sink.h"
#include "report/dead_letter_file.h"
#include "report/dead_letter_line.h"

static srl_dead_letter_head head_of(const srload_sink *sink, const srload_event *event,
                                    const srload_error *refusal)
{
    return (srl_dead_letter_head){
        .sink_name = sink->settings.options.name,
        .label = srload_event_label(event),
        .cause = event != NULL ? srload_event_cause(event) : srload_error_cause(refusal),
        .reason = event != NULL ? srload_event_message(event) : srload_error_message(refusal),
        .is_in_doubt = srload_event_kind(event) == SRLOAD_EVENT_IN_DOUBT,
    };
}

static void put_lines(srl_buf *out, srl_span start, const srload_event *event)
{
    if (event == NULL) {
        srl_buf_put_span(out, start);
        srl_dead_letter_end(out);
    }
    srl_span row;
    int is_raw;
    for (size_t i = 0; (row.data = srload_event_row(event, i, &row.size, &is_raw)) != NULL; i++) {
        srl_buf_put_span(out, start);
        srl_dead_letter_put_row(out, row, is_raw);
        srl_dead_letter_end(out);
    }
}

srload_status srload_sink_format_dead_letters(const srload_sink *sink, const srload_event *event,
                                              const srload_error *refusal, const char *const *names,
                                              const srload_value *values, size_t count, char **out,
                                              srload_error **err)
{
    if (out != NULL) {
        *out = NULL;
    }
    if (sink == NULL || out == NULL || (count > 0 && (names == NULL || values == NULL))) {
        return srl_bad_argument(err, "the sink, names, values or out is NULL");
    }
    if (srl_sink_infers(sink)) {
        return srl_sink_check(sink, err);
    }
    if ((event == NULL) == (refusal == NULL)) {
        return srl_bad_argument(err, "give either an event or a refusal");
    }
    srl_dead_letter_head head = head_of(sink, event, refusal);
    srl_buf start = {0};
    srl_dead_letter_begin(&start, &head);
    srload_status status = SRLOAD_OK;
    for (size_t i = 0; i < count && status == SRLOAD_OK; i++) {
        status = srl_dead_letter_put_member(&start, names[i], &values[i], err);
    }
    if (status == SRLOAD_OK) {
        srl_buf lines = {.failed = start.failed};
        put_lines(&lines, srl_buf_span(&start), event);
        status = (*out = srl_buf_take(&lines)) != NULL ? SRLOAD_OK : srl_fail_nomem(err);
    }
    srl_buf_free(&start);
    return status;
}

static bool write_span(int file, void *span)
{
    return srl_dead_letter_file_put(file, *(srl_span *)span);
}

srload_status srload_dead_letters_append(const char *path, const char *lines, srload_error **err)
{
    if (path == NULL || lines == NULL) {
        return srl_bad_argument(err, "the path or the lines are NULL");
    }
    srl_span text = srl_span_of(lines);
    if (text.size > 0 && lines[text.size - 1] != '\n') {
        return srl_bad_argument(err, "the last line has no end");
    }
    atomic_bool gives_up = false;
    bool lacked_lock;
    return srl_dead_letter_file_append(path, write_span, &text, &gives_up, &lacked_lock, err);
}
