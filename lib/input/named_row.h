/* Matches values that come with their names to the fields of a layout. */
#ifndef SRL_NAMED_ROW_H
#define SRL_NAMED_ROW_H

#include "input/json_row.h"

/* Leaves the result in `row`, as if these were the members of a JSON object. */
srload_status srl_named_row_read(srl_json_row *row, const char *const *names,
                                 const srload_value *values, size_t count, srload_error **err);

#endif
