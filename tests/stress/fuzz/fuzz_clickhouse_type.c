/* A column's type as ClickHouse spells it; and after a line feed, a row for it as the column c. */
#include "base/text/utf8.h"
#include "drivers/clickhouse/clickhouse.h"
#include "drivers/clickhouse/types.h"
#include "schema/schema_json.h"
#include "stress/fuzz/table.h"

extern const srl_driver srl_clickhouse_driver;

static void try_row(const srl_schema *schema, srl_span row)
{
    fuzz_table table = {.row_format = &srl_clickhouse_row_format};
    require(srl_driver_put_defaults(&srl_clickhouse_driver, &table.config, NULL) == SRLOAD_OK);
    require(table_read_options(&table));
    if (is_accepted(srl_schema_copy(&table.layout.schema, schema, ERR), SRLOAD_ERR_USAGE) &&
        table_build(&table) && table_encode_json(&table, row)) {
        srl_span encoded = srl_span_of(text_of(srl_buf_span(&table.encoder.row)));
        require(table_take_raw(&table, encoded, ERR) == SRLOAD_OK);
        require(table_encode_json(&table, encoded));
        require_same(srl_buf_span(&table.encoder.row), encoded);
    }
    table_free(&table);
}

void fuzz(srl_span input)
{
    srl_schema schema = {.knows_generated = true};
    srl_column *column;
    require(srl_schema_add(&schema, srl_span_of("c"), &column, NULL) == SRLOAD_OK);
    column->default_kind = SRL_DEFAULT_BY_STORE;
    srl_clickhouse_server server = {input.size % 2 == 0 ? 1816 : 2611, "Europe/Paris",
                                    .misreads_early_fractions = input.size % 2 == 0};
    srl_span line = take_until(&input, '\n');
    const char *type =
        text_of((srl_span){line.data, srl_utf8_valid_size(line)}); /* It comes in JSON. */
    if (srl_clickhouse_parse_type(type, &server, column, ERR) == SRLOAD_OK) {
        try_row(&schema, input);
    } else {
        require_legible(last_error);
    }
    srl_schema_free(&schema);
}
