/* Joins a row's keys into its row key, so that no other values give the same. */
#include "drivers/common/delimited.h"
#include "drivers/hbase/hbase.h"

static srl_type_kind kind_of(const srl_field *field)
{
    return field != NULL ? field->type->kind : SRL_ANY;
}

/* The size to which a part is held where no delimiter follows it, or 0. */
static size_t width_of(const srl_field *field)
{
    return kind_of(field) == SRL_CHAR ? field->type->length : 0;
}

static srload_status check_key(const srl_hbase *store, const srl_field *field, size_t place,
                               srload_error **err)
{
    const char *name = store->keys.items[place];
    srl_type_kind kind = kind_of(field);
    if (field == NULL) {
        return srl_bad_option(err, "the row key needs `%s`, which is none of the sink's columns",
                              name);
    }
    if (kind == SRL_FLOAT || kind == SRL_DOUBLE || kind >= SRL_JSON) {
        return srl_bad_option(err, "primary_key: `%s` is %s, which has no one text for a row key",
                              name, srl_type_kind_name(kind));
    }
    bool is_last = place + 1 == store->keys.count;
    if (!is_last && store->target.key_delimiter == NULL && kind != SRL_DATE &&
        width_of(field) == 0) {
        return srl_bad_option(err,
                              "nothing marks the end of `%s` in the row key, so 1 and 23 would "
                              "overwrite 12 and 3; set key_delimiter, or declare it CHAR(n)",
                              name);
    }
    return SRLOAD_OK;
}

srload_status srl_hbase_check_keys(const srl_hbase *store, const srl_layout *layout,
                                   srload_error **err)
{
    for (size_t i = 0; i < store->keys.count; i++) {
        const srl_field *field = srl_hbase_field(layout, srl_span_of(store->keys.items[i]));
        SRL_TRY(check_key(store, field, i, err));
    }
    return SRLOAD_OK;
}

/* It must be plain where this part ends and the next begins. */
static srload_status check_end(const char *delimiter, const srl_field *field, srl_span part,
                               srload_error **err)
{
    if (kind_of(field) == SRL_DATE) {
        return SRLOAD_OK;
    }
    if (delimiter == NULL && (part.size != width_of(field) || part.size == 0)) {
        return srl_refuse(err, "bad_rows",
                          "without a key_delimiter it must fill its CHAR(%zu), or another row "
                          "could get the same row key",
                          width_of(field));
    }
    if (delimiter != NULL && srl_clashes_with(part, srl_span_of(delimiter))) {
        return srl_refuse(err, "bad_rows",
                          "it holds the key_delimiter, so another row could get the same row key; "
                          "choose another delimiter");
    }
    return SRLOAD_OK;
}

static srload_status add_part(srl_hbase_writer *writer, const srl_row_ref *row, size_t place,
                              srload_error **err)
{
    const srl_hbase *store = writer->store;
    const char *name = store->keys.items[place];
    const srl_field *field = srl_hbase_field(writer->load->base.layout, srl_span_of(name));
    srl_json_token value;
    SRL_TRY(srl_row_key_value(&writer->load->base, row, name, &value, err));
    srl_buf *part = &writer->bytes;
    part->size = 0;
    SRL_TRY(srl_hbase_put_key_part(writer, field, value, part, err));
    srl_buf_put_span(&writer->key, srl_buf_span(part));
    if (place + 1 < store->keys.count) {
        const char *delimiter = store->target.key_delimiter;
        SRL_TRY(check_end(delimiter, field, srl_buf_span(part), err));
        srl_buf_put_text(&writer->key, delimiter != NULL ? delimiter : "");
    }
    return SRLOAD_OK;
}

srload_status srl_hbase_join_key(srl_hbase_writer *writer, const srl_row_ref *row,
                                 srload_error **err)
{
    const srl_names *keys = &writer->store->keys;
    srl_buf *key = &writer->key;
    key->size = 0;
    for (size_t i = 0; i < keys->count; i++) {
        srload_status status = add_part(writer, row, i, err);
        if (status != SRLOAD_OK) {
            srl_error_blame(err, keys->items[i]);
            return status;
        }
    }
    return key->failed ? srl_fail_nomem(err)
           : key->size > 0 && key->size <= SRL_HBASE_KEY_MAX_BYTES
               ? SRLOAD_OK
               : srl_refuse(err, "bad_rows", "a row key has 1 to %d bytes, not %zu",
                            SRL_HBASE_KEY_MAX_BYTES, key->size);
}
