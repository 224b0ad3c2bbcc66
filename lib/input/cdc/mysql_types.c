#include "input/cdc/mysql_types.h"

#include "base/alloc.h"
#include "base/text/text.h"

static srl_span first_word(srl_span type)
{
    size_t size = 0;
    while (size < type.size && srl_is_letter(type.data[size])) {
        size++;
    }
    return (srl_span){type.data, size};
}

/* Returns what stands between the outer parentheses, as in binary(16) or enum('a','b'). */
static srl_span arguments_of(srl_span type)
{
    const char *open = memchr(type.data, '(', type.size);
    const char *close = memrchr(type.data, ')', type.size);
    return open != NULL && close != NULL && open < close
               ? (srl_span){open + 1, (size_t)(close - open - 1)}
               : srl_span_of("");
}

static srl_cdc_encoding padded_binary(srl_span length)
{
    srl_cdc_encoding encoding = {.kind = SRL_CDC_LATIN1};
    srl_cdc_parse_length(length.size > 0 ? length : srl_span_of("1"), &encoding.length);
    return encoding;
}

static srl_cdc_encoding encoding_of(srl_span type, const srl_layout *layout, srl_type_kind column)
{
    srl_span word = first_word(type);
    bool is_time = column == SRL_DATE || column == SRL_DATETIME;
    if (srl_span_is_nocase(word, "binary")) {
        return padded_binary(arguments_of(type));
    }
    if (srl_span_is_listed("varbinary,*blob,geom*,*point,*linestring,*polygon", word)) {
        return (srl_cdc_encoding){.kind = SRL_CDC_LATIN1};
    }
    if (srl_span_is_listed("enum,set", word)) {
        srl_span labels = arguments_of(type);
        return (srl_cdc_encoding){srl_span_is_nocase(word, "set") ? SRL_CDC_SET_BITS
                                                                  : SRL_CDC_ENUM_INDEX,
                                  .labels = labels, .yields_to_hint = labels.size == 0};
    }
    if (srl_span_is_nocase(word, "bit") ||
        (srl_span_is_listed("*int,integer", word) && srl_span_is_listed("*unsigned*", type))) {
        return (srl_cdc_encoding){.kind = SRL_CDC_UNSIGNED};
    }
    /* A sink that names no zone has asked for none, and gets the wall clock that Canal printed. */
    bool is_shifted = srl_span_is_nocase(word, "timestamp") && layout->rules.zone != NULL;
    srl_cdc_kind kind = !is_time                                              ? SRL_CDC_PLAIN
                        : is_shifted                                          ? SRL_CDC_TIMESTAMP
                        : srl_span_is_listed("date,datetime,timestamp", word) ? SRL_CDC_LOCAL
                                                                              : SRL_CDC_PLAIN;
    return (srl_cdc_encoding){kind, .yields_to_hint = true};
}

static void read_types(srl_cdc_mysql_types *types, const srl_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        bool is_binary = layout->fields[i].type->kind == SRL_VARBINARY;
        types->encodings[i] =
            (srl_cdc_encoding){is_binary ? SRL_CDC_LATIN1 : SRL_CDC_PLAIN, .yields_to_hint = true};
    }
    srl_json_reader reader = srl_json_read(srl_buf_span(&types->text));
    bool is_object = srl_json_enter(&reader, '{');
    for (srl_json_token name, type; is_object && srl_json_next(&reader, &name, &type);) {
        size_t index;
        if (type.kind == SRL_JSON_STRING &&
            srl_index_find(&layout->index, srl_json_string(&name, &types->unescaped), &index)) {
            types->encodings[index] = encoding_of(srl_json_string(&type, &types->unescaped), layout,
                                                  layout->fields[index].type->kind);
        }
    }
}

srload_status srl_cdc_mysql_types_read(srl_cdc_mysql_types *types, const srl_layout *layout,
                                       srl_span text, srload_error **err)
{
    if (srl_span_equals(text, srl_buf_span(&types->text))) {
        return SRLOAD_OK;
    }
    srl_buf_reset(&types->text);
    srl_buf_reset(&types->unescaped);
    if (types->encodings == NULL) {
        types->encodings = srl_alloc(layout->count, sizeof *types->encodings);
    }
    /* With this much room, the unescaped types never move. */
    if (types->encodings == NULL || srl_buf_room(&types->unescaped, 2 * text.size) == NULL ||
        srl_buf_room(&types->text, text.size) == NULL) {
        return srl_fail_nomem(err);
    }
    srl_buf_put_span(&types->text, text);
    read_types(types, layout);
    return SRLOAD_OK;
}

void srl_cdc_mysql_types_free(srl_cdc_mysql_types *types)
{
    srl_buf_free(&types->text);
    srl_buf_free(&types->unescaped);
    srl_free(types->encodings);
}
