/* The headers, parameters and properties that a user may not set. */
#ifndef SRL_RESERVED_H
#define SRL_RESERVED_H

#include "base/options.h"
#include "base/text/text.h"

typedef struct srl_reserved {
    const char *names; /* A list for srl_is_listed(). */
    const char *reason;
} srl_reserved;

/* For the option whose key is the prefix and the name. `reserved` ends in NULL, or is NULL. */
srload_status srl_reserved_check(const srl_reserved *reserved, const char *prefix, const char *name,
                                 srload_error **err);

#endif
