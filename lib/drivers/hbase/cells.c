/* A Row of the gateway's JSON, where keys, columns and values are all Base64. */
#include "base/text/codec.h"
#include "base/text/text.h"
#include "drivers/hbase/hbase.h"

void srl_hbase_begin_row(srl_hbase_writer *writer, srl_buf *out)
{
    srl_keymap_clear(&writer->columns);
    srl_buf_put_text(out, "{\"key\":\"");
    srl_put_base64(out, srl_buf_span(&writer->key));
    srl_buf_put_text(out, "\",\"Cell\":[");
}

static bool has_cells(const srl_buf *out)
{
    return !out->failed && out->data[out->size - 1] != '[';
}

static srload_status put_cell(srl_hbase_writer *writer, srl_span name, const srl_field *field,
                              srl_json_token value, srl_buf *out, srload_error **err)
{
    const char *family = srl_hbase_family_of(writer->store, name, field);
    if (family == NULL) {
        return field != NULL && field->is_key
                   ? SRLOAD_OK
                   : srl_refuse(err, "bad_rows", "it has no column family; set the option family");
    }
    srl_buf *bytes = &writer->bytes;
    bytes->size = 0;
    srl_buf_put_text(bytes, family);
    srl_buf_put_char(bytes, ':');
    srl_buf_put_span(bytes, name);
    srl_buf_put_text(out, has_cells(out) ? ",{\"column\":\"" : "{\"column\":\"");
    srl_put_base64(out, srl_buf_span(bytes));

    char timestamp[SRL_DIGITS_MAX];
    srl_buf_put_text(out, "\",\"timestamp\":");
    srl_buf_put(out, timestamp, (size_t)(srl_write_int(timestamp, writer->timestamp) - timestamp));

    bytes->size = 0;
    if (value.kind != SRL_JSON_NULL) {
        SRL_TRY(srl_hbase_put_value(writer, field, value, bytes, err));
    }
    srl_buf_put_text(out, ",\"$\":\"");
    srl_put_base64(out, srl_buf_span(bytes));
    srl_buf_put_text(out, "\"}");
    return bytes->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

static srload_status take_value(srl_hbase_writer *writer, const srl_row_ref *row, srl_span name,
                                srl_json_token value, srl_buf *out, srload_error **err)
{
    if (value.kind == SRL_JSON_NULL && writer->store->null_mode == SRL_NULL_SKIP) {
        return SRLOAD_OK;
    }
    const srl_field *field = srl_hbase_field(writer->load->base.layout, name);
    name = field != NULL ? field->name : name;
    srl_keymap_value *giver = srl_keymap_add(&writer->columns, name);
    if (giver == NULL) {
        return srl_fail_nomem(err);
    }
    srload_status status = SRLOAD_OK;
    if (giver->index == 0) {
        giver->index = 1 + (size_t)row->index;
        status = put_cell(writer, name, field, value, out, err);
    } else if (giver->index == 1 + (size_t)row->index && value.text.size > 0) {
        status = srl_refuse(err, "duplicate_field", "the object has two fields for it");
    }
    if (status != SRLOAD_OK) {
        srl_error_blame(err, field != NULL ? name.data : srl_excerpt_of(name).text);
    }
    return status;
}

static srload_status take_members(srl_hbase_writer *writer, const srl_row_ref *row, srl_buf *out,
                                  srload_error **err)
{
    const srl_layout *layout = writer->load->base.layout;
    srl_json_reader reader = srl_json_read_row(srl_row_text(row));
    for (srl_json_token key, value; srl_json_next(&reader, &key, &value);) {
        writer->name.size = 0;
        srl_span name = srl_json_string(&key, &writer->name);
        if (writer->name.failed) {
            return srl_fail_nomem(err);
        }
        if (srl_hbase_field(layout, name) == NULL && !srl_layout_passes(layout, name)) {
            return srl_refuse(err, "bad_rows", "the field \"%s\" has no column",
                              srl_excerpt_of(name).text);
        }
        SRL_TRY(take_value(writer, row, name, value, out, err));
    }
    return srl_json_finish(&reader, err);
}

srload_status srl_hbase_put_cells(srl_hbase_writer *writer, const srl_row_ref *row, srl_buf *out,
                                  srload_error **err)
{
    static const srl_json_token absent = {.kind = SRL_JSON_NULL, .text = {"", 0}};
    const srl_layout *layout = writer->load->base.layout;
    SRL_TRY(take_members(writer, row, out, err));
    for (size_t i = 0; i < layout->count; i++) {
        SRL_TRY(take_value(writer, row, layout->fields[i].name, absent, out, err));
    }
    return SRLOAD_OK;
}

srload_status srl_hbase_end_row(srl_buf *out, srload_error **err)
{
    bool is_whole = has_cells(out);
    srl_buf_put_text(out, "]}");
    return out->failed ? srl_fail_nomem(err)
           : is_whole  ? SRLOAD_OK
                       : srl_refuse(err, "bad_rows",
                                    "HBase has no row without a cell; set null_mode=empty, or give "
                                     "a key a cell too by family.NAME");
}
