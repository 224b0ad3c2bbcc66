/* The rule for columns whose type the sink cannot check. */
#include "format/shape_set.h"
#include "format/standard_json.h"
#include "row/unchecked.h"
#include "row/verify.h"
#include "schema/schema_json.h"
#include "unit/unit.h"

static srl_schema real;
static srl_shape *shape;
static srload_error *warnings;

static void clean_up(void)
{
    srl_shape_release(shape);
    srl_schema_free(&real);
    srload_error_free(warnings);
    shape = NULL;
    warnings = NULL;
}

/* Builds a shape as open does, for a table whose column `v` has the store's type "money". */
static srload_status open_shape(const char *options)
{
    assert_ok(srl_schema_parse("k INT, v DOUBLE", &real, ERR));
    assert_ok(srl_column_mark_unchecked(&real.columns[1], "money", ERR));
    assert_ok(srl_shape_new(&srl_standard_json_format, config_with(options), &shape, ERR));
    if (shape->layout.options.schema == NULL) {
        assert_ok(srl_schema_copy(&shape->layout.schema, &real, ERR));
    }
    assert_ok(srl_shape_build(shape, SRL_ROW_MAX_BYTES, &warnings, ERR));
    SRL_TRY(srl_layout_refuse_unchecked(&shape->layout, ERR));
    return srl_layout_verify(&shape->layout, &real, ERR);
}

static srload_status check_value(const srl_shape *of)
{
    const srl_field *field = &of->layout.fields[1];
    srload_value value = srload_cstr("1.005");
    return field->check(field->type, &value, &of->layout.rules, &(srl_cell){0}, ERR);
}

static const char *const refusing[] = {"", "columns=k,v", "unchecked_columns=k",
                                       "schema=k INT, v DOUBLE"};

START_TEST(a_marked_column_is_refused_by_name_type_and_option)
{
    assert_status(open_shape(refusing[_i]), SRLOAD_ERR_USAGE);
    ck_assert_str_eq(srload_error_cause(last_error), "unchecked_column");
    assert_has(srload_error_message(last_error), "`v`");
    assert_has(srload_error_message(last_error), "money");
    assert_has(srload_error_message(last_error), "unchecked_columns");
}
END_TEST

static const char *const allowing[] = {"unchecked_columns=other,`V`", "schema=k INT, v ANY",
                                       "schema=none;columns=k,v",
                                       "schema=k INT, v DOUBLE;unchecked_columns=v"};

START_TEST(an_allowed_column_takes_values_also_after_a_restart)
{
    assert_ok(open_shape(allowing[_i]));
    assert_ok(check_value(shape));
    srl_shape *stored;
    assert_ok(srl_shape_from_description(shape->row_format, shape->description, &stored, ERR));
    assert_ok(check_value(stored));
    srl_shape_release(stored);
}
END_TEST

START_TEST(a_column_that_is_not_sent_does_not_matter)
{
    assert_ok(open_shape("columns=k"));
}
END_TEST

START_TEST(a_column_that_the_table_gains_refuses_its_values)
{
    assert_ok(srl_shape_new(&srl_standard_json_format, config_with(""), &shape, ERR));
    assert_ok(srl_schema_parse("k INT", &shape->layout.schema, ERR));
    assert_ok(srl_shape_build(shape, SRL_ROW_MAX_BYTES, &warnings, ERR));
    assert_ok(srl_schema_parse("k INT, v ANY", &real, ERR));
    assert_ok(srl_column_mark_unchecked(&real.columns[1], "money", ERR));
    srl_new_shapes next;
    assert_ok(srl_new_shapes_build(shape, &real, &next, &warnings, ERR));
    assert_status(check_value(next.wide.full), SRLOAD_ERR_ROW);
    assert_has(srload_error_message(last_error), "money");
    srl_shape_release(next.current.full);
    srl_shape_release(next.wide.full);
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, a_marked_column_is_refused_by_name_type_and_option, refusing);
    add_for_each(tests, an_allowed_column_takes_values_also_after_a_restart, allowing);
    tcase_add_test(tests, a_column_that_is_not_sent_does_not_matter);
    tcase_add_test(tests, a_column_that_the_table_gains_refuses_its_values);
}

Suite *test_suite(void)
{
    return suite_of("unchecked", add_tests, clean_up);
}
