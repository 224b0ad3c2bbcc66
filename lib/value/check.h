/*
 * Checks one value against one type, and turns it into a cell. A store may change a value that does
 * not fit and still report success, so each such value is refused here instead. The checks keep no
 * state and need no lock. For a new column type, see the top of schema/type.h.
 */
#ifndef SRL_CHECK_H
#define SRL_CHECK_H

#include "schema/zone.h"
#include "value/cell.h"

typedef struct srl_rules {
    bool rounding;
    const srl_zone *zone; /* Without a zone, an instant is refused unless instants are kept. */
    bool keeps_instants;  /* A time becomes ISO 8601 text, in UTC if its zone is known. */
} srl_rules;

/* Checks a value that is neither NULL nor absent. A refusal does not name the column yet. */
typedef srload_status srl_check(const srl_type *type, const srload_value *value,
                                const srl_rules *rules, srl_cell *cell, srload_error **err);

srl_check *srl_check_for(const srl_type *type);

/* These are some of the checks that srl_check_for() returns. */
srl_check srl_check_boolean, srl_check_integer, srl_check_largeint, srl_check_real,
    srl_check_decimal, srl_check_time, srl_check_datetime;

/* Returns the type's largest value that fits 64 bits. Each kind is twice as wide as the last. */
static inline int64_t srl_integer_max(const srl_type *type)
{
    int64_t bits = type->limits.unsigned_bits != 0 ? type->limits.unsigned_bits + 1
                                                   : 8 << (type->kind - SRL_TINYINT);
    return bits < 64 ? INT64_MAX >> (64 - bits) : INT64_MAX;
}

static inline int64_t srl_integer_least(const srl_type *type)
{
    return type->limits.unsigned_bits != 0 ? 0 : -srl_integer_max(type) - 1;
}

static inline bool srl_value_has_span(const srload_value *value)
{
    const unsigned kinds = 1U << SRLOAD_KIND_TEXT | 1U << SRLOAD_KIND_BYTES |
                           1U << SRLOAD_KIND_DECIMAL | 1U << SRLOAD_KIND_JSON;
    return value->kind <= SRLOAD_KIND_JSON && (kinds >> value->kind & 1) != 0;
}

static inline srl_span srl_value_span(const srload_value *value)
{
    return (srl_span){value->as.ptr != NULL ? value->as.ptr : "", value->size};
}

#endif
