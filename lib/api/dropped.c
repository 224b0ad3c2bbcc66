#include "api/dropped.h"

#include <inttypes.h>

#include "api/sink.h"
#include "base/alloc.h"
#include "base/text/text.h"

enum {
    NAMES_MAX = 1000, /* A stream of ever new names must not fill memory. */
    NAME_BYTES_MAX = 256,
    INTERVAL_MS = 1000,
    STALE_MS = 2000,
    PATIENCE_MS = 2000,
};

typedef struct srl_dropped_name {
    char *text;
    uint64_t after_number; /* It is not dropped until a check after this one has passed. */
    bool is_reported;
    uint64_t blind_count; /* Of its values that were dropped while the table could not be read. */
} srl_dropped_name;

/* Long names that start alike count as one. */
static srl_span key_of(srl_span name)
{
    return (srl_span){name.data, SRL_MIN(name.size, NAME_BYTES_MAX)};
}

static srl_dropped_name *find(const srl_dropped *dropped, srl_span name)
{
    const srl_keymap_value *place = srl_keymap_find(&dropped->index, key_of(name));
    return place != NULL ? &dropped->names[place->index] : NULL;
}

/* NULL without memory. */
static srl_dropped_name *add(srl_dropped *dropped, srl_span name)
{
    srl_span key = key_of(name);
    srl_dropped_name *added = srl_push(&dropped->names, &dropped->name_count, sizeof *added);
    if (added == NULL) {
        return NULL;
    }
    *added = (srl_dropped_name){.text = srl_strndup(key.data, key.size)};
    srl_keymap_value *place = added->text != NULL ? srl_keymap_add(&dropped->index, key) : NULL;
    if (place == NULL) {
        srl_free(added->text);
        dropped->name_count--;
        return NULL;
    }
    place->index = dropped->name_count - 1;
    return added;
}

/* A sink that lists its columns drops every other field, whatever the table has. */
static bool may_gain_columns(const srload_sink *sink)
{
    const srl_row_options *options = &sink->shapes.first->layout.options;
    return sink->tables.table != NULL && options->schema == NULL && options->columns == NULL;
}

/* The table has gained a column that takes values, although the sink could not follow it. */
static bool is_new_column(const srload_sink *sink, srl_span name)
{
    const srl_schema *table = &sink->tables.table->schema;
    size_t place;
    return sink->tables.has_changed && srl_index_find(&table->index, name, &place) &&
           table->columns[place].generated_from == NULL &&
           !srl_index_find(&sink->shapes.first->layout.schema.index, name, &place);
}

/* The check gets a thread of its own, so that an append does not wait behind a slow load. */
static void ask_for_check(srload_sink *sink, int64_t at_ms)
{
    srl_delivery_allow_extra_worker(&sink->delivery);
    srl_table_cache_request_check(&sink->tables, at_ms);
}

/* Starts a wait for the names that were dropped before, where the last check no longer serves. */
static void renew(srload_sink *sink, int64_t now_ms)
{
    srl_dropped *dropped = &sink->dropped;
    bool was_idle = srl_buffer_filling(sink->buffer) == NULL &&
                    srl_buffer_first(sink->buffer) == NULL &&
                    dropped->idle_sequence != srl_buffer_last_sequence(sink->buffer) + 1;
    if (was_idle || (!dropped->awaits_check && now_ms - sink->tables.passed_ms > STALE_MS)) {
        dropped->idle_sequence =
            was_idle ? srl_buffer_last_sequence(sink->buffer) + 1 : dropped->idle_sequence;
        dropped->awaits_check = true;
        dropped->after_number = sink->tables.begun_count;
        dropped->patient_until_ms = now_ms + PATIENCE_MS;
        ask_for_check(sink, 0);
    }
}

/* Sets `*is_unchecked` where no check has begun and passed since the name first came. */
static srload_status admit_name(srload_sink *sink, srl_span name, bool needs_check,
                                bool *is_unchecked, srload_error **err)
{
    srl_dropped *dropped = &sink->dropped;
    srl_dropped_name *known = find(dropped, name);
    if (known == NULL && dropped->name_count == NAMES_MAX) {
        /* It cannot be remembered, so it waits whenever the last check is stale. */
        *is_unchecked |= dropped->awaits_check;
        return SRLOAD_OK;
    }
    if (known == NULL) {
        if ((known = add(dropped, name)) == NULL) {
            return srl_fail_nomem(err);
        }
        known->after_number = sink->tables.begun_count;
        if (needs_check) {
            ask_for_check(sink, 0);
        }
    }
    *is_unchecked |= !known->is_reported && sink->tables.passed.number <= known->after_number;
    return SRLOAD_OK;
}

