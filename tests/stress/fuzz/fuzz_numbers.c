/* Numbers and decimals as text, against their grammar, the C library and 128-bit arithmetic. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text/number.h"
#include "base/text/shortest.h"
#include "stress/fuzz/fuzz.h"
#include "value/check.h"

static grammar number_grammar = {.pattern = "^[+-]?([0-9]+\\.?[0-9]*|\\.[0-9]+)(e[+-]?[0-9]+)?$"};
static grammar integer_grammar = {.pattern = "^[+-]?[0-9]+$"};

/* With its point dropped, such a number fits 128 bits. */
static grammar short_grammar = {.pattern = "^[+-]?[0-9]{0,18}(\\.[0-9]{0,18})?$"};

static bool is_same_real(double a, double b)
{
    return a == b && signbit(a) == signbit(b);
}

static bool check(srl_type type, bool rounding, srl_span text, srl_cell *cell)
{
    srload_value value = srload_decimal(text.data, text.size);
    srl_rules rules = {.rounding = rounding};
    return is_accepted(srl_check_for(&type)(&type, &value, &rules, cell, ERR), SRLOAD_ERR_ROW);
}

static void try_as_integer(srl_span text)
{
    errno = 0;
    long long expected = strtoll(text_of(text), NULL, 10);
    bool fits = errno == 0;
    srl_cell cell;
    require(check((srl_type){.kind = SRL_BIGINT}, false, text, &cell) == fits);
    require(!fits || cell.integer == expected);
    require(check((srl_type){.kind = SRL_SMALLINT}, false, text, &cell) ==
            (expected >= INT16_MIN && expected <= INT16_MAX));
}

/* The magnitude of a short number, in units of 10^-18. */
static srl_uint128 units_of(const char *text)
{
    srl_uint128 units = 0;
    const char *point = strchr(text, '.');
    for (const char *at = text; *at != '\0'; at++) {
        units = srl_is_digit(*at) ? units * 10 + (unsigned)(*at - '0') : units;
    }
    for (size_t places = point != NULL ? strlen(point + 1) : 0; places < 18; places++) {
        units *= 10;
    }
    return units;
}

static void try_as_decimal(srl_span text)
{
    const srl_type type = {.kind = SRL_DECIMAL, .precision = 9, .scale = 3};
    const srl_uint128 step = 1000000000000000;
    srl_uint128 units = units_of(text_of(text));
    srl_uint128 rounded = (units + step / 2) / step * step;
    bool fits = rounded / step <= 999999999;
    srl_cell cell;
    require(check(type, false, text, &cell) == (fits && rounded == units));
    require(check(type, true, text, &cell) == fits);
    if (fits) {
        require(units_of(text_of(cell.text)) == rounded);
        require((cell.text.data[0] == '-') == (text.data[0] == '-' && rounded != 0));
    }
}

/* Whatever the spelling, the widest types keep every digit or refuse. */
static void try_exactly(srl_type type, srl_span text, const srl_number *number)
{
    srl_cell cell;
    srl_number again;
    if (check(type, false, text, &cell)) {
        require(srl_number_parse(cell.text, &again) && again.point == number->point);
        require_same(((srl_span){again.digits, (size_t)again.count}),
                     ((srl_span){number->digits, (size_t)number->count}));
        require(strtod(text_of(cell.text), NULL) == strtod(text_of(text), NULL));
    }
}

static void try_writing(double real)
{
    char text[SRL_DIGITS_MAX + 1];
    *srl_write_double(text, real) = '\0';
    require(is_same_real(strtod(text, NULL), real));

    srl_number number;
    require(srl_number_parse(srl_span_of(text), &number) && srl_number_survives(&number, real));
    if (number.count > 1) {
        snprintf(text, sizeof text, "%.*e", number.count - 2, real);
        require(strtod(text, NULL) != real); /* No shorter spelling would do. */
    }
}

void fuzz(srl_span input)
{
    double real;
    memcpy(&real, &(uint64_t){bits_of(input)}, sizeof real);
    if (isfinite(real)) {
        try_writing(real);
    }
    srl_number number;
    bool is_number = srl_number_parse(input, &number);
    require(is_number == follows(&number_grammar, input, 0, NULL));
    if (!is_number) {
        return;
    }
    real = strtod(text_of(input), NULL);
    require(is_same_real(srl_number_to_double(&number), real));
    require(is_same_real(srl_number_to_float(&number), strtof(text_of(input), NULL)));
    if (isfinite(real)) {
        try_writing(real);
    }
    if (follows(&integer_grammar, input, 0, NULL)) {
        try_as_integer(input);
    }
    if (follows(&short_grammar, input, 0, NULL)) {
        try_as_decimal(input);
    }
    try_exactly((srl_type){.kind = SRL_LARGEINT}, input, &number);
    try_exactly((srl_type){.kind = SRL_DECIMAL, .precision = 76, .scale = 76}, input, &number);
    try_exactly((srl_type){.kind = SRL_DECIMAL, .precision = 76, .scale = 30}, input, &number);
}
