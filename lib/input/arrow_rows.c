#include "input/arrow_rows.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "input/arrow_json.h"
#include "input/json_row.h"
#include "input/op.h"
#include "value/check.h"

enum {
    CHUNK_VALUES = 2048,
    CHUNK_TEXT_BYTES = 1 << 20,
    IN_TEXT = 0x100, /* It is added to a value's kind while the value has an offset into `text`. */
};

static srload_status find_field(srl_arrow_rows *rows, srl_span name, size_t *index,
                                srload_error **err)
{
    const srl_layout *layout = rows->layout;
    if (srl_index_find(&layout->index, name, index)) {
        return SRLOAD_OK;
    }
    if (srl_span_is_nocase(name, SRL_OP_NAME)) {
        *index = layout->count;
        return srl_op_check_allowed(layout, rows->ops != NULL, err);
    }
    if (!layout->options.ignore_unknown_fields) {
        return srl_refuse_unknown_field(layout, name, err);
    }
    *index = SIZE_MAX;
    srl_buf_put(&rows->dropped, &name, sizeof name);
    return rows->dropped.failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

static srl_span name_of(const struct ArrowSchema *schema)
{
    return srl_span_of(schema->name != NULL ? schema->name : "");
}

/* This trusts nothing in the schema, because a dropped column's schema has not been checked. */
static const struct ArrowSchema *child_of(const struct ArrowSchema *schema, const char *formats,
                                          int64_t index)
{
    const char *format = schema->format;
    bool is_wanted = format != NULL && format[0] == '+' && format[1] != '\0' &&
                     strchr(formats, format[1]) != NULL;
    return is_wanted && index < schema->n_children && schema->children != NULL
               ? schema->children[index]
               : NULL;
}

static srload_status check_outline(const srl_arrow_rows *rows, const struct ArrowSchema *schema,
                                   srload_error **err)
{
    srl_outline outline = {.layout = rows->layout};
    for (size_t i = 0; i < rows->batch.child_count; i++) {
        const struct ArrowSchema *column = schema->children[i];
        const struct ArrowSchema *item = child_of(column, "lLvw", 0);
        const struct ArrowSchema *field;
        srl_member_content content = {.is_object = child_of(column, "m", 0) != NULL};
        for (int64_t j = 0; (field = child_of(item != NULL ? item : column, "s", j)) != NULL; j++) {
            content.is_object = true;
            srl_member_content_add(&content, rows->layout, name_of(column), name_of(field));
        }
        srl_outline_add(&outline, name_of(column), content);
    }
    return srl_outline_check(&outline, err);
}

static srload_status match_columns(srl_arrow_rows *rows, const struct ArrowSchema *schema,
                                   srload_error **err)
{
    for (size_t i = 0; i < rows->batch.child_count; i++) {
        const struct ArrowSchema *child = schema->children[i];
        const char *name = child->name != NULL ? child->name : "";
        size_t *index = &rows->field_indexes[i];
        SRL_TRY(find_field(rows, srl_span_of(name), index, err));
        if (*index == SIZE_MAX) {
            continue;
        }
        srload_status status =
            rows->columns[*index] != NULL
                ? srl_refuse(err, "duplicate_field", "the batch has two columns for it")
                : srl_arrow_column_init(&rows->batch.children[i], child,
                                        rows->batch.array->children[i], err);
        if (status != SRLOAD_OK) {
            srl_error_blame(err, name);
            return status;
        }
        rows->columns[*index] = &rows->batch.children[i];
        if (*index < rows->layout->count) {
            rows->values[*index] = srload_null();
        } else {
            rows->ops = rows->columns[*index];
        }
    }
    return SRLOAD_OK;
}

srload_status srl_arrow_rows_init(srl_arrow_rows *rows, const struct ArrowSchema *schema,
                                  const struct ArrowArray *array, srload_error **err)
{
    size_t count = rows->layout->count;
    SRL_TRY(srl_arrow_batch_init(&rows->batch, schema, array, err));
    if (array->length == 0) {
        return SRLOAD_OK; /* An empty batch has no row to refuse, whatever its columns. */
    }
    SRL_TRY(check_outline(rows, schema, err));
    rows->chunk_max = SRL_MIN(SRL_ARROW_CHUNK_ROWS, CHUNK_VALUES / count + 1);
    rows->field_indexes = srl_alloc(rows->batch.child_count, sizeof *rows->field_indexes);
    rows->values = srl_alloc(rows->chunk_max * count, sizeof *rows->values);
    rows->columns = srl_alloc(count + 1, sizeof(srl_arrow_column *));
    if (rows->field_indexes == NULL || rows->values == NULL || rows->columns == NULL) {
        return srl_fail_nomem(err);
    }
    for (size_t i = 0; i < rows->chunk_max * count; i++) {
        rows->values[i] = srload_absent();
    }
    return match_columns(rows, schema, err);
}

void srl_arrow_rows_free(srl_arrow_rows *rows)
{
    srl_arrow_column_free(&rows->batch);
    srl_free(rows->field_indexes);
    srl_free(rows->columns);
    srl_free(rows->values);
    srl_buf_free(&rows->dropped);
    srl_buf_free(&rows->text);
}

static srload_status read_value(srl_arrow_rows *rows, const srl_arrow_column *column, int64_t slot,
                                const srl_type *type, srload_value *value, srload_error **err)
{
    size_t start = rows->text.size;
    SRL_TRY(srl_arrow_look_up(&column, &slot, err));
    if (column->kind < SRL_ARROW_LIST || srl_arrow_is_null(column, slot)) {
        srl_arrow_digits digits;
        SRL_TRY(srl_arrow_scalar(column, slot, &digits, value, err));
        if (!srl_value_has_span(value) || value->as.ptr != digits.text) {
            return SRLOAD_OK;
        }
        if (column->kind == SRL_ARROW_TIME) {
            return srl_arrow_round_nanoseconds(&rows->layout->rules, value, err);
        }
        srl_buf_put(&rows->text, digits.text, value->size);
    } else {
        srl_arrow_writer writer = {&rows->text, start + rows->row_max_bytes, &rows->layout->rules};
        SRL_TRY(srl_arrow_put_json(&writer, column, slot, type, err));
        *value = srload_json(NULL, rows->text.size - start);
    }
    value->kind += IN_TEXT;
    value->as.u64 = start;
    return rows->text.failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

/* It says where one column of a chunk is read from, and where its values go. */
typedef struct column_slice {
    const srl_arrow_column *column;
    int64_t slot;
    srload_value *values;
    size_t stride;
    bool skips_deletes; /* A value that a delete does not need must not refuse it. */
} column_slice;

/* The processor cannot predict short runs of reads that jump from column to column. */
static inline int64_t read_and_prefetch(const void *data, int64_t width, int64_t slot)
{
    __builtin_prefetch((const char *)data + (slot + 2 * SRL_ARROW_CHUNK_ROWS) * width);
    return srl_arrow_int(data, width, slot);
}

static inline void copy_numbers(const column_slice *given, size_t count, srload_kind kind,
                                int64_t width)
{
    const column_slice slice = *given; /* The copy spares a reload after each store. */
    const void *data = slice.column->array->buffers[1];
    for (size_t i = 0; i < count; i++) {
        slice.values[i * slice.stride] =
            srload_scalar(kind, read_and_prefetch(data, width, slice.slot + (int64_t)i));
    }
}

static inline bool copy_texts(const column_slice *slice, size_t count, int64_t width)
{
    const struct ArrowArray *array = slice->column->array;
    const char *data = array->buffers[2];
    int64_t last = srl_arrow_int(array->buffers[1], width, array->offset + array->length);
    int64_t start = srl_arrow_int(array->buffers[1], width, slice->slot);
    for (size_t i = 0; i < count; i++) {
        int64_t end = read_and_prefetch(array->buffers[1], width, slice->slot + (int64_t)i + 1);
        if (data == NULL || start < 0 || end < start || end > last) {
            return false;
        }
        slice->values[i * slice->stride] =
            srload_span(slice->column->value_kind, data + start, (size_t)(end - start));
        start = end;
    }
    return true;
}

/* Copies a column whose values need no conversion. Returns false for any other. */
static bool copy_plain(const column_slice *slice, size_t count)
{
    const srl_arrow_column *column = slice->column;
    srl_arrow_kind kind = column->dictionary == NULL ? column->kind : SRL_ARROW_NULL;
    if (kind == SRL_ARROW_INT && column->width == 1) {
        copy_numbers(slice, count, SRLOAD_KIND_INT, 1);
    } else if (kind == SRL_ARROW_INT && column->width == 2) {
        copy_numbers(slice, count, SRLOAD_KIND_INT, 2);
    } else if ((kind == SRL_ARROW_INT || kind == SRL_ARROW_DAYS) && column->width == 4) {
        copy_numbers(slice, count, kind == SRL_ARROW_INT ? SRLOAD_KIND_INT : SRLOAD_KIND_DATE, 4);
    } else if ((kind == SRL_ARROW_INT || kind == SRL_ARROW_REAL) && column->width == 8) {
        copy_numbers(slice, count, kind == SRL_ARROW_INT ? SRLOAD_KIND_INT : SRLOAD_KIND_DOUBLE, 8);
    } else if (kind == SRL_ARROW_TIME && column->scale == 1) {
        copy_numbers(slice, count, column->value_kind, 8);
    } else if (kind != SRL_ARROW_BYTES ||
               !(column->width == 4 ? copy_texts(slice, count, 4) : copy_texts(slice, count, 8))) {
        return false;
    }
    for (size_t i = 0; column->validity != NULL && i < count; i++) {
        srload_value *value = &slice->values[i * slice->stride];
        value->kind = srl_arrow_bit(column->validity, slice->slot + (int64_t)i) ? value->kind
                                                                                : SRLOAD_KIND_NULL;
    }
    return true;
}

/* Lowers `*count` to the rows before a refusal, or to those whose text fills the chunk. */
static srload_status read_slice(srl_arrow_rows *rows, const column_slice *slice,
                                const srl_type *type, size_t *count, srload_error **err)
{
    if (copy_plain(slice, *count)) {
        return SRLOAD_OK;
    }
    for (size_t i = 0; i < *count; i++) {
        srload_value *value = &slice->values[i * slice->stride];
        if (slice->skips_deletes && rows->deletes[i]) {
            *value = srload_absent();
            continue;
        }
        srload_status status =
            read_value(rows, slice->column, slice->slot + (int64_t)i, type, value, err);
        if (status != SRLOAD_OK || rows->text.size > CHUNK_TEXT_BYTES) {
            *count = i + (status == SRLOAD_OK);
            return status;
        }
    }
    return SRLOAD_OK;
}

static srload_status read_ops(srl_arrow_rows *rows, int64_t slot, size_t *count, srload_error **err)
{
    static const srl_type any = {.kind = SRL_ANY};
    srload_value ops[SRL_ARROW_CHUNK_ROWS];
    column_slice slice = {rows->ops, rows->ops->array->offset + slot, ops, .stride = 1};
    srload_status status = read_slice(rows, &slice, &any, count, err);
    if (status != SRLOAD_OK) {
        srl_error_blame(err, SRL_OP_NAME);
        return status;
    }
    for (size_t i = 0; i < *count; i++) {
        if ((status = srl_op_read_value(&ops[i], &rows->deletes[i], err)) != SRLOAD_OK) {
            *count = i;
        }
    }
    return status;
}

static srload_status read_columns(srl_arrow_rows *rows, int64_t slot, size_t *count,
                                  srload_error **err)
{
    const srl_layout *layout = rows->layout;
    if (rows->ops != NULL) {
        SRL_TRY(read_ops(rows, slot, count, err));
    }
    for (size_t i = 0; i < rows->batch.child_count; i++) {
        const srl_arrow_column *column = &rows->batch.children[i];
        size_t index = rows->field_indexes[i];
        if (index >= layout->count) {
            continue;
        }
        const srl_field *field = &layout->fields[index];
        column_slice slice = {column, column->array->offset + slot, rows->values + index,
                              layout->count, .skips_deletes = !srl_delete_reads(layout, field)};
        srload_status status = read_slice(rows, &slice, field->type, count, err);
        if (status != SRLOAD_OK) {
            srl_error_blame(err, field->name.data);
            return status;
        }
    }
    return SRLOAD_OK;
}

static void point_into_text(const srl_arrow_rows *rows, srload_value *value)
{
    if (value->kind >= IN_TEXT) {
        value->kind -= IN_TEXT;
        value->as.ptr = rows->text.data + value->as.u64;
    }
}

srload_status srl_arrow_rows_read(srl_arrow_rows *rows, int64_t first, size_t *count,
                                  srload_error **err)
{
    const srl_arrow_column *batch = &rows->batch;
    int64_t slot = batch->array->offset + first;
    size_t wanted = SRL_MIN(rows->chunk_max, *count);
    for (*count = 0; *count < wanted && !srl_arrow_is_null(batch, slot + (int64_t)*count);) {
        ++*count;
    }
    if (*count == 0) {
        return srl_refuse(err, "invalid_value", "the whole row is null");
    }
    /* After a refusal the rows before it are read again, and a later call reports it. */
    for (srload_status status = SRLOAD_ERR_ROW; status != SRLOAD_OK;) {
        srload_error *problem = NULL;
        srl_buf_reset(&rows->text);
        status = read_columns(rows, slot, count, &problem);
        if (*count == 0) {
            srl_error_give(err, problem);
            return status;
        }
        srload_error_free(problem);
    }
    /* Shrink the chunk, or the first columns would keep reading rows that the last ones drop. */
    if (rows->text.size > CHUNK_TEXT_BYTES) {
        rows->chunk_max = (rows->chunk_max + 1) / 2;
    }
    for (size_t i = 0; rows->text.size > 0 && i < *count * rows->layout->count; i++) {
        point_into_text(rows, &rows->values[i]);
    }
    return SRLOAD_OK;
}

bool srl_arrow_rows_read_one(srl_arrow_rows *rows, size_t index, int64_t slot)
{
    srload_value value;
    srl_buf_reset(&rows->text);
    if (read_value(rows, rows->columns[index], slot, rows->layout->fields[index].type, &value,
                   NULL) != SRLOAD_OK) {
        return false;
    }
    point_into_text(rows, &value);
    rows->values[index] = value;
    return true;
}
