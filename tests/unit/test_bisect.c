/* The bisection, against a server that says much or little about the rows that it rejects. */
#include "delivery/pace.h"
#include "delivery/row_table.h"
#include "unit/unit.h"

enum {
    ROWS_MAX = 500000,
    LOG_ENTRIES_MAX = 51,
    NAMED = 1,
    DEDUCED = 2,
};

typedef struct server {
    uint64_t named_max;
    bool counts;
} server;

static const server servers[] = {{0, false},
                                 {0, true},
                                 {1, false},
                                 {1, true},
                                 {LOG_ENTRIES_MAX, false},
                                 {LOG_ENTRIES_MAX, true}};

static bool is_bad[ROWS_MAX];
static bool is_loaded[ROWS_MAX];
static srl_row_entry entries[ROWS_MAX];
static srl_bisect search;
static uint64_t sent_count;

static void start(uint64_t count)
{
    memset(is_bad, 0, count);
    memset(is_loaded, 0, count);
    memset(entries, 0, count * sizeof *entries);
    search = (srl_bisect){.count = count, .rows = entries, .end = count};
    sent_count = 0;
}

static void load(const server *answering, uint64_t *loaded_end)
{
    uint64_t bad_count = 0;
    uint64_t named_count = 0;
    sent_count += srl_bisect_size(&search);
    for (uint64_t i = search.first; i < search.end; i++) {
        if (entries[i].skip_reason == 0 && is_bad[i] && bad_count++ < answering->named_max) {
            named_count += srl_bisect_skip_row(&search, i, NAMED);
        }
    }
    if (bad_count > 0) {
        srl_bisect_reject(&search, answering->counts ? bad_count : 0, named_count, DEDUCED);
        require(search.depth <= COUNT(search.suspects), "%zu suspects", search.depth);
        return;
    }
    for (uint64_t i = search.first; i < search.end; i++) {
        if (entries[i].skip_reason == 0) {
            require(i >= *loaded_end, "row %d loads twice, or out of order", (int)i);
            is_loaded[i] = true;
            *loaded_end = i + 1;
        }
    }
    srl_bisect_pass(&search);
}

/* Returns how many loads followed the batch's first. */
static int64_t bisect(const server *answering, int64_t max_loads)
{
    uint64_t loaded_end = 0;
    search.loads_left = max_loads;
    load(answering, &loaded_end);
    while (srl_bisect_size(&search) > 0 && search.loads_left > 0) {
        search.loads_left--;
        load(answering, &loaded_end);
    }
    return max_loads - search.loads_left;
}

static void assert_sorted_out(void)
{
    for (uint64_t i = 0; i < search.count; i++) {
        require(is_loaded[i] == !is_bad[i] && (entries[i].skip_reason != 0) == is_bad[i],
                "row %d of %d: bad %d, loaded %d, skip reason %d", (int)i, (int)search.count,
                is_bad[i], is_loaded[i], entries[i].skip_reason);
    }
}

static void start_at_random(void)
{
    start(1 + random_below(200));
    size_t bad_percent = random_below(2) == 0 ? random_below(5) : random_below(101);
    for (uint64_t i = 0; i < search.count; i++) {
        is_bad[i] = random_below(100) < bad_percent;
    }
}

START_TEST(every_good_row_loads_once_and_in_order)
{
    for (int round = 0; round < 500; round++) {
        start_at_random();
        bisect(&servers[_i], 2000);
        assert_sorted_out();
    }
}
END_TEST

START_TEST(too_few_loads_leave_only_the_end_undecided)
{
    int unfinished_count = 0;
    for (int round = 0; round < 500; round++) {
        start_at_random();
        bisect(&servers[_i], 1 + (int64_t)random_below(4));
        unfinished_count += srl_bisect_size(&search) > 0;
        for (uint64_t i = 0; i < search.count; i++) {
            require(entries[i].skip_reason == 0 || is_bad[i], "good row %d is skipped", (int)i);
            require(is_loaded[i] == (i < search.first && !is_bad[i]), "row %d is misplaced",
                    (int)i);
        }
    }
    ck_assert_int_gt(unfinished_count, 0);
}
END_TEST

/* A load for each halving, one for the row alone, and one for the rest. */
static const struct {
    uint64_t count, stride;
    int64_t most_loads;
} single_bad_rows[] = {{1000, 1, 10 + 2}, {500000, 166666, 19 + 2}};

START_TEST(one_unnamed_bad_row_costs_a_load_for_each_halving)
{
    uint64_t count = single_bad_rows[_i].count;
    for (uint64_t place = 0; place < count; place += single_bad_rows[_i].stride) {
        for (int counts = 0; counts < 2; counts++) {
            start(count);
            is_bad[place] = true;
            int64_t loads = bisect(&(server){0, counts}, 64);
            require(loads <= single_bad_rows[_i].most_loads, "%d loads for row %d", (int)loads,
                    (int)place);
            assert_sorted_out();
        }
    }
}
END_TEST

