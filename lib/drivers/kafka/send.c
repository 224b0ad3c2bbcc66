/*
 * Sends rows to their topics, one topic after another, and reads the receipts. Only a row that one
 * topic has taken goes on to the next.
 */
#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/kafka/kafka.h"

typedef struct attempt {
    srl_kafka *kafka;
    const srl_row_load *load; /* NULL in a transaction, whose rows have no states of their own. */
    srl_kafka_writer writer;
    srl_verdict verdict;
    srl_row_list rows;           /* Those that are still in the running. */
    srl_kafka_receipt *receipts; /* One for each. */
} attempt;

/* One topic's turn. */
typedef struct turn {
    const srl_template *topic;
    srl_kafka_errand errand;
    size_t blamed_count;
    bool is_unfinished;   /* Some row must go again. */
    srl_keymap open_keys; /* Those of such rows. */
    bool has_lost_keys;   /* For want of memory. */
} turn;

static void mark(const attempt *self, const srl_row_ref *row, srl_row_state state)
{
    if (self->load != NULL) {
        srl_mark_row(self->load, row, state);
    }
}

/* Leaves the rows that have a receipt. */
static void produce(attempt *self, turn *now)
{
    srl_kafka *kafka = self->kafka;
    size_t count = 0;
    bool goes_on = true;
    for (size_t i = 0; i < self->rows.count && goes_on; i++) {
        srl_row_ref row = self->rows.items[i];
        srl_kafka_receipt *receipt = &self->receipts[count];
        *receipt = (srl_kafka_receipt){0};
        srl_kafka_message message;
        srload_error *reason = NULL;
        if (srl_kafka_write(&self->writer, now->topic, &row, &message, &receipt->hash, &reason) !=
            SRLOAD_OK) {
            goes_on = self->load != NULL ? srl_reject_row(self->load, &row, reason, &self->verdict)
                                         : srl_verdict_reject(&self->verdict, row.index, reason);
        } else {
            self->rows.items[count++] = row;
            goes_on = kafka->calls->produce(kafka->client, &message, receipt, &now->errand);
        }
    }
    self->rows.count = count;
}

static bool is_at_fault(const turn *now, srl_kafka_outcome outcome)
{
    return outcome == SRL_KAFKA_TOO_LARGE ||
           (outcome == SRL_KAFKA_BLAMED && now->blamed_count == 1) ||
           (outcome == SRL_KAFKA_HOMELESS && now->topic->fields.count > 0);
}

static bool reject(attempt *self, const turn *now, const srl_row_ref *row, const char *reason)
{
    return srl_verdict_reject(
        &self->verdict, row->index,
        srl_error_new("bad_rows", "topic %s: %s", srl_excerpt_of(now->topic->text).text, reason));
}

static void leave_open(attempt *self, turn *now, const srl_row_ref *row)
{
    now->is_unfinished = true;
    if (self->kafka->key_fields.count > 0) {
        now->has_lost_keys |=
            !srl_kafka_write_key(&self->writer, row) ||
            srl_keymap_add(&now->open_keys, srl_buf_span(&self->writer.key)) == NULL;
    }
}

/* An earlier row of its key will go again, so it must too, to stay the last. */
static bool has_overtaken(attempt *self, const turn *now, const srl_row_ref *row)
{
    return now->has_lost_keys ||
           (now->open_keys.count > 0 &&
            (!srl_kafka_write_key(&self->writer, row) ||
             srl_keymap_find(&now->open_keys, srl_buf_span(&self->writer.key)) != NULL));
}

static bool may_have_left(srl_kafka_outcome outcome)
{
    return outcome == SRL_KAFKA_DELIVERED || outcome == SRL_KAFKA_UNSURE;
}

/* Whatever came before a message that may have left cannot go again, or it would come after. */
static void write_off_losses(const attempt *self, const turn *now)
{
    bool is_followed = false;
    for (size_t i = self->rows.count; i-- > 0;) {
        srl_kafka_outcome *outcome = &self->receipts[i].outcome;
        is_followed |= may_have_left(*outcome);
        *outcome = is_followed && !is_at_fault(now, *outcome) ? SRL_KAFKA_DELIVERED : *outcome;
    }
}

