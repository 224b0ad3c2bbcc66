/* One batch on its way: replies go through the StarRocks driver into the policy, on a fake clock.
 */
#ifndef TEST_DELIVERY_H
#define TEST_DELIVERY_H

#include "delivery/policy.h"
#include "drivers/starrocks/row_format.h"
#include "drivers/starrocks/starrocks.h"
#include "unit/unit.h"

#define ROWS_SENT 10

/* Whether the server had taken the whole body by the time that it answered. */
#define AFTER_BODY true
#define BEFORE_BODY false

#define SUCCESS "{\"Status\":\"Success\",\"Message\":\"OK\",\"NumberLoadedRows\":10}"
#define FAIL(message) "{\"TxnId\":-1,\"Status\":\"Fail\",\"Message\":\"" message "\"}"
#define DUPLICATE(job) "{\"Status\":\"Label Already Exists\",\"ExistingJobStatus\":\"" job "\"}"

extern srl_starrocks *starrocks;
extern srl_capabilities capabilities;
extern srl_policy policy;
extern srl_load_state delivery;
extern srl_verdict verdict; /* The last. Its detail is in last_error. */
extern int64_t now_ms;

/* Opens the driver, which makes no network call, and starts a batch. */
srload_status try_delivery(const char *options);
void start_delivery(const char *options);
void end_delivery(void);

/* Each answers the step that is due, at its time. */
void answer(long status, const char *body, bool body_sent);
void cut(bool body_sent);
void answer_state(const char *state);

/* Answers that the label is unknown, and then that an earlier one is still known. */
void answer_never_seen(void);

void assert_next(srl_step step);
void assert_ended(srl_outcome outcome, srl_reason reason);

#endif
