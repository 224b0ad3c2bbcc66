/* Two-phase commit, with no fault. */
#include "live/live.h"

static srload_sink *open_two_phase(void)
{
    return open_live("keyed", "transactional=true", "batch_max_rows=1", "columns=run_id,k,a");
}

/* The caller frees the handle. */
static char *prepare_row(srload_sink *sink, int k, const char *text)
{
    char *handle = NULL;
    assert_ok(append_row(sink, RUN, srload_int(k), srload_cstr(text)));
    assert_ok(srload_sink_prepare(sink, PATIENCE_MS, &handle, ERR));
    return handle;
}

START_TEST(prepared_rows_appear_at_their_commit_in_order_and_it_may_be_repeated)
{
    srload_sink *sink = open_two_phase();
    assert_ok(append_row(sink, RUN, srload_int(1), srload_cstr("older")));
    char *handle = prepare_row(sink, 1, "newer");
    assert_stored("keyed", "k, a", "");

    assert_ok(srload_sink_commit(sink, handle, PATIENCE_MS, ERR));
    assert_ok(srload_sink_commit(sink, handle, PATIENCE_MS, ERR));

    assert_stored("keyed", "k, a", "1,newer");
    srload_text_free(handle);
    finish(sink);
}
END_TEST

START_TEST(another_client_commits_and_rolls_back_prepared_transactions_by_label)
{
    srload_sink *sink = open_two_phase();
    char *stored = prepare_row(sink, 1, "kept");
    char *lost = prepare_row(sink, 2, "lost");
    srload_sink_free(sink);
    sink = open_two_phase();

    assert_ok(srload_sink_recover(sink, stored, PATIENCE_MS, ERR));

    assert_error(srload_sink_commit(sink, lost, PATIENCE_MS, ERR), SRLOAD_ERR_LOAD, "aborted");
    assert_stored("keyed", "k, a", "1,kept");
    srload_text_free(stored);
    srload_text_free(lost);
    finish(sink);
}
END_TEST

START_TEST(a_transaction_takes_a_table_of_any_name)
{
    static const char *const names[] = {"订单", "order lines+50%", "a$b/c?d#e&f=g"};
    for (int i = 0; i < COUNT(names); i++) {
        srload_sink *sink = open_live(names[i], "transactional=true", "columns=run_id,k");
        char *handle = NULL;
        assert_ok(append_row(sink, RUN, srload_int(1)));
        assert_ok(srload_sink_prepare(sink, PATIENCE_MS, &handle, ERR));

        assert_ok(srload_sink_commit(sink, handle, PATIENCE_MS, ERR));

        assert_stored(names[i], "k", "1");
        srload_text_free(handle);
        finish(sink);
    }
}
END_TEST

Suite *test_suite(void)
{
    live_suite live = live_suite_create("The transaction interface");
    add_in_all(live, prepared_rows_appear_at_their_commit_in_order_and_it_may_be_repeated);
    add_in_json(live, another_client_commits_and_rolls_back_prepared_transactions_by_label);
    add_in_json(live, a_transaction_takes_a_table_of_any_name);
    return live.suite;
}
