/* Spells the parts of JSON, ARRAY, MAP and STRUCT values for Stream Load's JSON and CSV. */
#include "base/text/text.h"
#include "drivers/starrocks/row_format.h"
#include "format/cell_text.h"

/*
 * Flat JSON gives all of a key's values one type. So an integer becomes a double beside a fraction
 * in another row, and one beyond BIGINT makes its negative neighbours wrap around.
 */
static srload_status check_flat_integer(const srl_nested_writer *writer, const srl_type *type,
                                        srl_span text, uint64_t magnitude, srload_error **err)
{
    bool is_bigint = text.data[0] == '-' || magnitude <= INT64_MAX;
    if (!type->limits.is_flat_json || magnitude <= UINT64_C(1) << 53 ||
        (is_bigint && writer->format->layout->rules.rounding)) {
        return SRLOAD_OK;
    }
    return srl_refuse(err, is_bigint ? "too_precise" : "out_of_range",
                      "flat JSON may change %s%s; make it a string, or give the table the property "
                      "flat_json.enable=false",
                      srl_excerpt_of(text).text, is_bigint ? "" : " and its neighbours");
}

/* The CSV reader takes a text for a document only by its first character. */
static srload_status check_csv_document(const srl_nested_writer *writer, srl_span json,
                                        srload_error **err)
{
    const char *problem = NULL;
    if (strchr("{[\"", json.data[0]) == NULL) {
        problem = "a JSON number or boolean, which the server would store as a string";
    } else if (writer->enclosing_kinds != 0 && memchr(json.data, '"', json.size) != NULL) {
        problem = "a quote in JSON within an ARRAY or MAP";
    }
    return problem == NULL ? SRLOAD_OK
                           : srl_refuse(err, "not_representable",
                                        "CSV cannot carry %s; use format=json", problem);
}

/* Quotes what was written from `start` on, and doubles the quotes within it. */
static void quote_since(srl_buf *row, size_t start)
{
    size_t extra = 2;
    for (size_t i = start; i < row->size; i++) {
        extra += row->data[i] == '"';
    }
    if (srl_buf_room(row, extra) == NULL) {
        return;
    }
    char *out = row->data + row->size + extra;
    *--out = '"';
    for (size_t i = row->size; i-- > start;) {
        *--out = row->data[i];
        if (*out == '"') {
            *--out = '"';
        }
    }
    *--out = '"';
    row->size += extra;
}

static srload_status write_json_cell(srl_nested_writer *writer, const srl_type *type,
                                     const srl_cell *cell, srload_error **err)
{
    return cell->kind == SRL_CELL_JSON ? srl_write_document(writer, type, cell->text, err)
                                       : srl_put_json_cell(writer->out, cell, err);
}

static srload_status write_json_key(srl_nested_writer *writer, const srl_type *type,
                                    const srl_cell *key, srload_error **err)
{
    if (type->limits.refuses_backslash && memchr(key->text.data, '\\', key->text.size) != NULL) {
        return srl_refuse(err, "not_representable",
                          "this release of the server would take the backslash in a MAP's key "
                          "for an escape; upgrade it, or use format=csv");
    }
    srl_json_put_string(writer->out, key->text);
    return SRLOAD_OK;
}

static srload_status write_csv_cell(srl_nested_writer *writer, const srl_type *type,
                                    const srl_cell *cell, srload_error **err)
{
    size_t start = writer->out->size;
    SRL_TRY(cell->kind == SRL_CELL_JSON ? srl_write_document(writer, type, cell->text, err)
                                        : srl_put_plain_cell(writer->out, cell, err));
    if (cell->kind > SRL_CELL_REAL && cell->kind != SRL_CELL_DIGITS) {
        quote_since(writer->out, start);
    }
    return SRLOAD_OK;
}

/* The CSV reader of an ARRAY does not see a MAP's brackets, nor the other way round. */
static srload_status check_csv_items(const srl_nested_writer *writer, const srl_type *type,
                                     srload_error **err)
{
    return writer->enclosing_kinds == 1U << type->kind
               ? SRLOAD_OK
               : srl_refuse(err, "not_representable",
                            "CSV cannot carry several items of %s; use format=json",
                            type->kind == SRL_ARRAY ? "an ARRAY within a MAP"
                                                    : "a MAP within an ARRAY");
}

const srl_nested_syntax srl_stream_load_json_syntax = {
    .write_cell = write_json_cell,
    .write_key = write_json_key,
    .check_member_integer = check_flat_integer,
};

const srl_nested_syntax srl_stream_load_csv_syntax = {
    .write_cell = write_csv_cell,
    .write_key = write_csv_cell,
    .check_document = check_csv_document,
    .check_member_integer = check_flat_integer,
    .check_several_items = check_csv_items,
};
