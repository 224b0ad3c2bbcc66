/*
 * Holds the one rule for a column whose type the sink cannot check: no value goes to it unless the
 * user has named it, in the option `unchecked_columns` or as ANY in the option `schema`. A driver
 * only marks such a column, with srl_column_mark_unchecked().
 */
#ifndef SRL_UNCHECKED_H
#define SRL_UNCHECKED_H

#include "row/layout.h"

/*
 * Makes each field that the rule forbids refuse every value but NULL. This is all that applies to a
 * column that the table gains while the sink runs, so that rows without it go on.
 */
void srl_layout_guard_unchecked(srl_layout *layout);

/* Refuses a layout that has a marked column which the user has not allowed. */
srload_status srl_layout_refuse_unchecked(const srl_layout *layout, srload_error **err);

/* Whether values that pass as `type` would go to a marked column that is not allowed. */
bool srl_check_is_void(const srl_layout *layout, const srl_type *type, const srl_column *real);

/* Says that the marked column cannot be checked, and how to allow it. */
srload_status srl_refuse_unchecked(const srl_column *column, srload_error **err);

/* These two serve a driver that finds such a type within a value, when it sends the row. */
bool srl_layout_allows_unchecked(const srl_layout *layout, srl_span name);
srload_status srl_refuse_unchecked_value(const char *store_type, srload_error **err);

#endif
