#include "input/cdc/change.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "input/cdc/array.h"
#include "input/cdc/shape.h"
#include "input/cdc/value.h"

srload_status srl_cdc_change_init(srl_cdc_change *change, const srl_layout *layout,
                                  const srload_config *config, srload_error **err)
{
    change->layout = layout;
    for (size_t i = 0; i < layout->count; i++) {
        change->has_date_field |= layout->fields[i].type->kind == SRL_DATE;
    }
    change->values = srl_alloc(layout->count, sizeof *change->values);
    change->old_key = srl_alloc(layout->count, sizeof *change->old_key);
    change->hints = srl_alloc(layout->count, sizeof *change->hints);
    change->arrays = srl_alloc(layout->count, sizeof *change->arrays);
    change->history = srl_alloc(1, srl_cdc_history_size(layout));
    return change->values != NULL && change->old_key != NULL && change->hints != NULL &&
                   change->arrays != NULL && change->history != NULL
               ? srl_cdc_read_hints(layout, config, change->hints, err)
               : srl_fail_nomem(err);
}

void srl_cdc_change_free(srl_cdc_change *change)
{
    for (size_t i = 0; change->arrays != NULL && i < change->layout->count; i++) {
        srl_buf_free(&change->arrays[i]);
    }
    srl_free(change->arrays);
    srl_free(change->values);
    srl_free(change->old_key);
    srl_free(change->hints);
    srl_free(change->history);
    srl_cdc_event_free(&change->event);
    srl_cdc_event_free(&change->key);
    srl_buf_free(&change->dropped);
    srl_buf_free(&change->strings);
    srl_buf_free(&change->key_bytes[0]);
    srl_buf_free(&change->key_bytes[1]);
}

size_t srl_cdc_change_bytes(const srl_cdc_change *change)
{
    size_t bytes = 0;
    for (size_t i = 0; change->arrays != NULL && i < change->layout->count; i++) {
        bytes += change->arrays[i].capacity;
    }
    return bytes + srl_cdc_event_bytes(&change->event) + srl_cdc_event_bytes(&change->key) +
           change->dropped.capacity + change->strings.capacity + change->key_bytes[0].capacity +
           change->key_bytes[1].capacity;
}

/* Returns the first key column that has no value, or NULL. */
static const srl_field *find_missing_key(const srl_layout *layout, const srload_value *values)
{
    for (size_t i = 0; i < layout->count; i++) {
        if (layout->fields[i].is_key && values[i].kind <= SRLOAD_KIND_ABSENT) {
            return &layout->fields[i];
        }
    }
    return NULL;
}

static bool has_isostring_date(const srl_layout *layout, const srl_cdc_members *members)
{
    const size_t size = strlen("\"1970-01-01Z\"");
    for (size_t i = 0; i < members->count; i++) {
        const srl_cdc_member *member = &members->items[i];
        if (member->value.text.size == size && member->value.text.data[size - 2] == 'Z' &&
            member->field_index != SIZE_MAX &&
            layout->fields[member->field_index].type->kind == SRL_DATE) {
            return true;
        }
    }
    return false;
}

static const srl_cdc_encoding *encoding_of(const srl_cdc_change *change, const srl_cdc_image *image,
                                           size_t index)
{
    const srl_cdc_encoding *hint = &change->hints[index];
    const srl_cdc_encoding *named = image->named != NULL ? &image->named[index] : hint;
    return named->kind == SRL_CDC_UNKNOWN ||
                   (named->yields_to_hint && hint->kind != SRL_CDC_UNKNOWN)
               ? hint
               : named;
}

