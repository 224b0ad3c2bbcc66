#include "format/standard.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text/codec.h"
#include "base/text/real.h"
#include "base/text/text.h"
#include "format/put.h"
#include "schema/names.h"

/*
 * Some parsers read the whole part and up to 19 digits of the fraction, and add the two. That is
 * exact if each is, which the shortest spelling does not ensure.
 */
static void put_long_real(srl_buf *out, double real)
{
    double whole;
    double fraction = fabs(modf(real, &whole));
    srl_buf_printf(out, "%.0f.", whole);
    if (fraction == 0) {
        srl_buf_put_char(out, '0');
        return;
    }
    /* Their table has a wrong 1e-30, which 19 digits would meet here. */
    bool is_near_flaw = fraction >= 1e-12 && fraction < 1e-11;
    char text[48];
    snprintf(text, sizeof text, "%.*e", is_near_flaw ? 17 : 18, fraction);
    const char *exponent = strrchr(text, 'e');
    for (long zeros = -strtol(exponent + 1, NULL, 10) - 1; zeros > 0; zeros--) {
        srl_buf_put_char(out, '0');
    }
    for (const char *at = text; at < exponent; at++) {
        srl_buf_put(out, at, srl_is_digit(*at)); /* Not the locale's decimal mark. */
    }
}

static bool is_json_number(srl_span text)
{
    srl_json_token token;
    return srl_json_parse(text, &token, NULL) == SRLOAD_OK;
}

srload_status srl_put_standard_cell(srl_buf *out, const srl_format *format, const srl_type *type,
                                    const srload_value *value, const srl_cell *cell,
                                    srload_error **err)
{
    bool is_untyped = type->kind == SRL_ANY;
    if (type->kind == SRL_BOOLEAN || (is_untyped && value->kind == SRLOAD_KIND_BOOL)) {
        srl_buf_put_text(out, cell->integer != 0 ? "true" : "false");
    } else if (cell->kind == SRL_CELL_DIGITS && (!is_untyped || is_json_number(cell->text))) {
        srl_buf_put_span(out, cell->text);
    } else if (cell->kind == SRL_CELL_BYTES) {
        srl_buf_put_char(out, '"');
        srl_put_base64(out, cell->text);
        srl_buf_put_char(out, '"');
    } else if (is_untyped && (srl_cell_is_non_finite(cell) || cell->kind == SRL_CELL_DIGITS)) {
        return srl_refuse(err, "not_representable",
                          "JSON has no such number, and no column gives it a type");
    } else if (cell->kind == SRL_CELL_REAL && isfinite(cell->real) && format->has_long_reals) {
        srl_real_modes host;
        srl_real_modes_reset(&host);
        put_long_real(out, cell->real);
        srl_real_modes_restore(&host);
    } else {
        char *room = srl_buf_room(out, srl_cell_room(cell));
        if (room == NULL) {
            return srl_fail_nomem(err);
        }
        srl_buf_end_at(out, srl_write_json_cell(room, cell));
    }
    return SRLOAD_OK;
}

srload_status srl_check_standard_raw_row(srl_span row, bool may_delete, srload_error **err)
{
    if (memchr(row.data, '\n', row.size) != NULL) {
        return srl_refuse(err, "not_representable", "a raw row must be one line");
    }
    srl_span op = srl_json_find(row, SRL_OP_NAME).text;
    return op.size == 0 || (may_delete && srl_span_is(op, "1"))
               ? SRLOAD_OK
               : srl_refuse(
                     err, "not_representable",
                     "a raw row has __op only as 1, for a delete under enable_upsert_delete");
}
