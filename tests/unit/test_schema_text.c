#include "schema/schema.h"
#include "unit/unit.h"

static srl_schema schema;
static srl_buf summary;

static void free_schema(void)
{
    srl_schema_free(&schema);
    srl_buf_free(&summary);
}

/* Columns with " | " between them. A constant DEFAULT is in <>, and an expression in {}. */
static const char *summarise(void)
{
    for (size_t i = 0; i < schema.count; i++) {
        const srl_column *column = &schema.columns[i];
        srl_buf_printf(&summary, "%s%s ", i > 0 ? " | " : "", column->name);
        srl_type_put_sql(&summary, &column->type);
        srl_buf_put_text(&summary, column->nullability == SRL_NOT_NULL ? " required" : "");
        srl_buf_put_text(&summary, column->generated_from != NULL ? " generated" : "");
        if (column->default_kind == SRL_DEFAULT_AUTO_INCREMENT) {
            srl_buf_put_text(&summary, " counted");
        } else if (column->default_kind != SRL_DEFAULT_NONE) {
            srl_buf_printf(&summary,
                           column->default_kind == SRL_DEFAULT_CONSTANT ? " <%s>" : " {%s}",
                           column->default_text);
        }
    }
    return srl_buf_text(&summary);
}

static const char *const definitions[][2] = {
    {"id BIGINT NOT NULL, v VARCHAR(16)", "id BIGINT required | v VARCHAR(16)"},
    {"\xEF\xBB\xBF(\r\n\ta int ,\r\n\tb Date,\r\n)\r\n", "a INT | b DATE"},
    {"-- keys, first\r\na INT, /* b INT, */ c INT -- last", "a INT | c INT"},
    {"`order` INT, `a, b` INT, größe INT, date DATE, `index` INT",
     "order INT | a, b INT | größe INT | date DATE | index INT"},
    {"a STRING, b bool, c INTEGER, d DECIMAL, e NUMERIC(5), f decimal( 76 , 76 )",
     "a VARCHAR(65533) | b BOOLEAN | c INT | d DECIMAL(10,0) | e DECIMAL(5,0) | f DECIMAL(76,76)"},
    {"a MAP<INT,ARRAY<ARRAY<CHAR(2)>>>, b struct<x int(11), `y z` json>",
     "a MAP<INT,ARRAY<ARRAY<CHAR(2)>>> | b STRUCT<`x` INT,`y z` JSON>"},
    {"a INT DEFAULT -1, b DOUBLE DEFAULT 1.5 NOT NULL, c BOOL DEFAULT TRUE, d INT DEFAULT NULL",
     "a INT <-1> | b DOUBLE required <1.5> | c BOOLEAN <TRUE> | d INT"},
    {"a CHAR(9) DEFAULT 'it''s, \\'\\n', b CHAR(9) DEFAULT \"\", c CHAR(9) DEFAULT 'NULL'",
     "a CHAR(9) <it's, '\n> | b CHAR(9) <> | c CHAR(9) <NULL>"},
    {"a DATETIME DEFAULT current_timestamp, b DATETIME DEFAULT CURRENT_TIMESTAMP(3)",
     "a DATETIME {now()} | b DATETIME {now(3)}"},
    {"a VARCHAR(36) DEFAULT (uuid()), b VARCHAR(36) DEFAULT 'CURRENT_TIMESTAMP'",
     "a VARCHAR(36) {uuid()} | b VARCHAR(36) <CURRENT_TIMESTAMP>"},

    /* As SHOW CREATE TABLE prints them. */
    {"  `id` bigint(20) NOT NULL AUTO_INCREMENT COMMENT \"a, (b\",\n"
     "  `n` decimal64(18, 2) SUM NULL DEFAULT \"0\" COMMENT \"\",\n"
     "  `g` int(11) NULL AS if(`id` > 1, 2, 3) COMMENT \"\",\n"
     "  `u` bitmap BITMAP_UNION NULL COMMENT \"\"\n",
     "id BIGINT required counted | n DECIMAL(18,2) <0> | g INT generated | u BITMAP"},
    {"`a` int(11) NULL COMMENT \"\",\n  INDEX i (`a`) USING BITMAP COMMENT ''", "a INT"},
};

