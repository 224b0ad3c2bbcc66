/* Hive must get the same line with the fast path and without it, from values and from raw rows. */
#include "base/text/text.h"
#include "drivers/hive/row_format.h"
#include "unit/outcome.h"

static const char *const types[] = {"BOOLEAN", "TINYINT NOT NULL", "BIGINT",   "FLOAT", "DOUBLE",
                                    "DATE",    "DECIMAL(5,2)",     "DATETIME", "STRING"};

static const char *const serdes[] = {
    "", "column_separator=,;serde.escape.delim=\\;serde.serialization.null.format=é",
    "column_separator=|;serde.serialization.null.format="};

static const char *const members[] = {"0",
                                      "-0",
                                      "-0.0",
                                      "1",
                                      "-128",
                                      "1.50",
                                      "1e2",
                                      "16777217",
                                      "9007199254740993",
                                      "0.10000000000000001",
                                      "true",
                                      "null",
                                      "\"\"",
                                      "\"-0\"",
                                      "\"False\"",
                                      "\"é\"",
                                      "\"中,文|\"",
                                      "\"\xEF\xBB\xBFmarked\"",
                                      "\"\\\\N\"",
                                      "\"a\\nb\"",
                                      "\"2024-02-29\"",
                                      "\"2024-02-29T01:02:03.5\"",
                                      "\"2024-02-29 01:02:03+01:00\""};

static outcome encode_raw(srl_span object)
{
    srl_span row = {0};
    srload_status status = srl_encode_raw(&table.encoder, object, &row, ERR);
    return outcome_of(status, row);
}

static void compare_raw(srl_span object)
{
    srl_fast_path *fast = &table.format.fast_path;
    outcome quick = encode_raw(object);
    size_t room_bytes = fast->room_bytes;
    fast->room_bytes = SIZE_MAX;
    outcome general = encode_raw(object);
    fast->room_bytes = room_bytes;
    require_same_outcome(&quick, &general);
}

static void compare_values(srl_span object)
{
    srload_status status = encode_json(object);
    outcome quick = outcome_of(status, encoded());
    outcome general = encode_the_general_way(table.json.values);
    require_same_outcome(&quick, &general);
}

START_TEST(a_line_is_the_same_with_the_fast_path_and_without)
{
    const char *type = types[_i / COUNT(serdes)];
    char definition[64];
    snprintf(definition, sizeof definition, "%s, w %s", type, type);
    table.row_format = &srl_hive_row_format;
    open_column(definition, serdes[_i % COUNT(serdes)]);
    ck_assert(table.format.fast_path.room_bytes != SIZE_MAX);
    for (int i = 0; i < COUNT(members) * COUNT(members); i++) {
        char object[128];
        snprintf(object, sizeof object, "{\"v\":%s,\"w\":%s}", members[i / COUNT(members)],
                 members[i % COUNT(members)]);
        compare_raw(srl_span_of(object));
        compare_values(srl_span_of(object));
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_line_is_the_same_with_the_fast_path_and_without, 0,
                        COUNT(types) * COUNT(serdes));
}

Suite *test_suite(void)
{
    return suite_of("hive_rows", add_tests, close_table);
}
