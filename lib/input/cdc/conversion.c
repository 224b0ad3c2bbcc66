#include "input/cdc/conversion.h"

#include "base/text/digits.h"
#include "base/text/text.h"

srload_status srl_cdc_refuse_value(const srl_cdc_conversion *how, const srload_value *value,
                                   srload_error **err)
{
    char digits[SRL_DIGITS_MAX];
    srl_span text =
        srl_value_has_span(value)
            ? srl_value_span(value)
            : (srl_span){digits, (size_t)(srl_write_int(digits, value->as.i64) - digits)};
    const char *word = srl_cdc_hint_word(how->encoding.kind);
    return srl_refuse(err, "bad_value", "%s\"%s\" cannot be read as %s",
                      value->kind == SRLOAD_KIND_BOOL ? "the boolean " : "",
                      srl_excerpt_of(text).text,
                      *word != '\0' ? word : srl_type_kind_name(how->type->kind));
}
