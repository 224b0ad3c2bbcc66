/* A POSIX TZ rule, such as "CET-1CEST,M3.5.0,M10.5.0/3": how a zone goes on past its file's list.
 */
#ifndef SRL_ZONE_RULE_H
#define SRL_ZONE_RULE_H

#include <stdint.h>

#include "base/buf.h"

/* When in the year the clocks change. */
typedef struct srl_zone_change {
    char form; /* 'M': month, week and weekday; 'J': day, never counting 29 February; else day. */
    int month, week, day;
    int32_t second; /* After local midnight. May be negative, or days long. */
} srl_zone_change;

/* Offsets are seconds east of UTC. */
typedef struct srl_zone_rule {
    int32_t standard_offset;
    int32_t summer_offset;
    bool has_summer;
    srl_zone_change summer_starts, summer_ends;
} srl_zone_rule;

bool srl_zone_rule_parse(const char *text, srl_zone_rule *rule);
int32_t srl_zone_rule_offset(const srl_zone_rule *rule, int64_t utc_seconds);

#endif
