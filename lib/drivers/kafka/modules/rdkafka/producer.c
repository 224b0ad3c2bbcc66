/* Messages, their receipts, and transactions. */
#include "base/text/text.h"
#include "drivers/kafka/modules/rdkafka/handle.h"

enum {
    PURGE_WAIT_MS = 250
};

static srl_kafka_outcome outcome_of_refusal(rd_kafka_resp_err_t code)
{
    const char *cause = srl_rd_cause_of(code);
    return srl_text_is(cause, "bad_rows")        ? SRL_KAFKA_BLAMED
           : srl_text_is(cause, "unknown_table") ? SRL_KAFKA_HOMELESS
                                                 : SRL_KAFKA_UNSENT;
}

static void note_refusal(srl_kafka_client *client, srl_kafka_receipt *receipt,
                         rd_kafka_resp_err_t code)
{
    receipt->outcome = outcome_of_refusal(code);
    receipt->reason = rd_kafka_err2str(code);
    if (client->undelivered == RD_KAFKA_RESP_ERR_NO_ERROR) {
        client->undelivered = code;
    }
}

void srl_rd_on_report(rd_kafka_t *handle, const rd_kafka_message_t *report, void *client)
{
    (void)handle;
    srl_kafka_client *self = client;
    srl_kafka_receipt *receipt = report->_private;
    self->open_receipts--;
    if (report->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        receipt->outcome = SRL_KAFKA_DELIVERED;
        receipt->offset = report->offset;
        self->down_since_ms = 0;
        return;
    }
    note_refusal(self, receipt, report->err);
    if (report->err == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT ||
        rd_kafka_message_status(report) != RD_KAFKA_MSG_STATUS_NOT_PERSISTED) {
        receipt->outcome = SRL_KAFKA_UNSURE;
    }
}

static rd_kafka_resp_err_t enqueue(srl_kafka_client *client, const srl_kafka_message *message,
                                   srl_kafka_receipt *receipt)
{
    rd_kafka_resp_err_t code = srl_rd_use_topic(client, message->topic);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR &&
        rd_kafka_produce(client->topic, message->partition, RD_KAFKA_MSG_F_COPY,
                         (void *)message->value.data, message->value.size, message->key.data,
                         message->key.size, receipt) != 0) {
        code = rd_kafka_last_error();
    }
    return code;
}

bool srl_rd_produce(srl_kafka_client *client, const srl_kafka_message *message,
                    srl_kafka_receipt *receipt, srl_kafka_errand *errand)
{
    rd_kafka_resp_err_t code;
    while ((code = enqueue(client, message, receipt)) == RD_KAFKA_RESP_ERR__QUEUE_FULL &&
           client->open_receipts > 0) {
        if (!srl_rd_may_wait(client, errand)) {
            return false;
        }
        rd_kafka_poll(client->handle, 1);
    }
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        client->open_receipts++;
        receipt->outcome = SRL_KAFKA_UNSURE;
    } else if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
               code == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        receipt->outcome = SRL_KAFKA_TOO_LARGE;
        receipt->reason = code == RD_KAFKA_RESP_ERR__QUEUE_FULL
                              ? "it is larger than kafka.queue.buffering.max.kbytes"
                              : "it is larger than kafka.message.max.bytes";
    } else {
        note_refusal(client, receipt, code);
    }
    return receipt->outcome != SRL_KAFKA_UNSENT;
}

/* These codes only follow from another error. A transaction keeps that, and fails any step by it.
 */
static void find_first_error(srl_kafka_client *client, rd_kafka_resp_err_t code,
                             srl_kafka_errand *errand)
{
    if (code == RD_KAFKA_RESP_ERR__FATAL) {
        srl_rd_may_wait(client, errand);
    } else if (code == RD_KAFKA_RESP_ERR__STATE || code == RD_KAFKA_RESP_ERR__PURGE_QUEUE) {
        rd_kafka_error_t *error = rd_kafka_begin_transaction(client->handle);
        if (rd_kafka_error_txn_requires_abort(error) || rd_kafka_error_is_fatal(error)) {
            srl_rd_fail(errand, rd_kafka_error_code(error), rd_kafka_error_string(error));
        }
        rd_kafka_error_destroy(error);
    }
}

bool srl_rd_drain(srl_kafka_client *client, srl_kafka_errand *errand)
{
    while (client->open_receipts > 0 && errand->cause == NULL && srl_rd_may_wait(client, errand)) {
        rd_kafka_flush(client->handle, SRL_KAFKA_SLICE_MS);
    }
    if (client->open_receipts > 0) {
        /* The reports that follow tell what never left. */
        rd_kafka_purge(client->handle, SRL_RD_PURGE_ALL);
        rd_kafka_flush(client->handle, PURGE_WAIT_MS);
    }
    rd_kafka_resp_err_t code = client->undelivered;
    client->undelivered = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (errand->cause == NULL) {
        find_first_error(client, code, errand);
    }
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ? errand->cause == NULL
                                              : srl_rd_fail(errand, code, NULL);
}

/* Takes the error over. */
static bool succeeded(rd_kafka_error_t *error, srl_kafka_errand *errand)
{
    bool is_well = error == NULL ||
                   srl_rd_fail(errand, rd_kafka_error_code(error), rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);
    return is_well;
}

/* A step that has timed out goes on in the background, and the next call takes it up. */
static bool persist(srl_kafka_client *client, rd_kafka_error_t *(*step)(rd_kafka_t *, int),
                    srl_kafka_errand *errand)
{
    do {
        rd_kafka_error_t *error = step(client->handle, SRL_KAFKA_SLICE_MS);
        if (!rd_kafka_error_is_retriable(error)) {
            client->down_since_ms = 0;
            return succeeded(error, errand);
        }
        rd_kafka_error_destroy(error);
    } while (srl_rd_may_wait(client, errand));
    return false;
}

bool srl_rd_fence(srl_kafka_client *client, srl_kafka_errand *errand)
{
    return persist(client, rd_kafka_init_transactions, errand);
}

bool srl_rd_begin(srl_kafka_client *client, srl_kafka_errand *errand)
{
    return succeeded(rd_kafka_begin_transaction(client->handle), errand);
}

bool srl_rd_commit(srl_kafka_client *client, srl_kafka_errand *errand)
{
    return persist(client, rd_kafka_commit_transaction, errand);
}

bool srl_rd_abort(srl_kafka_client *client, srl_kafka_errand *errand)
{
    return persist(client, rd_kafka_abort_transaction, errand);
}
