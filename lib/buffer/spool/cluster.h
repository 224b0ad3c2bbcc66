/* Which cluster a sink writes to, and whether another sink's rows were meant for the same one. */
#ifndef SRL_SPOOL_CLUSTER_H
#define SRL_SPOOL_CLUSTER_H

#include "buffer/buffer.h"

typedef struct srl_cluster {
    srl_buf description;   /* See identity.h. */
    size_t addresses_size; /* The lines of addresses come first in it, and take so many bytes. */
    bool is_identified;    /* The cluster has answered, or is of a kind that cannot be asked. */
    const char *take_over; /* The option spool_take_over, or NULL. */
} srl_cluster;

typedef enum srl_cluster_match {
    SRL_CLUSTER_SAME,
    SRL_CLUSTER_OTHER,     /* It is another, or nothing shows that it is the same. */
    SRL_CLUSTER_UNDECIDED, /* This sink must first ask its own cluster which one it is. */
} srl_cluster_match;

/* Describes the cluster by its addresses alone. Free it even after a failure. */
srload_status srl_cluster_init(srl_cluster *cluster, const srl_spool_settings *settings,
                               srload_error **err);
void srl_cluster_free(srl_cluster *cluster);

/* Asks the cluster which one it is. After a failure the description stays as it was. */
srload_status srl_cluster_identify(srl_cluster *cluster, const srl_cluster_probe *probe,
                                   srload_error **err);

/* Compares it with the description in another sink's directory, which is empty if damaged. */
srl_cluster_match srl_cluster_compare(const srl_cluster *cluster, const char *directory,
                                      srl_span description);

#endif
