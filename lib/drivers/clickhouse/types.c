#include "drivers/clickhouse/types.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/digits.h"
#include "schema/calendar.h"
#include "schema/sql.h"
#include "schema/type_parts.h"

static const struct {
    const char *name;
    srl_type_kind kind;
    int unsigned_bits;
} plain_types[] = {
    {"Bool", SRL_BOOLEAN, 0},       {"Int8", SRL_TINYINT, 0},      {"Int16", SRL_SMALLINT, 0},
    {"Int32", SRL_INT, 0},          {"Int64", SRL_BIGINT, 0},      {"Int128", SRL_LARGEINT, 0},
    {"Int256", SRL_LARGEINT, 0},    {"UInt8", SRL_SMALLINT, 8},    {"UInt16", SRL_INT, 16},
    {"UInt32", SRL_BIGINT, 32},     {"UInt64", SRL_LARGEINT, 64},  {"UInt128", SRL_LARGEINT, 128},
    {"UInt256", SRL_LARGEINT, 128}, {"Float32", SRL_FLOAT, 0},     {"Float64", SRL_DOUBLE, 0},
    {"Decimal", SRL_DECIMAL, 0},    {"String", SRL_VARCHAR, 0},    {"FixedString", SRL_CHAR, 0},
    {"UUID", SRL_VARCHAR, 0},       {"Enum8", SRL_VARCHAR, 0},     {"Enum16", SRL_VARCHAR, 0},
    {"IPv4", SRL_VARCHAR, 0},       {"IPv6", SRL_VARCHAR, 0},      {"Date", SRL_DATE, 0},
    {"Date32", SRL_DATE, 0},        {"DateTime", SRL_DATETIME, 0}, {"DateTime64", SRL_DATETIME, 0},
    {"JSON", SRL_JSON, 0},          {"Array", SRL_ARRAY, 0},       {"Map", SRL_MAP, 0},
    {"Tuple", SRL_STRUCT, 0},       {"BFloat16", SRL_FLOAT, 0},    {"Time", SRL_VARCHAR, 0},
    {"Time64", SRL_VARCHAR, 0},
};

/* The geometric types are only names for others. */
static const char *const aliases[][2] = {
    {"Point", "Tuple(Float64, Float64)"}, {"Ring", "Array(Point)"},
    {"LineString", "Array(Point)"},       {"MultiLineString", "Array(LineString)"},
    {"Polygon", "Array(Ring)"},           {"MultiPolygon", "Array(Polygon)"},
};

typedef struct parser {
    srl_sql sql;
    const srl_clickhouse_server *server;
    srload_error **err;
} parser;

/* Steps past the bracket that closes a list of arguments. */
static void skip_arguments(srl_sql *sql)
{
    while (srl_sql_skip_expression(sql) && srl_sql_take(sql, ",")) {
    }
    srl_sql_take(sql, ")");
}

static int take_number(srl_sql *sql)
{
    long number = strtol(sql->token.data, NULL, 10);
    srl_sql_advance(sql);
    srl_sql_take(sql, ",");
    return (int)SRL_MIN(SRL_MAX(number, 0), INT32_MAX);
}

static void set_years(srl_limits *limits, int first_year, srl_date end)
{
    limits->first_micros = srl_days_from_date((srl_date){first_year, 1, 1}) * SRL_MICROS_PER_DAY;
    limits->end_micros = srl_days_from_date(end) * SRL_MICROS_PER_DAY;
}

static void set_range(srl_type *type, bool is_wide, int digits, long release)
{
    if (is_wide) {
        set_years(&type->limits, release >= 2300 ? 1900 : 1925,
                  (srl_date){digits > 8        ? 2262
                             : release >= 2300 ? 2300
                                               : 2283,
                             1, 1});
    } else if (release < 2200) {
        set_years(&type->limits, 1970, (srl_date){2106, 1, 1});
    } else {
        set_years(&type->limits, 1970,
                  type->kind == SRL_DATE ? (srl_date){2149, 6, 7} : (srl_date){2106, 2, 7});
    }
}

static void set_tick(srl_limits *limits, int digits)
{
    for (limits->tick_micros = 1; digits < 6; digits++) {
        limits->tick_micros *= 10;
    }
}

