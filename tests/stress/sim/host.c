/* The host's calls, drawn by lot. */
#include <stdio.h>
#include <string.h>

#include "stress/sim/fibers.h"
#include "stress/sim/host.h"
#include "stress/sim/server.h"
#include "stress/sim/table.h"

host_state host;

static void set(srload_config *config, const char *key, const char *value)
{
    trace("%s=%s", key, value);
    promise(srload_config_set(config, key, value, NULL) == SRLOAD_OK, "%s is refused", key);
}

static void set_number(srload_config *config, const char *key, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    set(config, key, text);
}

static void set_unless_default(srload_config *config, const char *key, int value)
{
    if (value != 0) {
        set_number(config, key, value);
    }
}

static void set_destination(srload_config *config)
{
    if (plan.store == STARROCKS) {
        set(config, "url", SERVER_URL);
        set(config, "database", "d");
        set(config, "table", "t");
        set_unless_default(config, "label_window_ms", plan.label_window_ms);
    } else {
        set(config, "destination", "http");
        set(config, "url", RECEIVER_URL);
        set(config, "body", plan.body);
        set(config, "schema", "k INT NOT NULL, id INT, v VARCHAR(20)");
        if (plan.has_keys) {
            set(config, "primary_key", "k");
        }
    }
    if (plan.store == STARROCKS || strcmp(plan.body, "row") != 0) {
        set_unless_default(config, "isolate_max_loads", plan.isolate_max_loads);
    }
}

static srload_config *make_config(void)
{
    srload_config *config;
    promise(srload_config_new(&config, NULL) == SRLOAD_OK, "no config");
    set_destination(config);
    set(config, "connect_timeout_ms", "500");
    set(config, "max_retry_backoff_ms", "4000");
    set(config, "enable_upsert_delete", plan.has_keys ? "true" : "false");
    set(config, "transactional", plan.is_transactional ? "true" : "false");
    set(config, "wait_visible", plan.waits_visible ? "true" : "false");
    set(config, "on_failure", plan.stops_on_failure ? "stop" : "continue");
    set(config, "on_bad_row", plan.isolates ? "isolate" : "fail_batch");
    set_number(config, "batch_max_rows", plan.batch_max_rows);
    set_number(config, "batch_interval_ms", plan.batch_interval_ms);
    set_number(config, "buffer_max_bytes", plan.buffer_max_bytes);
    set_number(config, "append_timeout_ms", plan.append_timeout_ms);
    set_unless_default(config, "max_in_flight", plan.max_in_flight);
    set_number(config, "max_retries", plan.max_retries);
    set_number(config, "retry_backoff_ms", plan.retry_backoff_ms);
    set_number(config, "load_timeout_ms", plan.load_timeout_ms);
    if (plan.has_spool) {
        set(config, "spool_dir", spool_path);
    }
    return config;
}

static void open_sink(const srload_config *config)
{
    sink_number++;
    host = (host_state){.first_row = row_count};
    for (;; fiber_sleep(1000)) {
        call made = begin_call("open", -1);
        srload_status status = end_call(&made, srload_sink_open(config, &host.sink, &made.error));
        if (status == SRLOAD_OK) {
            break;
        }
        promise(status == SRLOAD_ERR_CONNECT, "open gave %s", made.cause);
    }
    const char *guarantee = srload_sink_guarantee(host.sink);
    promise(strcmp(guarantee, plan.store == RECEIVER ? "at_least_once" : "exactly_once") == 0,
            "the sink claims %s", guarantee);
    if (counter("rows_appended") > 0) {
        tally("sink: rows adopted");
    }
    fiber_sleep(ONE_OF(0, 50));
    if (plan.polls) {
        poll_events(0);
    }
    if (plan.is_transactional) {
        resume_from_checkpoint();
    }
}

int draw_timeout_ms(void)
{
    return ONE_OF(0, 15, 60, 700, 6000, -1, -1);
}

static bool has_anonymous_delete(int key)
{
    for (const row *each = rows; each < rows + row_count; each++) {
        if (each->is_anonymous && each->key == key) {
            return true;
        }
    }
    return false;
}

static srload_status send_row(const row *added, srload_error **err)
{
    srload_value values[] = {srload_int(added->key), srload_int(row_count), srload_null(),
                             srload_null()};
    if (added->value != NO_VALUE) {
        values[2] = srload_text(value_texts[added->value], strlen(value_texts[added->value]));
    }
    if (!added->is_delete || added->is_anonymous) {
        return (added->is_delete ? srload_sink_delete_row : srload_sink_append_row)(
            host.sink, values, srload_sink_column_count(host.sink), err);
    }
    char text[64];
    int size =
        snprintf(text, sizeof text, "{\"k\":%d,\"id\":%d,\"__op\":1}", added->key, row_count);
    return srload_sink_append_raw(host.sink, text, (size_t)size, err);
}

