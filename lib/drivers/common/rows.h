/* A load's rows, for a driver that takes them one by one. */
#ifndef SRL_DRIVER_ROWS_H
#define SRL_DRIVER_ROWS_H

#include "base/text/json.h"
#include "delivery/bisect.h"
#include "delivery/load.h"
#include "delivery/verdict.h"

/* All of them; the caller frees the items. False without memory. */
bool srl_list_rows(const srl_whole_load *load, srl_row_list *rows);

/* For a row that the driver itself cannot send. Otherwise it is as srl_verdict_reject(). */
bool srl_reject_row(const srl_row_load *load, const srl_row_ref *row, srload_error *reason,
                    srl_verdict *verdict);

/* Returns the rows that a search over this list wants sent next. */
static inline srl_row_list srl_rows_in_range(srl_row_list rows, const srl_bisect *search)
{
    return (srl_row_list){rows.items + search->first, search->end - search->first};
}

bool srl_row_is_delete(const srl_load *load, const srl_row_ref *row);

/* A row's value for a column, or for a field that is none. A null where it has no such member. */
srl_json_token srl_row_value(const srl_load *load, const srl_row_ref *row, const char *name);

/* The same where the row's place depends on it. Refuses a value that has no one text. */
srload_status srl_row_key_value(const srl_load *load, const srl_row_ref *row, const char *name,
                                srl_json_token *value, srload_error **err);

/*
 * A row's values for all the layout's fields, in one pass. An absent value is a null without text.
 * Refuses a row with a member that is no field, or is there twice: only a raw row has one.
 */
srload_status srl_row_values(const srl_layout *layout, srl_span row, srl_json_token *values,
                             bool *is_delete, srload_error **err);

#endif
