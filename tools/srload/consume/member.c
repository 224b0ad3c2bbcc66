/*
 * No load of ours may commit once another member has our partitions. So we hand them over only
 * when nothing is pending. Otherwise we stop sending and fall silent, and Kafka keeps them from the
 * others until our session has run out, which outlasts any load.
 */
#include "consume/member.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/message.h"
#include "cli/signals.h"
#include "consume/topics.h"
#include "consume/watchdog.h"

#ifdef HAVE_RDKAFKA

enum {
    IDLE_MS = 20,
    FIRST_CONTACT_MS = 10000,
};

typedef struct member {
    const plan *plan;
    rd_kafka_t *kafka;
    rd_kafka_queue_t *events, *commit_replies;
    topics topics;
    watchdog watchdog;

    /*
     * These are our partitions, with the offsets that may be committed. It is NULL between
     * assignments.
     */
    partitions *owned;
    partitions *unfinished; /* The end of these partitions has not been seen. */
    bool is_confirmed;      /* Kafka has accepted a commit since the assignment. */
    int64_t confirmed_ms;   /* The last accepted commit was sent at this time. */
    int64_t settled_ms;     /* An offset last moved at this time. */
    bool is_committing;
    int64_t commit_sent_ms;
    rd_kafka_resp_err_t commit_error;
} member;

static bool owns_any(const member *self)
{
    return self->owned != NULL && self->owned->cnt > 0;
}

/* ---- Commits, which also prove that the partitions are still ours --------------------------- */

static void begin_lease(member *self, int64_t start_ms)
{
    self->confirmed_ms = start_ms;
    self->watchdog.deadline_ms = owns_any(self) ? start_ms + self->plan->lease_ms : 0;
}

static void begin_commit(member *self)
{
    topics_begin_commit(&self->topics, self->owned);
    self->commit_sent_ms = now_ms();
    self->commit_error =
        rd_kafka_commit_queue(self->kafka, self->owned, self->commit_replies, NULL, NULL);
    self->is_committing = self->commit_error == 0;
}

static exit_code await_commit(member *self, int timeout_ms)
{
    rd_kafka_event_t *reply = rd_kafka_queue_poll(self->commit_replies, timeout_ms);
    if (reply == NULL) {
        return EXIT_OK;
    }
    self->is_committing = false;
    self->commit_error = kafka_commit_error(reply);
    rd_kafka_event_destroy(reply);
    if (self->commit_error == 0) {
        self->is_confirmed = true;
        begin_lease(self, self->commit_sent_ms);
        topics_permit_loads(&self->topics);
    }
    if (self->commit_error == RD_KAFKA_RESP_ERR_OFFSET_METADATA_TOO_LARGE) {
        return fail(EXIT_USAGE, "Kafka: cannot commit: the brokers' offset.metadata.max.bytes must "
                                "be at least its default, 4096");
    }
    return kafka_exit_code(self->commit_error, EXIT_OK) == EXIT_OK
               ? EXIT_OK
               : fail(EXIT_DENIED, "Kafka: cannot commit: %s",
                      rd_kafka_err2str(self->commit_error));
}

static exit_code check_lease(const member *self)
{
    int64_t silent_ms = now_ms() - self->confirmed_ms;
    if (silent_ms < self->plan->lease_ms && !self->watchdog.has_fired) {
        return EXIT_OK;
    }
    return fail(START_OVER, "Kafka has taken no commit for %" PRId64 " ms%s%s", silent_ms,
                self->commit_error != 0 ? ": " : "",
                self->commit_error != 0 ? rd_kafka_err2str(self->commit_error) : "");
}

/* Takes the reply to a commit, and moves the offsets past the rows that have been loaded. */
static exit_code update_offsets(member *self, int timeout_ms)
{
    if (!owns_any(self)) {
        return EXIT_OK;
    }
    TRY(await_commit(self, timeout_ms));
    for (topic_queue *each = self->topics.first; each < self->topics.end; each++) {
        /* No offset may pass the rows of a sink that the watchdog has closed. */
        exit_code code = self->watchdog.has_fired ? EXIT_OK : loader_poll(&each->loader);
        TRY(code == EXIT_OK || self->watchdog.has_fired ? check_lease(self) : code);
        int32_t partition;
        int64_t offset;
        while (loader_next_offset(&each->loader, &partition, &offset)) {
            rd_kafka_topic_partition_list_set_offset(self->owned, each->loader.route->topic,
                                                     partition, offset);
            self->settled_ms = now_ms();
        }
    }
    return EXIT_OK;
}

static void commit_when_due(member *self)
{
    if (owns_any(self) && !self->is_committing &&
        (topics_need_commit(&self->topics) ||
         now_ms() - self->commit_sent_ms >= self->plan->commit_interval_ms)) {
        begin_commit(self);
    }
}

