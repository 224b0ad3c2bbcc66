/* The stations that a row passes before its batch, and what must hold of every row they accept. */
#ifndef TEST_FUZZ_TABLE_H
#define TEST_FUZZ_TABLE_H

#include "drivers/starrocks/row_format.h"
#include "format/decoder.h"
#include "format/encoder.h"
#include "input/json_row.h"
#include "stress/fuzz/fuzz.h"

typedef struct fuzz_table {
    srload_config config;
    const srl_row_format *row_format; /* NULL stands for Stream Load. */
    srl_layout layout;
    srl_format format;
    srl_encoder encoder;
    srl_decoder decoder;
    srl_json_row json;
    srload_error *warnings;
} fuzz_table;

/*
 * Takes lines of key=value, up to an empty one. An unknown key stands for some known one. False if
 * a line is refused.
 */
bool table_take_options(fuzz_table *table, srl_span *input);

/* Each is false for a refusal. Between the two, a schema may be put into the layout. */
bool table_read_options(fuzz_table *table);
bool table_build(fuzz_table *table);

void table_free(fuzz_table *table);

srload_status table_take_raw(fuzz_table *table, srl_span row, srload_error **err);
bool table_encode_json(fuzz_table *table, srl_span object);

/* The row last encoded is well framed, and once handed back and appended again it is the same. */
void require_round_trip(fuzz_table *table);

#endif
