#include "delivery/survey.h"

#include <stdio.h>

/* The context is a work item. At open it has no connection, so this makes one. */
static srload_status identify(void *context, srl_buf *description, srload_error **err)
{
    const srl_work_item *work = context;
    const srl_store *store = work->delivery->parts.store;
    srl_connection *own = NULL;
    if (work->connection == NULL) {
        SRL_TRY(srl_store_connect(store, SRL_NEVER, &own, err));
    }
    srload_error *problem = NULL;
    srload_status status =
        store->table.identify(own != NULL ? own : work->connection, description, &problem);
    srl_store_disconnect(store, own);
    if (status != SRLOAD_OK) {
        srl_error_give(srl_error_is(problem, SRL_ERROR_INTERRUPTED) ? NULL : err, problem);
    }
    return status;
}

static int64_t backoff_ms(void *context, int64_t failure_count)
{
    const srl_work_item *work = context;
    return srl_backoff_ms(&work->delivery->settings.policy.backoff, failure_count, 0);
}

static void report_doubts(srl_reporter *reporter, srload_error *doubts)
{
    while (doubts != NULL) {
        srload_error *doubt = doubts;
        doubts = doubt->next;
        doubt->next = NULL;
        srl_report(reporter, SRLOAD_EVENT_IN_DOUBT, doubt);
    }
}

srload_status srl_survey_open_buffer(srl_delivery *delivery, srl_attach_job *attach,
                                     srload_error **warnings, srload_error **err)
{
    const srl_delivery_parts *parts = &delivery->parts;
    srl_cluster_probe probe = {identify, backoff_ms, &(srl_work_item){.delivery = delivery}};
    srl_buffer_findings findings = {0};

    /* With the option `schema`, open makes no request. */
    bool is_offline = parts->first_shape->layout.options.schema != NULL;
    srload_status status = srl_buffer_open(parts->buffer, parts->first_shape, attach, delivery,
                                           is_offline ? NULL : &probe, &findings, err);
    srl_warn(warnings, findings.warnings);
    report_doubts(parts->reporter, findings.doubts);

    /* An earlier sink's label may be of any age, so it counts as stale from the start. */
    snprintf(delivery->previous_label.text, sizeof delivery->previous_label.text, "%s",
             srl_buffer_last_label(parts->buffer));
    return status;
}

void srl_survey_run(const srl_work_item *work)
{
    const srl_delivery_parts *parts = &work->delivery->parts;
    srl_cluster_probe probe = {identify, backoff_ms, (void *)work};
    srl_buffer_findings findings = {0};
    srl_buffer_survey(parts->buffer, &probe, &findings);
    if (findings.warnings != NULL || findings.doubts != NULL) {
        srl_monitor_unlock(parts->monitor);
        srl_report_warnings(parts->reporter, findings.warnings);
        report_doubts(parts->reporter, findings.doubts);
        srl_monitor_lock(parts->monitor);
    }
    srl_buffer_end_survey(parts->buffer);
}
