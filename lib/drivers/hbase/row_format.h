/*
 * HBase's row format. An append makes the row key and the bytes of each cell (stored_row.h), so the
 * sender only adds Base64 and a timestamp. The plan is immutable, and all scratch belongs to the
 * encoder. Reading a row back as JSON needs only the layout.
 */
#ifndef SRL_HBASE_ROW_FORMAT_H
#define SRL_HBASE_ROW_FORMAT_H

#include "drivers/common/converter.h"

/* These options decide a row's cells. They fill an srl_hbase. */
extern const srl_option_table srl_hbase_option_table;

extern const srl_row_format srl_hbase_row_format;

/* Converts a row that another sink has left in the spool to this sink's families and encoding. */
srl_json_converter srl_hbase_convert_json;

/*
 * Returns FAMILY:NAME in Base64 for a field of the plan's layout, or nothing if it has no family.
 */
srl_span srl_hbase_encoded_column(const srl_format *format, size_t field);

#endif
