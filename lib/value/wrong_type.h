/* Refuses a value whose kind does not suit its column, in the same words for every check. */
#ifndef SRL_WRONG_TYPE_H
#define SRL_WRONG_TYPE_H

#include "base/error.h"
#include "schema/type.h"

srload_status srl_refuse_kind(const srl_type *type, const srload_value *value, srload_error **err);

#endif
