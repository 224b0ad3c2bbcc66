#include "schema/names.h"
#include "unit/unit.h"

static srl_names names;

static void free_names(void)
{
    srl_names_free(&names);
}

START_TEST(a_list_takes_backticks_and_any_spacing)
{
    static const char *const expected[] = {"a", "b, c=d", "größe", "two words", " padded "};
    assert_ok(srl_names_parse(
        "columns", "\xEF\xBB\xBF a,`b, c=d` ,\r\n größe,two words,` padded `,\r\n", &names, ERR));
    ck_assert_uint_eq(names.count, COUNT(expected));
    for (int i = 0; i < COUNT(expected); i++) {
        ck_assert_str_eq(names.items[i], expected[i]);
    }
}
END_TEST

static const char *const unusable[][2] = {{"a,,b", "empty"},
                                          {"``", "empty"},
                                          {"`a", "backtick"},
                                          {"`a``b`", "backtick"},
                                          {"a\nb", "control character"},
                                          {"a\xFF", "UTF-8"},
                                          {"k,__OP", "enable_upsert_delete"},
                                          {"k,b=to_bitmap(k)", "expression."}};

START_TEST(a_name_that_cannot_travel_is_refused)
{
    assert_error(srl_names_parse("columns", unusable[_i][0], &names, ERR), SRLOAD_ERR_USAGE,
                 "bad_option");
    assert_message_has("columns: ");
    assert_message_has(unusable[_i][1]);
}
END_TEST

START_TEST(the_longest_name_that_the_server_allows_is_taken)
{
    assert_ok(srl_name_check(repeated("", "😀", 1024, ""), ERR));
    assert_status(srl_name_check(repeated("", "😀", 1025, ""), ERR), SRLOAD_ERR_USAGE);
}
END_TEST

START_TEST(the_index_ignores_ascii_case_only)
{
    srl_keymap index = {0};
    size_t place;
    assert_ok(srl_index_add(&index, "Äpfel", 7, ERR));
    assert_ok(srl_index_add(&index, repeated("", "a", SRL_NAME_MAX_BYTES, ""), 8, ERR));

    ck_assert(srl_index_find(&index, srl_span_of("ÄPFEL"), &place) && place == 7);
    ck_assert(!srl_index_find(&index, srl_span_of("äpfel"), &place));
    ck_assert(!srl_index_find(&index, srl_span_of(repeated("", "a", 100000, "")), &place));
    assert_status(srl_index_add(&index, "ÄpfeL", 9, ERR), SRLOAD_ERR_USAGE);
    srl_keymap_free(&index);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_list_takes_backticks_and_any_spacing);
    add_for_each(tests, a_name_that_cannot_travel_is_refused, unusable);
    tcase_add_test(tests, the_longest_name_that_the_server_allows_is_taken);
    tcase_add_test(tests, the_index_ignores_ascii_case_only);
}

Suite *test_suite(void)
{
    return suite_of("names", add_tests, free_names);
}
