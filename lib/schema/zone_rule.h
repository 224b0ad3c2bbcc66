/*
 * Reads and applies a POSIX TZ rule, such as "CET-1CEST,M3.5.0,M10.5.0/3". Such a rule says how a
 * zone goes on after the last transition in its file.
 */
#ifndef SRL_ZONE_RULE_H
#define SRL_ZONE_RULE_H

#include <stdint.h>

#include "base/buf.h"

/* This says when in the year the clocks change. */
typedef struct srl_zone_change {
    /*
     * With 'M', a month, week and weekday are given. Otherwise a day of the year is, which with 'J'
     * never counts 29 February.
     */
    char form;
    int month, week, day;
    int32_t second; /* It counts from local midnight, and may be negative or days long. */
} srl_zone_change;

/* Offsets are seconds east of UTC. */
typedef struct srl_zone_rule {
    int32_t standard_offset;
    int32_t summer_offset;
    bool has_summer;
    srl_zone_change summer_starts, summer_ends;
} srl_zone_rule;

/* One offset holds from `from_seconds` to just before `until_seconds` in UTC, and perhaps longer.
 */
typedef struct srl_zone_period {
    int64_t from_seconds, until_seconds;
    int32_t offset;
} srl_zone_period;

bool srl_zone_rule_parse(const char *text, srl_zone_rule *rule);
srl_zone_period srl_zone_rule_period(const srl_zone_rule *rule, int64_t utc_seconds);

#endif
