#include "drivers/common/reserved.h"

srload_status srl_reserved_check(const srl_reserved *reserved, const char *prefix, const char *name,
                                 srload_error **err)
{
    for (; reserved != NULL && reserved->names != NULL; reserved++) {
        if (srl_is_listed(reserved->names, name)) {
            return srl_bad_option(err, "%s%s cannot be set: %s", prefix, name, reserved->reason);
        }
    }
    return SRLOAD_OK;
}
