/* A value as the bytes that Java's readers expect, and as a part of a row key. */
#include "base/text/number.h"
#include "drivers/hbase/hbase.h"
#include "value/json_value.h"

enum {
    UNSCALED_BYTES = 32, /* Enough for SRL_DECIMAL_DIGITS_MAX, and a sign. */
    DATE_BYTES = 10,
};

const srl_field *srl_hbase_field(const srl_layout *layout, srl_span name)
{
    size_t place;
    return srl_index_find(&layout->index, name, &place) ? &layout->fields[place] : NULL;
}

static const srl_type *type_of(const srl_field *field)
{
    static const srl_type any = {.kind = SRL_ANY};
    return field != NULL ? field->type : &any;
}

/* By its column's check, which gives equal values one form, and which a raw row has yet to pass. */
static srload_status read_cell(srl_hbase_writer *writer, const srl_type *type, srl_json_token token,
                               srl_cell *cell, srload_error **err)
{
    return srl_json_cell(&token, type, &writer->load->base.layout->rules, &writer->text, cell, err);
}

static void put_big_endian(srl_buf *out, uint64_t bits, int size)
{
    while (size-- > 0) {
        srl_buf_put_char(out, (char)(bits >> 8 * size));
    }
}

static void put_real(srl_buf *out, double real, bool is_float)
{
    union {
        float real;
        uint32_t bits;
    } narrow = {is_float ? (float)real : 0};
    union {
        double real;
        uint64_t bits;
    } wide = {real};
    put_big_endian(out, is_float ? narrow.bits : wide.bits, is_float ? 4 : 8);
}

/* In two's complement, so the addend may be negative. */
static void times_ten_plus(uint8_t number[UNSCALED_BYTES], int addend)
{
    int carry = addend;
    for (int i = UNSCALED_BYTES - 1; i >= 0; i--) {
        int sum = 10 * number[i] + carry;
        number[i] = (uint8_t)sum;
        carry = (sum - number[i]) / 256;
    }
}

/* The scale, and then the unscaled number in the fewest bytes that keep its sign. */
static void put_big_decimal(srl_buf *out, srl_span digits, int scale)
{
    srl_number number;
    srl_number_parse(digits, &number);
    uint8_t unscaled[UNSCALED_BYTES] = {0};
    for (int64_t i = 0; i < number.point + scale; i++) {
        int digit = i < number.count ? number.digits[i] - '0' : 0;
        times_ten_plus(unscaled, number.is_negative ? -digit : digit);
    }
    size_t first = 0;
    while (first + 1 < UNSCALED_BYTES &&
           unscaled[first] == (unscaled[first + 1] < 0x80 ? 0 : 0xFF)) {
        first++;
    }
    put_big_endian(out, (uint64_t)scale, 4);
    srl_buf_put(out, unscaled + first, UNSCALED_BYTES - first);
}

/* With all the column's places, as a BigDecimal of that scale prints. */
static void put_plain_decimal(srl_buf *out, srl_span digits, int scale)
{
    const char *point = memchr(digits.data, '.', digits.size);
    srl_buf_put_span(out, digits);
    srl_buf_put_text(out, point == NULL && scale > 0 ? "." : "");
    for (ptrdiff_t places = point != NULL ? digits.data + digits.size - point - 1 : 0;
         places < scale; places++) {
        srl_buf_put_char(out, '0');
    }
}

/* With a space for the T of ISO 8601. */
static void put_datetime(srl_buf *out, srl_span text)
{
    srl_buf_put(out, text.data, DATE_BYTES);
    srl_buf_put_char(out, ' ');
    srl_buf_put(out, text.data + DATE_BYTES + 1, text.size - DATE_BYTES - 1);
}

srload_status srl_hbase_put_value(srl_hbase_writer *writer, const srl_field *field,
                                  srl_json_token value, srl_buf *out, srload_error **err)
{
    const srl_type *type = type_of(field);
    srl_cell cell;
    SRL_TRY(read_cell(writer, type, value, &cell, err));
    if (type->kind == SRL_BOOLEAN) {
        put_big_endian(out, cell.integer != 0 ? 0xFF : 0, 1);
    } else if (cell.kind == SRL_CELL_INTEGER) {
        /* Bytes.toBytes() takes no byte, so Java widens a TINYINT to a short. */
        put_big_endian(out, (uint64_t)cell.integer,
                       type->kind == SRL_BIGINT ? 8
                       : type->kind == SRL_INT  ? 4
                                                : 2);
    } else if (cell.kind == SRL_CELL_REAL) {
        put_real(out, cell.real, type->kind == SRL_FLOAT);
    } else if (cell.kind == SRL_CELL_DIGITS) {
        put_big_decimal(out, cell.text, type->scale);
    } else if (type->kind == SRL_DATETIME) {
        put_datetime(out, srl_cell_spell(&cell));
    } else if (cell.kind != SRL_CELL_BYTES && writer->store->encoding == SRL_ENCODING_GBK) {
        SRL_TRY(srl_gbk_put(&writer->gbk, srl_cell_spell(&cell), out, err));
    } else {
        srl_buf_put_span(out, srl_cell_spell(&cell));
    }
    return out->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

srload_status srl_hbase_put_key_part(srl_hbase_writer *writer, const srl_field *field,
                                     srl_json_token value, srl_buf *out, srload_error **err)
{
    const srl_type *type = type_of(field);
    srl_cell cell;
    SRL_TRY(read_cell(writer, type, value, &cell, err));
    if (type->kind == SRL_BOOLEAN) {
        srl_buf_put_text(out, cell.integer != 0 ? "true" : "false");
    } else if (type->kind == SRL_DECIMAL) {
        put_plain_decimal(out, cell.text, type->scale);
    } else if (type->kind == SRL_DATETIME) {
        put_datetime(out, srl_cell_spell(&cell));
    } else {
        srl_buf_put_span(out, srl_cell_spell(&cell));
    }
    return out->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}
