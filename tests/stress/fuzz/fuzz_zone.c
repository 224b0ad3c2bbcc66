/* TZif files, and the POSIX rule that ends one. */
#include <stdlib.h>

#include "stress/fuzz/fuzz.h"
#include "value/check.h"

static const int64_t year_0 = -62167219200;
static const int64_t year_10000 = 253402300800;
static const int64_t seconds_per_400_years = 146097 * SRL_SECONDS_PER_DAY;

static void try_rule(const srl_zone_rule *rule, int64_t moment)
{
    int32_t offset = srl_zone_rule_period(rule, moment).offset;
    require(offset == rule->standard_offset || (rule->has_summer && offset == rule->summer_offset));

    /* Dates and weekdays repeat exactly. */
    int64_t twin = moment + (moment > 0 ? -seconds_per_400_years : seconds_per_400_years);
    require(srl_zone_rule_period(rule, twin).offset == offset);
}

static int32_t offset_by_scan(const srl_zone *zone, int64_t moment)
{
    int32_t offset = zone->first_offset;
    for (size_t i = 0; i < zone->count; i++) {
        if (moment < zone->transitions[i].utc_seconds) {
            return offset;
        }
        offset = zone->transitions[i].offset;
    }
    return srl_zone_rule_period(&zone->rule, moment).offset;
}

static void try_moment(const srl_zone *zone, int64_t moment)
{
    int32_t offset = offset_by_scan(zone, moment);
    require(srl_zone_offset(zone, moment) == offset);
    require(labs(offset) < 8 * SRL_SECONDS_PER_DAY);
    try_rule(&zone->rule, moment);

    srload_value instant = srload_instant(moment * SRL_MICROS_PER_SECOND);
    srl_cell cell;
    srload_status status = srl_check_time(&(srl_type){.kind = SRL_DATETIME}, &instant,
                                          &(srl_rules){.zone = zone}, &cell, ERR);
    bool is_storable = srl_day_is_storable(srl_floor_div(moment + offset, SRL_SECONDS_PER_DAY));
    require(is_accepted(status, SRLOAD_ERR_ROW) == is_storable);
    require(!is_storable || cell.integer == (moment + offset) * SRL_MICROS_PER_SECOND);
}

static void try_zone(const srl_zone *zone)
{
    for (size_t i = 0; i < zone->count; i++) {
        int64_t change = zone->transitions[i].utc_seconds;
        require(i == 0 || change > zone->transitions[i - 1].utc_seconds);
        if (change > year_0 && change < year_10000) {
            try_moment(zone, change - 1);
            try_moment(zone, change);
        }
    }
    const int64_t steps = 13; /* They fall in all seasons. */
    for (int64_t i = 0; i <= steps; i++) {
        try_moment(zone, year_0 + (year_10000 - year_0) * i / steps);
    }
}

void fuzz(srl_span input)
{
    srl_zone zone = {0};
    if (is_accepted(srl_zone_parse(input, &zone, ERR), SRLOAD_ERR_USAGE)) {
        try_zone(&zone);
    }
    srl_zone_free(&zone);
    if (srl_zone_rule_parse(text_of(input), &zone.rule)) {
        try_zone(&zone);
    }
}
