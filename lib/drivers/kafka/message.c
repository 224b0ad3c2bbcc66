#include "drivers/kafka/message.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "drivers/common/text_row.h"

void srl_kafka_writer_free(srl_kafka_writer *writer)
{
    srl_buf_free(&writer->topic);
    srl_buf_free(&writer->key);
    srl_buf_free(&writer->value);
    srl_buf_free(&writer->json);
    srl_buf_free(&writer->scratch);
    srl_free(writer->tokens);
    writer->tokens = NULL;
}

static bool is_text_row(const srl_kafka_writer *writer, const srl_row_ref *row)
{
    return srl_kafka_is_text_row(writer->text, srl_row_text(row));
}

/* Makes `*row` the JSON in writer->json. */
static srload_status point_at_json(const srl_kafka_writer *writer, srl_row_ref *row,
                                   srload_error **err)
{
    *row = (srl_row_ref){writer->json.data, (uint32_t)writer->json.size, row->index};
    return writer->json.failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

/* Replaces a text row by JSON that has only these fields. It leaves a row of JSON as it is. */
static srload_status pick_fields(srl_kafka_writer *writer, const srl_names *names, srl_row_ref *row,
                                 srload_error **err)
{
    if (names->count == 0 || !is_text_row(writer, row)) {
        return SRLOAD_OK;
    }
    const srl_layout *layout = writer->text->layout;
    srl_buf_reset(&writer->json);
    for (size_t i = 0, index; i < names->count; i++) {
        if (srl_index_find(&layout->index, srl_span_of(names->items[i]), &index)) {
            srl_put_member_name(&writer->json, 0, layout->fields[index].name);
            srl_kafka_text_put_field(&writer->json, writer->text, srl_row_text(row),
                                     names->items[i]);
        }
    }
    srl_end_row_object(&writer->json, 0, false);
    return point_at_json(writer, row, err);
}

static srload_status write_topic(srl_kafka_writer *writer, const srl_template *topic,
                                 srl_row_ref row, srload_error **err)
{
    srl_buf_reset(&writer->topic);
    SRL_TRY(pick_fields(writer, &topic->fields, &row, err));
    SRL_TRY(srl_template_put(topic, writer->load, &row, &writer->topic, err));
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
        srl_put_member_name(&writer->key, 0, srl_span_of(fields->items[i]));
        if (is_text_row(writer, row)) {
            srl_kafka_text_put_field(&writer->key, writer->text, srl_row_text(row),
                                     fields->items[i]);
        } else {
            put_key_value(writer, srl_row_value(writer->load, row, fields->items[i]));
        }
    }
    srl_buf_put_char(&writer->key, '}');
    return !writer->key.failed && !writer->scratch.failed;
}

/*
 * Where deletes are allowed, a key must have one spelling, so that a delete finds its messages.
 * Where the sink knows no columns, a field that is absent may be a misspelt one, which would give
 * all messages one key.
 */
static srload_status check_key(srl_kafka_writer *writer, srl_row_ref row, srload_error **err)
{
    const srl_layout *layout = writer->load->layout;
    if (!srl_kafka_checks_keys(writer->kafka, layout)) {
        return SRLOAD_OK;
    }
    const srl_names *fields = &writer->kafka->key_fields;
    SRL_TRY(pick_fields(writer, fields, &row, err));
    for (size_t i = 0; i < fields->count; i++) {
        const char *name = fields->items[i];
        if (layout->options.enable_upsert_delete) {
            SRL_TRY(srl_row_key_value(writer->load, &row, name, &(srl_json_token){0}, err));
        } else if (srl_row_value(writer->load, &row, name).text.size == 0) {
            return srl_refuse(err, "bad_rows",
                              "the message's key needs the field `%s`, which the row lacks; check "
                              "%s, or give the field as null",
                              name,
                              writer->kafka->partition_key_fields != NULL ? "partition_key_fields"
                                                                          : "primary_key");
        }
    }
    return SRLOAD_OK;
}

