#include "stress/allocations/trial.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"

/* What the host did and was told, over all the sinks of a trial. */
typedef struct account {
    long accepted, loaded, failed, in_doubt, pending, passed_on, handed_back;
    bool was_told;
} account;

static const char *trial_name;
static account told;
static long fatal_number; /* From 1; 0 for none. */
static bool fails_for_good;
static atomic_bool is_counting;
static atomic_long allocation_count;
static _Thread_local bool is_test_code; /* The tests use jansson too. */

#define require(claim)                                                                             \
    ((claim) ? (void)0                                                                             \
             : ck_abort_msg("%s: %s is false; last error: %s", trial_name, #claim,                 \
                            srload_error_message(last_error)))

static bool should_fail(void)
{
    if (!is_counting || is_test_code) {
        return false;
    }
    long number = ++allocation_count;
    return fatal_number > 0 && (fails_for_good ? number >= fatal_number : number == fatal_number);
}

static void *allocate_for_jansson(size_t size)
{
    return should_fail() ? NULL : malloc(size);
}

void start_failing(void)
{
    is_counting = true;
}

void stop_failing(void)
{
    is_counting = false;
}

static bool has_failed(void)
{
    return fatal_number > 0 && allocation_count >= fatal_number;
}

static bool is_hopeless(void)
{
    return fails_for_good && is_counting && has_failed();
}

static srload_status leave_library(srload_status status)
{
    is_test_code = true;
    require((status == SRLOAD_OK) == (last_error == NULL));
    require(status != SRLOAD_ERR_NOMEM || has_failed());
    return status;
}

#define CALL(call) (is_test_code = false, leave_library(call))

static bool is_done(srload_status status)
{
    require(status == SRLOAD_OK || status == SRLOAD_ERR_NOMEM);
    return status == SRLOAD_OK;
}

/* For the calls that report on rows. */
static void hear(srload_status status)
{
    bool is_failure = status == SRLOAD_ERR_LOAD || status == SRLOAD_ERR_IN_DOUBT;
    told.was_told |= is_failure;
    if (!is_failure && status != SRLOAD_ERR_TIMEOUT) {
        is_done(status);
    }
}

/* NULL unless it is whole. */
static srload_config *host_configure(const char *table, const char *const *options)
{
    const char *pairs[16][2] = {
        {"url", cluster_url()},    {"database", TEST_DATABASE},      {"table", table},
        {"retry_backoff_ms", "1"}, {"batch_interval_ms", "3600000"}, {"max_in_flight", "1"}};
    int count = 6;
    for (; *options != NULL; options++, count++) {
        pairs[count][0] = text_of("%.*s", (int)strcspn(*options, "="), *options);
        pairs[count][1] = strchr(*options, '=') + 1;
    }
    srload_config *config = NULL;
    bool is_whole = is_done(CALL(srload_config_new(&config, ERR)));
    for (int i = 0; i < count && is_whole; i++) {
        is_whole = is_done(CALL(srload_config_set(config, pairs[i][0], pairs[i][1], ERR)));
    }
    if (!is_whole) {
        srload_config_free(config);
    }
    return is_whole ? config : NULL;
}

srload_sink *host_open_with(const char *table, const char *const *options)
{
    srload_config *config = host_configure(table, options);
    srload_sink *sink = NULL;
    bool is_open = config != NULL && is_done(CALL(srload_sink_open(config, &sink, ERR)));
    require(is_open == (sink != NULL));
    srload_config_free(config);
    return sink;
}

void host_write_routine_load(const char *table, const char *sample, const char *const *options)
{
    static const char *whole = ""; /* From the play in which nothing fails. */
    srload_config *config = host_configure(table, options);
    char *text = NULL;
    if (config != NULL &&
        is_done(CALL(srload_routine_load_sql(config, sample, strlen(sample), &text, ERR)))) {
        whole = fatal_number == 0 ? text_of("%s", text) : whole;
        require(strcmp(text, whole) == 0);
    }
    srload_text_free(text);
    srload_config_free(config);
}

