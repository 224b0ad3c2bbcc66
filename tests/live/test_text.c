#include "live/probe.h"

START_TEST(text_arrives_byte_for_byte)
{
    char ascii[128];
    for (int i = 0; i < COUNT(ascii); i++) {
        ascii[i] = (char)(is_csv && (i == 1 || i == 2) ? '.' : i); /* The default delimiters. */
    }
    probe("c_text");
    text_arrives(ascii, sizeof ascii);
    text_arrives(LITERAL("tab\t newline\n return\r quote\" comma, backslash\\"));
    text_arrives(LITERAL("\"quoted\""));
    text_arrives(LITERAL("  spaced  "));
    text_arrives(LITERAL("\r\n"));
    text_arrives(LITERAL("\0"));
    text_arrives(LITERAL("\\u0041\\n"));
    text_arrives(LITERAL("\"},{\"k\":1}]"));
    text_arrives(LITERAL("\xEF\xBB\xBF after a byte order mark"));
    text_arrives(LITERAL("é 数量 😀 \xE2\x80\xA8 \xEF\xBF\xBF \xF4\x8F\xBF\xBF"));
    probe_end();
}
END_TEST

START_TEST(null_differs_from_text_that_looks_like_it)
{
    probe("c_text");
    arrives(srload_null(), NULL);
    field_arrives("null", NULL);
    text_arrives(LITERAL(""));
    text_arrives(LITERAL("null"));
    text_arrives(LITERAL("NULL"));
    text_arrives(LITERAL("\\n"));
    text_arrives(LITERAL("\\\\N"));
    text_arrives(LITERAL("\\N "));
    if (is_csv) {
        is_refused(srload_cstr("\\N"), "not_representable");
        field_is_refused("'\\\\N'", "not_representable");
    } else {
        text_arrives(LITERAL("\\N"));
    }
    probe_end();
}
END_TEST

START_TEST(text_that_is_not_utf8_is_refused)
{
    probe("c_text");
    arrives(srload_bytes("\xC3\xA9", 2), "é");
    is_refused(srload_cstr("\xFF"), "invalid_utf8");
    is_refused(srload_cstr("cut \xE6\x95"), "invalid_utf8");
    is_refused(srload_cstr("\xC0\x80"), "invalid_utf8");
    is_refused(srload_cstr("\xED\xA0\x80"), "invalid_utf8");
    is_refused(srload_bytes("\xF4\x90\x80\x80", 4), "invalid_utf8");
    probe_end();
}
END_TEST

START_TEST(other_values_arrive_in_varchar_as_they_are_spelt)
{
    probe("c_text");
    arrives(srload_int(INT64_MIN), "-9223372036854775808");
    arrives(srload_double(0.1), "0.1");
    arrives(decimal("1.50"), "1.50");
    arrives(srload_date(0), "1970-01-01");
    field_arrives("123456789012345678901234567890.10", "123456789012345678901234567890.10");
    field_arrives("true", "true");
    field_arrives("{'b': 1, 'a': [2]}", "{\"b\": 1, \"a\": [2]}");
    probe_end();
}
END_TEST

START_TEST(varchar_counts_bytes)
{
    probe("c_short");
    text_arrives(LITERAL("abcde"));
    text_arrives(LITERAL("ééa"));
    text_arrives(LITERAL("\"\\\n\t\0"));
    is_refused(srload_cstr("abcdef"), "too_long");
    is_refused(srload_cstr("ééé"), "too_long");
    field_is_refused("'abcdefg'", "too_long");
    field_is_refused("123456", "too_long");
    probe_end();
}
END_TEST

START_TEST(char_takes_255_bytes_and_is_not_padded)
{
    probe("c_char");
    text_arrives(repeated('x', 255), 255);
    text_arrives(LITERAL(""));
    text_arrives(LITERAL(" é "));
    is_refused(srload_cstr(repeated('x', 256)), "too_long");
    probe_end();
}
END_TEST

/* Not by a probe: the hex of this text would be longer than any VARCHAR. */
START_TEST(varchar_takes_1_mib)
{
    const size_t size = 1 << 20;
    const char *text = repeated('"', size + 1);
    srload_sink *sink = open_live("all_types", "columns=run_id,k,c_text");

    assert_ok(append_row(sink, RUN, srload_int(1), srload_text(text, size)));
    assert_refused(append_row(sink, RUN, srload_int(2), srload_cstr(text)), "too_long", "c_text");
    finish(sink);

    assert_stored("all_types", "c_text", text + 1);
}
END_TEST

START_TEST(varbinary_takes_every_byte)
{
    unsigned char all[256];
    for (int i = 0; i < COUNT(all); i++) {
        all[i] = (unsigned char)i;
    }
    probe("c_binary");
    arrives(srload_bytes(all, sizeof all), hex_of(all, sizeof all));
    arrives(srload_bytes(NULL, 0), "");
    arrives(srload_null(), NULL);
    arrives(srload_cstr("\\N"), "5C4E");
    /* Its hex is valid base64 too, which some releases would decode. */
    arrives(srload_bytes("\xAB\xAB", 2), "ABAB");
    field_arrives("'q6s='", "ABAB");
    field_arrives("'\\/\\/8='", "FFFF");
    field_arrives("''", "");
    field_arrives("null", NULL);
    field_is_refused("'q6s'", "invalid_base64");
    field_is_refused("12", "wrong_type");
    probe_end();
}
END_TEST

