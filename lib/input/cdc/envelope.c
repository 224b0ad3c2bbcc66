#include "input/cdc/envelope.h"

#include "base/alloc.h"
#include "base/text/json.h"

/* Each name has the bit of its place in `spellings`. */
enum {
    DATA = 1 << 0,
    TYPE = 1 << 1,
    IS_DDL = 1 << 2,
    DATABASE = 1 << 3,
    TABLE = 1 << 4,
    OP = 1 << 5,
    SOURCE = 1 << 6,
    BEFORE = 1 << 7,
    AFTER = 1 << 8,
    SCHEMA = 1 << 9,
    PAYLOAD = 1 << 10,
    OP_TYPE = 1 << 11,
    OP_TS = 1 << 12,
    METADATA = 1 << 13,
    OPERATION_TYPE = 1 << 14,
    DOCUMENT_KEY = 1 << 15,
    FULL_DOCUMENT = 1 << 16,
    SPEC_VERSION = 1 << 17,
    ACTION = 1 << 18,
    COLUMNS = 1 << 19,
    IDENTITY = 1 << 20,
};

#define NAME(literal)                                                                              \
    {                                                                                              \
        (literal), sizeof(literal) - 1                                                             \
    }

static const srl_span spellings[] = {
    NAME("data"),         NAME("type"),        NAME("isDdl"),         NAME("database"),
    NAME("table"),        NAME("op"),          NAME("source"),        NAME("before"),
    NAME("after"),        NAME("schema"),      NAME("payload"),       NAME("op_type"),
    NAME("op_ts"),        NAME("metadata"),    NAME("operationType"), NAME("documentKey"),
    NAME("fullDocument"), NAME("specversion"), NAME("action"),        NAME("columns"),
    NAME("identity"),
};

typedef struct envelope {
    const char *description;
    srl_envelope_names carrier; /* This member holds the row. */
    srl_envelope_names others;
    const char *counter;  /* This member is named like a key, but numbers the messages. */
    bool may_lack_row;    /* Its names are so unusual that the carrier may hold anything. */
    bool may_carry_text;  /* The carrier may hold the row as a string. */
    bool has_two_members; /* Its names are so usual that there must be no others. */
    bool is_change_event;
} envelope;

#define DEBEZIUM .description = "a Debezium envelope", .is_change_event = true

/* The first envelope that matches decides. */
static const envelope envelopes[] = {
    {"a Canal message", DATA, TYPE | IS_DDL, .counter = "id", .may_lack_row = true,
     .is_change_event = true},
    {"a Maxwell message", DATA, .others = DATABASE | TABLE | TYPE, .is_change_event = true},
    {DEBEZIUM, .carrier = AFTER, .others = OP | SOURCE},
    {DEBEZIUM, .carrier = AFTER, .others = OP | BEFORE},
    {DEBEZIUM, .carrier = BEFORE, .others = OP | SOURCE},
    {DEBEZIUM, .carrier = BEFORE, .others = OP | AFTER},
    {"Kafka Connect's schema and payload", PAYLOAD, SCHEMA, .has_two_members = true,
     .is_change_event = true},
    {"a GoldenGate message", AFTER, .others = OP_TYPE | OP_TS},
    {"a GoldenGate message", BEFORE, .others = OP_TYPE | OP_TS},
    {"an AWS DMS message", DATA, METADATA, .has_two_members = true},
    {"a MongoDB change event", FULL_DOCUMENT, .others = OPERATION_TYPE | DOCUMENT_KEY},
    {"a MongoDB change event", DOCUMENT_KEY, .others = OPERATION_TYPE},
    {"a wal2json message", COLUMNS, .others = ACTION | SCHEMA | TABLE},
    {"a wal2json message", IDENTITY, .others = ACTION | SCHEMA | TABLE},
    {"a CloudEvent", DATA, .others = SPEC_VERSION | SOURCE | TYPE, .may_carry_text = true},
};

srl_envelope_names srl_envelope_name(srl_span name)
{
    for (size_t i = 0; i < SRL_COUNT(spellings); i++) {
        if (srl_span_equals(name, spellings[i])) {
            return (srl_envelope_names)1 << i;
        }
    }
    return 0;
}

static bool is_field(const srl_layout *layout, srl_span name)
{
    return srl_index_find(&layout->index, name, &(size_t){0});
}

srl_envelope_names srl_envelope_column_names(const srl_layout *layout)
{
    srl_envelope_names names = 0;
    for (size_t i = 0; i < SRL_COUNT(spellings); i++) {
        names |= (srl_envelope_names)is_field(layout, spellings[i]) << i;
    }
    return names;
}

static bool has_names(const envelope *kind, srl_envelope_names present, srl_envelope_names unknown)
{
    srl_envelope_names wanted = kind->carrier | kind->others;
    return (wanted & ~present) == 0 && (wanted & unknown) != 0;
}

bool srl_may_be_envelope(srl_envelope_names possible, srl_envelope_names unknown)
{
    for (size_t i = 0; unknown != 0 && i < SRL_COUNT(envelopes); i++) {
        if (has_names(&envelopes[i], possible, unknown)) {
            return true;
        }
    }
    return false;
}

void srl_member_content_add(srl_member_content *content, const srl_layout *layout, srl_span name,
                            srl_span inner_name)
{
    content->has_column |= is_field(layout, inner_name);
    content->has_own_name |= srl_span_equals(inner_name, name);
}

