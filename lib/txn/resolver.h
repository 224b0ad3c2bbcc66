/*
 * Brings transactions to their end by label, on the caller's thread. Only the state that the
 * server reports is believed, so every request may be lost or repeated.
 */
#ifndef SRL_RESOLVER_H
#define SRL_RESOLVER_H

#include "api/sink.h"

typedef enum srl_wish {
    SRL_WISH_TO_KNOW,
    SRL_WISH_TO_COMMIT,
    SRL_WISH_TO_ABORT,
} srl_wish;

typedef struct srl_resolver {
    srload_sink *sink;
    srl_connection *connection;
    int64_t deadline_ms;
} srl_resolver;

/* End it even after a failure. */
srload_status srl_resolver_begin(srl_resolver *resolver, srload_sink *sink, int64_t deadline_ms,
                                 srload_error **err);
void srl_resolver_end(srl_resolver *resolver);

/*
 * Works towards the wish until the label's state is one that no request can change, and gives that
 * state, which needs no freeing. SRLOAD_ERR_TIMEOUT where the deadline comes first,
 * SRLOAD_ERR_LOAD where the server keeps a label prepared but refuses for good to commit it, or
 * SRLOAD_ERR_NOMEM.
 */
srload_status srl_resolve(const srl_resolver *resolver, const char *label, srl_wish wish,
                          srl_verdict *state, srload_error **err);

#endif
