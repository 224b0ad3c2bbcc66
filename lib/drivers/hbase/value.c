#include "drivers/hbase/value.h"

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/number.h"
#include "base/text/real.h"
#include "format/cell_text.h"

enum {
    UNSCALED_BYTES = 32, /* This is enough for SRL_DECIMAL_DIGITS_MAX digits and a sign. */
    DATE_BYTES = 10,
};

typedef union float_bits {
    float real;
    uint32_t bits;
} float_bits;

typedef union double_bits {
    double real;
    uint64_t bits;
} double_bits;

static void put_big_endian(srl_buf *out, uint64_t bits, size_t size)
{
    uint64_t bytes = htobe64(bits << (64 - 8 * size));
    srl_buf_put(out, &bytes, size);
}

/* Every NaN gets the bits of Java's own. The host's modes could flush a tiny float to zero. */
static void put_real(srl_buf *out, double real, bool is_float)
{
    real = isnan(real) ? NAN : real;
    if (!is_float) {
        put_big_endian(out, (double_bits){real}.bits, 8);
        return;
    }
    srl_real_modes host;
    srl_real_modes_reset(&host);
    volatile double wide = real; /* Volatile keeps the conversion between the two calls. */
    volatile float narrow = (float)wide;
    srl_real_modes_restore(&host);
    put_big_endian(out, (float_bits){narrow}.bits, 4);
}

/*
 * Multiplies a big-endian number in two's complement by ten, and adds a digit, which may be
 * negative. Only the bytes from `first` on are used.
 */
static void times_ten_plus(uint8_t number[UNSCALED_BYTES], size_t first, int digit)
{
    int carry = digit;
    for (size_t i = UNSCALED_BYTES; i-- > first;) {
        int sum = 10 * number[i] + carry;
        number[i] = (uint8_t)sum;
        carry = (sum - number[i]) / 256;
    }
}

/* Adds the scale, and then the unscaled number in the fewest bytes that keep its sign. */
static void put_big_decimal(srl_buf *out, srl_span digits, int scale)
{
    srl_number number;
    srl_number_parse(digits, &number);
    int64_t count = SRL_MAX(number.point + scale, 0);

    /* A digit takes less than half a byte, and one more byte has room for the sign. */
    size_t first = UNSCALED_BYTES - SRL_MIN((size_t)count / 2 + 1, UNSCALED_BYTES);
    uint8_t unscaled[UNSCALED_BYTES] = {0};
    for (int64_t i = 0; i < count; i++) {
        int digit = i < number.count ? number.digits[i] - '0' : 0;
        times_ten_plus(unscaled, first, number.is_negative ? -digit : digit);
    }
    while (first + 1 < UNSCALED_BYTES &&
           unscaled[first] == (unscaled[first + 1] < 0x80 ? 0 : 0xFF)) {
        first++;
    }
    put_big_endian(out, (uint64_t)scale, 4);
    srl_buf_put(out, unscaled + first, UNSCALED_BYTES - first);
}

/* Adds the digits with all the column's places, as a BigDecimal of that scale prints them. */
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

/* Adds a time with this byte after its date: HBase has a space there, and ISO 8601 a T. */
static void put_datetime(srl_buf *out, srl_span text, char separator)
{
    srl_buf_put(out, text.data, DATE_BYTES);
    srl_buf_put_char(out, separator);
    srl_buf_put(out, text.data + DATE_BYTES + 1, text.size - DATE_BYTES - 1);
}

static bool is_ascii(srl_span text)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < text.size; i++) {
        bits |= (uint8_t)text.data[i];
    }
    return bits < 0x80;
}

srload_status srl_hbase_put_value(const srl_type *type, srl_cell *cell, srl_gbk *gbk, srl_buf *out,
                                  bool *reads_back, srload_error **err)
{
    *reads_back = true;
    if (type->kind == SRL_BOOLEAN) {
        put_big_endian(out, cell->integer != 0 ? 0xFF : 0, 1);
    } else if (cell->kind == SRL_CELL_INTEGER) {
        /* Bytes.toBytes() takes no byte, so Java widens a TINYINT to a short. */
        put_big_endian(out, (uint64_t)cell->integer,
                       type->kind == SRL_BIGINT ? 8
                       : type->kind == SRL_INT  ? 4
                                                : 2);
    } else if (cell->kind == SRL_CELL_REAL) {
        put_real(out, cell->real, type->kind == SRL_FLOAT);
    } else if (cell->kind == SRL_CELL_DIGITS) {
        *reads_back = false;
        put_big_decimal(out, cell->text, type->scale);
    } else if (type->kind == SRL_DATETIME) {
        put_datetime(out, srl_cell_spell(cell), ' ');
    } else if (gbk != NULL && cell->kind != SRL_CELL_BYTES && !is_ascii(srl_cell_spell(cell))) {
        *reads_back = false;
        SRL_TRY(srl_gbk_put(gbk, cell->text, out, err));
    } else {
        srl_buf_put_span(out, srl_cell_spell(cell));
    }
    return out->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

void srl_hbase_put_key_part(const srl_type *type, srl_cell *cell, srl_buf *out)
{
    if (type->kind == SRL_BOOLEAN) {
        srl_buf_put_text(out, cell->integer != 0 ? "true" : "false");
    } else if (type->kind == SRL_DECIMAL) {
        put_plain_decimal(out, cell->text, type->scale);
    } else if (type->kind == SRL_DATETIME) {
        put_datetime(out, srl_cell_spell(cell), ' ');
    } else {
        srl_buf_put_span(out, srl_cell_spell(cell));
    }
}

/* Reads a number in two's complement. */
static uint64_t read_big_endian(srl_span bytes)
{
    uint64_t bits = bytes.size > 0 && (uint8_t)bytes.data[0] >= 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < bytes.size; i++) {
        bits = bits << 8 | (uint8_t)bytes.data[i];
    }
    return bits;
}

static double read_real(uint64_t bits, bool is_float)
{
    if (!is_float) {
        return (double_bits){.bits = bits}.real;
    }
    srl_real_modes host;
    srl_real_modes_reset(&host);
    volatile float narrow = (float_bits){.bits = (uint32_t)bits}.real;
    volatile double wide = narrow;
    srl_real_modes_restore(&host);
    return wide;
}

void srl_hbase_put_json(const srl_type *type, srl_span bytes, srl_buf *out)
{
    srl_cell cell = {.kind = SRL_CELL_TEXT, .text = bytes};
    if (type->kind == SRL_BOOLEAN) {
        srl_buf_put_text(out, read_big_endian(bytes) != 0 ? "true" : "false");
        return;
    }
    if (type->kind == SRL_VARBINARY || (type->kind == SRL_DATETIME && bytes.size > DATE_BYTES)) {
        srl_buf_put_char(out, '"');
        if (type->kind == SRL_VARBINARY) {
            srl_put_base64(out, bytes);
        } else {
            put_datetime(out, bytes, 'T');
        }
        srl_buf_put_char(out, '"');
        return;
    }
    if (type->kind >= SRL_TINYINT && type->kind <= SRL_BIGINT) {
        cell.kind = SRL_CELL_INTEGER;
        cell.integer = (int64_t)read_big_endian(bytes);
    } else if (type->kind == SRL_FLOAT || type->kind == SRL_DOUBLE) {
        cell.kind = SRL_CELL_REAL;
        cell.real = read_real(read_big_endian(bytes), type->kind == SRL_FLOAT);
    }
    srl_put_json_cell(out, &cell, NULL); /* A failure shows in out->failed. */
}