srl_member_content srl_member_content_of_json(const srl_layout *layout, srl_span name,
                                              srl_span json)
{
    json = srl_span_trim(json);
    if (json.size > 0 && json.data[0] == '[') {
        json = srl_span_trim((srl_span){json.data + 1, json.size - 1});
    }
    srl_json_reader reader = srl_json_read(json);
    srl_member_content content = {.is_object = srl_json_enter(&reader, '{')};
    for (srl_json_token key, value; content.is_object && srl_json_next(&reader, &key, &value);) {
        srl_member_content_add(&content, layout, name,
                               (srl_span){key.text.data + 1, key.text.size - 2});
    }
    return content;
}

void srl_outline_add(srl_outline *outline, srl_span name, srl_member_content content)
{
    if (srl_span_is_nocase(name, SRL_OP_NAME)) {
        return;
    }
    srl_envelope_names bit = srl_envelope_name(name);
    outline->count++;
    outline->names |= bit;
    outline->objects |= content.is_object ? bit : 0;
    outline->own_names |= content.has_own_name ? bit : 0;
    if (is_field(outline->layout, name) || srl_span_is_nocase(name, SRL_JSON_NULL_NAME)) {
        return;
    }
    outline->unknown_names |= bit;
    if (outline->unknown_count++ == 0) {
        outline->first_unknown = srl_excerpt_of(name);
    }
    if (content.has_column && outline->row_holder.text[0] == '\0') {
        outline->row_holder = srl_excerpt_of(name);
    }
}

srload_status srl_outline_add_json(srl_outline *outline, srl_span object, srload_error **err)
{
    srl_outline whole = *outline;
    srl_buf scratch = {0};
    srl_json_reader reader = srl_json_read_row(object);
    for (srl_json_token key, value; srl_json_next(&reader, &key, &value);) {
        srl_span name = srl_json_string(&key, &scratch);
        srl_outline_add(&whole, name, srl_member_content_of_json(whole.layout, name, value.text));
    }
    bool has_failed = scratch.failed;
    srl_buf_free(&scratch);
    if (srl_json_finish(&reader, NULL) == SRLOAD_OK) {
        *outline = whole;
    }
    return has_failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

static const envelope *find_envelope(const srl_outline *outline)
{
    for (const envelope *kind = envelopes; kind < envelopes + SRL_COUNT(envelopes); kind++) {
        srl_envelope_names carriers =
            outline->objects | (kind->may_carry_text ? outline->unknown_names : 0);
        if (has_names(kind, outline->names, outline->names) &&
            (kind->may_lack_row || (carriers & kind->carrier) != 0) &&
            (!kind->has_two_members || outline->count == 2)) {
            return kind;
        }
    }
    return NULL;
}

/* A table may be a log of such messages, and a store that keeps every field may relay them. */
static bool is_meant_to_be_stored(const srl_outline *outline, const envelope *kind)
{
    const srl_layout *layout = outline->layout;
    size_t place;
    if (!has_names(kind, outline->names, outline->unknown_names)) {
        return true;
    }
    if (outline->keeps_unknown) {
        return kind->counter == NULL ||
               !srl_index_find(&layout->index, srl_span_of(kind->counter), &place) ||
               !layout->fields[place].is_key;
    }
    if ((outline->unknown_names & kind->carrier) != 0) {
        return !kind->has_two_members && (outline->unknown_names & kind->others) == 0 &&
               outline->row_holder.text[0] == '\0';
    }
    /* The carrier is a column, so a row inside it would have a member of that name too. */
    return (outline->objects & ~outline->own_names & kind->carrier) != 0;
}

static srload_status refuse_envelope(const srl_outline *outline, const envelope *kind,
                                     srload_error **err)
{
    const char *carrier = spellings[__builtin_ctz(kind->carrier)].data;
    if (outline->is_event && kind->is_change_event) {
        return srl_refuse(err, "not_a_row",
                          "this resembles %s, but its members differ from those that the tool "
                          "writes; give the message unchanged, or what it has in `%s`",
                          kind->description, carrier);
    }
    return srl_refuse(
        err, "not_a_row", "this seems to be %s, and not a row; %s what it has in `%s`",
        kind->description,
        kind->is_change_event ? "use append_debezium or srload consume --debezium, or give"
                              : "give",
        carrier);
}

srload_status srl_outline_check(const srl_outline *outline, srload_error **err)
{
    const srl_layout *layout = outline->layout;
    const envelope *kind = find_envelope(outline);
    if (kind != NULL && !is_meant_to_be_stored(outline, kind)) {
        return refuse_envelope(outline, kind, err);
    }
    if (outline->keeps_unknown || outline->count == 0 || outline->unknown_count < outline->count) {
        return SRLOAD_OK;
    }
    if (outline->row_holder.text[0] != '\0') {
        return srl_refuse(err, "not_a_row",
                          "none of its fields is a column, and the row seems to be inside `%s`; "
                          "give that instead",
                          outline->row_holder.text);
    }
    if (!layout->options.ignore_unknown_fields) {
        return SRLOAD_OK; /* The caller refuses the first field by name. */
    }
    return srl_refuse(err, "not_a_row",
                      "none of its fields is a column, so it seems to be meant for another table; "
                      "it starts with `%s`, and the sink's columns with `%s`",
                      outline->first_unknown.text, layout->fields[0].name.data);
}
