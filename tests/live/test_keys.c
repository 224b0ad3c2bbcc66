#include "live/live.h"

#define DELETES "enable_upsert_delete=true"

/* Keys 1 to 3 of `keyed`, each with a=a, b=b and ver=5. */
static void store_three_keys(void)
{
    srload_sink *sink = open_live("keyed", NULL);
    for (int k = 1; k <= 3; k++) {
        assert_ok(append_fields(sink, text_of("'k':%d,'a':'a','b':'b','ver':5", k)));
    }
    finish(sink);
}

START_TEST(the_last_upsert_of_a_key_wins)
{
    store_three_keys();
    srload_sink *sink = open_live("keyed", NULL);

    assert_ok(append_fields(sink, "'k':1,'a':'first','b':'first','ver':9"));
    assert_ok(append_fields(sink, "'k':1,'a':'last'"));
    finish(sink);

    assert_stored("keyed", "k, a, b, ver", "1,last,fresh,NULL; 2,a,b,5; 3,a,b,5");
}
END_TEST

START_TEST(a_delete_reads_only_the_keys)
{
    store_three_keys();
    srload_sink *sink = open_live("keyed", DELETES);
    srload_value junk = srload_cstr("neither short nor a number");

    assert_ok(delete_row(sink, RUN, srload_int(1), junk, junk, junk));
    assert_ok(delete_row(sink, RUN, srload_int(99), junk, junk, junk));
    assert_refused(delete_row(sink, RUN, srload_null(), junk, junk, junk), "not_null", "k");
    assert_refused(delete_row(sink, RUN, srload_absent(), junk, junk, junk), "absent", "k");
    finish(sink);

    assert_stored("keyed", "k", "2; 3");
}
END_TEST

START_TEST(op_chooses_between_upsert_and_delete)
{
    store_three_keys();
    srload_sink *sink = open_live("keyed", "columns=run_id,k,a", DELETES);

    assert_ok(append_fields(sink, "'__op':1,'k':1"));
    assert_ok(append_fields(sink, "'k':2,'a':'new','__op':0"));
    assert_ok(append_raw_fields(sink, "'k':3,'__op':1", "3,\\N,1"));
    assert_ok(append_fields(sink, "'k':4,'a':'new'"));
    assert_refused(append_fields(sink, "'k':4,'__op':2"), "out_of_range", "__op");
    assert_refused(append_fields(sink, "'k':4,'__op':'delete'"), "out_of_range", "__op");
    finish(sink);

    assert_stored("keyed", "k, a", "2,new; 4,new");
}
END_TEST

START_TEST(a_delete_needs_its_option)
{
    srload_sink *sink = open_live("keyed", "columns=run_id,k");

    assert_status(delete_row(sink, RUN, srload_int(1)), SRLOAD_ERR_USAGE);
    assert_message_has("enable_upsert_delete");
    assert_refused(append_fields(sink, "'k':1,'__op':1"), "unknown_field", "__op");
    finish(sink);
}
END_TEST

/* The server checks a delete like any row, so the sink must invent a value for each column. */
static void delete_despite_not_null(const char *table, const char *values)
{
    srload_sink *sink = open_live(table, DELETES);
    assert_ok(append_fields(sink, text_of("'k':1,%s", values)));
    assert_ok(append_fields(sink, text_of("'k':2,%s", values)));
    assert_ok(flush(sink));
    assert_stored(table, "k", "1; 2");

    assert_ok(append_fields(sink, "'k':1,'__op':1"));
    finish(sink);

    assert_stored(table, "k", "2");
}

START_TEST(a_delete_passes_not_null_columns_of_every_type)
{
    delete_despite_not_null("keyed_not_null",
                            "'c_boolean':true,'c_tinyint':1,'c_smallint':1,'c_int':1,'c_bigint':1,"
                            "'c_largeint':1,'c_float':1,'c_double':1,'c_fraction':0.1,'c_char':'c',"
                            "'c_text':'t','c_binary':'AA==','c_date':'2024-01-02',"
                            "'c_datetime':'2024-01-02','c_json':{},'c_array':[1],'c_map':{'1':1}");
    if (!is_csv) {
        delete_despite_not_null("keyed_struct", "'c_struct':{'id':1}");
    }
}
END_TEST

