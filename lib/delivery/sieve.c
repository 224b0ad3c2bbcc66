#include "delivery/sieve.h"

#include "base/alloc.h"

enum {
    /* A load goes again without the rows that were named at most so often, and is then halved. */
    REPEATS_MAX = 8,

    /* A limit on size seldom moves, but the rows may become smaller. */
    PASSES_AT_A_SIZE_LIMIT = 8,
};

static uint64_t count_sound(const srl_sieve *sieve, uint64_t end)
{
    uint64_t count = 0;
    for (uint64_t i = sieve->first; i < end; i++) {
        count += sieve->faults[i] == 0;
    }
    return count;
}

uint64_t srl_sieve_load_size(const srl_sieve *sieve)
{
    return count_sound(sieve, sieve->end);
}

bool srl_sieve_set_aside(srl_sieve *sieve, uint64_t index, uint16_t fault)
{
    if (sieve->faults[index] != 0) {
        return false;
    }
    sieve->faults[index] = fault;
    for (size_t i = 0; i < sieve->depth; i++) {
        srl_stretch *suspect = &sieve->suspects[i];
        suspect->bad_count -= index < suspect->end && suspect->bad_count > 0;
    }
    return true;
}

void srl_sieve_fail(srl_sieve *sieve, uint64_t first, uint64_t end, uint16_t fault)
{
    for (uint64_t i = first; i < end; i++) {
        srl_sieve_set_aside(sieve, i, fault);
    }
}

static void take_rows(srl_sieve *sieve, uint64_t wanted)
{
    for (sieve->end = sieve->first; wanted > 0 && sieve->end < sieve->count; sieve->end++) {
        wanted -= sieve->faults[sieve->end] == 0;
    }
}

/* Half of the innermost stretch that still holds a bad row, or else a window of what is left. */
static void choose_load(srl_sieve *sieve)
{
    sieve->repeat_count = 0;
    for (; sieve->depth > 0; sieve->depth--) {
        const srl_stretch *suspect = &sieve->suspects[sieve->depth - 1];
        uint64_t size = suspect->bad_count > 0 ? count_sound(sieve, suspect->end) : 0;
        if (size > 0) {
            take_rows(sieve, suspect->bad_count >= size ? size : (size + 1) / 2);
            return;
        }
    }
    if (sieve->window > 0) {
        take_rows(sieve, sieve->window);
    } else {
        sieve->end = sieve->count;
    }
}

static void move_on(srl_sieve *sieve)
{
    sieve->first = sieve->end;
    choose_load(sieve);
}

void srl_sieve_pass(srl_sieve *sieve)
{
    if (sieve->passes_to_grow > 0) {
        sieve->passes_to_grow--;
    } else if (sieve->depth == 0 && sieve->repeat_count == 0) {
        sieve->window = SRL_MIN(2 * sieve->window, sieve->count);
    }
    move_on(sieve);
}

void srl_sieve_skip(srl_sieve *sieve)
{
    sieve->depth = 0;
    sieve->window = 0;
    move_on(sieve);
}

static void halve_window(srl_sieve *sieve, uint64_t load_size)
{
    sieve->depth = 0;
    sieve->window = (load_size + 1) / 2;
    choose_load(sieve);
}

void srl_sieve_shrink(srl_sieve *sieve)
{
    uint64_t size = srl_sieve_load_size(sieve);
    if (size == 0) {
        srl_sieve_skip(sieve); /* It was that row, and not their number. */
        return;
    }
    sieve->passes_to_grow = PASSES_AT_A_SIZE_LIMIT;
    halve_window(sieve, size);
}

static void suspect_load(srl_sieve *sieve, uint64_t bad_count)
{
    /* Where the load was a whole stretch, the server's new count replaces the old. */
    if (sieve->depth > 0 &&
        count_sound(sieve, sieve->suspects[sieve->depth - 1].end) == srl_sieve_load_size(sieve)) {
        sieve->depth--;
    }
    for (size_t i = 0; i < sieve->depth; i++) {
        sieve->suspects[i].bad_count = SRL_MAX(sieve->suspects[i].bad_count, bad_count);
    }
    sieve->suspects[sieve->depth++] = (srl_stretch){sieve->end, bad_count};
    choose_load(sieve);
}

static uint64_t count_unnamed(uint64_t bad_count, uint64_t named_count)
{
    return bad_count > named_count ? bad_count - named_count : named_count == 0;
}

bool srl_sieve_is_all_bad(const srl_sieve *sieve, uint64_t bad_count, uint64_t named_count)
{
    return count_unnamed(bad_count, named_count) == srl_sieve_load_size(sieve);
}

/* The first bad row may be the only one. From the second on, the next is expected as far ahead. */
static void expect_more(srl_sieve *sieve)
{
    if (sieve->last_found_end > 0) {
        sieve->window = sieve->end - sieve->last_found_end;
    }
    sieve->last_found_end = sieve->end;
}

void srl_sieve_reject(srl_sieve *sieve, uint64_t bad_count, uint64_t named_count, uint16_t fault)
{
    uint64_t size = srl_sieve_load_size(sieve);
    uint64_t unnamed = count_unnamed(bad_count, named_count);
    uint64_t repeats_left = (uint64_t)SRL_MIN(sieve->loads_left / 2, REPEATS_MAX);
    if (size == 0 || unnamed == size) {
        srl_sieve_fail(sieve, sieve->first, sieve->end, fault);
        if (bad_count == 0 && named_count == 0) {
            expect_more(sieve);
        }
        move_on(sieve);
    } else if (unnamed > 0 && unnamed >= named_count * repeats_left) {
        /* At this rate the log would not name them all in time. */
        suspect_load(sieve, SRL_MIN(unnamed, size - 1));
    } else if (++sieve->repeat_count > REPEATS_MAX && sieve->depth == 0) {
        halve_window(sieve, size);
    }
}
