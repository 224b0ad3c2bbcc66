/*
 * Learns what tells one StarRocks cluster from another. Its id is shown only by the leader, and
 * only to an account with OPERATE or NODE. Any account can see the name of an FE from 3.5, which
 * holds the millisecond at which it joined; and the epoch of a partition, which holds that of its
 * creation.
 */
#ifndef SRL_STARROCKS_IDENTIFY_H
#define SRL_STARROCKS_IDENTIFY_H

#include "drivers/starrocks/starrocks.h"

srload_status srl_starrocks_identify(srl_connection *connection, srl_buf *description,
                                     srload_error **err);

#endif
