/* Produces messages, collects their delivery reports, and runs transactions. */
#include "drivers/kafka/modules/rdkafka/handle.h"

enum {
    PURGE_WAIT_MS = 250
};

static srl_kafka_outcome outcome_of_refusal(rd_kafka_resp_err_t code)
{
    srl_kafka_error_class error_class = srl_rd_classify(code);
    return error_class == SRL_KAFKA_BAD_MESSAGE ? SRL_KAFKA_GROUP_REJECTED
           : error_class == SRL_KAFKA_NO_TOPIC  ? SRL_KAFKA_NO_PARTITION
                                                : SRL_KAFKA_UNSENT;
}

static void record_refusal(srl_kafka_client *client, srl_kafka_report *report,
                           rd_kafka_resp_err_t code)
{
    report->outcome = outcome_of_refusal(code);
    report->reason = rd_kafka_err2str(code);
    if (client->undelivered == RD_KAFKA_RESP_ERR_NO_ERROR) {
        client->undelivered = code;
    }
}

void srl_rd_on_report(rd_kafka_t *handle, const rd_kafka_message_t *delivered, void *client)
{
    (void)handle;
    srl_kafka_client *self = client;
    srl_kafka_report *report = delivered->_private;
    self->pending_reports--;
    if (delivered->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        report->outcome = SRL_KAFKA_DELIVERED;
        report->offset = delivered->offset;
        self->down_since_ms = 0;
        return;
    }
    record_refusal(self, report, delivered->err);
    if (delivered->err == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT ||
        rd_kafka_message_status(delivered) != RD_KAFKA_MSG_STATUS_NOT_PERSISTED) {
        report->outcome = SRL_KAFKA_MAYBE_DELIVERED;
    }
}

static rd_kafka_resp_err_t enqueue(srl_kafka_client *client, const srl_kafka_message *message,
                                   srl_kafka_report *report)
{
    rd_kafka_resp_err_t code = srl_rd_use_topic(client, message->topic);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR &&
        rd_kafka_produce(client->topic, message->partition, RD_KAFKA_MSG_F_COPY,
                         (void *)message->value.data, message->value.size, message->key.data,
                         message->key.size, report) != 0) {
        code = rd_kafka_last_error();
    }
    return code;
}

bool srl_rd_produce(srl_kafka_client *client, const srl_kafka_message *message,
                    srl_kafka_report *report, srl_kafka_operation *operation)
{
    rd_kafka_resp_err_t code;
    while ((code = enqueue(client, message, report)) == RD_KAFKA_RESP_ERR__QUEUE_FULL &&
           client->pending_reports > 0) {
        if (!srl_rd_may_wait(client, operation)) {
            return false;
        }
        rd_kafka_poll(client->handle, 1);
    }
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        client->pending_reports++;
        report->outcome = SRL_KAFKA_MAYBE_DELIVERED;
    } else if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
               code == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        report->outcome = SRL_KAFKA_TOO_LARGE;
        report->reason = code == RD_KAFKA_RESP_ERR__QUEUE_FULL
                             ? "it is larger than kafka.queue.buffering.max.kbytes"
                             : "it is larger than kafka.message.max.bytes";
    } else {
        record_refusal(client, report, code);
    }
    return report->outcome != SRL_KAFKA_UNSENT;
}

/*
 * Some codes are only the result of an earlier error, and this finds that error. A transaction
 * remembers it, and returns it from any further step.
 */
static void find_first_error(srl_kafka_client *client, rd_kafka_resp_err_t code,
                             srl_kafka_operation *operation)
{
    if (code == RD_KAFKA_RESP_ERR__FATAL) {
        srl_rd_may_wait(client, operation);
    } else if (code == RD_KAFKA_RESP_ERR__STATE || code == RD_KAFKA_RESP_ERR__PURGE_QUEUE) {
        rd_kafka_error_t *error = rd_kafka_begin_transaction(client->handle);
        if (rd_kafka_error_txn_requires_abort(error) || rd_kafka_error_is_fatal(error)) {
            srl_rd_fail(operation, rd_kafka_error_code(error), rd_kafka_error_string(error));
        }
        rd_kafka_error_destroy(error);
    }
}

/*
 * librdkafka purges its queue when a transaction fails. A message that is being queued just then
 * escapes the purge, and would be neither sent nor reported. Beginning a transaction is the only
 * way to ask whether the open one has failed; it has no effect while one is open.
 */
static void purge_failed_transaction(srl_kafka_client *client)
{
    rd_kafka_error_t *error = rd_kafka_begin_transaction(client->handle);
    if (rd_kafka_error_txn_requires_abort(error)) {
        rd_kafka_purge(client->handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_NON_BLOCKING);
    }
    rd_kafka_error_destroy(error);
}

bool srl_rd_flush(srl_kafka_client *client, srl_kafka_operation *operation)
{
    while (client->pending_reports > 0 && operation->error_class == SRL_KAFKA_OK &&
           srl_rd_may_wait(client, operation)) {
        rd_kafka_flush(client->handle, SRL_KAFKA_SLICE_MS);
        if (client->pending_reports > 0 && client->undelivered != RD_KAFKA_RESP_ERR_NO_ERROR) {
            purge_failed_transaction(client);
        }
    }
    if (client->pending_reports > 0) {
        /* The reports that follow a purge tell which messages never left. */
        rd_kafka_purge(client->handle, SRL_RD_PURGE_ALL);
        rd_kafka_flush(client->handle, PURGE_WAIT_MS);
    }
    rd_kafka_resp_err_t code = client->undelivered;
    client->undelivered = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (operation->error_class == SRL_KAFKA_OK) {
        find_first_error(client, code, operation);
    }
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ? operation->error_class == SRL_KAFKA_OK
                                              : srl_rd_fail(operation, code, NULL);
}

/* Returns whether `error` is NULL. Otherwise it records the error and frees it. */
static bool succeeded(rd_kafka_error_t *error, srl_kafka_operation *operation)
{
    bool is_ok = error == NULL ||
                 srl_rd_fail(operation, rd_kafka_error_code(error), rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);
    return is_ok;
}

/*
 * Repeats a step of a transaction until it ends. A step that has timed out goes on in the
 * background, and the next call resumes it.
 */
static bool run_to_end(srl_kafka_client *client, rd_kafka_error_t *(*step)(rd_kafka_t *, int),
                       srl_kafka_operation *operation)
{
    do {
        rd_kafka_error_t *error = step(client->handle, SRL_KAFKA_SLICE_MS);
        if (!rd_kafka_error_is_retriable(error)) {
            client->down_since_ms = 0;
            return succeeded(error, operation);
        }
        rd_kafka_error_destroy(error);
    } while (srl_rd_may_wait(client, operation));
    return false;
}

bool srl_rd_fence(srl_kafka_client *client, srl_kafka_operation *operation)
{
    return run_to_end(client, rd_kafka_init_transactions, operation);
}

bool srl_rd_begin(srl_kafka_client *client, srl_kafka_operation *operation)
{
    return succeeded(rd_kafka_begin_transaction(client->handle), operation);
}

bool srl_rd_commit(srl_kafka_client *client, srl_kafka_operation *operation)
{
    return run_to_end(client, rd_kafka_commit_transaction, operation);
}

bool srl_rd_abort(srl_kafka_client *client, srl_kafka_operation *operation)
{
    return run_to_end(client, rd_kafka_abort_transaction, operation);
}
