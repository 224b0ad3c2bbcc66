/* Finds the BSON type and the content of a value in extended JSON, in any of its three forms. */
#ifndef SRL_CDC_BSON_VALUE_H
#define SRL_CDC_BSON_VALUE_H

#include "base/text/json.h"

typedef enum srl_bson_kind {
    SRL_BSON_PLAIN, /* JSON has this type, or the value is an object that wraps nothing known. */
    SRL_BSON_NON_FINITE,
    SRL_BSON_OBJECT_ID,
    SRL_BSON_DATE,
    SRL_BSON_TIMESTAMP,
    SRL_BSON_BINARY,
    SRL_BSON_UUID,
} srl_bson_kind;

enum {
    SRL_UUID_BYTES = 16
};

typedef struct srl_bson_value {
    srl_bson_kind kind;

    /*
     * This is a plain value without its wrapper, the word for NaN or an infinity, an ObjectId's
     * string of hex, a binary's string of base64, or a timestamp's object.
     */
    srl_json_token content;
    int64_t millis;
    uint64_t timestamp; /* The upper half counts seconds, and the lower is an ordinal. */
    char uuid[SRL_UUID_BYTES];
} srl_bson_value;

/* Starts a reader of extended JSON, whose strict form has a bare NaN and Infinity. */
static inline srl_json_reader srl_bson_reader(srl_span text)
{
    srl_json_reader reader = srl_json_read(text);
    reader.takes_non_finite = true;
    return reader;
}

/* The token must come from such a reader. */
srl_bson_value srl_bson_value_of(const srl_json_token *token);

#endif
