/*
 * Asks the server what a name stands for, and which mapping a document sent to it will meet. The
 * answer is the driver_data of a schema.
 */
#ifndef SRL_ELASTICSEARCH_INDEX_H
#define SRL_ELASTICSEARCH_INDEX_H

#include "drivers/elasticsearch/elasticsearch.h"
#include "drivers/elasticsearch/mapping.h"

typedef enum srl_index_kind {
    SRL_INDEX_UNKNOWN, /* The account may not ask. */
    SRL_INDEX_PLAIN,
    SRL_INDEX_ALIAS,
    SRL_INDEX_STREAM,
} srl_index_kind;

typedef struct srl_write_index {
    srl_driver_data base;
    srl_index_kind kind;
    bool is_missing; /* The kind and the mapping are then those that the templates will give it. */
    srl_index_mapping mapping;
} srl_write_index;

/*
 * Returns SRLOAD_ERR_USAGE if the name cannot take this sink's rows. Release the result even after
 * a failure.
 */
srload_status srl_write_index_read(srl_connection *connection, const char *name,
                                   srl_write_index **out, srload_error **err);

/* It accepts NULL. */
static inline void srl_write_index_release(srl_write_index *index)
{
    srl_driver_data_release((srl_driver_data *)index);
}

srload_status srl_elasticsearch_read_schema(srl_connection *connection, srl_schema *schema,
                                            srload_error **warnings, srload_error **err);

#endif
