#include "input/cdc/members.h"

#include "base/alloc.h"
#include "base/text/text.h"

enum {
    MEMBERS_MAX = 2 * SRL_COLUMNS_MAX
};

static srl_cdc_role role_of(srl_span name)
{
    static const char *const names[] = {[SRL_ROLE_SCHEMA] = "schema",
                                        [SRL_ROLE_PAYLOAD] = "payload",
                                        [SRL_ROLE_OP] = "op",
                                        [SRL_ROLE_SOURCE] = "source",
                                        [SRL_ROLE_BEFORE] = "before",
                                        [SRL_ROLE_AFTER] = "after",
                                        [SRL_ROLE_TS_MS] = "ts_ms",
                                        [SRL_ROLE_DDL] = "ddl",
                                        [SRL_ROLE_STATUS] = "status",
                                        [SRL_ROLE_EVENT_COUNT] = "event_count",
                                        [SRL_ROLE_DATA_COLLECTIONS] = "data_collections",
                                        [SRL_ROLE_DATA] = "data",
                                        [SRL_ROLE_OLD] = "old",
                                        [SRL_ROLE_TYPE] = "type",
                                        [SRL_ROLE_DATABASE] = "database",
                                        [SRL_ROLE_TABLE] = "table",
                                        [SRL_ROLE_SQL] = "sql",
                                        [SRL_ROLE_IS_DDL] = "isDdl",
                                        [SRL_ROLE_MYSQL_TYPE] = "mysqlType"};
    for (srl_cdc_role role = SRL_ROLE_SCHEMA; role < SRL_COUNT(names); role++) {
        if (srl_span_equals(name, srl_span_of(names[role]))) {
            return role;
        }
    }
    /* These match in any letter case, because to miss one would turn a delete into an upsert. */
    return srl_span_is_nocase(name, "__deleted")   ? SRL_ROLE_DELETED_MARKER
           : srl_span_is_nocase(name, SRL_OP_NAME) ? SRL_ROLE_OP_MARKER
                                                   : SRL_ROLE_NONE;
}

static srload_status grow(srl_cdc_members *members, srload_error **err)
{
    if (members->count == MEMBERS_MAX) {
        return srl_refuse(err, "bad_event", "an object has more than %d members", MEMBERS_MAX);
    }
    size_t capacity = SRL_MIN(2 * members->capacity + 16, MEMBERS_MAX);
    srl_cdc_member *items = srl_realloc(members->items, capacity * sizeof *items);
    if (items == NULL) {
        return srl_fail_nomem(err);
    }
    memset(items + members->capacity, 0, (capacity - members->capacity) * sizeof *items);
    members->items = items;
    members->capacity = capacity;
    return SRLOAD_OK;
}

SRL_RARE static srload_status remember_member(srl_cdc_members *members, const srl_layout *layout,
                                              const char *prefix, const srl_json_token *key,
                                              const srl_json_token *value, srload_error **err)
{
    if (members->count == members->capacity) {
        SRL_TRY(grow(members, err));
    }
    srl_cdc_member *member = &members->items[members->count];
    srl_buf_reset(&member->prefix);
    srl_buf_reset(&member->name);
    srl_span name = srl_json_string(key, &member->name);
    if (!key->has_escapes) {
        srl_buf_put_span(&member->name, name);
    }
    if (member->name.failed) {
        return srl_fail_nomem(err);
    }
    size_t prefix_size = (size_t)(value->text.data - prefix);
    srl_buf_put(&member->prefix, prefix, prefix_size <= SRL_NAME_MAX_BYTES ? prefix_size : 0);
    if (!srl_index_find(&layout->index, name, &member->field_index)) {
        member->field_index = SIZE_MAX;
    }
    member->role = role_of(name);
    member->envelope_name = srl_envelope_name(name);
    member->value = *value;
    return SRLOAD_OK;
}

/* A prefix is too short to be worth a call of memcmp(). */
static bool starts_with(const char *text, const srl_buf *prefix)
{
    enum {
        WORD_BYTES = 8
    };
    if (prefix->size < WORD_BYTES) {
        return prefix->size > 0 && memcmp(text, prefix->data, prefix->size) == 0;
    }
    size_t last = prefix->size - WORD_BYTES;
    bool is_same = memcmp(text + last, prefix->data + last, WORD_BYTES) == 0;
    for (size_t at = 0; at < last; at += WORD_BYTES) {
        is_same &= memcmp(text + at, prefix->data + at, WORD_BYTES) == 0;
    }
    return is_same;
}

static bool has_known_prefix(const srl_cdc_members *members, const srl_json_reader *reader)
{
    if (members->count == members->capacity) {
        return false;
    }
    const srl_buf *prefix = &members->items[members->count].prefix;
    return prefix->size <= (size_t)(reader->end - reader->at) && starts_with(reader->at, prefix);
}

static void find_roles(srl_cdc_members *members)
{
    memset(members->by_role, 0, sizeof members->by_role);
    members->repeats_role = members->may_have_shape = false;
    for (size_t i = 0; i < members->count; i++) {
        const srl_cdc_member *member = &members->items[i];
        if (member->role != SRL_ROLE_NONE) {
            members->repeats_role |= members->by_role[member->role] != NULL;
            members->may_have_shape |= member->role < SRL_ROLE_DELETED_MARKER;
            members->by_role[member->role] = &member->value;
        }
    }
}

srload_status srl_cdc_members_read(srl_cdc_members *members, const srl_layout *layout,
                                   srl_span object, srload_error **err)
{
    srl_json_reader reader = srl_json_read_row(object);
    members->text = object;
    for (members->count = 0; reader.problem == NULL; members->count++) {
        const char *prefix = reader.at;
        srl_json_token key;
        srl_json_token value;
        if (has_known_prefix(members, &reader)) {
            srl_cdc_member *member = &members->items[members->count];
            srl_json_value_after(&reader, member->prefix.size, &member->value);
        } else if (srl_json_next(&reader, &key, &value)) {
            SRL_TRY(remember_member(members, layout, prefix, &key, &value, err));
        } else {
            break;
        }
    }
    find_roles(members);
    return srl_json_finish(&reader, err);
}

size_t srl_cdc_members_bytes(const srl_cdc_members *members)
{
    size_t bytes = members->capacity * sizeof *members->items;
    for (size_t i = 0; i < members->capacity; i++) {
        bytes += members->items[i].name.capacity + members->items[i].prefix.capacity;
    }
    return bytes;
}

void srl_cdc_members_free(srl_cdc_members *members)
{
    for (size_t i = 0; i < members->capacity; i++) {
        srl_buf_free(&members->items[i].name);
        srl_buf_free(&members->items[i].prefix);
    }
    srl_free(members->items);
}