static exit_code keep_waiting(member *self, int64_t deadline_ms)
{
    if (signals_caught() > 1 || now_ms() > deadline_ms) {
        return fail(START_OVER, "giving up the wait for %s",
                    topics_are_busy(&self->topics) ? "pending rows" : "a commit");
    }
    return update_offsets(self, IDLE_MS);
}

/*
 * Loads and commits all that was taken, for as long as loads keep succeeding. If Kafka refuses the
 * last commit, the next owner reads some messages again, and the journal keeps it from doubling
 * rows.
 */
static exit_code drain(member *self)
{
    if (!owns_any(self)) {
        return EXIT_OK;
    }
    int64_t began_ms = self->settled_ms = now_ms();
    TRY(update_offsets(self, 0));
    for (topic_queue *each = self->topics.first; each < self->topics.end; each++) {
        loader_start_flush(&each->loader);
    }
    while (topics_are_busy(&self->topics)) {
        commit_when_due(self);
        TRY(keep_waiting(
            self, MIN(self->settled_ms + self->plan->load_ms, began_ms + self->plan->drain_ms)));
    }
    for (int64_t drained_ms = now_ms();
         self->is_committing || self->commit_sent_ms <= drained_ms;) {
        if (!self->is_committing) {
            begin_commit(self);
        }
        TRY(keep_waiting(self, INT64_MAX)); /* The lease ends this wait. */
    }
    if (self->commit_error != 0) {
        print_message("Kafka refused the last commit, so some messages may be read again: %s",
                      rd_kafka_err2str(self->commit_error));
    }
    return EXIT_OK;
}

/* ---- Rebalances ---------------------------------------------------------------------------- */

static void forget_partitions(member *self)
{
    topics_forget_partitions(&self->topics);
    if (self->owned != NULL) {
        rd_kafka_topic_partition_list_destroy(self->owned);
        rd_kafka_topic_partition_list_destroy(self->unfinished);
    }
    self->owned = self->unfinished = NULL;
    self->is_confirmed = false;
    self->watchdog.deadline_ms = 0;
}

static exit_code assign(member *self, const partitions *list)
{
    rd_kafka_resp_err_t error = rd_kafka_assign(self->kafka, list);
    return error == 0 ? EXIT_OK : fail(START_OVER, "Kafka: %s", rd_kafka_err2str(error));
}

static exit_code on_assign(member *self, partitions *given)
{
    rd_kafka_topic_partition_list_sort(given, NULL, NULL);
    TRY(kafka_find_offsets(self->kafka, given, (int)self->plan->session_ms));
    TRY(topics_take_over(&self->topics, self->kafka, given, (int32_t)self->plan->session_ms));
    TRY(assign(self, given));
    self->owned = rd_kafka_topic_partition_list_copy(given);
    self->unfinished = rd_kafka_topic_partition_list_copy(given);
    begin_lease(self, now_ms());
    self->commit_sent_ms = 0;
    kafka_print_offsets("reading from", given);
    return EXIT_OK;
}

static exit_code on_revoke(member *self)
{
    if (owns_any(self) && rd_kafka_assignment_lost(self->kafka)) {
        return fail(START_OVER, "Kafka has taken the partitions away");
    }
    TRY(drain(self));
    forget_partitions(self);
    return assign(self, NULL);
}

static exit_code handle_events(member *self, int timeout_ms)
{
    for (rd_kafka_event_t *event; !topics_must_start_over(&self->topics) &&
                                  (event = rd_kafka_queue_poll(self->events, timeout_ms)) != NULL;
         timeout_ms = 0) {
        exit_code code = rd_kafka_event_type(event) != RD_KAFKA_EVENT_REBALANCE
                             ? kafka_handle_event(self->plan, event)
                         : rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS
                             ? on_assign(self, rd_kafka_event_topic_partition_list(event))
                             : on_revoke(self);
        rd_kafka_event_destroy(event);
        TRY(code);
    }
    return EXIT_OK;
}

/* ---- Messages ------------------------------------------------------------------------------ */

static bool has_read_enough(const member *self)
{
    return self->plan->is_until_end && self->unfinished != NULL && self->unfinished->cnt == 0;
}

static bool is_done(const member *self)
{
    return signals_caught() > 0 || topics_must_start_over(&self->topics) ||
           (has_read_enough(self) && !topics_are_busy(&self->topics));
}

static exit_code consume(member *self)
{
    for (bool is_active = false; !is_done(self);) {
        TRY(handle_events(self, is_active ? 0 : IDLE_MS));
        is_active = false;
        TRY(update_offsets(self, 0));
        for (topic_queue *each = self->topics.first; each < self->topics.end; each++) {
            TRY(await_commit(self, 0)); /* Many busy topics make a long round. */
            commit_when_due(self);
            if (has_read_enough(self)) {
                loader_start_flush(&each->loader);
            } else if (self->is_confirmed) {
                TRY(topic_append_messages(each, self->unfinished, &is_active));
            }
        }
    }
    return EXIT_OK;
}

