#include "unit/delivery.h"

#include "api/options.h"
#include "drivers/starrocks/reply.h"
#include "drivers/starrocks/verdict.h"

srl_starrocks *starrocks;
srl_capabilities capabilities;
srl_policy policy;
srl_load_state delivery;
srl_verdict verdict;
int64_t now_ms;

srload_status try_delivery(const char *options)
{
    config_with("url=127.0.0.1:1;database=db;table=t");
    srload_config *config = (srload_config *)config_with(options);
    assert_ok(srl_driver_put_defaults(&srl_starrocks_driver, config, ERR));
    assert_ok(srl_options_read(&srl_policy_option_table, config, &policy, ERR));
    delivery = (srl_load_state){0};
    now_ms = 5000000;

    srl_store store = {0};
    srload_status status =
        srl_starrocks_driver.open(config,
                                  &(srl_driver_settings){.load_timeout_ms = policy.load_timeout_ms,
                                                         .is_transactional = policy.transactional},
                                  &store, ERR);
    starrocks = (srl_starrocks *)store.destination;
    capabilities = store.capabilities;
    policy.requests_may_be_late = capabilities.requests_may_be_late;
    return status;
}

void start_delivery(const char *options)
{
    assert_ok(try_delivery(options));
}

void end_delivery(void)
{
    if (starrocks != NULL) {
        srl_starrocks_driver.close((srl_destination *)starrocks);
    }
    starrocks = NULL;
}

static void take_reply(srl_reply reply)
{
    require(delivery.step != SRL_STEP_DONE, "the batch has ended, with outcome %d",
            delivery.outcome);
    reply.from = (srl_address){"http", "127.0.0.1", 1};
    json_t *object = srl_reply_object(&reply);
    verdict = delivery.step == SRL_STEP_SEND
                  ? srl_starrocks_judge_load(starrocks, &reply, object, ROWS_SENT)
                  : srl_starrocks_judge_state(starrocks, &reply, object);
    *ERR = verdict.detail;
    json_decref(object);
    srl_reply_free(&reply);

    srl_step step = delivery.step;
    now_ms = SRL_MAX(now_ms, delivery.due_ms);
    srl_load_advance(&delivery, &policy, &verdict,
                     &(srl_moment){.step_started_ms = now_ms, .now_ms = now_ms});

    /* The table never changes here, so the check that must follow each commit passes. */
    bool was_committed = step == SRL_STEP_AWAIT_VISIBLE || policy.transactional;
    ck_assert((delivery.step == SRL_STEP_REVALIDATE) ==
              (srl_load_is_committed(&delivery) && !was_committed));
    if (delivery.step == SRL_STEP_REVALIDATE) {
        srl_load_end_revalidation(&delivery, &policy, ROWS_SENT);
    }
}

void answer(long status, const char *body, bool body_sent)
{
    srl_reply reply = {.status = status, .body_sent = body_sent};
    srl_buf_put_text(&reply.body, body);
    take_reply(reply);
}

void cut(bool body_sent)
{
    take_reply((srl_reply){.problem = srl_error_new("no_reply", "the connection was cut"),
                           .body_sent = body_sent});
}

void answer_state(const char *state)
{
    require(delivery.step != SRL_STEP_SEND,
            "the batch is sent where its label should be asked for");
    answer(200, repeated("{\"state\":\"", state, 1, "\",\"status\":\"OK\",\"code\":\"0\"}"), true);
}

void answer_never_seen(void)
{
    srl_load_set_previous_label(&delivery, &(srl_label){"earlier"});
    answer_state("UNKNOWN");
    answer_state("VISIBLE");
}

void assert_next(srl_step step)
{
    ck_assert_int_eq(delivery.step, step);
}

void assert_ended(srl_outcome outcome, srl_reason reason)
{
    ck_assert_int_eq(delivery.step, SRL_STEP_DONE);
    ck_assert_int_eq(delivery.outcome, outcome);
    ck_assert_int_eq(delivery.reason, reason);
}
