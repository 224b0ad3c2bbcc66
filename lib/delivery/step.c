#include "delivery/step.h"

#include <stdlib.h>

#include "delivery/attempt.h"
#include "delivery/next_load.h"
#include "delivery/revalidate.h"
#include "delivery/saved.h"

/* Returns false if the request was put off, so that there is no verdict. */
static bool make_request(const srl_work_item *work, srl_job *job, srl_verdict *verdict)
{
    const srl_label_ops *store = work->delivery->parts.store->by_label;
    const srl_load_state *load = &job->load;
    *verdict = (srl_verdict){.kind = SRL_VERDICT_UNCLEAR};
    if (load->step == SRL_STEP_SEND) {
        return srl_attempt(work, job, verdict);
    }
    if (store == NULL) {
        return true; /* A store without labels cannot be asked, so its fence only waits. */
    }
    if (load->step == SRL_STEP_CANCEL) {
        store->cancel(work->connection, load->label.text);
    } else {
        const srl_label *label =
            load->step == SRL_STEP_ASK_PREVIOUS ? &load->previous_label : &load->label;
        *verdict = store->ask(work->connection, label->text);
    }
    return true;
}

static void advance(const srl_work_item *work, srl_job *job, srl_verdict *verdict)
{
    srl_moment moment = {.step_started_ms = srl_now_ms(),
                         .random = rand_r(&work->worker->random) / (double)RAND_MAX};
    if (!make_request(work, job, verdict)) {
        return;
    }
    moment.now_ms = srl_now_ms();
    moment.was_interrupted = srl_error_is(verdict->detail, SRL_ERROR_INTERRUPTED);

    /* Neither close nor trouble with an abort may hide the error that the load fails of. */
    bool keeps_error = srl_load_fails_after_abort(&job->load) ||
                       (moment.was_interrupted && job->last_error != NULL);
    int64_t retries = job->load.retries;
    srl_load_advance(&job->load, &work->delivery->settings.policy, verdict, &moment);
    if (verdict->detail != NULL && !keeps_error) {
        srl_job_set_error(job, srl_error_copy(verdict->detail));
    }
    if (job->load.retries > retries && !moment.was_interrupted) {
        srl_job_report_retry(job, moment.now_ms);
    }
}

/* A load counts as loaded only once the table has been checked after its commit. */
static void revalidate(const srl_work_item *work, srl_job *job)
{
    srl_revalidate_committed(work, job);
    if (job->load.step == SRL_STEP_DONE) {
        srl_conclude_load(job, &(srl_verdict){0});
    }
}

static void end_fence(srl_job *job, srl_verdict_kind kind)
{
    srl_buffer_save_doubt_ended(job->delivery->parts.buffer, job->batch);
    if (kind >= SRL_VERDICT_LABEL_COMMITTED) {
        srl_job_warn(job, srl_error_new("late_answer", "load %s was reported in doubt; %s",
                                        job->load.label.text,
                                        kind == SRL_VERDICT_LABEL_COMMITTED ? "it did commit"
                                        : kind == SRL_VERDICT_LABEL_ABORTED
                                            ? "it did not commit"
                                            : "it can no longer commit"));
    }
}

/*
 * The sink is stopping. A batch that the next sink will find is left alone, unless it has
 * committed.
 */
static void stop(srl_job *job)
{
    srl_load_state *load = &job->load;
    bool is_kept = srl_saved_keep_at_close(job);
    bool was_done = load->step == SRL_STEP_DONE;
    if (load->step == SRL_STEP_REVALIDATE) {
        /* The next sink learns of the commit by its label, and checks the table itself. */
        if (is_kept && job->delivery->parts.store->by_label != NULL) {
            return;
        }
        srl_revalidate_at_close(job);
    } else if (job->has_unchecked_rows && !is_kept) {
        srl_revalidate_at_close(job);
    }
    if (load->step != SRL_STEP_DONE && (!is_kept || srl_load_is_committed(load))) {
        srl_load_give_up(load, SRL_REASON_STOPPED);
    }
    if (load->step == SRL_STEP_DONE && !was_done) {
        srl_conclude_load(job, &(srl_verdict){0});
    }
}

void srl_take_step(const srl_work_item *work, srl_job *job)
{
    const srl_load_state *load = &job->load;
    if (work->connection == NULL) {
        stop(job);
        return;
    }
    if (load->step == SRL_STEP_REVALIDATE) {
        revalidate(work, job);
        return;
    }
    if (!srl_saved_fetch_rows(job) || load->step == SRL_STEP_DONE) {
        return;
    }
    srl_verdict verdict;
    advance(work, job, &verdict);
    if (load->step == SRL_STEP_REVALIDATE) {
        revalidate(work, job);
    } else if (load->step != SRL_STEP_DONE) {
        srl_save_if_resolved(job);
    } else if (job->batch->is_fence) {
        end_fence(job, verdict.kind);
    } else {
        srl_revalidate_partial_load(work, job);
        srl_conclude_load(job, &verdict);
    }
    srl_verdict_free(&verdict);
}
