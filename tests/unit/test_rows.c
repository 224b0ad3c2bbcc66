/* Rows in blocks, the memory that they count against, and the body that they make. */
#include "base/text/text.h"
#include "buffer/rows.h"
#include "delivery/body.h"
#include "drivers/starrocks/row_format.h"
#include "unit/unit.h"

static srl_budget budget;
static srl_memory memory;
static srl_rows batches[4];
static void set_limit(size_t limit, size_t batch_max_bytes)
{
    srl_budget_init(&budget, limit, false);
    memory = (srl_memory){.budget = &budget, .spare_max_bytes = 2 * batch_max_bytes};
}

static void free_rows(void)
{
    for (int i = 0; i < COUNT(batches); i++) {
        srl_rows_release(&batches[i], &memory);
    }
}

static void free_all(void)
{
    free_rows();
    srl_budget_free(&budget);
}

static srload_status add(srl_rows *rows, const char *row, srl_span row_end)
{
    size_t size = strlen(row) + row_end.size;
    if (srl_rows_room(rows) < size) {
        SRL_TRY(srl_rows_extend(rows, &memory, size + sizeof(srl_slot), SRL_FOR_ROWS));
    }
    srl_rows_add(rows, srl_span_of(row), row_end, 0);
    return SRLOAD_OK;
}

static srload_status add_of_size(srl_rows *rows, size_t size)
{
    static char letters[1 << 20];
    return add(rows, "", (srl_span){letters, size});
}

static size_t bytes_in(const srl_block *block)
{
    size_t bytes = 0;
    for (; block != NULL; block = block->next) {
        bytes += sizeof *block + block->capacity;
    }
    return bytes;
}

static const size_t limits[] = {4096, 5001, 100000, 1 << 20};

START_TEST(the_blocks_that_exist_never_pass_the_limit)
{
    set_limit(limits[_i], limits[_i] / 2);
    int refusals = 0;
    for (int i = 0; i < 20000; i++) {
        srl_rows *rows = &batches[random_below(COUNT(batches))];
        if (add_of_size(rows, 1 + random_below(i % 50 == 0 ? limits[_i] / 3 : 200)) != SRLOAD_OK) {
            srl_rows_release(rows, &memory);
            refusals++;
        }
        size_t charged = 0;
        size_t allocated = bytes_in(budget.spares);
        for (int j = 0; j < COUNT(batches); j++) {
            charged += batches[j].charged;
            allocated += bytes_in(batches[j].first);
        }
        require(charged == memory.used && charged <= limits[_i] && allocated <= limits[_i],
                "%zu charged, %zu used, %zu allocated", charged, (size_t)memory.used, allocated);
    }
    ck_assert_int_gt(refusals, 10);
    free_rows();
    ck_assert_uint_eq(memory.used, 0);
}
END_TEST

START_TEST(the_largest_row_fits_and_nothing_beyond_the_limit_does)
{
    set_limit(limits[_i], 100);
    assert_status(add_of_size(&batches[0], limits[_i]), SRLOAD_ERR_FULL);
    srl_memory_reserve(&memory, limits[_i] / 2);
    assert_status(add_of_size(&batches[0], limits[_i] / 2), SRLOAD_ERR_FULL);

    /* A host that never polls may leave a quarter held for good. */
    srl_memory_reserve(&memory, limits[_i] / 4);
    assert_ok(add_of_size(&batches[0], srl_largest_row(&memory)));
}
END_TEST

START_TEST(small_rows_can_use_most_of_the_limit)
{
    set_limit(1 << 20, 1 << 19);
    while (add_of_size(&batches[0], 100) == SRLOAD_OK) {
    }
    ck_assert_uint_gt(batches[0].sent_bytes, 900000);
}
END_TEST

START_TEST(a_later_batch_reuses_the_blocks_of_an_earlier_one)
{
    set_limit(128 << 20, 32 << 20);
    for (int batch = 0; batch < 2; batch++) {
        fail_allocation(0);
        for (int i = 0; i < 10000; i++) {
            require(add_of_size(&batches[batch], 1000) == SRLOAD_OK, "no room");
        }
        srl_rows_release(&batches[batch], &memory);
    }
    ck_assert_uint_lt(allocation_count(), 12);
}
END_TEST

