/* Loads a line of a dead-letter file. docs/delivery.md has the format. */
#include <jansson.h>

#include "readers/json_split.h"
#include "readers/reader.h"

/* Each member is kept as its JSON text, so that the row's numbers keep their digits. */
typedef struct dead_letter {
    span version, sink, outcome, cause, row, raw;
    bool is_complete;
} dead_letter;

static dead_letter split_dead_letter(span rest)
{
    dead_letter found = {0};
    span key, value;
    while (json_next_member(&rest, &key, &value)) {
        span *member = span_equals_any_case(key, "\"version\"")   ? &found.version
                       : span_equals_any_case(key, "\"sink\"")    ? &found.sink
                       : span_equals_any_case(key, "\"outcome\"") ? &found.outcome
                       : span_equals_any_case(key, "\"cause\"")   ? &found.cause
                       : span_equals_any_case(key, "\"row\"")     ? &found.row
                       : span_equals_any_case(key, "\"raw\"")     ? &found.raw
                                                                  : &value;
        *member = value;
    }
    found.is_complete =
        span_equals_any_case(span_trim(rest), "}") && (found.row.size == 0 || found.raw.size == 0);
    return found;
}

/* A line that a crash has cut short counts too, so that it is reported as a broken dead letter. */
bool is_dead_letter(span object)
{
    dead_letter found = split_dead_letter(object);
    return found.version.size > 0 && found.sink.size > 0 && found.outcome.size > 0 &&
           found.cause.size > 0;
}

static json_t *decode(span text)
{
    return json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
}

static bool is_string_of(span text, const char *expected)
{
    json_t *string = decode(text);
    bool is_same = json_is_string(string) && strcmp(json_string_value(string), expected) == 0;
    json_decref(string);
    return is_same;
}

static srload_status append_raw(reader *self, span text)
{
    json_t *raw = decode(text);
    if (!json_is_string(raw)) {
        json_decref(raw);
        return reader_refuse_as(self, "bad_dead_letter", NULL,
                                "the dead letter's \"raw\" is no JSON string in UTF-8");
    }
    srload_error *error = NULL;
    srload_status status =
        srload_sink_append_raw(self->sink, json_string_value(raw), json_string_length(raw), &error);
    json_decref(raw);
    return reader_report(self, status, &error);
}

srload_status append_dead_letter(reader *self)
{
    dead_letter found = split_dead_letter(self->row);
    if (!found.is_complete || found.version.size == 0 || found.sink.size == 0) {
        return reader_refuse_as(self, "bad_dead_letter", NULL, "this is not a whole dead letter");
    }
    if (!span_equals_any_case(found.version, "1")) {
        return reader_refuse_as(self, "bad_dead_letter", NULL,
                                "a dead letter of version %.*s needs a later srload",
                                EXCERPT(found.version));
    }
    if (found.row.size == 0 && found.raw.size == 0) {
        return reader_refuse_as(self, "bad_dead_letter", NULL,
                                "this dead letter holds no row; if it is a message of srload "
                                "consume, mend it and send it to its topic again");
    }
    if (!is_string_of(found.sink, self->rules->sink_name)) {
        return reader_refuse_as(self, "other_sink", NULL,
                                "this dead letter is from the sink %.*s, not \"%s\"; to load that "
                                "sink's rows here, pass -o name=%.*s",
                                EXCERPT(found.sink), self->rules->sink_name, EXCERPT(found.sink));
    }
    bool is_in_doubt = span_equals_any_case(found.outcome, "\"in_doubt\"");
    if (is_in_doubt && !self->rules->loads_in_doubt) {
        return reader_refuse_as(self, "in_doubt", NULL,
                                "this row is in doubt, so the table may have it already; "
                                "--load-in-doubt loads it all the same");
    }
    if (!is_in_doubt && !span_equals_any_case(found.outcome, "\"failed\"")) {
        return reader_refuse_as(self, "bad_dead_letter", NULL,
                                "the dead letter's outcome is neither failed nor in_doubt");
    }
    if (found.raw.size > 0) {
        return append_raw(self, found.raw);
    }
    srload_error *error = NULL;
    return reader_report(
        self, srload_sink_append_json(self->sink, found.row.data, found.row.size, &error), &error);
}
