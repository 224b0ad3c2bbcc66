/* What rows and replies cost in allocations, and where the limits on replies lie. */
#include "base/os/clock.h"
#include "base/text/json_tree.h"
#include "drivers/starrocks/schema_reply.h"
#include "drivers/starrocks/starrocks.h"
#include "schema/type_parts.h"
#include "unit.h"

START_TEST(a_stream_of_large_rows_reuses_its_scratch)
{
    srload_sink *sink;
    assert_ok(srload_sink_open(config_with("url=127.0.0.1:1;database=d;table=t;dry_run=true;"
                                           "pool=p;schema=k INT, v VARCHAR(1048576)"),
                               &sink, ERR));
    const char *row = repeated("{\"k\": 1, \"v\": \"\\n", "x", 200000, "\"}");
    fail_allocation(0);
    int64_t started_ms = srl_now_ms();
    for (int i = 0; i < 500; i++) {
        require(srload_sink_append_json(sink, row, strlen(row), NULL) == SRLOAD_OK, "refused");
    }

    /* The sink frees large scratch once a second, so a slow build makes it again. */
    size_t seconds = (size_t)(srl_now_ms() - started_ms) / 1000;
    ck_assert_uint_lt(allocation_count(), 50 * (1 + seconds));
    srload_sink_free(sink);
}
END_TEST

static void put_columns(srl_buf *out)
{
    srl_buf_put_text(out, "\"columns\":[");
    for (int i = 0; i < SRL_COLUMNS_MAX; i++) {
        srl_buf_printf(out,
                       "%s{\"name\":\"c%d\",\"type\":{\"name\":\"VARCHAR\",\"typeSize\":16,"
                       "\"columnSize\":%d},\"aggregationType\":\"NONE\",\"isKey\":false,"
                       "\"isAllowNull\":true,\"isAutoIncrement\":false,"
                       "\"defaultValueType\":\"NULL\",\"comment\":\"\",\"uniqueId\":%d}",
                       i > 0 ? "," : "", i, i + 1, i);
    }
    srl_buf_put_char(out, ']');
}

START_TEST(the_widest_table_is_within_the_allowance)
{
    srl_buf text = {0};
    srl_buf_put_text(&text, "{\"baseIndexId\":1,\"indexMetas\":[{\"indexId\":1,");
    put_columns(&text);
    srl_buf_put_text(&text, "}],");
    put_columns(&text);
    srl_buf_put_char(&text, '}');
    json_t *result;
    srl_schema schema = {0};
    assert_ok(srl_json_tree(srl_buf_span(&text), &result, ERR));
    assert_ok(srl_starrocks_parse_v2_schema(result, &schema, ERR));
    ck_assert_uint_eq(schema.count, SRL_COLUMNS_MAX);
    ck_assert_str_eq(schema.columns[4321].name, "c4321");
    ck_assert_uint_eq(schema.columns[4321].type.length, 4322);
    srl_schema_free(&schema);
    json_decref(result);
    srl_buf_free(&text);
}
END_TEST

START_TEST(a_tree_that_would_dwarf_its_text_is_refused)
{
    srl_buf text = {0};
    for (int i = 0; i < 200000; i++) {
        srl_buf_printf(&text, "%c{\"%x\":0}", i == 0 ? '[' : ',', (unsigned)i);
    }
    srl_buf_put_char(&text, ']');
    json_t *tree;
    ck_assert_int_eq(srl_json_tree(srl_buf_span(&text), &tree, NULL), SRLOAD_ERR_ROW);
    ck_assert_ptr_null(tree);
    srl_buf_free(&text);
}
END_TEST

START_TEST(nested_types_have_a_limit_alone_and_together)
{
    srl_type type = {0};
    assert_ok(srl_type_parse(repeated("STRUCT<", "a INT,", SRL_TYPE_PARTS_MAX - 1, "a INT>"), &type,
                             ERR));
    srl_schema schema = {0};
    srl_column *column;
    assert_ok(srl_schema_add(&schema, srl_span_of("a"), &column, ERR));
    column->type = type;
    assert_ok(srl_schema_add(&schema, srl_span_of("b"), &column, ERR));
    assert_ok(srl_type_parse("ARRAY<INT>", &column->type, ERR));
    ck_assert_int_eq(srl_schema_add(&schema, srl_span_of("c"), &column, NULL), SRLOAD_ERR_USAGE);
    srl_schema_free(&schema);

    type = (srl_type){0};
    ck_assert_int_eq(
        srl_type_parse(repeated("STRUCT<", "a INT,", SRL_TYPE_PARTS_MAX, "a INT>"), &type, NULL),
        SRLOAD_ERR_USAGE);
    srl_type_free(&type);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_stream_of_large_rows_reuses_its_scratch);
    tcase_add_test(tests, the_widest_table_is_within_the_allowance);
    tcase_add_test(tests, a_tree_that_would_dwarf_its_text_is_refused);
    tcase_add_test(tests, nested_types_have_a_limit_alone_and_together);
}

Suite *test_suite(void)
{
    return suite_of("footprint", add_tests, forget_config);
}
