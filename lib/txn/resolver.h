/*
 * A resolver ends transactions by their labels. It owns one connection, and runs on the caller's
 * thread without a lock. It believes only the state that the server reports, so any request may be
 * lost or repeated.
 */
#ifndef SRL_RESOLVER_H
#define SRL_RESOLVER_H

#include "delivery/policy.h"
#include "delivery/store.h"

typedef enum srl_target_state {
    SRL_TARGET_KNOWN,
    SRL_TARGET_COMMITTED,
    SRL_TARGET_ABORTED,
} srl_target_state;

typedef struct srl_resolver {
    const srl_store *store;
    const srl_policy *policy;
    srl_connection *connection;
    int64_t deadline_ms;
    int64_t
        max_retries; /* It limits the failed requests about a label. It starts as -1, for none. */
} srl_resolver;

/* Close the resolver even after a failure. */
srload_status srl_resolver_open(srl_resolver *resolver, const srl_store *store,
                                const srl_policy *policy, int64_t deadline_ms, srload_error **err);
void srl_resolver_close(srl_resolver *resolver);

/*
 * Makes requests until the label has the target state, or one that no request can change, and gives
 * that state, which needs no freeing. Returns SRLOAD_ERR_TIMEOUT if time or retries run out, and
 * SRLOAD_ERR_LOAD if the server keeps the label prepared but will never commit it.
 */
srload_status srl_resolve(const srl_resolver *resolver, const char *label, srl_target_state target,
                          srl_verdict *state, srload_error **err);

#endif
