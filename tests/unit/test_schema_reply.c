#include "drivers/starrocks/definition.h"
#include "drivers/starrocks/schema_reply.h"
#include "drivers/starrocks/starrocks.h"
#include "unit/unit.h"

static srl_schema schema;
static bool has_flat_json;

static void free_schema(void)
{
    srl_schema_free(&schema);
}

/* The replies here are written with ' for ". */
static char *requoted(const char *text)
{
    char *copy = strdup(text);
    for (char *at = copy; (at = strchr(at, '\'')) != NULL;) {
        *at = '"';
    }
    return copy;
}

static srload_status parse(srload_status (*read)(const json_t *, srl_schema *, srload_error **),
                           const char *text)
{
    char *json = requoted(text);
    json_t *value = json_loads(json, 0, NULL);
    free(json);
    ck_assert_ptr_nonnull(value);
    srload_status status = read(value, &schema, ERR);
    json_decref(value);
    return status;
}

static srload_status parse_definition(const char *text)
{
    json_t *rows = json_pack("[{ss}]", "Create Table", text);
    srload_status status = srl_starrocks_parse_definition(rows, &schema, &has_flat_json, ERR);
    json_decref(rows);
    return status;
}

static void assert_type(size_t index, const char *expected)
{
    srl_buf sql = {0};
    ck_assert_uint_lt(index, schema.count);
    srl_type_put_sql(&sql, &schema.columns[index].type);
    assert_span(srl_buf_span(&sql), expected);
    srl_buf_free(&sql);
}

static const char *const types[][2] = {
    {"{'name':'INT','typeSize':4,'columnSize':10}", "INT"},
    {"{'name':'VARCHAR','typeSize':16,'columnSize':64}", "VARCHAR(64)"},
    {"{'name':'DECIMAL128','precision':38,'scale':9}", "DECIMAL(38,9)"},
    {"{'name':'MAP','keyType':{'name':'DATE'},'valueType':{'name':'ARRAY','itemType':{'name':'JSON'"
     "}}}",
     "MAP<DATE,ARRAY<JSON>>"},
    {"{'name':'STRUCT','fields':[{'name':'X','type':{'name':'CHAR','columnSize':2}}]}",
     "STRUCT<`X` CHAR(2)>"},
    {"{'name':'VARCHAR','columnSize':-1}", "VARCHAR"},
    {"{'name':'DECIMAL64','precision':500}", "ANY"},
    {"{'name':'ARRAY'}", "ARRAY<ANY>"},
    {"{'name':'STRUCT'}", "ANY"},
    {"{'name':'VARIANT'}", "ANY"},
    {"7", "ANY"},
};

START_TEST(the_second_endpoint_gives_whole_types_and_nonsense_stays_unknown)
{
    assert_ok(parse(srl_starrocks_parse_v2_schema,
                    repeated("{'columns':[{'name':'v','type':", types[_i][0], 1, "}]}")));
    assert_type(0, types[_i][1]);
}
END_TEST

static const struct {
    const char *members;
    srl_default_kind kind;
    const char *text;
} defaults[] = {
    {"'defaultValueType':'NULL'", SRL_DEFAULT_NONE, NULL},
    {"'defaultValueType':'CONST','defaultValue':''", SRL_DEFAULT_CONSTANT, ""},
    {"'defaultValueType':'CONST','defaultValue':'CURRENT_TIMESTAMP'", SRL_DEFAULT_EXPRESSION,
     "now()"},
    {"'defaultValueType':'CONST','defaultValue':'2024-01-02 03:04:05','defaultExpr':'now()'",
     SRL_DEFAULT_EXPRESSION, "now()"},
    {"'defaultValueType':'VARY'", SRL_DEFAULT_UNKNOWN, NULL},
    {"'defaultValueType':'NULL','isAutoIncrement':true", SRL_DEFAULT_AUTO_INCREMENT, NULL},
};

