/*
 * A tool can encode one column type in several ways. An event's schema or the option cdc_hint
 * says which it has used, and this module reads both.
 */
#ifndef SRL_CDC_ENCODING_H
#define SRL_CDC_ENCODING_H

#include "base/text/json.h"
#include "row/layout.h"

#define SRL_CDC_SET_HINT "; set the column's " SRL_CDC_HINT_PREFIX "NAME to "

/* The order matters: the encoded kinds run from DAYS to BITS, and times of day follow the dates. */
typedef enum srl_cdc_kind {
    SRL_CDC_UNKNOWN, /* Neither a schema nor a hint names the encoding. */
    SRL_CDC_PLAIN,   /* The value means what it says. */
    SRL_CDC_BOOLEAN, /* The value is true or false, which an SQL reader may see as 1 or 0. */
    SRL_CDC_DAYS,
    SRL_CDC_MILLIS,
    SRL_CDC_MICROS,
    SRL_CDC_NANOS,
    SRL_CDC_ZONED,
    SRL_CDC_LOCAL,
    SRL_CDC_TIMESTAMP,    /* An instant, as a wall clock in the zone of its image. */
    SRL_CDC_UNTYPED_TIME, /* Either of the last two. */
    SRL_CDC_TIME_MILLIS,
    SRL_CDC_TIME_MICROS,
    SRL_CDC_TIME_NANOS,
    SRL_CDC_DECIMAL,
    SRL_CDC_VARIABLE_DECIMAL,
    SRL_CDC_UINT64,
    SRL_CDC_BITS,
    SRL_CDC_BASE64,
    SRL_CDC_HEX,
    SRL_CDC_JSON, /* The value is a JSON document as it stands, even if it is a string. */

    /* The rest are Canal's and Maxwell's. */
    SRL_CDC_LATIN1, /* Each character stands for a byte. */
    SRL_CDC_UNSIGNED,
    SRL_CDC_ENUM_INDEX,
    SRL_CDC_SET_BITS,
    SRL_CDC_SET,     /* An array of labels. */
    SRL_CDC_UNTYPED, /* Text, a SET or a JSON document. */
} srl_cdc_kind;

/* Whether a value in this encoding would mislead even in a string column. */
static inline bool srl_cdc_is_encoded(srl_cdc_kind kind)
{
    return kind >= SRL_CDC_DAYS && kind <= SRL_CDC_BITS;
}

/* The encoding of an array is that of its items. */
typedef struct srl_cdc_encoding {
    srl_cdc_kind kind;
    int32_t scale;       /* The scale that a decimal has at the source. */
    int32_t length;      /* The size of a BINARY(n). */
    bool is_array;       /* The schema says that the field is one. */
    bool yields_to_hint; /* The message leaves room for doubt. */
    srl_span labels;     /* Those of an ENUM or a SET, as its definition has them. */
} srl_cdc_encoding;

/* Reads the n of a BINARY(n). */
bool srl_cdc_parse_length(srl_span text, int32_t *length);

/* Returns the word for this encoding in the option cdc_hint, or "". */
const char *srl_cdc_hint_word(srl_cdc_kind kind);

bool srl_cdc_parse_scale(srl_span text, int32_t *scale);

/* Fills one encoding for each field from the options cdc_hint.COLUMN. */
srload_status srl_cdc_read_hints(const srl_layout *layout, const srload_config *config,
                                 srl_cdc_encoding *hints, srload_error **err);

/* These are the parts of an event that can hold a row. */
typedef enum srl_cdc_part {
    SRL_CDC_FLAT,
    SRL_CDC_BEFORE,
    SRL_CDC_AFTER,
    SRL_CDC_PART_COUNT
} srl_cdc_part;

/* A parsed Kafka Connect schema. It is kept, since the next event mostly has the same. */
typedef struct srl_cdc_schema {
    srl_buf text;
    srl_cdc_encoding *encodings; /* For each part in turn, it has one for each field. */
} srl_cdc_schema;

/* `text` must be valid JSON. Anything in it that is not a schema is ignored. */
srload_status srl_cdc_schema_read(srl_cdc_schema *schema, const srl_layout *layout, srl_span text,
                                  srload_error **err);
void srl_cdc_schema_free(srl_cdc_schema *schema);

#endif
