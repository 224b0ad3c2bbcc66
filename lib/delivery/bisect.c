#include "delivery/bisect.h"

#include "base/alloc.h"

enum {
    /* A range goes again without the rows that were named at most so often, and is then halved. */
    REPEATS_MAX = 8,

    /* A limit on size seldom moves, but the rows may become smaller. */
    PASSES_AT_A_SIZE_LIMIT = 8,
};

static bool is_skipped(const srl_bisect *search, uint64_t index)
{
    return search->rows != NULL && search->rows[index].skip_reason != SRL_SKIP_NONE;
}

static uint64_t count_unskipped(const srl_bisect *search, uint64_t end)
{
    if (search->rows == NULL) {
        return end > search->first ? end - search->first : 0;
    }
    uint64_t count = 0;
    for (uint64_t i = search->first; i < end; i++) {
        count += !is_skipped(search, i);
    }
    return count;
}

uint64_t srl_bisect_size(const srl_bisect *search)
{
    return count_unskipped(search, search->end);
}

bool srl_bisect_skip_row(srl_bisect *search, uint64_t index, srl_skip_reason reason)
{
    if (is_skipped(search, index)) {
        return false;
    }
    if (search->rows != NULL) {
        search->rows[index].skip_reason = reason;
    }
    for (size_t i = 0; i < search->depth; i++) {
        srl_suspect_range *suspect = &search->suspects[i];
        suspect->bad_count -= index < suspect->end && suspect->bad_count > 0;
    }
    return true;
}

void srl_bisect_skip_rows(srl_bisect *search, uint64_t first, uint64_t end, srl_skip_reason reason)
{
    for (uint64_t i = first; i < end; i++) {
        srl_bisect_skip_row(search, i, reason);
    }
}

static void take_rows(srl_bisect *search, uint64_t wanted)
{
    for (search->end = search->first; wanted > 0 && search->end < search->count; search->end++) {
        wanted -= !is_skipped(search, search->end);
    }
}

/* Takes half of the innermost suspect that still holds a bad row, or else a window of the rest. */
static void choose_range(srl_bisect *search)
{
    search->repeat_count = 0;
    for (; search->depth > 0; search->depth--) {
        const srl_suspect_range *suspect = &search->suspects[search->depth - 1];
        uint64_t size = suspect->bad_count > 0 ? count_unskipped(search, suspect->end) : 0;
        if (size > 0) {
            take_rows(search, suspect->bad_count >= size ? size : (size + 1) / 2);
            return;
        }
    }
    if (search->window > 0) {
        take_rows(search, search->window);
    } else {
        search->end = search->count;
    }
}

static void move_on(srl_bisect *search)
{
    search->first = search->end;
    choose_range(search);
}

void srl_bisect_pass(srl_bisect *search)
{
    if (search->passes_to_grow > 0) {
        search->passes_to_grow--;
    } else if (search->depth == 0 && search->repeat_count == 0) {
        search->window = SRL_MIN(2 * search->window, search->count);
    }
    move_on(search);
}

void srl_bisect_abandon_range(srl_bisect *search)
{
    search->depth = 0;
    search->window = 0;
    move_on(search);
}

static void halve_window(srl_bisect *search, uint64_t size)
{
    search->depth = 0;
    search->window = (size + 1) / 2;
    choose_range(search);
}

void srl_bisect_shrink(srl_bisect *search)
{
    uint64_t size = srl_bisect_size(search);
    if (size == 0) {
        srl_bisect_abandon_range(search); /* That one row was too large, and not their number. */
        return;
    }
    search->passes_to_grow = PASSES_AT_A_SIZE_LIMIT;
    halve_window(search, size);
}

bool srl_bisect_take_reply(srl_bisect *search, bool is_blamed)
{
    uint64_t size = srl_bisect_size(search);
    if (!is_blamed) {
        move_on(search);
    } else if (size > 1) {
        halve_window(search, size);
    } else {
        srl_bisect_abandon_range(search);
    }
    return !is_blamed || size <= 1;
}

static void suspect_range(srl_bisect *search, uint64_t bad_count)
{
    /* Where the range was a whole suspect, the server's new count replaces the old. */
    if (search->depth > 0 && count_unskipped(search, search->suspects[search->depth - 1].end) ==
                                 srl_bisect_size(search)) {
        search->depth--;
    }
    for (size_t i = 0; i < search->depth; i++) {
        search->suspects[i].bad_count = SRL_MAX(search->suspects[i].bad_count, bad_count);
    }
    search->suspects[search->depth++] = (srl_suspect_range){search->end, bad_count};
    choose_range(search);
}

static uint64_t count_unnamed(uint64_t bad_count, uint64_t named_count)
{
    return bad_count > named_count ? bad_count - named_count : named_count == 0;
}

bool srl_bisect_is_all_bad(const srl_bisect *search, uint64_t bad_count, uint64_t named_count)
{
    return count_unnamed(bad_count, named_count) == srl_bisect_size(search);
}

/* The first bad row may be the only one. From the second on, the next is expected as far ahead. */
static void expect_more(srl_bisect *search)
{
    if (search->last_found_end > 0) {
        search->window = search->end - search->last_found_end;
    }
    search->last_found_end = search->end;
}

void srl_bisect_reject(srl_bisect *search, uint64_t bad_count, uint64_t named_count,
                       srl_skip_reason reason)
{
    uint64_t size = srl_bisect_size(search);
    uint64_t unnamed = count_unnamed(bad_count, named_count);
    uint64_t repeats_left = (uint64_t)SRL_MIN(search->loads_left / 2, REPEATS_MAX);
    if (size == 0 || unnamed == size) {
        srl_bisect_skip_rows(search, search->first, search->end, reason);
        if (bad_count == 0 && named_count == 0) {
            expect_more(search);
        }
        move_on(search);
    } else if (unnamed > 0 && unnamed >= named_count * repeats_left) {
        /* At this rate the server would not name them all within the loads that are left. */
        suspect_range(search, SRL_MIN(unnamed, size - 1));
    } else if (++search->repeat_count > REPEATS_MAX && search->depth == 0) {
        halve_window(search, size);
    }
}
