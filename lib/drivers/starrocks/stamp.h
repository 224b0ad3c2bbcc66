/*
 * Tells a table from a later one of the same name. A stamp names the oldest and the newest of its
 * partitions, and DROP TABLE, TRUNCATE TABLE and SWAP WITH leave it none of those.
 */
#ifndef SRL_STARROCKS_STAMP_H
#define SRL_STARROCKS_STAMP_H

#include "drivers/starrocks/starrocks.h"

srload_status srl_starrocks_stamp(srl_connection *connection, const char *earlier, srl_buf *stamp,
                                  srload_error **err);

#endif
