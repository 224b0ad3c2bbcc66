/* A row as a line: its columns in the table's order, less those that name its partition. */
#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/hive/hive.h"

static srl_hive_column column_of(const srl_hive_writer *writer, const srl_column *column)
{
    static const srl_json_token absent = {.kind = SRL_JSON_NULL, .text = {"", 0}};
    size_t place;
    bool is_field = srl_index_find(&writer->layout->index, srl_span_of(column->name), &place);
    return (srl_hive_column){column, is_field ? &writer->values[place] : &absent};
}

static bool is_in_table(const srl_hive *hive, const srl_field *field)
{
    const srl_column *column = srl_schema_find(hive->schema, field->name.data);
    return column != NULL && column->type.kind == field->type->kind;
}

srload_status srl_hive_writer_init(srl_hive_writer *writer, const srl_hive *hive,
                                   const srl_layout *layout, srload_error **err)
{
    const srl_schema *schema = hive->schema;
    const srl_names *names = &hive->partition_names;
    *writer =
        (srl_hive_writer){.hive = hive,
                          .layout = layout,
                          .rules = {.rounding = layout->rules.rounding, .zone = layout->rules.zone},
                          .values = srl_alloc(layout->count, sizeof *writer->values),
                          .columns = srl_alloc(schema->count, sizeof *writer->columns)};
    if (writer->values == NULL || writer->columns == NULL) {
        return srl_fail_nomem(err);
    }
    for (size_t i = 0; i < layout->count; i++) {
        writer->is_foreign |= !is_in_table(hive, &layout->fields[i]);
    }
    for (size_t i = 0; i < schema->count; i++) {
        const srl_column *column = &schema->columns[i];
        size_t step = 0;
        while (step < names->count && !srl_text_is(names->items[step], column->name)) {
            step++;
        }
        size_t place =
            step < names->count ? schema->count - names->count + step : writer->line_count++;
        writer->columns[place] = column_of(writer, column);
    }
    return SRLOAD_OK;
}

void srl_hive_writer_free(srl_hive_writer *writer)
{
    srl_free(writer->values);
    srl_free(writer->columns);
    srl_buf_free(&writer->scratch);
}

static srload_status check_foreign(const srl_hive_writer *writer, srload_error **err)
{
    for (size_t i = 0; writer->is_foreign && i < writer->layout->count; i++) {
        const srl_field *field = &writer->layout->fields[i];
        if (writer->values[i].kind != SRL_JSON_NULL && !is_in_table(writer->hive, field)) {
            srl_error_give(err,
                           srl_error_new("bad_rows", "the row is from the spool, and schema has "
                                                     "since lost this column or changed its type"));
            srl_error_blame(err, field->name.data);
            return SRLOAD_ERR_ROW;
        }
    }
    return SRLOAD_OK;
}

/* Only a raw row, or one of a dead sink, can fail the first two checks. */
static srload_status put_column(srl_hive_writer *writer, const srl_hive_column *each, srl_buf *out,
                                srload_error **err)
{
    const srl_column *column = each->column;
    if (each->value->text.size == 0 && column->default_kind != SRL_DEFAULT_NONE) {
        return srl_refuse(err, "absent",
                          "a raw row gets no DEFAULT, nor does one from before the column");
    }
    if (each->value->kind == SRL_JSON_NULL && column->nullability == SRL_NOT_NULL) {
        return srl_refuse(err, "not_null", "it cannot be null");
    }
    return srl_hive_put_value(writer, &column->type, each->value, 0, out, err);
}

srload_status srl_hive_put_line(srl_hive_writer *writer, srl_span row, srl_buf *out,
                                srload_error **err)
{
    SRL_TRY(srl_row_values(writer->layout, row, writer->values, &(bool){0}, err));
    SRL_TRY(check_foreign(writer, err));
    size_t start = out->size;
    for (size_t i = 0; i < writer->line_count; i++) {
        srload_status status = put_column(writer, &writer->columns[i], out, err);
        if (status != SRLOAD_OK) {
            srl_error_blame(err, writer->columns[i].column->name);
            return status;
        }
        srl_buf_put(out, i + 1 < writer->line_count ? writer->hive->serde.separators : "\n", 1);
    }
    if (out->failed) {
        return srl_fail_nomem(err);
    }
    srl_span line = {out->data + start, out->size - start};
    if (srl_span_without_bom(line).size < line.size) {
        srl_error_give(err,
                       srl_error_new("not_representable",
                                     "Hadoop would drop a byte order mark that starts a file"));
        srl_error_blame(err, writer->columns[0].column->name);
        return SRLOAD_ERR_ROW;
    }
    return SRLOAD_OK;
}
