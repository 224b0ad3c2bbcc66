/* Chooses a sink's fields from its options and the table's columns. */
#include "row/layout.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "row/unchecked.h"
#include "row/verify.h"
#include "schema/sql.h"

static void lift_string_limits(srl_type *type)
{
    type->length = type->is_string ? 0 : type->length;
    for (size_t i = 0; i < type->child_count; i++) {
        lift_string_limits(&type->children[i]);
    }
}

static srload_status open_cdc_zone(srl_layout *layout, srload_error **err)
{
    if (layout->options.cdc_timezone == NULL) {
        return SRLOAD_OK;
    }
    if ((layout->cdc_zone = srl_alloc(1, sizeof *layout->cdc_zone)) == NULL) {
        return srl_fail_nomem(err);
    }
    srload_status status = srl_zone_open(layout->options.cdc_timezone, layout->cdc_zone, err);
    if (status != SRLOAD_OK) {
        srl_error_prefix(err, "cdc_timezone");
    }
    return status;
}

srload_status srl_layout_init(srl_layout *layout, const srl_dialect *dialect,
                              const srload_config *config, srload_error **err)
{
    srl_row_options *options = &layout->options;
    SRL_TRY(srl_options_read(&srl_row_option_table, config, options, err));
    SRL_TRY(srl_names_parse("columns", options->columns, &layout->names, err));
    SRL_TRY(srl_names_parse("primary_key", options->primary_key, &layout->keys, err));
    SRL_TRY(srl_names_parse("unchecked_columns", options->unchecked_columns,
                            &layout->unchecked_names, err));
    layout->dialect = dialect;
    layout->rules.rounding = options->rounding;
    layout->rules.keeps_instants = dialect->keeps_instants;
    if (options->timezone != NULL) {
        SRL_TRY(srl_zone_open(options->timezone, &layout->zone, err));
        layout->rules.zone = &layout->zone;
    }
    SRL_TRY(open_cdc_zone(layout, err));
    if (options->schema == NULL || srl_schema_is_word(options->schema, "none") ||
        srl_schema_is_word(options->schema, "infer")) {
        return SRLOAD_OK;
    }
    srload_status status = srl_schema_parse(options->schema, &layout->schema, err);
    if (status != SRLOAD_OK) {
        srl_error_prefix(err, "schema");
    }
    for (size_t i = 0; dialect->has_unlimited_strings && i < layout->schema.count; i++) {
        lift_string_limits(&layout->schema.columns[i].type);
    }
    return status;
}

srload_status srl_layout_add_keys(srl_layout *layout, const srl_names *names, srload_error **err)
{
    for (size_t i = 0; names != NULL && i < names->count; i++) {
        bool is_key = false;
        for (size_t j = 0; j < layout->keys.count; j++) {
            is_key |= srl_text_is_nocase(layout->keys.items[j], names->items[i]);
        }
        if (!is_key) {
            SRL_TRY(srl_names_add(&layout->keys, srl_span_of(names->items[i]), err));
        }
    }
    return SRLOAD_OK;
}

static srload_status assume_column(srl_schema *schema, const char *name, srload_error **err)
{
    srl_column *column;
    return srl_schema_find(schema, name) != NULL
               ? SRLOAD_OK
               : srl_schema_add(schema, srl_span_of(name), &column, err);
}

static srload_status assume_keys(srl_layout *layout, srload_error **err)
{
    for (size_t i = 0; i < layout->keys.count; i++) {
        SRL_TRY(assume_column(&layout->schema, layout->keys.items[i], err));
    }
    return SRLOAD_OK;
}

/* Without a schema, the options are all that is known of the table. */
static srload_status assume_schema(srl_layout *layout, const srload_config *config,
                                   srload_error **err)
{
    const srl_row_options *options = &layout->options;
    for (size_t i = 0; i < layout->names.count; i++) {
        SRL_TRY(assume_column(&layout->schema, layout->names.items[i], err));
    }
    srl_setting setting;
    for (size_t i = 0; srl_config_next(config, SRL_EXPRESSION_PREFIX, &i, &setting);) {
        SRL_TRY(assume_column(&layout->schema, setting.key, err));
    }
    layout->schema.takes_other_fields |=
        layout->dialect->passes_unknown_fields && layout->names.count == 0;
    if (!layout->schema.takes_other_fields && layout->names.count == 0 &&
        (layout->schema.count > 0 || options->enable_upsert_delete || options->partial_update ||
         options->merge_condition != NULL || options->primary_key != NULL)) {
        return srl_bad_option(err, "with schema=none, expressions and the primary-key options "
                                   "need the option columns");
    }
    layout->schema.knows_generated = true;
    return SRLOAD_OK;
}

