/* A row as a message: its topic, key, value and partition. */
#include "base/alloc.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "drivers/kafka/kafka.h"

enum {
    TOPIC_MAX_BYTES = 249
};

void srl_kafka_writer_free(srl_kafka_writer *writer)
{
    srl_buf_free(&writer->topic);
    srl_buf_free(&writer->key);
    srl_buf_free(&writer->value);
    srl_buf_free(&writer->scratch);
    srl_free(writer->values);
}

bool srl_kafka_is_topic(srl_span name)
{
    bool is_valid = name.size > 0 && name.size <= TOPIC_MAX_BYTES && !srl_span_is(name, ".") &&
                    !srl_span_is(name, "..");
    for (size_t i = 0; is_valid && i < name.size; i++) {
        char byte = name.data[i];
        is_valid =
            srl_is_letter(byte) || srl_is_digit(byte) || byte == '.' || byte == '_' || byte == '-';
    }
    return is_valid;
}

const char *srl_kafka_topic_problem(const srl_kafka *kafka, srl_span name)
{
    bool is_progress =
        kafka->progress_topic != NULL && srl_span_equals(name, srl_span_of(kafka->progress_topic));
    return !srl_kafka_is_topic(name) ? SRL_KAFKA_TOPIC_RULE
           : is_progress             ? "that is the progress_topic"
                                     : NULL;
}

static srload_status write_topic(srl_kafka_writer *writer, const srl_template *topic,
                                 const srl_row_ref *row, srload_error **err)
{
    writer->topic.size = 0;
    SRL_TRY(srl_template_put(topic, writer->load, row, &writer->topic, err));
    srl_span name = srl_buf_span(&writer->topic);
    const char *problem =
        topic->fields.count > 0 ? srl_kafka_topic_problem(writer->kafka, name) : NULL;
    return problem == NULL
               ? SRLOAD_OK
               : srl_refuse(err, "bad_rows", "\"%s\": %s", srl_excerpt_of(name).text, problem);
}

/* Equal text must give equal bytes, however a raw row has escaped it. */
static void put_key_value(srl_kafka_writer *writer, srl_json_token value)
{
    if (value.kind == SRL_JSON_STRING && value.has_escapes) {
        writer->scratch.size = 0;
        srl_json_put_string(&writer->key, srl_json_string(&value, &writer->scratch));
    } else {
        srl_buf_put_span(&writer->key, value.text.size > 0 ? value.text : srl_span_of("null"));
    }
}

bool srl_kafka_write_key(srl_kafka_writer *writer, const srl_row_ref *row)
{
    const srl_names *fields = &writer->kafka->key_fields;
    writer->key.size = 0;
    for (size_t i = 0; i < fields->count; i++) {
        srl_buf_put_char(&writer->key, i == 0 ? '{' : ',');
        srl_json_put_string(&writer->key, srl_span_of(fields->items[i]));
        srl_buf_put_char(&writer->key, ':');
        put_key_value(writer, srl_row_value(writer->load, row, fields->items[i]));
    }
    srl_buf_put_char(&writer->key, '}');
    return !writer->key.failed && !writer->scratch.failed;
}

/* There are no quotes and no escapes: a reader splits at each separator. */
static srload_status put_cell(srl_kafka_writer *writer, size_t place, srload_error **err)
{
    const srl_layout *layout = writer->load->layout;
    const srl_json_token *value = &writer->values[place];
    srl_span separator = writer->kafka->separator;
    srl_buf *out = &writer->value;
    size_t start = out->size;
    if (value->kind == SRL_JSON_NULL) {
        srl_buf_put_text(out, SRL_CSV_NULL);
    } else {
        srl_json_put_bare(out, value);
    }
    if (out->failed) {
        return srl_fail_nomem(err);
    }
    srl_span text = {srl_buf_span(out).data + start, out->size - start};
    bool is_last = place + 1 == layout->count;
    bool is_split = is_last ? memmem(text.data, text.size, separator.data, separator.size) != NULL
                            : srl_clashes_with(text, separator);
    if (is_split ||
        (value->kind != SRL_JSON_NULL && srl_span_equals(text, srl_span_of(SRL_CSV_NULL)))) {
        srl_error_give(err, srl_error_new("not_representable", "%s; use format=json",
                                          is_split ? "the value holds the column_separator"
                                                   : "the text would be read as NULL"));
        srl_error_blame(err, layout->fields[place].name.data);
        return SRLOAD_ERR_ROW;
    }
    srl_buf_put(out, separator.data, is_last ? 0 : separator.size);
    return SRLOAD_OK;
}

