/* A table that is widened under a running sink. tests/live has each kind of widening. */
#include "scene.h"

#define COLUMNS "k INT NOT NULL, v VARCHAR(3), n INT NOT NULL"

static const char *const ways_to_the_schema[] = {"schema=", "schema=" COLUMNS};

START_TEST(rows_from_before_and_after_a_widening_arrive_unchanged)
{
    run_sql("CREATE TABLE t (" COLUMNS ") DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("t", ways_to_the_schema[_i % 2], NO_TIMER, "schema_refresh_ms=0");
    for (int k = 0; k < 3; k++) {
        assert_ok(append_json(sink, text_of("{\"k\":%d,\"v\":\"abc\",\"n\":-7}", k)));
        if (k == _i / 2) {
            run_sql("ALTER TABLE t MODIFY COLUMN v VARCHAR(9), MODIFY COLUMN n BIGINT NULL");
        }
        assert_ok(flush(sink));
    }
    finish(sink);
    assert_rows("SELECT v, n FROM t", "[[\"abc\",-7],[\"abc\",-7],[\"abc\",-7]]");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("a table that is widened");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, rows_from_before_and_after_a_widening_arrive_unchanged, 0,
                        2 * COUNT(ways_to_the_schema));
    return suite;
}
