/*
 * Sends rows to their topics, one topic after another, and reads the delivery reports. A row goes
 * on to the next topic only if this one has taken it.
 */
#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/kafka/message.h"

typedef struct attempt {
    srl_kafka *kafka;
    /* It is NULL in a transaction, whose rows have no states of their own. */
    const srl_row_load *load;
    srl_kafka_writer writer;
    srl_verdict verdict;
    srl_row_list rows;         /* These are the rows that every topic so far has taken. */
    srl_kafka_report *reports; /* There is one report for each row. */
} attempt;

/* The state of sending the rows to one topic. */
typedef struct topic_send {
    const srl_template *topic;
    srl_kafka_operation operation;
    size_t group_rejected_count;
    bool needs_retry;      /* Some row must be sent again. */
    srl_keymap retry_keys; /* These are the keys of the rows that must be sent again. */
    bool has_lost_keys;    /* A key could not be recorded for lack of memory. */
} topic_send;

static void mark(const attempt *self, const srl_row_ref *row, srl_row_state state)
{
    if (self->load != NULL) {
        srl_mark_row(self->load, row, state);
    }
}

/* Produces a message for each row. Afterwards, self->rows holds the rows that have a report. */
static void produce(attempt *self, topic_send *send)
{
    srl_kafka *kafka = self->kafka;
    size_t count = 0;
    bool is_ok = true;
    for (size_t i = 0; i < self->rows.count && is_ok; i++) {
        srl_row_ref row = self->rows.items[i];
        srl_kafka_report *report = &self->reports[count];
        *report = (srl_kafka_report){0};
        srl_kafka_message message;
        srload_error *reason = NULL;
        if (srl_kafka_write(&self->writer, send->topic, &row, &message, &report->hash, &reason) !=
            SRLOAD_OK) {
            is_ok = self->load != NULL ? srl_reject_row(self->load, &row, reason, &self->verdict)
                                       : srl_verdict_reject(&self->verdict, row.index, reason);
        } else {
            self->rows.items[count++] = row;
            is_ok = kafka->module->produce(kafka->client, &message, report, &send->operation);
        }
    }
    self->rows.count = count;
}

static bool is_bad_row(const topic_send *send, srl_kafka_outcome outcome)
{
    return outcome == SRL_KAFKA_TOO_LARGE ||
           (outcome == SRL_KAFKA_GROUP_REJECTED && send->group_rejected_count == 1) ||
           (outcome == SRL_KAFKA_NO_PARTITION && send->topic->fields.count > 0);
}

static bool reject(attempt *self, const topic_send *send, const srl_row_ref *row,
                   const char *reason)
{
    return srl_verdict_reject(
        &self->verdict, row->index,
        srl_error_new("bad_rows", "topic %s: %s", srl_excerpt_of(send->topic->text).text, reason));
}

static void keep_for_retry(attempt *self, topic_send *send, const srl_row_ref *row)
{
    send->needs_retry = true;
    if (self->kafka->key_fields.count > 0) {
        send->has_lost_keys |=
            !srl_kafka_write_key(&self->writer, row) ||
            srl_keymap_add(&send->retry_keys, srl_buf_span(&self->writer.key)) == NULL;
    }
}

/*
 * Whether an earlier row with this key will be sent again. Then this row must be too, so that it
 * stays the last.
 */
static bool follows_retried_row(attempt *self, const topic_send *send, const srl_row_ref *row)
{
    return send->has_lost_keys ||
           (send->retry_keys.count > 0 &&
            (!srl_kafka_write_key(&self->writer, row) ||
             srl_keymap_find(&send->retry_keys, srl_buf_span(&self->writer.key)) != NULL));
}

static bool may_have_left(srl_kafka_outcome outcome)
{
    return outcome == SRL_KAFKA_DELIVERED || outcome == SRL_KAFKA_MAYBE_DELIVERED;
}

/*
 * For at_most_once, gives up each message that precedes one which may have left. If it were sent
 * again, it would arrive out of order.
 */
static void give_up_earlier_messages(const attempt *self, const topic_send *send)
{
    bool is_followed = false;
    for (size_t i = self->rows.count; i-- > 0;) {
        srl_kafka_outcome *outcome = &self->reports[i].outcome;
        is_followed |= may_have_left(*outcome);
        *outcome = is_followed && !is_bad_row(send, *outcome) ? SRL_KAFKA_DELIVERED : *outcome;
    }
}

/* Applies the reports. Afterwards, self->rows holds the rows that this topic has taken for good. */
static void read_reports(attempt *self, topic_send *send)
{
    size_t count = 0;
    for (size_t i = 0; i < self->rows.count; i++) {
        const srl_row_ref *row = &self->rows.items[i];
        const srl_kafka_report *report = &self->reports[i];
        if (may_have_left(report->outcome)) {
            mark(self, row, SRL_ROW_MAYBE_WRITTEN);
        }
        if (report->outcome == SRL_KAFKA_DELIVERED && !follows_retried_row(self, send, row)) {
            self->rows.items[count++] = *row;
        } else if (!is_bad_row(send, report->outcome) || !reject(self, send, row, report->reason)) {
            keep_for_retry(self, send, row);
        }
    }
    self->rows.count = count;
}

