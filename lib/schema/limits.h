/*
 * Limits say how a store's type differs from the SQL type that stands for it here. Zeroed limits
 * mean that it does not. A driver sets them when it reads a table, and the checks of values obey
 * them. They are part of a type, and spool files store them under the names in limits.c.
 */
#ifndef SRL_LIMITS_H
#define SRL_LIMITS_H

#include "schema/zone.h"

typedef struct srl_limits {
    int64_t unsigned_bits;  /* If this is not 0, an integer is unsigned and has this many bits. */
    int64_t first_micros;   /* This is the earliest date or time; for an instant, in UTC. */
    int64_t end_micros;     /* This is just past the latest, or 0 if there is no range. */
    int64_t tick_micros;    /* If this is not 0, a time must be a multiple of it. */
    int64_t least_exponent; /* A real other than 0 is at least 10 to this power. */
    int64_t end_exponent;   /* A real is below 10 to this power. 0 means no range. */
    bool is_uuid;
    bool is_positional;     /* A STRUCT is written as an array of its fields. */
    bool refuses_null;      /* This part of a nested type cannot be null. */
    bool accepts_arrays;    /* The column also takes an array of such values. */
    bool counts_chars;      /* A text's length is in characters, not bytes. */
    bool refuses_zero_byte; /* A text cannot hold the byte 0. */
    bool is_padded;     /* Text loses its trailing spaces, and bytes are padded to the length. */
    bool is_plain_real; /* There is no NaN, infinity or negative zero. */
    bool is_wall_clock; /* A time has no zone, even in a store that keeps instants. */
    bool is_instant;    /* A time must have a zone, since the column supplies none. */
    bool refuses_backslash; /* The row format must refuse a backslash in this key of a MAP. */
    bool is_flat_json;      /* The store keeps each member of a JSON object as a typed column. */
    bool is_partitioned_by_day; /* The store makes a partition for each day or part of one. */
    char *zone_name; /* The column holds instants, and reads a wall clock in this zone. */
    srl_zone zone;
} srl_limits;

srload_status srl_limits_set_zone(srl_limits *limits, const char *name, srload_error **err);

/* Whether `narrow` may refuse a value that `wide` takes. */
bool srl_limits_narrow(const srl_limits *narrow, const srl_limits *wide);

/* Writes the limits as a JSON object, which is "{}" if there are none. */
void srl_limits_put_json(srl_buf *out, const srl_limits *limits);

struct json_t;
srload_status srl_limits_from_json(const struct json_t *object, srl_limits *limits,
                                   srload_error **err);

void srl_limits_free(srl_limits *limits);

#endif