static srload_status take_time(parser *self, srl_type *type, bool is_wide, bool has_arguments)
{
    int digits = is_wide && has_arguments ? take_number(&self->sql) : 0;
    set_range(type, is_wide, digits, self->server->release);
    if (type->kind == SRL_DATE) {
        return SRLOAD_OK;
    }
    set_tick(&type->limits, digits);
    type->limits.refuses_early_fractions = digits > 0 && self->server->misreads_early_fractions;
    srl_buf zone = {0};
    if (has_arguments && self->sql.kind == SRL_SQL_STRING) {
        srl_sql_put_unquoted(&zone, &self->sql);
    } else {
        srl_buf_put_text(&zone, self->server->zone);
    }
    const char *name = srl_buf_text(&zone);
    srload_status status = zone.failed ? srl_fail_nomem(self->err)
                                       : srl_limits_set_zone(&type->limits, name, self->err);
    srl_buf_free(&zone);
    return status;
}

static void make_unknown(srl_type *type)
{
    char *field_name = type->field_name;
    type->field_name = NULL;
    srl_type_free(type);
    type->field_name = field_name;
}

/* The server would take a number, also in quotes, for the member that has it as its value. */
static srload_status take_members(parser *self, srl_type *type)
{
    srl_buf members = {0};
    bool is_listable = true;
    do {
        size_t start = members.size;
        srl_span token = self->sql.token;
        is_listable &= self->sql.kind == SRL_SQL_STRING &&
                       memmem(token.data, token.size, "\\0", 2) == NULL &&
                       memmem(token.data, token.size, "\\f", 2) == NULL;
        srl_sql_put_unquoted(&members, &self->sql);
        is_listable &=
            members.failed || strchr(srl_buf_text(&members) + start, SRL_MEMBER_END) == NULL;
        srl_buf_put_char(&members, SRL_MEMBER_END);
    } while (srl_sql_skip_expression(&self->sql) && srl_sql_take(&self->sql, ","));
    type->limits.form = SRL_TEXT_ENUM;
    if ((type->limits.members = srl_buf_take(&members)) == NULL) {
        return srl_fail_nomem(self->err);
    }
    if (!is_listable) {
        make_unknown(type);
    }
    return SRLOAD_OK;
}

static srload_status take_type(parser *self, srl_type *type, int depth);

/* Whether an argument of JSON gives a path its type, and is no setting and no path to skip. */
static bool is_at_typed_path(srl_sql sql)
{
    bool is_skip = srl_sql_at(&sql, "SKIP");
    srl_sql_advance(&sql);
    return !is_skip && sql.kind == SRL_SQL_WORD;
}

static srload_status take_typed_paths(parser *self, srl_type *type, int depth)
{
    bool is_legible = depth < SRL_TYPE_DEPTH_MAX;
    do {
        if (!is_at_typed_path(self->sql) || !is_legible) {
            continue;
        }
        srl_span name = srl_sql_name(&self->sql);
        is_legible = name.size > 0 && memchr(name.data, '\\', name.size) == NULL;
        srl_type *path;
        SRL_TRY(srl_type_add_child(type, &self->sql.type_part_count, &path, self->err));
        if ((path->field_name = srl_strndup(name.data, name.size)) == NULL) {
            return srl_fail_nomem(self->err);
        }
        srl_sql_advance(&self->sql);
        SRL_TRY(take_type(self, path, depth + 1));
    } while (srl_sql_skip_expression(&self->sql) && srl_sql_take(&self->sql, ","));
    if (!is_legible) {
        make_unknown(type);
    }
    return SRLOAD_OK;
}

static bool is_at_field_name(srl_sql sql)
{
    srl_sql_advance(&sql);
    return sql.kind == SRL_SQL_WORD;
}

/* A Tuple without names, or any on an old server, travels as an array. */
static srload_status take_field_name(parser *self, srl_type *tuple, srl_type *field)
{
    bool is_named = is_at_field_name(self->sql);
    char number[SRL_DIGITS_MAX];
    srl_span name = {number, (size_t)(srl_write_uint(number, tuple->child_count) - number)};
    if (is_named) {
        name = srl_sql_name(&self->sql);
        srl_sql_advance(&self->sql);
    }
    tuple->limits.is_positional |= !is_named || self->server->release < 2300;
    field->field_name = srl_strndup(name.data, name.size);
    return field->field_name != NULL ? SRLOAD_OK : srl_fail_nomem(self->err);
}

static srload_status take_children(parser *self, srl_type *type, int depth)
{
    do {
        srl_type *child;
        SRL_TRY(srl_type_add_child(type, &self->sql.type_part_count, &child, self->err));
        if (type->kind == SRL_STRUCT) {
            SRL_TRY(take_field_name(self, type, child));
        }
        SRL_TRY(take_type(self, child, depth + 1));
    } while (srl_sql_take(&self->sql, ","));
    if (type->kind != SRL_STRUCT && type->child_count != (type->kind == SRL_MAP ? 2U : 1U)) {
        make_unknown(type);
    }
    return SRLOAD_OK;
}