/* Leaves the rows that this topic has for good. */
static void read_receipts(attempt *self, turn *now)
{
    size_t count = 0;
    for (size_t i = 0; i < self->rows.count; i++) {
        const srl_row_ref *row = &self->rows.items[i];
        const srl_kafka_receipt *receipt = &self->receipts[i];
        if (may_have_left(receipt->outcome)) {
            mark(self, row, SRL_ROW_MAYBE_WRITTEN);
        }
        if (receipt->outcome == SRL_KAFKA_DELIVERED && !has_overtaken(self, now, row)) {
            self->rows.items[count++] = *row;
        } else if (!is_at_fault(now, receipt->outcome) ||
                   !reject(self, now, row, receipt->reason)) {
            leave_open(self, now, row);
        }
    }
    self->rows.count = count;
}

/* A transaction needs more than its rows delivered: it cannot outlive its client. */
static void conclude(attempt *self, const turn *now)
{
    if (now->errand.cause == NULL || self->verdict.kind != SRL_VERDICT_COMMITTED) {
        return;
    }
    srl_kafka_retry(self->kafka, &now->errand, &self->verdict);
    srl_error_prefix(&self->verdict.detail, "topic %s", srl_excerpt_of(now->topic->text).text);
    self->verdict.kind = now->blamed_count > 1 ? SRL_VERDICT_BAD_ROWS : SRL_VERDICT_RETRY;
    self->kafka->first_topic = (size_t)(now->topic - self->kafka->topics);
}

static void take_turn(attempt *self, turn *now)
{
    srl_kafka *kafka = self->kafka;
    if (!srl_kafka_connect(kafka, &now->errand)) {
        self->rows.count = 0;
        conclude(self, now);
        return;
    }
    produce(self, now);
    if (!kafka->calls->drain(kafka->client, &now->errand) &&
        !srl_text_is(now->errand.cause, "bad_rows")) {
        srl_kafka_disconnect(kafka); /* It would remember the trouble, or still hold receipts. */
    }
    for (size_t i = 0; i < self->rows.count; i++) {
        now->blamed_count += self->receipts[i].outcome == SRL_KAFKA_BLAMED;
    }
    if (kafka->semantics == SRL_KAFKA_AT_MOST_ONCE) {
        write_off_losses(self, now);
    }
    read_receipts(self, now);
    if (now->is_unfinished || kafka->semantics == SRL_KAFKA_EXACTLY_ONCE) {
        conclude(self, now);
    }
    srl_keymap_free(&now->open_keys);
}

/* At most once, a row that may have left is done with. */
static void write_off_repeats(attempt *self)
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

/* A transaction is over at its first trouble. */
static bool may_go_on(const attempt *self)
{
    return self->rows.count > 0 &&
           (self->kafka->semantics != SRL_KAFKA_EXACTLY_ONCE ||
            (self->verdict.kind == SRL_VERDICT_COMMITTED && self->verdict.rejection_count == 0));
}

static srl_verdict send_to_topics(srl_kafka_link *link, const srl_load *load,
                                  const srl_row_load *row_load, srl_row_list rows)
{
    srl_kafka *kafka = link->kafka;
    attempt self = {.kafka = kafka,
                    .load = row_load,
                    .writer = {.kafka = kafka, .load = load},
                    .verdict = {.kind = SRL_VERDICT_COMMITTED},
                    .rows = rows,
                    .receipts = srl_alloc(rows.count, sizeof(srl_kafka_receipt))};
    if (self.receipts == NULL || !load->before_send(load)) {
        srl_free(self.receipts);
        return (srl_verdict){.kind = SRL_VERDICT_RETRY, .detail = srl_error_nomem()};
    }
    if (kafka->semantics == SRL_KAFKA_AT_MOST_ONCE) {
        write_off_repeats(&self);
    }
    for (size_t i = 0, first = kafka->first_topic; i < kafka->topic_count && may_go_on(&self);
         i++) {
        take_turn(&self,
                  &(turn){.topic = &kafka->topics[(first + i) % kafka->topic_count],
                          .errand = srl_kafka_errand_of(link, kafka->needs.load_timeout_ms)});
    }
    for (size_t i = 0; i < self.rows.count; i++) {
        mark(&self, &self.rows.items[i], SRL_ROW_WRITTEN);
    }
    srl_kafka_writer_free(&self.writer);
    srl_free(self.receipts);
    return self.verdict;
}

srl_verdict srl_kafka_send_rows(srl_connection *link, const srl_row_load *load)
{
    return send_to_topics((srl_kafka_link *)link, &load->base, load, load->pending);
}

srl_verdict srl_kafka_send_in_transaction(srl_kafka_link *link, const srl_load *load,
                                          srl_row_list rows)
{
    return send_to_topics(link, load, NULL, rows);
}
