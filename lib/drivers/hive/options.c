#include "drivers/hive/options.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/delimited.h"

enum {
    SKIPPED_LINES_MAX = 100
};

static const srl_option entries[] = {
    {SRL_OPTION(srl_hive_options, partition_by, TEXT), .list = SRL_LIST_OF_NAMES,
     .help = "The columns of `schema` that the table is [partitioned](hive.md#partitions) by, in "
             "its order, comma-separated."},
    {SRL_OPTION(srl_hive_options, webhdfs_url, TEXT), .list = SRL_LIST_OF_WORDS, .is_url = true,
     .help = "With a [metastore](hive.md#with-a-metastore), the name nodes of the table's HDFS: "
             "`webhdfs://nn1:9870,nn2:9870`."},
    {SRL_OPTION(srl_hive_options, compress_codec, CHOICE), .choices = "none|snappy|lzo",
     .fallback = "none", .help = "Of the files. Each codec is a [module](hive.md#compression)."},
    {.key = SRL_HIVE_SERDE_PREFIX,
     .type = SRL_OPTION_FAMILY,
     .help = "A [property of the table's SerDe](hive.md#the-tables-format), such as "
             "`serde.escape.delim`."},
};

const srl_option_table srl_hive_option_table = {"Hive", entries, SRL_COUNT(entries)};

/*
 * Digits and letters are refused: Hive reads a digit as a byte's code, and letters spell escapes.
 */
static srload_status read_byte(const srl_setting *setting, char *byte, srload_error **err)
{
    char storage[SRL_DELIMITER_MAX_BYTES];
    srl_span text = srl_span_of(setting->value);
    if (text.size == 0) {
        return SRLOAD_OK;
    }
    if (text.size > 1) {
        SRL_TRY(srl_delimiter_parse(setting->key, setting->value, storage, &text, err));
    }
    *byte = text.data[0];
    if (text.size > 1 || (unsigned char)*byte > 0x7F || srl_is_letter(*byte) ||
        srl_is_digit(*byte) || strchr("\r\n", *byte) != NULL) {
        return srl_bad_option(err,
                              "for Hive, %s is one ASCII byte: no letter, digit, NUL or line break",
                              setting->key);
    }
    return SRLOAD_OK;
}

static srload_status read_property(srl_hive_serde *serde, const srl_setting *setting,
                                   srload_error **err)
{
    const char *name = setting->key + strlen(SRL_HIVE_SERDE_PREFIX);
    char *byte = srl_text_is_nocase(name, "collection.delim") ? &serde->separators[1]
                 : srl_text_is_nocase(name, "mapkey.delim")   ? &serde->separators[2]
                 : srl_text_is_nocase(name, "escape.delim")   ? &serde->escape
                                                              : NULL;
    if (byte != NULL) {
        return read_byte(setting, byte, err);
    }
    if (srl_text_is_nocase(name, "serialization.escape.crlf")) {
        return srl_option_parse(&(srl_option){.key = setting->key, .type = SRL_OPTION_BOOL},
                                setting->value, &serde->escapes_line_breaks, err);
    }
    int64_t *lines = srl_text_is_nocase(name, "skip.header.line.count")   ? &serde->header_lines
                     : srl_text_is_nocase(name, "skip.footer.line.count") ? &serde->footer_lines
                                                                          : NULL;
    if (lines != NULL) {
        srl_option count = {
            .key = setting->key, .type = SRL_OPTION_INTEGER, .max = SKIPPED_LINES_MAX};
        return srl_option_parse(&count, setting->value, lines, err);
    }
    if (srl_text_is_nocase(name, "serialization.null.format")) {
        serde->null = srl_span_of(setting->value);
        return SRLOAD_OK;
    }
    return srl_bad_option(err,
                          "the sink cannot honour %s. It knows collection.delim, mapkey.delim, "
                          "escape.delim, serialization.escape.crlf, serialization.null.format, "
                          "skip.header.line.count and skip.footer.line.count; "
                          "field.delim is the option column_separator",
                          setting->key);
}

static void mark_special_bytes(srl_hive_serde *serde)
{
    memset(serde->special_from, SRL_HIVE_LEVELS, sizeof serde->special_from);
    for (int level = SRL_HIVE_LEVELS - 1; level >= 0; level--) {
        serde->special_from[(uint8_t)serde->separators[level]] = (uint8_t)level;
    }
    serde->special_from['\n'] = serde->special_from['\r'] = 0;
    if (serde->escape != '\0') {
        serde->special_from[(uint8_t)serde->escape] = 0;
    }
}

/*
 * The text for null may hold the escape, as \N does, but not last, where it would hide a separator.
 */
static bool is_valid_null(const srl_hive_serde *serde)
{
    for (size_t i = 0; i < serde->null.size; i++) {
        char byte = serde->null.data[i];
        if (serde->special_from[(uint8_t)byte] < SRL_HIVE_LEVELS &&
            (byte != serde->escape || i + 1 == serde->null.size)) {
            return false;
        }
    }
    return srl_span_is_one_line(serde->null);
}

static srload_status read_serde(srl_hive_serde *serde, const srload_config *config,
                                srload_error **err)
{
    *serde = (srl_hive_serde){.separators = {1, 2, 3, 4, 5, 6, 7, 8}, .null = srl_span_of("\\N")};

    /* The text for null is often empty, and srl_config_next() would skip such a setting. */
    for (size_t i = 0; i < config->count; i++) {
        const srl_setting *setting = &config->settings[i];
        if (strcmp(setting->key, "column_separator") == 0) {
            SRL_TRY(read_byte(setting, &serde->separators[0], err));
        } else if (srl_text_starts_nocase(setting->key, SRL_HIVE_SERDE_PREFIX)) {
            SRL_TRY(read_property(serde, setting, err));
        }
    }
    if (serde->escapes_line_breaks && serde->escape == '\0') {
        return srl_bad_option(err, "serde.serialization.escape.crlf needs serde.escape.delim");
    }
    if (memchr(serde->separators, serde->escape, SRL_HIVE_LEVELS) != NULL) {
        return srl_bad_option(err, "serde.escape.delim cannot be one of the separators");
    }
    mark_special_bytes(serde);
    return is_valid_null(serde)
               ? SRLOAD_OK
               : srl_bad_option(err, "the text for null, which serde.serialization.null.format "
                                     "sets, cannot hold a separator or end in the escape");
}

srload_status srl_hive_options_read(srl_hive_options *options, const srload_config *config,
                                    srload_error **err)
{
    SRL_TRY(srl_options_read(&srl_hive_option_table, config, options, err));
    SRL_TRY(srl_names_parse("partition_by", options->partition_by, &options->partition_names, err));
    return read_serde(&options->serde, config, err);
}

void srl_hive_options_free(srl_hive_options *options)
{
    srl_names_free(&options->partition_names);
}
