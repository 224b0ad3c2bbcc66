/*
 * Hive's row format. An append writes the very line that will go into the file, so the sender only
 * copies it. A stored row has up to three sections, of which the first two hold no line break:
 *
 *     LINE \n [PARTITION] [\n EXTRA]
 *
 * PARTITION is the row's directory within the table. EXTRA is there only if the row's JSON cannot
 * be told from the other two:
 *
 *     'R' JSON             The row was appended raw, and is handed back as it was given.
 *     'V' BITMAP NESTED    BITMAP has a bit for each field that was left out. NESTED has the JSON
 *                          of each nested value that is not null, followed by a line break.
 *
 * The spool stores these bytes, so they must never change under this format's name. The plan is
 * immutable, and all scratch belongs to the encoder or the decoder.
 */
#ifndef SRL_HIVE_ROW_FORMAT_H
#define SRL_HIVE_ROW_FORMAT_H

#include "drivers/common/converter.h"

extern const srl_row_format srl_hive_row_format;

/* This one writes the rows of any layout for the srl_schema that is its format's destination. */
extern const srl_row_format srl_hive_conversion_format;
srl_json_converter srl_hive_convert_json;

/* Adds the lines that Hive skips at the start of each file, or at its end. */
void srl_hive_put_skipped_lines(const srl_format *format, bool is_footer, srl_buf *out);

typedef struct srl_hive_row {
    srl_span line; /* It includes its line break. */
    srl_span partition;
    srl_span extra;
} srl_hive_row;

srl_hive_row srl_hive_split_row(srl_span stored);

#endif
