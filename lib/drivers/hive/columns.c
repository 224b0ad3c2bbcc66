#include "drivers/hive/columns.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/hive/hive.h"

enum {
    DECIMAL_DIGITS_MAX = 38,
    CHAR_LENGTH_MAX = 255,
    VARCHAR_LENGTH_MAX = 65535,
};

static srload_status refuse(const char *column, const char *problem, srload_error **err)
{
    srl_error_give(err, srl_error_new("bad_option", "%s", problem));
    srl_error_blame(err, column);
    return SRLOAD_ERR_USAGE;
}

static bool is_in_hive(const srl_type *type)
{
    switch (type->kind) {
    case SRL_ANY:
    case SRL_LARGEINT:
    case SRL_JSON:
    case SRL_BITMAP:
    case SRL_HLL:
        return false;
    case SRL_DECIMAL:
        return type->precision <= DECIMAL_DIGITS_MAX;
    case SRL_CHAR:
        return type->length >= 1 && type->length <= CHAR_LENGTH_MAX;
    case SRL_VARCHAR:
        return type->length <= VARCHAR_LENGTH_MAX;
    default:
        return type->kind != SRL_MAP || !srl_type_is_nested(&type->children[0]);
    }
}

/*
 * `level` is that of the separator around a value. A MAP needs two more levels, and an ARRAY one.
 */
static const char *problem_with_type(const srl_hive_serde *serde, const srl_type *type, int level)
{
    if (!is_in_hive(type)) {
        return "Hive has no such type, or none of that size";
    }
    int inner = level + srl_type_is_nested(type) + (type->kind == SRL_MAP);
    if (inner >= SRL_HIVE_LEVELS) {
        return "it nests deeper than the 8 separators of a text table reach";
    }
    for (int each = level + 1; each <= inner; each++) {
        if (serde->special_from[(uint8_t)serde->separators[each]] != each) {
            return "two of the separators that it needs are the same byte";
        }
    }
    const char *problem = NULL;
    for (size_t i = 0; i < type->child_count && problem == NULL; i++) {
        problem = problem_with_type(serde, &type->children[i], inner);
    }
    return problem;
}

/* Only some types are taken, since versions of Hive spell the others differently in a directory. */
static const char *problem_with_partition(const srl_column *column)
{
    srl_type_kind kind = column->type.kind;
    if (kind > SRL_BIGINT && kind != SRL_VARCHAR && kind != SRL_DATE) {
        return "partition_by takes STRING, VARCHAR, integers, BOOLEAN and DATE; without a "
               "metastore, declare any other "
               "as STRING";
    }
    return column->name[0] != '_' && srl_text_is_made_of(column->name, "_")
               ? NULL
               : "a name in partition_by has ASCII letters, digits and, past its start, '_'";
}

static srload_status check_partitions(const srl_names *names, const srl_schema *schema,
                                      srload_error **err)
{
    if (names->count > SRL_HIVE_PARTITION_COLUMNS_MAX || names->count >= schema->count) {
        return srl_bad_option(err, "partition_by takes up to %d columns, and not all of schema",
                              SRL_HIVE_PARTITION_COLUMNS_MAX);
    }
    for (size_t i = 0; i < names->count; i++) {
        srl_column *column;
        SRL_TRY(srl_schema_require(schema, "partition_by", names->items[i], &column, err));
        const char *problem = problem_with_partition(column);
        for (size_t j = 0; j < i; j++) {
            problem = srl_text_is_nocase(names->items[j], column->name)
                          ? "partition_by has it twice"
                          : problem;
        }
        if (problem != NULL) {
            return refuse(column->name, problem, err);
        }
    }
    return SRLOAD_OK;
}

