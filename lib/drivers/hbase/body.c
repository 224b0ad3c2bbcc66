#include "drivers/hbase/body.h"

#include "base/alloc.h"
#include "base/text/codec.h"
#include "drivers/hbase/row_format.h"
#include "drivers/hbase/stored_row.h"

static inline void put_span(srl_hbase_body *body, srl_span text)
{
    if (body->is_measuring) {
        body->source.size += text.size;
    } else {
        srl_buf_put_span(&body->text, text);
    }
}

static inline void put_text(srl_hbase_body *body, const char *text)
{
    put_span(body, srl_span_of(text));
}

static inline void put_base64(srl_hbase_body *body, srl_span bytes)
{
    if (body->is_measuring) {
        body->source.size += (bytes.size + 2) / 3 * 4;
    } else {
        srl_put_base64(&body->text, bytes);
    }
}

/*
 * Notes that the merged Row has a cell for this column. Returns false if a newer put gave it one.
 */
static bool claim_column(srl_hbase_body *body, srl_span column)
{
    size_t count = body->merged_columns.count;
    body->text.failed |= srl_keymap_add(&body->merged_columns, column) == NULL;
    return body->merged_columns.count > count;
}

static void put_cells(srl_hbase_body *body, srl_span values, bool is_merged, size_t *cell_count)
{
    const srl_format *format = body->converter->format;
    for (srl_hbase_value value; srl_hbase_take_value(&values, format->layout->count, &value);) {
        bool is_field = value.field != SRL_HBASE_NO_FIELD;
        srl_span column = is_field ? srl_hbase_encoded_column(format, value.field) : value.column;
        if ((value.flags & SRL_HBASE_HAS_CELL) == 0 || (is_merged && !claim_column(body, column))) {
            continue;
        }
        if ((*cell_count)++ > 0) {
            put_text(body, ",");
        }
        put_text(body, "{\"column\":\"");
        if (is_field) {
            put_span(body, column);
        } else {
            put_base64(body, column);
        }
        put_text(body, "\",\"timestamp\":");
        put_span(body, (srl_span){body->timestamp, body->timestamp_size});
        put_text(body, ",\"$\":\"");
        put_base64(body, value.cell);
        put_text(body, "\"}");
    }
}

/* The last put of a key in the request writes the Row for all of them, from the newest back. */
static void put_row(srl_hbase_body *body, size_t place)
{
    const srl_row_ref *rows = body->rows.items;
    const srl_hbase_change *first = &body->changes[rows[0].index];
    const srl_hbase_change *last = &body->changes[rows[body->rows.count - 1].index];
    const srl_hbase_change *newest = &body->changes[rows[place].index];
    if (place == 0) {
        put_text(body, "{\"Row\":[");
    }
    if (newest->later != NULL && newest->later <= last) {
        return;
    }
    size_t cell_count = 0;
    srl_keymap_clear(&body->merged_columns);
    for (const srl_hbase_change *put = newest;
         srl_hbase_is_pending(body->load, put) && put >= first; put = put->earlier) {
        srl_span stored;
        if (srl_converter_get(body->converter, &put->row, &stored, NULL) != SRLOAD_OK) {
            body->text.failed = true;
            return;
        }
        srl_hbase_row row = srl_hbase_split_row(stored);
        if (put == newest) {
            put_text(body, "{\"key\":\"");
            put_base64(body, row.key);
            put_text(body, "\",\"Cell\":[");
        }
        put_cells(body, row.values, newest->earlier != NULL, &cell_count);
    }
    put_text(body, newest == last ? "]}]}" : "]},");
}

static size_t read_body(srl_source *source, char *out, size_t max)
{
    srl_hbase_body *body = (srl_hbase_body *)source;
    size_t size = 0;
    while (size < max && (body->unread.size > 0 || body->next_row < body->rows.count)) {
        if (body->unread.size == 0) {
            body->text.size = 0;
            put_row(body, body->next_row++);
            body->unread = srl_buf_span(&body->text);
        }
        size += srl_span_read(&body->unread, out + size, max - size);
    }
    return body->text.failed ? 0 : size;
}

static void rewind_body(srl_source *source)
{
    srl_hbase_body *body = (srl_hbase_body *)source;
    body->next_row = body->unread.size = 0;
}

srl_source *srl_hbase_body_open(srl_hbase_body *body, int64_t timestamp)
{
    body->source = (srl_source){0, rewind_body, read_body};
    body->timestamp_size = (size_t)(srl_write_int(body->timestamp, timestamp) - body->timestamp);
    body->is_measuring = true;
    for (size_t i = 0; i < body->rows.count; i++) {
        put_row(body, i);
    }
    body->is_measuring = false;
    return body->text.failed ? NULL : &body->source;
}

void srl_hbase_body_free(srl_hbase_body *body)
{
    srl_keymap_free(&body->merged_columns);
    srl_buf_free(&body->text);
}
