#include "append/dropped_fields.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text/text.h"

enum {
    NAMES_MAX = 1000, /* A stream of ever new names must not fill memory. */
    NAME_BYTES_MAX = 256,
    INTERVAL_MS = 1000, /* The table is checked this often while fields are being dropped. */
    STALE_MS = 2000,    /* After this long a check no longer allows a drop. */
    KNOWN_NAME_WAIT_MS = 2000,
};

typedef struct srl_dropped_name {
    char *text;
    uint64_t after_number; /* It is not dropped until a check after this one has passed. */
    bool is_reported;
    uint64_t unchecked_count; /* This counts values dropped while the table was unreadable. */
} srl_dropped_name;

/* Long names that start alike count as one. */
static srl_span key_of(srl_span name)
{
    return (srl_span){name.data, SRL_MIN(name.size, NAME_BYTES_MAX)};
}

static srl_dropped_name *find(const srl_dropped_fields *dropped, srl_span name)
{
    const srl_keymap_value *entry = srl_keymap_find(&dropped->index, key_of(name));
    return entry != NULL ? &dropped->names[entry->index] : NULL;
}

/* Returns NULL without memory. */
static srl_dropped_name *add(srl_dropped_fields *dropped, srl_span name)
{
    srl_span key = key_of(name);
    srl_dropped_name *added = srl_push(&dropped->names, &dropped->name_count, sizeof *added);
    if (added == NULL) {
        return NULL;
    }
    *added = (srl_dropped_name){.text = srl_strndup(key.data, key.size)};
    srl_keymap_value *entry = added->text != NULL ? srl_keymap_add(&dropped->index, key) : NULL;
    if (entry == NULL) {
        srl_free(added->text);
        dropped->name_count--;
        return NULL;
    }
    entry->index = dropped->name_count - 1;
    return added;
}

/* A sink that lists its columns drops every other field, whatever the table has. */
static bool may_gain_columns(const srl_dropped_fields *dropped)
{
    const srl_row_options *options = &dropped->shapes->first->layout.options;
    return srl_table_cache_current(dropped->tables) != NULL && options->schema == NULL &&
           options->columns == NULL;
}

/* Whether the table has gained this column, although the shapes could not follow it. */
static bool is_new_column(const srl_dropped_fields *dropped, srl_span name)
{
    const srl_schema *table = srl_table_cache_schema(dropped->tables);
    size_t index;
    return srl_table_cache_has_changed(dropped->tables) &&
           srl_index_find(&table->index, name, &index) &&
           table->columns[index].generated_from == NULL &&
           !srl_index_find(&dropped->shapes->first->layout.schema.index, name, &index);
}

/* The check gets a thread of its own, so that an append does not wait behind a slow load. */
static void request_check(srl_dropped_fields *dropped, int64_t at_ms)
{
    srl_delivery_allow_extra_worker(dropped->delivery);
    srl_table_cache_request_check(dropped->tables, at_ms);
}

/* Makes the known names wait for a check, if the sink was idle or the last check is old. */
static void await_check_if_stale(srl_dropped_fields *dropped, int64_t now_ms)
{
    bool was_idle = srl_buffer_filling(dropped->buffer) == NULL &&
                    srl_buffer_first(dropped->buffer) == NULL &&
                    dropped->idle_sequence != srl_buffer_last_sequence(dropped->buffer) + 1;
    if (was_idle || (!dropped->awaits_check &&
                     now_ms - srl_table_cache_passed_ms(dropped->tables) > STALE_MS)) {
        dropped->idle_sequence =
            was_idle ? srl_buffer_last_sequence(dropped->buffer) + 1 : dropped->idle_sequence;
        dropped->awaits_check = true;
        dropped->after_number = srl_table_cache_last_begun(dropped->tables);
        dropped->wait_until_ms = now_ms + KNOWN_NAME_WAIT_MS;
        request_check(dropped, 0);
    }
}

/* Sets `*is_unchecked` where no check has begun and passed since the name first came. */
static srload_status admit_name(srl_dropped_fields *dropped, srl_span name, bool needs_check,
                                bool *is_unchecked, srload_error **err)
{
    srl_dropped_name *known = find(dropped, name);
    if (known == NULL && dropped->name_count == NAMES_MAX) {
        /* The name cannot be remembered, so it waits whenever the last check is stale. */
        *is_unchecked |= dropped->awaits_check;
        return SRLOAD_OK;
    }
    if (known == NULL) {
        if ((known = add(dropped, name)) == NULL) {
            return srl_fail_nomem(err);
        }
        known->after_number = srl_table_cache_last_begun(dropped->tables);
        if (needs_check) {
            request_check(dropped, 0);
        }
    }
    *is_unchecked |= !known->is_reported &&
                     !srl_table_cache_has_passed_after(dropped->tables, known->after_number);
    return SRLOAD_OK;
}

srload_status srl_dropped_fields_admit(srl_dropped_fields *dropped, srl_field_names names,
                                       srload_error **err)
{
    bool may_gain = may_gain_columns(dropped);
    int64_t now_ms = srl_now_ms();
    bool needs_check = may_gain && now_ms >= srl_table_cache_next_check_ms(dropped->tables);
    if (needs_check) {
        await_check_if_stale(dropped, now_ms);
    } else {
        dropped->awaits_check = false;
    }
    bool is_unchecked = false;
    for (size_t i = 0; i < names.count; i++) {
        if (may_gain && is_new_column(dropped, names.items[i])) {
            return srl_refuse(err, "unknown_field",
                              "the table has gained the column `%s`, which this sink cannot fill; "
                              "open a new sink",
                              srl_excerpt_of(names.items[i]).text);
        }
        SRL_TRY(admit_name(dropped, names.items[i], needs_check, &is_unchecked, err));
    }
    if (!needs_check || (!is_unchecked && !dropped->awaits_check)) {
        return SRLOAD_OK;
    }
    if (!srl_table_cache_is_checking(dropped->tables)) {
        srl_table_cache_request_check_soon(dropped->tables);
    }
    /* Known names do not wait for long, since a spool must go on taking rows through an outage. */
    return is_unchecked || now_ms < dropped->wait_until_ms ? SRLOAD_ERR_TIMEOUT : SRLOAD_OK;
}