START_TEST(running_out_of_memory_charges_nothing)
{
    set_limit(1 << 20, 1 << 19);
    fail_allocation(1);
    assert_status(add_of_size(&batches[0], 10), SRLOAD_ERR_NOMEM);
    ck_assert_uint_eq(memory.used, 0);
    assert_ok(add_of_size(&batches[0], 10));
}
END_TEST

static const struct {
    const char *options, *opening, *between, *closing;
} formats[] = {{"format=json", "[", ",", "]"},
               {"format=csv;row_delimiter=\\r\\n", "", "\r\n", "\r\n"}};

static void assert_body(srl_source *source, const srl_buf *expected)
{
    static const size_t piece_sizes[] = {1, 7, 65536};
    static char piece[65536];
    ck_assert_uint_eq(source->size, expected->size);
    for (int i = 0; i < COUNT(piece_sizes); i++) {
        srl_buf actual = {0};
        for (size_t size; (size = source->read(source, piece, piece_sizes[i])) > 0;) {
            srl_buf_put(&actual, piece, size);
        }
        ck_assert(srl_span_equals(srl_buf_span(&actual), srl_buf_span(expected)));
        srl_buf_free(&actual);

        /* An attempt that is cut short must leave no trace in the next. */
        source->rewind(source);
        source->read(source, piece, 1 + random_below(expected->size));
        source->rewind(source);
    }
}

START_TEST(a_body_is_the_same_rows_however_it_is_read)
{
    srl_format format = {0};
    assert_ok(
        srl_format_open(&format, &srl_stream_load_format, config_with(formats[_i].options), ERR));
    set_limit(100000, 50000);
    for (size_t round = 0; round < 30; round++) {
        srl_buf expected = {0};
        size_t count = 1 + round * round / 3;
        size_t surely_kept = random_below(count);
        for (size_t i = 0; i < count; i++) {
            char row[64];
            snprintf(row, sizeof row, "{%*zu}", (int)random_below(50), i);
            require(add(&batches[0], row, format.row_end) == SRLOAD_OK, "no room");
            if (i != surely_kept && random_below(2) < round % 3) {
                srl_rows_supersede(&batches[0], i);
            } else {
                srl_buf_printf(&expected, "%s%s",
                               expected.size == 0 ? formats[_i].opening : formats[_i].between, row);
            }
        }
        srl_buf_put_text(&expected, formats[_i].closing);

        srl_body body;
        srl_body_init(&body, &batches[0], (srl_selection){.end = count}, &format);

        assert_body(&body.source, &expected);
        srl_buf_free(&expected);
        free_rows();
    }
    srl_format_close(&format);
}
END_TEST

enum {
    NUMBERED_MAX = 400
};

static char numbered[NUMBERED_MAX][64];

/* Over several blocks, and with none, some or all of them skipped. */
static size_t add_numbered_rows(srl_span row_end, srl_row_entry *entries)
{
    size_t count = 1 + random_below(NUMBERED_MAX);
    size_t skip_share = random_below(5);
    for (size_t i = 0; i < count; i++) {
        snprintf(numbered[i], sizeof numbered[i], "{%*zu}", (int)random_below(50), i);
        require(add(&batches[0], numbered[i], row_end) == SRLOAD_OK, "no room");
        entries[i].skip_reason = random_below(4) < skip_share;
    }
    return count;
}

static void assert_next_row(srl_body *body, size_t expected)
{
    srl_span row;
    uint64_t index;
    require(srl_body_next_row(&body->source, &row, &index) && index == expected &&
                srl_span_equals(row, srl_span_of(numbered[expected])),
            "row %zu is not next", expected);
}

