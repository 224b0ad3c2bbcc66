#include "input/cdc/encoding.h"

#include "base/alloc.h"
#include "base/text/number.h"
#include "base/text/text.h"

#define DEBEZIUM "io.debezium."
#define CONNECT "org.apache.kafka.connect.data."

static const struct {
    const char *hint;
    const char *names[9];
} kinds[] = {
    [SRL_CDC_PLAIN] = {"plain",
                       {DEBEZIUM "data.Json", DEBEZIUM "data.Enum", DEBEZIUM "data.EnumSet",
                        DEBEZIUM "data.Uuid", DEBEZIUM "data.Xml", DEBEZIUM "time.ZonedTime",
                        DEBEZIUM "time.Year", DEBEZIUM "time.MicroDuration"}},
    [SRL_CDC_BOOLEAN] = {"boolean", {NULL}},
    [SRL_CDC_DAYS] = {"days", {DEBEZIUM "time.Date", CONNECT "Date"}},
    [SRL_CDC_MILLIS] = {"millis", {DEBEZIUM "time.Timestamp", CONNECT "Timestamp"}},
    [SRL_CDC_MICROS] = {"micros", {DEBEZIUM "time.MicroTimestamp"}},
    [SRL_CDC_NANOS] = {"nanos", {DEBEZIUM "time.NanoTimestamp"}},
    [SRL_CDC_ZONED] = {"zoned", {DEBEZIUM "time.ZonedTimestamp"}},
    [SRL_CDC_LOCAL] = {"local",
                       {DEBEZIUM "time.IsoTimestamp", DEBEZIUM "time.IsoDate",
                        DEBEZIUM "time.IsoTime"}},
    [SRL_CDC_TIMESTAMP] = {"timestamp", {NULL}},
    [SRL_CDC_TIME_MILLIS] = {"time_millis", {DEBEZIUM "time.Time", CONNECT "Time"}},
    [SRL_CDC_TIME_MICROS] = {"time_micros", {DEBEZIUM "time.MicroTime"}},
    [SRL_CDC_TIME_NANOS] = {"time_nanos", {DEBEZIUM "time.NanoTime"}},
    [SRL_CDC_DECIMAL] = {"decimal:SCALE", {CONNECT "Decimal"}},
    [SRL_CDC_VARIABLE_DECIMAL] = {NULL, {DEBEZIUM "data.VariableScaleDecimal"}},
    [SRL_CDC_UINT64] = {"uint64", {NULL}},
    [SRL_CDC_BITS] = {"bits", {DEBEZIUM "data.Bits"}},
    [SRL_CDC_BASE64] = {"base64", {NULL}},
    [SRL_CDC_HEX] = {"hex", {NULL}},
    [SRL_CDC_JSON] = {"json", {NULL}},
    [SRL_CDC_SET] = {"set", {NULL}},
    [SRL_CDC_UNTYPED] = {NULL, {NULL}},
};

const char *srl_cdc_hint_word(srl_cdc_kind kind)
{
    return kinds[kind].hint != NULL ? kinds[kind].hint : "";
}

bool srl_cdc_parse_scale(srl_span text, int32_t *scale)
{
    srl_number number;
    int64_t whole = 0;
    bool is_valid = srl_number_parse(text, &number) && srl_number_to_int(&number, &whole);
    *scale = (int32_t)whole;
    return is_valid && *scale == whole;
}

bool srl_cdc_parse_length(srl_span text, int32_t *length)
{
    int32_t number;
    bool is_valid = srl_cdc_parse_scale(text, &number) && number > 0 && number <= UINT8_MAX;
    *length = is_valid ? number : 0;
    return is_valid;
}

static srload_status parse_hint(srl_setting setting, srl_cdc_encoding *hint, srload_error **err)
{
    static const char decimal[] = "decimal:";
    if (srl_text_starts_nocase(setting.value, decimal) &&
        srl_cdc_parse_scale(srl_span_of(setting.value + strlen(decimal)), &hint->scale)) {
        hint->kind = SRL_CDC_DECIMAL;
        return SRLOAD_OK;
    }
    static const char binary[] = "base64:";
    if (srl_text_starts_nocase(setting.value, binary) &&
        srl_cdc_parse_length(srl_span_of(setting.value + strlen(binary)), &hint->length)) {
        hint->kind = SRL_CDC_BASE64;
        return SRLOAD_OK;
    }
    for (hint->kind = 0; hint->kind < SRL_COUNT(kinds); hint->kind++) {
        if (hint->kind != SRL_CDC_DECIMAL &&
            srl_text_is_nocase(setting.value, srl_cdc_hint_word(hint->kind))) {
            return SRLOAD_OK;
        }
    }
    srload_status status =
        srl_bad_option(err, SRL_CDC_HINT_PREFIX "%s: \"%s\" is none of", setting.key,
                       srl_excerpt_of(srl_span_of(setting.value)).text);
    for (size_t i = 0; i < SRL_COUNT(kinds); i++) {
        srl_error_suffix(err, "%s%s", kinds[i].hint != NULL ? " " : "", srl_cdc_hint_word(i));
    }
    return status;
}