static srload_status mark_keys(srl_schema *schema, const srl_names *keys, srload_error **err)
{
    size_t known_count = 0;
    for (size_t i = 0; i < schema->count; i++) {
        known_count += schema->columns[i].is_key;
    }
    for (size_t i = 0; i < keys->count; i++) {
        srl_column *column;
        SRL_TRY(srl_schema_require(schema, "primary_key", keys->items[i], &column, err));
        if (known_count > 0 && (!column->is_key || known_count != keys->count)) {
            return srl_bad_option(err, "primary_key does not name exactly the table's keys; "
                                       "leave it unset");
        }
        column->is_key = true;
    }
    return SRLOAD_OK;
}

static srload_status find_version_column(srl_layout *layout, const srl_names *names,
                                         srload_error **err)
{
    if (names->count > 1) {
        return srl_bad_option(err, "merge_condition takes one column");
    }
    srl_column *column = NULL;
    if (names->count == 1) {
        SRL_TRY(
            srl_schema_require(&layout->schema, "merge_condition", names->items[0], &column, err));
    }
    layout->version_column = column;
    return SRLOAD_OK;
}

static srload_status read_key_options(srl_layout *layout, srload_error **err)
{
    SRL_TRY(mark_keys(&layout->schema, &layout->keys, err));
    srl_names merge = {0};
    srload_status status =
        srl_names_parse("merge_condition", layout->options.merge_condition, &merge, err);
    if (status == SRLOAD_OK) {
        status = find_version_column(layout, &merge, err);
    }
    srl_names_free(&merge);
    return status;
}