START_TEST(alternating_deletes_and_upserts_take_few_loads_and_the_last_wins)
{
    const int changes = 100000;
    const int keys = 5; /* Odd, so that each key meets both kinds of change in turn. */
    store_three_keys();
    srload_sink *sink = open_live("keyed", "columns=run_id,k,ver", DELETES);

    /* One assertion for all: each costs Check a write to its log. */
    srload_status status = SRLOAD_OK;
    for (int i = 0; i < changes && status == SRLOAD_OK; i++) {
        status = i % 2 == 0 ? delete_row(sink, RUN, srload_int(i % keys), srload_absent())
                            : append_row(sink, RUN, srload_int(i % keys), srload_int(i));
    }
    assert_ok(status);
    assert_ok(flush(sink));

    assert_stored("keyed", "k, ver", "0,99995; 2,99997; 4,99999");
    ck_assert_uint_lt(counter(sink, "loads"), 10);
    ck_assert_uint_eq(counter(sink, "rows_loaded"), changes);
    finish(sink);
}
END_TEST

START_TEST(keys_are_told_apart_by_value_and_not_by_spelling)
{
    srload_sink *sink = open_live("keyed_by_text", DELETES, "timezone=+01:00");
    assert_ok(append_fields(sink, "'k':'A','due':'2024-01-02','ver':1"));
    assert_ok(append_fields(sink, "'k':'b ','due':'2024-01-02','ver':1"));
    assert_ok(flush(sink));

    assert_ok(append_fields(sink, "'k':'A','due':'2024-01-02','__op':1"));
    assert_ok(append_fields(sink, "'k':'b ','due':'2024-01-02','__op':1"));
    assert_ok(append_fields(sink, "'k':'a','due':'2024-01-02','__op':1"));
    assert_ok(append_fields(sink, "'k':'\\u0061','due':'2024-01-01T23:00:00Z','ver':2"));
    assert_ok(append_fields(sink, "'k':'b','due':'2024-01-02','ver':3"));
    finish(sink);

    assert_stored("keyed_by_text", "k, ver", "a,2; b,3");
}
END_TEST

START_TEST(a_partial_update_leaves_other_columns_alone)
{
    store_three_keys();
    srload_sink *sink = open_live("keyed", "columns=run_id,K,A", "partial_update=true");

    assert_ok(append_fields(sink, "'k':1,'a':'new'"));
    assert_ok(append_fields(sink, "'k':2,'a':null"));
    assert_refused(append_fields(sink, "'k':3"), "absent", "a");
    assert_ok(append_fields(sink, "'k':4,'a':'new'"));
    finish(sink);

    assert_stored("keyed", "k, a, b, ver", "1,new,b,5; 2,NULL,b,5; 3,a,b,5; 4,new,fresh,NULL");
}
END_TEST

START_TEST(a_partial_update_after_a_delete_starts_from_the_defaults)
{
    store_three_keys();
    srload_sink *sink = open_live("keyed", "columns=run_id,k,a", "partial_update=true", DELETES);

    assert_ok(append_fields(sink, "'k':1,'__op':1"));
    assert_ok(append_fields(sink, "'k':2,'a':'new'"));
    assert_ok(append_fields(sink, "'k':1,'a':'new'"));
    assert_ok(append_fields(sink, "'k':3,'a':'new'"));
    assert_ok(append_fields(sink, "'k':3,'__op':1"));
    assert_ok(flush(sink));

    assert_stored("keyed", "k, a, b, ver", "1,new,fresh,NULL; 2,new,b,5");
    ck_assert_uint_eq(counter(sink, "loads"), 2);
    finish(sink);
}
END_TEST

START_TEST(merge_condition_keeps_the_row_with_the_highest_value)
{
    store_three_keys();
    srload_sink *sink = open_live("keyed", "merge_condition=VER");

    assert_ok(append_fields(sink, "'k':1,'a':'older','ver':4"));
    assert_ok(append_fields(sink, "'k':2,'a':'equal','ver':5"));
    assert_ok(append_fields(sink, "'k':3,'a':'highest','ver':7"));
    assert_ok(append_fields(sink, "'k':3,'a':'later','ver':6"));
    finish(sink);

    assert_stored("keyed", "k, a, ver", "1,a,5; 2,equal,5; 3,highest,7");
}
END_TEST

