/* Checks that a load could reach a BE, without beginning one. */
#ifndef SRL_STARROCKS_PROBE_H
#define SRL_STARROCKS_PROBE_H

#include "drivers/starrocks/starrocks.h"

srload_status srl_starrocks_probe(srl_connection *connection, srload_error **err);

#endif
