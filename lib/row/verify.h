/*
 * Compares a layout with a table, to find at once what would fail or spoil every load. These
 * functions change neither of the two, and need no lock.
 */
#ifndef SRL_VERIFY_H
#define SRL_VERIFY_H

#include "row/layout.h"

/* Refuses options that the table's model, its keys or its other columns rule out. */
srload_status srl_layout_check_table(const srl_layout *layout, const srl_schema *table,
                                     srload_error **err);

/* Refuses a layout that was built from the option `schema`, if the real table does not suit it. */
srload_status srl_layout_verify(const srl_layout *layout, const srl_schema *table,
                                srload_error **err);

/* Refuses such a layout if it would fill an absent value otherwise than the table's DEFAULT. */
srload_status srl_layout_verify_defaults(const srl_layout *layout, const srl_schema *table,
                                         srload_error **err);

/* Warns of each check that the table calls for and the option `schema` does not declare. */
void srl_layout_warn_of_table(const srl_layout *layout, const srl_schema *table,
                              srload_error **warnings);

#endif