START_TEST(one_named_bad_row_costs_one_load)
{
    start(single_bad_rows[_i].count);
    is_bad[777] = true;
    ck_assert_int_eq(bisect(&(server){LOG_ENTRIES_MAX, true}, 64), 1);
    ck_assert_int_eq(entries[777].skip_reason, NAMED);
    assert_sorted_out();
}
END_TEST

START_TEST(a_batch_that_is_all_bad_needs_no_load_where_the_server_counts)
{
    start(10000);
    memset(is_bad, true, search.count);
    int64_t loads = bisect(&servers[_i], 64);
    ck_assert_int_eq(loads, servers[_i].counts ? 0 : 64);
    ck_assert_int_eq(srl_bisect_size(&search) == 0, servers[_i].counts);
    ck_assert_ptr_null(memchr(is_loaded, true, search.count));
}
END_TEST

START_TEST(many_bad_rows_have_each_row_sent_only_a_few_times)
{
    start(100000);
    for (int i = 0; i < 2000; i++) {
        is_bad[random_below(search.count)] = true;
    }
    int64_t loads = bisect(&servers[_i], INT64_MAX);
    assert_sorted_out();
    require(loads <= 9 * 2000L && sent_count <= 30 * search.count, "%d loads of %d rows in all",
            (int)loads, (int)sent_count);
}
END_TEST

START_TEST(loads_stay_close_below_a_limit_on_their_size)
{
    start(100000);
    int loads = 0;
    for (uint64_t size; (size = srl_bisect_size(&search)) > 0; loads++) {
        if (size > 1000) {
            srl_bisect_shrink(&search);
        } else {
            srl_bisect_pass(&search);
        }
    }
    ck_assert_int_le(loads, 150);
}
END_TEST

/* A driver keeps no table: it takes each range once, or blames a row that stands alone. */
START_TEST(without_a_table_every_row_is_settled_once_and_in_order)
{
    for (int round = 0; round < 500; round++) {
        start_at_random();
        search = srl_bisect_begin(search.count);
        uint64_t settled_count = 0;
        while (search.first < search.end) {
            uint64_t size = search.end - search.first;
            bool is_blamed = memchr(is_bad + search.first, true, size) != NULL;
            bool is_settled = !is_blamed || size == 1;
            require(search.first == settled_count, "row %d is out of turn", (int)search.first);
            settled_count += is_settled ? size : 0;
            if (_i == 0) {
                require(srl_bisect_take_reply(&search, is_blamed) == is_settled, "a wrong result");
            } else if (is_blamed) {
                srl_bisect_reject(&search, 0, 0, DEDUCED);
            } else {
                srl_bisect_pass(&search);
            }
        }
        require(settled_count == search.count, "%d rows are settled", (int)settled_count);
    }
}
END_TEST

START_TEST(rows_beyond_the_last_reason_that_is_kept_share_it)
{
    srl_row_table *table = srl_row_table_new(&(srl_batch){.row_count = 1}, 0);
    ck_assert_ptr_nonnull(table);
    srl_skip_reason reason = SRL_SKIP_NONE;
    for (int i = 0; i < 70000; i++) {
        reason = srl_row_table_add_failure(table, srl_error_new("bad_rows", "too long"),
                                           &(srl_label){""});
    }
    ck_assert_int_eq(reason, UINT16_MAX);
    const char *message = srl_row_table_error(table, reason)->error->message;
    ck_assert_ptr_nonnull(strstr(message, "remaining rows: too long"));
    srl_row_table_free(table);
}
END_TEST

/* Returns when a search that makes this many loads at once, from time 0, makes the next. */
static int64_t pace_loads(int count, bool do_commit)
{
    srl_pace pace = {0};
    int64_t now_ms = 0;
    for (int i = 0; i < count; i++) {
        now_ms = srl_pace_count(&pace, 1, do_commit, now_ms);
    }
    return now_ms;
}

START_TEST(only_a_long_search_is_paced)
{
    ck_assert_int_eq(pace_loads(100, true), 0);
    ck_assert_int_eq(pace_loads(250, false), 0);
    ck_assert_int_eq(pace_loads(1000, true), 225000);
    ck_assert_int_eq(pace_loads(1000, false), 75000);
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, every_good_row_loads_once_and_in_order, servers);
    add_for_each(tests, too_few_loads_leave_only_the_end_undecided, servers);
    add_for_each(tests, one_unnamed_bad_row_costs_a_load_for_each_halving, single_bad_rows);
    add_for_each(tests, one_named_bad_row_costs_one_load, single_bad_rows);
    add_for_each(tests, a_batch_that_is_all_bad_needs_no_load_where_the_server_counts, servers);
    add_for_each(tests, many_bad_rows_have_each_row_sent_only_a_few_times, servers);
    tcase_add_test(tests, loads_stay_close_below_a_limit_on_their_size);
    tcase_add_loop_test(tests, without_a_table_every_row_is_settled_once_and_in_order, 0, 2);
    tcase_add_test(tests, rows_beyond_the_last_reason_that_is_kept_share_it);
    tcase_add_test(tests, only_a_long_search_is_paced);
}

Suite *test_suite(void)
{
    return suite_of("bisect", add_tests, NULL);
}
