/*
 * The encoder checks a row's values and writes the row in its format. This is the hot path.
 *
 * An srl_encoder is only scratch for one plan (format.h). It belongs to one thread at a time and
 * needs no lock, and any number of encoders may share a plan. Its buffers are reused, so a row
 * normally allocates nothing.
 */
#ifndef SRL_ENCODER_H
#define SRL_ENCODER_H

#include "format/format.h"

struct srl_encoder {
    const srl_format *format;

    srl_buf row;     /* The last row that was encoded, without the format's row_end. */
    unsigned traits; /* The SRL_ROW_ bits of that row. */
    bool is_change; /* The caller sets this for a change event's row, which replaces a whole row. */

    srl_recent_time *recent_times; /* The fast path has one for each date or time field. */
    srl_buf nested;                /* The JSON or nested value that srl_check_field() last gave. */
    srl_buf strings;               /* The unescaped text of a part of a nested value. */
    srl_keymap seen_keys;          /* The keys of the maps and objects within one value. */

    /* The row format may use these as it likes. srl_encoder_trim() frees the buffers. */
    srl_buf spare[3];
    void *state;
};

/* The plan must outlive the encoder. Free the encoder even after a failure. */
srload_status srl_encoder_init(srl_encoder *encoder, const srl_format *format, srload_error **err);
void srl_encoder_free(srl_encoder *encoder);

/* These measure the buffers that grow with the rows, and free them. */
size_t srl_encoder_bytes(const srl_encoder *encoder);
void srl_encoder_trim(srl_encoder *encoder);

/*
 * Encodes one value for each field into encoder->row. A delete reads only the keys, where those
 * are known.
 */
srload_status srl_encode_row(srl_encoder *encoder, const srload_value *values, bool is_delete,
                             srload_error **err);

/* Encodes a row that has fields without a column. `others` is a list of srl_other_field. */
srload_status srl_encode_open_row(srl_encoder *encoder, const srload_value *values,
                                  const srl_buf *others, bool is_delete, srload_error **err);

/* Finishes a row for srl_encode_row_at(). `start` holds the fields before `first_field`. */
srload_status srl_encode_rest(srl_encoder *encoder, srl_span start, size_t first_field,
                              const srload_value *values, bool is_delete, srload_error **err);

/*
 * The same as srl_encode_row(), but it saves a copy: a row that the fast path takes whole is
 * written at `place`, if `room` bytes are enough. `*row` says where the row is.
 */
static inline srload_status srl_encode_row_at(srl_encoder *encoder, char *place, size_t room,
                                              const srload_value *values, bool is_delete,
                                              srl_span *row, srload_error **err)
{
    const srl_format *format = encoder->format;
    const srl_fast_path *fast = &format->fast_path;
    srl_span start = {"", 0};
    size_t index = 0;
    if (!is_delete && room >= fast->room_bytes && room <= format->row_max_bytes) {
        char *out = place;
        index = fast->write(fast, encoder->recent_times, 0, values, &out, room);
        if (index == fast->count) {
            *row = (srl_span){place, (size_t)(srl_write_affix(out, &fast->ending) - place)};
            encoder->traits = 0;
            return SRLOAD_OK;
        }
        start = (srl_span){place, (size_t)(out - place)};
    }
    SRL_TRY(srl_encode_rest(encoder, start, index, values, is_delete, err));
    *row = srl_buf_span(&encoder->row);
    return SRLOAD_OK;
}

/*
 * Encodes only values[index] of an upsert, without its prefix, and sets encoder->traits for it.
 * `*text` points into encoder->row. Its data is NULL if the field cannot stand by itself: the
 * format leaves it out, or has no write_field. A refusal does not name the column.
 */
srload_status srl_encode_field(srl_encoder *encoder, const srload_value *values, size_t index,
                               srl_span *text, srload_error **err);

/* Takes a row that the caller has encoded. `*row` becomes the bytes to store. */
srload_status srl_encode_raw(srl_encoder *encoder, srl_span given, srl_span *row,
                             srload_error **err);

/* The rest is for the row formats. The refusals of the two checks do not name the column yet. */

static inline srload_status srl_check_null(const srl_field *field, srload_error **err)
{
    return field->refuses_null ? srl_field_refuse_null(field, err) : SRLOAD_OK;
}

/* Refuses text or bytes that cannot be read safely, or that no row could hold. */
static inline srload_status srl_check_span(const srl_format *format, const srload_value *value,
                                           srload_error **err)
{
    if (value->size == 0 || !srl_value_has_span(value)) {
        return SRLOAD_OK;
    }
    if (value->size > format->row_max_bytes) {
        return srl_refuse_large_row(format, err);
    }
    return value->as.ptr != NULL
               ? SRLOAD_OK
               : srl_refuse(err, "invalid_value", "the value has a size, but a null pointer");
}

/* Adds fields from `index` on by the fast path, and returns the first that it does not take. */
static inline size_t srl_take_fast_path(srl_encoder *encoder, size_t index,
                                        const srload_value *values)
{
    const srl_fast_path *fast = &encoder->format->fast_path;
    srl_buf *row = &encoder->row;
    char *out = fast->room_bytes != SIZE_MAX ? srl_buf_room(row, fast->room_bytes) : NULL;
    if (out != NULL) {
        index = fast->write(fast, encoder->recent_times, index, values, &out,
                            row->capacity - row->size);
        srl_buf_end_at(row, out);
    }
    return index;
}

/*
 * Writes the row's fields in order: by the fast path wherever that takes a value, and otherwise by
 * `write_field`. It names the column in a refusal. The caller adds the row's ending. It is
 * inline so that `write_field` can be too.
 */
static inline srload_status srl_encode_fields(srl_encoder *encoder, const srl_input_row *row,
                                              srl_field_writer *write_field, srload_error **err)
{
    const srl_format *format = encoder->format;
    size_t count = format->layout->count;
    for (size_t i = row->first_field; i < count;) {
        srload_status status = write_field(encoder, row, i, err);
        if (status == SRLOAD_OK && encoder->row.size > format->row_max_bytes) {
            status = srl_refuse_large_row(format, err);
        }
        if (status != SRLOAD_OK) {
            srl_error_blame(err, format->layout->fields[i].name.data);
            return status;
        }
        i++;
        i = i < count && !row->is_delete ? srl_take_fast_path(encoder, i, row->values) : i;
    }
    return SRLOAD_OK;
}

#endif
