/* The stations that a row passes before its batch, put together as a sink does it. */
#ifndef TEST_TABLE_H
#define TEST_TABLE_H

#include "drivers/starrocks/row_format.h"
#include "format/decoder.h"
#include "format/encoder.h"
#include "format/standard_json.h"
#include "input/json_row.h"
#include "unit/unit.h"

typedef struct test_table {
    const srl_row_format *row_format; /* A test may set it before it opens. NULL is Stream Load. */
    srl_layout layout;
    srl_format format;
    srl_encoder encoder;
    srl_decoder decoder;
    srl_json_row json;
    srload_error *warnings;
} test_table;

extern test_table table;

/* From the options, on top of those that config_with() was given before. */
srload_status try_table(const char *options);
void open_table(const char *options);

/* With the one column `v`. */
void open_column(const char *definition, const char *options);

void close_table(void);

srload_status encode(const srload_value *values);
srload_status encode_json(srl_span object);
srl_span encoded(void);

/* The row that was last encoded, as it would be handed back. */
const char *handed_back(void);

/* Takes the bytes that were encoded, or '!' and the cause of a refusal. */
void assert_encoding(srload_status status, const char *expected);

#endif
