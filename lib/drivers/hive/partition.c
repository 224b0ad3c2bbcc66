#include "drivers/hive/partition.h"

#include <limits.h>

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/text.h"

enum {
    PARTITION_MAX_BYTES = 767, /* This is the longest name that the metastore takes. */
};

static bool needs_escape(char byte)
{
    return srl_is_control(byte) || strchr("\"#%'*/:=?[\\]^{", byte) != NULL;
}

/* A step starts with a name and '=', and slashes are escaped, so it cannot leave the table. */
srload_status srl_hive_put_partition_step(const char *name, srl_span value, size_t start,
                                          srl_buf *out, srload_error **err)
{
    if (value.size == 0 || srl_span_is_nocase(value, "__HIVE_DEFAULT_PARTITION__")) {
        return srl_refuse(err, "not_representable",
                          "Hive would not tell a null, an empty text and "
                          "__HIVE_DEFAULT_PARTITION__ apart, so none of them names a partition");
    }
    size_t size = SRL_MIN(value.size, NAME_MAX); /* A longer value is refused below. */
    char *step = srl_buf_room(out, strlen("/=") + strlen(name) + 3 * size);
    if (step == NULL) {
        return srl_fail_nomem(err);
    }
    char *end = step;
    *end++ = '/';
    while (*name != '\0') {
        *end++ = srl_lower(*name++);
    }
    *end++ = '=';
    for (size_t i = 0; i < size; i++) {
        char byte = value.data[i];
        if (needs_escape(byte)) {
            *end++ = '%';
            *end++ = "0123456789ABCDEF"[(uint8_t)byte >> 4];
            byte = "0123456789ABCDEF"[byte & 15];
        }
        *end++ = byte;
    }
    srl_buf_end_at(out, end);
    return end - step <= 1 + NAME_MAX && out->size - start <= 1 + PARTITION_MAX_BYTES
               ? SRLOAD_OK
               : srl_refuse(err, "too_long",
                            "once escaped, a partition has up to %d bytes in each directory's "
                            "name, and %d in all",
                            NAME_MAX, PARTITION_MAX_BYTES);
}

srl_span srl_hive_take_partition_step(srl_span *directory)
{
    const char *end = directory->data + directory->size;
    const char *equals = memchr(directory->data, '=', directory->size);
    const char *value = equals != NULL ? equals + 1 : end;
    const char *next = memchr(value, '/', (size_t)(end - value));
    next = next != NULL ? next : end;
    *directory = (srl_span){next, (size_t)(end - next)};
    return (srl_span){value, (size_t)(next - value)};
}

static uint8_t read_hex_pair(const char *digits)
{
    return (uint8_t)(srl_hex_digit(digits[0]) * 16 + srl_hex_digit(digits[1]));
}

void srl_hive_unescape_partition(srl_span value, srl_buf *out)
{
    for (size_t i = 0; i < value.size; i++) {
        char byte = value.data[i];
        if (byte == '%' && i + 2 < value.size) {
            byte = (char)read_hex_pair(&value.data[i + 1]);
            i += 2;
        }
        srl_buf_put_char(out, byte);
    }
}

/* A byte that the directory escapes is written in octal, which covers quotes and ${variables}. */
static void put_statement(const srl_target_options *target, const char *partition, srl_buf *out)
{
    srl_buf_put_text(out, "ALTER TABLE ");
    if (target->database != NULL) {
        srl_buf_printf(out, "`%s`.", target->database);
    }
    srl_buf_printf(out, "`%s` ADD IF NOT EXISTS PARTITION (`", target->table);
    for (const char *at = partition + 1; *at != '\0'; at++) {
        if (*at == '%' && at[1] != '\0' && at[2] != '\0') {
            srl_buf_printf(out, "\\%03o", read_hex_pair(at + 1));
            at += 2;
        } else if (*at == '=' || *at == '/') {
            srl_buf_put_text(out, *at == '=' ? "`='" : "', `");
        } else {
            srl_buf_put_char(out, *at);
        }
    }
    srl_buf_put_text(out, "')");
}

/* A directory that exists may still be unknown to Hive, so each sink reports each partition. */
bool srl_hive_report_partition(srl_hive *hive, const srl_row_load *load, const char *partition)
{
    if (partition[0] == '\0' || hive->thrift != NULL) {
        return true;
    }
    srl_buf statement = {0};
    put_statement(&hive->target, partition, &statement);
    srload_error *notice = srl_error_new("new_partition", "%s", srl_buf_text(&statement));
    bool is_whole = !statement.failed && !srl_error_is_nomem(notice);
    srl_buf_free(&statement);
    if (is_whole && srl_hive_memo_add(&hive->reported, partition)) {
        load->base.warn(&load->base, notice);
    } else {
        srload_error_free(notice);
    }
    return is_whole;
}
