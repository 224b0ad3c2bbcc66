/* The scenarios in which each allocation is failed. Each counts only the part that it is about. */
#include "stress/allocations/trial.h"

#define BAD_ROW "{\"k\":null,\"v\":\"bad\"}"
#define NO_REFRESH "schema_refresh_ms=3600000"
#define VARIED_ROW(k)                                                                              \
    "{\"k\":" #k ",\"seen\":\"2024-06-01T12:00:00Z\",\"p\\u0061rts\":{\"a\\n\":{\"id\":1,"         \
    "\"tags\":[\"\\u00e9\"]}}}"

/* A path that no earlier trial has used. */
static const char *fresh_option(const char *key)
{
    static int count;
    return text_of("%s=%s", key, scratch_path(text_of("%d", count++)));
}

/* A sink that opened in spite of a failure must work as well as any. */
static void load_varied_row(srload_sink *sink)
{
    stop_failing();
    host_append_json(sink, VARIED_ROW(1));
    host_close(sink, false);
}

static void open_with_the_servers_schema(void)
{
    start_failing();
    load_varied_row(host_open("varied", "timezone=Europe/Paris"));
}

static void open_on_an_old_server(void)
{
    set_cluster("{'no_v2_schema':true}");
    start_failing();
    srload_sink *sink =
        host_open("keyed", "enable_upsert_delete=true", "columns=k,v", "header.where=k > 0",
                  "redirect_map=be=be", "redirect_hosts=127.0.0.1");
    stop_failing();
    host_append(sink, 1, "a");
    host_close(sink, false);
}

static void open_with_a_schema_as_text(void)
{
    start_failing();
    load_varied_row(host_open("varied", "timezone=+02:00",
                              "schema=k INT NOT NULL, v VARCHAR(16) DEFAULT 'fresh', seen DATETIME "
                              "DEFAULT CURRENT_TIMESTAMP, "
                              "parts MAP<VARCHAR(8), STRUCT<id INT, tags ARRAY<VARCHAR(8)>>>"));
}

static void append_nested_values(void)
{
    srload_sink *sink = host_open("varied", "timezone=+02:00", NO_REFRESH);
    start_failing();
    host_append_json(sink, VARIED_ROW(1));
    host_append_doubtful_json(sink, "{\"k\":2,\"parts\":{\"a\":null,\"\\u0061\":null}}");
    host_append_json(sink, VARIED_ROW(3));
    stop_failing();
    host_close(sink, false);
}

static void append_each_way_and_flush(void)
{
    srload_sink *sink = host_open("keyed", "enable_upsert_delete=true", "format=csv", NO_REFRESH);
    start_failing();
    host_append(sink, 1, "a");
    host_delete(sink, 2);
    host_append_json(sink, "{\"k\":2,\"v\":\"\\u0062\"}");
    host_append_raw(sink, "3\001c\0010");
    host_close(sink, false);
}

static void change_from_csv_to_json(void)
{
    srload_sink *sink = host_open("events", NO_REFRESH);
    start_failing();
    host_append(sink, 1, "a");
    host_append(sink, 2, "\\N");
    host_append_raw(sink, "{\"k\":3}");
    host_close(sink, false);
}

static void apply_change_events(void)
{
    srload_sink *sink = host_open("keyed", "enable_upsert_delete=true", "columns=k,v", NO_REFRESH);
    start_failing();
    host_append_change(sink, "{\"k\":1,\"\\u0076\":\"a\",\"ignored\":0}");
    host_append_change(sink, "{\"schema\":{\"fields\":[{\"field\":\"\\u006b\"}]},\"payload\":"
                             "{\"op\":\"u\",\"before\":{\"k\":2},\"after\":{\"k\":2}}}");
    stop_failing();
    host_close(sink, false);
}

#define FROM_MONGODB "{\"source\":{\"connector\":\"mongodb\"},"

static void apply_events_from_mongodb(void)
{
    run_sql("CREATE TABLE documents (_id INT NOT NULL, k INT, s STRUCT<a INT>) PRIMARY KEY (_id)");
    srload_sink *sink = host_open("documents", "enable_upsert_delete=true", NO_REFRESH);
    start_failing();
    host_append_record(sink, "{\"id\":\"2\"}", "");
    host_append_record(sink, "{\"id\":\"3\"}", FROM_MONGODB "\"op\":\"d\"}");
    host_append_change(sink, FROM_MONGODB "\"op\":\"c\",\"after\":\"{\\\"_id\\\":1,"
                                          "\\\"\\\\u006b\\\":1,\\\"s\\\":{\\\"a\\\":1}}\"}");
    stop_failing();
    host_close(sink, false);
}

static void append_many_rows_and_compress(void)
{
    srload_value pairs[300][2];
    for (int k = 0; k < COUNT(pairs); k++) {
        pairs[k][0] = srload_int(k);
        pairs[k][1] = srload_cstr(text_of("%x", (unsigned)k * 2654435761U));
    }
    srload_sink *sink =
        host_open("events", "compression=lz4", "buffer_max_bytes=64KiB", NO_REFRESH);
    start_failing();
    host_append_rows(sink, pairs[0], COUNT(pairs));
    host_close(sink, false);
}

