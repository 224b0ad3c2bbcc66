// What C++'s types become. tests/bindings/edges has the values that all languages share.
#include "bindings/cpp/support.hpp"

using namespace std::string_literals;
using std::chrono::system_clock;

template <class Duration> using instant = std::chrono::time_point<system_clock, Duration>;
using nanos = std::chrono::nanoseconds;

static srload::sink open_column(const char *type, const char *rounding = "false")
{
    control_post("/sql", "CREATE TABLE " TEST_DATABASE ".t (k INT, v %s) DUPLICATE KEY (k)", type);
    return open("t", {{"timezone", "Asia/Kolkata"}, {"rounding", rounding}});
}

template <class... Values> static void append_each(srload::sink &sink, const Values &...values)
{
    int key = 0;
    (sink.append(key++, values), ...);
    sink.close(60s);
}

#define assert_stored(expression, expected)                                                        \
    assert_rows("SELECT " expression " FROM t ORDER BY k", expected)

START_TEST(integers_of_each_width_keep_their_sign)
{
    srload::sink sink = open_column("LARGEINT");
    const auto largest = srload::detail::int128(~srload::detail::uint128(0) >> 1);
    assert_throws(sink.append(0, -largest - 1), SRLOAD_ERR_ROW, "out_of_range");
    assert_throws(sink.append(0, ~srload::detail::uint128(0)), SRLOAD_ERR_ROW, "out_of_range");

    append_each(sink, std::int8_t(-128), std::uint8_t(255), short(-1), UINT32_MAX, -1LL, UINT64_MAX,
                true, srload::detail::int128(0), -largest);

    assert_stored("v", R"([["-128"],["255"],["-1"],["4294967295"],["-1"],["18446744073709551615"],)"
                       R"(["1"],["0"],["-170141183460469231731687303715884105727"]])");
}
END_TEST

START_TEST(text_of_each_type_has_its_own_length)
{
    srload::sink sink = open_column("VARCHAR(8)");
    const struct {
        char full[2];
        char padded[8];
    } record = {{'a', 'b'}, "c"};
    char changeable[] = "d";
    const char *missing = nullptr;

    append_each(sink, record.full, record.padded, &changeable[0], missing, "e\0f"s,
                std::string_view("gh", 1), std::string_view(), "");

    assert_stored("hex(v)", R"([["6162"],["63"],["64"],[null],["650066"],["67"],[""],[""]])");
}
END_TEST

START_TEST(null_and_absent_differ)
{
    srload::sink sink = open_column("INT DEFAULT \"7\"");

    append_each(sink, std::nullopt, nullptr, std::optional<int>(), std::optional<int>(0),
                srload::absent, srload_int(3));

    assert_stored("v", "[[null],[null],[null],[0],[7],[3]]");
}
END_TEST

START_TEST(instants_move_to_the_zone_and_local_times_do_not)
{
    srload::sink sink = open_column("DATETIME");

    append_each(sink, instant<std::chrono::hours>(1h), instant<nanos>(-1us),
                srload::local_time<std::chrono::milliseconds>(1500ms),
                srload::date(srload::days(-1)));

    assert_stored("v", R"([["1970-01-01 06:30:00"],["1970-01-01 05:29:59.999999"],)"
                       R"(["1970-01-01 00:00:01.500000"],["1969-12-31 00:00:00"]])");
}
END_TEST

START_TEST(nanoseconds_are_refused_and_never_cut)
{
    srload::sink sink = open_column("DATETIME");

    assert_throws(sink.append(0, instant<nanos>(1ns)), SRLOAD_ERR_ROW, "too_precise");
    assert_throws(sink.append(0, srload::local_time<nanos>(-1ns)), SRLOAD_ERR_ROW, "too_precise");
}
END_TEST

