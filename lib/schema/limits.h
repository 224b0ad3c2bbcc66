/*
 * Limits say how a store's type differs from the SQL type that stands for it here. Zeroed limits
 * mean that it does not. A driver sets them when it reads a table, and the checks of values obey
 * them. They are part of a type, and spool files store them under the names in limits.c.
 */
#ifndef SRL_LIMITS_H
#define SRL_LIMITS_H

#include "schema/zone.h"

/*
 * A store's type that has no kind of its own here is text in one of these forms, which
 * value/check_form.h checks. Where a form has a size, that is the limit `form_size`.
 */
typedef enum srl_text_form {
    SRL_TEXT_PLAIN,
    SRL_TEXT_ENUM,             /* It is one of the members. */
    SRL_TEXT_SET,              /* It lists any of the members, with commas. */
    SRL_TEXT_ORDERED_SET,      /* It lists them in their own order. */
    SRL_TEXT_TIME,             /* It is a time of day, up to 24:00. */
    SRL_TEXT_TIME_WITH_OFFSET, /* It is a time of day with its offset from UTC. */
    SRL_TEXT_DURATION,         /* It is a time with a sign and up to 838 hours. */
    SRL_TEXT_INTERVAL,         /* The size is its smallest field, an srl_interval_field. */
    SRL_TEXT_TIME_RANGE,       /* Its bounds are instants, wall clocks, or else dates. */
    SRL_TEXT_YEAR,             /* It is a year from 1901 to 2155, or 0. */
    SRL_TEXT_NUMBER,           /* It is a number of any length. */
    SRL_TEXT_SHORT_NUMBER,     /* The store keeps it as a 64-bit integer or a double. */
    SRL_TEXT_TEXT_OR_NUMBER,   /* The store does that if the text looks like a number. */
    SRL_TEXT_MONEY,            /* The size counts its decimal places. */
    SRL_TEXT_BITS,             /* The size counts its bits, and is 0 if their number varies. */
    SRL_TEXT_INET,             /* It is an IP address, with or without a prefix length. */
    SRL_TEXT_IPV4,             /* It is an IPv4 address. */
    SRL_TEXT_IPV6,             /* It is an IPv6 address, to which an IPv4 address is mapped. */
    SRL_TEXT_LEXEMES,          /* It is a tsvector: words with their positions. */
    SRL_TEXT_FORM_COUNT
} srl_text_form;

typedef enum srl_interval_field {
    SRL_FIELD_SECOND,
    SRL_FIELD_MINUTE,
    SRL_FIELD_HOUR,
    SRL_FIELD_DAY,
    SRL_FIELD_MONTH,
    SRL_FIELD_YEAR,
} srl_interval_field;

#define SRL_MEMBER_END '\x1F'
#define SRL_MONEY_DIGITS 19

typedef struct srl_limits {
    int64_t unsigned_bits;  /* If this is not 0, an integer is unsigned and has this many bits. */
    int64_t first_micros;   /* This is the earliest date or time; for an instant, in UTC. */
    int64_t end_micros;     /* This is just past the latest, or 0 if there is no range. */
    int64_t tick_micros;    /* If this is not 0, a time must be a multiple of it. */
    int64_t least_exponent; /* A real other than 0 is at least 10 to this power. */
    int64_t end_exponent;   /* A real is below 10 to this power. 0 means no range. */
    srl_text_form form;
    int64_t form_size;
    char *members;              /* Each name of an ENUM or a SET is followed by SRL_MEMBER_END. */
    bool unifies_array_numbers; /* The numbers and booleans of an array in JSON get one type. */
    bool unifies_array_texts;   /* They become text if the array has any. */
    bool is_uuid;
    bool is_bfloat16;             /* A FLOAT has only its upper 16 bits. */
    bool refuses_early_fractions; /* A time before 1970 must be a whole second. */
    bool is_positional;           /* A STRUCT is written as an array of its fields. */
    bool refuses_null;            /* This part of a nested type cannot be null. */
    bool accepts_arrays;          /* The column also takes an array of such values. */
    bool counts_chars;            /* A text's length is in characters, not bytes. */
    bool refuses_zero_byte;       /* A text cannot hold the byte 0. */
    bool is_padded;     /* Text loses its trailing spaces, and bytes are padded to the length. */
    bool is_plain_real; /* There is no NaN, infinity or negative zero. */
    bool is_wall_clock; /* A time has no zone, even in a store that keeps instants. */
    bool is_instant;    /* A time must have a zone, since the column supplies none. */
    bool refuses_backslash; /* The row format must refuse a backslash in this key of a MAP. */
    bool is_flat_json;      /* The store keeps each member of a JSON object as a typed column. */
    bool has_exact_numbers; /* A JSON document keeps all the digits of its numbers. */
    bool is_partitioned_by_day; /* The store makes a partition for each day or part of one. */
    char *zone_name; /* The column holds instants, and reads a wall clock in this zone. */
    srl_zone zone;
} srl_limits;

srload_status srl_limits_set_zone(srl_limits *limits, const char *name, srload_error **err);

/* Whether `narrow` may refuse a value that `wide` takes. */
bool srl_limits_narrow(const srl_limits *narrow, const srl_limits *wide);

/* Whether any limit is set, even one that lets more values pass. */
bool srl_limits_are_set(const srl_limits *limits);

/* Writes the limits as a JSON object, which is "{}" if there are none. */
void srl_limits_put_json(srl_buf *out, const srl_limits *limits);

struct json_t;
srload_status srl_limits_from_json(const struct json_t *object, srl_limits *limits,
                                   srload_error **err);

void srl_limits_free(srl_limits *limits);

#endif
