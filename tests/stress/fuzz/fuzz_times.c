/* Dates and times as text, against their grammar and the C library's calendar. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "schema/calendar.h"
#include "stress/fuzz/fuzz.h"

#define HOURS "([01][0-9]|2[0-3])"
#define SIXTY "([0-5][0-9])"

static grammar time_grammar = {.pattern = "^([0-9]{4})-([0-9]{2})-([0-9]{2})"
                                          "([ T]" HOURS ":" SIXTY "(:" SIXTY "(\\.([0-9]+))?)?"
                                          "( ?(Z|([+-])" HOURS "(:?" SIXTY ")?))?)?$"};

/* The groups of the grammar. */
enum {
    YEAR = 1,
    MONTH,
    DAY,
    HOUR = 5,
    MINUTE,
    SECOND = 8,
    FRACTION = 10,
    ZONE,
    SIGN = 13,
    ZONE_HOURS,
    ZONE_MINUTES = 16,
    GROUP_COUNT
};

static const char *part(srl_span text, regmatch_t group)
{
    return group.rm_so < 0
               ? ""
               : text_of((srl_span){text.data + group.rm_so, (size_t)(group.rm_eo - group.rm_so)});
}

static int number(srl_span text, regmatch_t group)
{
    return (int)strtol(part(text, group), NULL, 10);
}

static void read_fraction(const char *digits, srl_time_text *time)
{
    char micros[] = "000000";
    size_t count = strnlen(digits, sizeof micros - 1);
    const char *surplus = digits + count;
    time->micros += strtol(memcpy(micros, digits, count), NULL, 10);
    time->has_surplus = surplus[strspn(surplus, "0")] != '\0';
    time->surplus_rounds_up = surplus[0] >= '5';
}

static bool read_by_grammar(srl_span text, srl_time_text *time)
{
    regmatch_t groups[GROUP_COUNT];
    if (!follows(&time_grammar, text, GROUP_COUNT, groups)) {
        return false;
    }
    const struct tm given = {.tm_year = number(text, groups[YEAR]) - 1900,
                             .tm_mon = number(text, groups[MONTH]) - 1,
                             .tm_mday = number(text, groups[DAY]),
                             .tm_hour = number(text, groups[HOUR]),
                             .tm_min = number(text, groups[MINUTE]),
                             .tm_sec = number(text, groups[SECOND])};
    struct tm real = given;
    int offset = 3600 * number(text, groups[ZONE_HOURS]) + 60 * number(text, groups[ZONE_MINUTES]);
    *time =
        (srl_time_text){.micros = timegm(&real) * SRL_MICROS_PER_SECOND,
                        .has_offset = groups[ZONE].rm_so >= 0,
                        .offset_seconds = part(text, groups[SIGN])[0] == '-' ? -offset : offset};
    read_fraction(part(text, groups[FRACTION]), time);
    return real.tm_mon == given.tm_mon && real.tm_mday == given.tm_mday;
}

static void try_writing(int64_t micros)
{
    if (!srl_day_is_storable(srl_floor_div(micros, SRL_MICROS_PER_DAY))) {
        return;
    }
    time_t seconds = srl_floor_div(micros, SRL_MICROS_PER_SECOND);
    int fraction = (int)(micros - seconds * SRL_MICROS_PER_SECOND);
    struct tm clock;
    gmtime_r(&seconds, &clock);
    char expected[96];
    snprintf(expected, sizeof expected, "%04d-%02d-%02d %02d:%02d:%02d.%06d", clock.tm_year + 1900,
             clock.tm_mon + 1, clock.tm_mday, clock.tm_hour, clock.tm_min, clock.tm_sec, fraction);
    expected[strcspn(expected, fraction == 0 ? "." : "")] = '\0';

    char room[26];
    srl_span written = {room, (size_t)(srl_write_datetime(room, micros) - room)};
    require_same(written, srl_span_of(expected));
    srl_time_text again;
    require(srl_time_parse(written, &again) && again.micros == micros);
}

void fuzz(srl_span input)
{
    srl_time_text ours;
    srl_time_text expected;
    bool is_time = srl_time_parse(input, &ours);
    require(is_time == read_by_grammar(input, &expected));
    if (is_time) {
        require(ours.micros == expected.micros);
        require(ours.has_surplus == expected.has_surplus);
        require(ours.surplus_rounds_up == expected.surplus_rounds_up);
        require(ours.has_offset == expected.has_offset);
        require(ours.offset_seconds == expected.offset_seconds);
        try_writing(ours.micros);
    }
    try_writing((int64_t)bits_of(input) / 32); /* Most of these fall in the years 0000 to 9999. */
}
