#include "load/row_set.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/message.h"

void row_set_add(row_set *set, row_range rows)
{
    if (rows.first >= rows.end) {
        return;
    }
    if (set->count == set->capacity) {
        set->capacity = MAX(2 * set->capacity, 4);
        set->ranges = check_alloc(reallocarray(set->ranges, set->capacity, sizeof *set->ranges));
    }
    size_t after = set->count;
    while (after > 0 && set->ranges[after - 1].first > rows.end) {
        after--;
    }
    size_t place = after;
    for (; place > 0 && set->ranges[place - 1].end >= rows.first; place--) {
        const row_range *joined = &set->ranges[place - 1];
        rows = (row_range){MIN(rows.first, joined->first), MAX(rows.end, joined->end)};
    }
    memmove(set->ranges + place + 1, set->ranges + after, (set->count - after) * sizeof rows);
    set->ranges[place] = rows;
    set->count = place + 1 + set->count - after;
}

void row_set_add_all(row_set *set, const row_set *more)
{
    row_set both = {0};
    for (size_t i = 0, j = 0; i < set->count || j < more->count;) {
        bool is_own =
            j == more->count || (i < set->count && set->ranges[i].first < more->ranges[j].first);
        row_set_add(&both, is_own ? set->ranges[i++] : more->ranges[j++]);
    }
    row_set_clear(set);
    *set = both;
}

void row_set_remove(row_set *set, row_range rows)
{
    if (!row_set_has_any(set, rows)) {
        return;
    }
    row_set rest = {0};
    for (size_t i = 0; i < set->count; i++) {
        row_range each = set->ranges[i];
        row_set_add(&rest, (row_range){each.first, MIN(each.end, rows.first)});
        row_set_add(&rest, (row_range){MAX(each.first, rows.end), each.end});
    }
    row_set_clear(set);
    *set = rest;
}

const row_range *row_set_find(const row_set *set, row_id row)
{
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->ranges[middle].end <= row) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < set->count ? &set->ranges[low] : NULL;
}

bool row_set_has_all(const row_set *set, row_range rows)
{
    const row_range *found = row_set_find(set, rows.first);
    return found != NULL && found->first <= rows.first && found->end >= rows.end;
}

bool row_set_has_any(const row_set *set, row_range rows)
{
    const row_range *found = row_set_find(set, rows.first);
    return found != NULL && found->first < rows.end;
}

uint64_t row_set_size(const row_set *set)
{
    uint64_t size = 0;
    for (size_t i = 0; i < set->count; i++) {
        size += set->ranges[i].end - set->ranges[i].first;
    }
    return size;
}

void row_set_clear(row_set *set)
{
    free(set->ranges);
    *set = (row_set){0};
}