START_TEST(the_second_endpoint_gives_defaults)
{
    assert_ok(parse(srl_starrocks_parse_v2_schema,
                    repeated("{'columns':[{'name':'v','type':{'name':'DATETIME'},",
                             defaults[_i].members, 1, "}]}")));
    ck_assert_int_eq(schema.columns[0].default_kind, defaults[_i].kind);
    ck_assert_pstr_eq(schema.columns[0].default_text, defaults[_i].text);
}
END_TEST

static const struct {
    const char *name;
    srl_table_model model;
} models[] = {{"PRIMARY_KEYS", SRL_MODEL_PRIMARY},
              {"DUP_KEYS", SRL_MODEL_DUPLICATE},
              {"UNIQUE_KEYS", SRL_MODEL_MERGING},
              {"AGG_KEYS", SRL_MODEL_MERGING},
              {"NEW_KEYS", SRL_MODEL_UNKNOWN}};

START_TEST(the_second_endpoint_gives_the_model_the_keys_and_nullability)
{
    assert_ok(parse(srl_starrocks_parse_v2_schema,
                    repeated("{'keysType':'", models[_i].name, 1,
                             "','columns':[{'name':'k','isKey':true,'isAllowNull':false},{'name':'"
                             "v','isKey':false,'isAllowNull':true}]}")));
    ck_assert_int_eq(schema.model, models[_i].model);
    ck_assert(schema.columns[0].is_key && schema.columns[0].nullability == SRL_NOT_NULL);
    ck_assert(!schema.columns[1].is_key && schema.columns[1].nullability == SRL_NULLABLE);
    ck_assert(!schema.knows_generated);
}
END_TEST

static void parse_first_endpoint(void)
{
    assert_ok(parse(srl_starrocks_parse_v1_schema,
                    "[{'name':'k','type':'BOOLEAN'},{'name':'s','type':'VARCHAR'},"
                    "{'name':'a','type':'INVALID_TYPE'},{'name':'d','type':'DECIMAL64','precision':"
                    "'18','scale':'2'}]"));
}

START_TEST(the_first_endpoint_leaves_unknown_what_it_does_not_say)
{
    parse_first_endpoint();
    assert_type(1, "VARCHAR");
    assert_type(2, "ANY");
    assert_type(3, "DECIMAL(18,2)");
    ck_assert_int_eq(schema.model, SRL_MODEL_UNKNOWN);
    ck_assert_int_eq(schema.columns[0].nullability, SRL_NULLABILITY_UNKNOWN);
    ck_assert_int_eq(schema.columns[0].default_kind, SRL_DEFAULT_UNKNOWN);
}
END_TEST

static const struct {
    const char *column;
    bool has_views;
    bool is_being_altered;
} other_columns[] = {
    {"k", false, false}, {"mv_sum_k", true, false}, {"__starrocks_shadow_k", false, true}};

START_TEST(the_columns_of_views_and_of_a_change_are_not_the_tables_own)
{
    assert_ok(parse(srl_starrocks_parse_v2_schema,
                    repeated("{'baseIndexId':2,'indexMetas':[{'indexId':1,'columns':[]},"
                             "{'indexId':2,'columns':[{'name':'k'}]}],'columns':[{'name':'",
                             other_columns[_i].column, 1, "'}]}")));
    ck_assert_uint_eq(schema.count, 1);
    ck_assert_str_eq(schema.columns[0].name, "k");
    ck_assert(schema.has_views == other_columns[_i].has_views);
    ck_assert(schema.is_being_altered == other_columns[_i].is_being_altered);
}
END_TEST

static void parse_description(void)
{
    assert_ok(parse(
        srl_starrocks_parse_description,
        "[{'IndexKeysType':'PRIMARY_KEYS','Field':'k','Type':'bigint','Null':'NO','Key':'true'},"
        "{'Field':'word','Type':'varchar(16)','Null':'YES','Key':'false','Default':'uuid()'},"
        "{'Field':'token','Type':'varchar(64)','Default':'uuid()','Extra':'DEFAULT_GENERATED'},"
        "{'Field':'s','Type':'struct<id int(11)>'},{'Field':'n','Type':'json'},"
        "{'Field':'__generated_partition_column_0','Type':'date'},"
        "{'Field':''},{'IndexKeysType':'AGG_KEYS','Field':'mv_sum_k','Type':'bigint'}]"));
}