/* ---- Joining and leaving ------------------------------------------------------------------- */

static exit_code await_first_contact(member *self)
{
    for (int64_t deadline_ms = now_ms() + FIRST_CONTACT_MS; signals_caught() == 0;) {
        const struct rd_kafka_metadata *metadata;
        if (rd_kafka_metadata(self->kafka, 0, NULL, &metadata, FIRST_CONTACT_MS / 10) == 0) {
            rd_kafka_metadata_destroy(metadata);
            break;
        }
        TRY(handle_events(self, IDLE_MS));
        if (now_ms() > deadline_ms) {
            return fail(EXIT_UNREACHABLE, "no Kafka broker answers at %s",
                        settings_get(&self->plan->kafka, "bootstrap.servers"));
        }
    }
    return EXIT_OK;
}

static exit_code join(member *self, bool is_first, topic_history *histories)
{
    const plan *consume_plan = self->plan;
    for (size_t i = 0; i < consume_plan->route_count; i++) {
        topic_queue *each = self->topics.end++;
        each->messages = rd_kafka_queue_new(self->kafka);
        TRY(loader_open(&each->loader, &consume_plan->routes[i], &histories[i]));
        watchdog_add(&self->watchdog, each->loader.sink);
    }
    watchdog_start(&self->watchdog);
    if (is_first) {
        TRY(await_first_contact(self));
    }
    partitions *names = rd_kafka_topic_partition_list_new((int)consume_plan->route_count);
    for (topic_queue *each = self->topics.first; each < self->topics.end; each++) {
        rd_kafka_topic_partition_list_add(names, each->loader.route->topic, RD_KAFKA_PARTITION_UA);
    }
    rd_kafka_resp_err_t error = rd_kafka_subscribe(self->kafka, names);
    rd_kafka_topic_partition_list_destroy(names);
    return error == 0 ? EXIT_OK : fail(EXIT_USAGE, "Kafka: %s", rd_kafka_err2str(error));
}

/*
 * Whether the lease ran out while no thread of this process could run, which nothing here can
 * prevent.
 */
static bool may_have_loaded_late(const member *self)
{
    int64_t stopped_ms = self->watchdog.stopped_ms != 0 ? self->watchdog.stopped_ms : now_ms();
    return topics_are_busy(&self->topics) &&
           stopped_ms - self->confirmed_ms > self->plan->session_ms - self->plan->load_ms;
}

static void warn_of_late_loads(const member *self)
{
    print_message(
        "this process stood still with rows pending; if another consumer took over, they may "
        "have overwritten newer changes");
    kafka_print_offsets("to mend that, reset the group to", self->owned);
}

static void leave(member *self, bool may_leave_group)
{
    watchdog_end(&self->watchdog);
    bool is_late = may_have_loaded_late(self);
    for (topic_queue *each = self->topics.first; each < self->topics.end; each++) {
        loader_close(&each->loader);
    }
    if (is_late) { /* Printing may block, so it comes after the sinks have been freed. */
        warn_of_late_loads(self);
    }
    forget_partitions(self);
    if (may_leave_group) {
        rd_kafka_consumer_close(self->kafka);
    }
    kafka_print_remaining_logs(self->plan, self->events);
    for (topic_queue *each = self->topics.first; each < self->topics.end; each++) {
        rd_kafka_queue_destroy(each->messages);
    }
    free(self->topics.first);
    rd_kafka_queue_destroy(self->commit_replies);
    rd_kafka_queue_destroy(self->events);
    rd_kafka_destroy_flags(self->kafka, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

exit_code member_run(const plan *consume_plan, bool is_first, topic_history *histories)
{
    member self = {.plan = consume_plan};
    TRY(kafka_open(consume_plan, &self.kafka));
    self.events = rd_kafka_queue_get_consumer(self.kafka);
    self.commit_replies = rd_kafka_queue_new(self.kafka);
    self.topics.first = self.topics.end =
        check_alloc(calloc(consume_plan->route_count, sizeof *self.topics.first));

    exit_code code = join(&self, is_first, histories);
    code = code == EXIT_OK ? consume(&self) : code;
    code = self.watchdog.has_fired ? START_OVER : code;
    /* After an error too, what came before it is loaded and committed. */
    exit_code drained = code != START_OVER ? drain(&self) : code;
    exit_code next = topics_must_start_over(&self.topics) ? START_OVER : EXIT_OK;
    leave(&self, drained == EXIT_OK);
    return code != EXIT_OK ? code : drained != EXIT_OK ? drained : next;
}

#else

exit_code member_run(const plan *consume_plan, bool is_first, topic_history *histories)
{
    (void)consume_plan, (void)is_first, (void)histories;
    return fail(EXIT_USAGE, "this srload was built without librdkafka; run make deps, and rebuild");
}

#endif