START_TEST(merge_condition_applies_to_a_partial_update)
{
    store_three_keys();
    srload_sink *sink =
        open_live("keyed", "columns=run_id,k,a,ver", "partial_update=true", "merge_condition=ver");

    assert_ok(append_fields(sink, "'k':1,'a':'older','ver':4"));
    assert_ok(append_fields(sink, "'k':2,'a':'newer','ver':6"));
    finish(sink);

    assert_stored("keyed", "k, a, b, ver", "1,a,b,5; 2,newer,b,6; 3,a,b,5");
}
END_TEST

START_TEST(merge_condition_refuses_a_delete_and_loads_the_rest)
{
    srload_sink *sink = open_live("keyed", "merge_condition=ver", DELETES);

    assert_ok(append_fields(sink, "'k':1,'ver':1"));
    assert_error(append_fields(sink, "'k':1,'__op':1"), SRLOAD_ERR_ROW, "not_representable");
    finish(sink);

    assert_stored("keyed", "k, ver", "1,1");
}
END_TEST

/* The sink leaves out a delete that an upsert replaces, but a filtered upsert replaces nothing. */
START_TEST(a_delete_holds_when_the_upsert_after_it_is_filtered)
{
    store_three_keys();
    srload_sink *sink = open_live("keyed", DELETES, "header.where=ver IS NULL OR ver > 0");

    assert_ok(append_fields(sink, "'k':1,'__op':1"));
    assert_ok(append_fields(sink, "'k':1,'ver':-1"));
    assert_ok(append_fields(sink, "'k':2,'ver':6"));
    finish(sink);

    assert_stored("keyed", "k, ver", "2,6; 3,5");
}
END_TEST

START_TEST(key_options_fail_at_open_on_other_table_models)
{
    static const char *const options[] = {DELETES, "partial_update=true", "merge_condition=k"};
    for (int i = 0; i < COUNT(options); i++) {
        assert_open_refused("plain", OPTIONS(options[i]), "bad_option", NULL);
        assert_message_has("primary-key table");
        assert_open_refused("unique_keyed", OPTIONS(options[i]), "bad_option", NULL);
        assert_message_has("primary-key table");
    }
    assert_open_refused("sketches", OPTIONS(DELETES), "bad_option", NULL);
    assert_message_has("primary-key table");
}
END_TEST

START_TEST(key_options_fail_at_open_on_the_wrong_columns)
{
    assert_open_refused("keyed", OPTIONS("columns=run_id,a", "partial_update=true"), "bad_option",
                        "k");
    assert_open_refused("keyed", OPTIONS("merge_condition=k"), "bad_option", "k");
    assert_open_refused("keyed", OPTIONS("merge_condition=a"), "bad_option", "a");
}
END_TEST

Suite *test_suite(void)
{
    live_suite live = live_suite_create("Primary keys");
    add_in_both(live, the_last_upsert_of_a_key_wins);
    add_in_both(live, a_delete_reads_only_the_keys);
    add_in_all(live, op_chooses_between_upsert_and_delete);
    add_in_json(live, a_delete_needs_its_option);
    add_in_all(live, a_delete_passes_not_null_columns_of_every_type);
    add_in_both(live, alternating_deletes_and_upserts_take_few_loads_and_the_last_wins);
    add_in_both(live, keys_are_told_apart_by_value_and_not_by_spelling);
    add_in_both(live, a_partial_update_leaves_other_columns_alone);
    add_in_both(live, a_partial_update_after_a_delete_starts_from_the_defaults);
    add_in_both(live, merge_condition_keeps_the_row_with_the_highest_value);
    add_in_both(live, merge_condition_applies_to_a_partial_update);
    add_in_both(live, merge_condition_refuses_a_delete_and_loads_the_rest);
    add_in_both(live, a_delete_holds_when_the_upsert_after_it_is_filtered);
    add_in_json(live, key_options_fail_at_open_on_other_table_models);
    add_in_json(live, key_options_fail_at_open_on_the_wrong_columns);
    return live.suite;
}
