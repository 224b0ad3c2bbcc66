#include "format/encoder.h"

#include "base/alloc.h"

srload_status srl_encoder_init(srl_encoder *encoder, const srl_format *format, srload_error **err)
{
    *encoder = (srl_encoder){.format = format,
                             .recent_times = srl_fast_path_new_cache(&format->fast_path)};
    if (encoder->recent_times == NULL) {
        return srl_fail_nomem(err);
    }
    return format->ops->open_encoder != NULL ? format->ops->open_encoder(encoder, err) : SRLOAD_OK;
}

void srl_encoder_free(srl_encoder *encoder)
{
    if (encoder->state != NULL) {
        encoder->format->ops->close_encoder(encoder);
    }
    srl_encoder_trim(encoder);
    srl_free(encoder->recent_times);
}

size_t srl_encoder_bytes(const srl_encoder *encoder)
{
    size_t bytes = encoder->row.capacity + encoder->nested.capacity + encoder->strings.capacity +
                   srl_keymap_allocated_bytes(&encoder->seen_keys);
    for (size_t i = 0; i < SRL_COUNT(encoder->spare); i++) {
        bytes += encoder->spare[i].capacity;
    }
    return bytes;
}

void srl_encoder_trim(srl_encoder *encoder)
{
    srl_buf_free(&encoder->row);
    srl_buf_free(&encoder->nested);
    srl_buf_free(&encoder->strings);
    srl_keymap_free(&encoder->seen_keys);
    for (size_t i = 0; i < SRL_COUNT(encoder->spare); i++) {
        srl_buf_free(&encoder->spare[i]);
    }
}

static inline void begin_row(srl_encoder *encoder)
{
    srl_buf_reset(&encoder->row);
    encoder->traits = 0;
}

static inline srload_status check_row_buffer(const srl_encoder *encoder, srload_error **err)
{
    if (encoder->row.failed) {
        return srl_fail_nomem(err);
    }
    return encoder->row.size <= encoder->format->row_max_bytes
               ? SRLOAD_OK
               : srl_refuse_large_row(encoder->format, err);
}

static srload_status finish_row(srl_encoder *encoder, const srl_input_row *row, srload_error **err)
{
    const srl_row_format *ops = encoder->format->ops;
    SRL_TRY((row->is_delete ? ops->write_delete : ops->write_row)(encoder, row, err));
    return check_row_buffer(encoder, err);
}

srload_status srl_encode_row(srl_encoder *encoder, const srload_value *values, bool is_delete,
                             srload_error **err)
{
    const srl_fast_path *fast = &encoder->format->fast_path;
    srl_buf *bytes = &encoder->row;
    begin_row(encoder);
    size_t index = is_delete ? 0 : srl_take_fast_path(encoder, 0, values);
    if (index == fast->count && index > 0) {
        srl_buf_end_at(bytes, srl_write_affix(bytes->data + bytes->size, &fast->ending));
        return check_row_buffer(encoder, err);
    }
    return finish_row(
        encoder, &(srl_input_row){.values = values, .is_delete = is_delete, .first_field = index},
        err);
}

srload_status srl_encode_rest(srl_encoder *encoder, srl_span start, size_t first_field,
                              const srload_value *values, bool is_delete, srload_error **err)
{
    if (first_field == 0) {
        return srl_encode_row(encoder, values, is_delete, err);
    }
    begin_row(encoder);
    srl_buf_put_span(&encoder->row, start);
    return finish_row(encoder, &(srl_input_row){.values = values, .first_field = first_field}, err);
}

srload_status srl_encode_open_row(srl_encoder *encoder, const srload_value *values,
                                  const srl_buf *others, bool is_delete, srload_error **err)
{
    if (others->failed) {
        return srl_fail_nomem(err);
    }
    begin_row(encoder);
    srl_input_row row = {.values = values,
                         .is_delete = is_delete,
                         .first_field = is_delete ? 0 : srl_take_fast_path(encoder, 0, values)};
    if (!is_delete || encoder->format->layout->key_count == 0) {
        row.others = srl_other_fields(others, &row.other_count);
    }
    return finish_row(encoder, &row, err);
}

/* To the fast path, a row of one field is a plan that starts at that field. */
static bool take_fast_path_alone(srl_encoder *encoder, const srload_value *values, size_t index)
{
    srl_fast_path alone = encoder->format->fast_path;
    srl_buf *row = &encoder->row;
    alone.fields += index;
    alone.count = 1;
    char *out = srl_buf_room(row, alone.room_bytes);
    if (out == NULL ||
        alone.write(&alone, encoder->recent_times, 0, values + index, &out, row->capacity) == 0) {
        return false;
    }
    srl_buf_end_at(row, out);
    return true;
}

srload_status srl_encode_field(srl_encoder *encoder, const srload_value *values, size_t index,
                               srl_span *text, srload_error **err)
{
    const srl_format *format = encoder->format;
    const srl_buf *row = &encoder->row;
    *text = (srl_span){0};
    begin_row(encoder);
    if (!take_fast_path_alone(encoder, values, index)) {
        if (format->ops->write_field == NULL) {
            return SRLOAD_OK;
        }
        SRL_TRY(format->ops->write_field(encoder, &(srl_input_row){.values = values}, index, err));
    }
    SRL_TRY(check_row_buffer(encoder, err));
    size_t prefix_size = format->fast_path.fields[index].prefix.text.size;
    if (row->size >= prefix_size) {
        *text = (srl_span){srl_buf_span(row).data + prefix_size, row->size - prefix_size};
    }
    return SRLOAD_OK;
}

srload_status srl_encode_raw(srl_encoder *encoder, srl_span given, srl_span *row,
                             srload_error **err)
{
    srl_buf_reset(&encoder->row);
    encoder->traits = SRL_ROW_IS_RAW;
    SRL_TRY(encoder->format->ops->take_raw(encoder, given, err));
    *row = encoder->row.size > 0 ? srl_buf_span(&encoder->row) : given;
    return check_row_buffer(encoder, err);
}
