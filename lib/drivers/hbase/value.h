/*
 * Writes a checked value as the bytes that Java's class Bytes expects, or as a part of a row key,
 * and turns such bytes back into JSON. It keeps no state. The cell of a value without a type holds
 * either text or JSON.
 */
#ifndef SRL_HBASE_VALUE_H
#define SRL_HBASE_VALUE_H

#include "drivers/hbase/gbk.h"
#include "value/cell.h"

/*
 * Adds the bytes of a cell. Text is converted by `gbk`, unless that is NULL. It sets `*reads_back`
 * to whether srl_hbase_put_json() can tell the value from those bytes.
 */
srload_status srl_hbase_put_value(const srl_type *type, srl_cell *cell, srl_gbk *gbk, srl_buf *out,
                                  bool *reads_back, srload_error **err);

/* Adds the value's text, as a row key has it. */
void srl_hbase_put_key_part(const srl_type *type, srl_cell *cell, srl_buf *out);

/* Adds the bytes of a cell as standard JSON. */
void srl_hbase_put_json(const srl_type *type, srl_span bytes, srl_buf *out);

#endif