/* Turns the operation's error, if it has one, into the verdict. */
static void set_failure_verdict(attempt *self, const topic_send *send)
{
    if (send->operation.error_class == SRL_KAFKA_OK ||
        self->verdict.kind != SRL_VERDICT_COMMITTED) {
        return;
    }
    srl_kafka_retry(self->kafka, &send->operation, &self->verdict);
    srl_error_prefix(&self->verdict.detail, "topic %s", srl_excerpt_of(send->topic->text).text);
    self->verdict.kind = send->group_rejected_count > 1 ? SRL_VERDICT_BAD_ROWS : SRL_VERDICT_RETRY;
    self->kafka->first_topic = (size_t)(send->topic - self->kafka->topics);
}

static void send_to_topic(attempt *self, topic_send *send)
{
    srl_kafka *kafka = self->kafka;
    if (!srl_kafka_connect(kafka, &send->operation)) {
        self->rows.count = 0;
        set_failure_verdict(self, send);
        return;
    }
    produce(self, send);
    if (!kafka->module->flush(kafka->client, &send->operation) &&
        send->operation.error_class != SRL_KAFKA_BAD_MESSAGE) {
        /* The producer would remember the error, or might still write to the reports. */
        srl_kafka_disconnect(kafka);
    }
    for (size_t i = 0; i < self->rows.count; i++) {
        send->group_rejected_count += self->reports[i].outcome == SRL_KAFKA_GROUP_REJECTED;
    }
    if (kafka->semantics == SRL_KAFKA_AT_MOST_ONCE) {
        give_up_earlier_messages(self, send);
    }
    read_reports(self, send);
    /*
     * A transaction fails at any error, even if its rows were delivered, since it cannot outlive
     * its producer.
     */
    if (send->needs_retry || kafka->semantics == SRL_KAFKA_EXACTLY_ONCE) {
        set_failure_verdict(self, send);
    }
    srl_keymap_free(&send->retry_keys);
}

/* For at_most_once, counts each row that an earlier attempt may have sent as written. */
static void skip_maybe_written(attempt *self)
{
    size_t count = 0;
    for (size_t i = 0; i < self->rows.count; i++) {
        if (srl_row_state_of(self->load, &self->rows.items[i]) == SRL_ROW_MAYBE_WRITTEN) {
            mark(self, &self->rows.items[i], SRL_ROW_WRITTEN);
        } else {
            self->rows.items[count++] = self->rows.items[i];
        }
    }
    self->rows.count = count;
}

/* A transaction stops at its first error or bad row. */
static bool can_continue(const attempt *self)
{
    return self->rows.count > 0 &&
           (self->kafka->semantics != SRL_KAFKA_EXACTLY_ONCE ||
            (self->verdict.kind == SRL_VERDICT_COMMITTED && self->verdict.rejection_count == 0));
}

static srl_verdict send_to_topics(srl_kafka_context *context, const srl_load *load,
                                  const srl_row_load *row_load, srl_row_list rows)
{
    srl_kafka *kafka = context->kafka;
    attempt self = {.kafka = kafka,
                    .load = row_load,
                    .writer = {kafka, load, .text = srl_kafka_text_of(load->format)},
                    .verdict = {.kind = SRL_VERDICT_COMMITTED},
                    .rows = rows,
                    .reports = srl_alloc(rows.count, sizeof(srl_kafka_report))};
    if (self.reports == NULL || !load->before_send(load)) {
        srl_free(self.reports);
        return (srl_verdict){.kind = SRL_VERDICT_RETRY, .detail = srl_error_nomem()};
    }
    if (row_load != NULL && kafka->semantics == SRL_KAFKA_AT_MOST_ONCE) {
        skip_maybe_written(&self);
    }
    for (size_t i = 0, first = kafka->first_topic; i < kafka->topic_count && can_continue(&self);
         i++) {
        send_to_topic(&self,
                      &(topic_send){.topic = &kafka->topics[(first + i) % kafka->topic_count],
                                    .operation = srl_kafka_begin_operation(
                                        context, kafka->settings.load_timeout_ms)});
    }
    for (size_t i = 0; i < self.rows.count; i++) {
        mark(&self, &self.rows.items[i], SRL_ROW_WRITTEN);
    }
    srl_kafka_writer_free(&self.writer);
    srl_free(self.reports);
    return self.verdict;
}

srl_verdict srl_kafka_send_rows(srl_connection *context, const srl_row_load *load)
{
    return send_to_topics((srl_kafka_context *)context, &load->base, load, load->pending);
}

srl_verdict srl_kafka_send_in_transaction(srl_kafka_context *context, const srl_load *load,
                                          srl_row_list rows)
{
    return send_to_topics(context, load, NULL, rows);
}
