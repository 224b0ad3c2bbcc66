/*
 * Reads time zones from TZif files, because the C library offers only the process's own zone. A
 * zone owns its transitions and never changes once it is open, so it needs no lock.
 */
#ifndef SRL_ZONE_H
#define SRL_ZONE_H

#include "base/error.h"
#include "schema/zone_rule.h"

typedef struct srl_transition {
    int64_t utc_seconds;
    int32_t offset;
} srl_transition;

typedef struct srl_zone {
    int32_t first_offset; /* It holds before the first transition. */
    srl_transition *transitions;
    size_t count;
    srl_zone_rule rule; /* It holds from the last transition on. */
} srl_zone;

/* Opens UTC, ±HH:MM, or an IANA name, which is found under $TZDIR or /usr/share/zoneinfo. */
srload_status srl_zone_open(const char *name, srl_zone *zone, srload_error **err);

/* Reads a TZif file of version 2 or later (RFC 8536). Free the zone even after a failure. */
srload_status srl_zone_parse(srl_span file, srl_zone *zone, srload_error **err);

/* Returns the period that holds a moment, which must be within a few years of 0000 to 9999. */
srl_zone_period srl_zone_period_at(const srl_zone *zone, int64_t utc_seconds);

/* Returns the seconds east of UTC at such a moment. */
static inline int32_t srl_zone_offset(const srl_zone *zone, int64_t utc_seconds)
{
    return srl_zone_period_at(zone, utc_seconds).offset;
}

void srl_zone_free(srl_zone *zone);

#endif
