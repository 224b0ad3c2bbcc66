#include <inttypes.h>
#include <time.h>

#include "base/alloc.h"
#include "schema/zone.h"
#include "unit/unit.h"

#define DAY INT64_C(86400)
#define YEAR_START(year) (((year)-INT64_C(1970)) * 31556952)

static srl_zone zone;

static void free_zone(void)
{
    srl_zone_free(&zone);
}

static long offset_by_libc(int64_t seconds)
{
    time_t moment = seconds;
    struct tm local;
    return localtime_r(&moment, &local)->tm_gmtoff;
}

static void compare_at(int64_t seconds)
{
    require(srl_zone_offset(&zone, seconds) == offset_by_libc(seconds),
            "%s at %" PRId64 ": %d, not %ld", getenv("TZ"), seconds,
            srl_zone_offset(&zone, seconds), offset_by_libc(seconds));

    srl_zone_period period = srl_zone_period_at(&zone, seconds);
    int64_t first = SRL_MAX(period.from_seconds, seconds - 300 * DAY);
    int64_t last = SRL_MIN(period.until_seconds - 1, seconds + 300 * DAY);
    int64_t any = first + (int64_t)random_below((uint64_t)(last - first + 1));
    require(first <= seconds && seconds <= last && srl_zone_offset(&zone, first) == period.offset &&
                srl_zone_offset(&zone, any) == period.offset &&
                srl_zone_offset(&zone, last) == period.offset,
            "%s has a wrong period at %" PRId64, getenv("TZ"), seconds);
}

/* Each week, and on both sides of the very second of each change. */
static void compare_with_libc(const char *name, int first_year, int last_year)
{
    setenv("TZ", name, 1);
    tzset();
    for (int64_t at = YEAR_START(first_year); at < YEAR_START(last_year + 1); at += 7 * DAY) {
        int64_t low = at;
        int64_t high = at + 7 * DAY;
        while (high - low > 1 && offset_by_libc(low) != offset_by_libc(high)) {
            int64_t middle = low + (high - low) / 2;
            *(offset_by_libc(middle) == offset_by_libc(low) ? &low : &high) = middle;
        }
        compare_at(low);
        compare_at(high);
    }
}

static const char *const names[] = {
    "Europe/Berlin",       "Europe/Dublin", /* Its winter is the exception. */
    "Africa/Casablanca",                    /* Follows Ramadan. */
    "America/Nuuk",                         /* Changes at a negative hour. */
    "Asia/Jerusalem",                       /* Changes at hour 26. */
    "America/Santiago",                     /* Changes at hour 24, in the south. */
    "Australia/Lord_Howe",                  /* By half an hour. */
    "Antarctica/Troll",                     /* By two hours. */
    "Pacific/Apia",                         /* Left out a day. */
    "Pacific/Chatham",     "America/St_Johns", "Asia/Kathmandu", "Africa/Monrovia", "Etc/GMT+12",
};

START_TEST(a_zone_agrees_with_the_c_library)
{
    assert_ok(srl_zone_open(names[_i], &zone, ERR));
    compare_with_libc(names[_i], 1, 1);
    compare_with_libc(names[_i], 1900, 2100);
    compare_with_libc(names[_i], 9990, 9999);
}
END_TEST

static const char *const rules[] = {"AAA3BBB,J60,J300/1:30", "AAA-3BBB-5,59/0,299", "<+0530>-5:30",
                                    "AAA3:15:20BBB,M2.5.3,M11.1.6/-30"};

START_TEST(a_rule_agrees_with_the_c_library)
{
    ck_assert(srl_zone_rule_parse(rules[_i], &zone.rule));
    compare_with_libc(rules[_i], 2095, 2105);
}
END_TEST

START_TEST(a_malformed_rule_is_refused)
{
    static const char *const texts[] = {"",
                                        "CET",
                                        "<+01",
                                        "1",
                                        "CET-1CEST",
                                        "CET-1CEST,M3.5.0",
                                        "CET-1CEST,M13.5.0,M10.5.0",
                                        "CET-1CEST,M3.0.0,M10.5.0",
                                        "CET-1CEST,J0,J9",
                                        "CET-1CEST,1,2/",
                                        "CET-99999999999"};
    for (int i = 0; i < COUNT(texts); i++) {
        ck_assert_msg(!srl_zone_rule_parse(texts[i], &zone.rule), "%s was taken", texts[i]);
    }
}
END_TEST

static const struct {
    const char *name;
    int32_t offset;
} fixed[] = {{"UTC", 0}, {"+05:45", 20700}, {"-00:30", -1800}};

START_TEST(a_fixed_offset_needs_no_file)
{
    setenv("TZDIR", "/nonexistent", 1);
    assert_ok(srl_zone_open(fixed[_i].name, &zone, ERR));
    ck_assert_int_eq(srl_zone_offset(&zone, 1700000000), fixed[_i].offset);
}
END_TEST

static const char *const bad_names[] = {"Europe/Berlim", "Europe",    "+8",         "+25:00",
                                        "Europe/../UTC", "zone.tab",  "right/UTC",  "+14:01",
                                        "-12:01",        "localtime", "posixrules", "Factory"};

START_TEST(a_bad_name_is_refused_by_name)
{
    assert_error(srl_zone_open(bad_names[_i], &zone, ERR), SRLOAD_ERR_USAGE, "bad_option");
    assert_message_has("timezone");
    assert_message_has(bad_names[_i]);
}
END_TEST

static char file[8192];

static size_t read_file(void)
{
    FILE *stream = fopen("/usr/share/zoneinfo/Europe/Berlin", "rb");
    require(stream != NULL, "tzdata is not installed");
    size_t size = fread(file, 1, sizeof file, stream);
    fclose(stream);
    return size;
}

static srload_status parse_file(size_t size)
{
    char *copy = exact_copy((srl_span){file, size});
    srl_zone_free(&zone);
    srload_status status = srl_zone_parse((srl_span){copy, size}, &zone, ERR);
    free(copy);
    return status;
}

START_TEST(a_file_cut_anywhere_is_refused)
{
    size_t size = read_file();
    assert_ok(parse_file(size));
    while (size-- > 0) {
        require(parse_file(size) == SRLOAD_ERR_USAGE, "%zu bytes were taken", size);
    }
}
END_TEST

START_TEST(a_damaged_file_is_refused_or_gives_bounded_offsets)
{
    size_t size = read_file();
    for (size_t i = 0; i < 4 * size; i++) {
        char was = file[i / 4];
        file[i / 4] = "\xFF\x7F\0"
                      "9"[i % 4];
        srload_status status = parse_file(size);
        require(status == SRLOAD_OK || status == SRLOAD_ERR_USAGE, "status %d", status);
        for (int year = 0; status == SRLOAD_OK && year < 10000; year += 995) {
            require(abs(srl_zone_offset(&zone, YEAR_START(year))) < 8 * DAY, "byte %zu", i / 4);
        }
        file[i / 4] = was;
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, a_zone_agrees_with_the_c_library, names);
    add_for_each(tests, a_rule_agrees_with_the_c_library, rules);
    tcase_add_test(tests, a_malformed_rule_is_refused);
    add_for_each(tests, a_fixed_offset_needs_no_file, fixed);
    add_for_each(tests, a_bad_name_is_refused_by_name, bad_names);
    tcase_add_test(tests, a_file_cut_anywhere_is_refused);
    tcase_add_test(tests, a_damaged_file_is_refused_or_gives_bounded_offsets);
}

Suite *test_suite(void)
{
    return suite_of("zone", add_tests, free_zone);
}