/* One row: a map from a dictionary's entry at this index to a struct of a decimal. */
static arrow_part *nested_batch(int k, int8_t index)
{
    arrow_part *key = with_dictionary(PART("c", 1, NULL, BUFFER(int8_t, index)),
                                      PART("u", 1, NULL, BUFFER(int32_t, 0, 1), TEXT("a")));
    arrow_part *item =
        with_child(PART("+s", 1, NULL), "id", PART("d:9,0,32", 1, NULL, BUFFER(int32_t, 7)));
    arrow_part *entries = with_child(with_child(PART("+s", 1, NULL), "key", key), "value", item);
    return batch_of("parts", with_child(PART("+m", 1, NULL, BUFFER(int32_t, 0, 1)), "", entries),
                    k);
}

static void append_an_arrow_stream(void)
{
    srload_sink *sink = host_open("mapped", NO_REFRESH);
    start_failing();
    host_append_stream(sink, stream_of(nested_batch(1, 0), nested_batch(2, 1)));
    stop_failing();
    host_close(sink, false);
}

static void lose_a_reply(void)
{
    srload_sink *sink = host_open("events", NO_REFRESH);
    script("[{'at':'be_after_commit','do':'drop'}]");
    host_append(sink, 1, "a");
    start_failing();
    host_close(sink, false);
}

static void isolate_into_dead_letters(void)
{
    srload_sink *sink = host_open("events", fresh_option("dead_letter_path"), NO_REFRESH);
    host_append(sink, 1, "a");
    host_append_raw(sink, BAD_ROW);
    host_append(sink, 2, "b");
    start_failing();
    host_close(sink, false);
}

static void fail_a_batch_and_poll(void)
{
    srload_sink *sink = host_open("varied", "timezone=+02:00", "format=json", NO_REFRESH);
    host_append_json(sink, VARIED_ROW(1));
    host_flush(sink);
    refuse_loads(-1);
    host_append_json(sink, VARIED_ROW(2));
    host_append_raw(sink, BAD_ROW);
    start_failing();
    host_flush(sink);
    host_poll_all(sink);
    host_close(sink, false);
}

static void ignore_a_field(void)
{
    srload_sink *sink = host_open("events", "ignore_unknown_fields=true", "append_timeout_ms=2500");
    start_failing();
    host_append_doubtful_json(sink, "{\"k\":1,\"w\":\"dropped\"}");
    host_flush(sink);
    stop_failing();
    host_close(sink, false);
}

static void change_the_table(void)
{
    srload_sink *sink = host_open("events", "schema_refresh_ms=0");
    host_append(sink, 1, NULL);
    host_append(sink, 2, "dropped");
    run_sql("ALTER TABLE events RENAME COLUMN v TO w");
    start_failing();
    host_flush(sink);
    host_append_doubtful_json(sink, "{\"k\":3,\"w\":\"new\"}");
    stop_failing();
    host_close(sink, false);
}

static void spool_and_adopt(void)
{
    const char *spool = fresh_option("spool_dir");
    srload_sink *sink = host_open("events", spool, "schema=none", "columns=k,v");
    host_append(sink, 1, "a");
    host_crash(sink);

    start_failing();
    sink = host_open("events", spool, "schema=none", "columns=k,v");
    host_flush(sink);
    host_append(sink, 2, "b");
    host_sync(sink);
    host_close(sink, true);
    stop_failing();
    host_close(host_open("events", spool, "schema=none", "columns=k,v"), false);
}

static void share_a_pool(void)
{
    start_failing();
    srload_sink *first = host_open("events", "pool=shared", "schema=none", "columns=k,v");
    srload_sink *second = host_open("events", "pool=shared", "schema=none", "columns=k,v");
    host_append(first, 1, "a");
    host_append(second, 2, "b");
    host_close(first, false);
    stop_failing();
    host_close(second, false);
}

static srload_sink *open_two_phase(void)
{
    return host_open("events", "transactional=true", "schema=none", "columns=k,v");
}

static void end_in_a_successor(ending *end, const char *handle)
{
    stop_failing();
    srload_sink *sink = open_two_phase();
    host_end(sink, end, handle);
    host_close(sink, false);
}

static void prepare_and_commit(void)
{
    srload_sink *sink = open_two_phase();
    host_append(sink, 1, "a");
    start_failing();
    const char *handle = host_prepare(sink);
    host_end(sink, srload_sink_commit, handle);
    host_close(sink, true);
    end_in_a_successor(srload_sink_commit, handle);
}

static void roll_back_and_close(void)
{
    srload_sink *sink = open_two_phase();
    host_append(sink, 1, "a");
    host_end(sink, srload_sink_commit, host_prepare(sink));
    host_append(sink, 2, "b");
    const char *handle = host_prepare(sink);
    host_append(sink, 3, "c");
    host_flush(sink);
    start_failing();
    host_end(sink, srload_sink_rollback, handle);
    host_close(sink, false);
}

