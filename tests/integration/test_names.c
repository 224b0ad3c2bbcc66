/* Names that a URL cannot hold as they are, through the schema, a redirect and a question. */
#include "scene.h"

static const char *const tables[] = {
    "\xe8\xae\xa2\xe5\x8d\x95", "two words", "a+b", "100%41", "why?#&=", "it's \"q\" \\", "..",
};

static const char *const releases[] = {"{}", "{'unescaped_location':true,'no_v2_schema':true}"};

START_TEST(a_table_of_any_name_can_be_loaded)
{
    const char *table = tables[_i / COUNT(releases)];
    set_cluster("%s", releases[_i % COUNT(releases)]);
    run_sql("CREATE TABLE `%s` (k INT NOT NULL, v VARCHAR(16), twice BIGINT AS k * 2) "
            "DUPLICATE KEY (k)",
            table);
    srload_sink *sink = open_sink(table, "max_retries=5", ENDLESS_WAITS,
                                  text_of("url=%s", environment("STANDIN_FE2")));

    /* So that the name travels in a cancel too, by way of the follower. */
    script("[{'at':'be_begun','do':'drop','keep_prepare':true}]");
    append_keys(sink, 0, 2);

    finish(sink);
    assert_keys(text_of("`%s`", table), 2);
}
END_TEST

START_TEST(a_database_of_any_legal_name_can_be_loaded)
{
    run_sql("CREATE DATABASE `a+b#%%&=`; "
            "CREATE TABLE `a+b#%%&=`.t (k INT NOT NULL, v VARCHAR(16)) DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("t", "database=a+b#%&=", "max_retries=0",
                                  text_of("url=%s", environment("STANDIN_FE2")));
    script("[{'at':'be_after_commit','do':'drop'}]");
    append_keys(sink, 0, 2);
    finish(sink);
    assert_keys("`a+b#%&=`.t", 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("names");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, a_table_of_any_name_can_be_loaded, 0,
                        COUNT(tables) * COUNT(releases));
    tcase_add_test(tests, a_database_of_any_legal_name_can_be_loaded);
    return suite;
}
