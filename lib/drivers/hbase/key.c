#include "drivers/hbase/key.h"

#include "base/text/text.h"
#include "drivers/common/delimited.h"
#include "drivers/hbase/value.h"

enum {
    WHOLE_SECONDS_BYTES = sizeof "2024-07-01 12:00:00" - 1
};

/* Neither "true" nor "false" begins or ends the other, so a BOOLEAN is as good as of one width. */
static bool shows_own_bounds(const srl_type *type)
{
    return type->kind == SRL_DATE || type->kind == SRL_BOOLEAN;
}

/* Returns the size that a part must have where there is no delimiter, or 0 if it has none. */
static size_t width_of(const srl_type *type)
{
    return type->kind == SRL_CHAR       ? type->length
           : type->kind == SRL_DATETIME ? WHOLE_SECONDS_BYTES
                                        : 0;
}

static bool has_one_width(const srl_layout *layout, const char *name)
{
    size_t field;
    return srl_index_find(&layout->index, srl_span_of(name), &field) &&
           (shows_own_bounds(layout->fields[field].type) ||
            width_of(layout->fields[field].type) > 0);
}

size_t srl_hbase_free_key(const srl_hbase *store, const srl_layout *layout)
{
    size_t last = store->keys.count - 1;
    for (size_t i = 0; store->target.key_delimiter == NULL && i < last; i++) {
        if (!has_one_width(layout, store->keys.items[i])) {
            return i;
        }
    }
    return last;
}

static srload_status check_key(const srl_hbase *store, const srl_layout *layout, size_t place,
                               srload_error **err)
{
    const char *name = store->keys.items[place];
    size_t field;
    if (!srl_index_find(&layout->index, srl_span_of(name), &field)) {
        return srl_bad_option(err, "the row key needs `%s`, which is none of the sink's columns",
                              name);
    }
    const srl_type *type = layout->fields[field].type;
    srl_type_kind kind = type->kind;
    if (kind == SRL_FLOAT || kind == SRL_DOUBLE || kind >= SRL_JSON) {
        return srl_bad_option(err, "primary_key: `%s` is %s, which has no one text for a row key",
                              name, srl_type_kind_name(kind));
    }
    size_t free_key = srl_hbase_free_key(store, layout);
    if (place != free_key && store->target.key_delimiter == NULL && !has_one_width(layout, name)) {
        return srl_bad_option(err,
                              "nothing parts `%s` from `%s` in the row key, so 1 and 23 would "
                              "overwrite 12 and 3; set key_delimiter, or declare one CHAR(n)",
                              store->keys.items[free_key], name);
    }
    return SRLOAD_OK;
}

srload_status srl_hbase_check_keys(const srl_hbase *store, const srl_layout *layout,
                                   srload_error **err)
{
    for (size_t i = 0; i < store->keys.count; i++) {
        SRL_TRY(check_key(store, layout, i, err));
    }
    return SRLOAD_OK;
}

/* Refuses a part if the row key would not show where it ends. A DATE always has one width. */
static srload_status check_end(const char *delimiter, const srl_type *type, srl_span part,
                               srload_error **err)
{
    if (type->kind == SRL_DATE || (delimiter == NULL && shows_own_bounds(type))) {
        return SRLOAD_OK;
    }
    if (delimiter == NULL && type->kind == SRL_DATETIME && part.size != width_of(type)) {
        return srl_refuse(
            err, "not_representable",
            "without a key_delimiter it must have no fraction and no zone, or another "
            "row could get the same row key");
    }
    if (delimiter == NULL && (part.size != width_of(type) || part.size == 0)) {
        return srl_refuse(err, "not_representable",
                          "without a key_delimiter it must fill its CHAR(%zu), or another row "
                          "could get the same row key",
                          width_of(type));
    }
    if (delimiter != NULL && srl_clashes_with(part, srl_span_of(delimiter))) {
        return srl_refuse(err, "not_representable",
                          "it holds the key_delimiter, so another row could get the same row key; "
                          "choose another delimiter");
    }
    return SRLOAD_OK;
}

static bool is_integer(srl_span number)
{
    bool has_only_digits = true;
    for (size_t i = number.data[0] == '-'; i < number.size; i++) {
        has_only_digits &= srl_is_digit(number.data[i]);
    }
    return has_only_digits && !srl_span_is_nocase(number, "-0");
}

/* Only a value without a type can be JSON here, and equal values must have the same text. */
static srload_status check_value(const char *name, const srl_cell *cell, srload_error **err)
{
    const char *json = cell != NULL && cell->kind == SRL_CELL_JSON ? cell->text.data : "";
    if (cell == NULL || json[0] == '[' || json[0] == '{') {
        return srl_refuse(err, cell == NULL ? "not_null" : "wrong_type",
                          "its place depends on `%s`, which needs one plain value", name);
    }
    return (json[0] != '-' && !srl_is_digit(json[0])) || is_integer(cell->text)
               ? SRLOAD_OK
               : srl_refuse(err, "not_representable",
                            "its place depends on `%s`, where 1.0 would not find 1; give an "
                            "integer or text, or a type in the option schema",
                            name);
}

srload_status srl_hbase_add_to_key(const srl_hbase *store, size_t place, bool is_free,
                                   const srl_type *type, srl_cell *cell, srl_buf *key,
                                   srload_error **err)
{
    SRL_TRY(check_value(store->keys.items[place], cell, err));
    size_t start = key->size;
    srl_hbase_put_key_part(type, cell, key);
    if (key->failed) {
        return srl_fail_nomem(err);
    }
    if (!is_free) {
        const char *delimiter = store->target.key_delimiter;
        SRL_TRY(check_end(delimiter, type, (srl_span){key->data + start, key->size - start}, err));
        srl_buf_put_text(key, delimiter != NULL ? delimiter : "");
    }
    return SRLOAD_OK;
}

srload_status srl_hbase_check_key_size(const srl_buf *key, srload_error **err)
{
    return key->failed ? srl_fail_nomem(err)
           : key->size > 0 && key->size <= SRL_HBASE_KEY_MAX_BYTES
               ? SRLOAD_OK
               : srl_refuse(err, key->size > 0 ? "too_long" : "not_representable",
                            "a row key has 1 to %d bytes, not %zu", SRL_HBASE_KEY_MAX_BYTES,
                            key->size);
}
