/*
 * The few calls that the sink makes to Hive's metastore, and the numbers of the fields that it
 * reads. A session connects at its first call, and belongs to one thread.
 *
 * A failure is SRLOAD_ERR_USAGE only if the table does not exist. A reply starts zeroed, and must
 * be freed even after a failure.
 */
#ifndef SRL_HIVE_METASTORE_H
#define SRL_HIVE_METASTORE_H

#include "drivers/hive/hive.h"
#include "drivers/hive/thrift.h"

enum {
    SRL_HIVE_TABLE_STORAGE = 7,
    SRL_HIVE_TABLE_PARTITION_KEYS = 8,
    SRL_HIVE_TABLE_PARAMETERS = 9,
    SRL_HIVE_TABLE_TYPE = 12,

    SRL_HIVE_PARTITION_VALUES = 1,
    SRL_HIVE_PARTITION_STORAGE = 6,
    SRL_HIVE_PARTITION_PARAMETERS = 7,

    SRL_HIVE_STORAGE_COLUMNS = 1,
    SRL_HIVE_STORAGE_LOCATION = 2,
    SRL_HIVE_STORAGE_INPUT_FORMAT = 3,
    SRL_HIVE_STORAGE_BUCKET_COUNT = 6,
    SRL_HIVE_STORAGE_SERDE = 7,
    SRL_HIVE_STORAGE_HAS_SUBDIRECTORIES = 12,

    SRL_HIVE_SERDE_CLASS = 2,
    SRL_HIVE_SERDE_PARAMETERS = 3,

    SRL_HIVE_COLUMN_NAME = 1,
    SRL_HIVE_COLUMN_TYPE = 2,

    SRL_HIVE_CONSTRAINT_COLUMN = 4,
    SRL_HIVE_CONSTRAINT_TEXT = 5,
    SRL_HIVE_CONSTRAINT_IS_ENABLED = 7,
    SRL_HIVE_NOT_NULL_IS_ENABLED = 6,
};

/* Set `connection`, and leave the rest zero. */
typedef struct srl_metastore {
    srl_connection *connection;
    struct srl_stream *stream;
    bool has_unknown_error; /* A call has failed for a reason that may never pass. */
} srl_metastore;

void srl_metastore_close(srl_metastore *session);

/* Each of these three sets reply->body to what was asked for. */
srload_status srl_metastore_get_table(srl_metastore *session, srl_thrift_reply *reply,
                                      srload_error **err);

/* The name is such as day=2024-07-01/kind=a. The body is all zero if there is no such partition. */
srload_status srl_metastore_get_partition(srl_metastore *session, const char *name,
                                          srl_thrift_reply *reply, srload_error **err);

/* The kind is not_null, default or check. The list is empty before Hive 3, which has none. */
srload_status srl_metastore_get_constraints(srl_metastore *session, const char *kind,
                                            srl_thrift_reply *reply, srload_error **err);

/* Adds a partition that is stored as the table is, unless it exists. So it is safe to repeat. */
srload_status srl_metastore_add_partition(srl_metastore *session, const srl_thrift *table,
                                          const srl_thrift *values, const char *location,
                                          srload_error **err);

/*
 * Marks the statistics of a table, or of a partition, as out of date unless they are already. It
 * takes the body of a reply that was just read, and changes it.
 */
srload_status srl_metastore_outdate_statistics(srl_metastore *session, srl_thrift *subject,
                                               bool is_partition, srload_error **err);

#endif
