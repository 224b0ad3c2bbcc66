#include "input/cdc/document.h"

#include "base/alloc.h"
#include "input/cdc/bson_value.h"
#include "input/cdc/extended_json.h"

static srload_status put_value(srl_cdc_document *document, const srl_layout *layout, size_t index,
                               const srl_json_token *value, srload_error **err)
{
    const srl_field *field = &layout->fields[index];
    srload_status status = srl_extended_json_rewrite(value, field->type, &document->plain,
                                                     &document->encodings[index], err);
    if (status != SRLOAD_OK) {
        srl_error_blame(err, field->name.data);
    }
    return status;
}

srload_status srl_cdc_document_rewrite(srl_cdc_document *document, const srl_layout *layout,
                                       bool needs_only_keys, srload_error **err)
{
    if (document->encodings == NULL) {
        document->encodings = srl_alloc(layout->count, sizeof *document->encodings);
    }
    if (document->encodings == NULL || document->extended.failed) {
        return srl_fail_nomem(err);
    }
    srl_json_reader reader = srl_bson_reader(srl_buf_span(&document->extended));
    if (!srl_json_enter(&reader, '{')) {
        return srl_refuse(err, "bad_event", "its MongoDB document is not a JSON object");
    }
    srl_buf *out = &document->plain;
    srl_buf_reset(out);
    srl_buf_put_char(out, '{');
    for (srl_json_token key, value; srl_json_next(&reader, &key, &value);) {
        srl_buf_put_text(out, out->size > 1 ? "," : "");
        srl_buf_put_span(out, key.text);
        srl_buf_put_char(out, ':');
        srl_buf_reset(&document->name);
        size_t index;
        if (srl_index_find(&layout->index, srl_json_string(&key, &document->name), &index) &&
            (layout->fields[index].is_key || !needs_only_keys)) {
            SRL_TRY(put_value(document, layout, index, &value, err));
        } else {
            srl_buf_put_text(out, "null");
        }
        out->failed |= document->name.failed;
    }
    srl_buf_put_char(out, '}');
    return out->failed ? srl_fail_nomem(err) : srl_json_finish(&reader, err);
}

size_t srl_cdc_document_bytes(const srl_cdc_document *document)
{
    return document->extended.capacity + document->plain.capacity + document->name.capacity;
}

void srl_cdc_document_free(srl_cdc_document *document)
{
    srl_buf_free(&document->extended);
    srl_buf_free(&document->plain);
    srl_buf_free(&document->name);
    srl_free(document->encodings);
}
