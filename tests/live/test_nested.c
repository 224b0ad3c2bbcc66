#include "live/probe.h"

START_TEST(json_documents_arrive)
{
    probe("c_json");
    arrives_unchanged("{'b': [1, 2.5, true, null, {}], 'a': {'é 😀': 'x'}}");
    arrives_unchanged("{'text': '\\'\\\\\\n\\u0001\\u0002\\ud83d\\ude00'}");
    arrives_unchanged("[9223372036854775807, -9223372036854775808, 1.7976931348623157e308]");
    arrives_unchanged("\n[ [ [ ] ] ,\t{ } ]");
    arrives(srload_cstr("{\"parsed\":1}"), "{'parsed':1}");
    arrives(srload_null(), NULL);
    field_arrives("null", NULL);
    is_refused(document("{'a':}"), "invalid_json");
    is_refused(document("{} {}"), "invalid_json");
    is_refused(document("['\\ud83d']"), "invalid_json");
    is_refused(srload_cstr("plain words"), "invalid_json");
    is_refused(srload_cstr(""), "invalid_json");
    json_is_refused("{'a':1,'\\u0061':2}", "duplicate_field");
    probe_end();
}
END_TEST

START_TEST(json_scalars_keep_their_kind)
{
    probe("c_json");
    arrives_unless_csv("12");
    arrives_unchanged("'12'");
    arrives_unchanged("'{}'");
    arrives_unchanged("'null'");
    arrives_unchanged("'\\\\N'");
    arrives_unchanged("''");
    arrives_unless_csv("false");
    if (!is_csv) {
        arrives(srload_bool(1), "true");
        arrives(srload_double(0.5), "0.5");
    }
    probe_end();
}
END_TEST

START_TEST(json_null_never_becomes_sql_null)
{
    probe("c_json");
    arrives(srload_null(), NULL);
    is_refused(document("null"), "not_representable");
    probe_end();
}
END_TEST

/* Flat JSON gives each key one type for all of a load's rows. */
START_TEST(a_long_integer_in_json_arrives_beside_fractions_or_is_refused)
{
    probe("c_json");
    arrives_unchanged("{'n': 0.5, 'list': [0.5]}");
    arrives_unchanged("{'n': 1, 'list': [9007199254740993]}");
    arrives_or_is_refused(document("{'n': 9007199254740993}"), "{'n': 9007199254740993}",
                          "too_precise");
    arrives_unchanged("{'m': -1}");
    arrives_or_is_refused(document("{'m': 10000000000000000000}"), "{'m': 1e19}", "out_of_range");
    probe_end();

    if (!is_csv) {
        probe("a_json");
        arrives_unchanged("[{'n': 0.5}]");
        arrives_or_is_refused(document("[{'n': 9007199254740993}]"), "[{'n': 9007199254740993}]",
                              "too_precise");
        probe_end();
    }
}
END_TEST

START_TEST(arrays_of_numbers_arrive)
{
    probe("a_int");
    arrives_unchanged("[2147483647, null, -2147483648]");
    arrives_unchanged("[ ]");
    arrives_unchanged("[null]");
    json_arrives("['1', 2.0]", "[1,2]");
    arrives(srload_null(), NULL);
    json_is_refused("{}", "wrong_type");
    json_is_refused("1", "wrong_type");
    probe_end();

    probe("a_boolean");
    arrives_unchanged("[true, false, 1, null]");
    probe_end();

    probe("a_largeint");
    json_arrives("[-170141183460469231731687303715884105727, null]",
                 "['-170141183460469231731687303715884105727', null]");
    probe_end();

    probe("a_double");
    arrives_unchanged("[0.30000000000000004, 1.7976931348623157e308, 3.0]");
    probe_end();

    probe("a_money");
    json_arrives("[999.99, '-0.5', null]", "['999.99', '-0.50', null]");
    probe_end();
}
END_TEST

START_TEST(arrays_of_text_arrive)
{
    probe("a_text");
    arrives_unchanged("['a\\'b', '\\'', '\\'\\'', '', ' , ', '],[', '\\\\', '\\n', 'é']");
    arrives_unchanged("[null, 'null', '\\\\N']");
    arrives_unchanged("['']");
    json_is_refused("['12345678901234567']", "too_long");
    probe_end();
}
END_TEST

