/*
 * Sends loads exactly once. A load is one transaction, which also writes its label to the progress
 * topic.
 *
 * The transactional id is the label without its number, whichever sink sends the load. So any sink
 * that has a label can fence the one producer that might still commit it, and live sinks never
 * fence each other.
 */
#include "base/alloc.h"
#include "drivers/kafka/kafka.h"
#include "drivers/kafka/progress.h"

/*
 * With these settings, the topic keeps a record for each load of the last ten minutes, and one for
 * each sink that has ever sent a load.
 */
static const char *const progress_settings[][2] = {{"cleanup.policy", "compact"},
                                                   {"min.compaction.lag.ms", "600000"},
                                                   {"segment.ms", "600000"},
                                                   {NULL}};

typedef struct transaction {
    srl_kafka *kafka;
    srl_kafka_progress progress;
    srl_kafka_operation operation;
    srl_kafka_report report; /* This is the report of the last progress record. */
} transaction;

static transaction transaction_for(const srl_kafka_context *context, const char *label)
{
    return (transaction){
        .kafka = context->kafka,
        .progress = srl_kafka_progress_of(label),
        .operation = srl_kafka_begin_operation(context, context->kafka->settings.load_timeout_ms)};
}

/* Takes the transactional id over, so that no earlier transaction with that id can commit. */
static bool take_over(transaction *self)
{
    srl_kafka *kafka = self->kafka;
    const srl_kafka_module *module = kafka->module;
    srl_kafka_disconnect(kafka);
    return module->open(&kafka->client_config, self->progress.transactional_id, &kafka->client,
                        &self->operation) &&
           module->create_topic(kafka->client, kafka->progress_topic, progress_settings,
                                &self->operation) &&
           module->fence(kafka->client, &self->operation);
}

static bool put_record(transaction *self, srl_kafka_message record)
{
    srl_kafka *kafka = self->kafka;
    record.topic = kafka->progress_topic;
    self->report = (srl_kafka_report){0};
    kafka->module->produce(kafka->client, &record, &self->report, &self->operation);
    if (kafka->module->flush(kafka->client, &self->operation) &&
        self->report.outcome != SRL_KAFKA_DELIVERED) {
        self->operation.error_class =
            SRL_KAFKA_BAD_OPTION; /* The client has refused the record for its size. */
        memccpy(self->operation.message, self->report.reason, '\0', sizeof self->operation.message);
    }
    return self->operation.error_class == SRL_KAFKA_OK;
}

static bool commit_alone(transaction *self, srl_kafka_message record)
{
    srl_kafka *kafka = self->kafka;
    return kafka->module->begin(kafka->client, &self->operation) && put_record(self, record) &&
           kafka->module->commit(kafka->client, &self->operation);
}

/*
 * Makes sure that the producer has this label's transactional id, and commits a record before its
 * first load. So an id without any record has lost its records, and a look-up never takes that for
 * "not committed".
 */
static bool register_producer(transaction *self)
{
    srl_kafka *kafka = self->kafka;
    if (kafka->client != NULL &&
        strcmp(kafka->transactional_id, self->progress.transactional_id) == 0) {
        return true;
    }
    char value[SRL_KAFKA_RECORD_BYTES];
    if (!take_over(self) ||
        !commit_alone(self, srl_kafka_progress_record(&self->progress, false, value))) {
        return false;
    }
    memcpy(kafka->transactional_id, self->progress.transactional_id,
           sizeof kafka->transactional_id);
    return true;
}

static srl_verdict fail_transaction(const transaction *self, srl_verdict_kind kind)
{
    srl_verdict verdict = {0};
    srl_kafka_disconnect(self->kafka);
    srl_kafka_retry(self->kafka, &self->operation, &verdict);
    srl_error_prefix(&verdict.detail, "in a transaction with topic %s",
                     self->kafka->progress_topic);
    verdict.kind = kind;
    return verdict;
}

/* Aborts at once, since consumers cannot read past an open transaction. */
static void roll_back(transaction *self, bool are_brokers_up)
{
    srl_kafka *kafka = self->kafka;
    bool is_over = kafka->client != NULL ? kafka->module->abort(kafka->client, &self->operation)
                                         : are_brokers_up && take_over(self);
    if (!is_over) {
        srl_kafka_disconnect(kafka);
    }
}

static srl_verdict commit(transaction *self)
{
    srl_kafka *kafka = self->kafka;
    char value[SRL_KAFKA_RECORD_BYTES];
    if (!put_record(self, srl_kafka_progress_record(&self->progress, true, value))) {
        return fail_transaction(self, SRL_VERDICT_RETRY);
    }
    srl_verdict verdict = kafka->module->commit(kafka->client, &self->operation)
                              ? (srl_verdict){.kind = SRL_VERDICT_COMMITTED, .is_visible = true}
                              : fail_transaction(self, SRL_VERDICT_UNCLEAR);
    verdict.body_sent = true;
    return verdict;
}

static srl_verdict transact(srl_kafka_context *context, const srl_load *load, srl_row_list rows)
{
    transaction self = transaction_for(context, load->label);
    if (!register_producer(&self) ||
        !self.kafka->module->begin(self.kafka->client, &self.operation)) {
        return fail_transaction(&self, SRL_VERDICT_RETRY);
    }
    srl_verdict verdict = srl_kafka_send_in_transaction(context, load, rows);
    self.operation = srl_kafka_begin_operation(context, self.kafka->settings.load_timeout_ms);
    if (verdict.kind == SRL_VERDICT_COMMITTED && verdict.rejection_count == 0) {
        return commit(&self);
    }
    if (verdict.rejection_count > 0) {
        srl_verdict_stop(&verdict, SRL_VERDICT_BAD_ROWS,
                         srl_error_copy(verdict.rejections[0].reason));
    }
    roll_back(&self, verdict.kind == SRL_VERDICT_BAD_ROWS);
    return verdict;
}

srl_verdict srl_kafka_send_atomically(srl_connection *context, const srl_whole_load *load)
{
    srl_row_list rows;
    if (!srl_list_rows(load, &rows)) {
        return (srl_verdict){.kind = SRL_VERDICT_RETRY, .detail = srl_error_nomem()};
    }
    srl_verdict verdict = transact((srl_kafka_context *)context, &load->base, rows);
    srl_free(rows.items);
    return verdict;
}

srl_verdict srl_kafka_ask(srl_connection *context, const char *label)
{
    transaction self = transaction_for((srl_kafka_context *)context, label);
    const srl_kafka *kafka = self.kafka;
    bool is_read =
        take_over(&self) && commit_alone(&self, srl_kafka_progress_bookmark()) &&
        kafka->module->read_topic(&kafka->client_config, kafka->progress_topic, self.report.offset,
                                  srl_kafka_progress_read, &self.progress, &self.operation);
    return is_read ? srl_kafka_progress_verdict(&self.progress)
                   : fail_transaction(&self, SRL_VERDICT_UNCLEAR);
}
