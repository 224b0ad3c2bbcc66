/* With the fast path and without it, a row must get the same bytes or the same refusal. */
#include <inttypes.h>
#include <math.h>

#include "base/text/scaled.h"
#include "base/text/utf8.h"
#include "format/fast_number.h"
#include "unit/outcome.h"

/* Every field gets the value. The room is so tight that ASan sees a byte too many. */
static void compare(srload_value value)
{
    const srload_value values[] = {value, value};
    outcome general = encode_the_general_way(values);
    size_t room = table.format.fast_path.room_bytes - 1 + random_below(64) * (1 + random_below(8));
    char *place = malloc(room);
    srl_span row = {0};
    srload_status status = srl_encode_row_at(&table.encoder, place, room, values, false, &row, ERR);
    outcome quick = outcome_of(status, row);
    require_same_outcome(&quick, &general);
    free(place);

    status = encode(values);
    quick = outcome_of(status, encoded());
    require_same_outcome(&quick, &general);
}

static void compare_text(srload_kind kind, srl_span text)
{
    char *copy = exact_copy(text);
    compare(srload_span(kind, copy, text.size));
    free(copy);
}

/* The text as it is, and with each of these bytes at each place. */
static void compare_variants(srload_kind kind, const char *text, const char *bytes)
{
    char variant[128];
    size_t size = strlen(text);
    compare_text(kind, srl_span_of(text));
    for (size_t i = 0; i < size * strlen(bytes); i++) {
        memcpy(variant, text, size + 1);
        variant[i % size] = bytes[i / size];
        compare_text(kind, (srl_span){variant, size});
    }
}

START_TEST(text_with_any_byte_at_any_place_fares_alike)
{
    open_in_format(_i % 2 == 0
                       ? "VARCHAR(20), w CHAR(19)"
                       : "VARCHAR(20), `a name that is longer than its padded copy` CHAR(19)",
                   _i / 2);
    for (size_t size = 1; size <= 21; size++) {
        for (size_t i = 0; i < 256 * size; i++) {
            char text[] = "NNNNNNNNNNNNNNNNNNNNN";
            text[i / 256] = (char)(i % 256);
            compare_text(SRLOAD_KIND_TEXT, (srl_span){text, size});
        }
    }
    compare(srload_text(NULL, 0));
    compare(srload_text(NULL, 5));
    compare(srload_cstr(""));
}
END_TEST

START_TEST(random_text_with_escapes_and_flaws_fares_alike)
{
    static const uint32_t characters[] = {'a',  'b',  0x4E2D, 0x6587, 0xE9, 0x1F600, '"',
                                          '\\', '\n', '\r',   '\t',   0,    1,       2,
                                          '|',  '~',  '-',    'N',    0x7F};
    open_in_format(_i % 2 == 0 ? "VARCHAR(150), w STRING" : "CHAR(150)", _i / 2);
    for (int i = 0; i < 6000; i++) {
        char text[200];
        char *end = text;
        for (size_t size = random_below(i % 2 == 0 ? 20 : 180); end < text + size;) {
            size_t choices = random_below(16) == 0 ? COUNT(characters) : (size_t)(2 + i % 5);
            end = srl_utf8_write(end, characters[random_below(choices)]);
        }
        if (i % 3 == 0 && end > text) {
            text[random_below((size_t)(end - text))] = (char)random_bits();
        }
        compare_text(SRLOAD_KIND_TEXT, (srl_span){text, (size_t)(end - text)});
    }
}
END_TEST

static const char *const types[] = {"BOOLEAN",      "TINYINT NOT NULL", "SMALLINT",
                                    "INT",          "BIGINT",           "LARGEINT",
                                    "FLOAT",        "DOUBLE",           "DECIMAL(5,2)",
                                    "DECIMAL(4,4)", "DECIMAL(18,0)",    "DECIMAL(38,19)",
                                    "DATE",         "DATETIME",         "STRING"};

static void compare_numbers(void)
{
    static const srload_kind kinds[] = {SRLOAD_KIND_INT,    SRLOAD_KIND_UINT, SRLOAD_KIND_BOOL,
                                        SRLOAD_KIND_NULL,   SRLOAD_KIND_DATE, SRLOAD_KIND_DATETIME,
                                        SRLOAD_KIND_INSTANT};
    for (unsigned i = 0; i < 64 * 6 * COUNT(kinds); i++) {
        uint64_t magnitude = (UINT64_C(1) << i / 6 % 64) + i % 3 - 1;
        compare(srload_scalar(kinds[i / (64 * 6)], (int64_t)(i % 2 == 0 ? magnitude : -magnitude)));
    }
    static const double reals[] = {0.0,   1.0,    0.1,      999.99,       999.995,
                                   1000,  1e-5,   1e17,     3.4028235e38, 3.4028236e38,
                                   1e-50, 5e-324, INFINITY, NAN};
    for (int i = 0; i < COUNT(reals) * 2; i++) {
        compare(srload_double(i % 2 == 0 ? reals[i / 2] : -reals[i / 2]));
    }
    for (int i = 0; i < 300; i++) {
        compare(srload_scalar(SRLOAD_KIND_DOUBLE, (int64_t)random_bits()));
        compare(srload_double((double)random_below(2000000) / pow(10, (double)random_below(8))));
    }
}

