/*
 * A field usually has its column's name, and the server reads it as that column's type. Two rules
 * of the server's planner get in the way:
 *
 *   - A field that has a column's name is read as text if anything computes from it, and the cast
 *     from text spoils JSON and nested values.
 *   - A synchronous view reads a field that has its column's name in place of the column, so it
 *     misses what an expression makes of that field.
 *
 * Neither applies to a field of another name. So such a field is read under an alias, and the
 * column is filled from that.
 */
#include "drivers/starrocks/columns.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/json.h"
#include "base/text/text.h"
#include "drivers/starrocks/clock_call.h"

enum {
    SPARE_HEADER_BYTES = 16 << 10 /* This is half of what an FE takes. */
};

typedef struct writer {
    srl_buf *out;
    const srl_whole_load *load;
    const srl_layout *layout;
    const srl_schema *table;
    srl_time_zones zones;
} writer;

static writer writer_for(const srl_whole_load *load)
{
    return (writer){.load = load,
                    .layout = load->base.layout,
                    .table =
                        load->base.table != NULL ? load->base.table : &load->base.layout->schema};
}

/* The server ignores the name of a dropped column, but fails on an expression for it. */
static bool is_in_table(const writer *w, const srl_field *field)
{
    return field->column != NULL && srl_schema_find(w->table, field->name.data) != NULL;
}

/* Bytes travel as hex, whose direct decoding differs between releases. */
static bool is_hex(const srl_field *field)
{
    return field->type->kind == SRL_VARBINARY;
}

static bool may_be_marker(const writer *w, const srl_field *field)
{
    return (w->load->traits & SRL_ROW_HAS_DEFAULT_MARKER) != 0 && field->absent_expression != NULL;
}

static bool would_be_corrupted_as_text(const writer *w, const srl_field *field)
{
    srl_type_kind kind = field->type->kind;
    if (field->feeds_expression || (kind != SRL_JSON && !srl_type_is_nested(field->type))) {
        return false;
    }
    bool has_unknown_readers =
        w->table->is_being_altered || srl_may_have_unknown_generated(w->layout);
    return srl_schema_generates_from(w->table, field->name.data) ||
           (has_unknown_readers && (kind == SRL_JSON || kind == SRL_ARRAY));
}

static bool has_alias(const writer *w, const srl_field *field)
{
    if (!is_in_table(w, field)) {
        return false;
    }
    return would_be_corrupted_as_text(w, field) ||
           (w->table->has_views && (is_hex(field) || may_be_marker(w, field) ||
                                    srl_layout_expression(w->layout, field->column) != NULL));
}

static bool needs_paths(const writer *w)
{
    for (size_t i = 0; !srl_stream_load_of(w->load->base.format)->is_csv && i < w->layout->count;
         i++) {
        if (has_alias(w, &w->layout->fields[i])) {
            return true;
        }
    }
    return false;
}

static void put_alias(const writer *w, const srl_field *field)
{
    char alias[48];
    size_t number = (size_t)(field - w->layout->fields);
    do {
        snprintf(alias, sizeof alias, "__srload_%zu", number);
        number += w->layout->count;
    } while (srl_schema_find(w->table, alias) != NULL ||
             srl_index_find(&w->layout->index, srl_span_of(alias), &(size_t){0}));
    srl_buf_printf(w->out, "`%s`", alias);
}

static void put_source(const writer *w, const srl_field *field)
{
    if (has_alias(w, field)) {
        put_alias(w, field);
    } else {
        srl_buf_printf(w->out, "`%s`", field->name.data);
    }
}

/* The server reads an alias as whatever type its use suggests. In concat() it stays text. */
static void put_source_as_text(const writer *w, const srl_field *field)
{
    bool is_aliased = has_alias(w, field);
    srl_buf_put_text(w->out, is_aliased ? "concat(" : "");
    put_source(w, field);
    srl_buf_put_text(w->out, is_aliased ? ")" : "");
}

static void put_constant(srl_buf *out, const char *text)
{
    if (srl_span_is_one_line(srl_span_of(text))) {
        srl_sql_put_string(out, text);
    } else {
        srl_buf_put_text(out, "unhex('");
        srl_put_hex(out, srl_span_of(text));
        srl_buf_put_text(out, "')");
    }
}

