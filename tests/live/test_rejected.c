/* Loads that the server rejects for a reason that the sink cannot foresee. */
#include "live/live.h"

static const char *const awkward_rows[] = {
    "'k':1,'c_boolean':true,'c_largeint':-170141183460469231731687303715884105727,"
    "'c_float':3.4028235e38,'c_double':-0.0,'c_decimal':99999999999999999999999999999.999999999,"
    "'c_text':'\\'\\\\\\n\\u0000é','c_binary':'AP8B','c_datetime':'2024-01-02T03:04:05.000006Z',"
    "'c_json':{'a':['\\'',1.5,null]},'c_array':['a\\'b','',null,'null','],['],"
    "'c_map':{'-1':['2024-01-02'],'0':[null],'2':[],'3':null},'seen':'2000-01-01'",
    "'k':2,'c_float':'nan','c_double':'-inf','c_text':'null','c_binary':'','c_json':'null',"
    "'c_array':[],'c_map':{},'seen':null",
    "'k':3,'c_float':0.1,'c_double':5e-324,'c_text':'','c_json':[12]",
};

static const char every_column[] =
    "k, c_boolean, CAST(c_largeint AS VARCHAR), CAST(c_float AS VARCHAR), "
    "CAST(c_double AS VARCHAR), CAST(c_decimal AS VARCHAR), hex(c_text), hex(c_binary), "
    "CAST(c_datetime AS VARCHAR), c_json, c_json IS NULL, c_array, c_map, year(seen) > 2000";

static void append_awkward_rows(srload_sink *sink)
{
    for (int i = 0; i < COUNT(awkward_rows); i++) {
        assert_ok(append_fields(sink, awkward_rows[i]));
    }
}

/* Spoils the batch of `count` rows with one more, and takes it back. The caller frees it. */
static srload_event *reject_batch(srload_sink *sink, int count)
{
    assert_ok(append_fields(sink, "'k':100"));
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");
    assert_message_has("partition");
    srload_event *event = await_event(sink, SRLOAD_EVENT_FAILED);
    ck_assert_int_eq(srload_event_row_count(event), count + 1);
    ck_assert_int_eq(counter(sink, "rows_failed"), count + 1);
    assert_ok(srload_sink_acknowledge(sink, ERR));
    return event;
}

static void append_again(srload_sink *sink, srload_event *event, int count)
{
    for (int i = 0; i < count; i++) {
        int is_raw = 0;
        const char *row = srload_event_row(event, (size_t)i, NULL, &is_raw);
        ck_assert_ptr_nonnull(row);
        assert_ok(is_raw ? append_raw(sink, row) : append_json(sink, row));
    }
    srload_event_free(event);
}

START_TEST(a_rejected_batch_comes_back_whole_and_loads_as_it_would_have)
{
    srload_sink *sink = open_live("partitioned", "on_bad_row=fail_batch", "timezone=+01:00");
    append_awkward_rows(sink);
    assert_ok(flush(sink));
    const json_t *direct = select_run("partitioned", every_column);
    ck_assert_int_eq(json_array_size(direct), COUNT(awkward_rows));

    run_id++;
    append_awkward_rows(sink);
    srload_event *event = reject_batch(sink, COUNT(awkward_rows));
    assert_stored("partitioned", "k", "");
    append_again(sink, event, COUNT(awkward_rows));
    finish(sink);

    assert_same_rows(json_text(select_run("partitioned", every_column)), json_text(direct));
}
END_TEST

