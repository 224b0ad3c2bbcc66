/*
 * Helpers for a driver that handles a load's rows one by one. Those that read a row take it as
 * standard JSON. They keep no state.
 */
#ifndef SRL_DRIVER_ROWS_H
#define SRL_DRIVER_ROWS_H

#include "base/text/json.h"
#include "delivery/bisect.h"
#include "delivery/load.h"
#include "delivery/verdict.h"

/* Lists all the load's rows. The caller frees the items. Returns false without memory. */
bool srl_list_rows(const srl_whole_load *load, srl_row_list *rows);

/*
 * Rejects a row that the driver itself cannot send, so that the spool knows of it before any row
 * leaves. It takes the reason over. Without memory it stops the verdict, and returns false.
 */
bool srl_reject_row(const srl_row_load *load, const srl_row_ref *row, srload_error *reason,
                    srl_verdict *verdict);

/* Returns the rows that a search over this list wants sent next. */
static inline srl_row_list srl_rows_in_range(srl_row_list rows, const srl_bisect *search)
{
    return (srl_row_list){rows.items + search->first, search->end - search->first};
}

bool srl_row_is_delete(const srl_load *load, const srl_row_ref *row);

/*
 * Returns a row's value for a column or any other field, or a null if the row has no such member.
 */
srl_json_token srl_row_value(const srl_load *load, const srl_row_ref *row, const char *name);

/*
 * Gives a value that decides where the row is stored. It refuses one that has no single spelling.
 */
srload_status srl_row_key_value(const srl_load *load, const srl_row_ref *row, const char *name,
                                srl_json_token *value, srload_error **err);

/*
 * Gives a row's values for all the layout's fields, in one pass. An absent value is a null without
 * text. It refuses invalid JSON and an unknown or repeated member, which only a raw row can have.
 */
srload_status srl_row_values(const srl_layout *layout, srl_span row, srl_json_token *values,
                             bool *is_delete, srload_error **err);

#endif