/* Steps past a name that stands for a field with an alias. */
static bool take_aliased_field(const writer *w, srl_sql *sql, size_t *place)
{
    srl_sql ahead = *sql;
    srl_sql_advance(&ahead);
    if (srl_sql_at(&ahead, "(") || !srl_index_find(&w->layout->index, srl_sql_name(sql), place) ||
        !has_alias(w, &w->layout->fields[*place])) {
        return false;
    }
    *sql = ahead;
    return true;
}

static bool zones_may_differ(srl_time_zones zones)
{
    return zones.load != NULL && (zones.cluster == NULL || strcmp(zones.load, zones.cluster) != 0);
}

/* Copies an expression, so that it reads each field by its alias, and the clock in this zone. */
static void put_expression(const writer *w, const char *expression, const char *zone)
{
    bool has_two_zones = zone != NULL && zones_may_differ(w->zones);
    const char *copied = expression;
    for (srl_sql sql = srl_sql_read(srl_span_of(expression)); sql.kind != SRL_SQL_END;) {
        const char *start = sql.token.data;
        const char *name_end = start + sql.token.size;
        srl_clock_call call;
        size_t place;
        bool is_field = take_aliased_field(w, &sql, &place);
        if (!is_field && !(has_two_zones && srl_clock_call_take(&sql, &call))) {
            srl_sql_take(&sql, "AS"); /* A type follows, even if a field has its name. */
            srl_sql_advance(&sql);
            continue;
        }
        srl_buf_put(w->out, copied, (size_t)(start - copied));
        copied = is_field ? name_end : call.end;
        if (is_field) {
            put_source_as_text(w, &w->layout->fields[place]);
        } else {
            srl_clock_call_put(w->out, &call, zone);
        }
    }
    srl_buf_put_text(w->out, copied);
}

/* The server gives the DEFAULT of a nested type as SQL, although it calls it a constant. */
static srload_status put_default(const writer *w, const srl_column *column, const char *zone,
                                 srload_error **err)
{
    if (column->default_kind == SRL_DEFAULT_CONSTANT && !srl_type_is_nested(&column->type)) {
        put_constant(w->out, column->default_text);
        return SRLOAD_OK;
    }
    srl_buf expression = {0};
    bool is_whole = srl_sql_put_expression(&expression, column->default_text);
    put_expression(w, srl_buf_text(&expression), zone);
    w->out->failed |= expression.failed;
    srl_buf_free(&expression);
    return is_whole ? SRLOAD_OK
                    : srl_bad_option(err, "the DEFAULT of column `%s` is not one SQL expression",
                                     column->name);
}

static srload_status refuse_column(const char *name, const char *problem, srload_error **err)
{
    srl_error_give(err, srl_error_new("bad_option", "%s", problem));
    srl_error_blame(err, name);
    return SRLOAD_ERR_USAGE;
}

/*
 * The server reads an alias as an ARRAY where it is only copied into one, and as JSON where it is
 * given to json_query().
 */
static srload_status put_typed_copy(const writer *w, const srl_field *field, srload_error **err)
{
    if (field->type->kind == SRL_ARRAY) {
        put_alias(w, field);
        return SRLOAD_OK;
    }
    if (field->type->kind != SRL_JSON) {
        return refuse_column(
            field->name.data,
            "a generated column reads it, and then the server cannot load a MAP or STRUCT; leave "
            "it out of the option columns, or drop the generated column",
            err);
    }
    srl_buf_put_text(w->out, "json_query(");
    put_alias(w, field);
    srl_buf_put_text(w->out, ",'$')");
    return SRLOAD_OK;
}

