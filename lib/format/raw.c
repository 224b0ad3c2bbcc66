/* The framing of a row that the caller has encoded. */
#include "base/text/json.h"
#include "base/text/utf8.h"
#include "format/encoder.h"
#include "format/standard.h"

srload_status srl_check_raw_row(const srl_encoder *encoder, srl_span row, srload_error **err)
{
    if (!srl_encodes_csv(encoder)) {
        srl_json_token object;
        SRL_TRY(srl_json_parse(row, &object, err));
        if (encoder->format->is_standard) {
            SRL_TRY(srl_check_standard_raw_row(row, encoder->layout->options.enable_upsert_delete,
                                               err));
        }
        return object.kind == SRL_JSON_OBJECT
                   ? SRLOAD_OK
                   : srl_refuse(err, "invalid_json", "a raw JSON row must be one object");
    }
    size_t valid_size = srl_utf8_valid_size(row);
    if (valid_size < row.size) {
        return srl_refuse(err, "invalid_utf8", "the row is not UTF-8 at byte %zu", valid_size);
    }
    if (row.size == 0 || srl_clashes_with(row, encoder->format->row_end)) {
        return srl_refuse(err, "not_representable", "a raw CSV row cannot %s",
                          row.size == 0 ? "be empty" : "hold the row_delimiter, even at its end");
    }
    return SRLOAD_OK;
}
