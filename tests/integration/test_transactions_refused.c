/* What a host is told when the leader changes between two commits of one checkpoint. */
#include "two_phase.h"

#define REASON "was rolled back, since the server could no longer commit it"

START_TEST(a_partly_committed_checkpoint_names_the_reason_and_the_cure)
{
    srload_sink *sink = open_two_phase("events", "batch_max_rows=1", "max_in_flight=1");
    const char *handle = prepare_keys(sink, 0, 2);
    script("[{'at':'txn_commit','do':'fail','skip':1,'times':-1,'message':'Failed to commit txn "
           "when callback 7 could not be found'}]");

    assert_error(commit(sink, handle), SRLOAD_ERR_LOAD, "partly_committed");

    assert_message_has(REASON);
    assert_message_has("append the rows that are missing");
    assert_has(await_message(sink, SRLOAD_EVENT_FAILED, "aborted"), REASON);
    assert_states("VA");
    assert_outcomes(sink, 1, 1, 0);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("transactions that the server refuses");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, a_partly_committed_checkpoint_names_the_reason_and_the_cure);
    return suite;
}
