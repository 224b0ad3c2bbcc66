/*
 * Rows as delimited text, for format=csv. A "text row" is the message's value, ready to be sent,
 * and then a trailer that tells how to read the value back as standard JSON.
 *
 * If the JSON follows from the columns' types, the trailer is a line feed. Otherwise it is one
 * srl_kafka_spelling for each field, and then a NUL. Standard JSON ends in neither of those bytes,
 * so a batch may hold both kinds of row. Spool files hold text rows, so their layout must never
 * change under the format's name.
 *
 * An srl_kafka_text is part of an immutable plan, so no lock guards it.
 */
#ifndef SRL_KAFKA_TEXT_H
#define SRL_KAFKA_TEXT_H

#include "drivers/common/delimited.h"
#include "format/format.h"

#define SRL_KAFKA_TEXT_FORMAT "kafka_text"

typedef enum srl_kafka_spelling {
    SRL_KAFKA_BY_TYPE = '-',
    SRL_KAFKA_ABSENT = 'a',
    SRL_KAFKA_STRING = 's',
    SRL_KAFKA_BARE = 'j', /* The text is JSON already. */
} srl_kafka_spelling;

/* This is the state of a plan for text rows. */
typedef struct srl_kafka_text {
    const srl_layout *layout;
    srl_span separator;
    char separator_bytes[SRL_DELIMITER_MAX_BYTES];
} srl_kafka_text;

/* Returns NULL for a format that has only standard JSON. */
const srl_kafka_text *srl_kafka_text_of(const srl_format *format);

/* `text` may be NULL. */
static inline bool srl_kafka_is_text_row(const srl_kafka_text *text, srl_span row)
{
    return text != NULL && row.size > 0 &&
           (row.data[row.size - 1] == '\n' ||
            (row.data[row.size - 1] == '\0' && row.size > text->layout->count));
}

/* Returns the message's value in a text row. */
static inline srl_span srl_kafka_text_value(const srl_kafka_text *text, srl_span row)
{
    size_t spelling_count = row.data[row.size - 1] == '\0' ? text->layout->count : 0;
    return (srl_span){row.data, row.size - spelling_count - 1};
}

/* Adds a text row's value for the field of this name as JSON, which is null if it is absent. */
void srl_kafka_text_put_field(srl_buf *out, const srl_kafka_text *text, srl_span row,
                              const char *name);

/* Adds a text row as standard JSON. */
void srl_kafka_text_put_json(srl_buf *out, const srl_kafka_text *text, srl_span row);

/*
 * Refuses a field that a reader would get wrong. There are no quotes and no escapes, so a reader
 * splits the value at each separator. The refusal does not name the column yet.
 */
srload_status srl_kafka_check_field(srl_span field, bool is_null, bool is_last, srl_span separator,
                                    srload_error **err);

#endif
