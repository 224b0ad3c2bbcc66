/*
 * The appender takes a caller's rows to the buffer. Every kind of append goes the same way:
 *
 *   1. Without the lock, the thread takes a workspace (workspace_pool.h), and checks and encodes
 *      its rows there (stage.h). Other threads help with a large call (parallel.h).
 *   2. With the lock, it copies the finished rows into the buffer, in order. If the buffer is full
 *      it waits, and keeps the encoded rows meanwhile. If a row has a field without a column, it
 *      may have to wait for a check of the table (dropped_fields.h).
 *   3. If the table has changed since step 1, it goes back there with the rows that are left.
 *
 * The appender owns the workspaces and the record of dropped fields. The sink's monitor guards
 * both, apart from a workspace that a thread has taken.
 */
#ifndef SRL_APPENDER_H
#define SRL_APPENDER_H

#include "append/parallel.h"
#include "delivery/delivery.h"

typedef struct srl_appender srl_appender;

typedef struct srl_appender_settings {
    int64_t timeout_ms; /* The option append_timeout_ms. */
    size_t thread_max;  /* The option encode_threads, or 0 where that is not set. */
    bool is_dry_run;    /* Rows are then checked and counted, but not stored. */
    bool uses_keys;     /* The buffer may want a row's key: it has deletes, or one row a key. */
} srl_appender_settings;

/* All of these must outlive the appender. */
typedef struct srl_appender_parts {
    srl_monitor *monitor;
    srl_shape_set *shapes;
    srl_table_cache *tables;
    srl_buffer *buffer;
    srl_reporter *reporter;
    srl_delivery *delivery;
} srl_appender_parts;

/* ---- Without the lock ----------------------------------------------------------------------- */

srload_status srl_appender_new(const srl_appender_settings *settings,
                               const srl_appender_parts *parts, srl_appender **out,
                               srload_error **err);

/* It accepts NULL. */
void srl_appender_free(srl_appender *appender);

/*
 * Appends many rows. It sets `*taken` to the number of rows that the sink has accepted, which are
 * always the first. A failure is about the row after those.
 */
srload_status srl_appender_append(srl_appender *appender, const srl_many_rows *rows, size_t *taken,
                                  srload_error **err);

/* Appends an input that is one row or one change event, as srl_appender_append() would. */
srload_status srl_appender_append_one(srl_appender *appender, srl_stage *stage, void *input,
                                      srload_error **err);

/* The rows that dry_run has taken without the lock, which the reporter's counters lack. */
uint64_t srl_appender_dry_row_count(const srl_appender *appender);

/* ---- With the lock -------------------------------------------------------------------------- */

/* Fails as an append would, if the sink is closed or halted. */
srload_status srl_appender_check_accepting(const srl_appender *appender, srload_error **err);

/* For the sender: frees idle workspaces, or brings `*wake_ms` forward to when it should. */
void srl_appender_free_idle_memory(srl_appender *appender, bool is_room_needed, int64_t *wake_ms);

/* Call this after each check of the table. It returns an error if values have been lost. */
srload_error *srl_appender_follow_check(srl_appender *appender, bool has_passed);

#endif
