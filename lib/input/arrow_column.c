#include "input/arrow_column.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "schema/names.h"
#include "schema/type.h"

static const int64_t length_max = INT64_C(1) << 40;

/* These are Arrow's format strings. One that ends in ':' is followed by parameters. */
static const struct {
    const char *format;
    srl_arrow_kind kind;
    int width;
    srload_kind value_kind;
    int scale;
} types[] = {
    {"n", SRL_ARROW_NULL, 0, 0, 0},
    {"b", SRL_ARROW_BOOL, 0, 0, 0},
    {"c", SRL_ARROW_INT, 1, 0, 0},
    {"s", SRL_ARROW_INT, 2, 0, 0},
    {"i", SRL_ARROW_INT, 4, 0, 0},
    {"l", SRL_ARROW_INT, 8, 0, 0},
    {"C", SRL_ARROW_UINT, 1, 0, 0},
    {"S", SRL_ARROW_UINT, 2, 0, 0},
    {"I", SRL_ARROW_UINT, 4, 0, 0},
    {"L", SRL_ARROW_UINT, 8, 0, 0},
    {"e", SRL_ARROW_REAL, 2, 0, 0},
    {"f", SRL_ARROW_REAL, 4, 0, 0},
    {"g", SRL_ARROW_REAL, 8, 0, 0},
    {"d:", SRL_ARROW_DECIMAL, 16, 0, 0},
    {"tdD", SRL_ARROW_DAYS, 4, 0, 0},
    {"tdm", SRL_ARROW_TIME, 8, SRLOAD_KIND_DATE, 1000},
    {"tss:", SRL_ARROW_TIME, 8, SRLOAD_KIND_DATETIME, 1000000},
    {"tsm:", SRL_ARROW_TIME, 8, SRLOAD_KIND_DATETIME, 1000},
    {"tsu:", SRL_ARROW_TIME, 8, SRLOAD_KIND_DATETIME, 1},
    {"tsn:", SRL_ARROW_TIME, 8, SRLOAD_KIND_DATETIME, 0},
    {"w:", SRL_ARROW_FIXED_BYTES, 0, SRLOAD_KIND_BYTES, 0},
    {"u", SRL_ARROW_BYTES, 4, SRLOAD_KIND_TEXT, 0},
    {"U", SRL_ARROW_BYTES, 8, SRLOAD_KIND_TEXT, 0},
    {"z", SRL_ARROW_BYTES, 4, SRLOAD_KIND_BYTES, 0},
    {"Z", SRL_ARROW_BYTES, 8, SRLOAD_KIND_BYTES, 0},
    {"vu", SRL_ARROW_BYTES_VIEW, 16, SRLOAD_KIND_TEXT, 0},
    {"vz", SRL_ARROW_BYTES_VIEW, 16, SRLOAD_KIND_BYTES, 0},
    {"+l", SRL_ARROW_LIST, 4, 0, 0},
    {"+L", SRL_ARROW_LIST, 8, 0, 0},
    {"+vl", SRL_ARROW_LIST_VIEW, 4, 0, 0},
    {"+vL", SRL_ARROW_LIST_VIEW, 8, 0, 0},
    {"+w:", SRL_ARROW_FIXED_LIST, 0, 0, 0},
    {"+m", SRL_ARROW_MAP, 4, 0, 0},
    {"+s", SRL_ARROW_STRUCT, 0, 0, 0},
};

static bool take_number(const char **at, int64_t min, int64_t max, int64_t *number)
{
    char *end;
    *number = strtoll(*at, &end, 10);
    bool is_number = end > *at && (*end == ',' || *end == '\0');
    *at = end + (*end == ',');
    return is_number && *number >= min && *number <= max;
}

