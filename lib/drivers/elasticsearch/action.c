#include "drivers/elasticsearch/action.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/delimited.h"

enum {
    INDEX_MAX_BYTES = 255,
    ID_MAX_BYTES = 512, /* A longer _id would fail its whole request. */
};

#define INDEX_RULE                                                                                 \
    "an index's name has up to 255 bytes, no capitals, none of \\/*?\"<>|,#: or space, and does "  \
    "not start with _, - or +"

static bool is_index_name(srl_span name)
{
    bool is_valid = name.size > 0 && name.size <= INDEX_MAX_BYTES && srl_span_is_one_line(name) &&
                    strchr("_-+", name.data[0]) == NULL && !srl_span_is_nocase(name, ".") &&
                    !srl_span_is_nocase(name, "..");
    for (size_t i = 0; is_valid && i < name.size; i++) {
        is_valid = strchr("\\/*?\"<>|,#: ", name.data[i]) == NULL &&
                   srl_lower(name.data[i]) == name.data[i];
    }
    return is_valid;
}

srload_status srl_elasticsearch_read_index(srl_elasticsearch *store, srload_error **err)
{
    srl_buf sample = {0};
    srload_status status =
        srl_template_init(&store->index, srl_span_of(store->target.table), &sample, err);
    if (status == SRLOAD_OK && (!is_index_name(srl_buf_span(&sample)) ||
                                memmem(sample.data, sample.size, "${", 2) != NULL)) {
        status = srl_bad_option(err, "table: " INDEX_RULE "; and each ${ needs its }");
    }
    srl_buf_free(&sample);
    return status;
}

srload_status srl_elasticsearch_name_index(const srl_bulk *bulk, const srl_row_ref *row,
                                           srl_span *name, srload_error **err)
{
    if (bulk->store->index.fields.count == 0) {
        *name = bulk->store->index.text;
        return SRLOAD_OK;
    }
    bulk->name->size = 0;
    SRL_TRY(srl_template_put(&bulk->store->index, &bulk->load->base, row, bulk->name, err));
    for (size_t i = 0; i < bulk->name->size; i++) {
        bulk->name->data[i] = srl_lower(bulk->name->data[i]);
    }
    *name = srl_buf_span(bulk->name);
    return is_index_name(*name)
               ? SRLOAD_OK
               : srl_refuse(err, "bad_rows", "\"%s\": " INDEX_RULE, srl_excerpt_of(*name).text);
}

static srload_status join_keys(const srl_bulk *bulk, const srl_row_ref *row, srload_error **err)
{
    const srl_elasticsearch *store = bulk->store;
    for (size_t i = 0; i < store->keys.count; i++) {
        bulk->text->size = 0;
        SRL_TRY(
            srl_row_put_key_value(&bulk->load->base, row, store->keys.items[i], bulk->text, err));
        srl_span text = srl_buf_span(bulk->text);
        bool is_last = i + 1 == store->keys.count;
        if (!is_last && srl_clashes_with(text, srl_span_of(store->target.key_delimiter))) {
            return srl_refuse(err, "bad_rows",
                              "`%s` holds the key_delimiter, so another row could get the same "
                              "_id; choose another delimiter",
                              store->keys.items[i]);
        }
        srl_buf_put_span(bulk->name, text);
        srl_buf_put_text(bulk->name, is_last ? "" : store->target.key_delimiter);
    }
    return SRLOAD_OK;
}

static srload_status name_document(const srl_bulk *bulk, const srl_row_ref *row, srload_error **err)
{
    srl_buf *id = bulk->name;
    id->size = 0;
    SRL_TRY(join_keys(bulk, row, err));
    if (bulk->store->keys.count == 0) {
        char number[SRL_DIGITS_MAX];
        srl_buf_put_text(id, bulk->load->base.label);
        srl_buf_put_char(id, '-');
        srl_buf_put(id, number, (size_t)(srl_write_uint(number, row->index) - number));
    }
    return id->failed ? srl_fail_nomem(err)
           : id->size > 0 && id->size <= ID_MAX_BYTES
               ? SRLOAD_OK
               : srl_refuse(err, "bad_rows", "an _id has 1 to %d bytes, not %zu", ID_MAX_BYTES,
                            id->size);
}

srload_status srl_elasticsearch_put_action(const srl_bulk *bulk, const srl_row_ref *row,
                                           bool is_delete, srl_buf *out, srload_error **err)
{
    const srl_elasticsearch *store = bulk->store;
    bool has_keys = store->keys.count > 0;
    bool is_partial = bulk->load->base.layout->options.partial_update;
    srl_buf_put_text(out, is_delete    ? "{\"delete\":{"
                          : is_partial ? "{\"update\":{\"retry_on_conflict\":3,"
                          : has_keys   ? "{\"index\":{"
                                       : "{\"create\":{");
    if (store->index.fields.count > 0) {
        srl_span name;
        SRL_TRY(srl_elasticsearch_name_index(bulk, row, &name, err));
        srl_buf_put_text(out, "\"_index\":");
        srl_json_put_string(out, name);
        srl_buf_put_char(out, ',');
    }
    if (store->index_type != NULL) {
        srl_buf_put_text(out, "\"_type\":");
        srl_json_put_string(out, srl_span_of(store->index_type));
        srl_buf_put_char(out, ',');
    }
    if (has_keys && !is_partial) {
        /* The version keeps a delayed request from undoing a later one. */
        srl_buf_printf(out, "\"version_type\":\"external_gte\",\"version\":%" PRId64 ",",
                       bulk->version);
    }
    SRL_TRY(name_document(bulk, row, err));
    srl_buf_put_text(out, "\"_id\":");
    srl_json_put_string(out, srl_buf_span(bulk->name));
    srl_buf_put_text(out, "}}\n");
    return out->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}
