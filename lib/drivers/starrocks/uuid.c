#include "drivers/starrocks/uuid.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "schema/sql.h"

srl_uuid_form srl_uuid_form_of(const char *expression)
{
    return srl_sql_is_call(expression, "uuid", "")           ? SRL_UUID_TEXT
           : srl_sql_is_call(expression, "uuid_numeric", "") ? SRL_UUID_NUMERIC
                                                             : SRL_UUID_NONE;
}

bool srl_column_has_uuid_default(const srl_column *column)
{
    return column->default_kind == SRL_DEFAULT_EXPRESSION &&
           srl_uuid_form_of(column->default_text) != SRL_UUID_NONE;
}

srload_status srl_uuid_seed(srl_uuid_source *source, srload_error **err)
{
    return getentropy(source->state, sizeof source->state) == 0
               ? SRLOAD_OK
               : srl_fail(err, SRLOAD_ERR_IO, "io", "cannot get random bytes for UUIDs: %s",
                          srl_describe_errno(errno).text);
}

static uint64_t rotate_left(uint64_t bits, int count)
{
    return bits << count | bits >> (64 - count);
}

/* This is the generator xoshiro256**, whose state is wide enough for 128 unrelated bits. */
static uint64_t next_bits(srl_uuid_source *source)
{
    uint64_t *state = source->state;
    uint64_t result = rotate_left(state[1] * 5, 7) * 9;
    uint64_t shifted = state[1] << 17;
    state[2] ^= state[0];
    state[3] ^= state[1];
    state[1] ^= state[2];
    state[0] ^= state[3];
    state[2] ^= shifted;
    state[3] = rotate_left(state[3], 45);
    return result;
}

void srl_uuid_draw(srl_uuid_source *source, srl_uuid_form form, char out[SRL_UUID_TEXT_BYTES])
{
    uint64_t high = next_bits(source);
    uint64_t low = next_bits(source);
    if (form == SRL_UUID_NUMERIC) {
        /* Two halves of 19 digits stay below the largest LARGEINT, which has 39. */
        const uint64_t half = UINT64_C(10000000000000000000);
        snprintf(out, SRL_UUID_TEXT_BYTES, "%" PRIu64 "%019" PRIu64, 1 + high % (half - 1),
                 low % half);
        return;
    }
    snprintf(out, SRL_UUID_TEXT_BYTES, "%08x-%04x-4%03x-%04x-%012" PRIx64, (unsigned)(high >> 32),
             (unsigned)(high >> 16 & 0xFFFF), (unsigned)(high & 0xFFF),
             (unsigned)(0x8000 | (low >> 48 & 0x3FFF)), low & UINT64_C(0xFFFFFFFFFFFF));
}