#define APPEND(sink, call) (told.accepted += (sink) != NULL && is_done(CALL(call)))

void host_append(srload_sink *sink, int k, const char *text)
{
    APPEND(sink, append_row(sink, srload_int(k), text != NULL ? srload_cstr(text) : srload_null()));
}

void host_delete(srload_sink *sink, int k)
{
    APPEND(sink, delete_row(sink, srload_int(k), srload_null()));
}

void host_append_raw(srload_sink *sink, const char *row)
{
    APPEND(sink, append_raw(sink, row));
}

void host_append_json(srload_sink *sink, const char *object)
{
    APPEND(sink, append_json(sink, object));
}

void host_append_change(srload_sink *sink, const char *event)
{
    host_append_record(sink, "", event);
}

void host_append_record(srload_sink *sink, const char *key, const char *event)
{
    APPEND(sink,
           srload_sink_append_debezium_record(sink, key, strlen(key), event, strlen(event), ERR));
}

void host_append_doubtful_json(srload_sink *sink, const char *object)
{
    srload_status status = sink != NULL ? CALL(append_json(sink, object)) : SRLOAD_ERR_ROW;
    told.accepted += status != SRLOAD_ERR_ROW && is_done(status);
}

void host_append_rows(srload_sink *sink, const srload_value *pairs, size_t row_count)
{
    size_t taken;
    bool is_whole = is_done(CALL(srload_sink_append_rows(sink, pairs, 2, row_count, &taken, ERR)));
    require(is_whole == (taken == row_count));
    told.accepted += (long)taken;
}

void host_append_stream(srload_sink *sink, arrow_source source)
{
    size_t taken;
    srload_status status = CALL(srload_sink_append_arrow_stream(sink, &source.stream, &taken, ERR));
    require(status == SRLOAD_ERR_ROW || status == SRLOAD_ERR_NOMEM);
    require(source.released == source.lent);
    told.accepted += (long)taken;
}

static int never_stop(void *context)
{
    return context != NULL;
}

void host_set_interrupt(void)
{
    is_done(CALL(srload_thread_set_interrupt(never_stop, NULL, ERR)));
    require(CALL(srload_thread_set_interrupt(NULL, NULL, ERR)) == SRLOAD_OK);
}

void host_format_dead_letter(srload_sink *sink, const srload_error *refusal)
{
    const char *name = "value";
    srload_value value = srload_bytes("\xFF", 1);
    char *lines;
    if (is_done(CALL(
            srload_sink_format_dead_letters(sink, NULL, refusal, &name, &value, 1, &lines, ERR)))) {
        assert_has(lines, "{\"version\":1,\"time\"");
        assert_has(lines, "\",\"value_hex\":\"ff\"}\n");
    }
    srload_text_free(lines);
}

void host_sync(srload_sink *sink)
{
    if (sink != NULL) {
        is_done(CALL(srload_sink_sync(sink, ERR)));
    }
}

/* It waits by the counters, since each timeout would add to the allocations. */
void host_flush(srload_sink *sink)
{
    if (sink != NULL) {
        srload_sink_flush(sink, 0, NULL);
        await(counter(sink, "rows_pending") == counter(sink, "rows_prepared") || is_hopeless());
        hear(CALL(srload_sink_flush(sink, 0, ERR)));
    }
}

void host_poll_all(srload_sink *sink)
{
    srload_event *event = NULL;
    while (sink != NULL && is_done(CALL(srload_sink_poll(sink, 0, &event, ERR))) && event != NULL) {
        for (int i = 0; i < count_held_rows(event); i++, told.handed_back++) {
            int is_raw;
            json_t *row = json_loads(srload_event_row(event, (size_t)i, NULL, &is_raw), 0, NULL);
            require(is_raw || json_object_get(row, "k") != NULL);
            json_decref(row);
        }
        srload_event_free(event);
    }
}