/* Adds the expression that fills a column from its field, if the sink itself needs one. */
static srload_status put_own_expression(const writer *w, const srl_field *field, srload_error **err)
{
    bool is_copied = would_be_corrupted_as_text(w, field);
    if (!is_in_table(w, field) || !(is_copied || is_hex(field) || may_be_marker(w, field))) {
        return SRLOAD_OK;
    }
    srl_buf_printf(w->out, ",`%s`=", field->name.data);
    if (is_copied) {
        return put_typed_copy(w, field, err);
    }
    if (is_hex(field)) {
        srl_buf_put_text(w->out, "to_binary(");
        put_source(w, field);
        srl_buf_put_text(w->out, ",'hex')");
        return SRLOAD_OK;
    }
    srl_buf_put_text(w->out, "if(");
    put_source_as_text(w, field);
    srl_buf_put_text(w->out, "='" SRL_DEFAULT_MARKER "',");
    SRL_TRY(put_default(w, field->column, w->zones.load, err));
    srl_buf_put_char(w->out, ',');
    put_source_as_text(w, field);
    srl_buf_put_char(w->out, ')');
    return SRLOAD_OK;
}

static bool is_left_out(const writer *w, const srl_column *column)
{
    const srl_column *known = srl_schema_find(&w->layout->schema, column->name);
    return column->generated_from == NULL && srl_layout_expression(w->layout, known) == NULL &&
           !srl_index_find(&w->layout->index, srl_span_of(column->name), &(size_t){0});
}

static srload_status put_mapping(const writer *w, const srl_mapping *mapping, srload_error **err)
{
    const char *name = mapping->column->name;
    const char *function = zones_may_differ(w->zones)
                               ? srl_find_constant_zone_call(mapping->expression, w->layout)
                               : NULL;
    if (function != NULL) {
        return srl_bad_option(err,
                              SRL_EXPRESSION_PREFIX
                              "%s: the server would compute %s() of constants in the "
                              "cluster's time zone, and not in %s; write its result instead",
                              name, function, w->zones.load);
    }
    srl_buf_printf(w->out, ",`%s`=", name);
    put_expression(w, mapping->expression, w->zones.load);
    return SRLOAD_OK;
}

srload_status srl_starrocks_put_left_out(srl_buf *out, const srl_layout *layout,
                                         const srl_column *column, srl_time_zones zones,
                                         srload_error **err)
{
    srl_default_kind kind = column->default_kind;
    if (kind == SRL_DEFAULT_CONSTANT || kind == SRL_DEFAULT_EXPRESSION) {
        const writer w = {out, &(srl_whole_load){.base.layout = layout}, layout, &layout->schema,
                          zones};
        return put_default(&w, column, zones.cluster, err);
    }
    if (kind == SRL_DEFAULT_NONE && column->nullability == SRL_NULLABLE) {
        srl_buf_put_text(out, "cast(NULL as ");
        srl_type_put_sql(out, &column->type);
        srl_buf_put_char(out, ')');
    }
    return SRLOAD_OK;
}

/*
 * The server fills a column that is left out, but only after a view or a generated column has read
 * it, and not with the DEFAULT of a nested type. It fails the load instead, so this writes out the
 * value that the column would get.
 */
static srload_status put_left_out_column(const writer *w, const srl_column *column,
                                         srload_error **err)
{
    SRL_TRY(srl_name_check(column->name, err));
    if (srl_column_has_uuid_default(column)) {
        return refuse_column(column->name,
                             "a generated column reads it, and would get another UUID; add it to "
                             "the option columns, and leave its value absent",
                             err);
    }
    size_t start = w->out->size;
    srl_buf_printf(w->out, ",`%s`=", column->name);
    size_t value_start = w->out->size;
    SRL_TRY(srl_starrocks_put_left_out(w->out, w->layout, column, w->zones, err));
    if (w->out->size == value_start) {
        w->out->size = start;
    }
    return SRLOAD_OK;
}

/*
 * A partial update leaves an unnamed column as it is, and a generated column cannot read it back.
 */
static srload_status check_left_unchanged(const writer *w, const srl_column *column,
                                          srload_error **err)
{
    return srl_schema_generates_from(w->table, column->name)
               ? refuse_column(column->name,
                               "a generated column reads it, so a partial update must give it; add "
                               "it to the option columns",
                               err)
               : SRLOAD_OK;
}

/*
 * The server does not tell which columns a view reads, so all get an explicit value while the
 * header has room. If the server needs one more, it fails the load and names the column. A UUID is
 * never written out, since the server would draw it anew for each reader.
 */
