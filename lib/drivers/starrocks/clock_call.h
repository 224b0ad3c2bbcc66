/*
 * Rewrites the SQL functions that read the clock. Some releases compute them in the load's time
 * zone and others in the cluster's, so if those differ a call is written in a form that names its
 * zone.
 */
#ifndef SRL_STARROCKS_CLOCK_CALL_H
#define SRL_STARROCKS_CLOCK_CALL_H

#include "row/layout.h"
#include "schema/sql.h"

typedef struct srl_clock_call {
    size_t function;
    srl_span precision; /* The argument, as in now(3). It is empty if there is none. */
    const char *end;    /* Where the call ends in the text that it was read from. */
} srl_clock_call;

/* Steps past a call such as now(), now(3) or CURRENT_DATE. Returns false if there is none. */
bool srl_clock_call_take(srl_sql *sql, srl_clock_call *call);

void srl_clock_call_put(srl_buf *out, const srl_clock_call *call, const char *zone);

/*
 * Returns the name of the first function in the expression that reads the time zone and has only
 * constant arguments, or NULL. The FE computes such a call itself, in the cluster's zone.
 */
const char *srl_find_constant_zone_call(const char *expression, const srl_layout *layout);

#endif
