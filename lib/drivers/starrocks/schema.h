/* Learns whether a table has changed, without reading all of it. */
#ifndef SRL_STARROCKS_SCHEMA_H
#define SRL_STARROCKS_SCHEMA_H

#include "drivers/driver.h"

/* The driver's has_same_schema. */
srload_status srl_starrocks_has_same_schema(srl_connection *link, const srl_schema_digest *known,
                                            bool *is_same, srload_error **err);

#endif
