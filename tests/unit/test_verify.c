/* Declared definitions against the table that the server turns out to have. */
#include "row/verify.h"
#include "unit/table.h"

static srl_schema real;

static void free_both(void)
{
    srl_schema_free(&real);
    close_table();
}

/* Its first column is its key. */
static void create_real(const char *definitions, srl_table_model model)
{
    assert_ok(srl_schema_parse(definitions, &real, ERR));
    real.model = model;
    real.columns[0].is_key = true;
}

static const char *const fits[][2] = {
    {"schema=A INT, b STRING", "a INT, c INT, B VARCHAR(65533)"},
    {"schema=a VARCHAR(8), b ARRAY<INT>", "a VARCHAR, b ANY"},
    {"schema=a INT, unused DATE;columns=a", "a INT, n INT NOT NULL DEFAULT '0'"},
    {"schema=none;columns=a", "a DATE"},
    {"schema=a VARCHAR(8), b CHAR(2), c VARBINARY(4)", "a STRING, b VARCHAR(2), c VARBINARY(5)"},
    {"schema=a INT, b INT, c INT, d SMALLINT", "a BIGINT, b DECIMAL(10,0), c VARCHAR(11), d FLOAT"},
    {"schema=a DECIMAL(9,2), b DECIMAL(18,0)", "a DECIMAL(10,3), b BIGINT"},
    {"schema=a FLOAT, b DATE, c INT NOT NULL", "a DOUBLE, b DATETIME, c INT"},
    {"schema=a MAP<INT,ARRAY<CHAR(1)>>", "a MAP<BIGINT,ARRAY<STRING>>"},
    {"schema=a STRUCT<x INT>", "a STRUCT<w DATE, x BIGINT>"},
};

START_TEST(a_table_that_can_take_the_rows_passes)
{
    open_table(fits[_i][0]);
    create_real(fits[_i][1], SRL_MODEL_PRIMARY);
    assert_ok(srl_layout_verify(&table.layout, &real, ERR));
}
END_TEST

static const char *const looser[][3] = {{"schema=a INT", "a INT NOT NULL", "NOT NULL for `a`"},
                                        {"schema=a VARCHAR", "a VARCHAR(8)", "length for `a`"}};

START_TEST(a_looser_definition_is_warned_of)
{
    open_table(looser[_i][0]);
    create_real(looser[_i][1], SRL_MODEL_DUPLICATE);
    srl_layout_warn_of_table(&table.layout, &real, &table.warnings);
    assert_has(srload_error_message(table.warnings), looser[_i][2]);
}
END_TEST

static const struct {
    const char *options, *real, *column, *message;
} misfits[] = {
    {"schema=a INT, b INT", "a INT, renamed INT", "b", "the table does not"},
    {"schema=a INT, b INT;expression.b=a", "a INT", "b", "the table does not"},
    {"schema=a DOUBLE", "a INT", "a", "says DOUBLE, but the table has INT"},
    {"schema=a BIGINT", "a DOUBLE", "a", "DOUBLE"},
    {"schema=a INT", "a FLOAT", "a", "FLOAT"},
    {"schema=a INT", "a DECIMAL(11,2)", "a", "DECIMAL(11,2)"},
    {"schema=a INT", "a VARCHAR(10)", "a", "VARCHAR(10)"},
    {"schema=a TINYINT", "a BOOLEAN", "a", "BOOLEAN"},
    {"schema=a DECIMAL(19,0)", "a BIGINT", "a", "BIGINT"},
    {"schema=a DECIMAL(9,2)", "a DECIMAL(9,3)", "a", "DECIMAL(9,3)"},
    {"schema=a DECIMAL(2,1)", "a DOUBLE", "a", "DOUBLE"},
    {"schema=a DECIMAL(2,2)", "a VARCHAR(4)", "a", "VARCHAR(4)"},
    {"schema=a VARCHAR(2)", "a CHAR(9)", "a", "CHAR(9)"},
    {"schema=a DATETIME", "a DATE", "a", "has DATE"},
    {"schema=a ARRAY<INT>", "a ARRAY<STRING>", "a", "ARRAY<VARCHAR"},
    {"schema=a STRUCT<x INT, y INT>", "a STRUCT<x INT>", "a", "`y`"},
    {"schema=a DECIMAL(9,3)", "a DECIMAL(9,2)", "a", "DECIMAL(9,2)"},
    {"schema=a ARRAY<VARCHAR(9)>", "a ARRAY<VARCHAR(8)>", "a", "ARRAY<VARCHAR(8)>"},
    {"schema=a STRUCT<x INT>", "a STRUCT<X INT>", "a", "`X`"},
    {"schema=a INT, g INT", "a INT, g INT AS a", "g", "generates"},
    {"schema=a INT, b INT;primary_key=b", "a INT, b INT", "a", "primary_key"},
    {"schema=a INT, B INT;partial_update=true", "a INT, b INT", "B", "another case"},
    {"schema=a INT", "a INT, n INT NOT NULL", "n", "NOT NULL"},
    {"schema=v INT;enable_upsert_delete=true", "k INT, v INT", "k", "every key"},
};