static srload_status convert_image(srl_cdc_change *change, const srl_cdc_image *image,
                                   bool is_whole, srload_value *values, srload_error **err)
{
    const srl_layout *layout = change->layout;
    for (size_t i = 0; i < layout->count; i++) {
        values[i] = srload_absent();
    }
    change->history->is_isostring |=
        change->has_date_field && has_isostring_date(layout, image->members);
    srl_cdc_conversion how = {.rules = &layout->rules,
                              .strings = &change->strings,
                              .zone = image->zone,
                              .is_isostring = change->history->is_isostring,
                              .lacks_json_null = layout->dialect->lacks_json_null};
    for (size_t i = 0; i < image->members->count; i++) {
        const srl_cdc_member *member = &image->members->items[i];
        size_t index = member->field_index;
        if (index == SIZE_MAX && is_whole && member->role < SRL_ROLE_DELETED_MARKER) {
            srl_span name = srl_buf_span(&member->name);
            srl_buf_put(&change->dropped, &name, sizeof name);
        }
        if (index == SIZE_MAX || (!is_whole && !layout->fields[index].is_key)) {
            continue;
        }
        how.type = layout->fields[index].type;
        how.encoding = *encoding_of(change, image, index);
        how.evidence = &change->history->evidence[index];
        srload_value *value = &values[index];
        srload_status status =
            value->kind != SRLOAD_KIND_ABSENT
                ? srl_refuse(err, "bad_event", "the row has two fields for it")
            : member->value.kind == SRL_JSON_ARRAY && !layout->fields[index].is_key
                ? srl_cdc_convert_array(&how, &member->value, &change->arrays[index], value, err)
                : srl_cdc_convert(&how, &member->value, value, err);
        if (status != SRLOAD_OK) {
            srl_error_blame(err, layout->fields[index].name.data);
            return status;
        }
    }
    return change->dropped.failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

/*
 * An upsert replaces the whole row, so a missing value becomes NULL. In a NOT NULL column it stays
 * absent, and gets the DEFAULT.
 */
static void fill_gaps(const srl_layout *layout, srload_value *values)
{
    for (size_t i = 0; i < layout->count; i++) {
        if (values[i].kind == SRLOAD_KIND_ABSENT && !layout->fields[i].refuses_null) {
            values[i] = srload_null();
        }
    }
}

static srload_status read_old_key(srl_cdc_change *change, srload_error **err)
{
    const srl_layout *layout = change->layout;
    srl_buf *keys = change->key_bytes;
    SRL_TRY(convert_image(change, &change->event.earlier, false, change->old_key, err));
    for (size_t i = 0; i < layout->count && change->event.earlier.has_only_changes; i++) {
        if (layout->fields[i].is_key && change->old_key[i].kind == SRLOAD_KIND_ABSENT) {
            change->old_key[i] = change->values[i];
        }
    }

    /* A key that fails its check counts as moved, and is refused when it is encoded. */
    change->moves_key = find_missing_key(layout, change->old_key) == NULL &&
                        !(srl_spell_key(layout, change->old_key, &keys[0]) &&
                          srl_spell_key(layout, change->values, &keys[1]) &&
                          srl_span_equals(srl_buf_span(&keys[0]), srl_buf_span(&keys[1])));
    return keys[0].failed || keys[1].failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

/* After an envelope or a marked row, a tombstone only repeats a delete that has been applied. */
static srload_status skip_tombstone(srl_cdc_change *change, srload_error **err)
{
    change->action = SRL_CDC_TOMBSTONE;
    return !change->history->has_unmarked_rows
               ? SRLOAD_OK
               : srl_refuse(err, "missing_key",
                            "the rows have no __deleted, so this tombstone is the only sign of a "
                            "delete, and it has no JSON key with every key column; give the "
                            "message's key, or set delete.tombstone.handling.mode=rewrite");
}

static size_t size_of(const srl_cdc_image *image)
{
    return image->members != NULL ? image->members->text.size : 0;
}

/* Converts the change that `read` has found, which is the message or its key. */
static srload_status convert_change(srl_cdc_change *change, const srl_cdc_event *read,
                                    srload_error **err)
{
    const srl_layout *layout = change->layout;
    change->action = read->action;
    change->moves_key = false;
    if (read->row.members == NULL) {
        return read == &change->key ? skip_tombstone(change, err) : SRLOAD_OK;
    }

    srl_buf_reset(&change->dropped);
    srl_buf_reset(&change->strings);
    size_t size = size_of(&read->row) + size_of(&read->earlier) + read->mysql_types.text.size;
    if (srl_buf_room(&change->strings, SRL_CDC_ROOM(size, 2 * layout->count)) == NULL) {
        return srl_fail_nomem(err);
    }
    SRL_TRY(convert_image(change, &read->row, read->action == SRL_CDC_UPSERT, change->values, err));
    const srl_field *missing = find_missing_key(layout, change->values);
    if (missing != NULL && read == &change->key) {
        return skip_tombstone(change, err);
    }
    if (missing != NULL) {
        srload_status status =
            srl_refuse(err, "missing_key", "the event has no value for this key");
        srl_error_blame(err, missing->name.data);
        return status;
    }
    if (read == &change->event) {
        change->history->has_unmarked_rows = read->is_unmarked;
    }
    if (!layout->options.partial_update || read->row.lacks_only_nulls) {
        fill_gaps(layout, change->values);
    }
    return read->earlier.members != NULL ? read_old_key(change, err) : SRLOAD_OK;
}

srload_status srl_cdc_change_read(srl_cdc_change *change, srl_span key, srl_span event,
                                  srload_error **err)
{
    const srl_layout *layout = change->layout;
    srl_cdc_event *read = &change->event;
    SRL_TRY(srl_cdc_event_read(read, layout, key, event, err));
    if (read->action == SRL_CDC_TOMBSTONE) {
        read = &change->key;
        SRL_TRY(srl_cdc_key_read(read, layout, key, err));
        /* A flattened document's key has its bare _id, which must not be read as JSON. */
        if (!change->history->has_unmarked_rows) {
            SRL_TRY(srl_cdc_mongodb_read_key(read, layout, err));
        }
    } else if (read->shape->mixes_tables && read->row.members != NULL) {
        SRL_TRY(srl_cdc_check_source_table(&change->history->source_table, layout, change->table,
                                           &read->top, read->row.members, err));
    }
    return convert_change(change, read, err);
}

srload_status srl_cdc_change_read_next(srl_cdc_change *change, const srl_cdc_rest *rest,
                                       srload_error **err)
{
    SRL_TRY(srl_cdc_event_read_next(&change->event, change->layout, rest, err));
    return convert_change(change, &change->event, err);
}
