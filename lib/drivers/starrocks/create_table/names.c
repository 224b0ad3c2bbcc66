/* Refuses the names that the FE would refuse in a new table. */
#include <locale.h>
#include <wctype.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "drivers/starrocks/create_table/create_table.h"

enum {
    NAME_MAX_CHARACTERS = 1024
};

srload_status srl_starrocks_check_name(const char *name, srload_error **err)
{
    size_t count = 0;
    for (const char *at = name; *at != '\0'; at++) {
        count += (*at & 0xC0) != 0x80;
    }
    const char *problem =
        count > NAME_MAX_CHARACTERS      ? "it is too long"
        : strpbrk(name, "=<>!*") != NULL ? "it holds one of = < > ! *"
        : srl_is_listed("__row,__starrocks_shadow_*,__generated_partition_column_*", name)
            ? "it is reserved"
            : NULL;
    return problem == NULL ? SRLOAD_OK
                           : srl_bad_option(err, "\"%s\" cannot name a column in StarRocks: %s",
                                            srl_excerpt_of(srl_span_of(name)).text, problem);
}

static void put_folded(srl_buf *out, const char *name, locale_t unicode)
{
    for (const char *at = name, *end = name + strlen(name); at < end;) {
        size_t size = srl_utf8_char_size(at, end);
        wint_t letter = (unsigned char)*at++ & (size == 1 ? 0x7FU : 0x7FU >> size);
        while (--size > 0) {
            letter = letter << 6 | (*at++ & 0x3F);
        }
        letter = towlower_l(towupper_l(letter, unicode), unicode);
        srl_buf_put(out, &letter, sizeof letter);
    }
}

/* A sink tells é from É, but the FE does not. Without the locale, the FE alone refuses them. */
srload_status srl_starrocks_check_cases(const srl_inference *found, srload_error **err)
{
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (unicode == (locale_t)0) {
        return SRLOAD_OK;
    }
    srl_keymap seen = {0};
    srl_buf folded = {0};
    srload_status status = SRLOAD_OK;
    for (size_t i = 0; i < found->count && status == SRLOAD_OK; i++) {
        srl_buf_reset(&folded);
        put_folded(&folded, found->columns[i].name, unicode);
        srl_keymap_value *first = srl_keymap_add(&seen, srl_buf_span(&folded));
        if (first == NULL || folded.failed) {
            status = srl_fail_nomem(err);
        } else if (seen.count == i) {
            status = srl_refuse(err, "bad_name", "`%s` and `%s` are one name in StarRocks",
                                found->columns[first->index].name, found->columns[i].name);
        } else {
            first->index = i;
        }
    }
    srl_buf_free(&folded);
    srl_keymap_free(&seen);
    freelocale(unicode);
    return status;
}

srload_status srl_starrocks_check_table_name(const srload_config *config, srload_error **err)
{
    static const char *const keys[] = {"database", "table"};
    for (size_t i = 0; i < SRL_COUNT(keys); i++) {
        const char *name = srl_config_get(config, keys[i]);
        if (name != NULL &&
            (strchr(name, '`') != NULL || !srl_span_is_one_line(srl_span_of(name)))) {
            return srl_bad_option(err, "%s must be one line of UTF-8, without a backtick", keys[i]);
        }
    }
    return srl_config_get(config, "table") != NULL
               ? SRLOAD_OK
               : srl_bad_option(err, "the option table is required");
}
