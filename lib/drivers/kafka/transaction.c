/*
 * Exactly once. A load is one transaction, which also writes its label to the progress topic.
 *
 * The transactional id is the label's stem, whichever sink sends it. So whoever holds a label can
 * fence the one client that might still commit it, and sinks that live never fence each other.
 */
#include "base/alloc.h"
#include "drivers/kafka/kafka.h"

/* A record for each load of the last minutes, and one for each sink that has ever sent one. */
static const char *const progress_settings[][2] = {{"cleanup.policy", "compact"},
                                                   {"min.compaction.lag.ms", "600000"},
                                                   {"segment.ms", "600000"},
                                                   {NULL}};

typedef struct transaction {
    srl_kafka *kafka;
    srl_kafka_progress progress;
    srl_kafka_errand errand;
    srl_kafka_receipt receipt; /* Of the last record. */
} transaction;

static transaction transaction_for(const srl_kafka_link *link, const char *label)
{
    return (transaction){.kafka = link->kafka,
                         .progress = srl_kafka_progress_of(label),
                         .errand = srl_kafka_errand_of(link, link->kafka->needs.load_timeout_ms)};
}

/* Afterwards, no earlier transaction of the stem is open, and none can commit. */
static bool take_over(transaction *self)
{
    srl_kafka *kafka = self->kafka;
    const srl_kafka_calls *calls = kafka->calls;
    srl_kafka_disconnect(kafka);
    return calls->open(&kafka->setup, self->progress.stem, &kafka->client, &self->errand) &&
           calls->create_topic(kafka->client, kafka->progress_topic, progress_settings,
                               &self->errand) &&
           calls->fence(kafka->client, &self->errand);
}

static bool put_record(transaction *self, srl_kafka_message record)
{
    srl_kafka *kafka = self->kafka;
    record.topic = kafka->progress_topic;
    self->receipt = (srl_kafka_receipt){0};
    kafka->calls->produce(kafka->client, &record, &self->receipt, &self->errand);
    if (kafka->calls->drain(kafka->client, &self->errand) &&
        self->receipt.outcome != SRL_KAFKA_DELIVERED) {
        self->errand.cause = "bad_option"; /* It is too large. */
        memccpy(self->errand.words, self->receipt.reason, '\0', sizeof self->errand.words);
    }
    return self->errand.cause == NULL;
}

static bool commit_alone(transaction *self, srl_kafka_message record)
{
    srl_kafka *kafka = self->kafka;
    return kafka->calls->begin(kafka->client, &self->errand) && put_record(self, record) &&
           kafka->calls->commit(kafka->client, &self->errand);
}

/* A record before the first load. So the lack of any never means "not committed", however soon. */
static bool enrol(transaction *self)
{
    srl_kafka *kafka = self->kafka;
    if (kafka->client != NULL && strcmp(kafka->transactional_id, self->progress.stem) == 0) {
        return true;
    }
    char value[SRL_KAFKA_RECORD_BYTES];
    if (!take_over(self) ||
        !commit_alone(self, srl_kafka_progress_record(&self->progress, false, value))) {
        return false;
    }
    memcpy(kafka->transactional_id, self->progress.stem, sizeof kafka->transactional_id);
    return true;
}

static srl_verdict give_up(const transaction *self, srl_verdict_kind kind)
{
    srl_verdict verdict = {0};
    srl_kafka_disconnect(self->kafka);
    srl_kafka_retry(self->kafka, &self->errand, &verdict);
    srl_error_prefix(&verdict.detail, "in a transaction with topic %s",
                     self->kafka->progress_topic);
    verdict.kind = kind;
    return verdict;
}

/* At once, since consumers cannot read past a transaction that is open. */
static void roll_back(transaction *self, bool are_brokers_well)
{
    srl_kafka *kafka = self->kafka;
    bool is_over = kafka->client != NULL ? kafka->calls->abort(kafka->client, &self->errand)
                                         : are_brokers_well && take_over(self);
    if (!is_over) {
        srl_kafka_disconnect(kafka);
    }
}

static srl_verdict commit(transaction *self)
{
    srl_kafka *kafka = self->kafka;
    char value[SRL_KAFKA_RECORD_BYTES];
    if (!put_record(self, srl_kafka_progress_record(&self->progress, true, value))) {
        return give_up(self, SRL_VERDICT_RETRY);
    }
    srl_verdict verdict = kafka->calls->commit(kafka->client, &self->errand)
                              ? (srl_verdict){.kind = SRL_VERDICT_COMMITTED, .is_visible = true}
                              : give_up(self, SRL_VERDICT_UNCLEAR);
    verdict.body_sent = true;
    return verdict;
}

static srl_verdict transact(srl_kafka_link *link, const srl_load *load, srl_row_list rows)
{
    transaction self = transaction_for(link, load->label);
    if (!enrol(&self) || !self.kafka->calls->begin(self.kafka->client, &self.errand)) {
        return give_up(&self, SRL_VERDICT_RETRY);
    }
    srl_verdict verdict = srl_kafka_send_in_transaction(link, load, rows);
    self.errand = srl_kafka_errand_of(link, self.kafka->needs.load_timeout_ms);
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

srl_verdict srl_kafka_send_atomically(srl_connection *link, const srl_whole_load *load)
{
    srl_row_list rows;
    if (!srl_list_rows(load, &rows)) {
        return (srl_verdict){.kind = SRL_VERDICT_RETRY, .detail = srl_error_nomem()};
    }
    srl_verdict verdict = transact((srl_kafka_link *)link, &load->base, rows);
    srl_free(rows.items);
    return verdict;
}

srl_verdict srl_kafka_ask(srl_connection *link, const char *label)
{
    transaction self = transaction_for((srl_kafka_link *)link, label);
    const srl_kafka *kafka = self.kafka;
    bool is_read =
        take_over(&self) && commit_alone(&self, srl_kafka_progress_bookmark()) &&
        kafka->calls->read_topic(&kafka->setup, kafka->progress_topic, self.receipt.offset,
                                 srl_kafka_progress_read, &self.progress, &self.errand);
    return is_read ? srl_kafka_progress_verdict(&self.progress)
                   : give_up(&self, SRL_VERDICT_UNCLEAR);
}