/* The sink keeps the columns that the table had at its open. */
static void draw_value(row *added)
{
    const char *name = srload_sink_column_name(host.sink, 2);
    if (!added->is_delete && name != NULL && name[0] != 'x') {
        added->value_column = name[0];
        added->value = ONE_OF(NO_VALUE, INTEGER, FRACTION);
    }
}

/* With nothing pending, only undelivered rows can hold the room, and the error has to say so. */
static void note_lack_of_room(const srload_error *error, bool had_pending_rows)
{
    const char *message = srload_error_message(error);
    host.is_told_to_poll =
        strstr(message, "poll") != NULL && strstr(message, "acknowledge") != NULL;
    promise(host.is_told_to_poll || had_pending_rows,
            "there is no room, and the error does not say how to get it back");
    if (host.is_told_to_poll) {
        tally("append: full of undelivered rows");
    }
}

static bool append(void)
{
    row added = {.key = between(0, KEY_COUNT - 1)};
    added.is_delete = plan.has_keys && chance(25);
    added.is_anonymous = added.is_delete && !has_anonymous_delete(added.key);
    added.is_bad = chance(plan.bad_row_percent);
    draw_value(&added);
    trace("row %d: %s key %d, value %s%s", row_count, added.is_delete ? "deletes" : "sets",
          added.key, value_texts[added.value], added.is_bad ? ", and is bad" : "");

    /* Before the call, since the row may reach the server before that returns. */
    rows[row_count++] = added;
    bool had_pending_rows = counter("rows_pending") > 0;
    bool was_idle = host.has_made_room;
    host.has_made_room = false;
    call made = begin_call("append", plan.append_timeout_ms);
    srload_status status = send_row(&added, &made.error);
    if (status == SRLOAD_ERR_FULL) {
        promise(!was_idle, "the host has done as it was told, and there is still no room");
        note_lack_of_room(made.error, had_pending_rows);
    }
    end_call(&made, status);
    bool is_halted =
        plan.stops_on_failure && (status == SRLOAD_ERR_LOAD || status == SRLOAD_ERR_IN_DOUBT);
    tally(status == SRLOAD_OK         ? added.is_delete ? "append: delete" : "append: upsert"
          : status == SRLOAD_ERR_FULL ? "append: full"
          : status == SRLOAD_ERR_ROW && !fits_table(&added) ? "append: does not fit"
          : is_halted                                       ? "append: halted"
          : status == SRLOAD_ERR_CLOSED && host.is_closing  ? "append: closed"
                                                            : made.cause);
    row_count -= status != SRLOAD_OK;
    return status == SRLOAD_OK;
}

/* Such a host is never told which rows it gives up, so the judge only knows how many at most. */
static void give_up_unpolled_rows(void)
{
    tally("host: acknowledge unpolled");
    host.has_unpolled_failures = false;
    host.given_up_max = counter("rows_failed") + counter("rows_in_doubt");
    for (int i = 0; i < row_count; i++) {
        rows[i].may_be_given_up = true;
    }
}

void acknowledge(void)
{
    if (host.has_unpolled_failures && plan.polls) {
        poll_events(0);
    } else if (host.has_unpolled_failures) {
        give_up_unpolled_rows();
    }
    trace("acknowledges");
    tally("host: acknowledge");
    srload_sink_acknowledge(host.sink, NULL);
    if (host.is_closing) {
        poll_events(0); /* The other thread's close may have shown more. */
    }
    for (int i = 0; i < row_count; i++) {
        rows[i].is_acknowledged = true;
    }
}

static void tally_status(const char *name, srload_status status)
{
    char kind[32];
    snprintf(kind, sizeof kind, "%s: %s", name,
             status == SRLOAD_OK             ? "ok"
             : status == SRLOAD_ERR_TIMEOUT  ? "timeout"
             : status == SRLOAD_ERR_LOAD     ? "failed"
             : status == SRLOAD_ERR_IN_DOUBT ? "in doubt"
                                             : "another status");
    tally(kind);
}

static void flush(void)
{
    bool had_failure = has_unacknowledged_failure() && !host.is_closing;
    int timeout_ms = draw_timeout_ms();
    call made = begin_call("flush", timeout_ms);
    srload_status status = end_call(&made, srload_sink_flush(host.sink, timeout_ms, &made.error));
    judge_flush(status, had_failure);

    /* With a spool it also ends where only a poll can make room. */
    promise(status != SRLOAD_ERR_TIMEOUT || now_ms + 1 >= made.deadline_ms || host.is_closing ||
                plan.has_spool,
            "flush timed out early");
    if (status != SRLOAD_ERR_CLOSED || !host.is_closing) {
        tally_status("flush", status);
    }
}