static srload_status put_token(srl_kafka_writer *writer, size_t index, srload_error **err)
{
    const srl_layout *layout = writer->load->layout;
    const srl_json_token *token = &writer->tokens[index];
    srl_span separator = writer->kafka->separator;
    srl_buf *out = &writer->value;
    srl_buf_put(out, separator.data, index > 0 ? separator.size : 0);
    size_t start = out->size;
    if (token->kind == SRL_JSON_NULL) {
        srl_buf_put_text(out, SRL_CSV_NULL);
    } else {
        srl_json_put_bare(out, token);
    }
    if (out->failed) {
        return srl_fail_nomem(err);
    }
    srload_status status = srl_kafka_check_field(
        (srl_span){srl_buf_span(out).data + start, out->size - start}, token->kind == SRL_JSON_NULL,
        index + 1 == layout->count, separator, err);
    if (status != SRLOAD_OK) {
        srl_error_blame(err, layout->fields[index].name.data);
    }
    return status;
}

static srload_status convert_json_to_text(srl_kafka_writer *writer, srl_span json,
                                          srload_error **err)
{
    const srl_layout *layout = writer->load->layout;
    if (layout->schema.takes_other_fields) {
        return srl_refuse(err, "bad_rows",
                          "an earlier sink spooled it without columns, which format=csv needs");
    }
    if (writer->tokens == NULL &&
        (writer->tokens = srl_alloc(layout->count, sizeof *writer->tokens)) == NULL) {
        return srl_fail_nomem(err);
    }
    SRL_TRY(srl_row_values(layout, json, writer->tokens, &(bool){false}, err));
    srl_buf_reset(&writer->value);
    for (size_t i = 0; i < layout->count; i++) {
        SRL_TRY(put_token(writer, i, err));
    }
    return SRLOAD_OK;
}

static srload_status write_value(srl_kafka_writer *writer, srl_row_ref row, srl_span *value,
                                 srload_error **err)
{
    srl_span separator = writer->kafka->separator;
    if (is_text_row(writer, &row)) {
        if (srl_span_equals(writer->text->separator, separator)) {
            *value = srl_kafka_text_value(writer->text, srl_row_text(&row));
            return SRLOAD_OK;
        }
        srl_buf_reset(&writer->json);
        srl_kafka_text_put_json(&writer->json, writer->text, srl_row_text(&row));
        SRL_TRY(point_at_json(writer, &row, err));
    }
    if (srl_row_is_delete(writer->load, &row)) {
        *value = (srl_span){0};
    } else if (separator.size == 0) {
        *value = srl_row_text(&row);
    } else {
        SRL_TRY(convert_json_to_text(writer, srl_row_text(&row), err));
        *value = srl_buf_span(&writer->value);
    }
    return SRLOAD_OK;
}

srload_status srl_kafka_check_row(srl_kafka_writer *writer, const srl_row_ref *row,
                                  srload_error **err)
{
    const srl_kafka *kafka = writer->kafka;
    SRL_TRY(check_key(writer, *row, err));
    for (size_t i = 0; i < kafka->topic_count; i++) {
        if (kafka->topics[i].fields.count > 0) {
            SRL_TRY(write_topic(writer, &kafka->topics[i], *row, err));
        }
    }
    return write_value(writer, *row, &(srl_span){0}, err);
}

/* Computes Java's String.hashCode(), which works on UTF-16, and drops its sign bit. */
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

srload_status srl_kafka_write(srl_kafka_writer *writer, const srl_template *topic,
                              const srl_row_ref *row, srl_kafka_message *message, uint32_t *hash,
                              srload_error **err)
{
    *message = (srl_kafka_message){0};
    if (!is_text_row(writer, row)) {
        SRL_TRY(check_key(writer, *row, err));
    }
    SRL_TRY(write_topic(writer, topic, *row, err));
    SRL_TRY(write_value(writer, *row, &message->value, err));
    message->topic = srl_buf_text(&writer->topic);
    message->partition = choose_partition(writer->kafka, message->value, hash);
    bool has_key = writer->kafka->key_fields.count > 0;
    if (writer->topic.failed || (has_key && !srl_kafka_write_key(writer, row))) {
        return srl_fail_nomem(err);
    }
    message->key = has_key ? srl_buf_span(&writer->key) : (srl_span){0};
    return SRLOAD_OK;
}