START_TEST(definitions_are_read_as_people_type_them)
{
    assert_ok(srl_schema_parse(definitions[_i][0], &schema, ERR));
    ck_assert_str_eq(summarise(), definitions[_i][1]);
}
END_TEST

static const char *const mistakes[][2] = {
    {" ", "a column's name"},
    {"a", "column `a`: expected a type"},
    {"a INT, b INTERVAL", "column `b`: expected a type at \"INTERVAL\""},
    {"a INT b INT", "expected a comma"},
    {"a INT UNSIGNED", "at \"UNSIGNED\""},
    {"a INT,, b INT", "a column's name"},
    {"a INT, A INT", "given twice"},
    {"a INT NOT", "expected NULL"},
    {"a INT PRIMARY KEY", "the option primary_key"},
    {"a VARCHAR(0)", "a size"},
    {"a VARCHAR(16", "expected )"},
    {"a DECIMAL(77,0)", "a size"},
    {"a DECIMAL(5,6)", "a size"},
    {"a ARRAY", "expected <"},
    {"a MAP<INT>", "expected ,"},
    {"a STRUCT<>", "a field's name"},
    {"a INT DEFAULT", "a default"},
    {"a INT DEFAULT 'open", "a default"},
    {"a INT AS (b", "a whole expression"},
    {"(a INT", "expected )"},
    {"a INT) ENGINE=OLAP", "the end of the definitions"},
    {"a INT /* open", "at \"/* open\""},
    {"CREATE TABLE t (a INT)", "column definitions"},
};

START_TEST(a_mistake_is_named_with_its_place)
{
    assert_error(srl_schema_parse(mistakes[_i][0], &schema, ERR), SRLOAD_ERR_USAGE, "bad_option");
    assert_message_has(mistakes[_i][1]);
}
END_TEST

START_TEST(a_type_cannot_nest_without_limit)
{
    assert_status(srl_schema_parse(repeated("a ", "ARRAY<", 100000, ""), &schema, ERR),
                  SRLOAD_ERR_USAGE);
    assert_message_has("limit");
}
END_TEST

START_TEST(columns_have_a_limit)
{
    for (int i = 0; i < SRL_COLUMNS_MAX; i++) {
        srl_buf_printf(&summary, "c%d INT,", i);
    }
    assert_ok(srl_schema_parse(srl_buf_text(&summary), &schema, ERR));
    srl_schema_free(&schema);
    srl_buf_put_text(&summary, "more INT");
    assert_status(srl_schema_parse(srl_buf_text(&summary), &schema, ERR), SRLOAD_ERR_USAGE);
    assert_message_has("limit");
}
END_TEST

START_TEST(text_cut_anywhere_is_read_or_refused)
{
    for (size_t size = 0; definitions[_i][0][size] != '\0'; size++) {
        char *start = strndup(definitions[_i][0], size);
        srload_status status = srl_schema_parse(start, &schema, ERR);
        require(status == SRLOAD_OK || status == SRLOAD_ERR_USAGE, "%d for %s", status, start);
        srl_schema_free(&schema);
        free(start);
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, definitions_are_read_as_people_type_them, definitions);
    add_for_each(tests, a_mistake_is_named_with_its_place, mistakes);
    tcase_add_test(tests, a_type_cannot_nest_without_limit);
    tcase_add_test(tests, columns_have_a_limit);
    add_for_each(tests, text_cut_anywhere_is_read_or_refused, definitions);
}

Suite *test_suite(void)
{
    return suite_of("schema text", add_tests, free_schema);
}