START_TEST(rejected_deletes_and_raw_rows_can_be_appended_again)
{
    srload_sink *sink = open_live("partitioned", "on_bad_row=fail_batch", "columns=run_id,k,c_text",
                                  "enable_upsert_delete=true");
    for (int k = 1; k <= 3; k++) {
        assert_ok(append_fields(sink, text_of("'k':%d,'c_text':'old'", k)));
    }
    assert_ok(flush(sink));

    assert_ok(append_fields(sink, "'k':1,'__op':1"));
    assert_ok(append_fields(sink, "'k':2,'__op':1"));
    assert_ok(append_fields(sink, "'k':2,'c_text':'new'"));
    assert_ok(append_raw_fields(sink, "'k':3,'c_text':'raw','__op':0", "3,raw,0"));
    srload_event *event = reject_batch(sink, 4);
    assert_stored("partitioned", "k, c_text", "1,old; 2,old; 3,old");
    append_again(sink, event, 4);
    finish(sink);

    assert_stored("partitioned", "k, c_text", "2,new; 3,raw");
}
END_TEST

/* The server fails the whole load for it, and counts no row as bad. */
START_TEST(a_time_that_no_partition_can_be_computed_for_fails_alone)
{
    srload_sink *sink = open_live("sliced", NULL);

    assert_ok(append_fields(sink, "'k':1,'seen':'2024-01-02'"));
    assert_ok(append_fields(sink, "'k':2,'seen':'0000-01-02'"));
    assert_ok(append_fields(sink, "'k':3,'seen':'2024-01-02'"));
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");

    ck_assert_uint_eq(counter(sink, "rows_failed"), 1);
    assert_stored("sliced", "k", "1; 3");
    srload_sink_free(sink);
}
END_TEST

/* Appends 10,000 rows. One in 50 has no partition, each with a value of its own. */
static void assert_good_rows_load(const char *table, srload_sink *sink)
{
    static const int gaps[] = {-50000, 100000, 300000};
    for (int i = 0; i < 10000; i++) {
        int p = i % 50 == 0 ? gaps[i % 3] + i : i % 2 * 200000;
        assert_ok(append_row(sink, RUN, srload_int(0), srload_int(p)));
    }

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");

    ck_assert_uint_eq(counter(sink, "rows_failed"), 200);
    ck_assert_uint_eq(counter(sink, "loads"), 1);
    ck_assert_uint_eq(json_array_size(select_run(table, "k")), 9800);
    srload_sink_free(sink);
}

START_TEST(the_definition_of_a_table_tells_which_rows_have_no_partition)
{
    assert_good_rows_load("ranged", open_live("ranged", "isolate_max_loads=3"));
    assert_good_rows_load("listed", open_live("listed", "isolate_max_loads=3"));
}
END_TEST

/* The log can name none of these rows, so some trials hold only good ones. */
START_TEST(a_trial_load_counts_its_bad_rows_and_never_commits)
{
    assert_good_rows_load("ranged", open_live("ranged", "columns=run_id,k,q", "expression.p=q + 0",
                                              "isolate_max_loads=60"));
}
END_TEST

static const char *const hopeless_options[] = {"expression.b=no_such_function(a)",
                                               "expression.b=concat(missing)", "header.where=k >",
                                               "header.partitions=missing"};

START_TEST(a_load_that_can_never_succeed_fails_at_once)
{
    for (int i = 0; i < COUNT(hopeless_options); i++) {
        srload_sink *sink = open_live("plain", "columns=run_id,k,a", hopeless_options[i]);
        assert_ok(append_fields(sink, "'k':1"));

        assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_request");

        ck_assert_uint_eq(counter(sink, "retries"), 0);
        srload_sink_free(sink);
    }
}
END_TEST

Suite *test_suite(void)
{
    live_suite live = live_suite_create("Batches that the server rejects");
    add_in_both(live, a_rejected_batch_comes_back_whole_and_loads_as_it_would_have);
    add_in_both(live, rejected_deletes_and_raw_rows_can_be_appended_again);
    add_in_json(live, a_time_that_no_partition_can_be_computed_for_fails_alone);
    add_in_all(live, the_definition_of_a_table_tells_which_rows_have_no_partition);
    add_in_json(live, a_trial_load_counts_its_bad_rows_and_never_commits);
    add_in_json(live, a_load_that_can_never_succeed_fails_at_once);
    return live.suite;
}