static void recover_after_a_crash(void)
{
    srload_sink *sink = open_two_phase();
    host_append(sink, 1, "a");
    const char *handle = host_prepare(sink);
    host_append(sink, 2, "b");
    host_flush(sink);
    host_crash(sink);

    sink = open_two_phase();
    start_failing();
    host_end(sink, srload_sink_recover, handle);
    host_close(sink, false);
    end_in_a_successor(srload_sink_commit, handle);
}

static uint64_t count_of(srload_sink *sink, const char *name)
{
    uint64_t count = 0;
    srload_sink_stat(sink, name, &count, NULL);
    return count;
}

/* No load goes unless a poll succeeds, so memory comes back once it has held the sink up. */
static void keep_a_journal(void)
{
    srload_sink *sink = host_open("events", "journal=true", "format=json", NO_REFRESH);
    host_append(sink, 1, "a");
    host_append_raw(sink, BAD_ROW);
    host_append(sink, 2, "b");
    start_failing();
    srload_sink_flush(sink, 0, NULL);
    const char *ticket = "";
    for (int idle_ms = 0; count_of(sink, "rows_pending") > 0; idle_ms++) {
        ck_assert_int_lt(idle_ms, 10000);
        srload_event *event = NULL;
        if (srload_sink_poll(sink, 1, &event, NULL) != SRLOAD_OK || count_of(sink, "retries") > 1 ||
            idle_ms > 50) {
            stop_failing();
        }
        if (srload_event_kind(event) == SRLOAD_EVENT_SENDING) {
            ticket = text_of("%s", srload_event_ticket(event));
            srload_sink_permit(sink, srload_event_label(event), NULL);
        }
        srload_event_free(event);
    }
    int is_loaded;
    char *stamp;
    srload_sink_resolve(sink, ticket, 1000, &is_loaded, NULL);
    srload_sink_stamp_table(sink, NULL, 1000, &stamp, NULL);
    srload_text_free(stamp);
    stop_failing();
    host_close(sink, false);
}

static void write_a_routine_load(void)
{
    start_failing();
    host_write_routine_load("keyed", "{\"op\":\"c\",\"after\":{\"K\":1,\"v\":1}}",
                            (const char *const[]){"kafka.bootstrap.servers=k:9092", "job_topic=t",
                                                  "kafka.client.id=c", "cdc_hint.v=days", NULL});
    stop_failing();
    srload_sink *sink = host_open("keyed", NO_REFRESH);
    host_append(sink, 1, "a");
    host_close(sink, false);
}

static void write_dead_letters_as_the_host(void)
{
    srload_sink *sink = host_open("events", NO_REFRESH);
    srload_error *refusal = NULL;
    srload_sink_append_json(sink, "", 0, &refusal);
    start_failing();
    host_set_interrupt();
    host_format_dead_letter(sink, refusal);
    stop_failing();
    srload_error_free(refusal);
    host_append(sink, 1, "a");
    host_close(sink, false);
}

#define SCENARIO(play) #play, play

static const scenario scenarios[] = {
    {SCENARIO(open_with_the_servers_schema), "varied", 0},
    {SCENARIO(open_on_an_old_server), "keyed", 0},
    {SCENARIO(open_with_a_schema_as_text), "varied", 0},
    {SCENARIO(append_nested_values), "varied", 0},
    {SCENARIO(append_each_way_and_flush), "keyed", 0},
    {SCENARIO(change_from_csv_to_json), "events", 0},
    {SCENARIO(apply_change_events), "keyed", 0},
    {SCENARIO(apply_events_from_mongodb), "documents", 0},
    {SCENARIO(append_many_rows_and_compress), "events", 0},
    {SCENARIO(append_an_arrow_stream), "mapped", 0},
    {SCENARIO(lose_a_reply), "events", 0},
    {SCENARIO(isolate_into_dead_letters), "events", 0},
    {SCENARIO(fail_a_batch_and_poll), "varied", 0},
    {SCENARIO(ignore_a_field), "events", 0},
    {SCENARIO(change_the_table), "events", 0},
    {SCENARIO(spool_and_adopt), "events", 0},
    {SCENARIO(write_a_routine_load), "keyed", 0},
    {SCENARIO(write_dead_letters_as_the_host), "events", 0},
    {SCENARIO(keep_a_journal), "events", 0},
    {SCENARIO(share_a_pool), "events", 0},
    {SCENARIO(prepare_and_commit), "events", 0},
    {SCENARIO(roll_back_and_close), "events", 0},
    {SCENARIO(recover_after_a_crash), "events", 120}, /* It asks 64 times alike in between. */
};

START_TEST(an_allocation_fails)
{
    try_each_allocation(&scenarios[_i / 2], _i % 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("allocations");
    for (int i = 0; i < COUNT(scenarios); i++) {
        TCase *tests = tcase_create(scenarios[i].name);
        tcase_set_timeout(tests, 600);
        tcase_add_loop_test(tests, an_allocation_fails, 2 * i, 2 * i + 2);
        suite_add_tcase(suite, tests);
    }
    return suite;
}
