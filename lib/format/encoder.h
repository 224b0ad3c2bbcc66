/* Checked values into the bytes of one row. The hot path. */
#ifndef SRL_ENCODER_H
#define SRL_ENCODER_H

#include "format/shortcut.h"

#define SRL_ROW_MAX_BYTES ((size_t)64 << 20)

/* What the load that carries a row must know about it. */
enum {
    SRL_ROW_IS_RAW = 1,
    SRL_ROW_HAS_ABSENT = 2,
    SRL_ROW_HAS_DEFAULT_MARKER = 4,
};

/* Its buffers are reused, so a row allocates nothing. One thread at a time may use it. */
typedef struct srl_encoder {
    const srl_layout *layout;
    const srl_format *format;
    size_t row_max_bytes;

    srl_buf row; /* The last row encoded, without the format's row_end. */
    unsigned traits;

    srl_shortcuts shortcuts;
    srl_buf constants; /* Holds the text of the joints. */

    const srl_field *field; /* The one being written. */
    srl_buf strings;        /* Text of nested values, unescaped. */
    srl_keymap seen_keys;   /* Keys of the maps and objects within one value. */
    srl_uuid_source uuids;
    uint32_t object_count;
    unsigned enclosing_kinds; /* A bit for each kind of type that the part being written lies in. */
} srl_encoder;

static inline bool srl_encodes_csv(const srl_encoder *encoder)
{
    return encoder->format->kind == SRL_FORMAT_CSV;
}

srload_status srl_encoder_init(srl_encoder *encoder, const srl_layout *layout,
                               const srl_format *format, size_t row_max_bytes, srload_error **err);
void srl_encoder_free(srl_encoder *encoder);

/* Takes one value for each field. A delete reads only the keys, where those are known. */
srload_status srl_encode_row(srl_encoder *encoder, const srload_value *values, bool is_delete,
                             srload_error **err);

/* The same for a layout that takes other fields. `others` is a list of srl_other_field. */
srload_status srl_encode_open_row(srl_encoder *encoder, const srload_value *values,
                                  const srl_buf *others, bool is_delete, srload_error **err);

/* For the next function: goes on at field `index`, after the bytes of those before it. */
srload_status srl_encode_rest(srl_encoder *encoder, srl_span start, size_t index,
                              const srload_value *values, bool is_delete, srload_error **err);

/* As srl_encode_row(), but a usual row that fits in `room` bytes at `place` is written there. */
static inline srload_status srl_encode_row_at(srl_encoder *encoder, char *place, size_t room,
                                              const srload_value *values, bool is_delete,
                                              srl_span *row, srload_error **err)
{
    const srl_shortcuts *shortcuts = &encoder->shortcuts;
    srl_span start = {"", 0};
    size_t index = 0;
    if (!is_delete && room >= shortcuts->room_bytes && room <= encoder->row_max_bytes) {
        char *out = place;
        index = srl_take_shortcuts(shortcuts, 0, values, &out, room);
        if (index == shortcuts->count) {
            *row =
                (srl_span){place, (size_t)(srl_write_joint(out, &shortcuts->endings[0]) - place)};
            encoder->traits = 0;
            return SRLOAD_OK;
        }
        start = (srl_span){place, (size_t)(out - place)};
    }
    SRL_TRY(srl_encode_rest(encoder, start, index, values, is_delete, err));
    *row = srl_buf_span(&encoder->row);
    return SRLOAD_OK;
}

/* Checks that a row which is already encoded cannot spoil its neighbours. */
srload_status srl_check_raw_row(const srl_encoder *encoder, srl_span row, srload_error **err);

srload_status srl_refuse_large_row(const srl_encoder *encoder, srload_error **err);

/* For encoder.c: writes a cell of kind JSON, checking each of its parts. */
srload_status srl_encode_structured(srl_encoder *encoder, const srl_type *type, srl_span json,
                                    srload_error **err);

/* For both: refuses `what` where the server reads the field as text, and only then casts it. */
srload_status srl_check_survives_cast(const srl_encoder *encoder, const char *what,
                                      srload_error **err);

#endif
