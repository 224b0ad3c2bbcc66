/*
 * A trial plays a scenario with one of its allocations failing, or all from that one on, and holds
 * what the host was told against what the table has.
 */
#ifndef TEST_TRIAL_H
#define TEST_TRIAL_H

#include <stdbool.h>

#include "integration/arrow_parts.h"
#include "integration/scene.h"

typedef struct scenario {
    const char *name;
    void (*play)(void);
    const char *table;
    long end_count; /* Where its middle only repeats: try this many at either end. 0 for all. */
} scenario;

void try_each_allocation(const scenario *scene, bool is_for_good);

/* Between these, the allocations of the library and of its use of jansson are counted. */
void start_failing(void);
void stop_failing(void);

/*
 * A host that carries on whatever happens. Each call checks that its status is one that a lack of
 * memory can explain, and does nothing with a NULL sink, which is what a failed open gives.
 */
#define host_open(table, ...) host_open_with((table), (const char *const[]){__VA_ARGS__, NULL})
srload_sink *host_open_with(const char *table, const char *const *options);
void host_write_routine_load(const char *table, const char *sample, const char *const *options);
void host_append(srload_sink *sink, int k, const char *text);
void host_delete(srload_sink *sink, int k);
void host_append_raw(srload_sink *sink, const char *row);
void host_append_json(srload_sink *sink, const char *object);
void host_append_change(srload_sink *sink, const char *event); /* Of one row. */
void host_append_record(srload_sink *sink, const char *key, const char *event);
void host_append_doubtful_json(srload_sink *sink, const char *object); /* It may be refused. */
void host_append_rows(srload_sink *sink, const srload_value *pairs, size_t row_count);
void host_append_stream(srload_sink *sink, arrow_source source); /* Its last row is refused. */
void host_set_interrupt(void);
void host_format_dead_letter(srload_sink *sink, const srload_error *refusal);
void host_sync(srload_sink *sink);
void host_flush(srload_sink *sink);
void host_poll_all(srload_sink *sink);
const char *host_prepare(srload_sink *sink); /* NULL on failure. */

typedef srload_status ending(srload_sink *, const char *, int32_t, srload_error **);
void host_end(srload_sink *sink, ending *end, const char *handle);

/* Each frees the sink. What is pending must be ended by a successor, where there is one. */
void host_close(srload_sink *sink, bool has_successor);
void host_crash(srload_sink *sink);

#endif