START_TEST(a_table_that_would_change_or_refuse_them_is_named_by_column)
{
    open_table(misfits[_i].options);
    create_real(misfits[_i].real, SRL_MODEL_PRIMARY);
    assert_status(srl_layout_verify(&table.layout, &real, ERR), SRLOAD_ERR_USAGE);
    ck_assert_pstr_eq(srload_error_column(last_error), misfits[_i].column);
    assert_message_has(misfits[_i].message);
}
END_TEST

START_TEST(standard_json_keeps_a_value_to_its_kind)
{
    open_table("schema=a INT, b BOOLEAN");
    create_real("a BIGINT, b BOOLEAN", SRL_MODEL_DUPLICATE);
    table.layout.dialect = &srl_standard_dialect;
    assert_ok(srl_layout_verify(&table.layout, &real, ERR));
    real.columns[_i].type.kind = _i == 0 ? SRL_VARCHAR : SRL_INT;
    assert_status(srl_layout_verify(&table.layout, &real, ERR), SRLOAD_ERR_USAGE);
}
END_TEST

static const char *const key_options[] = {"enable_upsert_delete=true", "partial_update=true",
                                          "merge_condition=v"};

/* On any other table the server would insert a delete. */
START_TEST(the_key_options_need_a_primary_key_table)
{
    config_with(key_options[_i]);
    open_table("schema=k INT, v INT");
    create_real("k INT, v INT", SRL_MODEL_PRIMARY);
    assert_ok(srl_layout_verify(&table.layout, &real, ERR));
    real.model = SRL_MODEL_DUPLICATE;
    assert_status(srl_layout_verify(&table.layout, &real, ERR), SRLOAD_ERR_USAGE);
    real.model = SRL_MODEL_MERGING;
    assert_status(srl_layout_verify(&table.layout, &real, ERR), SRLOAD_ERR_USAGE);
    assert_message_has("primary-key table");
}
END_TEST

static const struct {
    const char *declared, *real;
    srload_status status;
} defaults[] = {
    {"DECIMAL(5,2) DEFAULT 1.5", "v DECIMAL(5,2) DEFAULT '1.50'", SRLOAD_OK},
    {"DATETIME DEFAULT (NOW())", "v DATETIME DEFAULT CURRENT_TIMESTAMP", SRLOAD_OK},
    {"INT", "v INT DEFAULT NULL", SRLOAD_OK},
    {"INT", "v INT DEFAULT '1'", SRLOAD_ERR_USAGE},
    {"INT DEFAULT '1'", "v INT", SRLOAD_ERR_USAGE},
    {"CHAR(1) DEFAULT 'a'", "v CHAR(1) DEFAULT 'A'", SRLOAD_ERR_USAGE},
    {"BIGINT", "v BIGINT AUTO_INCREMENT", SRLOAD_ERR_USAGE},
    {"DATETIME DEFAULT CURRENT_TIMESTAMP", "v DATETIME DEFAULT CURRENT_TIMESTAMP(6)",
     SRLOAD_ERR_USAGE},
};

START_TEST(defaults_are_compared_by_value)
{
    open_column(defaults[_i].declared, "");
    create_real(defaults[_i].real, SRL_MODEL_DUPLICATE);
    assert_status(srl_layout_verify_defaults(&table.layout, &real, ERR), defaults[_i].status);
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, a_looser_definition_is_warned_of, looser);
    add_for_each(tests, a_table_that_can_take_the_rows_passes, fits);
    add_for_each(tests, a_table_that_would_change_or_refuse_them_is_named_by_column, misfits);
    tcase_add_loop_test(tests, standard_json_keeps_a_value_to_its_kind, 0, 2);
    add_for_each(tests, the_key_options_need_a_primary_key_table, key_options);
    add_for_each(tests, defaults_are_compared_by_value, defaults);
}

Suite *test_suite(void)
{
    return suite_of("verify", add_tests, free_both);
}
