/* Where rows seem to belong, by definitions as StarRocks 3.5.0 prints them. */
#include "drivers/starrocks/partitions.h"
#include "unit/table.h"

#define RANGE_OF_TWO                                                                               \
    "\nPARTITION BY RANGE(`a`, `t`)\n"                                                             \
    "(PARTITION p0 VALUES [(\"-20\", \"0000-01-01 00:00:00\"), (\"5\", \"0000-01-01 "              \
    "00:00:00\")),\n"                                                                              \
    "PARTITION p1 VALUES [(\"10\", \"2024-01-01 00:00:00\"), (\"20\", \"2025-01-01 "               \
    "00:00:00\")),\n"                                                                              \
    "PARTITION p2 VALUES [(\"100\", \"0000-01-01 00:00:00\"), (MAXVALUEMAXVALUE)))\nDISTRIBUTED"
#define LIST_OF_ONE                                                                                \
    "\nPARTITION BY LIST(`c`)(\n  PARTITION p0 VALUES IN ('z', 'b, c', 'it's', 'q\"x', 'NULL'),\n" \
    "  PARTITION p1 VALUES IN ('a')\n)\nDISTRIBUTED"
#define LIST_OF_THREE                                                                              \
    "\nPARTITION BY LIST(`c`,`t`,`b`)(\n  PARTITION p0 VALUES IN (('a', '2024-01-01 00:00:00', "   \
    "'TRUE'), ('b', 'NULL', 'FALSE'))\n)\nDISTRIBUTED"
#define COMPUTED "\nPARTITION BY RANGE(from_unixtime(a))\n(PARTITION p VALUES [(\"1\"), (\"9\")))\n"

#define OUTSIDE SRL_OUTSIDE_PARTITIONS
#define UNKNOWN SRL_PLACEMENT_UNKNOWN
#define INSIDE SRL_INSIDE_PARTITIONS

static const struct {
    const char *definition;
    const char *chosen;
    const char *row;
    srl_placement placement;
} examples[] = {
    {RANGE_OF_TWO, NULL, "{\"a\":-21,\"t\":\"2024-01-01\"}", OUTSIDE},
    {RANGE_OF_TWO, NULL, "{\"a\":-3,\"t\":\"2024-01-01\"}", INSIDE},
    {RANGE_OF_TWO, NULL, "{\"a\":5,\"t\":\"0000-01-01\"}", OUTSIDE},
    {RANGE_OF_TWO, NULL, "{\"a\":10,\"t\":\"2023-12-31 23:59:59.5\"}", OUTSIDE},
    {RANGE_OF_TWO, NULL, "{\"a\":\"10\",\"t\":\"2024-01-01\"}", INSIDE},
    {RANGE_OF_TWO, NULL, "{\"a\":20,\"t\":\"2024-12-31\"}", INSIDE},
    {RANGE_OF_TWO, NULL, "{\"a\":2147483647,\"t\":\"9999-12-31\"}", INSIDE},
    {RANGE_OF_TWO, "p0, p2", "{\"a\":15,\"t\":\"2024-01-01\"}", OUTSIDE},
    {RANGE_OF_TWO, "p0, p2", "{\"a\":100,\"t\":\"2024-01-01\"}", INSIDE},
    {RANGE_OF_TWO, NULL, "{\"a\":null,\"t\":\"2024-01-01\"}", UNKNOWN},
    {RANGE_OF_TWO, NULL, "{\"a\":\"x\",\"t\":\"2024-01-01\"}", UNKNOWN},
    {LIST_OF_ONE, NULL, "{\"c\":\"a\"}", INSIDE},
    {LIST_OF_ONE, NULL, "{\"c\":\"aa\"}", OUTSIDE},
    {LIST_OF_ONE, NULL, "{\"c\":\"b, c\"}", INSIDE},
    {LIST_OF_ONE, NULL, "{\"c\":\"it's\"}", INSIDE},
    {LIST_OF_ONE, NULL, "{\"c\":\"q\\\"x\"}", INSIDE},
    {LIST_OF_ONE, NULL, "{\"c\":null}", INSIDE},
    {LIST_OF_ONE, NULL, "{}", UNKNOWN},
    {LIST_OF_THREE, NULL, "{\"c\":\"a\",\"t\":\"2024-01-01\",\"b\":1}", INSIDE},
    {LIST_OF_THREE, NULL, "{\"c\":\"a\",\"t\":\"2024-01-01\",\"b\":0}", OUTSIDE},
    {LIST_OF_THREE, NULL, "{\"c\":\"b\",\"t\":null,\"b\":0}", INSIDE},
    {COMPUTED, NULL, "{\"a\":5}", UNKNOWN},
    {"\nPARTITION BY (`c`)\nDISTRIBUTED", NULL, "{\"c\":\"a\"}", UNKNOWN},
};

#define COLUMNS "schema=a INT, t DATETIME, c STRING, b BOOLEAN"

/* The caller frees it. */
static srl_buf key_of(const char *definition, const char *chosen, const char *row)
{
    srl_whole_load load = {.base.layout = &table.layout, .base.format = &table.format};
    srl_partitions partitions;
    srl_buf key = {0};
    ck_assert(srl_partitions_init(&partitions, &load, definition, chosen));
    srl_partitions_put_key(&partitions, srl_span_of(row), &key);
    srl_partitions_free(&partitions);
    return key;
}

START_TEST(a_row_is_placed_by_its_values)
{
    open_table(COLUMNS);
    srl_buf key = key_of(examples[_i].definition, examples[_i].chosen, examples[_i].row);
    ck_assert_int_eq(key.data[0], examples[_i].placement);
    srl_buf_free(&key);
}
END_TEST

START_TEST(rows_sort_by_what_an_expression_reads)
{
    static const char *const rows[] = {"{}",        "{\"a\":null}", "{\"a\":-10}", "{\"a\":-9}",
                                       "{\"a\":0}", "{\"a\":9}",    "{\"a\":10}"};
    open_table(COLUMNS);
    for (int i = 1; i < COUNT(rows); i++) {
        srl_buf before = key_of(COMPUTED, NULL, rows[i - 1]);
        srl_buf after = key_of(COMPUTED, NULL, rows[i]);
        ck_assert_int_lt(srl_partition_key_compare(srl_buf_span(&before), srl_buf_span(&after)), 0);
        srl_buf_free(&before);
        srl_buf_free(&after);
    }
}
END_TEST

START_TEST(a_definition_that_is_cut_anywhere_still_gives_a_key)
{
    open_table(COLUMNS);
    const char *whole = examples[_i].definition;
    for (size_t size = 0; size < strlen(whole); size++) {
        char *cut = strndup(whole, size);
        srl_buf key = key_of(cut, NULL, examples[_i].row);
        ck_assert_int_le(key.data[0], INSIDE);
        srl_buf_free(&key);
        free(cut);
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, a_row_is_placed_by_its_values, examples);
    tcase_add_test(tests, rows_sort_by_what_an_expression_reads);
    add_for_each(tests, a_definition_that_is_cut_anywhere_still_gives_a_key, examples);
}

Suite *test_suite(void)
{
    return suite_of("partitions", add_tests, close_table);
}
