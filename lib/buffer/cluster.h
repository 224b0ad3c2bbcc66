/* Which cluster a sink writes to, and whether another sink's rows were meant for the same. */
#ifndef SRL_SINK_CLUSTER_H
#define SRL_SINK_CLUSTER_H

#include "buffer/spool/survey.h"
#include "delivery/store.h"

typedef struct srl_cluster {
    srl_buf description;   /* See drivers/identity.h. */
    size_t addresses_size; /* The addresses come first in it. */
    bool is_identified;    /* The cluster has been asked, or cannot be. */
    const char *take_over; /* The option spool_take_over, or NULL. */
} srl_cluster;

/* Describes it by its addresses alone. Free it even after a failure. */
srload_status srl_cluster_init(srl_cluster *cluster, const srl_store *store, const char *take_over,
                               srload_error **err);
void srl_cluster_free(srl_cluster *cluster);

/* Asks the cluster what it is. The description stays as it was after a failure. */
srload_status srl_cluster_identify(srl_cluster *cluster, const srl_store *store,
                                   srl_connection *connection, srload_error **err);

srl_cluster_match srl_cluster_compare(const srl_cluster *cluster, const char *directory,
                                      srl_span description);

#endif