START_TEST(numbers_and_their_spellings_fare_alike_in_every_type)
{
    static const char *const spellings[] = {"0",
                                            "-0.00",
                                            "999.99",
                                            "-100.500",
                                            "0.1234",
                                            "10.",
                                            "1",
                                            "127",
                                            "-128",
                                            "32767",
                                            "-2147483648",
                                            "16777217",
                                            "9007199254740993",
                                            "9223372036854775807",
                                            "0.0000100",
                                            "0.30000000000000004",
                                            "1.5e-7",
                                            "3.4e38",
                                            "true",
                                            "FALSE",
                                            "1234567890123456789.1234567890123456789"};
    for (int type = 0; type < COUNT(types); type++) {
        open_in_format(types[type], _i);
        compare_numbers();
        for (int i = 0; i < COUNT(spellings) * 2; i++) {
            compare_variants(i % 2 == 0 ? SRLOAD_KIND_DECIMAL : SRLOAD_KIND_TEXT, spellings[i / 2],
                             "019.-+e :/T");
        }
        close_table();
    }
}
END_TEST

static char *write_random_digits(char *out, size_t count)
{
    for (bool has_zeros = random_below(3) == 0; count > 0; count--) {
        *out++ = (char)('0' + (has_zeros && random_below(4) > 0 ? 0 : random_below(10)));
    }
    return out;
}

START_TEST(random_numbers_as_text_fare_alike)
{
    open_in_format(types[_i / 2], _i % 2 == 0 ? 1 : COUNT(fast_formats) - 1);
    for (int i = 0; i < 10000; i++) {
        char text[64] = "-";
        size_t longest = i % 3 == 0 ? 24 : i % 3 == 1 ? 10 : 3;
        char *end = write_random_digits(text + random_below(2), 1 + random_below(longest));
        if (random_below(4) > 0) {
            end = write_random_digits(mempcpy(end, ".", 1), 1 + random_below(i % 2 == 0 ? 24 : 4));
        }
        if (random_below(8) == 0) {
            end = write_random_digits(mempcpy(end, "e-", 1 + random_below(2)), 1 + random_below(3));
        }
        compare_text(i % 5 == 0 ? SRLOAD_KIND_DECIMAL : SRLOAD_KIND_TEXT,
                     (srl_span){text, (size_t)(end - text)});
    }
}
END_TEST

START_TEST(a_scaled_integer_is_written_as_its_text_is)
{
    static const char *const decimals[] = {"DECIMAL(5,2)", "DECIMAL(7,7)", "DECIMAL(18,0)",
                                           "DECIMAL(19,9)", "DECIMAL(38,19)"};
    open_in_format(decimals[_i], 1);
    const srl_fast_field *field = table.format.fast_path.fields;
    for (int i = 0; i < 20000; i++) {
        int64_t unscaled = (int64_t)random_bits() >> i % 64;
        unscaled -= unscaled % (int64_t)srl_powers_of_ten[random_below(4)];
        int scale = i % 2 == 0 ? field->type->scale : (int)random_below(22) - 1;
        uint64_t bytes = htole64((uint64_t)unscaled);
        char text[SRL_SCALED_TEXT_MAX(sizeof bytes)];
        const char *end = srl_write_scaled(text, (srl_span){(char *)&bytes, sizeof bytes}, scale);
        srload_value value = srload_decimal(text, (size_t)(end - text));
        outcome general = encode_the_general_way(&value);

        char written[SRL_FAST_VALUE_BYTES];
        end = srl_fast_write_scaled(written, field, unscaled, scale);
        if (end != NULL) {
            outcome quick = outcome_of(SRLOAD_OK, (srl_span){written, (size_t)(end - written)});
            require_same_outcome(&quick, &general);
        } else {
            require(scale != field->type->scale || scale > SRL_FIXED_SCALE_MAX ||
                        encode(&value) != SRLOAD_OK,
                    "%s is declined", general.text);
        }
    }
}
END_TEST