srload_status srl_cdc_read_hints(const srl_layout *layout, const srload_config *config,
                                 srl_cdc_encoding *hints, srload_error **err)
{
    srl_setting setting;
    for (size_t i = 0, field_index; srl_config_next(config, SRL_CDC_HINT_PREFIX, &i, &setting);) {
        if (!srl_index_find(&layout->index, srl_span_of(setting.key), &field_index)) {
            return srl_fail(err, SRLOAD_ERR_USAGE, "unknown_column",
                            SRL_CDC_HINT_PREFIX "%s: the sink has no such column", setting.key);
        }
        SRL_TRY(parse_hint(setting, &hints[field_index], err));
    }
    return SRLOAD_OK;
}

static srl_cdc_kind kind_named(srl_span name)
{
    for (srl_cdc_kind kind = 0; kind < SRL_COUNT(kinds); kind++) {
        for (const char *const *known = kinds[kind].names; *known != NULL; known++) {
            if (srl_span_equals(name, srl_span_of(*known))) {
                return kind;
            }
        }
    }
    return SRL_CDC_UNKNOWN;
}

/* Returns a member's unescaped characters if it is a string, and otherwise its JSON text. */
static srl_span member_text(srl_span object, const char *name, srl_buf *scratch)
{
    srl_json_token token = srl_json_find(object, name);
    return token.kind == SRL_JSON_STRING ? srl_json_string(&token, scratch) : token.text;
}

/* Derives the encoding from a field's type. The converter writes all bytes in base64. */
static srl_cdc_kind kind_of_type(srl_span type, srl_type_kind column)
{
    return srl_span_is_nocase(type, "boolean")                            ? SRL_CDC_BOOLEAN
           : srl_span_is_nocase(type, "bytes") && column == SRL_VARBINARY ? SRL_CDC_BASE64
                                                                          : SRL_CDC_UNKNOWN;
}

static srload_status read_field(srl_span field, const srl_type *column, srl_cdc_encoding *encoding,
                                srl_buf *scratch, srload_error **err)
{
    for (srl_json_token items; (items = srl_json_find(field, "items")).kind == SRL_JSON_OBJECT;) {
        field = items.text;
        column = column->kind == SRL_ARRAY ? &column->children[0] : column;
        encoding->is_array = true;
    }
    encoding->kind = kind_named(member_text(field, "name", scratch));
    if (encoding->kind == SRL_CDC_UNKNOWN &&
        (!encoding->is_array || column->kind == SRL_VARBINARY)) {
        encoding->kind = kind_of_type(member_text(field, "type", scratch), column->kind);
    }
    if (encoding->kind == SRL_CDC_DECIMAL &&
        !srl_cdc_parse_scale(member_text(srl_json_find(field, "parameters").text, "scale", scratch),
                             &encoding->scale)) {
        return srl_refuse(err, "bad_event", "its schema has a Decimal without a scale");
    }
    return SRLOAD_OK;
}

static srload_status read_struct(srl_cdc_schema *schema, const srl_layout *layout, srl_span text,
                                 srl_cdc_part part, srload_error **err)
{
    srl_buf scratch = {0};
    srload_status status = SRLOAD_OK;
    srl_json_reader reader = srl_json_read(srl_json_find(text, "fields").text);
    srl_json_enter(&reader, '[');
    for (srl_json_token field; status == SRLOAD_OK && srl_json_next(&reader, NULL, &field);) {
        size_t field_index;
        srl_span name = member_text(field.text, "field", &scratch);
        srl_cdc_part inner = srl_span_equals(name, srl_span_of("before"))  ? SRL_CDC_BEFORE
                             : srl_span_equals(name, srl_span_of("after")) ? SRL_CDC_AFTER
                                                                           : part;
        if (srl_index_find(&layout->index, name, &field_index)) {
            srl_cdc_encoding *encoding = &schema->encodings[part * layout->count + field_index];
            status =
                read_field(field.text, layout->fields[field_index].type, encoding, &scratch, err);
        }
        if (status == SRLOAD_OK && part == SRL_CDC_FLAT && inner != part) {
            status = read_struct(schema, layout, field.text, inner, err);
        }
    }
    status = status == SRLOAD_OK && scratch.failed ? srl_fail_nomem(err) : status;
    srl_buf_free(&scratch);
    return status;
}

srload_status srl_cdc_schema_read(srl_cdc_schema *schema, const srl_layout *layout, srl_span text,
                                  srload_error **err)
{
    if (srl_span_equals(text, srl_buf_span(&schema->text))) {
        return SRLOAD_OK;
    }
    srl_buf_reset(&schema->text);
    srl_free(schema->encodings);
    schema->encodings = srl_alloc(SRL_CDC_PART_COUNT * layout->count, sizeof *schema->encodings);
    if (schema->encodings == NULL) {
        return srl_fail_nomem(err);
    }
    SRL_TRY(read_struct(schema, layout, text, SRL_CDC_FLAT, err));
    srl_buf_put_span(&schema->text, text); /* A failure here only loses the cached copy. */
    return SRLOAD_OK;
}

void srl_cdc_schema_free(srl_cdc_schema *schema)
{
    srl_buf_free(&schema->text);
    srl_free(schema->encodings);
}
