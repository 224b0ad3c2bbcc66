#include "drivers/hbase/stored_row.h"

#include <stdint.h>

#include "base/alloc.h"

static inline void put_number(srl_buf *out, size_t number)
{
    for (; number >= 0x80; number >>= 7) {
        srl_buf_put_char(out, (char)(number | 0x80));
    }
    srl_buf_put_char(out, (char)number);
}

static inline void put_string(srl_buf *out, srl_span bytes)
{
    put_number(out, bytes.size);
    srl_buf_put_span(out, bytes);
}

void srl_hbase_store_head(srl_buf *out, srl_hbase_kind kind, srl_span key, srl_span raw)
{
    put_number(out, kind);
    put_string(out, key);
    put_string(out, raw);
}

void srl_hbase_store_value(srl_buf *out, const srl_hbase_value *value)
{
    put_number(out, value->flags);
    put_number(out, value->field + 1);
    if (value->field == SRL_HBASE_NO_FIELD) {
        put_string(out, value->column);
    }
    if ((value->flags & SRL_HBASE_HAS_CELL) != 0) {
        put_string(out, value->cell);
    }
    if ((value->flags & SRL_HBASE_HAS_JSON) != 0) {
        put_string(out, value->json);
    }
}

static inline size_t take_number(srl_span *rest)
{
    uint32_t number = 0;
    for (unsigned shift = 0; rest->size > 0 && shift < 32; shift += 7) {
        uint8_t byte = (uint8_t)*rest->data++;
        rest->size--;
        number |= (uint32_t)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            break;
        }
    }
    return number;
}

static inline srl_span take_string(srl_span *rest)
{
    size_t size = take_number(rest);
    srl_span bytes = {rest->data, SRL_MIN(size, rest->size)};
    *rest = (srl_span){rest->data + bytes.size, rest->size - bytes.size};
    return bytes;
}

srl_hbase_row srl_hbase_split_row(srl_span stored)
{
    srl_hbase_row row = {.kind = (srl_hbase_kind)take_number(&stored)};
    row.key = take_string(&stored);
    row.raw = take_string(&stored);
    row.values = stored;
    return row;
}

bool srl_hbase_take_value(srl_span *values, size_t field_count, srl_hbase_value *value)
{
    if (values->size == 0) {
        return false;
    }
    srl_span none = {"", 0};
    value->flags = (unsigned)take_number(values);
    value->field = take_number(values) - 1;
    value->column = value->field == SRL_HBASE_NO_FIELD ? take_string(values) : none;
    value->cell = (value->flags & SRL_HBASE_HAS_CELL) != 0 ? take_string(values) : none;
    value->json = (value->flags & SRL_HBASE_HAS_JSON) != 0 ? take_string(values) : none;
    return value->field == SRL_HBASE_NO_FIELD || value->field < field_count;
}
