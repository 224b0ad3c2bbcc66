#include "schema/schema_json.h"
#include "unit/unit.h"

static srl_schema original;
static srl_schema copy;

static void free_both(void)
{
    srl_schema_free(&original);
    srl_schema_free(&copy);
}

static void assert_same_type(const srl_type *actual, const srl_type *expected)
{
    ck_assert_int_eq(actual->kind, expected->kind);
    ck_assert_uint_eq(actual->length, expected->length);
    ck_assert_int_eq(actual->precision, expected->precision);
    ck_assert_int_eq(actual->scale, expected->scale);
    ck_assert_pstr_eq(actual->field_name, expected->field_name);
    ck_assert_uint_eq(actual->child_count, expected->child_count);
    for (size_t i = 0; i < expected->child_count; i++) {
        assert_same_type(&actual->children[i], &expected->children[i]);
    }
}

static void assert_it_survives(void)
{
    srl_schema_free(&copy);
    copy = (srl_schema){0};
    assert_ok(srl_schema_copy(&copy, &original, ERR));
    ck_assert_int_eq(copy.model, original.model);
    ck_assert_int_eq(copy.knows_generated, original.knows_generated);
    ck_assert_uint_eq(copy.count, original.count);
    for (size_t i = 0; i < original.count; i++) {
        const srl_column *expected = &original.columns[i];
        const srl_column *actual = &copy.columns[i];
        ck_assert_ptr_eq(srl_schema_find(&copy, expected->name), actual);
        ck_assert_str_eq(actual->name, expected->name);
        ck_assert_int_eq(actual->nullability, expected->nullability);
        ck_assert_int_eq(actual->is_key, expected->is_key);
        ck_assert_int_eq(actual->default_kind, expected->default_kind);
        ck_assert_pstr_eq(actual->default_text, expected->default_text);
        ck_assert_pstr_eq(actual->generated_from, expected->generated_from);
        assert_same_type(&actual->type, &expected->type);
    }
}

static srl_column *add_column(const char *name)
{
    srl_column *column;
    assert_ok(srl_schema_add(&original, srl_span_of(name), &column, ERR));
    return column;
}

static srl_type *add_child(srl_type *parent, const char *field_name)
{
    srl_type *child = srl_push(&parent->children, &parent->child_count, sizeof *child);
    child->field_name = field_name != NULL ? srl_strdup(field_name) : NULL;
    return child;
}

static const char *const names[] = {"a", "größe", "select", "x y,<z>", "q\"\\'", "1"};

/* As a server's reply may have it, which is more than definitions can say. */
static void draw_type(srl_type *type, srl_type_kind kind, int depth)
{
    type->kind = kind;
    size_t child_count = kind == SRL_STRUCT ? 1 + random_below(COUNT(names))
                                            : (size_t)(kind == SRL_ARRAY) + 2UL * (kind == SRL_MAP);
    for (size_t i = 0; i < child_count; i++) {
        draw_type(add_child(type, kind == SRL_STRUCT ? names[i] : NULL),
                  (srl_type_kind)random_below(depth < 3 ? SRL_TYPE_KIND_COUNT : SRL_ARRAY),
                  depth + 1);
    }
    if (srl_type_has_length(type)) {
        static const uint32_t lengths[] = {0, 1, 255, 1048576, INT32_MAX};
        type->length = lengths[random_below(COUNT(lengths))];
    } else if (kind == SRL_DECIMAL) {
        type->precision = 1 + (int)random_below(SRL_DECIMAL_DIGITS_MAX);
        type->scale = (int)random_below((size_t)type->precision + 1);
    }
}

START_TEST(every_type_survives)
{
    for (int i = 0; i < 20 * SRL_TYPE_KIND_COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "c%d", i);
        draw_type(&add_column(name)->type, (srl_type_kind)(i % SRL_TYPE_KIND_COUNT), 0);
    }
    assert_it_survives();
}
END_TEST

START_TEST(the_deepest_type_survives)
{
    srl_type *type = &add_column("deep")->type;
    for (int depth = 0; depth < SRL_TYPE_DEPTH_MAX; depth++) {
        type->kind = SRL_ARRAY;
        type = add_child(type, NULL);
    }
    assert_it_survives();
}
END_TEST

START_TEST(every_trait_of_a_column_and_a_table_survives)
{
    static const char *const texts[] = {"", "a\"b\\\n\x01 é", "now()"};
    assert_it_survives();
    for (int i = 0; i < COUNT(names); i++) {
        srl_column *column = add_column(names[i]);
        column->is_key = i % 2;
        column->nullability = (srl_nullability)(i % (SRL_NOT_NULL + 1));
        column->default_kind = (srl_default_kind)(i % (SRL_DEFAULT_AUTO_INCREMENT + 1));
        if (column->default_kind == SRL_DEFAULT_CONSTANT ||
            column->default_kind == SRL_DEFAULT_EXPRESSION) {
            column->default_text = srl_strdup(texts[i % 2]);
        }
        column->generated_from = i < COUNT(texts) ? srl_strdup(texts[i]) : NULL;
    }
    for (srl_table_model model = 0; model <= SRL_MODEL_MERGING; model++) {
        original.model = model;
        original.knows_generated = model % 2;
        assert_it_survives();
    }
}
END_TEST

static const char *const damaged[] = {
    "[]",
    "{\"model\":\"primary\"}",
    "{\"model\":\"primary\",\"knows_generated\":true,\"columns\":[{\"name\":\"a\"}]}",
    ("{\"model\":\"primary\",\"knows_generated\":true,\"columns\":[{\"key\":true,\"name\":\"a\","
     "\"type\":\"ARRAY<\",\"nullable\":\"no\",\"default_kind\":\"none\"}]}"),
};

START_TEST(a_description_that_is_not_whole_is_refused)
{
    json_t *object = json_loads(damaged[_i], 0, NULL);
    ck_assert_ptr_nonnull(object);
    assert_status(srl_schema_from_json(object, &copy, ERR), SRLOAD_ERR_USAGE);
    json_decref(object);
}
END_TEST

START_TEST(renamed_limits_keep_their_stored_names)
{
    json_t *object =
        json_loads("{\"may_repeat\":true,\"refuses_nul\":true,\"needs_next_day\":true}", 0, NULL);
    srl_limits limits = {0};
    assert_ok(srl_limits_from_json(object, &limits, ERR));
    ck_assert(limits.accepts_arrays && limits.refuses_zero_byte && limits.is_partitioned_by_day);
    json_decref(object);
}
END_TEST

static void add(TCase *tests)
{
    tcase_add_test(tests, every_type_survives);
    tcase_add_test(tests, the_deepest_type_survives);
    tcase_add_test(tests, every_trait_of_a_column_and_a_table_survives);
    tcase_add_test(tests, renamed_limits_keep_their_stored_names);
    add_for_each(tests, a_description_that_is_not_whole_is_refused, damaged);
}

Suite *test_suite(void)
{
    return suite_of("schema as JSON", add, free_both);
}
