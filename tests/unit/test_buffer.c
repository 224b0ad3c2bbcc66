/* The buffer without a sink. Most tests run twice: with its rows in memory, and in a spool. */
#include <ftw.h>
#include <glob.h>

#include "buffer/buffer.h"
#include "buffer/spool/format.h"
#include "drivers/starrocks/row_format.h"
#include "unit/unit.h"

enum {
    IN_MEMORY,
    IN_SPOOL
};

static char directory[] = "/tmp/srload-buffer-XXXXXX";
static bool has_directory;
static srl_budget budget;
static srl_monitor monitor;
static srl_shape *shape;
static srl_buffer *buffer;
static srl_buffer_settings settings;

static bool fails_to_attach;
static srl_saved_load adopted;
static char adopted_texts[256];

static bool attach(void *context, srl_batch *batch, const srl_saved_load *saved)
{
    (void)context;
    (void)batch;
    if (saved != NULL) {
        adopted = *saved;
        snprintf(adopted_texts, sizeof adopted_texts, "%s|%s|%s|%s", saved->label,
                 saved->previous_label, saved->cause, saved->reason);
    }
    return !fails_to_attach;
}

static void wake_nobody(void *sender, int64_t at_ms)
{
    (void)sender;
    (void)at_ms;
}

static void open_buffer(void)
{
    srl_buffer_findings findings = {0};
    ck_assert_int_eq(srl_buffer_new(&settings, &monitor, &budget, &buffer, NULL), SRLOAD_OK);
    ck_assert_int_eq(srl_buffer_open(buffer, shape, attach, NULL, NULL, &findings, NULL),
                     SRLOAD_OK);
    ck_assert(findings.warnings == NULL && findings.doubts == NULL);
}

static void set_up(int storage, uint64_t batch_max_rows)
{
    srl_budget_init(&budget, 1 << 20, false);
    srl_monitor_init(&monitor);
    monitor.wake_sender = wake_nobody;
    srload_error *warnings = NULL;
    const srload_config *config = config_with("schema=k INT NOT NULL");
    ck_assert_int_eq(srl_shape_new(&srl_stream_load_format, config, &shape, NULL), SRLOAD_OK);
    ck_assert_int_eq(srl_shape_build(shape, SRL_ROW_MAX_BYTES, &warnings, NULL), SRLOAD_OK);
    srload_error_free(warnings);
    settings = (srl_buffer_settings){.batch_max_rows = batch_max_rows, .body_max_bytes = 1 << 16};
    if (storage == IN_SPOOL) {
        memcpy(strrchr(directory, '-'), "-XXXXXX", sizeof "-XXXXXX");
        has_directory = mkdtemp(directory) != NULL;
        settings.spool =
            (srl_spool_settings){.directory = directory, .max_bytes = 1 << 20, .table = "t"};
    }
    open_buffer();
}

