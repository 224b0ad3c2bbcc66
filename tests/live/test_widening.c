/* With the option schema, a table whose columns are wider than declared. */
#include "live/live.h"

#define LARGEINT_MAX "170141183460469231731687303715884105727"

/* The column of the table `widened`, how it is declared, a value, and how the server prints it. */
static const struct {
    const char *column, *declared, *given, *stored;
} cases[] = {
    {"c_varchar", "VARCHAR(3)", "'abc'", "abc"},
    {"c_varchar", "CHAR(3)", "'ab '", "ab "},
    {"c_varchar", "BIGINT", "-9223372036854775808", "-9223372036854775808"},
    {"c_varchar", "LARGEINT", LARGEINT_MAX, LARGEINT_MAX},
    {"c_varchar", "BOOLEAN", "true", "1"},
    {"c_varchar", "DECIMAL(20,19)", "-1.0000000000000000001", "-1.0000000000000000001"},
    {"c_varchar", "DATE", "'2024-02-29'", "2024-02-29"},
    {"c_varchar", "DATETIME", "'2024-02-29 01:02:03.000004'", "2024-02-29 01:02:03.000004"},
    {"c_int", "BOOLEAN", "true", "1"},
    {"c_int", "SMALLINT NOT NULL", "-32768", "-32768"},
    {"c_int", "DECIMAL(9,0)", "-999999999", "-999999999"},
    {"c_largeint", "BIGINT", "-9223372036854775807", "-9223372036854775807"},
    {"c_largeint", "DECIMAL(20,0)", "99999999999999999999", "99999999999999999999"},
    {"c_decimal", "BIGINT", "9223372036854775807", "9223372036854775807.000"},
    {"c_decimal", "DECIMAL(20,2)", "999999999999999999.99", "999999999999999999.990"},
    {"c_double", "INT", "2147483647", "2147483647"},
    {"c_double", "DECIMAL(15,0)", "999999999999999", "999999999999999"},
    {"c_double", "FLOAT", "0.1", "0.10000000149011612"},
    {"c_datetime", "DATE", "'2024-02-29'", "2024-02-29 00:00:00"},
    {"c_largeints", "ARRAY<BIGINT>", "[9223372036854775807,null]", "['9223372036854775807',null]"},
    {"c_decimals", "ARRAY<BIGINT>", "[9223372036854775807]", "['9223372036854775807.000']"},
    {"c_decimals", "ARRAY<DECIMAL(20,1)>", "[9999999999999999999.9]",
     "['9999999999999999999.900']"},
    {"c_texts", "ARRAY<VARCHAR(2)>", "['ab']", "['ab']"},
    {"c_decimals", "ARRAY<BOOLEAN>", "[true]", "['1.000']"},
    {"c_largeints", "ARRAY<DECIMAL(20,0)>", "[99999999999999999999]", "['99999999999999999999']"},
    {"c_map", "MAP<INT,DATE>", "{'7':'2024-02-29'}", "{'7':'2024-02-29 00:00:00'}"},
    {"c_struct", "STRUCT<a INT, c CHAR(1)>", "{'a':1,'c':'x'}", "{'a':1,'b':null,'c':'x'}"},
};

static srload_sink *open_declaring(const char *column, const char *type)
{
    return open_live("widened", text_of("schema=run_id BIGINT, k INT, %s %s", column, type));
}

START_TEST(a_wider_column_gets_the_declared_values_unchanged)
{
    for (int i = 0; i < COUNT(cases); i++, run_id++) {
        if (is_csv && strncmp(cases[i].declared, "STRUCT", 6) == 0) {
            continue; /* CSV carries none. */
        }
        srload_sink *sink = open_declaring(cases[i].column, cases[i].declared);
        assert_ok(append_fields(sink, text_of("'k':1,'%s':%s", cases[i].column, cases[i].given)));
        finish(sink);

        bool is_nested = strchr(cases[i].declared, '<') != NULL;
        assert_stored("widened",
                      is_nested ? cases[i].column : text_of("concat(%s)", cases[i].column),
                      requote(cases[i].stored));
    }
}
END_TEST

Suite *test_suite(void)
{
    live_suite live = live_suite_create("wider columns");
    add_in_both(live, a_wider_column_gets_the_declared_values_unchanged);
    return live.suite;
}
