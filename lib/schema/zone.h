/* Time zones. The C library has only the process's own, so the TZif files are read here. */
#ifndef SRL_ZONE_H
#define SRL_ZONE_H

#include "base/error.h"
#include "schema/zone_rule.h"

typedef struct srl_transition {
    int64_t utc_seconds;
    int32_t offset;
} srl_transition;

typedef struct srl_zone {
    int32_t first_offset; /* Before the first transition. */
    srl_transition *transitions;
    size_t count;
    srl_zone_rule rule; /* From the last transition on. */
} srl_zone;

/* An IANA name, looked up under $TZDIR or /usr/share/zoneinfo; or UTC; or ±HH:MM. */
srload_status srl_zone_open(const char *name, srl_zone *zone, srload_error **err);

/* Reads a TZif file of version 2 or later (RFC 8536). Free the zone even after a failure. */
srload_status srl_zone_parse(srl_span file, srl_zone *zone, srload_error **err);

/* Seconds east of UTC, for a moment within a few years of 0000 to 9999. */
int32_t srl_zone_offset(const srl_zone *zone, int64_t utc_seconds);

void srl_zone_free(srl_zone *zone);

#endif
