#include "drivers/hbase/row_format.h"

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/text.h"
#include "drivers/hbase/key.h"
#include "drivers/hbase/stored_row.h"
#include "drivers/hbase/table.h"
#include "drivers/hbase/value.h"
#include "format/standard_json.h"
#include "value/json_value.h"

#define OPTION(member, type) SRL_OPTION(srl_hbase, member, type)

static const srl_option options[] = {
    {OPTION(family, TEXT),
     .help = "The column family of each column that is neither a key nor has one of its own."},
    {.key = SRL_FAMILY_PREFIX,
     .type = SRL_OPTION_FAMILY,
     .help = "The family of column NAME. A key that has one is stored as a cell too."},
    {OPTION(null_mode, CHOICE), .fallback = "skip", .choices = "skip|empty|delete",
     .help = "For a null or absent value: write no cell, so that an older value stays; write an "
             "empty one; or delete the older one. For change events, `skip` means `delete`."},
    {OPTION(encoding, CHOICE), .fallback = "utf8", .choices = "utf8|gbk",
     .help = "Of text in cells. Row keys and the names of columns are always UTF-8."},
};

const srl_option_table srl_hbase_option_table = {"HBase", options, SRL_COUNT(options)};

/* ---- Planning. The plan of a spool file only reads, and so has none of this. ---- */

typedef struct plan {
    size_t free_key;       /* See srl_hbase_free_key(). */
    size_t *key_fields;    /* These are the fields of the row key, in its order. */
    srl_buf columns;       /* It holds each field's srl_hbase_encoded_column(), end to end. */
    size_t *column_starts; /* It has an offset in `columns` for each field, and then their end. */
} plan;

/* The driver has read the options already. */
static srload_status open_format(srl_format *format, const srload_config *config,
                                 srload_error **err)
{
    (void)format, (void)config, (void)err;
    return SRLOAD_OK;
}

static size_t find_field(const srl_layout *layout, srl_span name)
{
    size_t field;
    return srl_index_find(&layout->index, name, &field) ? field : SRL_HBASE_NO_FIELD;
}

static void spell_column(const char *family, srl_span name, srl_buf *out)
{
    srl_buf_reset(out);
    srl_buf_put_text(out, family != NULL ? family : "");
    srl_buf_put_char(out, ':');
    srl_buf_put_span(out, name);
}