START_TEST(desc_gives_what_the_second_endpoint_does)
{
    parse_description();

    ck_assert_uint_eq(schema.count, 6);
    ck_assert(schema.model == SRL_MODEL_PRIMARY && schema.has_views);
    ck_assert(schema.columns[0].is_key && schema.columns[0].nullability == SRL_NOT_NULL);
    ck_assert_int_eq(schema.columns[0].default_kind, SRL_DEFAULT_NONE);
    ck_assert_int_eq(schema.columns[1].default_kind, SRL_DEFAULT_CONSTANT);
    ck_assert_int_eq(schema.columns[2].default_kind, SRL_DEFAULT_EXPRESSION);
    assert_type(1, "VARCHAR(16)");
    assert_type(3, "ANY");
}
END_TEST

START_TEST(the_definition_adds_what_no_list_of_columns_tells)
{
    parse_description();

    assert_ok(parse_definition(
        "CREATE TABLE `t` (\n"
        "  `k` bigint(20) NOT NULL AUTO_INCREMENT COMMENT \"x,\n  `word` int AS \\\"x\\\"\",\n"
        "  `word` varchar(16) NULL DEFAULT \"AS\" COMMENT \"AUTO_INCREMENT\",\n"
        "  `token` varchar(64) NULL DEFAULT (uuid()) COMMENT \"\",\n"
        "  `s` struct<Id int(11) COMMENT 'as', due-by date date> NULL COMMENT \"\",\n"
        "  `n` json NULL AS CAST(concat(`word`, ' COMMENT \"') AS JSON) COMMENT \"\"\n"
        ") ENGINE=OLAP\nPARTITION BY from_unixtime(k)\nPROPERTIES (\n\"flat_json.enable\" = "
        "\"true\"\n);"));

    ck_assert_int_eq(schema.columns[0].default_kind, SRL_DEFAULT_AUTO_INCREMENT);
    ck_assert_int_eq(schema.columns[1].default_kind, SRL_DEFAULT_CONSTANT);
    ck_assert_ptr_null(schema.columns[1].generated_from);
    assert_type(3, "STRUCT<`Id` INT,`due-by date` DATE>");
    ck_assert_pstr_eq(schema.columns[4].generated_from,
                      "CAST(concat(`word`, ' COMMENT \"') AS JSON)");
    ck_assert(has_flat_json);
    ck_assert_pstr_eq(schema.columns[5].generated_from, "from_unixtime(k)");
    ck_assert(schema.knows_generated);
}
END_TEST

START_TEST(a_definition_that_lacks_a_column_is_a_failure)
{
    parse_description();

    assert_error(parse_definition("CREATE TABLE `t` (\n  `k` bigint(20) NOT NULL COMMENT \"\"\n)"),
                 SRLOAD_ERR_CONNECT, "bad_reply");

    assert_message_has("`word`");
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, the_second_endpoint_gives_whole_types_and_nonsense_stays_unknown, types);
    add_for_each(tests, the_second_endpoint_gives_defaults, defaults);
    add_for_each(tests, the_second_endpoint_gives_the_model_the_keys_and_nullability, models);
    tcase_add_test(tests, the_first_endpoint_leaves_unknown_what_it_does_not_say);
    add_for_each(tests, the_columns_of_views_and_of_a_change_are_not_the_tables_own, other_columns);
    tcase_add_test(tests, desc_gives_what_the_second_endpoint_does);
    tcase_add_test(tests, the_definition_adds_what_no_list_of_columns_tells);
    tcase_add_test(tests, a_definition_that_lacks_a_column_is_a_failure);
}

Suite *test_suite(void)
{
    return suite_of("schema replies", add_tests, free_schema);
}
