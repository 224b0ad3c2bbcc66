/*
 * What is known of one row of a batch. A batch keeps these in its row table (row_table.h). The
 * entry has a header of its own because the bisection, a request's body and the drivers read it.
 */
#ifndef SRL_ROW_ENTRY_H
#define SRL_ROW_ENTRY_H

#include <stdbool.h>
#include <stdint.h>

/* What a store that answers row by row is known to have done with a row. */
typedef enum srl_row_state {
    SRL_ROW_UNSENT,
    SRL_ROW_MAYBE_WRITTEN, /* An attempt may have stored it, but no reply said so. */
    SRL_ROW_WRITTEN,
} srl_row_state;

/*
 * Why a row is left out of the loads that follow, and will be handed back to the host. The numbers
 * from SRL_SKIP_FIRST_ERROR on each stand for an error that the row table keeps.
 */
typedef uint16_t srl_skip_reason;
enum {
    SRL_SKIP_NONE,
    SRL_SKIP_SUPERSEDED,  /* It shares the outcome of a later change to its key. */
    SRL_SKIP_LAST_LOAD,   /* It shares the outcome of the load that ended the batch. */
    SRL_SKIP_NOT_REACHED, /* It was never sent, because an earlier load of the batch is in doubt. */
    SRL_SKIP_LOST,        /* Its record in the spool is damaged. */
    SRL_SKIP_UNEXPLAINED, /* It was rejected, and the error could not be kept. */
    SRL_SKIP_FIRST_ERROR,
};

typedef struct srl_row_entry {
    srl_skip_reason skip_reason;
    uint8_t state;          /* This is an srl_row_state. Only a store without labels changes it. */
    uint32_t superseded_by; /* With SRL_SKIP_SUPERSEDED, this is the index of the later row. */
} srl_row_entry;

/* Whether a row at or after the current load has yet to be sent, or sent again. */
static inline bool srl_row_is_pending(const srl_row_entry *row)
{
    return row->skip_reason == SRL_SKIP_NONE && row->state != SRL_ROW_WRITTEN;
}

#endif