/* As at a crash, what is in a spool stays there. */
static void abandon_buffer(void)
{
    srl_buffer_abandon(buffer);
    srl_buffer_seal(buffer);
    while (srl_buffer_first(buffer) != NULL) {
        srl_buffer_remove(buffer, srl_buffer_first(buffer));
    }
    ck_assert_uint_eq(srl_buffer_read_stats(buffer).bytes_in_memory, 0);
    srl_buffer_free(buffer);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void tear_down(void)
{
    abandon_buffer();
    srl_shape_release(shape);
    srl_monitor_destroy(&monitor);
    srl_budget_free(&budget);
    forget_config();
    if (has_directory) {
        nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    }
    has_directory = fails_to_attach = false;
}

static void add_row(srl_row row)
{
    row.shape = shape;
    ck_assert_int_eq(srl_buffer_add(buffer, &row, NULL), SRLOAD_OK);
}

static void add(const char *text, unsigned traits)
{
    add_row((srl_row){.bytes = srl_span_of(text), .traits = traits});
}

static void read_back(srl_batch *batch)
{
    srl_read_back found = {0};
    if (srl_batch_needs_read_back(batch)) {
        ck_assert_int_eq(srl_buffer_read_back(buffer, batch, &found, NULL), SRLOAD_OK);
    }
    ck_assert(found.outcomes == NULL && found.damage == NULL);
}

/* The rows that each batch would send, with a bar after each batch. */
static const char *sealed_rows(void)
{
    static char text[256];
    char *at = text;
    srl_buffer_seal(buffer);
    for (srl_batch *batch = srl_buffer_first(buffer); batch != NULL; batch = batch->next) {
        read_back(batch);
        srl_row_cursor cursor = {.block = batch->rows.first};
        srl_span row;
        for (srl_slot slot; srl_rows_next(&cursor, &row, &slot);) {
            at = (slot & SRL_SLOT_SUPERSEDED) == 0 ? mempcpy(at, row.data, row.size) : at;
        }
        *at++ = '|';
    }
    return ended(text, at);
}

START_TEST(a_batch_ends_at_its_number_of_rows)
{
    set_up(_i, 2);
    add("a", 0);
    add("b", 0);
    ck_assert_ptr_null(srl_buffer_filling(buffer));
    add("c", 0);
    ck_assert_uint_eq(srl_buffer_sealed_sequence(buffer), 1);
    ck_assert_uint_eq(srl_buffer_read_stats(buffer).rows_accepted, 3);
    ck_assert_str_eq(sealed_rows(), "a,b,|c,|");
}
END_TEST

START_TEST(no_batch_is_larger_than_a_body_may_be)
{
    set_up(_i, INT32_MAX);
    uint64_t count = 0;
    for (; srl_buffer_last_sequence(buffer) < 4; count++) {
        srl_row row = {shape, srl_span_of(repeated("", "x", 1 + random_below(300), "")), 0, 0, {0}};
        require(srl_buffer_add(buffer, &row, NULL) == SRLOAD_OK, "row %d", (int)count);
    }
    srl_buffer_seal(buffer);
    for (srl_batch *batch = srl_buffer_first(buffer); batch != NULL; batch = batch->next) {
        read_back(batch);
        ck_assert_uint_le(shape->format.opening.size + batch->rows.sent_bytes, 1 << 16);
        ck_assert(batch->next == NULL || batch->rows.sent_bytes > 1 << 15);
        count -= batch->rows.count;
    }
    ck_assert_uint_eq(count, 0);
}
END_TEST

START_TEST(rows_whose_traits_exclude_each_other_go_in_different_batches)
{
    set_up(_i, 100);
    add("a", SRL_ROW_IS_RAW);
    add("b", 0);
    add("c", SRL_ROW_HAS_DEFAULT_MARKER);
    add("d", SRL_ROW_HAS_ABSENT);
    add("e", SRL_ROW_IS_RAW);
    ck_assert_str_eq(sealed_rows(), "a,b,|c,d,|e,|");
}
END_TEST

START_TEST(an_upsert_supersedes_a_delete_only_if_its_key_is_known)
{
    set_up(_i, 100);
    ck_assert(srl_buffer_wants_key(buffer, true) && !srl_buffer_wants_key(buffer, false));
    add_row((srl_row){.bytes = SPAN("-1"), .is_delete = true, .key = SPAN("1")});
    add_row((srl_row){.bytes = SPAN("-2"), .is_delete = true, .key = SPAN("2")});
    ck_assert(srl_buffer_wants_key(buffer, false));
    add_row((srl_row){.bytes = SPAN("+1"), .key = SPAN("1")});
    add("+2", 0);
    ck_assert(!srl_buffer_wants_key(buffer, false));
    ck_assert_str_eq(sealed_rows(), "-2,+1,|+2,|");
}
END_TEST

START_TEST(a_mark_settles_with_the_rows_before_it_and_a_fence_holds_none_back)
{
    const srl_mark_limit none = {0};
    set_up(_i, 1);
    add("a", 0);
    srl_buffer_mark(buffer, 10);
    add("b", 0);
    srl_buffer_mark(buffer, 20);
    srl_batch *first = srl_buffer_first(buffer);
    ck_assert_uint_eq(srl_buffer_settled_mark(buffer, none), 0);

    srl_buffer_make_fence(buffer, first);
    ck_assert_ptr_eq(srl_buffer_first(buffer), first);
    ck_assert_ptr_eq(srl_buffer_oldest(buffer), first->next);
    ck_assert_uint_eq(srl_buffer_settled_mark(buffer, none), 10);

    srl_buffer_remove(buffer, first->next);
    ck_assert_uint_eq(srl_buffer_settled_mark(buffer, none), 20);
    ck_assert_uint_eq(srl_buffer_read_stats(buffer).rows_accepted, 2);
}
END_TEST

START_TEST(a_batch_that_gets_no_job_leaves_nothing_behind)
{
    set_up(_i, 100);
    fails_to_attach = true;
    srl_row row = {.shape = shape, .bytes = SPAN("a")};
    ck_assert_int_eq(srl_buffer_add(buffer, &row, NULL), SRLOAD_ERR_NOMEM);
    srl_buffer_stats stats = srl_buffer_read_stats(buffer);
    ck_assert_uint_eq(stats.rows_accepted + stats.bytes_in_memory + stats.bytes_on_disk, 0);

    fails_to_attach = false;
    add("b", 0);
    ck_assert_str_eq(sealed_rows(), "b,|");
}
END_TEST

START_TEST(only_a_spooled_batch_outlives_its_sink)
{
    set_up(_i, 1);
    add("a", 0);
    srl_batch *batch = srl_buffer_first(buffer);
    srload_error *loss = NULL;
    ck_assert_int_eq(srl_buffer_save(buffer, batch, &(srl_saved_load){0}, NULL), SRLOAD_OK);
    ck_assert(srl_buffer_outlives_sink(buffer, batch, &loss) == (_i == IN_SPOOL) && loss == NULL);
    ck_assert(srl_buffer_park(buffer, batch) == (_i == IN_SPOOL));
    abandon_buffer();

    open_buffer();
    ck_assert_str_eq(sealed_rows(), _i == IN_SPOOL ? "a,|" : "");
}
END_TEST

static srl_saved_outcome reject_the_first(const void *context, uint64_t index)
{
    (void)context;
    return index == 0 ? SRL_SAVED_ROW_REJECTED : SRL_SAVED_ROW_NONE;
}

static const struct {
    srl_saved_phase phase;
    bool may_still_commit;
    const char *texts;
} saves[] = {
    {SRL_SAVED_UNSENT, false, "b|a||"},
    {SRL_SAVED_SENT, true, "b|a|only_attempt|"},
    {SRL_SAVED_FAILED, false, "b|a|cause|the reason"},
    {SRL_SAVED_IN_DOUBT, false, "b|a|cause|the reason"},
    {SRL_SAVED_IN_DOUBT, true, "b|a|cause|the reason"},
};

START_TEST(the_next_sink_gets_back_what_was_saved)
{
    set_up(IN_SPOOL, 2);
    add("a", 0);
    add("b", 0);
    read_back(srl_buffer_first(buffer));
    srl_saved_load saved = {.phase = saves[_i].phase,
                            .first = 1,
                            .end = 2,
                            .label = "b",
                            .previous_label = "a",
                            .sent_ms = srl_now_ms() - 3600000,
                            .is_only_attempt = true,
                            .may_still_commit = saves[_i].may_still_commit,
                            .commit_until_ms = srl_now_ms() + 3600000,
                            .cause = "cause",
                            .reason = "the reason",
                            .row_outcome = reject_the_first};
    ck_assert_int_eq(srl_buffer_save(buffer, srl_buffer_first(buffer), &saved, NULL), SRLOAD_OK);
    abandon_buffer();

    open_buffer();
    bool is_sent = saved.phase == SRL_SAVED_SENT;
    ck_assert(adopted.phase == saved.phase && adopted.first == 1 && adopted.end == 2);
    ck_assert_str_eq(adopted_texts, saves[_i].texts);
    ck_assert(adopted.is_only_attempt == is_sent);
    ck_assert(!is_sent || llabs(adopted.sent_ms - saved.sent_ms) < 60000);
    ck_assert(adopted.may_still_commit == saved.may_still_commit);
    ck_assert(!saved.may_still_commit ||
              llabs(adopted.commit_until_ms - saved.commit_until_ms) < 60000);

    srl_read_back found;
    ck_assert_int_eq(srl_buffer_read_back(buffer, srl_buffer_first(buffer), &found, NULL),
                     SRLOAD_OK);
    ck_assert_mem_eq(found.outcomes, ((uint8_t[]){SRL_SAVED_ROW_REJECTED, 0}), 2);
    srl_free(found.outcomes);
}
END_TEST

START_TEST(a_file_has_version_2_only_if_version_1_lacked_its_format)
{
    static srl_row_format format;
    set_up(IN_SPOOL, 1);
    format = *shape->format.ops;
    format.is_in_spool_version_1 = _i == 1;
    shape->format.ops = &format;
    add("a", 0);

    char pattern[sizeof directory + 16];
    snprintf(pattern, sizeof pattern, "%s/*/*/*.rows", directory);
    glob_t found;
    ck_assert_int_eq(glob(pattern, 0, NULL, &found), 0);
    FILE *file = fopen(found.gl_pathv[0], "re");
    srl_spool_header header;
    ck_assert_uint_eq(fread(&header, sizeof header, 1, file), 1);
    fclose(file);
    globfree(&found);
    ck_assert_uint_eq(srl_spool_header_version(&header), _i);
    abandon_buffer();

    open_buffer();
    ck_assert_str_eq(sealed_rows(), "a,|");
}
END_TEST

/* Adds rows until their batch ends, and returns its size in MiB. They come in no time, or slowly.
 */
static size_t fill_batch(bool is_slow)
{
    srl_span row = srl_span_of(repeated("", "x", 64 << 10, ""));
    uint64_t sealed = srl_buffer_sealed_sequence(buffer);
    size_t size = 0;
    for (; srl_buffer_sealed_sequence(buffer) == sealed; size += row.size) {
        srl_batch *filling = (srl_batch *)srl_buffer_filling(buffer);
        if (filling != NULL) {
            filling->created_ms = srl_now_ms() + (is_slow ? -60000 : 60000);
        }
        add_row((srl_row){.bytes = row});
    }
    return size >> 20;
}

static void open_large_buffer(int storage, bool ends_first_batches_early)
{
    set_up(storage, 1 << 20);
    abandon_buffer();
    srl_budget_free(&budget);
    srl_budget_init(&budget, 64 << 20, false);
    settings.body_max_bytes = 16 << 20;
    settings.spool.max_bytes = 1 << 30;
    settings.ends_first_batches_early = ends_first_batches_early;
    open_buffer();
}

START_TEST(the_first_batches_of_a_bulk_load_grow_to_full_size)
{
    open_large_buffer(_i, true);
    ck_assert_uint_le(fill_batch(false), 6);
    int early_count = 0;
    do {
        srl_buffer_remove(buffer, srl_buffer_first(buffer));
        ck_assert_int_le(++early_count, 12);
    } while (fill_batch(false) < 15);
}
END_TEST

START_TEST(a_batch_ends_early_only_if_it_is_allowed_and_quick_and_can_go_at_once)
{
    open_large_buffer(IN_MEMORY, _i != 0);
    if (_i == 1) {
        add("a", 0);
        srl_buffer_seal(buffer);
    }
    ck_assert_uint_eq(fill_batch(_i == 2), 16);
}
END_TEST

#define add_for_both_storages(tests, test) tcase_add_loop_test(tests, test, IN_MEMORY, IN_SPOOL + 1)

static void add_tests(TCase *tests)
{
    add_for_both_storages(tests, a_batch_ends_at_its_number_of_rows);
    add_for_both_storages(tests, no_batch_is_larger_than_a_body_may_be);
    add_for_both_storages(tests, rows_whose_traits_exclude_each_other_go_in_different_batches);
    add_for_both_storages(tests, an_upsert_supersedes_a_delete_only_if_its_key_is_known);
    add_for_both_storages(tests,
                          a_mark_settles_with_the_rows_before_it_and_a_fence_holds_none_back);
    add_for_both_storages(tests, a_batch_that_gets_no_job_leaves_nothing_behind);
    add_for_both_storages(tests, only_a_spooled_batch_outlives_its_sink);
    add_for_both_storages(tests, the_first_batches_of_a_bulk_load_grow_to_full_size);
    tcase_add_loop_test(
        tests, a_batch_ends_early_only_if_it_is_allowed_and_quick_and_can_go_at_once, 0, 3);
    add_for_each(tests, the_next_sink_gets_back_what_was_saved, saves);
    tcase_add_loop_test(tests, a_file_has_version_2_only_if_version_1_lacked_its_format, 1, 3);
}

Suite *test_suite(void)
{
    return suite_of("buffer", add_tests, tear_down);
}
