#include "drivers/starrocks/probe.h"

#include "base/alloc.h"
#include "drivers/starrocks/headers.h"
#include "drivers/starrocks/load_request.h"
#include "drivers/starrocks/reply.h"
#include "drivers/starrocks/row_format.h"
#include "drivers/starrocks/verdict.h"

enum {
    /* An FE names a BE at random, so it takes many tries to be sure of meeting each. */
    PROBE_TRIES_FOR_EACH_BE = 20,
    PROBE_BES_MAX = 50,
    PROBE_TRIES_AT_FE = 3,
};

/* Decides whether the probe reached a BE. A BE that cannot be reached is added to `failures`. */
static srload_status judge_probe(const srl_starrocks *starrocks, srl_reply *reply,
                                 srl_addresses *failures, srload_error **err)
{
    json_t *object = srl_reply_object(reply);
    srl_verdict verdict = srl_starrocks_judge_load(starrocks, reply, object, 0);

    /* A proxy may have followed the redirect itself, and then it is a BE that answers. */
    bool reached_be = reply->problem == NULL &&
                      (reply->status == 307 || json_object_get(object, "TxnId") != NULL);
    bool is_denied = srl_error_is(verdict.detail, SRL_ERROR_ACCESS_DENIED);
    json_decref(object);
    if (verdict.detail == NULL || (reached_be && !is_denied)) {
        srload_error_free(verdict.detail);
        return SRLOAD_OK;
    }
    if (reply->problem != NULL && reply->status == 307 &&
        !srl_addresses_have(failures, &reply->from)) {
        srl_address *added = srl_push(&failures->items, &failures->count, sizeof *added);
        if (added == NULL) {
            srl_error_replace(&verdict.detail, srl_error_nomem());
        } else {
            *added = reply->from;
        }
    }
    srload_status status = srl_error_is_nomem(verdict.detail) ? SRLOAD_ERR_NOMEM
                           : is_denied                        ? SRLOAD_ERR_AUTH
                                                              : SRLOAD_ERR_CONNECT;
    srl_error_give(err, verdict.detail);
    return status;
}

/* Tries until some BE answers. It reports the first failure, since a later one says less. */
static srload_status find_be(srl_connection *connection, srl_load_request *load_request,
                             const srl_whole_load *load, srload_error **err)
{
    srl_addresses failures = {0};
    srload_error *reported = NULL;
    srload_status status = SRLOAD_ERR_CONNECT;
    size_t be_tries = 0;
    for (int fe_tries = 0;
         status == SRLOAD_ERR_CONNECT && fe_tries < PROBE_TRIES_AT_FE &&
         be_tries < PROBE_TRIES_FOR_EACH_BE * SRL_MIN(failures.count + 1, PROBE_BES_MAX);) {
        srl_reply reply;
        srload_error *problem = NULL;
        srl_load_request_perform(connection, load_request,
                                 (srl_request){.put_body = load->body, .probe_failures = &failures},
                                 &reply);
        status = judge_probe(srl_starrocks_of(connection), &reply, &failures, &problem);
        if (reply.status == 307) {
            be_tries++;
        } else {
            fe_tries++;
        }
        srl_reply_free(&reply);
        if (reported == NULL || status != SRLOAD_ERR_CONNECT) {
            srl_error_replace(&reported, problem);
        } else {
            srload_error_free(problem);
        }
    }
    srl_free(failures.items);
    if (status != SRLOAD_OK) {
        srl_error_give(err, reported);
    }
    return status;
}

srload_status srl_starrocks_probe(srl_connection *connection, srload_error **err)
{
    const srl_starrocks *starrocks = srl_starrocks_of(connection);
    srl_source nothing = {0};
    srl_whole_load load = {.base.layout = starrocks->layout,
                           .base.format = starrocks->format,
                           .body = &nothing,
                           .traits = SRL_ROW_HAS_DEFAULT_MARKER};

    /* The probe begins no load, so it needs neither the cluster's zone nor its release. */
    srl_load_request load_request = {0};
    srload_status status = srl_starrocks_put_load_headers(&load_request.headers, starrocks,
                                                          &load_request.server, &load, err);
    if (status == SRLOAD_OK) {
        status = find_be(connection, &load_request, &load, err);
    }
    srl_load_request_free(&load_request);
    return status;
}