srload_status srl_dropped_fields_wait(srl_dropped_fields *dropped, int64_t deadline_ms,
                                      srload_error **err)
{
    int64_t now_ms = srl_now_ms();
    if (now_ms >= deadline_ms || srl_thread_is_interrupted()) {
        const srload_error *last = srl_table_cache_last_error(dropped->tables);
        *err = srl_error_new(
            "table_unread",
            "a field has no column, and the table could not be checked for one within "
            "append_timeout_ms; append the row again, or set the option columns%s%s",
            last != NULL ? "; the last error was: " : "", srload_error_message(last));
        return srl_error_is_nomem(*err) ? SRLOAD_ERR_NOMEM : SRLOAD_ERR_FULL;
    }
    int64_t until_ms = dropped->wait_until_ms;
    until_ms = until_ms >= now_ms ? until_ms : now_ms + INTERVAL_MS;
    srl_monitor_wait_interruptibly(dropped->reporter->monitor, SRL_MIN(until_ms, deadline_ms));
    return SRLOAD_OK;
}

static void count_name(srl_dropped_fields *dropped, srl_span name, uint64_t row_count,
                       srload_error **warnings)
{
    srl_dropped_name *known = find(dropped, name);
    if (known == NULL) {
        if (!dropped->has_warned_of_limit) {
            srl_warn(warnings, srl_error_new("ignored_field",
                                             "fields of over %d names are ignored; the rest are "
                                             "only counted, in values_ignored",
                                             NAMES_MAX));
        }
        dropped->has_warned_of_limit = true;
        return;
    }
    if (!known->is_reported) {
        known->is_reported = true;
        dropped->reported_count++;
        srload_error *warning = srl_error_new(
            "ignored_field", "the field \"%s\" is ignored, since the sink has no such column",
            srl_excerpt_of(name).text);
        srl_error_set_column(&warning, known->text);
        srl_warn(warnings, warning);
    } else if (dropped->awaits_check) {
        known->unchecked_count += row_count;
        dropped->has_unchecked_drops = true;
    }
}

void srl_dropped_fields_count(srl_dropped_fields *dropped, srl_field_names names,
                              uint64_t row_count)
{
    srl_reporter_count(dropped->reporter, SRL_COUNTER_VALUES_IGNORED, names.count * row_count);
    if (dropped->filling_sequence != srl_buffer_last_sequence(dropped->buffer) &&
        may_gain_columns(dropped)) {
        dropped->filling_sequence = srl_buffer_last_sequence(dropped->buffer);
        request_check(dropped, srl_table_cache_passed_ms(dropped->tables) + INTERVAL_MS);
    }
    srload_error *warnings = NULL;
    bool may_have_to_warn = dropped->awaits_check ||
                            dropped->reported_count < dropped->name_count ||
                            (dropped->name_count == NAMES_MAX && !dropped->has_warned_of_limit);
    for (size_t i = 0; may_have_to_warn && i < names.count; i++) {
        count_name(dropped, names.items[i], row_count, &warnings);
    }
    if (warnings != NULL) {
        srl_monitor_unlock(dropped->reporter->monitor);
        srl_report_warnings(dropped->reporter, warnings);
        srl_monitor_lock(dropped->reporter->monitor);
    }
}

static srload_error *find_losses(srl_dropped_fields *dropped)
{
    srload_error *losses = NULL;
    for (size_t i = 0; i < dropped->name_count; i++) {
        srl_dropped_name *name = &dropped->names[i];
        if (name->unchecked_count > 0 && is_new_column(dropped, srl_span_of(name->text))) {
            if (losses == NULL) {
                losses = srl_error_new("table_changed",
                                       "fields were ignored while the table could not be read, and "
                                       "it has gained their columns; their rows load without them");
            }
            srl_error_suffix(&losses, "; %" PRIu64 " of `%s`", name->unchecked_count, name->text);
        }
        name->unchecked_count = 0;
    }
    dropped->has_unchecked_drops = false;
    return losses;
}

srload_error *srl_dropped_fields_follow_check(srl_dropped_fields *dropped, bool has_passed)
{
    if (srl_buffer_filling(dropped->buffer) != NULL &&
        srl_buffer_filling(dropped->buffer)->sequence == dropped->filling_sequence) {
        srl_table_cache_request_check(dropped->tables, srl_deadline_after(INTERVAL_MS));
    }
    if (dropped->awaits_check &&
        srl_table_cache_last_begun(dropped->tables) > dropped->after_number) {
        dropped->awaits_check = !has_passed;
        dropped->wait_until_ms = 0;
    }
    return has_passed && dropped->has_unchecked_drops ? find_losses(dropped) : NULL;
}

void srl_dropped_fields_free(srl_dropped_fields *dropped)
{
    for (size_t i = 0; i < dropped->name_count; i++) {
        srl_free(dropped->names[i].text);
    }
    srl_free(dropped->names);
    srl_keymap_free(&dropped->index);
}
