#include "drivers/clickhouse/sql.h"

#include "base/text/text.h"

static void put_quoted(srl_buf *out, srl_span text, char quote)
{
    srl_buf_put_char(out, quote);
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        srl_buf_put(out, "\\", byte == quote || byte == '\\' || byte == '\0');
        srl_buf_put(out, byte != '\0' ? &byte : "0", 1);
    }
    srl_buf_put_char(out, quote);
}

void srl_clickhouse_put_string(srl_buf *out, srl_span text)
{
    put_quoted(out, text, '\'');
}

void srl_clickhouse_put_name(srl_buf *out, const char *name)
{
    put_quoted(out, srl_span_of(name), '`');
}

void srl_clickhouse_put_table(srl_buf *out, const char *database, const char *table)
{
    srl_clickhouse_put_name(out, database);
    srl_buf_put_char(out, '.');
    srl_clickhouse_put_name(out, table);
}

/*
 * The value is checked again, since a raw row may hold anything, and a declared column knows no
 * zone.
 */
srload_status srl_clickhouse_put_text(const srl_clickhouse_attempt *attempt, const srl_row_ref *row,
                                      const srl_column *column, srl_buf *out, srload_error **err)
{
    srl_json_token token = srl_row_value(&attempt->load->base, row, column->name);
    if (token.kind == SRL_JSON_NULL || token.kind >= SRL_JSON_ARRAY) {
        return srl_refuse(err, "bad_rows",
                          "`%s` places or names the row, so it needs a plain value", column->name);
    }
    srl_buf scratch = {0};
    srl_span text = token.kind == SRL_JSON_STRING ? srl_json_string(&token, &scratch) : token.text;
    srload_value value = srload_text(text.data, text.size);
    srl_cell cell;
    srload_status status =
        scratch.failed
            ? srl_fail_nomem(err)
            : srl_check_for(&column->type)(&column->type, &value,
                                           &(srl_rules){.keeps_instants = true}, &cell, err);
    if (status == SRLOAD_OK) {
        text = srl_cell_spell(&cell);
        /* This drops a time's Z. */
        srl_buf_put(out, text.data, text.size - (column->type.kind == SRL_DATETIME));
    }
    srl_buf_free(&scratch);
    return status == SRLOAD_OK && out->failed ? srl_fail_nomem(err) : status;
}

void srl_clickhouse_put_cast(const srl_clickhouse_attempt *attempt, const srl_column *column,
                             srl_span operand, srl_buf *out)
{
    const char *type = srl_clickhouse_type_of(attempt->load->base.table, column);
    bool is_time = column->type.kind == SRL_DATETIME;
    bool is_fine = is_time && strstr(type, "DateTime64") != NULL;
    srl_buf_put_text(out, is_fine ? "CAST(toDateTime64(" : is_time ? "CAST(toDateTime(" : "CAST(");
    srl_buf_put_span(out, operand);
    srl_buf_printf(out, "%s AS %s)", is_fine ? ", 6, 'UTC')" : is_time ? ", 'UTC')" : "", type);
}