START_TEST(times_as_text_fare_alike)
{
    static const char *const times[] = {"2024-02-29",
                                        "1970-01-01",
                                        "0001-02-28",
                                        "2023-12-31 23:59:59",
                                        "1000-02-28T20:00:00",
                                        "2024-03-31T01:30:00Z",
                                        "2023-04-30 00:00:00.0",
                                        "2023-04-30 19:00:00.120",
                                        "2023-04-30T00:00:00.000001",
                                        "2023-04-30 00:00:00.1234560",
                                        "2023-04-30 10:00:00.12Z",
                                        "2023-04-30 10:00",
                                        "9999-12-31 23:00:00-01:00"};
    table.row_format = _i < 4 ? NULL : &srl_standard_json_format;
    open_column(_i % 2 == 0 ? "DATE" : "DATETIME", _i % 4 < 2 ? "" : "timezone=Europe/Paris");
    for (int i = 0; i < COUNT(times); i++) {
        compare_variants(SRLOAD_KIND_TEXT, times[i], "0123469 T-:/Z.");
    }
}
END_TEST

static const char *const zones[] = {"timezone=UTC", "timezone=-09:30",
                                    "timezone=Australia/Lord_Howe", "timezone=Europe/Amsterdam",
                                    "timezone=America/St_Johns"};

/* The steps are short, so that the cached day and hour are put to use. */
static void walk_past_the_calendars_ends_and_the_zones_changes(void)
{
    static const int64_t first_days[] = {-719530, -719471, -719164, -11873,
                                         -2,      19813,   20000,   2932895};
    for (int i = 0; i < COUNT(first_days); i++) {
        for (int64_t micros = first_days[i] * SRL_MICROS_PER_DAY;
             micros < (first_days[i] + 9) * SRL_MICROS_PER_DAY;
             micros += 599 * SRL_MICROS_PER_SECOND + (int64_t)random_below(2)) {
            compare(srload_instant(micros));
            compare(srload_datetime(micros));
        }
    }
}

START_TEST(times_that_walk_past_the_calendars_ends_and_a_zones_changes_fare_alike)
{
    open_column("DATETIME", zones[_i]);
    walk_past_the_calendars_ends_and_the_zones_changes();
}
END_TEST

/* These zones' offsets are mostly whole half hours, so that some instants are at midnight. */
START_TEST(instants_for_a_date_fare_alike)
{
    static const int64_t first_days[] = {-719164, -2, 19811, 20000, 2932894};
    open_column("DATE", zones[_i]);
    for (int i = 0; i < COUNT(first_days); i++) {
        for (int64_t half_hours = 0; half_hours < 5 * 48; half_hours++) {
            int64_t micros = (first_days[i] * 48 + half_hours) * (SRL_MICROS_PER_DAY / 48);
            compare(srload_instant(micros));
            compare(srload_instant(micros + 1));
        }
    }
}
END_TEST

/* Makes the plan again, for a column that has a store's limits. */
static void open_with_limits(const char *definition, srl_limits limits, const char *zone,
                             const char *options)
{
    table.row_format = &srl_standard_json_format;
    open_column(definition, options);
    srl_limits *own = &table.layout.schema.columns[0].type.limits;
    *own = limits;
    if (zone != NULL) {
        assert_ok(srl_limits_set_zone(own, zone, ERR));
    }
    srl_encoder_free(&table.encoder);
    srl_fast_path_free(&table.format.fast_path);
    assert_ok(srl_format_plan(&table.format, &table.layout, SRL_ROW_MAX_BYTES, ERR));
    assert_ok(srl_encoder_init(&table.encoder, &table.format, ERR));
}

#define DAYS_0_TO_20003 .first_micros = 0, .end_micros = 20004 * SRL_MICROS_PER_DAY

static const struct {
    const char *definition;
    srl_limits limits;
    const char *zone, *options;
} limited[] = {
    {"DATETIME", {0}, NULL, ""},
    {"DATETIME", {0}, NULL, "timezone=Australia/Lord_Howe"},
    {"DATETIME", {0}, "Europe/Amsterdam", ""},
    {"DATETIME", {DAYS_0_TO_20003, .tick_micros = 2}, "Australia/Sydney", ""},
    {"DATETIME", {.tick_micros = 1000000}, "UTC", "rounding=true;timezone=-09:30"},
    {"DATETIME", {.is_instant = true}, NULL, ""},
    {"DATETIME", {.is_wall_clock = true}, NULL, ""},
    {"DATETIME", {DAYS_0_TO_20003, .is_wall_clock = true}, NULL, "timezone=Australia/Lord_Howe"},
    {"DATE", {DAYS_0_TO_20003}, NULL, ""},
    {"DATE", {DAYS_0_TO_20003}, NULL, "timezone=UTC"},
    {"DOUBLE", {.is_plain_real = true}, NULL, ""},
    {"FLOAT", {.is_plain_real = true}, NULL, "rounding=true"},
    {"DOUBLE", {.least_exponent = -3, .end_exponent = 3}, NULL, ""},
    {"SMALLINT", {.unsigned_bits = 8}, NULL, ""},
    {"LARGEINT", {.unsigned_bits = 64}, NULL, ""},
    {"CHAR(10)", {.is_padded = true}, NULL, ""},
    {"STRING", {.is_uuid = true}, NULL, ""},
};

