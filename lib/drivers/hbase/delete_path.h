/*
 * A delete has its row key in the path, /TABLE/KEY/COLUMNS/TIMESTAMP, where the gateway reads some
 * keys as patterns or as its own resources. Those keys go as Base64, and then so do the columns.
 * An older gateway, which would take the Base64 for another row's key, thus finds no such family
 * and deletes nothing. This module keeps no state.
 */
#ifndef SRL_HBASE_DELETE_PATH_H
#define SRL_HBASE_DELETE_PATH_H

#include "drivers/hbase/hbase.h"

typedef struct srl_hbase_delete {
    srl_span key;
    const srl_span *columns; /* Each is a whole family, or FAMILY:NAME. */
    size_t column_count;
} srl_hbase_delete;

/* Adds the path and query that delete those cells up to that time, and can mean nothing else. */
void srl_hbase_put_delete_path(srl_buf *out, const srl_hbase *store, const srl_hbase_delete *delete,
                               int64_t timestamp);

/* Whether the reply to a delete shows that the gateway has taken Base64 for plain text. */
bool srl_hbase_lacks_base64(const srl_hbase_delete *delete, const srl_reply *reply);

#endif
