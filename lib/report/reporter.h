/*
 * Reporting: all that a sink tells its host. The reporter owns the queue of events, the counters
 * and the dead-letter file, and writes the log. The sink's monitor guards the events and the
 * counters. The log and the file may be slow, so they are written without it.
 */
#ifndef SRL_REPORTER_H
#define SRL_REPORTER_H

#include "base/os/monitor.h"
#include "buffer/buffer.h"
#include "report/counters.h"
#include "report/dead_letters.h"
#include "report/event_queue.h"

typedef enum srl_log_level {
    SRL_LOG_OFF,
    SRL_LOG_WARNING,
    SRL_LOG_INFO
} srl_log_level;

typedef struct srl_reporter_settings {
    const char *sink_name; /* The string must outlive the reporter. */
    srl_log_level log_level;
    const char *dead_letter_path;
    bool discard_undelivered;
} srl_reporter_settings;

/* The struct is visible because each append asks it inline whether a failure halts the sink. */
typedef struct srl_reporter {
    srl_monitor *monitor;
    const char *sink_name;
    srl_log_level log_level;
    srl_dead_letters dead_letters;

    srl_event_queue events;
    srl_counters counters;
    int64_t last_load_ms;
    uint64_t rows_not_visible;
} srl_reporter;

/* Undelivered rows count against `memory`. Free the reporter even after a failure. */
srload_status srl_reporter_init(srl_reporter *reporter, const srl_reporter_settings *settings,
                                srl_monitor *monitor, srl_memory *memory, srload_error **err);

/* This gives the undelivered rows back, so call it before the memory and the spool are freed. */
void srl_reporter_free(srl_reporter *reporter);

/* Makes the event for a load that has committed. */
srl_event srl_loaded_event(const srl_label *label, uint64_t row_count, uint64_t filtered_count);

/* ---- The caller must not hold the monitor -------------------------------------------------- */

/* Writes an event to standard error, if the log level asks for it. */
void srl_reporter_log(const srl_reporter *reporter, const srl_event *event);

/* Logs and posts an event that changes no counter. It takes `detail` over. */
void srl_report(srl_reporter *reporter, srload_event_type kind, srload_error *detail);

/* Logs and posts an event that is about one load. It takes `detail` over. */
void srl_report_load(srl_reporter *reporter, srload_event_type kind, const srl_label *label,
                     uint64_t row_count, srload_error *detail);

/* Reports each warning of a list, which it takes over. */
void srl_report_warnings(srl_reporter *reporter, srload_error *warnings);

/* ---- The caller must hold the monitor ------------------------------------------------------ */

/* Queues a copy of an event that has no rows, and takes its detail over. It cannot fail. */
void srl_reporter_post(srl_reporter *reporter, srl_event event);

/* Counts the rows of an event from srl_loaded_event(), and posts it. */
void srl_reporter_post_loaded(srl_reporter *reporter, srl_event event, uint64_t filtered_count,
                              uint64_t load_count);

/* Counts the rows of an event as failed or as in doubt, by its kind. */
void srl_reporter_count_undelivered(srl_reporter *reporter, const srl_event *event);

/* Wakes the callers who wait for an outcome or for room, since a failure may end either wait. */
void srl_reporter_wake_callers(srl_reporter *reporter);

/* Adds to a counter that none of the functions above keeps. */
static inline void srl_reporter_count(srl_reporter *reporter, srl_counter counter, uint64_t amount)
{
    reporter->counters.values[counter] += amount;
}

/* Takes the rows of a transaction that has ended off rows_prepared. */
static inline void srl_reporter_end_prepared(srl_reporter *reporter, uint64_t row_count)
{
    reporter->counters.values[SRL_COUNTER_ROWS_PREPARED] -= row_count;
}

/* Counts rows that had committed, but were not visible, when the wait for them ended. */
static inline void srl_reporter_count_invisible(srl_reporter *reporter, uint64_t row_count)
{
    reporter->rows_not_visible += row_count;
}

/*
 * Returns the counters, with those that the buffer keeps. The caller adds oldest_pending_ms and
 * mark_settled, which also depend on prepared transactions.
 */
srl_counters srl_reporter_read_counters(const srl_reporter *reporter, const srl_buffer *buffer);

#endif
