#include "value/wrong_type.h"

srload_status srl_refuse_kind(const srl_type *type, const srload_value *value, srload_error **err)
{
    static const char *const kinds[] = {
        [SRLOAD_KIND_BOOL] = "a boolean",      [SRLOAD_KIND_INT] = "an integer",
        [SRLOAD_KIND_UINT] = "an integer",     [SRLOAD_KIND_DOUBLE] = "a double",
        [SRLOAD_KIND_TEXT] = "text",           [SRLOAD_KIND_BYTES] = "binary data",
        [SRLOAD_KIND_DECIMAL] = "a number",    [SRLOAD_KIND_DATE] = "a date",
        [SRLOAD_KIND_DATETIME] = "a datetime", [SRLOAD_KIND_INSTANT] = "an instant",
        [SRLOAD_KIND_JSON] = "JSON",
    };
    if (value->kind < SRLOAD_KIND_BOOL || value->kind > SRLOAD_KIND_JSON) {
        return srl_refuse(err, "invalid_value", "%u is no kind of value; was this one never set?",
                          (unsigned)value->kind);
    }
    if (type->kind == SRL_ANY) {
        return srl_refuse(err, "wrong_type", "%s needs a known column type; set the option schema",
                          kinds[value->kind]);
    }
    bool is_time = type->kind == SRL_DATE || type->kind == SRL_DATETIME;
    return srl_refuse(err, "wrong_type", "%s does not suit the type %s%s", kinds[value->kind],
                      srl_type_kind_name(type->kind),
                      is_time ? "; give a date or time value, or text such as 2024-01-02 03:04:05"
                              : "");
}
