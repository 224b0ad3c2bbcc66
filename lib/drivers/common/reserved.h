/* Refuses the headers, parameters and properties that a driver must set by itself. */
#ifndef SRL_RESERVED_H
#define SRL_RESERVED_H

#include "base/options.h"
#include "base/text/text.h"

typedef struct srl_reserved {
    const char *names; /* This is a list for srl_is_listed(). */
    const char *reason;
} srl_reserved;

/*
 * Fails if the option PREFIX.NAME is reserved. The list ends in an entry without names, or is NULL.
 */
srload_status srl_reserved_check(const srl_reserved *reserved, const char *prefix, const char *name,
                                 srload_error **err);

#endif
