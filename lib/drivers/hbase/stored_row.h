/*
 * The bytes of an HBase row in a batch and in the spool. They must never change under the name of
 * the row format. This module keeps no state, and its readers stay within any bytes.
 *
 *     row    = KIND key raw value*
 *     value  = FLAGS FIELD [column] [cell] [json]
 *
 * KIND and FLAGS are one byte. FIELD is a number in LEB128: 1 + the index of a field of the
 * layout, or 0 if a column follows. The rest are byte strings, each after its size in LEB128.
 */
#ifndef SRL_HBASE_STORED_ROW_H
#define SRL_HBASE_STORED_ROW_H

#include "base/buf.h"

typedef enum srl_hbase_kind {
    SRL_HBASE_PUT,
    SRL_HBASE_DELETE,
    SRL_HBASE_CHANGE, /* It is a put that came from a change event. */
} srl_hbase_kind;

typedef struct srl_hbase_row {
    srl_hbase_kind kind;
    srl_span key;
    srl_span raw;    /* The JSON of a row that was appended raw, or else empty. */
    srl_span values; /* srl_hbase_take_value() reads these. */
} srl_hbase_row;

/* These flags say what a value has. With none of SRL_HBASE_IN_JSON, the row's JSON leaves it out.
 */
enum {
    SRL_HBASE_HAS_CELL = 1,
    SRL_HBASE_HAS_JSON = 2,
    SRL_HBASE_CELL_IS_JSON = 4,
    SRL_HBASE_CELL_READS_BACK = 8, /* srl_hbase_put_json() tells the JSON from the cell. */
    SRL_HBASE_IN_JSON = SRL_HBASE_HAS_JSON | SRL_HBASE_CELL_IS_JSON | SRL_HBASE_CELL_READS_BACK,
    SRL_HBASE_DELETES_CELL = 16,
};

#define SRL_HBASE_NO_FIELD ((size_t)-1)

typedef struct srl_hbase_value {
    unsigned flags;
    size_t field;
    srl_span column; /* It is FAMILY:NAME if `field` is SRL_HBASE_NO_FIELD. */
    srl_span cell, json;
} srl_hbase_value;

/* A row is written as its head, and then each of its values. */
void srl_hbase_store_head(srl_buf *out, srl_hbase_kind kind, srl_span key, srl_span raw);
void srl_hbase_store_value(srl_buf *out, const srl_hbase_value *value);

srl_hbase_row srl_hbase_split_row(srl_span stored);

/* Takes the next value. Returns false at the end, or at a field that is not below `field_count`. */
bool srl_hbase_take_value(srl_span *values, size_t field_count, srl_hbase_value *value);

#endif