static bool needs_explicit_value(const writer *w, const srl_column *column)
{
    bool has_nested_default =
        srl_type_is_nested(&column->type) && column->default_kind == SRL_DEFAULT_CONSTANT;
    if (has_nested_default || srl_schema_generates_from(w->table, column->name)) {
        return true;
    }
    return (w->table->has_views || w->table->is_being_altered) &&
           w->out->size < SPARE_HEADER_BYTES && column->type.kind != SRL_ANY &&
           column->type.kind < SRL_BITMAP && !srl_column_has_uuid_default(column);
}

/* With an alias among the names, each field of a JSON row must be found by its path. */
static srload_status put_paths(const writer *w, srload_error **err)
{
    for (size_t i = 0; i < w->layout->count; i++) {
        const char *name = w->layout->fields[i].name.data;
        if (strpbrk(name, "\"\\[]") != NULL || strcmp(name, "*") == 0) {
            return srl_bad_option(
                err,
                "for this table's views or generated columns the server must find each field by "
                "a JSON path, and no path can name `%s`; use format=csv",
                name);
        }
        srl_buf_printf(w->out, "%s\"$.\\\"%s\\\"\"", i == 0 ? "jsonpaths: [" : ",", name);
    }
    srl_buf_put_text(w->out,
                     w->layout->options.enable_upsert_delete ? ",\"$." SRL_OP_NAME "\"]\n" : "]\n");
    return SRLOAD_OK;
}

srload_status srl_starrocks_put_columns(srl_buf *out, const srl_whole_load *load,
                                        srl_time_zones zones, srload_error **err)
{
    const srl_layout *layout = load->base.layout;
    writer w = writer_for(load);
    w.out = out;
    w.zones = zones;
    if (layout->count == 0) {
        return SRLOAD_OK;
    }
    size_t start = out->size;
    for (size_t i = 0; i < layout->count; i++) {
        srl_buf_put_text(out, i == 0 ? "columns: " : ",");
        put_source(&w, &layout->fields[i]);
    }
    srl_buf_put_text(out, layout->options.enable_upsert_delete ? ",`" SRL_OP_NAME "`" : "");
    for (size_t i = 0; i < layout->count; i++) {
        SRL_TRY(put_own_expression(&w, &layout->fields[i], err));
    }
    for (size_t i = 0; i < layout->mapping_count; i++) {
        SRL_TRY(put_mapping(&w, &layout->mappings[i], err));
    }
    for (size_t i = 0; i < w.table->count; i++) {
        const srl_column *column = &w.table->columns[i];
        if (is_left_out(&w, column) && needs_explicit_value(&w, column)) {
            SRL_TRY(layout->options.partial_update ? check_left_unchanged(&w, column, err)
                                                   : put_left_out_column(&w, column, err));
        }
    }
    if (!out->failed && !srl_span_is_one_line((srl_span){out->data + start, out->size - start})) {
        return srl_bad_option(
            err, "a name in the table holds a control character, which a header cannot");
    }
    srl_buf_put_char(out, '\n');
    return needs_paths(&w) ? put_paths(&w, err) : SRLOAD_OK;
}

static bool has_escaped_name(srl_span row)
{
    srl_json_reader reader = srl_json_read_row(row);
    srl_json_token name;
    srl_json_token value;
    while (srl_json_next(&reader, &name, &value)) {
        if (name.has_escapes) {
            return true;
        }
    }
    return false;
}

bool srl_starrocks_check_raw_rows(const srl_whole_load *load, srl_verdict *verdict)
{
    writer w = writer_for(load);
    if (!load->base.has_raw_rows || !needs_paths(&w)) {
        return true;
    }
    srl_span row;
    uint64_t index;
    load->rows->rewind(load->rows);
    while (load->next_row(load->rows, &row, &index)) {
        if (!has_escaped_name(row)) {
            continue;
        }
        srl_verdict_stop(verdict, SRL_VERDICT_BAD_ROWS,
                         srl_error_new("bad_rows", "for this table the server finds fields by JSON "
                                                   "paths, which miss a name that has an escape; "
                                                   "write the names of a raw row in plain UTF-8"));
        if (!srl_verdict_reject(verdict, index, srl_error_copy(verdict->detail))) {
            break;
        }
        verdict->rows_rejected++;
    }
    return verdict->detail == NULL;
}