START_TEST(nanoseconds_are_rounded_on_request)
{
    using tenths_of_micros = std::chrono::duration<std::int64_t, std::ratio<1, 10000000>>;
    srload::sink sink = open_column("DATETIME", "true");

    append_each(sink, instant<nanos>(1500ns), srload::local_time<nanos>(-1900ns),
                srload::local_time<tenths_of_micros>(tenths_of_micros(27)), instant<nanos>::max());

    assert_stored("v", R"([["1970-01-01 05:30:00.000002"],["1969-12-31 23:59:59.999998"],)"
                       R"(["1970-01-01 00:00:00.000003"],["2262-04-12 05:17:16.854776"]])");
}
END_TEST

START_TEST(nanoseconds_are_refused_where_the_library_would_keep_their_text)
{
    srload::sink text = open_column("VARCHAR(40)");
    srload::sink unchecked =
        open("t", {{"timezone", "Asia/Kolkata"}, {"schema", "none"}, {"columns", "k,v"}});

    for (srload::sink *sink : {&text, &unchecked}) {
        assert_throws(sink->append(0, instant<nanos>(1ns)), SRLOAD_ERR_ROW, "too_precise");
        assert_throws(sink->append(0, std::optional(srload::local_time<nanos>(1ns))),
                      SRLOAD_ERR_ROW, "too_precise");
        append_each(*sink, instant<nanos>(1us));
    }

    assert_stored("v", R"([["1970-01-01 05:30:00.000001"],["1970-01-01 05:30:00.000001"]])");
}
END_TEST

START_TEST(two_spelt_values_of_a_row_do_not_share_their_room)
{
    control_post("/sql", "CREATE TABLE " TEST_DATABASE ".t (k LARGEINT, v LARGEINT)");
    srload::sink sink = open("t");

    sink.append(srload::detail::int128(1), std::optional<srload::detail::int128>(2));
    sink.close(60s);

    assert_stored("k, v", R"([["1","2"]])");
}
END_TEST

START_TEST(a_time_that_overflows_microseconds_is_refused)
{
    srload::sink sink = open_column("DATETIME");
    const std::chrono::seconds wraps_to_zero(INT64_C(1) << 58);

    assert_throws(sink.append(0, instant<std::chrono::seconds>(wraps_to_zero)), SRLOAD_ERR_ROW,
                  "out_of_range");
    assert_throws(sink.append(0, srload::local_time<std::chrono::seconds>(-wraps_to_zero)),
                  SRLOAD_ERR_ROW, "out_of_range");
    assert_throws(sink.append(0, srload::date::max()), SRLOAD_ERR_ROW, "out_of_range");
}
END_TEST

#if __cplusplus >= 202002L
START_TEST(the_calendar_of_cxx20_is_taken)
{
    using namespace std::chrono;
    srload::sink sink = open_column("DATETIME");
    assert_throws(sink.append(0, 2026y / February / 30), SRLOAD_ERR_ROW, "invalid_date");

    append_each(sink, 987y / March / 4, sys_days(2024y / February / 29),
                local_days(2026y / January / 2) + 3h, sys_days(2026y / January / 2) + 3h);

    assert_stored("v", R"([["0987-03-04 00:00:00"],["2024-02-29 00:00:00"],)"
                       R"(["2026-01-02 03:00:00"],["2026-01-02 08:30:00"]])");
}
END_TEST
#endif

Suite *test_suite(void)
{
    return suite_of("values", {
        integers_of_each_width_keep_their_sign, text_of_each_type_has_its_own_length,
            null_and_absent_differ, instants_move_to_the_zone_and_local_times_do_not,
            nanoseconds_are_refused_and_never_cut, nanoseconds_are_rounded_on_request,
            nanoseconds_are_refused_where_the_library_would_keep_their_text,
            two_spelt_values_of_a_row_do_not_share_their_room,
            a_time_that_overflows_microseconds_is_refused,
#if __cplusplus >= 202002L
            the_calendar_of_cxx20_is_taken,
#endif
    });
}
