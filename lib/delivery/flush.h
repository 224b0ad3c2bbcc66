/*
 * Flush and close: how long they wait, and which status they give the host. They have no state of
 * their own. Every function needs the monitor, and releases it while it waits.
 */
#ifndef SRL_FLUSH_H
#define SRL_FLUSH_H

#include "delivery/delivery.h"

/* Sends what has been appended so far, and waits for its outcome. */
srload_status srl_flush(srl_delivery *delivery, int32_t timeout_ms, srload_error **err);

/*
 * The first half of close: stops taking rows, sends what it can by the deadline, and has the
 * workers report or park the rest. It fails only if the host interrupts it.
 */
srload_status srl_close_sending(srl_delivery *delivery, int64_t deadline_ms, srload_error **err);

/*
 * The second half: hands the spool over, and fails if any row lacks the outcome that was asked for.
 */
srload_status srl_close_finish(srl_delivery *delivery, srload_error **err);

#endif