static srload_status add_mapping(srl_layout *layout, srl_setting setting, srload_error **err)
{
    srl_column *column;
    SRL_TRY(srl_name_check(setting.key, err));
    SRL_TRY(srl_schema_require(&layout->schema, "expression.NAME", setting.key, &column, err));
    if (column->generated_from != NULL) {
        return srl_bad_option(err, "expression.%s: the column is generated", setting.key);
    }
    if (column->is_key && layout->options.enable_upsert_delete) {
        return srl_bad_option(err,
                              "expression.%s: with enable_upsert_delete the sink must know "
                              "each row's key, so a key cannot be computed",
                              setting.key);
    }
    srl_mapping *mapping = srl_push(&layout->mappings, &layout->mapping_count, sizeof *mapping);
    if (mapping == NULL) {
        return srl_fail_nomem(err);
    }
    srl_buf expression = {0};
    bool is_whole = srl_sql_put_expression(&expression, setting.value);
    *mapping = (srl_mapping){column, srl_buf_take(&expression)};
    if (!is_whole) {
        return srl_bad_option(err,
                              "expression.%s must be one SQL expression, with its quotes and "
                              "brackets closed",
                              setting.key);
    }
    return mapping->expression != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static bool takes_a_value(const srl_layout *layout, const srl_column *column)
{
    const char *expression = srl_layout_expression(layout, column);
    return expression != NULL ? srl_sql_refers_to(expression, column->name)
                              : column->generated_from == NULL;
}

static srload_status add_field(srl_layout *layout, const char *name, srload_error **err)
{
    srl_column *column = srl_schema_find(&layout->schema, name);
    srl_field *field = &layout->fields[layout->count];

    /* A field gets the table's spelling of its name, since a store may compare the case. */
    *field =
        (srl_field){.name = srl_span_of(column != NULL ? column->name : name), .column = column};
    SRL_TRY(srl_name_check(field->name.data, err));
    SRL_TRY(srl_index_add(&layout->index, name, layout->count++, err));
    SRL_TRY(srl_field_init(field, layout, err));
    layout->key_count += field->is_key;

    /* A store may discard a value whose name is no column, and still report success. */
    if (column == NULL && !field->feeds_expression) {
        return srl_schema_require(&layout->schema, "columns", name, &column, err);
    }
    if (column != NULL && !takes_a_value(layout, column)) {
        srl_error_give(err,
                       srl_error_new("bad_option", "the server computes it, so it takes no "
                                                   "value; leave it out of the option columns"));
        srl_error_blame(err, name);
        return SRLOAD_ERR_USAGE;
    }
    return SRLOAD_OK;
}

static srload_status add_fields(srl_layout *layout, srload_error **err)
{
    const srl_schema *schema = &layout->schema;
    layout->fields = srl_alloc(SRL_MAX(layout->names.count, schema->count), sizeof(srl_field));
    if (layout->fields == NULL) {
        return srl_fail_nomem(err);
    }
    for (size_t i = 0; i < layout->names.count; i++) {
        SRL_TRY(add_field(layout, layout->names.items[i], err));
    }
    for (size_t i = 0; layout->names.count == 0 && i < schema->count; i++) {
        if (takes_a_value(layout, &schema->columns[i])) {
            SRL_TRY(add_field(layout, schema->columns[i].name, err));
        }
    }
    return SRLOAD_OK;
}

/* Warns wherever the sink cannot promise that a value arrives as it was given. */
static void warn_of_gaps(const srl_layout *layout, bool has_schema, srload_error **warnings)
{
    for (size_t i = 0; has_schema && i < layout->count; i++) {
        const srl_column *column = layout->fields[i].column;
        if (column != NULL && srl_type_holds(&column->type, SRL_ANY) &&
            column->type.unchecked_name == NULL) {
            srl_warn(warnings, srl_error_new("unchecked",
                                             "values of column `%s` go unchecked, since "
                                             "its type is not known; set the option schema",
                                             column->name));
        }
    }
    if (layout->options.enable_upsert_delete && layout->key_count == 0) {
        srl_warn(warnings, srl_error_new("unknown_keys",
                                         "the keys are not known, so a delete sends all "
                                         "its values, and each upsert after one may start a new "
                                         "load; set the option primary_key"));
    }
}

srload_status srl_layout_build(srl_layout *layout, const srload_config *config,
                               srload_error **warnings, srload_error **err)
{
    bool has_schema = layout->schema.count > 0;
    if (!has_schema || layout->schema.takes_other_fields) {
        SRL_TRY(assume_schema(layout, config, err));
    }
    if (layout->schema.takes_other_fields) {
        if (layout->schema.count == 0 && layout->options.ignore_unknown_fields) {
            return srl_bad_option(err, "the sink knows no columns, so ignore_unknown_fields would "
                                       "drop every field; set the option columns or schema");
        }
        SRL_TRY(assume_keys(layout, err));
    }
    SRL_TRY(read_key_options(layout, err));
    srl_setting setting;
    for (size_t i = 0; srl_config_next(config, SRL_EXPRESSION_PREFIX, &i, &setting);) {
        SRL_TRY(add_mapping(layout, setting, err));
    }
    SRL_TRY(add_fields(layout, err));
    SRL_TRY(srl_layout_check_table(layout, &layout->schema, err));
    for (size_t i = 0; i < layout->mapping_count && layout->dialect->check_mapping != NULL; i++) {
        SRL_TRY(layout->dialect->check_mapping(layout, &layout->mappings[i], warnings, err));
    }
    if (has_schema) {
        srl_layout_guard_unchecked(layout);
    }
    bool refuses_untold = layout->options.schema == NULL && layout->dialect->has_untold_types;
    warn_of_gaps(layout, has_schema && !layout->schema.takes_other_fields && !refuses_untold,
                 warnings);
    return SRLOAD_OK;
}

bool srl_layout_find_member(const srl_layout *layout, srl_span name, size_t *place)
{
    return srl_index_find(&layout->index, name, place) &&
           (!layout->has_exact_names || srl_span_equals(name, layout->fields[*place].name));
}

const srl_column *srl_layout_column_of(const srl_layout *layout, srl_span name)
{
    size_t place;
    if (!srl_index_find(&layout->schema.index, name, &place)) {
        return NULL;
    }
    const srl_column *column = &layout->schema.columns[place];
    return !layout->has_exact_names || srl_span_equals(name, srl_span_of(column->name)) ? column
                                                                                        : NULL;
}

bool srl_layout_passes(const srl_layout *layout, srl_span name)
{
    return layout->schema.takes_other_fields && srl_layout_column_of(layout, name) == NULL;
}

void srl_layout_free(srl_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        srl_free(layout->fields[i].type_sql);
    }
    for (size_t i = 0; i < layout->mapping_count; i++) {
        srl_free(layout->mappings[i].expression);
    }
    srl_free(layout->fields);
    srl_free(layout->mappings);
    srl_keymap_free(&layout->index);
    srl_names_free(&layout->names);
    srl_names_free(&layout->keys);
    srl_names_free(&layout->unchecked_names);
    srl_schema_free(&layout->schema);
    srl_zone_free(&layout->zone);
    if (layout->cdc_zone != NULL) {
        srl_zone_free(layout->cdc_zone);
        srl_free(layout->cdc_zone);
    }
}
