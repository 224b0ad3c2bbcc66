/* MongoDB's documents. Whatever extended JSON is accepted must become valid plain JSON. */
#include "input/cdc/document.h"
#include "stress/fuzz/table.h"

static const char setup[] =
    "schema=_id STRING, n BIGINT, d DOUBLE, x VARBINARY(16), at DATETIME, j JSON, "
    "a ARRAY<DATE>, m MAP<STRING,DECIMAL(9,2)>, s STRUCT<t BIGINT, u STRING>\ntimezone=+05:30";

static fuzz_table table;

void fuzz(srl_span input)
{
    srl_span options = srl_span_of(setup);
    require(table.layout.count > 0 || (table_take_options(&table, &options) &&
                                       table_read_options(&table) && table_build(&table)));
    srl_cdc_document document = {0};
    srl_buf_put_span(&document.extended, input);
    if (is_accepted(srl_cdc_document_rewrite(&document, &table.layout, false, ERR),
                    SRLOAD_ERR_ROW)) {
        srl_json_reader reader = srl_json_read(srl_buf_span(&document.plain));
        require(srl_json_skip_row(&reader) && srl_json_finish(&reader, ERR) == SRLOAD_OK);
    }
    srl_cdc_document_free(&document);
}
