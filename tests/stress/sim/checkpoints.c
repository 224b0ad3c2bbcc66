/* The host's side of two-phase commit, as docs/transactions.md prescribes it. */
#include <stdio.h>

#include "stress/sim/host.h"
#include "stress/sim/store.h"

/* What the host has stored durably: the handle of the rows from `first` to `end`. */
static struct {
    char handle[8192];
    int first, end;
    bool may_commit_late; /* A call that commits it has timed out. */
} stored;

typedef srload_status ending(srload_sink *, const char *, int32_t, srload_error **);

void forget_checkpoints(void)
{
    stored.handle[0] = '\0';
    stored.first = stored.end = 0;
}

void give_up_unlisted_rows(void)
{
    conclude_rows(stored.end, row_count, FAILED);
}

static srload_status try_to_end(call *made, const char *name, ending *end, const char *handle)
{
    int timeout_ms = draw_timeout_ms();
    *made = begin_call(name, timeout_ms);
    srload_status status = end_call(made, end(host.sink, handle, timeout_ms, &made->error));
    stored.may_commit_late |= status == SRLOAD_ERR_TIMEOUT && end != srload_sink_rollback;
    return status;
}

static srload_status end_patiently(call *made, const char *name, ending *end, const char *handle)
{
    srload_status status;
    while ((status = try_to_end(made, name, end, handle)) == SRLOAD_ERR_TIMEOUT) {
    }
    return status;
}

static void roll_back(const char *handle, int first, int end)
{
    call made;
    srload_status status = end_patiently(&made, "rollback", srload_sink_rollback, handle);
    promise(status == SRLOAD_OK, "a rollback gave %s", made.cause);
    conclude_rows(first, end, FAILED);
}

/*
 * A commit that had no answer can still overtake the rollback. The sink must then say so, and the
 * host commits the rest, as the error tells it to.
 */
static void roll_back_aborted(void)
{
    call made;
    if (end_patiently(&made, "rollback", srload_sink_rollback, stored.handle) == SRLOAD_OK) {
        conclude_rows(stored.first, stored.end, FAILED);
        return;
    }
    promise(strcmp(made.cause, "already_committed") == 0 && stored.may_commit_late,
            "a rollback gave %s", made.cause);
    srload_status status = end_patiently(&made, "commit", srload_sink_commit, stored.handle);
    promise(status == SRLOAD_ERR_IN_DOUBT || strcmp(made.cause, "partly_committed") == 0,
            "a checkpoint with an aborted part gave %s", made.cause);
    conclude_rows(stored.first, stored.end, IN_DOUBT);
}

static void take_commit_result(srload_status status, const char *cause)
{
    if (status == SRLOAD_OK) {
        tally("checkpoint: committed");
        conclude_rows(stored.first, stored.end, LOADED);
    } else if (strcmp(cause, "aborted") == 0) {
        tally("checkpoint: aborted");
        roll_back_aborted();
    } else {
        promise(status == SRLOAD_ERR_IN_DOUBT || strcmp(cause, "partly_committed") == 0,
                "a commit gave %s", cause);
        tally(status == SRLOAD_ERR_IN_DOUBT ? "checkpoint: in doubt"
                                            : "checkpoint: partly committed");
        conclude_rows(stored.first, stored.end, IN_DOUBT);
    }
}

/* NULL where it gives no handle. The rows that failed on the way are known by then. */
static char *prepare(int timeout_ms)
{
    char *handle;
    call made = begin_call("prepare", timeout_ms);
    end_call(&made, srload_sink_prepare(host.sink, timeout_ms, &handle, &made.error));
    trace("the handle is %s", handle != NULL ? handle : "none");
    poll_events(0);
    return handle;
}

static void store(char *handle, int first)
{
    promise(strlen(handle) < sizeof stored.handle, "a handle is too long");
    snprintf(stored.handle, sizeof stored.handle, "%s", handle);
    srload_text_free(handle);
    stored.may_commit_late = false;
    stored.first = first;
    stored.end = row_count;
}

void resume_from_checkpoint(void)
{
    if (stored.handle[0] != '\0') {
        call made;
        srload_status status = end_patiently(&made, "recover", srload_sink_recover, stored.handle);
        tally("checkpoint: recovered");
        take_commit_result(status, made.cause);

        /* With a limit on retries, the sink may have given up on a rollback. */
        promise(plan.max_retries >= 0 || count_txns(PREPARED) == 0,
                "a transaction is still prepared after the recovery");
    }
    char *handle = prepare(0);
    promise(handle != NULL, "a new sink gives no handle");
    store(handle, row_count);
}

bool take_checkpoint(void)
{
    char *handle = prepare(draw_timeout_ms());
    if (handle == NULL) {
        acknowledge();
        return true;
    }
    if (chance(10)) {
        tally("checkpoint: rolled back");
        roll_back(handle, stored.end, row_count);
        srload_text_free(handle);
        return true;
    }
    store(handle, stored.end);
    call made;
    srload_status status;
    do {
        if (!host.is_closing && chance(5)) {
            return false;
        }
        status = try_to_end(&made, "commit", srload_sink_commit, stored.handle);
    } while (status == SRLOAD_ERR_TIMEOUT);
    take_commit_result(status, made.cause);
    return true;
}
