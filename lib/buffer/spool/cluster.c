#include "buffer/spool/cluster.h"

#include "base/crc32c.h"
#include "base/text/text.h"
#include "buffer/spool/identity.h"

srload_status srl_cluster_init(srl_cluster *cluster, const srl_spool_settings *settings,
                               srload_error **err)
{
    *cluster = (srl_cluster){.is_identified = !settings->can_identify_cluster,
                             .take_over = settings->take_over};
    srl_identity_add_addresses(&cluster->description, settings->addresses);
    if (cluster->description.size == 0) {
        const char *place = settings->local_place != NULL ? settings->local_place : "";
        srl_buf_printf(&cluster->description, SRL_IDENTITY_ADDRESS "local-%08x\n",
                       (unsigned)srl_crc32c(0, srl_span_of(place)));
    }
    cluster->addresses_size = cluster->description.size;
    return cluster->description.failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

void srl_cluster_free(srl_cluster *cluster)
{
    srl_buf_free(&cluster->description);
}

srload_status srl_cluster_identify(srl_cluster *cluster, const srl_cluster_probe *probe,
                                   srload_error **err)
{
    srl_buf description = {0};
    srl_buf_put(&description, cluster->description.data, cluster->addresses_size);
    srload_status status = probe->identify(probe->context, &description, err);
    status = status == SRLOAD_OK && description.failed ? srl_fail_nomem(err) : status;
    if (status != SRLOAD_OK) {
        srl_buf_free(&description);
        return status;
    }
    srl_buf_free(&cluster->description);
    cluster->description = description;
    cluster->is_identified = true;
    return SRLOAD_OK;
}

static bool is_taken_over(const srl_cluster *cluster, const char *directory, srl_span description)
{
    srl_span list = srl_span_of(cluster->take_over != NULL ? cluster->take_over : "");
    for (srl_span item; srl_next_item(&list, ',', &item);) {
        if (srl_span_equals(item, srl_span_of(directory)) ||
            srl_identity_has(description, SRL_IDENTITY_ADDRESS, item)) {
            return true;
        }
    }
    return false;
}

/* A cluster's id counts for more than an address, which may lead to another cluster today. */
srl_cluster_match srl_cluster_compare(const srl_cluster *cluster, const char *directory,
                                      srl_span description)
{
    if (is_taken_over(cluster, directory, description)) {
        return SRL_CLUSTER_SAME;
    }
    srl_span own = srl_buf_span(&cluster->description);
    bool has_id = srl_identity_has_any(description, SRL_IDENTITY_CLUSTER);
    bool has_same_address = srl_identity_shares(own, description, SRL_IDENTITY_ADDRESS);
    if (!cluster->is_identified &&
        (has_id || (!has_same_address && srl_identity_has_any(description, SRL_IDENTITY_MEMBER)))) {
        return SRL_CLUSTER_UNDECIDED;
    }
    bool is_same =
        has_id && srl_identity_has_any(own, SRL_IDENTITY_CLUSTER)
            ? srl_identity_shares(own, description, SRL_IDENTITY_CLUSTER)
            : has_same_address || srl_identity_shares(own, description, SRL_IDENTITY_MEMBER);
    return is_same ? SRL_CLUSTER_SAME : SRL_CLUSTER_OTHER;
}