const char *host_prepare(srload_sink *sink)
{
    char *handle = NULL;
    host_flush(sink);
    hear(CALL(srload_sink_prepare(sink, 0, &handle, ERR)));
    const char *kept = handle != NULL ? text_of("%s", handle) : NULL;
    srload_text_free(handle);
    return kept;
}

void host_end(srload_sink *sink, ending *end, const char *handle)
{
    if (handle != NULL) {
        srload_status status = CALL(end(sink, handle, PATIENCE_MS, ERR));
        told.was_told |= is_done(status) && end == srload_sink_rollback;
    }
}

static void take_account(srload_sink *sink, bool has_successor)
{
    long pending = (long)counter(sink, "rows_pending");
    require(pending >= 0);
    *(has_successor ? &told.passed_on : &told.pending) += pending;
    told.loaded += (long)counter(sink, "rows_loaded");
    told.failed += (long)counter(sink, "rows_failed");
    told.in_doubt += (long)counter(sink, "rows_in_doubt");
    told.handed_back += (long)counter(sink, "rows_dead_lettered");
    srload_sink_free(sink);
}

void host_close(srload_sink *sink, bool has_successor)
{
    if (sink == NULL) {
        return;
    }
    host_flush(sink);
    srload_status status = CALL(srload_sink_close(sink, is_hopeless() ? 0 : PATIENCE_MS, ERR));
    hear(status);
    require(counter(sink, "rows_pending") == 0 || status != SRLOAD_OK);

    bool was_counting = atomic_exchange(&is_counting, false);
    host_poll_all(sink);
    require(counter(sink, "bytes_buffered") == 0);
    is_counting = was_counting;
    take_account(sink, has_successor);
}

void host_crash(srload_sink *sink)
{
    take_account(sink, true);
}

static const json_t *play(const scenario *scene, long fatal)
{
    reset_standin();
    trial_name = text_of("%s, allocation %ld", scene->name, fatal);
    told = (account){0};
    allocation_count = 0;
    fatal_number = fatal;
    scene->play();
    stop_failing();
    return query("SELECT * FROM %s ORDER BY k", scene->table);
}

/* Both are in the order of k, so a row that is changed or doubled finds no match. */
static bool is_part_of(const json_t *rows, const json_t *whole)
{
    size_t matched = 0;
    for (size_t i = 0; i < json_array_size(whole); i++) {
        matched += json_equal(json_array_get(rows, matched), json_array_get(whole, i));
    }
    return matched == json_array_size(rows);
}

static void judge(const json_t *rows, const json_t *all_rows, const account *usual)
{
    long stored = (long)json_array_size(rows);
    long missing = (long)json_array_size(all_rows) - stored;
    long undelivered = told.failed + told.in_doubt;
    long unaccepted = usual->accepted - told.accepted;
    require(is_part_of(rows, all_rows));
    require(missing + usual->failed <= unaccepted + undelivered + told.pending);
    require(stored <= told.loaded + told.in_doubt + told.passed_on);
    require(told.loaded + undelivered + told.pending + told.passed_on >= told.accepted);
    require(undelivered == 0 || told.was_told);

    /* Rows that were prepared are not handed back. */
    require(told.handed_back == undelivered || count_requests("", "txn_begin") > 0);
}

void try_each_allocation(const scenario *scene, bool is_for_good)
{
    is_test_code = true;
    fails_for_good = is_for_good;
    srl_alloc_should_fail = should_fail;
    json_set_alloc_funcs(allocate_for_jansson, free);

    const json_t *all_rows = play(scene, 0);
    const account usual = told;
    long total = allocation_count;
    require(total > 0 && json_array_size(all_rows) > 0 && usual.in_doubt == 0);

    long tried = 0;
    for (long fatal = 1; fatal <= total; fatal++) {
        if (scene->end_count == 0 || SRL_MIN(fatal, total - fatal + 1) <= scene->end_count) {
            judge(play(scene, fatal), all_rows, &usual);
            tried += has_failed();
        }
    }
    printf("%s, %s: %ld of %ld allocations failed in turn\n", scene->name,
           is_for_good ? "for good" : "once", tried, total);
}
