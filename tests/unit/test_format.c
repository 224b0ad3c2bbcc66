#include "drivers/starrocks/row_format.h"
#include "unit/unit.h"

static srl_format format;

static void close_format(void)
{
    srl_format_close(&format);
    format = (srl_format){0};
}

static srload_status try_csv(const char *options)
{
    close_format();
    config_with("format=csv");
    return srl_format_open(&format, &srl_stream_load_format, config_with(options), ERR);
}

static const char *const delimiters[][3] = {
    {"", "\x01", "\x02"},
    {"column_separator=\\t;row_delimiter=\\r\\n", "\t", "\r\n"},
    {"column_separator= ;row_delimiter=\n", " ", "\n"},
    {"column_separator=0x7c;row_delimiter=\\x0D0A", "|", "\r\n"},
    {"column_separator=<|>;row_delimiter=\\x0D\\x0A", "<|>", "\r\n"},
};

START_TEST(delimiters_may_be_literal_escaped_or_hex)
{
    assert_ok(try_csv(delimiters[_i][0]));
    assert_span(srl_stream_load_of(&format)->separator, delimiters[_i][1]);
    assert_span(format.row_end, delimiters[_i][2]);
}
END_TEST

static const char *const unusable[] = {
    "column_separator=",      "column_separator=\\x",
    "column_separator=\\x1",  "column_separator=\\x80",
    "column_separator=§",     "column_separator=\\",
    "column_separator=\\q",   "column_separator=N",
    "column_separator=\\x02", "column_separator=,\\n;row_delimiter=\\n"};

START_TEST(a_delimiter_that_the_server_would_misread_is_refused)
{
    assert_error(try_csv(unusable[_i]), SRLOAD_ERR_USAGE, "bad_option");
    assert_message_has("column_separator");
}
END_TEST

START_TEST(a_delimiter_has_up_to_fifty_bytes)
{
    assert_ok(try_csv(repeated("row_delimiter=", "|", 50, "")));
    assert_status(try_csv(repeated("row_delimiter=", "|", 51, "")), SRLOAD_ERR_USAGE);
}
END_TEST

/* The bits of `code` below its highest, as letters. */
static size_t spell(unsigned code, char *out)
{
    size_t size = 0;
    for (; code > 1; code >>= 1) {
        out[size++] = "ab"[code & 1];
    }
    return size;
}

START_TEST(text_clashes_exactly_where_a_search_would_stop_early)
{
    for (unsigned text_code = 1; text_code < 256; text_code++) {
        for (unsigned delimiter_code = 2; delimiter_code < 64; delimiter_code++) {
            char both[16] = "";
            srl_span text = {both, spell(text_code, both)};
            srl_span delimiter = {both + text.size, spell(delimiter_code, both + text.size)};
            require(srl_clashes_with(text, delimiter) ==
                        (strstr(both, delimiter.data) < delimiter.data),
                    "%s, which ends in %s", both, delimiter.data);
        }
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, delimiters_may_be_literal_escaped_or_hex, delimiters);
    add_for_each(tests, a_delimiter_that_the_server_would_misread_is_refused, unusable);
    tcase_add_test(tests, a_delimiter_has_up_to_fifty_bytes);
    tcase_add_test(tests, text_clashes_exactly_where_a_search_would_stop_early);
}

Suite *test_suite(void)
{
    return suite_of("format", add_tests, close_format);
}