static srload_status plan_format(srl_format *format, srload_error **err)
{
    const srl_hbase *store = format->destination;
    const srl_layout *layout = format->layout;
    if (store == NULL) {
        return SRLOAD_OK;
    }
    plan *self = format->state = srl_alloc(1, sizeof *self);
    if (self == NULL || (self->key_fields = srl_alloc(store->keys.count, sizeof(size_t))) == NULL ||
        (self->column_starts = srl_alloc(layout->count + 1, sizeof(size_t))) == NULL) {
        return srl_fail_nomem(err);
    }
    for (size_t i = 0; i < store->keys.count; i++) {
        self->key_fields[i] = find_field(layout, srl_span_of(store->keys.items[i]));
    }
    self->free_key = srl_hbase_free_key(store, layout);
    srl_buf column = {0};
    for (size_t i = 0; i < layout->count; i++) {
        const srl_field *field = &layout->fields[i];
        const char *family = srl_hbase_family_of(store, field->name, field->is_key);
        if (family != NULL) {
            spell_column(family, field->name, &column);
            srl_put_base64(&self->columns, srl_buf_span(&column));
            self->columns.failed |= column.failed;
        }
        self->column_starts[i + 1] = self->columns.size;
    }
    srl_buf_free(&column);
    return self->columns.failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

static void close_format(srl_format *format)
{
    plan *self = format->state;
    if (self != NULL) {
        srl_free(self->key_fields);
        srl_free(self->column_starts);
        srl_buf_free(&self->columns);
        srl_free(self);
    }
}

srl_span srl_hbase_encoded_column(const srl_format *format, size_t field)
{
    const plan *self = format->state;
    const size_t *start = &self->column_starts[field];
    return (srl_span){srl_buf_span(&self->columns).data + start[0], start[1] - start[0]};
}

/* ---- Writing ---- */

/* The encoder's state is an srl_gbk, or NULL for UTF-8. */
static srload_status open_encoder(srl_encoder *encoder, srload_error **err)
{
    const srl_hbase *store = encoder->format->destination;
    if (store == NULL || store->encoding != SRL_ENCODING_GBK) {
        return SRLOAD_OK;
    }
    encoder->state = srl_alloc(1, sizeof(srl_gbk));
    return encoder->state != NULL ? srl_gbk_open(encoder->state, err) : srl_fail_nomem(err);
}

static void close_encoder(srl_encoder *encoder)
{
    srl_gbk_close(encoder->state);
    srl_free(encoder->state);
}

typedef struct row_writer {
    srl_encoder *encoder;
    const srl_hbase *store;
    const srl_layout *layout;
    const srl_input_row *row; /* It is NULL for a row that is given as JSON. */
    srl_span json;
    srl_hbase_kind kind;
    bool has_cell;
} row_writer;

/* A change event gives the whole row, so an older value must not outlast it. */
static srl_null_mode null_mode_of(const row_writer *self)
{
    srl_null_mode mode = (srl_null_mode)self->store->null_mode;
    return self->kind == SRL_HBASE_CHANGE && mode == SRL_NULL_SKIP ? SRL_NULL_DELETE : mode;
}

static srl_hbase_kind kind_of(bool is_delete, bool is_change)
{
    return is_delete ? SRL_HBASE_DELETE : is_change ? SRL_HBASE_CHANGE : SRL_HBASE_PUT;
}

/* This is one value of the row, which may belong to no field. */
typedef struct named_value {
    size_t field;
    srl_span name;
    const srl_type *type;
    srl_checked checked;
    srl_span json; /* It has no data until the value has been spelt as standard JSON. */
} named_value;

/* These index the encoder's spare buffers. */
enum {
    CELL_BUFFER,
    JSON_BUFFER,
    NAME_BUFFER,
};

static void name_value(const row_writer *self, size_t field, srl_span name, named_value *value)
{
    bool is_field = field != SRL_HBASE_NO_FIELD;
    value->field = field;
    value->name = is_field ? self->layout->fields[field].name : name;
    value->type = is_field ? self->layout->fields[field].type : &srl_any_type;
    value->checked.presence = SRL_LEFT_OUT;
    value->json = (srl_span){0};
}

/* Passes a status on, and names the value's column if it is a refusal. */
static srload_status blame(const named_value *value, srload_status status, srload_error **err)
{
    if (status != SRLOAD_OK) {
        srl_error_blame(err, value->field != SRL_HBASE_NO_FIELD ? value->name.data
                                                                : srl_excerpt_of(value->name).text);
    }
    return status;
}

static srload_status spell_json(const row_writer *self, named_value *value, srload_error **err)
{
    srl_buf *json = &self->encoder->spare[JSON_BUFFER];
    if (value->json.data != NULL) {
        return SRLOAD_OK;
    }
    srl_buf_reset(json);
    SRL_TRY(srl_put_standard_value(json, self->encoder->format, value->type, &value->checked, err));
    value->json = srl_buf_span(json);
    return json->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

static srload_status check_token(const row_writer *self, const srl_json_token *token,
                                 named_value *value, srload_error **err)
{
    if (token->kind == SRL_JSON_NULL) {
        return SRLOAD_OK;
    }
    value->checked.presence = SRL_HAS_CELL;
    return srl_json_cell(token, value->type, &self->layout->rules, &self->encoder->strings,
                         &value->checked.cell, err);
}

/* Checks a field, or else row->others[other]. A value without a type becomes text or JSON. */
static srload_status check_value(const row_writer *self, size_t other, named_value *value,
                                 srload_error **err)
{
    srl_checked *checked = &value->checked;
    SRL_TRY(value->field != SRL_HBASE_NO_FIELD
                ? srl_check_field(self->encoder, self->row, value->field, checked, err)
                : srl_check_other_field(self->encoder, self->row, other, checked, err));
    if (checked->presence != SRL_HAS_CELL || value->type->kind != SRL_ANY ||
        checked->cell.kind == SRL_CELL_TEXT) {
        return SRLOAD_OK;
    }
    SRL_TRY(spell_json(self, value, err));
    checked->cell.kind = SRL_CELL_JSON;
    checked->cell.text = value->json;
    return value->json.data[0] != '"'
               ? SRLOAD_OK
               : check_token(self, &(srl_json_token){SRL_JSON_STRING, true, value->json}, value,
                             err);
}

/*
 * In JSON, the first member with exactly the key's name counts, as it does for the order of rows.
 */
static srload_status check_key(const row_writer *self, named_value *value, srload_error **err)
{
    if (self->row != NULL) {
        return value->field != SRL_HBASE_NO_FIELD ? check_value(self, 0, value, err) : SRLOAD_OK;
    }
    srl_buf *scratch = &self->encoder->spare[NAME_BUFFER];
    srl_json_reader reader = srl_json_read_row(self->json);
    srl_buf_reset(scratch);
    for (srl_json_token name, token; srl_json_next(&reader, &name, &token);) {
        scratch->size = 0;
        if (srl_span_equals(srl_json_string(&name, scratch), value->name) && !scratch->failed) {
            return check_token(self, &token, value, err);
        }
    }
    return scratch->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

static srload_status put_head(const row_writer *self, srl_span raw, srload_error **err)
{
    const plan *fields = self->encoder->format->state;
    srl_buf *key = &self->encoder->spare[CELL_BUFFER];
    srl_buf_reset(key);
    for (size_t i = 0; i < self->store->keys.count; i++) {
        named_value value;
        name_value(self, fields->key_fields[i], srl_span_of(self->store->keys.items[i]), &value);
        SRL_TRY(blame(&value, check_key(self, &value, err), err));
        srl_cell *cell = value.checked.presence == SRL_HAS_CELL ? &value.checked.cell : NULL;
        SRL_TRY(blame(
            &value,
            srl_hbase_add_to_key(self->store, i, i == fields->free_key, value.type, cell, key, err),
            err));
    }
    SRL_TRY(srl_hbase_check_key_size(key, err));
    srl_hbase_store_head(&self->encoder->row, self->kind, srl_buf_span(key), raw);
    return SRLOAD_OK;
}

/* Gives the stored value a cell, unless it is a null to skip or delete, or a key without a family.
 */
static srload_status make_cell(row_writer *self, named_value *value, bool has_family,
                               srl_hbase_value *stored, srload_error **err)
{
    bool is_null = value->checked.presence != SRL_HAS_CELL;
    if (self->kind == SRL_HBASE_DELETE) {
        return SRLOAD_OK;
    }
    if (is_null && null_mode_of(self) != SRL_NULL_EMPTY) {
        stored->flags =
            has_family && null_mode_of(self) == SRL_NULL_DELETE ? SRL_HBASE_DELETES_CELL : 0;
        return SRLOAD_OK;
    }
    if (!has_family) {
        return value->field != SRL_HBASE_NO_FIELD && self->layout->fields[value->field].is_key
                   ? SRLOAD_OK
                   : srl_refuse(err, "unknown_field",
                                "it has no column family; set the option family");
    }
    srl_buf *bytes = &self->encoder->spare[CELL_BUFFER];
    srl_cell *cell = &value->checked.cell;
    bool reads_back = false;
    srl_buf_reset(bytes);
    if (!is_null) {
        SRL_TRY(
            srl_hbase_put_value(value->type, cell, self->encoder->state, bytes, &reads_back, err));
    }
    stored->cell = srl_buf_span(bytes);
    stored->flags = SRL_HBASE_HAS_CELL;

    /* A value without a type may have been spelt otherwise than its text would be. */
    if (reads_back && (cell->kind == SRL_CELL_JSON || value->json.data == NULL)) {
        stored->flags |=
            cell->kind == SRL_CELL_JSON ? SRL_HBASE_CELL_IS_JSON : SRL_HBASE_CELL_READS_BACK;
    }
    self->has_cell = true;
    return SRLOAD_OK;
}

static srload_status put_value(row_writer *self, named_value *value, srload_error **err)
{
    srl_encoder *encoder = self->encoder;
    srl_hbase_value stored = {.field = value->field};
    bool is_field = value->field != SRL_HBASE_NO_FIELD;
    const char *family = is_field ? NULL : srl_hbase_family_of(self->store, value->name, false);
    bool has_family = is_field ? srl_hbase_encoded_column(encoder->format, value->field).size > 0
                               : family != NULL;
    SRL_TRY(make_cell(self, value, has_family, &stored, err));
    if (self->row != NULL && value->checked.presence != SRL_LEFT_OUT &&
        (stored.flags & SRL_HBASE_IN_JSON) == 0) {
        SRL_TRY(spell_json(self, value, err));
        stored.json = value->json;
        stored.flags |= SRL_HBASE_HAS_JSON;
    }
    if (!is_field) {
        spell_column(family, value->name, &encoder->spare[NAME_BUFFER]);
        stored.column = srl_buf_span(&encoder->spare[NAME_BUFFER]);
        encoder->row.failed |= encoder->spare[NAME_BUFFER].failed;
    }
    if (stored.flags != 0) {
        srl_hbase_store_value(&encoder->row, &stored);
    }
    return encoder->row.size <= encoder->format->row_max_bytes
               ? SRLOAD_OK
               : srl_refuse_large_row(encoder->format, err);
}

static srload_status check_has_cell(const row_writer *self, srload_error **err)
{
    return self->has_cell || self->kind == SRL_HBASE_DELETE
               ? SRLOAD_OK
               : srl_refuse(err, "not_representable",
                            "HBase has no row without a cell; set null_mode=empty, or give a key a "
                            "cell too by family.NAME");
}

/* Notes a name in the encoder's seen_keys, and refuses it if it is there already. */
static srload_status check_is_first(const row_writer *self, const named_value *value,
                                    srload_error **err)
{
    srl_keymap *seen = &self->encoder->seen_keys;
    size_t count = seen->count;
    if (srl_keymap_add(seen, value->name) == NULL) {
        return srl_fail_nomem(err);
    }
    return seen->count > count
               ? SRLOAD_OK
               : srl_refuse(err, "duplicate_field", "the object has two fields for it");
}

/* This runs before the values are checked, because that needs seen_keys for nested values. */
static srload_status check_other_names(const row_writer *self, srload_error **err)
{
    srload_status status = SRLOAD_OK;
    for (size_t i = 0; i < self->row->other_count && status == SRLOAD_OK; i++) {
        const srl_other_field *other = &self->row->others[i];
        named_value value;
        name_value(self, SRL_HBASE_NO_FIELD, other->name, &value);
        if (other->value.kind != SRLOAD_KIND_ABSENT &&
            (other->value.kind != SRLOAD_KIND_NULL || null_mode_of(self) != SRL_NULL_SKIP)) {
            status = blame(&value, check_is_first(self, &value, err), err);
        }
    }
    srl_keymap_clear(&self->encoder->seen_keys);
    return status;
}

static srload_status write_row(srl_encoder *encoder, const srl_input_row *row, srload_error **err)
{
    const srl_layout *layout = encoder->format->layout;
    row_writer self = {encoder, encoder->format->destination, layout, row,
                       .kind = kind_of(row->is_delete, encoder->is_change)};
    SRL_TRY(check_other_names(&self, err));
    SRL_TRY(put_head(&self, srl_span_of(""), err));
    named_value value;
    for (size_t i = 0; i < layout->count; i++) {
        name_value(&self, i, srl_span_of(""), &value);
        SRL_TRY(blame(&value, check_value(&self, 0, &value, err), err));
        SRL_TRY(blame(&value, put_value(&self, &value, err), err));
    }
    for (size_t i = 0; i < row->other_count; i++) {
        name_value(&self, SRL_HBASE_NO_FIELD, row->others[i].name, &value);
        SRL_TRY(blame(&value, check_value(&self, i, &value, err), err));
        if (value.checked.presence != SRL_LEFT_OUT) {
            SRL_TRY(blame(&value, put_value(&self, &value, err), err));
        }
    }
    return check_has_cell(&self, err);
}

static srload_status put_member(row_writer *self, srl_span name, const srl_json_token *token,
                                srload_error **err)
{
    named_value value;
    name_value(self, find_field(self->layout, name), name, &value);
    if (value.field == SRL_HBASE_NO_FIELD && !srl_layout_passes(self->layout, name)) {
        return srl_refuse(err, "unknown_field", "the field \"%s\" has no column",
                          srl_excerpt_of(name).text);
    }
    if (token->kind == SRL_JSON_NULL && null_mode_of(self) == SRL_NULL_SKIP) {
        return SRLOAD_OK;
    }
    SRL_TRY(blame(&value, check_is_first(self, &value, err), err));
    SRL_TRY(blame(&value, check_token(self, token, &value, err), err));
    return blame(&value, put_value(self, &value, err), err);
}

/* Writes the object's members, and then the fields that it lacks. */
static srload_status put_members(row_writer *self, srload_error **err)
{
    srl_buf *scratch = &self->encoder->nested;
    srl_json_reader reader = srl_json_read_row(self->json);
    for (srl_json_token key, token; srl_json_next(&reader, &key, &token);) {
        srl_buf_reset(scratch);
        srl_span name = srl_json_string(&key, scratch);
        SRL_TRY(scratch->failed ? srl_fail_nomem(err) : put_member(self, name, &token, err));
    }
    SRL_TRY(srl_json_finish(&reader, err));
    for (size_t i = 0; null_mode_of(self) != SRL_NULL_SKIP && i < self->layout->count; i++) {
        named_value value;
        name_value(self, i, srl_span_of(""), &value);
        if (srl_keymap_find(&self->encoder->seen_keys, value.name) == NULL) {
            SRL_TRY(blame(&value, put_value(self, &value, err), err));
        }
    }
    return check_has_cell(self, err);
}

static srload_status write_json(srl_encoder *encoder, srl_span json, srl_span raw,
                                srload_error **err)
{
    const srl_layout *layout = encoder->format->layout;
    bool is_delete =
        layout->options.enable_upsert_delete && srl_json_find(json, SRL_OP_NAME).text.size > 0;
    row_writer self = {encoder, encoder->format->destination, layout, .json = json,
                       .kind = kind_of(is_delete, encoder->is_change && raw.size == 0)};
    SRL_TRY(put_head(&self, raw, err));
    srload_status status = is_delete ? SRLOAD_OK : put_members(&self, err);
    srl_keymap_clear(&encoder->seen_keys);
    return status;
}

srload_status srl_hbase_convert_json(srl_encoder *encoder, srl_span json, srload_error **err)
{
    return write_json(encoder, json, srl_span_of(""), err);
}

static srload_status take_raw(srl_encoder *encoder, srl_span row, srload_error **err)
{
    SRL_TRY(srl_check_standard_raw_row(encoder, row, err));
    return write_json(encoder, row, row, err);
}

/* ---- Reading ---- */

static void put_json_member(const srl_layout *layout, const srl_hbase_value *value, srl_buf *out)
{
    const srl_field *field = value->field < layout->count ? &layout->fields[value->field] : NULL;
    const char *colon = memchr(value->column.data, ':', value->column.size);
    size_t start = colon != NULL ? (size_t)(colon + 1 - value->column.data) : 0;
    srl_json_put_string(
        out, field != NULL ? field->name
                           : (srl_span){value->column.data + start, value->column.size - start});
    srl_buf_put_char(out, ':');
    if ((value->flags & SRL_HBASE_CELL_READS_BACK) != 0) {
        srl_hbase_put_json(field != NULL ? field->type : &srl_any_type, value->cell, out);
    } else {
        srl_buf_put_span(out, (value->flags & SRL_HBASE_HAS_JSON) != 0 ? value->json : value->cell);
    }
}

static void read_json(srl_decoder *decoder, srl_span stored, srl_buf *out)
{
    const srl_layout *layout = decoder->format->layout;
    srl_hbase_row row = srl_hbase_split_row(stored);
    if (row.raw.size > 0) {
        srl_buf_put_span(out, row.raw);
        return;
    }
    const char *comma = "";
    srl_buf_put_char(out, '{');
    for (srl_hbase_value value; srl_hbase_take_value(&row.values, layout->count, &value);) {
        if ((value.flags & SRL_HBASE_IN_JSON) != 0) {
            srl_buf_put_text(out, comma);
            put_json_member(layout, &value, out);
            comma = ",";
        }
    }
    srl_buf_put_text(out, row.kind == SRL_HBASE_DELETE ? ",\"" SRL_OP_NAME "\":1}" : "}");
}

const srl_row_format srl_hbase_row_format = {
    .name = "hbase_cells",
    .dialect = &srl_standard_dialect,
    .option_tables = (const srl_option_table *const[]){&srl_hbase_option_table, NULL},
    .converts_raw_rows = true,
    .open = open_format,
    .plan = plan_format,
    .close = close_format,
    .open_encoder = open_encoder,
    .close_encoder = close_encoder,
    .write_row = write_row,
    .write_delete = write_row,
    .take_raw = take_raw,
    .read_json = read_json,
};
