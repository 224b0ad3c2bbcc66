/* What is written eight rows at a time must be what the encoder writes for each value singly. */
#include <math.h>

#include "base/text/real.h"
#include "base/text/scaled.h"
#include "format/block_lanes.h"
#include "unit/table.h"

#ifdef __SSE2__
#include "base/text/lanes.h"
#else
#define srl_has_lanes() false
#endif

enum {
    ROUNDS = 4000,
};

static int64_t negate_at_random(uint64_t magnitude)
{
    return (int64_t)(random_below(2) ? magnitude : -magnitude);
}

/* Multiples of powers of ten, and their neighbours, are where a division could go wrong. */
static int64_t random_integer(void)
{
    uint64_t magnitude = random_bits() >> random_below(64);
    uint64_t unit = srl_powers_of_ten[random_below(SRL_POWER_OF_TEN_MAX + 1)];
    return negate_at_random(random_below(2) ? magnitude
                                            : magnitude / unit * unit + random_below(3) - 1);
}

static int64_t random_real(void)
{
    double real = fabs((double)random_integer());
    switch (random_below(5)) {
    case 0:
        real /= (double)srl_powers_of_ten[random_below(SRL_POWER_OF_TEN_MAX + 1)];
        break;
    case 1:
        real = ldexp(real, -(int)random_below(70));
        break;
    case 2:
        real = (float)ldexp(real, -(int)random_below(70));
        break;
    case 3:
        real = ldexp(1, (int)random_below(100) - 30);
        break;
    default:
        return (int64_t)random_bits();
    }
    uint64_t step = random_below(4) == 0 ? random_below(3) - 1 : 0;
    return (int64_t)((srl_real_bits(real) + step) ^ random_bits() << 63);
}

static int64_t next_day(void)
{
    static int64_t count;
    return count++ * 17 % 3700000 - 720000;
}

static int64_t random_time(void)
{
    static const int64_t units[] = {1, 1000, SRL_MICROS_PER_SECOND, SRL_MICROS_PER_DAY};
    int64_t unit = units[random_below(COUNT(units))];
    int64_t time_of_day = (int64_t)random_below(SRL_MICROS_PER_DAY) / unit * unit;
    return random_below(50) == 0
               ? random_integer()
               : next_day() * SRL_MICROS_PER_DAY + time_of_day - (int64_t)random_below(2);
}

/* These lie within two seconds of a change of the clocks in Europe. */
static int64_t random_instant(void)
{
    return (1711846800 - 2) * SRL_MICROS_PER_SECOND +
           (int64_t)(random_below(5) * SRL_MICROS_PER_SECOND - random_below(2));
}

static const struct {
    const char *type;
    srl_conversion how;
    srload_kind kind;
    int64_t (*draw)(void);
    int scale;
} cases[] = {
    {"INT", SRL_WRITE_INTEGER, SRLOAD_KIND_INT, random_integer, 0},
    {"BIGINT", SRL_WRITE_INTEGER, SRLOAD_KIND_INT, random_integer, 0},
    {"DOUBLE", SRL_WRITE_REAL, SRLOAD_KIND_DOUBLE, random_real, 0},
    {"FLOAT", SRL_WRITE_REAL, SRLOAD_KIND_DOUBLE, random_real, 0},
    {"DECIMAL(9,0)", SRL_WRITE_SCALED, SRLOAD_KIND_DECIMAL, random_integer, 0},
    {"DECIMAL(15,2)", SRL_WRITE_SCALED, SRLOAD_KIND_DECIMAL, random_integer, 2},
    {"DECIMAL(15,2)", SRL_WRITE_SCALED, SRLOAD_KIND_DECIMAL, random_integer, 5},
    {"DECIMAL(9,9)", SRL_WRITE_SCALED, SRLOAD_KIND_DECIMAL, random_integer, 9},
    {"DECIMAL(38,30)", SRL_WRITE_SCALED, SRLOAD_KIND_DECIMAL, random_integer, 23},
    {"DECIMAL(15,4)", SRL_WRITE_REAL_AS_DECIMAL, SRLOAD_KIND_DOUBLE, random_real, 0},
    {"DECIMAL(38,20)", SRL_WRITE_REAL_AS_DECIMAL, SRLOAD_KIND_DOUBLE, random_real, 0},
    {"DATE", SRL_WRITE_DATE, SRLOAD_KIND_DATE, next_day, 0},
    {"DATETIME", SRL_WRITE_DATETIME, SRLOAD_KIND_DATETIME, random_time, 0},
    {"DATETIME", SRL_WRITE_INSTANT, SRLOAD_KIND_INSTANT, random_instant, 0},
};

static void require_same(const srl_block_field *field, srload_kind kind, int64_t number, int scale)
{
    char digits[SRL_SCALED_TEXT_MAX(sizeof number)];
    srload_value value = srload_scalar(kind, number);
    if (kind == SRLOAD_KIND_DECIMAL) {
        char *end = srl_write_scaled(digits, (srl_span){(char *)&number, sizeof number}, scale);
        value = srload_decimal(digits, (size_t)(end - digits));
    }
    srl_span single;
    require(srl_encode_field(&table.encoder, &value, 0, &single, ERR) == SRLOAD_OK, "%.*s: %s",
            field->size, field->text, srload_error_message(last_error));
    require(srl_span_equals((srl_span){field->text, field->size}, single), "%.*s is not %.*s",
            field->size, field->text, (int)single.size, single.data);
}

START_TEST(numbers_are_written_alike_in_lanes)
{
    int which = _i / 2;
    open_column(cases[which].type, _i % 2 == 0 ? "format=csv;timezone=Europe/Amsterdam"
                                               : "format=json;timezone=Europe/Amsterdam");
    size_t written_count = 0;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t numbers[SRL_BLOCK_ROWS_MAX];
        srl_block_field fields[SRL_BLOCK_ROWS_MAX];
        size_t count = SRL_BLOCK_ROWS_MAX - random_below(9);
        for (size_t i = 0; i < count; i++) {
            numbers[i] = cases[which].draw();
        }
        srl_number_column column = {numbers,
                                    count,
                                    cases[which].scale,
                                    table.format.fast_path.fields,
                                    table.encoder.recent_times,
                                    {fields, 1}};
        for (srl_row_set rows = srl_write_in_lanes(&column, cases[which].how); rows != 0;) {
            size_t row = srl_row_set_pop(&rows);
            require_same(&fields[row], cases[which].kind, numbers[row], cases[which].scale);
            written_count++;
        }

        /* A value that is written singly tells the lanes which offset the zone has. */
        srload_value instant = srload_instant(random_instant());
        srl_encode_row(&table.encoder, &instant, false, NULL);
    }
    ck_assert_int_eq(written_count > ROUNDS, srl_has_lanes());
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, numbers_are_written_alike_in_lanes, 0, 2 * COUNT(cases));
}

Suite *test_suite(void)
{
    return suite_of("block_lanes", add_tests, close_table);
}
