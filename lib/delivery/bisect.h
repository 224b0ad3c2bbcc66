/*
 * The search for bad rows, which delivery and the drivers share. It does no I/O, allocates nothing
 * and takes no lock: the caller sends the rows from `first` to `end`, says what became of them, and
 * finds the next range in the same two members.
 *
 * Ranges go from the first row to the last, so changes to a key stay in order. Rows that the server
 * names are skipped, and the range goes again. Where it names none, a range that is known to hold a
 * bad row is halved until that row stands alone. Where bad rows are many, ranges shrink to suit
 * them, so that each row is sent a few times, and not once for each bad row before it.
 */
#ifndef SRL_BISECT_H
#define SRL_BISECT_H

#include <stdbool.h>
#include <stddef.h>

#include "delivery/row_entry.h"

/* The rows from the search's `first` up to `end` hold at least `bad_count` bad ones. */
typedef struct srl_suspect_range {
    uint64_t end;
    uint64_t bad_count;
} srl_suspect_range;

typedef struct srl_bisect {
    uint64_t count;
    srl_row_entry *rows; /* It may be NULL for a caller that skips no row inside a range. */
    uint64_t first, end; /* This is the range to send. It is empty once no row is left. */
    int64_t loads_left;  /* The caller counts this down. The search halves sooner when it is low. */

    srl_suspect_range suspects[34]; /* Each is at most half of the one before it. */
    size_t depth;
    uint64_t window;         /* A range outside the suspects has at most so many rows; 0 is all. */
    unsigned passes_to_grow; /* After so many more ranges have passed, each doubles the window. */
    unsigned repeat_count;   /* The current range has gone again so often, less the named rows. */
    uint64_t last_found_end; /* This index follows the last bad row that halving found, or is 0. */
} srl_bisect;

/* Starts a search whose first range has all the rows. */
static inline srl_bisect srl_bisect_begin(uint64_t count)
{
    return (srl_bisect){.count = count, .end = count, .loads_left = INT64_MAX};
}

/* Counts the rows of the current range that are not skipped. */
uint64_t srl_bisect_size(const srl_bisect *search);

/* Leaves a row out of all later ranges. Returns false if it was skipped already. */
bool srl_bisect_skip_row(srl_bisect *search, uint64_t index, srl_skip_reason reason);
void srl_bisect_skip_rows(srl_bisect *search, uint64_t first, uint64_t end, srl_skip_reason reason);

/* Whether a rejection with these counts, as srl_bisect_reject() takes them, blames every row. */
bool srl_bisect_is_all_bad(const srl_bisect *search, uint64_t bad_count, uint64_t named_count);

/* ---- Each of these says what became of the current range, and chooses the next -------------- */

/* The range was stored, or has no row. */
void srl_bisect_pass(srl_bisect *search);

/* The range failed for a reason that says nothing about the rows after it. */
void srl_bisect_abandon_range(srl_bisect *search);

/*
 * The range has bad rows. The server counts `bad_count` of them, or 0 if it does not say, and the
 * caller has skipped the `named_count` that it named. If all the others must be bad too, they are
 * skipped for `reason`.
 */
void srl_bisect_reject(srl_bisect *search, uint64_t bad_count, uint64_t named_count,
                       srl_skip_reason reason);

/* The range was too large. If it had one row, the caller has skipped that row. */
void srl_bisect_shrink(srl_bisect *search);

/*
 * For a server that does not tell a range that is too large from one with a bad row: `is_blamed`
 * says that it was one or the other. Returns false if the reply is to be ignored, because a smaller
 * range follows. A blamed reply stands only if its range had one row.
 */
bool srl_bisect_take_reply(srl_bisect *search, bool is_blamed);

#endif
