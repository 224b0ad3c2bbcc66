#include "base/error.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "unit/unit.h"

START_TEST(a_message_spells_out_what_is_not_printable)
{
    *ERR = srl_error_new("cause", "%s", "a\nb\x1B[0m\x7F é \xFF \xC2\x9B 100%s");
    ck_assert_str_eq(srload_error_message(last_error),
                     "a\\x0Ab\\x1B[0m\\x7F é \\xFF \\xC2\\x9B 100%s");
}
END_TEST

START_TEST(a_long_message_is_cut_between_characters)
{
    static const char *const starts[] = {"", "a", "ab", "abc", "\n"};
    for (int i = 0; i < COUNT(starts); i++) {
        *ERR = srl_error_new("cause", "%s", repeated(starts[i], "😀", 5000, ""));
        srl_error_prefix(&last_error, "where");
        srl_span message = srl_span_of(srload_error_message(last_error));
        ck_assert_uint_lt(message.size, 5000);
        ck_assert_uint_eq(srl_utf8_valid_size(message), message.size);
        ck_assert_str_eq(message.data + message.size - strlen("😀..."), "😀...");
    }
}
END_TEST

START_TEST(an_excerpt_of_any_bytes_is_one_line)
{
    for (size_t i = 0; i < 5000; i++) {
        char bytes[100];
        for (size_t j = 0; j < sizeof bytes; j++) {
            bytes[j] = (char)random_below(256);
        }
        srl_excerpt excerpt = srl_excerpt_of((srl_span){bytes, i % sizeof bytes});
        require(srl_span_is_one_line(srl_span_of(excerpt.text)), "%s", excerpt.text);
    }
}
END_TEST

START_TEST(blame_and_prefixes_keep_the_cause_and_the_column)
{
    *ERR = srl_error_new("too_long", "too much");
    ck_assert_ptr_null(srload_error_column(last_error));
    srl_error_blame(&last_error, "größe");
    srl_error_prefix(&last_error, "row %d", 3);

    srload_error *copy = srl_error_copy(last_error);

    *ERR = copy;
    ck_assert_str_eq(srload_error_message(copy), "row 3: column `größe`: too much");
    ck_assert_str_eq(srload_error_cause(copy), "too_long");
    ck_assert_str_eq(srload_error_column(copy), "größe");
}
END_TEST

START_TEST(an_error_without_memory_says_so_and_may_be_freed)
{
    fail_allocation(1);
    srload_error_free(srl_error_new("cause", "lost"));
    fail_allocation(1);
    *ERR = srl_error_new("cause", "lost");
    ck_assert_str_eq(srload_error_cause(last_error), "out_of_memory");
}
END_TEST

START_TEST(warnings_keep_their_order_past_one_without_memory)
{
    srl_warn(&last_error, srl_error_new("first", "1"));
    fail_allocation(1);
    srl_warn(&last_error, srl_error_new("second", "2"));
    srl_warn(&last_error, srl_error_new("third", "3"));
    ck_assert_str_eq(last_error->cause, "first");
    ck_assert_str_eq(last_error->next->cause, "third");
    ck_assert_ptr_null(last_error->next->next);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_message_spells_out_what_is_not_printable);
    tcase_add_test(tests, a_long_message_is_cut_between_characters);
    tcase_add_test(tests, an_excerpt_of_any_bytes_is_one_line);
    tcase_add_test(tests, blame_and_prefixes_keep_the_cause_and_the_column);
    tcase_add_test(tests, an_error_without_memory_says_so_and_may_be_freed);
    tcase_add_test(tests, warnings_keep_their_order_past_one_without_memory);
}

Suite *test_suite(void)
{
    return suite_in_two_locales("error", add_tests, NULL);
}
