/* Reads a stored row of Hive's format back, in its sections or as JSON. */

#include "base/alloc.h"
#include "base/text/json.h"
#include "drivers/hive/partition.h"
#include "drivers/hive/row_plan.h"
#include "drivers/hive/value.h"

static srl_span take_bytes(srl_span *rest, size_t count)
{
    srl_span taken = {rest->data, SRL_MIN(count, rest->size)};
    *rest = (srl_span){rest->data + taken.size, rest->size - taken.size};
    return taken;
}

/* Takes the text up to the next line break, and steps past that. */
static srl_span take_section(srl_span *rest)
{
    const char *end = rest->size > 0 ? memchr(rest->data, '\n', rest->size) : NULL;
    srl_span section = take_bytes(rest, end != NULL ? (size_t)(end - rest->data) : rest->size);
    take_bytes(rest, 1);
    return section;
}

srl_hive_row srl_hive_split_row(srl_span stored)
{
    srl_span line = take_section(&stored);
    line.size = (size_t)(stored.data - line.data);
    srl_span partition = take_section(&stored);
    return (srl_hive_row){line, partition, stored};
}

/* Sets each field of decoder->values to NULL, to its nested JSON, or to its text with escapes. */
static void find_values(srl_decoder *decoder, srl_hive_row row, srl_span nested)
{
    const srl_hive_row_plan *self = decoder->format->state;
    const srl_hive_serde *serde = &self->options.serde;
    srl_span line = take_section(&row.line);
    for (size_t i = 0; i < decoder->format->layout->count; i++) {
        decoder->values[i] = srload_null();
    }
    for (const srl_hive_row_column *each = self->columns; each < self->columns + self->table->count;
         each++) {
        srl_span text = each->is_partition ? serde->null : srl_hive_take_column(serde, &line);
        if (each->field != NO_FIELD && !srl_span_equals(text, serde->null)) {
            bool is_nested = srl_type_is_nested(&each->definition->type);
            text = is_nested ? take_section(&nested) : text;
            decoder->values[each->field] =
                (is_nested ? srload_json : srload_text)(text.data, text.size);
        }
    }

    /* A partition's value has other escapes than the line's, so it is marked as BYTES. */
    for (size_t i = 0; i < self->options.partition_names.count; i++) {
        size_t field = self->columns[self->partition_columns[i]].field;
        srl_span text = srl_hive_take_partition_step(&row.partition);
        if (field != NO_FIELD) {
            decoder->values[field] = srload_bytes(text.data, text.size);
        }
    }
}

static void put_json_value(srl_decoder *decoder, size_t field, srl_buf *out)
{
    const srl_hive_row_plan *self = decoder->format->state;
    const srload_value *value = &decoder->values[field];
    if (value->kind == SRLOAD_KIND_NULL || value->kind == SRLOAD_KIND_JSON) {
        srl_buf_put_span(out, value->kind == SRLOAD_KIND_NULL ? srl_span_of("null")
                                                              : srl_value_span(value));
        return;
    }
    decoder->scratch.size = 0;
    if (value->kind == SRLOAD_KIND_TEXT) {
        srl_hive_unescape(&self->options.serde, srl_value_span(value), &decoder->scratch);
    } else {
        srl_hive_unescape_partition(srl_value_span(value), &decoder->scratch);
    }
    srl_hive_put_json(decoder->format->layout->fields[field].type, &decoder->scratch, out);
}

void srl_hive_read_json(srl_decoder *decoder, srl_span stored, srl_buf *out)
{
    const srl_layout *layout = decoder->format->layout;
    srl_hive_row row = srl_hive_split_row(stored);
    srl_span tag = take_bytes(&row.extra, 1);
    if (tag.size > 0 && tag.data[0] == RAW_TAG) {
        srl_buf_put_span(out, row.extra);
        return;
    }
    srl_span left_out = take_bytes(&row.extra, bitmap_bytes(layout));
    find_values(decoder, row, row.extra);
    const char *comma = "";
    srl_buf_put_char(out, '{');
    for (size_t i = 0; i < layout->count; i++) {
        if (i / 8 >= left_out.size || ((uint8_t)left_out.data[i / 8] >> i % 8 & 1) == 0) {
            srl_buf_put_text(out, comma);
            srl_json_put_string(out, layout->fields[i].name);
            srl_buf_put_char(out, ':');
            put_json_value(decoder, i, out);
            comma = ",";
        }
    }
    srl_buf_put_char(out, '}');
}
