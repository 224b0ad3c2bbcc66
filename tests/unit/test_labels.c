#include <regex.h>

#include "base/label.h"
#include "unit/unit.h"

START_TEST(the_longest_label_is_whole_and_of_the_servers_syntax)
{
    srl_labels labels = {0};
    assert_ok(
        srl_labels_init(&labels, repeated("", "a-_9", SRL_LABEL_PREFIX_MAX_BYTES / 4, ""), ERR));
    srl_label label = srl_label_of(labels.stem, UINT64_MAX);

    regex_t syntax;
    ck_assert_int_eq(regcomp(&syntax, "^[-_a-zA-Z0-9]{1,128}$", REG_EXTENDED), 0);
    ck_assert_int_eq(regexec(&syntax, label.text, 0, NULL, 0), 0);
    regfree(&syntax);
    assert_has(label.text, "18446744073709551615");
}
END_TEST

START_TEST(labels_differ_between_batches_and_between_sinks)
{
    srl_labels one = {0};
    srl_labels other = {0};
    assert_ok(srl_labels_init(&one, "app_", ERR));
    assert_ok(srl_labels_init(&other, "app_", ERR));
    ck_assert(strncmp(srl_label_of(one.stem, 1).text, "app_", 4) == 0);
    ck_assert(strcmp(srl_label_of(one.stem, 1).text, srl_label_of(one.stem, 2).text) != 0);
    ck_assert(strcmp(srl_label_of(one.stem, 1).text, srl_label_of(other.stem, 1).text) != 0);
}
END_TEST

START_TEST(a_prefix_that_the_server_would_refuse_is_refused_first)
{
    const char *prefixes[] = {"a.b", "a:b", "a b", "é",
                              repeated("", "a", SRL_LABEL_PREFIX_MAX_BYTES + 1, "")};
    srl_labels labels = {0};
    for (int i = 0; i < COUNT(prefixes); i++) {
        assert_error(srl_labels_init(&labels, prefixes[i], ERR), SRLOAD_ERR_USAGE, "bad_option");
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_longest_label_is_whole_and_of_the_servers_syntax);
    tcase_add_test(tests, labels_differ_between_batches_and_between_sinks);
    tcase_add_test(tests, a_prefix_that_the_server_would_refuse_is_refused_first);
}

Suite *test_suite(void)
{
    return suite_of("labels", add_tests, NULL);
}
