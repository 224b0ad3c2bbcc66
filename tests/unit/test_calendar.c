#include "schema/calendar.h"
#include "unit/unit.h"

static srl_date day_after(srl_date date)
{
    bool is_leap = date.year % 400 == 0 || (date.year % 4 == 0 && date.year % 100 != 0);
    bool is_short = date.month == 4 || date.month == 6 || date.month == 9 || date.month == 11;
    if (++date.day > (date.month == 2 ? 28 + is_leap : 31 - is_short)) {
        date = date.month == 12 ? (srl_date){date.year + 1, 1, 1}
                                : (srl_date){date.year, date.month + 1, 1};
    }
    return date;
}

static int number_at(const char *text, int count)
{
    return count == 0 ? 0 : number_at(text, count - 1) * 10 + text[count - 1] - '0';
}

START_TEST(every_day_of_ten_thousand_years_agrees_with_counting)
{
    int64_t days = -719528; /* 1970 years with 478 leap days. */
    ck_assert(!srl_day_is_storable(days - 1));
    for (srl_date date = {0, 1, 1}; date.year <= 9999; date = day_after(date), days++) {
        char text[32];
        srl_time_text time;
        require(srl_write_date(text, days) == text + 10 && number_at(text, 4) == date.year &&
                    number_at(text + 5, 2) == date.month && number_at(text + 8, 2) == date.day,
                "%.10s for %d-%d-%d", text, date.year, date.month, date.day);
        require(srl_time_parse((srl_span){text, 10}, &time) &&
                    time.micros == days * SRL_MICROS_PER_DAY,
                "%.10s does not read back", text);
        require(srl_day_is_storable(days) == (memcmp(text, "0000-02-29", 10) != 0), "%.10s", text);
    }
    ck_assert(!srl_day_is_storable(days));
}
END_TEST

static const struct {
    int64_t micros;
    const char *text;
} times[] = {
    {0, "1970-01-01 00:00:00"},
    {-1, "1969-12-31 23:59:59.999999"},
    {1704164645000120, "2024-01-02 03:04:05.000120"},
    {1704164645500000, "2024-01-02 03:04:05.500000"},
    {-62167219200000000, "0000-01-01 00:00:00"},
    {253402300799999999, "9999-12-31 23:59:59.999999"},
};

START_TEST(a_time_is_written_and_read)
{
    char text[64];
    srl_time_text time;
    ck_assert_str_eq(ended(text, srl_write_datetime(text, times[_i].micros)), times[_i].text);
    ck_assert(srl_time_parse(srl_span_of(text), &time));
    ck_assert_int_eq(time.micros, times[_i].micros);
}
END_TEST

static const struct {
    const char *text;
    srl_time_text time;
} forms[] = {
    {"1970-01-01T00:01", {.micros = 60000000}},
    {"1970-01-01t00:00:00.5", {.micros = 500000}},
    {"1970-01-01 00:00:00.000001000000000000000000", {.micros = 1}},
    {"1970-01-01 00:00:00.00000149", {.micros = 1, .has_surplus = true}},
    {"1970-01-01 00:00:00.0000015", {.micros = 1, .has_surplus = true, .surplus_rounds_up = true}},
    {"1970-01-01T00:00:00Z", {.has_offset = true}},
    {"1970-01-01 00:00:00+05:45", {.has_offset = true, .offset_seconds = 20700}},
    {"1970-01-01 00:00:00 -0330", {.has_offset = true, .offset_seconds = -12600}},
    {"1970-01-01 00:00+08", {.has_offset = true, .offset_seconds = 28800}},
};

START_TEST(the_common_forms_are_read)
{
    srl_time_text time;
    ck_assert(srl_time_parse(srl_span_of(forms[_i].text), &time));
    ck_assert_int_eq(time.micros, forms[_i].time.micros);
    ck_assert_int_eq(time.has_surplus, forms[_i].time.has_surplus);
    ck_assert_int_eq(time.surplus_rounds_up, forms[_i].time.surplus_rounds_up);
    ck_assert_int_eq(time.has_offset, forms[_i].time.has_offset);
    ck_assert_int_eq(time.offset_seconds, forms[_i].time.offset_seconds);
}
END_TEST

START_TEST(what_the_server_would_guess_at_is_refused)
{
    static const char *const texts[] = {"",
                                        "24-01-02",
                                        "2024-1-2",
                                        "20240102",
                                        "2024/01/02",
                                        "0000-00-00",
                                        "2024-13-01",
                                        "2024-01-00",
                                        "2024-04-31",
                                        "2023-02-29",
                                        "1900-02-29",
                                        "10000-01-01",
                                        " 2024-01-02",
                                        "2024-01-02 ",
                                        "2024-01-02Z",
                                        "2024-01-02 03",
                                        "2024-01-02 24:00:00",
                                        "2024-01-02 03:60:00",
                                        "2024-01-02 03:04:60",
                                        "2024-01-02 03:04:05.",
                                        "2024-01-02 03:04:05 ",
                                        "2024-01-02 03:04.5",
                                        "2024-01-02 03:04:05 PM",
                                        "2024-01-02 03:04:05+8",
                                        "2024-01-02 03:04:05+08:",
                                        "2024-01-02 03:04:05+24:00",
                                        "2024-01-02 03:04:05Z+01"};
    for (int i = 0; i < COUNT(texts); i++) {
        srl_time_text time;
        char *copy = exact_copy(srl_span_of(texts[i]));
        bool is_taken = srl_time_parse((srl_span){copy, strlen(texts[i])}, &time);
        free(copy);
        ck_assert_msg(!is_taken, "%s was taken", texts[i]);
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_day_of_ten_thousand_years_agrees_with_counting);
    add_for_each(tests, a_time_is_written_and_read, times);
    add_for_each(tests, the_common_forms_are_read, forms);
    tcase_add_test(tests, what_the_server_would_guess_at_is_refused);
}

Suite *test_suite(void)
{
    return suite_of("calendar", add_tests, NULL);
}
