/*
 * HBase orders the changes to a row by their timestamps alone, whenever they arrive. So all sinks
 * of a process take theirs from one clock that never steps back. Its state is one atomic number.
 */
#ifndef SRL_HBASE_TIMESTAMP_H
#define SRL_HBASE_TIMESTAMP_H

#include <stdatomic.h>
#include <stdint.h>

/*
 * Returns a timestamp that is later than all before it, and is in the past by the time it returns.
 */
int64_t srl_hbase_next_timestamp(void);

/*
 * Returns the wall clock as if it had never stepped back. `lead_ms` keeps the most by which it has
 * been ahead of the monotonic clock.
 */
int64_t srl_hbase_steady_time(_Atomic int64_t *lead_ms, int64_t unix_ms, int64_t monotonic_ms);

#endif
