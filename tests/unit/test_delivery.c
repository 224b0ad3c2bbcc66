/* Delivery without a sink, against stores that follow a script and write down their requests. */
#include "delivery/backlog.h"
#include "format/standard_json.h"
#include "unit/unit.h"

enum {
    ROW_COUNT = 6,
    BAD_ROW = 4,
};

static srl_monitor monitor;
static srl_pool_client client;
static srl_store store;
static srl_labels labels;
static srl_shape *shape;
static srl_buffer *buffer;
static srl_reporter reporter;
static srl_table_cache tables;
static srl_schema_refresh refresh;
static srl_delivery delivery;

static srl_buf requests;
static int send_count;

static srload_status create(srl_connection **out, srload_error **err)
{
    (void)err;
    *out = (srl_connection *)&requests;
    return SRLOAD_OK;
}

static void ignore(srl_connection *connection)
{
    (void)connection;
}

static void bind_to(srl_connection *connection, srl_destination *destination, int64_t deadline_ms)
{
    (void)connection;
    (void)destination;
    (void)deadline_ms;
}

static void wake(void *sender, int64_t at_ms)
{
    srl_pool_wake(sender, at_ms);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the hook's type fixes it. */
static void free_nothing(void *context, bool is_room_needed, int64_t *wake_ms)
{
    (void)context;
    (void)is_room_needed;
    (void)wake_ms;
}

static void start(srl_store scripted, int64_t max_retries)
{
    static const srl_connection_ops connections = {create, ignore, bind_to, ignore};
    store = scripted;
    store.connections = &connections;
    srl_monitor_init(&monitor);
    monitor.wake_sender = wake;
    monitor.sender = &client;
    srl_table_cache_init(&tables, &monitor, 0);
    refresh = (srl_schema_refresh){.monitor = &monitor, .cache = &tables};
    srload_error *warnings = NULL;
    assert_ok(srl_shape_new(&srl_standard_json_format, config_with("schema=k INT"), &shape, ERR));
    assert_ok(srl_shape_build(shape, SRL_ROW_MAX_BYTES, &warnings, ERR));
    assert_ok(srl_labels_init(&labels, NULL, ERR));
    assert_ok(srl_pool_join(&client, NULL, 1 << 20, ERR));
    srl_buffer_settings batches = {.batch_max_rows = 100, .body_max_bytes = 1 << 16};
    assert_ok(srl_buffer_new(&batches, &monitor, client.budget, &buffer, ERR));
    assert_ok(srl_reporter_init(&reporter, &(srl_reporter_settings){.sink_name = "t"}, &monitor,
                                srl_buffer_memory(buffer), ERR));

    srl_delivery_settings settings = {.policy = {.backoff.multiplier = 1,
                                                 .max_retries = max_retries,
                                                 .load_timeout_ms = 1000,
                                                 .has_no_labels = store.by_label == NULL},
                                      .batch_interval_ms = INT32_MAX,
                                      .isolates_bad_rows = true};
    srl_delivery_parts parts = {.monitor = &monitor,
                                .client = &client,
                                .store = &store,
                                .first_shape = shape,
                                .labels = &labels,
                                .buffer = buffer,
                                .reporter = &reporter,
                                .tables = &tables,
                                .refresh = &refresh,
                                .hooks.free_idle_memory = free_nothing};
    srl_delivery_init(&delivery, &settings, &parts);
    assert_ok(srl_delivery_start(&delivery, warnings, ERR));
}

static void deliver_one_batch(void)
{
    srl_monitor_lock(&monitor);
    for (int i = 0; i < ROW_COUNT; i++) {
        assert_ok(srl_buffer_add(buffer, &(srl_row){.shape = shape, .bytes = SPAN("{}")}, ERR));
    }
    srl_backlog_drain(&delivery, srl_deadline_after(3000));
    srl_monitor_unlock(&monitor);
    srl_delivery_abandon(&delivery);
}

static void tear_down(void)
{
    srl_reporter_free(&reporter);
    ck_assert_uint_eq(srl_buffer_read_stats(buffer).bytes_in_memory, 0);
    srl_pool_leave(&client);
    srl_buffer_free(buffer);
    srl_shape_release(shape);
    srl_table_cache_free(&tables);
    srl_monitor_destroy(&monitor);
    srl_buf_free(&requests);
    forget_config();
    client = (srl_pool_client){0};
    labels = (srl_labels){0};
    reporter = (srl_reporter){0};
    requests = (srl_buf){0};
    send_count = 0;
}

static void assert_outcomes(uint64_t loaded, uint64_t failed, uint64_t in_doubt)
{
    ck_assert_uint_eq(reporter.counters.values[SRL_COUNTER_ROWS_LOADED], loaded);
    ck_assert_uint_eq(reporter.counters.values[SRL_COUNTER_ROWS_FAILED], failed);
    ck_assert_uint_eq(reporter.counters.values[SRL_COUNTER_ROWS_IN_DOUBT], in_doubt);
}

/* It loses its first reply, and then rejects each load that has the bad row without naming it. */
static srl_verdict send_whole(srl_connection *connection, const srl_whole_load *load)
{
    (void)connection;
    srl_buf_printf(&requests, "send%s:", strrchr(load->base.label, '_'));
    bool has_bad_row = false;
    srl_span row;
    for (uint64_t index; load->next_row(load->rows, &row, &index);) {
        srl_buf_printf(&requests, "%d", (int)index);
        has_bad_row |= index == BAD_ROW;
    }
    srl_buf_put_char(&requests, ' ');
    if (send_count++ == 0) {
        return (srl_verdict){SRL_VERDICT_UNCLEAR, .body_sent = true};
    }
    return has_bad_row
               ? (srl_verdict){SRL_VERDICT_BAD_ROWS, .detail = srl_error_new("bad_rows", "bad")}
               : (srl_verdict){SRL_VERDICT_COMMITTED, .is_visible = true};
}

static srl_verdict ask(srl_connection *connection, const char *label)
{
    (void)connection;
    srl_buf_printf(&requests, "ask%s ", strrchr(label, '_'));
    return (srl_verdict){.kind = SRL_VERDICT_LABEL_ABORTED};
}

START_TEST(a_lost_reply_keeps_its_label_and_each_part_of_a_search_has_a_new_one)
{
    start((srl_store){.by_label = &(srl_label_ops){.send = send_whole, .ask = ask}}, -1);
    deliver_one_batch();
    ck_assert_str_eq(srl_buf_text(&requests), "send_1:012345 ask_1 send_1:012345 send_2:012 "
                                              "send_3:34 send_4:3 send_5:4 send_6:5 ");
    assert_outcomes(ROW_COUNT - 1, 1, 0);
}
END_TEST

/* It writes row 0, rejects row 1 and leaves row 2 unclear. After that it takes nothing. */
static srl_verdict send_by_row(srl_connection *connection, const srl_row_load *load)
{
    (void)connection;
    for (size_t i = 0; i < load->pending.count; i++) {
        srl_buf_printf(&requests, "%d", (int)load->pending.items[i].index);
    }
    srl_buf_put_char(&requests, ' ');
    srl_verdict verdict = {SRL_VERDICT_RETRY, .detail = srl_error_new("unavailable", "down")};
    if (send_count++ == 0) {
        srl_mark_row(load, &load->pending.items[0], SRL_ROW_WRITTEN);
        srl_verdict_reject(&verdict, 1, srl_error_new("bad_rows", "bad"));
        srl_mark_row(load, &load->pending.items[2], SRL_ROW_MAYBE_WRITTEN);
    }
    return verdict;
}

START_TEST(each_row_of_a_store_without_labels_ends_by_its_own_state)
{
    start((srl_store){.by_row = &(srl_row_ops){send_by_row}}, 1);
    deliver_one_batch();
    ck_assert_str_eq(srl_buf_text(&requests), "012345 2345 ");
    assert_outcomes(1, ROW_COUNT - 2, 1);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_lost_reply_keeps_its_label_and_each_part_of_a_search_has_a_new_one);
    tcase_add_test(tests, each_row_of_a_store_without_labels_ends_by_its_own_state);
}

Suite *test_suite(void)
{
    return suite_of("delivery", add_tests, tear_down);
}
