/* With the fast paths for JSON and without them, an object must get the same bytes or refusal. */
#include "format/fast_object.h"
#include "unit/outcome.h"

static outcome read_the_general_way(srl_span object)
{
    srl_json_prediction *usual = table.json.predictions;
    srl_json_prediction none[9] = {0}; /* What it learns is of no use within the row. */
    table.json.predictions = none;
    srload_status status = srl_json_row_read(&table.json, object, ERR);
    table.json.predictions = usual;
    return status == SRLOAD_OK ? encode_the_general_way(table.json.values)
                               : outcome_of(status, object);
}

/* Returns whether the object was taken in one pass. The room is tight here too. */
static bool compare_in_one_pass(srl_span object, const outcome *general, size_t spare)
{
    size_t room = table.format.fast_path.room_bytes + spare;
    require(room > 0, "the fast path needs no room");
    char *place = malloc(room);
    table.json.pause_rows = 0;
    const char *end = srl_fast_write_object(&table.encoder, &table.json, object, place, room);
    if (end != NULL) {
        outcome quick = outcome_of(SRLOAD_OK, (srl_span){place, (size_t)(end - place)});
        require_same_outcome(&quick, general);
        outcome from_values = encode_the_general_way(table.json.values);
        require_same_outcome(&from_values, general);
    }
    free(place);
    return end != NULL;
}

static bool compare_object(srl_span text)
{
    srl_span object = {exact_copy(text), text.size};
    outcome general = read_the_general_way(object);
    compare_in_one_pass(object, &general, random_below(8));
    bool took_one_pass = compare_in_one_pass(object, &general, object.size);
    srload_status status = encode_json(object);
    outcome quick = outcome_of(status, encoded());
    require_same_outcome(&quick, &general);
    free((char *)object.data);
    return took_one_pass;
}

static const struct {
    const char *type, *value;
} members[] = {{"BOOLEAN", "true"},
               {"BOOLEAN", "false"},
               {"BOOLEAN", "0"},
               {"TINYINT NOT NULL", "1"},
               {"TINYINT", "-128"},
               {"INT", "2147483647"},
               {"BIGINT", "\"-10\""},
               {"INT", "null"},
               {"LARGEINT", "1234567890123456789"},
               {"DECIMAL(5,2)", "-0.50"},
               {"DECIMAL(5,2)", "\"999.90\""},
               {"DECIMAL(38,19)", "123456789012345.123456789012345"},
               {"DOUBLE", "0.30000000000000004"},
               {"DOUBLE", "-100"},
               {"FLOAT", "0.1"},
               {"DOUBLE", "1.5e-05"},
               {"DATE", "\"2024-02-29\""},
               {"DATETIME", "\"2024-02-29 23:59:59\""},
               {"DATETIME", "\"2024-02-29T10:00:00.120Z\""},
               {"VARCHAR(5)", "\"a|b-N\""},
               {"CHAR(9)", "\"\\\\N\\u0021\""},
               {"STRING", "\"中文\\\"\""},
               {"STRING", "\"0123456789012345678901234567890\""}};

START_TEST(an_object_in_the_fields_order_fares_alike_in_one_pass)
{
    static const char bytes[] = "\0\1\t \"\\,}.-+019eEtnN|\x7F\x80\xE4";
    for (int i = 0; i < COUNT(members); i++) {
        char definition[64];
        snprintf(definition, sizeof definition, "%s, w %s", members[i].type, members[i].type);
        table.row_format = _i == COUNT(fast_formats) - 1 ? &srl_standard_json_format : NULL;
        char options[128];
        snprintf(options, sizeof options, "timezone=UTC;%s", fast_formats[_i]);
        open_column(definition, options);
        char object[128];
        size_t size = (size_t)snprintf(
            object, sizeof object, i % 2 == 0 ? "{\"v\":%s,\"w\":%s}" : "{\"v\": %s, \"w\": %s}\n",
            members[i].value, members[i].value);
        for (size_t j = 0; j < size * sizeof bytes; j++) {
            compare_object((srl_span){object, size});
            char text[128];
            memcpy(text, object, size);
            text[j % size] =
                (char)(j / size < sizeof bytes - 1 ? bytes[j / size] : (char)random_bits());
            compare_object((srl_span){text, size});
            compare_object((srl_span){object, j % size});
        }
        compare_object((srl_span){object, size});
        require(compare_object((srl_span){object, size}) || _i != 1, "%s is declined", object);
        close_table();
    }
}
END_TEST

START_TEST(an_object_with_any_byte_at_any_place_fares_alike_with_predictions)
{
    static const char *const objects[] = {
        "{\"v\":1,\"n\":-12345678,\"s\":\"some text of a size\",\"b\":0,\"d\":null}",
        "{\"n\": 999999999999999999, \"v\": 10, \"d\": \"2024-02-29\", \"b\": 1, \"s\": \"\"}",
        "{\"x\":0,\"v\":7,\"n\" :\n1234567  ,\"S\":\"abc\"}",
        "{,\"v\":7,\"n\":1234567}",
        "{\"b\":-0,\"s\":\"a\",\"v\":7,\"n\":1234567}",
        "{\"f\":-0.123456789,\"b\":true,\"s\":\"中\\n\\u6587\\ud83d\\ude00é\",\"m\":12.50,\"v\":"
        "false}",
        "{\"s\":\"0123456789012345678901234567890\",\"a name that is longer than two "
        "vectors\":1.5}",
        "{\"s\":\"\\\"\",\"d\":\"2024-02-2\\u0039\",\"n\":-9223372036854775807,\"f\":10}",
        "{\"v\":1}"};
    open_column("TINYINT, n BIGINT, s VARCHAR(31), b BOOLEAN, d DATE, f DOUBLE, m DECIMAL(5,2), "
                "`a name that is longer than two vectors` STRING",
                "ignore_unknown_fields=true");
    for (int i = 0; i < COUNT(objects); i++) {
        size_t size = strlen(objects[i]);
        for (size_t j = 0; j < 256 * size; j++) {
            char text[128];
            memcpy(text, objects[i], size + 1);
            compare_object((srl_span){text, j % 256 == 0 ? j / 256 : size});
            text[j / 256] = (char)(j % 256);
            compare_object((srl_span){text, size});
        }
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, an_object_in_the_fields_order_fares_alike_in_one_pass, fast_formats);
    tcase_add_test(tests, an_object_with_any_byte_at_any_place_fares_alike_with_predictions);
}

Suite *test_suite(void)
{
    return suite_of("fast_object", add_tests, close_table);
}
