#include "stress/fuzz/table.h"

#include <jansson.h>

/* Refusing a key is slow, and would end most inputs before they reach anything else. */
static const char *option_for(const char *key)
{
    size_t count = 0;
    size_t sum = 0;
    for (const char *name; (name = srload_option_name(count)) != NULL; count++) {
        size_t size = strlen(name);
        if (strncmp(key, name, name[size - 1] == '.' ? size : size + 1) == 0) {
            return key;
        }
    }
    for (; *key != '\0'; key++) {
        sum += (unsigned char)*key;
    }
    require(count > 0);
    return srload_option_name(sum % count);
}

bool table_take_options(fuzz_table *table, srl_span *input)
{
    for (srl_span line; (line = take_until(input, '\n')).size > 0;) {
        const char *key = option_for(text_of(take_until(&line, '=')));
        if (!is_accepted(srload_config_set(&table->config, key, text_of(line), ERR),
                         SRLOAD_ERR_USAGE)) {
            return false;
        }
    }
    return true;
}

bool table_read_options(fuzz_table *table)
{
    table->row_format = table->row_format != NULL ? table->row_format : &srl_stream_load_format;
    return is_accepted(srl_format_open(&table->format, table->row_format, &table->config, ERR),
                       SRLOAD_ERR_USAGE) &&
           is_accepted(
               srl_layout_init(&table->layout, table->format.ops->dialect, &table->config, ERR),
               SRLOAD_ERR_USAGE);
}

static srload_status build(fuzz_table *table, srload_error **err)
{
    const srl_layout *layout = &table->layout;
    SRL_TRY(srl_layout_build(&table->layout, &table->config, &table->warnings, err));
    SRL_TRY(srl_format_plan(&table->format, layout, SRL_ROW_MAX_BYTES, err));
    SRL_TRY(srl_encoder_init(&table->encoder, &table->format, err));
    SRL_TRY(srl_decoder_init(&table->decoder, &table->format, err));
    return srl_json_row_init(&table->json, layout, err);
}

bool table_build(fuzz_table *table)
{
    return is_accepted(build(table, ERR), SRLOAD_ERR_USAGE);
}

void table_free(fuzz_table *table)
{
    for (const srload_error *warning = table->warnings; warning != NULL; warning = warning->next) {
        require_legible(warning);
    }
    srload_error_free(table->warnings);
    srl_json_row_free(&table->json);
    srl_decoder_free(&table->decoder);
    srl_encoder_free(&table->encoder);
    srl_format_close(&table->format);
    srl_layout_free(&table->layout);
    srl_config_clear(&table->config);
}

srload_status table_take_raw(fuzz_table *table, srl_span row, srload_error **err)
{
    return srl_encode_raw(&table->encoder, row, &row, err);
}

bool table_encode_json(fuzz_table *table, srl_span object)
{
    const srl_json_row *row = &table->json;
    return is_accepted(srl_json_row_read(&table->json, object, ERR), SRLOAD_ERR_ROW) &&
           is_accepted(srl_encode_row(&table->encoder, row->values, row->is_delete, ERR),
                       SRLOAD_ERR_ROW);
}

/* Splits as the server does: at each delimiter from the left, with no regard for quotes. */
static size_t count_parts(srl_span text, srl_span delimiter)
{
    const char *end = text.data + text.size;
    size_t count = 1;
    for (const char *at = text.data;
         (at = memmem(at, (size_t)(end - at), delimiter.data, delimiter.size)) != NULL; count++) {
        at += delimiter.size;
    }
    return count;
}

static void require_framing(fuzz_table *table, srl_span row)
{
    const srl_layout *layout = &table->layout;
    size_t count = 0;
    if (srl_stream_load_of(&table->format)->is_csv) {
        require(table_take_raw(table, row, ERR) == SRLOAD_OK);
        count = count_parts(row, srl_stream_load_of(&table->format)->separator);
    } else {
        srl_json_reader reader = srl_json_read_row(row);
        for (srl_json_token key, value; srl_json_next(&reader, &key, &value);) {
            count++;
        }
        require(srl_json_finish(&reader, ERR) == SRLOAD_OK);
    }
    require(count == layout->count + layout->options.enable_upsert_delete);
}

/* Where the type is unknown, a string given as JSON keeps its own escapes only the first time. */
static bool is_respelt(const fuzz_table *table, srl_span again, srl_span row)
{
    bool has_unknown_type = false;
    for (size_t i = 0; i < table->layout.count; i++) {
        has_unknown_type |= table->layout.fields[i].check == srl_check_for(&(srl_type){0});
    }
    if (!has_unknown_type || srl_stream_load_of(&table->format)->is_csv) {
        return false;
    }
    json_t *first = json_loadb(row.data, row.size, JSON_ALLOW_NUL, NULL);
    json_t *second = json_loadb(again.data, again.size, JSON_ALLOW_NUL, NULL);
    bool is_same = first == second || json_equal(first, second); /* jansson may read neither. */
    json_decref(first);
    json_decref(second);
    return is_same;
}

void require_round_trip(fuzz_table *table)
{
    /* A copy of exactly its size, so that reading past its end is caught. */
    size_t size = table->encoder.row.size;
    char *copy = srl_alloc(size, 1);
    require(copy != NULL);
    srl_span row = {memcpy(copy, table->encoder.row.data, size), size};
    require_framing(table, row);

    srl_buf object = {0};
    srl_decode_to_json(&table->decoder, row, &object);
    require(table_encode_json(table, srl_buf_span(&object)));
    srl_span again = srl_buf_span(&table->encoder.row);
    if (!srl_span_equals(again, row) && !is_respelt(table, again, row)) {
        require_same(again, row);
    }
    srl_buf_free(&object);
    srl_free(copy);
}
