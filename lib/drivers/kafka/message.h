/*
 * Turns a stored row into a message: its topic, key, value and partition. A row is either a text
 * row (text.h) or standard JSON. A spool may hold rows that a sink with another format or separator
 * has written, so each kind can become a message in either format.
 *
 * A writer is scratch that belongs to one thread, so no lock guards it.
 */
#ifndef SRL_KAFKA_MESSAGE_H
#define SRL_KAFKA_MESSAGE_H

#include "drivers/kafka/kafka.h"
#include "drivers/kafka/text.h"

typedef struct srl_kafka_writer {
    const srl_kafka *kafka;
    const srl_load *load;       /* Only its layout is read. */
    const srl_kafka_text *text; /* It is NULL if all the rows are JSON. */
    srl_buf topic, key, value, json, scratch;
    srl_json_token *tokens;
} srl_kafka_writer;

/* Frees the scratch. The writer can still be used afterwards. */
void srl_kafka_writer_free(srl_kafka_writer *writer);

/* Whether a row can be refused for its key. */
static inline bool srl_kafka_checks_keys(const srl_kafka *kafka, const srl_layout *layout)
{
    return kafka->key_fields.count > 0 &&
           (layout->options.enable_upsert_delete || layout->schema.takes_other_fields);
}

/* Refuses a row that no message could carry. The fields of a text row are checked already. */
srload_status srl_kafka_check_row(srl_kafka_writer *writer, const srl_row_ref *row,
                                  srload_error **err);

/* Writes the row's key to writer->key. Returns false without memory. */
bool srl_kafka_write_key(srl_kafka_writer *writer, const srl_row_ref *row);

/*
 * Makes the row's message for one topic, which lasts until the writer's next call, and the hash for
 * its report. Returns SRLOAD_ERR_ROW if no message can carry the row.
 */
srload_status srl_kafka_write(srl_kafka_writer *writer, const srl_template *topic,
                              const srl_row_ref *row, srl_kafka_message *message, uint32_t *hash,
                              srload_error **err);

#endif