static srload_status write_text(srl_kafka_writer *writer, const srl_row_ref *row,
                                srload_error **err)
{
    const srl_layout *layout = writer->load->layout;
    if (layout->schema.takes_other_fields) {
        return srl_refuse(err, "bad_rows",
                          "an earlier sink spooled it without columns, which format=csv needs");
    }
    if (writer->values == NULL &&
        (writer->values = srl_alloc(layout->count, sizeof *writer->values)) == NULL) {
        return srl_fail_nomem(err);
    }
    SRL_TRY(srl_row_values(layout, srl_row_text(row), writer->values, &(bool){false}, err));
    writer->value.size = 0;
    for (size_t i = 0; i < layout->count; i++) {
        SRL_TRY(put_cell(writer, i, err));
    }
    return writer->value.failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

static srload_status write_value(srl_kafka_writer *writer, const srl_row_ref *row, srl_span *value,
                                 srload_error **err)
{
    const srl_kafka *kafka = writer->kafka;
    if (srl_row_is_delete(writer->load, row)) {
        *value = (srl_span){0};
        return SRLOAD_OK;
    }
    if (kafka->separator.size == 0) {
        *value = srl_row_text(row);
        return SRLOAD_OK;
    }
    SRL_TRY(write_text(writer, row, err));
    *value = srl_buf_span(&writer->value);
    return SRLOAD_OK;
}

/* Java's String.hashCode(), which goes by UTF-16, without its sign. */
static uint32_t hash_as_java_does(srl_span text)
{
    uint32_t hash = 0;
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        size_t size = srl_utf8_char_size(at, end);
        uint32_t code_point = (unsigned char)*at++ & (size > 1 ? 0x7FU >> size : 0xFFU);
        for (; size > 1; size--) {
            code_point = code_point << 6 | ((unsigned char)*at++ & 0x3FU);
        }
        if (code_point > 0xFFFF) {
            hash = 31 * hash + 0xD800 + ((code_point - 0x10000) >> 10);
            code_point = 0xDC00 + (code_point & 0x3FF);
        }
        hash = 31 * hash + code_point;
    }
    return hash & INT32_MAX;
}

static int32_t choose_partition(const srl_kafka *kafka, srl_span value, uint32_t *hash)
{
    const srl_names *texts = &kafka->assigned_texts;
    for (size_t i = 0; value.data != NULL && i < texts->count; i++) {
        if (memmem(value.data, value.size, texts->items[i], strlen(texts->items[i])) != NULL) {
            return (int32_t)i;
        }
    }
    *hash = texts->count > 0 ? hash_as_java_does(value) : 0;
    return (int32_t)kafka->partition;
}

/* A delete must find the messages that it is for. */
static srload_status check_key(const srl_kafka_writer *writer, const srl_row_ref *row,
                               srload_error **err)
{
    const srl_names *fields = &writer->kafka->key_fields;
    for (size_t i = 0; writer->load->layout->options.enable_upsert_delete && i < fields->count;
         i++) {
        SRL_TRY(srl_row_key_value(writer->load, row, fields->items[i], &(srl_json_token){0}, err));
    }
    return SRLOAD_OK;
}

srload_status srl_kafka_write(srl_kafka_writer *writer, const srl_template *topic,
                              const srl_row_ref *row, srl_kafka_message *message, uint32_t *hash,
                              srload_error **err)
{
    *message = (srl_kafka_message){0};
    SRL_TRY(check_key(writer, row, err));
    SRL_TRY(write_topic(writer, topic, row, err));
    SRL_TRY(write_value(writer, row, &message->value, err));
    message->topic = srl_buf_text(&writer->topic);
    message->partition = choose_partition(writer->kafka, message->value, hash);
    bool has_key = writer->kafka->key_fields.count > 0;
    if (writer->topic.failed || (has_key && !srl_kafka_write_key(writer, row))) {
        return srl_fail_nomem(err);
    }
    message->key = has_key ? srl_buf_span(&writer->key) : (srl_span){0};
    return SRLOAD_OK;
}
