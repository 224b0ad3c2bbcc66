/* Decides whether a column can take rows that were checked and encoded for another type. */
#ifndef SRL_WIDENING_H
#define SRL_WIDENING_H

#include "row/dialect.h"
#include "schema/type.h"

/*
 * Whether every value of `from`, as this dialect writes it, arrives unchanged in a column of `to`.
 * What either type leaves unknown matches anything, and their limits are left to
 * srl_type_narrows().
 */
bool srl_type_widens_to(const srl_type *from, const srl_type *to, const srl_dialect *dialect);

#endif