START_TEST(values_fare_alike_in_standard_json_under_a_stores_limits)
{
    static const char *const texts[] = {"1969-12-31",           "2024-10-07",
                                        "2024-10-06 02:15:00",  "2024-03-31T02:30:00",
                                        "2024-10-07T23:59:59Z", "0001-01-01 00:00:00"};
    open_with_limits(limited[_i].definition, limited[_i].limits, limited[_i].zone,
                     limited[_i].options);
    compare_numbers();
    for (int i = 0; i < COUNT(texts); i++) {
        compare_variants(SRLOAD_KIND_TEXT, texts[i], "0123689 T:Z");
    }
    for (int64_t day = -1; day <= 20005; day += day == 1 ? 20000 : 1) {
        compare(srload_scalar(SRLOAD_KIND_DATE, day));
        compare(srload_datetime(day * SRL_MICROS_PER_DAY));
        compare(srload_instant(day * SRL_MICROS_PER_DAY));
    }
    if (table.layout.fields[0].type->kind == SRL_DATETIME) {
        walk_past_the_calendars_ends_and_the_zones_changes();
    }
}
END_TEST

START_TEST(a_row_of_common_values_takes_the_fast_path_whole)
{
    const srload_value rows[][8] = {
        {srload_int(7), srload_bool(true), srload_cstr("text"), srload_double(.5),
         srload_cstr("1.25"), srload_date(1), srload_datetime(1), srload_null()},
        {srload_uint(7), srload_int(0), srload_cstr("\"中文\""), srload_int(5), srload_double(1.25),
         srload_date(-1), srload_instant(1), srload_null()},
        {srload_cstr("-2147483648"), srload_cstr("False"), srload_cstr(""),
         srload_cstr("0.30000000000000004"), srload_cstr("12.50"), srload_cstr("2024-02-29"),
         srload_cstr("2024-02-29T23:59:59.123"), srload_null()},
        {srload_cstr("7"), srload_cstr("1"), srload_null(), srload_cstr("1e-7"), srload_int(3),
         srload_instant(-SRL_MICROS_PER_DAY / 24), srload_cstr("2024-02-29T23:59:59+08:00"),
         srload_null()}};
    table.row_format = _i < 2 ? &srl_stream_load_format : &srl_standard_json_format;
    open_column("INT, b BOOLEAN, s STRING, f DOUBLE, n DECIMAL(9,2), d DATE, t DATETIME, j JSON",
                _i == 0   ? "timezone=Europe/Paris;format=csv"
                : _i == 1 ? "timezone=Europe/Paris;format=json"
                          : "timezone=Europe/Paris");
    for (int i = 0; i < COUNT(rows); i++) {
        char place[1024];
        srl_span row = {0};
        assert_ok(
            srl_encode_row_at(&table.encoder, place, sizeof place, rows[i], false, &row, ERR));
        require(row.data == place, "row %d is declined", i);
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, text_with_any_byte_at_any_place_fares_alike, 0,
                        2 * COUNT(fast_formats));
    add_for_each(tests, numbers_and_their_spellings_fare_alike_in_every_type, fast_formats);
    tcase_add_loop_test(tests, times_as_text_fare_alike, 0, 8);
    tcase_add_loop_test(tests, random_text_with_escapes_and_flaws_fares_alike, 0,
                        2 * COUNT(fast_formats));
    tcase_add_loop_test(tests, random_numbers_as_text_fare_alike, 0, 2 * COUNT(types));
    tcase_add_loop_test(tests, a_scaled_integer_is_written_as_its_text_is, 0, 5);
    add_for_each(tests, times_that_walk_past_the_calendars_ends_and_a_zones_changes_fare_alike,
                 zones);
    add_for_each(tests, instants_for_a_date_fare_alike, zones);
    add_for_each(tests, values_fare_alike_in_standard_json_under_a_stores_limits, limited);
    tcase_add_loop_test(tests, a_row_of_common_values_takes_the_fast_path_whole, 0, 3);
}

Suite *test_suite(void)
{
    return suite_of("fast_path", add_tests, close_table);
}
