#include "base/ranges.h"

#include "base/alloc.h"

void srl_ranges_add(srl_ranges *ranges, uint64_t first, uint64_t end)
{
    if (ranges->count > 0 && ranges->items[ranges->count - 1].end == first) {
        ranges->items[ranges->count - 1].end = end;
        return;
    }
    srl_range *added = srl_push(&ranges->items, &ranges->count, sizeof *added);
    if (added == NULL) {
        ranges->failed = true;
        return;
    }
    *added = (srl_range){first, end};
}

srl_ranges srl_ranges_copy(const srl_ranges *ranges)
{
    srl_ranges copy = {.failed = ranges->failed};
    for (size_t i = 0; i < ranges->count; i++) {
        srl_ranges_add(&copy, ranges->items[i].first, ranges->items[i].end);
    }
    return copy;
}

uint64_t srl_ranges_size(const srl_ranges *ranges)
{
    uint64_t size = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        size += ranges->items[i].end - ranges->items[i].first;
    }
    return size;
}

void srl_ranges_free(srl_ranges *ranges)
{
    srl_free(ranges->items);
    *ranges = (srl_ranges){0};
}