static srload_status check_columns(const srl_hive_options *options, const srl_schema *schema,
                                   srload_error **err)
{
    for (size_t i = 0; i < schema->count; i++) {
        const srl_column *column = &schema->columns[i];
        const char *problem = column->generated_from != NULL
                                  ? "Hive computes no columns"
                                  : problem_with_type(&options->serde, &column->type, 0);
        if (problem != NULL) {
            return refuse(column->name, problem, err);
        }
    }
    return check_partitions(&options->partition_names, schema, err);
}

static void fit_type(srl_type *type)
{
    srl_limits *limits = &type->limits;
    limits->counts_chars = type->kind == SRL_CHAR || type->kind == SRL_VARCHAR;
    limits->is_padded = type->kind == SRL_CHAR;
    limits->is_wall_clock = type->kind == SRL_DATETIME;
    if (type->kind == SRL_DATE || type->kind == SRL_DATETIME) {
        /* Hive may read the year 0 as the year 1. */
        limits->first_micros = srl_days_from_date((srl_date){1, 1, 1}) * SRL_MICROS_PER_DAY;
        limits->end_micros = srl_days_from_date((srl_date){10000, 1, 1}) * SRL_MICROS_PER_DAY;
    }
    for (size_t i = 0; i < type->child_count; i++) {
        fit_type(&type->children[i]);
    }
}

/* A column that the option `columns` leaves out is null in every row, so it can have no DEFAULT. */
static srload_status check_left_out(const srl_names *listed, const srl_column *column,
                                    srload_error **err)
{
    bool is_listed = listed->count == 0;
    for (size_t i = 0; i < listed->count && !is_listed; i++) {
        is_listed = srl_text_is_nocase(listed->items[i], column->name);
    }
    return is_listed || column->default_kind == SRL_DEFAULT_NONE
               ? SRLOAD_OK
               : refuse(column->name,
                        "no server fills in its DEFAULT; add it to the option columns", err);
}

srload_status srl_hive_fit_table(const srl_hive_options *options, srl_schema *schema,
                                 srload_error **err)
{
    SRL_TRY(check_columns(options, schema, err));
    schema->model = SRL_MODEL_DUPLICATE;
    for (size_t i = 0; i < schema->count; i++) {
        fit_type(&schema->columns[i].type);
    }
    for (size_t i = 0; i < options->partition_names.count; i++) {
        srl_schema_find(schema, options->partition_names.items[i])->nullability = SRL_NOT_NULL;
    }
    return SRLOAD_OK;
}

/* Until a load asks the metastore for the table's format, lines must be able to hold any text. */
static srload_status escape_everything(srload_config *format_options, srload_error **err)
{
    SRL_TRY(srl_config_put(format_options, "serde.escape.delim", "\\", err));
    return srl_config_put(format_options, "serde.serialization.escape.crlf", "true", err);
}

srload_status srl_hive_fit_columns(srl_destination *destination, srl_layout *layout,
                                   srload_error **err)
{
    srl_hive *hive = (srl_hive *)destination;
    srl_schema *schema = &layout->schema;
    if (layout->options.primary_key != NULL) {
        return srl_bad_option(err, "a text table has no keys; unset primary_key");
    }
    if (schema->count == 0) {
        /* `srload check` gives only the columns' names, to make open probe the store. */
        return hive->web.settings.is_dry_run && layout->names.count > 0
                   ? SRLOAD_OK
                   : srl_bad_option(err,
                                    "the option schema must have the table's columns, in their "
                                    "order, unless url is a metastore's and schema is unset");
    }
    for (size_t i = 0; i < schema->count; i++) {
        SRL_TRY(check_left_out(&layout->names, &schema->columns[i], err));
    }
    if (layout->options.schema == NULL) {
        return SRLOAD_OK; /* The columns are from the metastore, and were fitted when read. */
    }
    SRL_TRY(srl_hive_fit_table(&hive->options, schema, err));
    if (hive->thrift != NULL) {
        return escape_everything(&schema->format_options, err);
    }
    hive->schema = schema;
    return SRLOAD_OK;
}