START_TEST(arrays_of_dates_and_times_arrive)
{
    probe("a_date");
    arrives_unchanged("['0000-01-01', null, '9999-12-31']");
    probe_end();

    probe_with("a_datetime", "timezone=+01:00");
    json_arrives("['2024-01-02T03:04:05Z', '2024-01-02']",
                 "['2024-01-02 04:04:05', '2024-01-02 00:00:00']");
    probe_end();
}
END_TEST

START_TEST(arrays_of_json_arrive_or_are_refused)
{
    probe("a_json");
    arrives_unless_csv("[{'a':'b,c'},[1],'x']");
    arrives_unless_csv("[12, true]");
    arrives_unchanged("[[1, 2], {}]");
    arrives(document("[]"), "[]");
    probe_end();
}
END_TEST

START_TEST(maps_arrive)
{
    probe("m_text");
    arrives_unchanged("{'a': 1, 'A': null, 'x:\\',}': -1, 'null': 0}");
    arrives_unchanged("{}");
    arrives_or_is_refused(document("{'a\\\\nb': 1}"), "{'a\\\\nb': 1}", "not_representable");
    arrives(srload_null(), NULL);
    json_is_refused("[]", "wrong_type");
    json_is_refused("{'12345678901234567': 1}", "too_long");
    probe_end();

    probe("m_int");
    arrives_unchanged("{'-2147483648': 'a:b', '2': '{\\'', '3': ''}");
    json_is_refused("{'one': 'a'}", "invalid_number");
    probe_end();
}
END_TEST

START_TEST(arrays_and_maps_nest)
{
    probe("a_arrays");
    arrives_unchanged("[['a]', '[b', '\\''], [], null, [null]]");
    json_is_refused("['a']", "wrong_type");
    probe_end();

    probe("a_maps");
    arrives_unless_csv("[{'a': 1, 'b}': 2}]");
    arrives_unchanged("[{'b},': 2}, {}, null, {'a': 3}]");
    probe_end();

    probe("m_arrays");
    arrives_unless_csv("{'2024-01-02': ['a', 'b']}");
    arrives_unchanged("{'2024-01-02': ['a,b:]'], '2024-01-03': [], '2024-01-04': null}");
    probe_end();
}
END_TEST

START_TEST(structs_arrive)
{
    probe("s_flat");
    arrives_unchanged("{'id': 1, 'Title': 'a\\'b'}");
    json_arrives("{'TITLE': 'x', 'ID': 2}", "{'id': 2, 'Title': 'x'}");
    json_arrives("{'id': 3}", "{'id': 3, 'Title': null}");
    arrives(srload_null(), NULL);
    json_is_refused("[1, 'a']", "wrong_type");
    probe_end();

    probe("s_deep");
    arrives_unchanged("{'tags': ['a'], 'parts': [{'price': '1.50', 'due': '2024-01-02'}, null]}");
    json_is_refused("{'parts': [{'due': '2024-02-30'}]}", "invalid_date");
    assert_message_has("parts");
    assert_message_has("due");
    probe_end();
}
END_TEST

START_TEST(a_struct_is_refused_at_open)
{
    assert_open_refused("all_types", OPTIONS("columns=run_id,k,s_flat"), "bad_option", "s_flat");
    assert_message_has("format=json");
}
END_TEST

Suite *test_suite(void)
{
    live_suite live = live_suite_create("JSON, ARRAY, MAP and STRUCT");
    add_in_both(live, json_documents_arrive);
    add_in_all(live, json_scalars_keep_their_kind);
    add_in_both(live, json_null_never_becomes_sql_null);
    add_in_both(live, a_long_integer_in_json_arrives_beside_fractions_or_is_refused);
    add_in_both(live, arrays_of_numbers_arrive);
    add_in_both(live, arrays_of_text_arrive);
    add_in_both(live, arrays_of_dates_and_times_arrive);
    add_in_both(live, arrays_of_json_arrive_or_are_refused);
    add_in_both(live, maps_arrive);
    add_in_all(live, arrays_and_maps_nest);
    add_in_json(live, structs_arrive);
    add_in_csv(live, a_struct_is_refused_at_open);
    return live.suite;
}