static bool read_parameters(srl_arrow_column *column, const char *at)
{
    int64_t precision;
    int64_t bits = 128;
    if (column->kind == SRL_ARROW_TIME) {
        /* With any zone the numbers count from the Unix epoch. */
        column->value_kind = *at != '\0' ? SRLOAD_KIND_INSTANT : SRLOAD_KIND_DATETIME;
        return true;
    }
    if (column->kind != SRL_ARROW_DECIMAL) {
        return take_number(&at, 0, INT32_MAX >> 9, &column->width) && *at == '\0';
    }
    bool is_whole = take_number(&at, 1, SRL_DECIMAL_DIGITS_MAX, &precision) &&
                    take_number(&at, INT32_MIN, INT32_MAX, &column->scale) &&
                    (*at == '\0' || take_number(&at, 32, 256, &bits));
    column->width = bits / 8;
    return is_whole && *at == '\0' && (bits & (bits - 1)) == 0;
}

static srload_status read_format(srl_arrow_column *column, const char *format, srload_error **err)
{
    for (size_t i = 0; i < SRL_COUNT(types); i++) {
        if (format[0] != types[i].format[0]) {
            continue;
        }
        size_t size = strlen(types[i].format);
        bool has_more = types[i].format[size - 1] == ':';
        if (strncmp(format, types[i].format, size + !has_more) == 0) {
            column->kind = types[i].kind;
            column->width = types[i].width;
            column->value_kind = types[i].value_kind;
            column->scale = types[i].scale;
            if (!has_more || read_parameters(column, format + size)) {
                return SRLOAD_OK;
            }
        }
    }
    return srl_refuse(err, "wrong_type", "no column suits Arrow's type \"%s\"; cast it first",
                      srl_excerpt_of(srl_span_of(format)).text);
}

static bool has_buffers(const srl_arrow_column *column)
{
    const struct ArrowArray *array = column->array;
    srl_arrow_kind kind = column->kind;
    int64_t count =
        kind == SRL_ARROW_STRUCT || kind == SRL_ARROW_FIXED_LIST ? 1
        : kind == SRL_ARROW_BYTES || kind == SRL_ARROW_BYTES_VIEW || kind == SRL_ARROW_LIST_VIEW
            ? 3
            : 2;
    if (kind == SRL_ARROW_NULL) {
        return true;
    }
    if (array->buffers == NULL || array->n_buffers < count ||
        (array->null_count > 0 && array->buffers[0] == NULL)) {
        return false;
    }
    /* A buffer that would be empty may be missing. */
    bool is_empty = array->length == 0 || (kind == SRL_ARROW_FIXED_BYTES && column->width == 0);
    return is_empty || ((count < 2 || array->buffers[1] != NULL) &&
                        (kind != SRL_ARROW_LIST_VIEW || array->buffers[2] != NULL));
}

static bool has_children(const srl_arrow_column *column, const struct ArrowSchema *schema)
{
    const struct ArrowArray *array = column->array;
    int64_t count =
        column->kind == SRL_ARROW_STRUCT ? schema->n_children : column->kind >= SRL_ARROW_LIST;
    if (schema->n_children != count || array->n_children != count || count < 0 ||
        (count > 0 && (schema->children == NULL || array->children == NULL))) {
        return false;
    }
    int64_t items = column->kind == SRL_ARROW_STRUCT       ? 1
                    : column->kind == SRL_ARROW_FIXED_LIST ? column->width
                                                           : 0;
    for (int64_t i = 0; i < count; i++) {
        if (schema->children[i] == NULL || array->children[i] == NULL ||
            array->children[i]->length < (array->offset + array->length) * items) {
            return false;
        }
    }
    return true;
}

static srload_status init_alone(srl_arrow_column *column, const struct ArrowSchema *schema,
                                const struct ArrowArray *array, srload_error **err)
{
    *column = (srl_arrow_column){.name = schema->name != NULL ? schema->name : "", .array = array};
    if (schema->release == NULL || array->release == NULL) {
        return srl_refuse_arrow(err, "it has been released or moved");
    }
    if (schema->format == NULL || array->length < 0 || array->length > length_max ||
        array->offset < 0 || array->offset > length_max) {
        return srl_refuse_arrow(err, "it has no format, or a bad length or offset");
    }
    SRL_TRY(read_format(column, schema->format, err));
    if (schema->n_children > SRL_COLUMNS_MAX) {
        return srl_refuse(err, "column_count", "it has more than the limit of %d fields",
                          SRL_COLUMNS_MAX);
    }
    if (!has_buffers(column) || !has_children(column, schema)) {
        return srl_refuse_arrow(err, "its buffers or children are not those of its type");
    }
    column->validity =
        array->null_count != 0 && column->kind != SRL_ARROW_NULL ? array->buffers[0] : NULL;
    if (schema->n_children > 0 &&
        (column->children = srl_alloc((size_t)schema->n_children, sizeof *column)) == NULL) {
        return srl_fail_nomem(err);
    }
    column->child_count = (size_t)schema->n_children;
    return SRLOAD_OK;
}