static srload_status close_sink(int timeout_ms)
{
    host.is_closing = true;
    call made = begin_call("close", timeout_ms);
    srload_status status = end_call(&made, srload_sink_close(host.sink, timeout_ms, &made.error));
    tally_status("close", status);
    return status;
}

/* The host wakes it when there is nothing left to interrupt. */
static void *close_at_any_moment(void *is_called_off)
{
    if (!*(bool *)is_called_off) {
        int latest_ms = ONE_OF(50, 1000, 10000);
        fiber_wait(is_called_off, now_ms + between(0, latest_ms));
    }
    if (!*(bool *)is_called_off) {
        tally("close: from another thread");
        close_sink(draw_timeout_ms());
    }
    return NULL;
}

/* A host that does not poll may do once what a full buffer's error says, in either way. */
static void make_room(void)
{
    bool is_idle = counter("rows_pending") == 0;
    if (plan.acknowledges) {
        flush();
        acknowledge();
    } else {
        poll_events(0);
    }
    tally("host: makes room");
    host.is_told_to_poll = false;
    host.has_made_room = is_idle;
}

/* False where the host dies. */
static bool take_step(void)
{
    if (host.is_told_to_poll && !plan.polls && chance(50)) {
        make_room();
    }
    int lot = between(0, 99);
    if (lot < 40) {
        for (int left = between(1, 8); left > 0 && row_count < ROWS_MAX && append(); left--) {
        }
    } else if (lot < 52) {
        fiber_sleep(ONE_OF(5, 40, 400, 4000));
    } else if (lot < 67 && plan.is_transactional) {
        return take_checkpoint();
    } else if (lot < 70 || (lot < 87 && !plan.acknowledges)) {
        flush();
    } else if (lot < 79 && plan.polls) {
        poll_events(ONE_OF(0, 100, 3000));
    } else if (lot < 87) {
        acknowledge();
    } else if (lot < 95) {
        trace("marks %d", row_count);
        if (counter("rows_appended") == (uint64_t)(row_count - host.first_row)) {
            host.first_marked_row = host.first_row;
        }
        srload_status status = srload_sink_mark(host.sink, (uint64_t)row_count, NULL);
        host.mark = status == SRLOAD_OK ? (uint64_t)row_count : host.mark;
    } else {
        return !plan.has_spool && !plan.is_transactional;
    }
    return true;
}

static bool take_steps(int *steps_left)
{
    bool is_called_off = !chance(20);
    int closer = fiber_start("closer", close_at_any_moment, &is_called_off);
    bool is_alive = true;
    for (; *steps_left > 0 && is_alive && !host.is_closing; --*steps_left) {
        is_alive = take_step();
        if (!host.is_closing && host.mark > host.settled_mark) {
            judge_mark();
        }
    }
    is_called_off = true;
    wake_all(&is_called_off);
    fiber_join(closer);
    return is_alive;
}

/* Returns whether rows are left in the spool. */
static bool end_in_order(void)
{
    if (plan.is_transactional && !host.is_closing && chance(70) && !take_checkpoint()) {
        return true;
    }
    bool had_failure = has_unacknowledged_failure();
    judge_flush(close_sink(chance(50) ? -1 : draw_timeout_ms()), had_failure);
    if (!plan.polls && plan.has_spool && chance(50)) {
        tally("host: leaves unpolled");
        return true;
    }
    poll_events(0);
    note_all_polled();
    if (plan.is_transactional) {
        give_up_unlisted_rows();
    }
    judge_closed_counters();
    judge_mark();
    acknowledge();
    judge_mark();
    bool has_rows_left = counter("rows_pending") > 0;
    promise(has_rows_left || host.settled_mark == host.mark, "mark_settled is stuck");

    /* With no failure left to outrank it, close tells of rows that the sink has not adopted yet. */
    return has_rows_left ||
           (plan.has_spool && srload_sink_close(host.sink, 0, NULL) == SRLOAD_ERR_TIMEOUT);
}

static const srload_config *current_config(void)
{
    static srload_config *config;
    static uint64_t number;
    if (config == NULL || number != current_seed / SEEDS_PER_CONFIG) {
        srload_config_free(config);
        config = make_config();
        number = current_seed / SEEDS_PER_CONFIG;
    }
    return config;
}

void *run_host(void *unused)
{
    sink_number = 0;
    forget_warnings();
    forget_checkpoints();
    int steps_left = plan.step_count;
    for (bool has_rows_left = true; has_rows_left;) {
        open_sink(current_config());
        if (take_steps(&steps_left)) {
            has_rows_left = end_in_order();
        } else {
            tally("host: abandon");
        }
        call made = begin_call("free", 0);
        srload_sink_free(host.sink);
        end_call(&made, SRLOAD_OK);
        if (plan.is_transactional) {
            give_up_unlisted_rows();
        }
        if (has_rows_left) {
            fiber_sleep(ONE_OF(0, 100, 5000));
        }
    }
    return unused;
}
