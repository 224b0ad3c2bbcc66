/* How a store's type differs from the SQL type that stands for it here. Zeroed, it does not. */
#ifndef SRL_LIMITS_H
#define SRL_LIMITS_H

#include "schema/zone.h"

typedef struct srl_limits {
    int64_t unsigned_bits;  /* An integer has no sign, and this many bits. */
    int64_t first_micros;   /* Of a date, or of an instant in UTC. */
    int64_t end_micros;     /* Past the last; 0 where there is no range. */
    int64_t tick_micros;    /* A time is a multiple of this. */
    int64_t least_exponent; /* Of ten, for a real number other than 0. */
    int64_t end_exponent;   /* Past the greatest; 0 where there is no range. */
    bool is_uuid;
    bool is_positional; /* A STRUCT is an array of its fields. */
    bool refuses_null;  /* As a part of a nested type. */
    bool may_repeat;    /* An array of such values will do as well. */
    bool counts_chars;  /* A text's length is in characters, not bytes. */
    bool refuses_nul;   /* Within a text. */
    bool is_padded;     /* Spaces at a text's end are lost, and bytes are filled to the length. */
    bool is_plain_real; /* There is no NaN, infinity or negative zero. */
    bool is_wall_clock; /* A time has no zone, even in a store that keeps instants. */
    bool is_instant;    /* A time must have one, for the column offers none. */
    bool refuses_backslash; /* In the key of a MAP, within a JSON body. */
    bool is_flat_json;   /* The members of its objects are stored as columns, one type for each. */
    bool needs_next_day; /* A time makes a partition, which may end at the next midnight. */
    char *zone_name;     /* The column holds instants, and reads a wall clock in this zone. */
    srl_zone zone;
} srl_limits;

srload_status srl_limits_set_zone(srl_limits *limits, const char *name, srload_error **err);

/* Whether `narrow` may refuse a value that `wide` takes. */
bool srl_limits_narrow(const srl_limits *narrow, const srl_limits *wide);

/* As a JSON object, which is "{}" for none. */
void srl_limits_put_json(srl_buf *out, const srl_limits *limits);

struct json_t;
srload_status srl_limits_from_json(const struct json_t *object, srl_limits *limits,
                                   srload_error **err);

void srl_limits_free(srl_limits *limits);

#endif