static srload_status init(srl_arrow_column *column, const struct ArrowSchema *schema,
                          const struct ArrowArray *array, int depth, srload_error **err)
{
    /* A map takes two levels of Arrow types for one of ours, and so does a dictionary. */
    if (depth > 2 * SRL_TYPE_DEPTH_MAX) {
        return srl_refuse(err, "too_deep", "its type nests deeper than the limit of %d",
                          SRL_TYPE_DEPTH_MAX);
    }
    SRL_TRY(init_alone(column, schema, array, err));
    for (size_t i = 0; i < column->child_count; i++) {
        SRL_TRY(
            init(&column->children[i], schema->children[i], array->children[i], depth + 1, err));
    }
    if (column->kind == SRL_ARROW_MAP &&
        (column->children[0].kind != SRL_ARROW_STRUCT || column->children[0].child_count != 2)) {
        return srl_refuse_arrow(err, "a map's entries are not pairs");
    }
    if (schema->dictionary == NULL) {
        return SRLOAD_OK;
    }
    if (array->dictionary == NULL ||
        (column->kind != SRL_ARROW_INT && column->kind != SRL_ARROW_UINT)) {
        return srl_refuse_arrow(err, "a dictionary is missing, or its indices are no integers");
    }
    column->dictionary = srl_alloc(1, sizeof *column);
    return column->dictionary != NULL
               ? init(column->dictionary, schema->dictionary, array->dictionary, depth + 1, err)
               : srl_fail_nomem(err);
}

srload_status srl_arrow_column_init(srl_arrow_column *column, const struct ArrowSchema *schema,
                                    const struct ArrowArray *array, srload_error **err)
{
    return init(column, schema, array, 0, err);
}

srload_status srl_arrow_batch_init(srl_arrow_column *batch, const struct ArrowSchema *schema,
                                   const struct ArrowArray *array, srload_error **err)
{
    if (schema == NULL || array == NULL || schema->release == NULL || array->release == NULL) {
        return srl_bad_argument(err, "the Arrow schema or array is NULL, or has been released");
    }
    if (schema->format == NULL || strcmp(schema->format, "+s") != 0) {
        return srl_bad_argument(
            err, "the Arrow array must be a record batch: a struct, with a field for each column");
    }
    return init_alone(batch, schema, array, err);
}

void srl_arrow_column_free(srl_arrow_column *column)
{
    for (size_t i = 0; i < column->child_count; i++) {
        srl_arrow_column_free(&column->children[i]);
    }
    if (column->dictionary != NULL) {
        srl_arrow_column_free(column->dictionary);
    }
    srl_free(column->dictionary);
    srl_free(column->children);
}

uint64_t srl_arrow_bits(const void *bits, int64_t slot, size_t count)
{
    const uint8_t *bytes = (const uint8_t *)bits + (slot >> 3);
    size_t skipped = (size_t)slot & 7;
    uint64_t word = *bytes++ >> skipped;
    for (size_t have = 8 - skipped; have < count; have += 8) {
        word |= (uint64_t)*bytes++ << have;
    }
    return word & UINT64_MAX >> (64 - count);
}

uint64_t srl_arrow_valid_bits(const srl_arrow_column *column, int64_t slot, size_t count)
{
    if (column->validity != NULL) {
        return srl_arrow_bits(column->validity, slot, count);
    }
    return column->kind != SRL_ARROW_NULL ? UINT64_MAX >> (64 - count) : 0;
}
