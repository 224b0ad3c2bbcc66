/*
 * An event as the host gets it from poll. It is a copy that needs no sink, with its rows read back
 * into JSON. Converting many rows takes long, so no lock is held meanwhile.
 */
#ifndef SRL_HOST_EVENT_H
#define SRL_HOST_EVENT_H

#include "report/reporter.h"

typedef struct srl_event_row {
    size_t offset;
    uint32_t size;
    bool is_raw;
} srl_event_row;

struct srload_event {
    srload_event_type kind;
    srload_error *detail;
    srl_label label;
    char *sink_name;
    uint64_t row_count;
    uint64_t first_row_number;
    srl_ranges ranges;
    char *ticket;
    srl_event_row *rows;
    size_t held_count;
    srl_buf text; /* It holds the rows, each followed by a NUL. */
};

/* Copies an event that was taken from the queue. Returns NULL without memory. */
srload_event *srl_host_event_new(const srl_reporter *reporter, const srl_event *queued);
void srl_host_event_free(srload_event *event);

/* Ends the poll of an event, with the monitor held. Without a copy, it goes back in the queue. */
void srl_host_event_finish(srl_reporter *reporter, srl_event *queued, srload_event *copy);

#endif
