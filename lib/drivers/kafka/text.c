#include "drivers/kafka/text.h"

#include "base/text/text.h"
#include "drivers/common/text_row.h"

const srl_kafka_text *srl_kafka_text_of(const srl_format *format)
{
    return strcmp(format->ops->name, SRL_KAFKA_TEXT_FORMAT) == 0 ? format->state : NULL;
}

/* The last field is all that is left, since it may end in a part of the separator. */
static srl_span take_field(const srl_kafka_text *text, size_t index, srl_span *rest)
{
    const char *end =
        index + 1 < text->layout->count
            ? memmem(rest->data, rest->size, text->separator.data, text->separator.size)
            : NULL;
    srl_span field = {rest->data, end != NULL ? (size_t)(end - rest->data) : rest->size};
    size_t taken = field.size + (end != NULL ? text->separator.size : 0);
    *rest = (srl_span){rest->data + taken, rest->size - taken};
    return field;
}

static char spelling_of(const srl_kafka_text *text, srl_span row, size_t index)
{
    size_t value_size = srl_kafka_text_value(text, row).size;
    return (char)(value_size + 1 < row.size ? row.data[value_size + index] : SRL_KAFKA_BY_TYPE);
}

static void put_json(srl_buf *out, const srl_type *type, char spelling, srl_span field)
{
    if (srl_span_equals(field, srl_span_of(SRL_CSV_NULL))) {
        srl_buf_put_text(out, "null");
    } else if (spelling == SRL_KAFKA_BY_TYPE ? srl_is_bare_in_json(type, field)
                                             : spelling == SRL_KAFKA_BARE) {
        srl_buf_put_span(out, field);
    } else {
        srl_json_put_string(out, field);
    }
}

void srl_kafka_text_put_field(srl_buf *out, const srl_kafka_text *text, srl_span row,
                              const char *name)
{
    size_t index;
    if (!srl_index_find(&text->layout->index, srl_span_of(name), &index)) {
        srl_buf_put_text(out, "null");
        return;
    }
    srl_span rest = srl_kafka_text_value(text, row);
    for (size_t i = 0; i < index; i++) {
        take_field(text, i, &rest);
    }
    put_json(out, text->layout->fields[index].type, spelling_of(text, row, index),
             take_field(text, index, &rest));
}

void srl_kafka_text_put_json(srl_buf *out, const srl_kafka_text *text, srl_span row)
{
    size_t start = out->size;
    srl_span rest = srl_kafka_text_value(text, row);
    for (size_t i = 0; i < text->layout->count; i++) {
        srl_span field = take_field(text, i, &rest);
        char spelling = spelling_of(text, row, i);
        if (spelling != SRL_KAFKA_ABSENT) {
            srl_put_member_name(out, start, text->layout->fields[i].name);
            put_json(out, text->layout->fields[i].type, spelling, field);
        }
    }
    srl_end_row_object(out, start, false);
}

srload_status srl_kafka_check_field(srl_span field, bool is_null, bool is_last, srl_span separator,
                                    srload_error **err)
{
    if (is_last ? memmem(field.data, field.size, separator.data, separator.size) != NULL
                : srl_clashes_with(field, separator)) {
        return srl_refuse(err, "not_representable",
                          "the value holds the column_separator; use format=json");
    }
    return !is_null && srl_span_equals(field, srl_span_of(SRL_CSV_NULL))
               ? srl_refuse(err, "not_representable",
                            "the text would be read as NULL; use format=json")
               : SRLOAD_OK;
}
