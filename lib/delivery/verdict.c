#include "delivery/verdict.h"

#include "base/alloc.h"

bool srl_verdict_stop(srl_verdict *verdict, srl_verdict_kind kind, srload_error *detail)
{
    verdict->kind = kind;
    srl_error_replace(&verdict->detail, detail);
    return false;
}

bool srl_verdict_reject(srl_verdict *verdict, uint64_t index, srload_error *reason)
{
    srl_rejection *added =
        srl_error_is_nomem(reason)
            ? NULL
            : srl_push(&verdict->rejections, &verdict->rejection_count, sizeof *added);
    if (added == NULL) {
        srload_error_free(reason);
        return srl_verdict_stop(verdict, SRL_VERDICT_RETRY, srl_error_nomem());
    }
    *added = (srl_rejection){index, reason};
    return true;
}

void srl_verdict_free(srl_verdict *verdict)
{
    for (size_t i = 0; i < verdict->rejection_count; i++) {
        srload_error_free(verdict->rejections[i].reason);
    }
    srl_free(verdict->rejections);
    srload_error_free(verdict->detail);
}
