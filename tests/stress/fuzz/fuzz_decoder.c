/*
 * Rows that are handed back, for any table. The input is options, an empty line, and then a line
 * for each value: a letter for its kind, and its bytes. What is left is read as a raw row.
 */
#include "stress/fuzz/table.h"

static srload_value take_value(srl_span *input)
{
    srl_span line = take_until(input, '\n');
    if (line.size == 0) {
        return srload_absent();
    }
    srl_span rest = {line.data + 1, line.size - 1};
    int64_t integer = (int64_t)bits_of(rest);
    double real;
    memcpy(&real, &integer, sizeof real);

    switch (line.data[0]) {
    case 'b':
        return srload_bool(integer != 0);
    case 'i':
        return srload_int(integer);
    case 'u':
        return srload_uint((uint64_t)integer);
    case 'f':
        return srload_double(real);
    case 't':
        return srload_text(rest.data, rest.size);
    case 'x':
        return srload_bytes(rest.data, rest.size);
    case 'n':
        return srload_decimal(rest.data, rest.size);
    case 'd':
        return srload_date((int32_t)integer);
    case 'w':
        return srload_datetime(integer);
    case 'z':
        return srload_instant(integer);
    case 'j':
        return srload_json(rest.data, rest.size);
    default:
        return srload_null();
    }
}

/* Only these can be part of a primary key. */
static bool has_usual_keys(const srl_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        srl_type_kind kind = layout->fields[i].type->kind;
        bool is_usual = (kind >= SRL_BOOLEAN && kind <= SRL_LARGEINT) || kind == SRL_VARCHAR ||
                        kind == SRL_DATE || kind == SRL_DATETIME;
        if (layout->fields[i].is_key && !is_usual) {
            return false;
        }
    }
    return true;
}

/* The order of changes to a key holds only if a raw row has the key of its checked twin. */
static void require_same_key(fuzz_table *table, const srload_value *values, bool is_delete)
{
    srl_buf given = {0};
    srl_buf decoded = {0};
    bool reads_as_delete;
    if (has_usual_keys(&table->layout) && srl_spell_key(&table->layout, values, &given)) {
        require(srl_decode_key(&table->decoder, srl_buf_span(&table->encoder.row), &reads_as_delete,
                               &decoded));
        require(reads_as_delete == is_delete);
        require_same(srl_buf_span(&decoded), srl_buf_span(&given));
    }
    srl_buf_free(&given);
    srl_buf_free(&decoded);
}

static void try_values(fuzz_table *table, srl_span *input)
{
    const srl_layout *layout = &table->layout;
    srload_value *values = srl_alloc(layout->count, sizeof *values);
    require(values != NULL);
    for (size_t i = 0; i < layout->count; i++) {
        values[i] = take_value(input);
    }
    for (int is_delete = 0; is_delete <= layout->options.enable_upsert_delete; is_delete++) {
        if (is_accepted(srl_encode_row(&table->encoder, values, is_delete, ERR), SRLOAD_ERR_ROW)) {
            require_same_key(table, values, is_delete);
            require_round_trip(table);
        }
    }
    srl_free(values);
}

static void try_raw_row(fuzz_table *table, srl_span row)
{
    srl_buf key = {0};
    bool is_delete;
    if (is_accepted(table_take_raw(table, row, ERR), SRLOAD_ERR_ROW) &&
        srl_decode_key(&table->decoder, row, &is_delete, &key)) {
        require(table->layout.key_count > 0 && key.size > 0);
    }
    srl_buf_free(&key);
}

/* A spool file can hold any bytes under a good checksum. They must only be safe to read. */
static void try_foreign_row(fuzz_table *table, srl_span row)
{
    srl_buf object = {0};
    srl_decode_to_json(&table->decoder, row, &object);
    require(object.size >= 2 && srl_decode_texts(&table->decoder, row));
    srl_buf_free(&object);
}

void fuzz(srl_span input)
{
    fuzz_table table = {0};
    if (table_take_options(&table, &input) && table_read_options(&table) &&
        table.layout.options.schema != NULL && table_build(&table)) {
        if (table.layout.count > 0) { /* A sink without columns takes only raw rows. */
            try_values(&table, &input);
        }
        try_raw_row(&table, input);
        try_foreign_row(&table, input);
    }
    table_free(&table);
}
