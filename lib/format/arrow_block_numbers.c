/* Writes a column of numbers, booleans or times into a row block, for arrow_block.h. */
#include "format/arrow_block.h"
#include "format/block_lanes.h"
#include "format/fast_number.h"
#include "format/fast_time.h"
#include "input/arrow_numbers.h"

_Static_assert(SRL_BLOCK_ROWS_MAX <= SRL_ARROW_NUMBERS_MAX, "a slice must be read at once");

SRL_INLINE char *write_number(char *out, const srl_fast_field *field, srl_recent_time *recent,
                              int64_t number, int scale, srl_conversion how)
{
    double real;
    memcpy(&real, &number, sizeof real);
    switch (how) {
    case SRL_WRITE_INTEGER:
        return srl_fast_write_integer(out, field, number);
    case SRL_WRITE_REAL:
        return srl_fast_write_real(out, field, real);
    case SRL_WRITE_INTEGER_AS_REAL:
        return srl_fast_write_integer_as_real(out, field, number);
    case SRL_WRITE_SCALED:
        return srl_fast_write_scaled(out, field, number, scale);
    case SRL_WRITE_REAL_AS_DECIMAL:
        return srl_fast_write_real_as_decimal(out, field, real);
    case SRL_WRITE_DATE:
        return srl_fast_write_date(out, field, recent, number);
    default:
        return srl_fast_write_datetime(out, field, recent, number, how == SRL_WRITE_INSTANT);
    }
}

/* The compiler makes a loop for each conversion. Returns the rows that the fast path declines. */
SRL_INLINE srl_row_set put_each(const srl_arrow_slice *slice, const int64_t *numbers,
                                srl_row_set rows, srl_conversion how)
{
    /* No write to the block can change these copies, so they stay in registers. */
    const srl_fast_field field = *slice->field;
    const srl_block_column column = slice->out;
    int scale = slice->column->kind == SRL_ARROW_DECIMAL ? (int)slice->column->scale : 0;
    srl_recent_time *recent = &slice->recent_times[field.recent_index];
    rows &= ~srl_write_in_lanes(
        &(srl_number_column){numbers, slice->count, scale, slice->field, recent, column}, how);
    srl_row_set declined = 0;
    while (rows != 0) {
        size_t row = srl_row_set_pop(&rows);
        srl_block_field *out = srl_block_field_at(column, row);
        char *end = write_number(srl_block_field_begin(out, field.is_quoted), &field, recent,
                                 numbers[row], scale, how);
        if (__builtin_expect(!srl_block_field_end(out, end, field.is_quoted), false)) {
            declined |= srl_row_set_of(row);
        }
    }
    return declined;
}

/* Writes a column that holds nothing but 0 and 1, as many do. Returns false for any other. */
static bool put_flags(const srl_arrow_slice *slice, const int64_t *numbers)
{
    srl_block_field flags[2 + SRL_BLOCK_PADDING_FIELDS] = {0};
    for (int i = 0; i < 2; i++) {
        bool is_quoted = slice->field->is_quoted;
        char *start = srl_block_field_begin(&flags[i], is_quoted);
        srl_block_field_end(&flags[i], srl_fast_write_boolean(start, slice->field, i), is_quoted);
    }
    const srl_block_column column = slice->out;
    for (size_t row = 0, count = slice->count; row < count; row++) {
        if ((uint64_t)numbers[row] > 1) {
            return false;
        }
        *srl_block_field_at(column, row) = flags[numbers[row]];
    }
    return true;
}

static srl_row_set put_by_kinds(const srl_arrow_slice *slice, const srl_arrow_numbers *given,
                                srl_row_set rows)
{
    const int64_t *numbers = given->numbers;
    srload_kind kind = given->kind;
    bool is_integer = kind == SRLOAD_KIND_INT || kind == SRLOAD_KIND_BOOL;
    switch (slice->field->kind) {
    case SRL_FAST_FLAG:
    case SRL_FAST_BOOLEAN_WORD:
    case SRL_FAST_INTEGER:
        if (is_integer && put_flags(slice, numbers)) {
            return 0;
        }
        return kind == SRLOAD_KIND_INT && slice->field->kind != SRL_FAST_BOOLEAN_WORD
                   ? put_each(slice, numbers, rows, SRL_WRITE_INTEGER)
                   : rows;
    case SRL_FAST_REAL:
        if (kind == SRLOAD_KIND_INT) {
            return put_each(slice, numbers, rows, SRL_WRITE_INTEGER_AS_REAL);
        }
        return kind == SRLOAD_KIND_DOUBLE ? put_each(slice, numbers, rows, SRL_WRITE_REAL) : rows;
    case SRL_FAST_DECIMAL:
        if (kind == SRLOAD_KIND_DOUBLE) {
            return put_each(slice, numbers, rows, SRL_WRITE_REAL_AS_DECIMAL);
        }
        return is_integer || kind == SRLOAD_KIND_DECIMAL
                   ? put_each(slice, numbers, rows, SRL_WRITE_SCALED)
                   : rows;
    case SRL_FAST_DATE:
        return kind == SRLOAD_KIND_DATE ? put_each(slice, numbers, rows, SRL_WRITE_DATE) : rows;
    case SRL_FAST_DATETIME:
    case SRL_FAST_ISO_DATETIME:
        if (kind == SRLOAD_KIND_INSTANT) {
            return put_each(slice, numbers, rows, SRL_WRITE_INSTANT);
        }
        return kind == SRLOAD_KIND_DATETIME ? put_each(slice, numbers, rows, SRL_WRITE_DATETIME)
                                            : rows;
    default:
        return rows;
    }
}

srl_row_set srl_arrow_put_numbers(const srl_arrow_slice *slice)
{
    srl_arrow_numbers numbers;
    srl_row_set rows =
        slice->valid & srl_arrow_read_numbers(slice->column, slice->slot, slice->count, &numbers);
    srl_fast_kind kind = slice->field->kind;
    if (rows != 0 && kind == SRL_FAST_DATE) {
        rows &= srl_arrow_narrow_numbers(&numbers, slice->count, SRLOAD_KIND_DATE);
    } else if (rows != 0 && (kind == SRL_FAST_INTEGER || kind == SRL_FAST_FLAG)) {
        rows &= srl_arrow_narrow_numbers(&numbers, slice->count, SRLOAD_KIND_INT);
    }
    return (slice->valid & ~rows) | (rows != 0 ? put_by_kinds(slice, &numbers, rows) : 0);
}
