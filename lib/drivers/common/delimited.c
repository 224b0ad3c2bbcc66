#include "drivers/common/delimited.h"

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/text.h"

#define OPTION(member, type) SRL_OPTION(srl_format_options, member, type)

static const srl_option options[] = {
    {OPTION(format, CHOICE), .needs_support = true, .choices = "json|csv|text", .fallback = "json",
     .unset = "[chosen by the sink](types.md#wire-formats) for StarRocks, else `json`",
     .help = "`json` carries every value but a JSON column's top-level `null`. `csv` is smaller, "
             "and refuses [what it cannot carry](types.md#wire-formats). Unset, StarRocks gets "
             "CSV where that is exact, and JSON otherwise. For Kafka `csv` is "
             "[delimited text](kafka.md#messages). `text` is SeaTunnel's word for `csv`."},
    {OPTION(column_separator, TEXT), .needs_support = true, .fallback = "\\x01",
     .help = "For `csv`: 1 to 50 ASCII bytes, as they are or as `\\t`, `\\n`, `\\r`, `\\x01` or "
             "`\\x0D0A`. For Kafka the default is `,`. Hive takes one byte, without `format`."},
    {.key = "field_delimiter",
     .alias_of = "column_separator",
     .offset = offsetof(srl_format_options, column_separator),
     .needs_support = true,
     .help = "SeaTunnel's name for `column_separator`."},
    {OPTION(row_delimiter, TEXT), .needs_support = true, .fallback = "\\x02",
     .help = "The same. It may share no byte with `column_separator`."},
};

const srl_option_table srl_format_option_table = {"Wire format", options, SRL_COUNT(options)};

static int hex_pair(const char *at)
{
    int high = srl_hex_digit(at[0]);
    int low = high >= 0 ? srl_hex_digit(at[1]) : -1;
    return low >= 0 ? high * 16 + low : -1;
}

/* Returns the next byte that the text spells, or -1. After one \x or 0x, all the rest is hex. */
static int take_byte(const char **at, bool *is_in_hex)
{
    if ((*at)[0] != '\0' && strchr("\\0", (*at)[0]) != NULL && srl_lower((*at)[1]) == 'x') {
        *at += 2;
        *is_in_hex = true;
    }
    if (*is_in_hex) {
        int byte = hex_pair(*at);
        *at += byte >= 0 ? 2 : 0;
        return byte;
    }
    if (**at != '\\') {
        return (unsigned char)*(*at)++;
    }
    static const char letters[] = "tnr\\";
    const char *letter = memchr(letters, (*at)[1], sizeof letters - 1);
    *at += letter != NULL ? 2 : 0;
    return letter != NULL ? "\t\n\r\\"[letter - letters] : -1;
}

srload_status srl_delimiter_parse(const char *option, const char *text, char *storage,
                                  srl_span *delimiter, srload_error **err)
{
    *delimiter = (srl_span){storage, 0};
    bool is_in_hex = false;
    const char *at = text != NULL ? text : "";
    do {
        /* StarRocks would widen a byte above 0x7F to three. */
        int byte = *at != '\0' ? take_byte(&at, &is_in_hex) : -1;
        if (byte < 0 || byte > 0x7F || delimiter->size == SRL_DELIMITER_MAX_BYTES) {
            return srl_bad_option(err,
                                  "%s must be 1 to %d ASCII bytes, as they are or as \\t, \\n, "
                                  "\\r or \\x01",
                                  option, SRL_DELIMITER_MAX_BYTES);
        }
        storage[delimiter->size++] = (char)byte;
    } while (*at != '\0');
    return SRLOAD_OK;
}

bool srl_clashes_with(srl_span text, srl_span delimiter)
{
    /* "a|" then "||" reads as "a" then "||", though the text holds no whole delimiter. */
    for (size_t overlap = 1; overlap < delimiter.size && overlap <= text.size; overlap++) {
        if (memcmp(text.data + text.size - overlap, delimiter.data, overlap) == 0 &&
            memcmp(delimiter.data + overlap, delimiter.data, delimiter.size - overlap) == 0) {
            return true;
        }
    }
    return memmem(text.data, text.size, delimiter.data, delimiter.size) != NULL;
}
