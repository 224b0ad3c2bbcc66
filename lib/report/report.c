/* Tells the host of something that changes no outcome, and writes the log. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "api/sink.h"
#include "base/alloc.h"
#include "base/os/log.h"
#include "base/text/text.h"

void srl_log(const srload_sink *sink, const srl_note *note)
{
    static const char *const kinds[] = {
        [SRLOAD_EVENT_LOADED] = "loaded",     [SRLOAD_EVENT_RETRY] = "retry",
        [SRLOAD_EVENT_WARNING] = "warning",   [SRLOAD_EVENT_FAILED] = "failed",
        [SRLOAD_EVENT_IN_DOUBT] = "in doubt",
    };
    if (sink->options.log_level >=
        (note->kind == SRLOAD_EVENT_LOADED ? SRL_LOG_INFO : SRL_LOG_WARNING)) {
        char line[PIPE_BUF]; /* It holds any message, and a pipe takes it whole. */
        snprintf(line, sizeof line, "srload %s: %s: %s\n",
                 srl_excerpt_of(srl_span_of(sink->options.name)).text, kinds[note->kind],
                 note->detail->message);
        srl_log_line(line);
    }
}

srl_note srl_loaded_note(const srl_label *label, uint64_t row_count, uint64_t filtered_count)
{
    return (srl_note){
        .kind = SRLOAD_EVENT_LOADED,
        .detail = srl_error_new("loaded", "load %s: %" PRIu64 " rows loaded, %" PRIu64 " filtered",
                                label->text, row_count - filtered_count, filtered_count),
        .label = *label,
        .row_count = row_count};
}

void srl_post(srload_sink *sink, srl_note note)
{
    srl_note *kept = srl_alloc(1, sizeof *kept);
    if (kept != NULL) {
        *kept = note;
        srl_notes_post(&sink->notes, kept);
    } else {
        srl_notes_drop(&sink->notes, &note);
        srload_error_free(note.detail);
    }
    pthread_cond_broadcast(&sink->has_progress);
}

void srl_report(srload_sink *sink, srload_event_type kind, const srl_batch *batch,
                srload_error *detail)
{
    srl_note note = {.kind = kind, .detail = detail};
    if (batch != NULL) {
        note.label = batch->label;
        note.row_count = batch->row_count;
    }
    srl_log(sink, &note);
    pthread_mutex_lock(&sink->lock);
    srl_post(sink, note);
    pthread_mutex_unlock(&sink->lock);
}

void srl_report_warnings(srload_sink *sink, srload_error *warnings)
{
    while (warnings != NULL) {
        srload_error *warning = warnings;
        warnings = warning->next;
        warning->next = NULL;
        srl_report(sink, SRLOAD_EVENT_WARNING, NULL, warning);
    }
}