srload_status srl_dropped_admit(srload_sink *sink, srl_field_names names, srload_error **err)
{
    srl_dropped *dropped = &sink->dropped;
    bool may_gain = may_gain_columns(sink);
    int64_t now_ms = srl_now_ms();
    bool needs_check = may_gain && now_ms >= srl_table_cache_next_check_ms(&sink->tables);
    if (needs_check) {
        renew(sink, now_ms);
    } else {
        dropped->awaits_check = false;
    }
    bool is_unchecked = false;
    for (size_t i = 0; i < names.count; i++) {
        if (may_gain && is_new_column(sink, names.items[i])) {
            return srl_refuse(err, "unknown_field",
                              "the table has gained the column `%s`, which this sink cannot fill; "
                              "open a new sink",
                              srl_excerpt_of(names.items[i]).text);
        }
        SRL_TRY(admit_name(sink, names.items[i], needs_check, &is_unchecked, err));
    }
    if (!needs_check || (!is_unchecked && !dropped->awaits_check)) {
        return SRLOAD_OK;
    }
    if (!sink->tables.is_running) {
        srl_table_cache_request_check_soon(&sink->tables);
    }
    /* A spool must go on taking rows through an outage, and these names had no column before it. */
    return is_unchecked || now_ms < dropped->patient_until_ms ? SRLOAD_ERR_TIMEOUT : SRLOAD_OK;
}

srload_status srl_dropped_wait(srload_sink *sink, int64_t deadline_ms, srload_error **err)
{
    int64_t now_ms = srl_now_ms();
    if (now_ms >= deadline_ms || srl_thread_is_interrupted()) {
        const srload_error *last = sink->tables.last_error;
        return srl_fail(err, SRLOAD_ERR_FULL, "table_unread",
                        "a field has no column, and the table could not be checked for one within "
                        "append_timeout_ms; append the row again, or set the option columns%s%s",
                        last != NULL ? "; the last error was: " : "", srload_error_message(last));
    }
    int64_t until_ms = sink->dropped.patient_until_ms;
    until_ms = until_ms >= now_ms ? until_ms : now_ms + INTERVAL_MS;
    srl_monitor_wait_interruptibly(&sink->monitor, SRL_MIN(until_ms, deadline_ms));
    return SRLOAD_OK;
}

static void note_name(srl_dropped *dropped, srl_span name, uint64_t row_count,
                      srload_error **warnings)
{
    srl_dropped_name *known = find(dropped, name);
    if (known == NULL) {
        if (!dropped->has_told_of_limit) {
            srl_warn(warnings, srl_error_new("ignored_field",
                                             "fields of over %d names are ignored; the rest are "
                                             "only counted, in values_ignored",
                                             NAMES_MAX));
        }
        dropped->has_told_of_limit = true;
        return;
    }
    if (!known->is_reported) {
        known->is_reported = true;
        dropped->reported_count++;
        srl_warn(warnings,
                 srl_error_new("ignored_field",
                               "the field \"%s\" is ignored, since the sink has no such column",
                               srl_excerpt_of(name).text));
    } else if (dropped->awaits_check) {
        known->blind_count += row_count;
        dropped->is_blind = true;
    }
}

void srl_dropped_count(srload_sink *sink, srl_field_names names, uint64_t row_count)
{
    srl_dropped *dropped = &sink->dropped;
    sink->reporter.counters.values_ignored += names.count * row_count;
    if (dropped->filling_sequence != srl_buffer_last_sequence(sink->buffer) &&
        may_gain_columns(sink)) {
        dropped->filling_sequence = srl_buffer_last_sequence(sink->buffer);
        ask_for_check(sink, sink->tables.passed_ms + INTERVAL_MS);
    }
    srload_error *warnings = NULL;
    bool may_have_news = dropped->awaits_check || dropped->reported_count < dropped->name_count ||
                         (dropped->name_count == NAMES_MAX && !dropped->has_told_of_limit);
    for (size_t i = 0; may_have_news && i < names.count; i++) {
        note_name(dropped, names.items[i], row_count, &warnings);
    }
    if (warnings != NULL) {
        srl_monitor_unlock(&sink->monitor);
        srl_report_warnings(&sink->reporter, warnings);
        srl_monitor_lock(&sink->monitor);
    }
}

static srload_error *find_losses(srload_sink *sink)
{
    srl_dropped *dropped = &sink->dropped;
    srload_error *losses = NULL;
    for (size_t i = 0; i < dropped->name_count; i++) {
        srl_dropped_name *name = &dropped->names[i];
        if (name->blind_count > 0 && is_new_column(sink, srl_span_of(name->text))) {
            if (losses == NULL) {
                losses = srl_error_new("table_changed",
                                       "fields were ignored while the table could not be read, and "
                                       "it has gained their columns; their rows load without them");
            }
            srl_error_suffix(&losses, "; %" PRIu64 " of `%s`", name->blind_count, name->text);
        }
        name->blind_count = 0;
    }
    dropped->is_blind = false;
    return losses;
}

srload_error *srl_dropped_follow_check(srload_sink *sink, bool has_passed)
{
    srl_dropped *dropped = &sink->dropped;
    if (srl_buffer_filling(sink->buffer) != NULL &&
        srl_buffer_filling(sink->buffer)->sequence == dropped->filling_sequence) {
        srl_table_cache_request_check(&sink->tables, srl_deadline_after(INTERVAL_MS));
    }
    if (dropped->awaits_check && sink->tables.begun_count > dropped->after_number) {
        dropped->awaits_check = !has_passed;
        dropped->patient_until_ms = 0;
    }
    return has_passed && dropped->is_blind ? find_losses(sink) : NULL;
}

void srl_dropped_free(srl_dropped *dropped)
{
    for (size_t i = 0; i < dropped->name_count; i++) {
        srl_free(dropped->names[i].text);
    }
    srl_free(dropped->names);
    srl_keymap_free(&dropped->index);
}