START_TEST(varbinary_takes_512_kib)
{
    const size_t size = 512 << 10;
    const char *bytes = repeated('\xFE', size + 1);
    probe("c_binary");
    arrives(srload_bytes(bytes, size), hex_of(bytes, size));
    is_refused(srload_bytes(bytes, size + 1), "too_long");
    probe_end();
}
END_TEST

START_TEST(a_value_that_holds_a_delimiter_is_refused)
{
    probe("c_text");
    is_refused(srload_cstr("a\x01z"), "not_representable");
    is_refused(srload_cstr("a\x02"), "not_representable");
    field_is_refused("'\\u0002'", "not_representable");
    assert_message_has("row_delimiter");
    assert_message_has("format=json");
    arrives(srload_cstr("next"), "next");
    probe_end();
}
END_TEST

START_TEST(tab_and_newline_serve_as_delimiters)
{
    probe_with("c_text", "column_separator=\\t", "row_delimiter=\\n");
    text_arrives(LITERAL("\x01,\x02\"\\t\r"));
    text_arrives(LITERAL(""));
    arrives(srload_null(), NULL);
    is_refused(srload_cstr("a\tb"), "not_representable");
    is_refused(srload_cstr("a\nb"), "not_representable");
    probe_end();
}
END_TEST

START_TEST(delimiters_may_have_several_bytes)
{
    probe_with("c_text", "column_separator=||", "row_delimiter=\\x0D0A");
    text_arrives(LITERAL("a|b"));
    text_arrives(LITERAL("|a"));
    text_arrives(LITERAL("\na\r"));
    text_arrives(LITERAL(""));
    is_refused(srload_cstr("a||b"), "not_representable");
    is_refused(srload_cstr("a\r\nb"), "not_representable");
    probe_end();

    probe_with("c_text", text_of("column_separator=%s", repeated('~', 50)), "row_delimiter=<EOR>");
    text_arrives(LITERAL("~<EOR"));
    is_refused(srload_cstr("<EOR>"), "not_representable");
    probe_end();
}
END_TEST

START_TEST(a_value_that_runs_into_a_delimiter_is_refused)
{
    srload_sink *sink = open_live("plain", "column_separator=||");

    /* "x|" and then "||" would be read as "x", "||" and "|y". */
    assert_refused(append_fields(sink, "'k':1,'a':'x|','b':'y'"), "not_representable", "a");
    assert_ok(append_fields(sink, "'k':2,'a':'|x','b':'|y'"));
    finish(sink);

    assert_stored("plain", "k, a, b", "2,|x,|y");
}
END_TEST

START_TEST(numbers_dates_and_arrays_are_checked_for_delimiters_too)
{
    probe_with("c_int", "column_separator=-");
    arrives(srload_int(5), "5");
    is_refused(srload_int(-5), "not_representable");
    probe_end();

    probe_with("c_datetime", "column_separator= ");
    arrives(srload_null(), NULL);
    is_refused(srload_datetime(0), "not_representable");
    probe_end();

    probe_with("a_int", "column_separator=,");
    json_arrives("[1]", "[1]");
    json_is_refused("[1,2]", "not_representable");
    probe_end();
}
END_TEST

START_TEST(a_row_of_one_empty_value_does_not_vanish)
{
    srload_sink *sink = open_live("plain", "columns=a", text_of("expression.run_id=%lld", run_id),
                                  "expression.k=1");

    if (is_csv) {
        assert_refused(append_row(sink, srload_cstr("")), "not_representable", "a");
        assert_ok(append_row(sink, srload_null()));
    } else {
        assert_ok(append_row(sink, srload_cstr("")));
    }
    finish(sink);

    assert_stored("plain", "k, a", is_csv ? "1,NULL" : "1,");
}
END_TEST

Suite *test_suite(void)
{
    live_suite live = live_suite_create("Text, bytes and delimiters");
    add_in_all(live, text_arrives_byte_for_byte);
    add_in_all(live, null_differs_from_text_that_looks_like_it);
    add_in_both(live, text_that_is_not_utf8_is_refused);
    add_in_both(live, other_values_arrive_in_varchar_as_they_are_spelt);
    add_in_both(live, varchar_counts_bytes);
    add_in_both(live, char_takes_255_bytes_and_is_not_padded);
    add_in_both(live, varchar_takes_1_mib);
    add_in_both(live, varbinary_takes_every_byte);
    add_in_both(live, varbinary_takes_512_kib);
    add_in_all(live, a_row_of_one_empty_value_does_not_vanish);
    add_in_csv(live, a_value_that_holds_a_delimiter_is_refused);
    add_in_csv(live, tab_and_newline_serve_as_delimiters);
    add_in_csv(live, delimiters_may_have_several_bytes);
    add_in_csv(live, a_value_that_runs_into_a_delimiter_is_refused);
    add_in_csv(live, numbers_dates_and_arrays_are_checked_for_delimiters_too);
    return live.suite;
}
