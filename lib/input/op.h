/*
 * The field __op, by which a row with named fields says whether it is an upsert (0) or a delete
 * (1). Every reader checks it here. It is never ignored like an unknown field, because that would
 * turn a delete into an insert. Each refusal names __op as its column.
 */
#ifndef SRL_OP_H
#define SRL_OP_H

#include "row/layout.h"

/* Refuses the field where the sink takes no deletes, or where the row has had it already. */
srload_status srl_op_check_allowed(const srl_layout *layout, bool is_repeat, srload_error **err);

/* Reads the field's value, which must be an integer or a boolean. */
srload_status srl_op_read_value(const srload_value *value, bool *is_delete, srload_error **err);

/* Reads the field's JSON text, which may have the digit in quotes. */
srload_status srl_op_read_json(srl_span text, bool *is_delete, srload_error **err);

#endif