static srload_status take_arguments(parser *self, srl_type *type, const srl_sql *name,
                                    bool has_arguments, int depth)
{
    if (type->kind == SRL_DATE || type->kind == SRL_DATETIME) {
        return take_time(self, type, srl_sql_at(name, "Date32") || srl_sql_at(name, "DateTime64"),
                         has_arguments);
    }
    if (srl_type_is_nested(type) && has_arguments && depth < SRL_TYPE_DEPTH_MAX) {
        return take_children(self, type, depth);
    }
    if (type->kind == SRL_JSON) {
        type->limits.unifies_array_numbers = true;
        type->limits.unifies_array_texts = !self->server->has_mixed_arrays;
        return has_arguments ? take_typed_paths(self, type, depth) : SRLOAD_OK;
    }
    if (srl_sql_at(name, "Enum8") || srl_sql_at(name, "Enum16")) {
        return take_members(self, type);
    }
    if (srl_sql_at(name, "Time") || srl_sql_at(name, "Time64")) {
        type->limits.form = SRL_TEXT_DURATION;
        set_tick(&type->limits, has_arguments ? take_number(&self->sql) : 0);
        /* While the type was experimental, the server read another spelling. */
        type->kind = self->server->release < 2611 ? SRL_ANY : type->kind;
    } else if (srl_sql_at(name, "IPv4") || srl_sql_at(name, "IPv6")) {
        type->limits.form = srl_sql_at(name, "IPv4") ? SRL_TEXT_IPV4 : SRL_TEXT_IPV6;
    } else if (type->kind == SRL_DECIMAL && has_arguments) {
        type->precision = take_number(&self->sql);
        type->scale = take_number(&self->sql);
    } else if (type->kind == SRL_CHAR && has_arguments) {
        type->length = (uint32_t)take_number(&self->sql);
    } else if (type->kind == SRL_DOUBLE && self->server->release < 2611) {
        type->limits.least_exponent = -280;
        type->limits.end_exponent = 68;
    }
    bool is_bad_decimal = type->kind == SRL_DECIMAL && (type->precision < SRL_MAX(type->scale, 1) ||
                                                        type->precision > SRL_DECIMAL_DIGITS_MAX);
    type->kind = srl_type_is_nested(type) || is_bad_decimal ? SRL_ANY : type->kind;
    type->limits.is_uuid = srl_sql_at(name, "UUID");
    type->limits.is_bfloat16 = srl_sql_at(name, "BFloat16");
    return SRLOAD_OK;
}

static srload_status take_type(parser *self, srl_type *type, int depth)
{
    srl_sql name = self->sql;
    srl_sql_advance(&self->sql);
    for (size_t i = 0; i < SRL_COUNT(aliases); i++) {
        if (srl_sql_at(&name, aliases[i][0])) {
            parser alias = {srl_sql_read(srl_span_of(aliases[i][1])), self->server, self->err};
            return take_type(&alias, type, depth);
        }
    }
    bool has_arguments = srl_sql_take(&self->sql, "(");
    bool is_nullable = srl_sql_at(&name, "Nullable");
    bool is_aggregate = srl_sql_at(&name, "SimpleAggregateFunction");
    if (is_aggregate) {
        srl_sql_skip_expression(&self->sql);
        srl_sql_take(&self->sql, ",");
    }
    if ((is_nullable || is_aggregate || srl_sql_at(&name, "LowCardinality")) &&
        depth < SRL_TYPE_DEPTH_MAX) {
        SRL_TRY(take_type(self, type, depth + 1));
        type->limits.refuses_null &= !is_nullable;
    } else {
        for (size_t i = 0; i < SRL_COUNT(plain_types); i++) {
            if (srl_sql_at(&name, plain_types[i].name)) {
                type->kind = plain_types[i].kind;
                type->limits.unsigned_bits = plain_types[i].unsigned_bits;
            }
        }
        SRL_TRY(take_arguments(self, type, &name, has_arguments, depth));
        type->limits.refuses_null = !srl_sql_at(&name, "Dynamic") && !srl_sql_at(&name, "Variant");
    }
    if (has_arguments) {
        skip_arguments(&self->sql);
    }
    return SRLOAD_OK;
}

srload_status srl_clickhouse_parse_type(const char *text, const srl_clickhouse_server *server,
                                        srl_column *column, srload_error **err)
{
    parser self = {srl_sql_read(srl_span_of(text)), server, err};
    SRL_TRY(take_type(&self, &column->type, 0));
    column->nullability = column->type.limits.refuses_null ? SRL_NOT_NULL : SRL_NULLABLE;
    column->type.limits.refuses_null = false;
    return srl_type_holds(&column->type, SRL_ANY) ? srl_column_mark_unchecked(column, text, err)
                                                  : SRLOAD_OK;
}
