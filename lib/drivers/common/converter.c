#include "drivers/common/converter.h"

srload_status srl_converter_init(srl_converter *converter, const srl_load *load,
                                 srl_converter_target target, srload_error **err)
{
    /* A spooled batch shares the sink's own plan only if its description is the same. */
    converter->format = load->format;
    if (load->format->destination == target.destination) {
        return SRLOAD_OK;
    }
    srl_format *format = &converter->new_format;
    converter->format = format;
    converter->convert = target.convert;
    SRL_TRY(srl_format_open(format, target.row_format, target.config, err));
    format->destination = target.destination;
    SRL_TRY(srl_format_plan(format, load->layout, SIZE_MAX, err));
    SRL_TRY(srl_encoder_init(&converter->encoder, format, err));
    return srl_decoder_init(&converter->decoder, load->format, err);
}

void srl_converter_free(srl_converter *converter)
{
    srl_buf_free(&converter->json);
    srl_decoder_free(&converter->decoder);
    srl_encoder_free(&converter->encoder);
    srl_format_close(&converter->new_format);
}

srload_status srl_converter_get(srl_converter *converter, const srl_row_ref *row, srl_span *out,
                                srload_error **err)
{
    *out = srl_row_text(row);
    if (converter->convert == NULL) {
        return SRLOAD_OK;
    }
    srl_encoder *encoder = &converter->encoder;
    srl_buf_reset(&converter->json);
    srl_buf_reset(&encoder->row);
    srl_decode_to_json(&converter->decoder, *out, &converter->json);
    if (converter->json.failed) {
        return srl_fail_nomem(err);
    }
    srload_status status = converter->convert(encoder, srl_buf_span(&converter->json), err);
    if (status == SRLOAD_ERR_ROW && err != NULL && !srl_error_is_nomem(*err)) {
        srl_error_set_cause(*err, "bad_rows");
    }
    *out = srl_buf_span(&encoder->row);
    return status == SRLOAD_OK && encoder->row.failed ? srl_fail_nomem(err) : status;
}
