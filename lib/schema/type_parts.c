#include "schema/type_parts.h"

#include "base/alloc.h"

static srload_status count_part(size_t *part_count, srload_error **err)
{
    return ++*part_count <= SRL_TYPE_PARTS_MAX
               ? SRLOAD_OK
               : srl_bad_option(err, "the nested types have more than the limit of %d parts",
                                SRL_TYPE_PARTS_MAX);
}

srload_status srl_type_add_child(srl_type *type, size_t *part_count, srl_type **child,
                                 srload_error **err)
{
    SRL_TRY(count_part(part_count, err));
    *child = srl_push(&type->children, &type->child_count, sizeof **child);
    return *child != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

srload_status srl_type_count_parts(const srl_type *type, size_t *part_count, srload_error **err)
{
    for (size_t i = 0; i < type->child_count; i++) {
        SRL_TRY(count_part(part_count, err));
        SRL_TRY(srl_type_count_parts(&type->children[i], part_count, err));
    }
    return SRLOAD_OK;
}
