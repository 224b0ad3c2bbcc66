#include "schema/zone.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "schema/calendar.h"

enum {
    FILE_MAX_BYTES = 256 << 10,
    HEADER_BYTES = 44,
    TYPE_BYTES = 6,
};

/* A section is a header and its arrays. A file has one with 4-byte times and one with 8-byte. */
typedef struct section {
    size_t transition_count, type_count, leap_count;
    const char *times, *type_indexes, *types;
} section;

static uint64_t big_endian(const char *at, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++) {
        number = number << 8 | (unsigned char)at[i];
    }
    return number;
}

static bool take_section(srl_span *file, size_t time_bytes, section *out)
{
    const char *at = file->data;
    if (file->size < HEADER_BYTES || memcmp(at, "TZif", 4) != 0 || at[4] < '2') {
        return false;
    }
    out->leap_count = big_endian(at + 28, 4);
    out->transition_count = big_endian(at + 32, 4);
    out->type_count = big_endian(at + 36, 4);
    size_t unused_bytes = big_endian(at + 20, 4) + big_endian(at + 24, 4) + big_endian(at + 40, 4) +
                          out->leap_count * (time_bytes + 4);
    size_t size = HEADER_BYTES + out->transition_count * (time_bytes + 1) +
                  out->type_count * TYPE_BYTES + unused_bytes;
    if (size > file->size || out->type_count == 0) {
        return false;
    }
    out->times = at + HEADER_BYTES;
    out->type_indexes = out->times + out->transition_count * time_bytes;
    out->types = out->type_indexes + out->transition_count;
    *file = (srl_span){at + size, file->size - size};
    return true;
}

static bool read_offset(const section *data, size_t type, int32_t *offset)
{
    if (type >= data->type_count) {
        return false;
    }
    *offset = (int32_t)big_endian(data->types + type * TYPE_BYTES, 4);
    return llabs(*offset) < 2 * SRL_SECONDS_PER_DAY;
}

static bool read_transitions(const section *data, srl_zone *zone)
{
    bool is_valid = read_offset(data, 0, &zone->first_offset);
    for (size_t i = 0; is_valid && i < zone->count; i++) {
        srl_transition *transition = &zone->transitions[i];
        transition->utc_seconds = (int64_t)big_endian(data->times + 8 * i, 8);
        is_valid = read_offset(data, (unsigned char)data->type_indexes[i], &transition->offset) &&
                   (i == 0 || transition->utc_seconds > transition[-1].utc_seconds);
    }
    return is_valid;
}

static bool read_footer(srl_span footer, srl_zone *zone)
{
    char rule[128] = "";
    if (footer.size < 2 || footer.size > sizeof rule || footer.data[0] != '\n' ||
        footer.data[footer.size - 1] != '\n') {
        return false;
    }
    memcpy(rule, footer.data + 1, footer.size - 2);
    zone->rule.standard_offset =
        zone->count > 0 ? zone->transitions[zone->count - 1].offset : zone->first_offset;
    return rule[0] == '\0' || srl_zone_rule_parse(rule, &zone->rule);
}

srload_status srl_zone_parse(srl_span file, srl_zone *zone, srload_error **err)
{
    section data;
    bool is_valid = take_section(&file, 4, &data) && take_section(&file, 8, &data);
    if (is_valid && data.leap_count > 0) {
        return srl_bad_option(err, "it counts leap seconds, and instants do not");
    }
    if (is_valid) {
        zone->count = data.transition_count;
        zone->transitions = srl_alloc(zone->count, sizeof *zone->transitions);
        if (zone->transitions == NULL) {
            return srl_fail_nomem(err);
        }
        is_valid = read_transitions(&data, zone) && read_footer(file, zone);
    }
    return is_valid ? SRLOAD_OK : srl_bad_option(err, "its file is not a zone, or is damaged");
}

static srload_status read_zone_file(const char *path, srl_zone *zone, srload_error **err)
{
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return srl_bad_option(err,
                              "not ±HH:MM, nor a known IANA name such as Europe/Berlin (%s: %s)",
                              path, srl_describe_errno(errno).text);
    }
    char *bytes = srl_alloc(FILE_MAX_BYTES, 1);
    srload_status status =
        bytes == NULL
            ? srl_fail_nomem(err)
            : srl_zone_parse((srl_span){bytes, fread(bytes, 1, FILE_MAX_BYTES, file)}, zone, err);
    srl_free(bytes);
    fclose(file);
    return status;
}

/* These files lie among the zones, but a server does not know them, and hosts may differ. */
static bool is_local_name(const char *name)
{
    return strcmp(name, "localtime") == 0 || strcmp(name, "posixrules") == 0 ||
           strcmp(name, "Factory") == 0 || srl_text_starts_nocase(name, "posix/");
}

static srload_status find_zone(const char *name, srl_zone *zone, srload_error **err)
{
    int32_t *offset = &zone->rule.standard_offset;
    if (strcmp(name, "UTC") == 0 ||
        (strlen(name) == 6 && srl_offset_parse(srl_span_of(name), offset))) {
        return *offset >= -12 * 3600 && *offset <= 14 * 3600
                   ? SRLOAD_OK
                   : srl_bad_option(err, "the server takes offsets from -12:00 to +14:00");
    }
    /* With no dot, the name cannot leave the directory. */
    if (!srl_text_is_made_of(name, "/_+-") || is_local_name(name)) {
        return srl_bad_option(err, "not ±HH:MM, nor an IANA name");
    }
    const char *directory = secure_getenv("TZDIR");
    srl_buf path = {0};
    srl_buf_printf(&path, "%s/%s", directory != NULL ? directory : "/usr/share/zoneinfo", name);
    const char *text = srl_buf_text(&path);
    srload_status status = path.failed ? srl_fail_nomem(err) : read_zone_file(text, zone, err);
    srl_buf_free(&path);
    return status;
}

srload_status srl_zone_open(const char *name, srl_zone *zone, srload_error **err)
{
    srload_status status = find_zone(name, zone, err);
    if (status != SRLOAD_OK) {
        srl_error_prefix(err, "timezone \"%s\"", srl_excerpt_of(srl_span_of(name)).text);
    }
    return status;
}

srl_zone_period srl_zone_period_at(const srl_zone *zone, int64_t utc_seconds)
{
    const srl_transition *transitions = zone->transitions;
    size_t passed = 0;
    for (size_t end = zone->count; passed < end;) {
        size_t middle = passed + (end - passed) / 2;
        if (transitions[middle].utc_seconds <= utc_seconds) {
            passed = middle + 1;
        } else {
            end = middle;
        }
    }
    int64_t from_seconds = passed > 0 ? transitions[passed - 1].utc_seconds : INT64_MIN;
    if (passed == zone->count) {
        srl_zone_period period = srl_zone_rule_period(&zone->rule, utc_seconds);
        period.from_seconds = SRL_MAX(period.from_seconds, from_seconds);
        return period;
    }
    return (srl_zone_period){from_seconds, transitions[passed].utc_seconds,
                             passed > 0 ? transitions[passed - 1].offset : zone->first_offset};
}

void srl_zone_free(srl_zone *zone)
{
    srl_free(zone->transitions);
    *zone = (srl_zone){0};
}