START_TEST(a_selection_has_the_rows_of_its_range_that_have_no_fault)
{
    srl_format format = {0};
    assert_ok(
        srl_format_open(&format, &srl_stream_load_format, config_with(formats[_i].options), ERR));
    set_limit(100000, 50000);
    for (int round = 0; round < 100; round++) {
        srl_row_entry entries[NUMBERED_MAX];
        size_t count = add_numbered_rows(format.row_end, entries);
        size_t first = round % 4 == 0 ? 0 : random_below(count);
        size_t end = round % 3 == 0 ? count : first + 1 + random_below(count - first);
        entries[first + random_below(end - first)].skip_reason = 0;

        srl_body body;
        srl_body_init(&body, &batches[0], (srl_selection){first, end, entries}, &format);

        srl_buf expected = {0};
        size_t selected_count = 0;
        for (size_t i = first; i < end; i++) {
            if (entries[i].skip_reason == 0) {
                assert_next_row(&body, i);
                srl_buf_put_text(&expected,
                                 selected_count++ == 0 ? formats[_i].opening : formats[_i].between);
                srl_buf_put_text(&expected, numbered[i]);
            }
        }
        srl_buf_put_text(&expected, formats[_i].closing);
        ck_assert(!srl_body_next_row(&body.source, &(srl_span){0}, &(uint64_t){0}));
        ck_assert_uint_eq(body.row_count, selected_count);
        body.source.rewind(&body.source);
        assert_body(&body.source, &expected);
        srl_buf_free(&expected);
        free_rows();
    }
    srl_format_close(&format);
}
END_TEST

static bool is_skipped(const void *entries, uint64_t index)
{
    return ((const srl_row_entry *)entries)[index].skip_reason != SRL_SKIP_NONE;
}

START_TEST(keeping_some_rows_gives_back_the_room_of_the_others)
{
    set_limit(100000, 50000);
    for (size_t round = 0; round < 200; round++) {
        srl_row_entry wanted[NUMBERED_MAX];
        size_t count = add_numbered_rows(srl_span_of(""), wanted);
        *srl_block_slot(batches[0].first, 0) |= round % 2 == 0 ? SRL_SLOT_RAW : SRL_SLOT_LOST;

        fail_allocation(round % 3);
        srl_rows_keep(&batches[0], &memory, is_skipped, wanted);
        fail_allocation(0);

        srl_row_cursor cursor = {.block = batches[0].first};
        srl_span row;
        srl_slot slot;
        size_t kept_count = 0;
        for (size_t i = round % 2; i < count; i++) {
            if (wanted[i].skip_reason != 0) {
                require(srl_rows_next(&cursor, &row, &slot) &&
                            srl_span_equals(row, srl_span_of(numbered[i])) &&
                            (slot & ~SRL_SLOT_SIZE) == (i == 0 ? SRL_SLOT_RAW : 0),
                        "row %zu is not kept as it was", i);
                kept_count++;
            }
        }
        ck_assert(!srl_rows_next(&cursor, &row, &slot));
        ck_assert_uint_eq(batches[0].count, kept_count);
        ck_assert_uint_eq(
            memory.used, kept_count > 0 ? bytes_in(batches[0].first) + SRL_ROWS_OVERHEAD_BYTES : 0);
        for (const srl_block *block = batches[0].first; block != NULL; block = block->next) {
            require(block->capacity < block->used + (block->count + 1) * sizeof slot,
                    "a block has room left");
        }
        free_rows();
        ck_assert_uint_eq(memory.used, 0);
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, the_blocks_that_exist_never_pass_the_limit, limits);
    add_for_each(tests, the_largest_row_fits_and_nothing_beyond_the_limit_does, limits);
    tcase_add_test(tests, small_rows_can_use_most_of_the_limit);
    tcase_add_test(tests, a_later_batch_reuses_the_blocks_of_an_earlier_one);
    tcase_add_test(tests, running_out_of_memory_charges_nothing);
    add_for_each(tests, a_body_is_the_same_rows_however_it_is_read, formats);
    add_for_each(tests, a_selection_has_the_rows_of_its_range_that_have_no_fault, formats);
    tcase_add_test(tests, keeping_some_rows_gives_back_the_room_of_the_others);
}

Suite *test_suite(void)
{
    return suite_of("rows", add_tests, free_all);
}
