/* Where standard JSON spells a checked value otherwise than Stream Load's does. */
#ifndef SRL_STANDARD_H
#define SRL_STANDARD_H

#include "format/format.h"
#include "value/cell.h"

/* Any cell but one of JSON. `value` is what it was checked from. */
srload_status srl_put_standard_cell(srl_buf *out, const srl_format *format, const srl_type *type,
                                    const srload_value *value, const srl_cell *cell,
                                    srload_error **err);

/* For a row that is valid JSON. */
srload_status srl_check_standard_raw_row(srl_span row, bool may_delete, srload_error **err);

#endif
