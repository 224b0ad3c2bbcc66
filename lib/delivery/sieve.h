/*
 * Finds a batch's bad rows. Pure: what became of one load goes in, the rows of the next come out.
 *
 * Loads go from the first row to the last, so the order of keys holds. Rows that the server names
 * are set aside and the load goes again. Where it names none, a stretch that is known to hold a
 * bad row is halved until that row stands alone. Where bad rows are many, loads shrink to suit
 * them, so that each row is sent a few times, and not once for each bad row before it.
 */
#ifndef SRL_SIEVE_H
#define SRL_SIEVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The rows from the sieve's `first` up to `end`, which hold at least this many bad ones. */
typedef struct srl_stretch {
    uint64_t end;
    uint64_t bad_count;
} srl_stretch;

typedef struct srl_sieve {
    uint64_t count;
    uint16_t *faults;    /* For each row: 0, or the caller's number for why it is not sent. */
    uint64_t first, end; /* The current load. Earlier rows without a fault are loaded. */
    int64_t loads_left;
    srl_stretch suspects[34]; /* Each is at most half of the one before. */
    size_t depth;

    uint64_t window;         /* The most rows of a load outside the suspects; 0 for all. */
    unsigned passes_to_grow; /* The window doubles with each load that commits after so many. */
    unsigned repeat_count;   /* How often the current load has gone again without named rows. */
    uint64_t last_found_end; /* Follows the last bad row that halving found; or 0. */
} srl_sieve;

/* How many rows the current load sends. */
uint64_t srl_sieve_load_size(const srl_sieve *sieve);

/* Gives a row a fault. False where it has one already. */
bool srl_sieve_set_aside(srl_sieve *sieve, uint64_t index, uint16_t fault);

/* Gives the fault to each row of a range that has none. */
void srl_sieve_fail(srl_sieve *sieve, uint64_t first, uint64_t end, uint16_t fault);

/* These choose the next load. It is empty where no row is left. */

/* The current load committed, or has no row. */
void srl_sieve_pass(srl_sieve *sieve);

/* It failed for another reason, which says nothing about the rows that follow it. */
void srl_sieve_skip(srl_sieve *sieve);

/* It was too large. A load of one row has had that row set aside. */
void srl_sieve_shrink(srl_sieve *sieve);

/* Whether a rejection with these counts, which are as below, means that all its rows are bad. */
bool srl_sieve_is_all_bad(const srl_sieve *sieve, uint64_t bad_count, uint64_t named_count);

/*
 * It was rejected: `bad_count` rows as the server says, or 0, of which `named_count` have been set
 * aside. The others get `fault` where they must all be bad.
 */
void srl_sieve_reject(srl_sieve *sieve, uint64_t bad_count, uint64_t named_count, uint16_t fault);

#endif
