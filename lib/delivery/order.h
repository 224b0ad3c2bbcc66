/*
 * The order of loads. On a table with keys the last change must win, so only one load is under way
 * at a time. A table can gain or lose its keys while the sink is open. Every function here needs
 * the monitor.
 */
#ifndef SRL_ORDER_H
#define SRL_ORDER_H

#include "delivery/job.h"

/* Sets how many loads may be under way, for the table as it is now. */
void srl_order_follow_table(srl_delivery *delivery, srload_error **warnings);

/*
 * Whether nothing may be sent while a request that got no answer could still arrive. Without a
 * label to keep it out, that request would overwrite every later change to its keys.
 */
bool srl_order_outwaits_late_requests(const srl_delivery *delivery);

/* Whether a claimed batch may send a load now. The table may have changed since the claim. */
bool srl_order_admits(srl_job *job);

/* A batch in doubt may have to hold back those behind it, so it settles only as the first. */
bool srl_order_lets_settle(srl_job *job);

#endif
