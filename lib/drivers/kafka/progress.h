/*
 * The records of the progress topic, which say which loads have committed. docs/kafka.md describes
 * this stored format. The functions here do no I/O, and an srl_kafka_progress belongs to one
 * thread.
 */
#ifndef SRL_KAFKA_PROGRESS_H
#define SRL_KAFKA_PROGRESS_H

#include "delivery/verdict.h"
#include "drivers/kafka/client.h"

/* A label, and what the records of the progress topic say about it. */
typedef struct srl_kafka_progress {
    /* The label without its number is the records' key, and the transactional id. */
    char transactional_id[160];
    uint64_t load;

    /* This is the highest load number under that key, or 0 if no record has it. */
    uint64_t latest_load;
    bool is_committed;
    bool has_unreadable_record;
} srl_kafka_progress;

#define SRL_KAFKA_RECORD_BYTES 80

/* Splits a label into its transactional id and its number. */
srl_kafka_progress srl_kafka_progress_of(const char *label);

/* Makes the record for this load, whose text it writes to `value`. */
srl_kafka_message srl_kafka_progress_record(const srl_kafka_progress *progress, bool is_committed,
                                            char value[SRL_KAFKA_RECORD_BYTES]);

/*
 * A bookmark is a record without meaning. A reader that meets it has seen every record that was
 * written before.
 */
srl_kafka_message srl_kafka_progress_bookmark(void);

/* Takes in one record. Its context is an srl_kafka_progress. */
srl_kafka_reader srl_kafka_progress_read;

/* Says what the records that were read mean for the label. */
srl_verdict srl_kafka_progress_verdict(const srl_kafka_progress *progress);

#endif
