/* Reads where things are: the option `url` at open, and the locations that a metastore gives. */
#ifndef SRL_HIVE_LOCATION_H
#define SRL_HIVE_LOCATION_H

#include "drivers/hive/hive.h"

/* Sets either hive->root or the metastore, and reads the options of the connections. */
srload_status srl_hive_locate(srl_hive *hive, const srload_config *config,
                              const srl_driver_settings *settings, srload_error **err);

/*
 * Finds a location such as hdfs://nn:8020/warehouse/t. One that the sink cannot reach is
 * SRLOAD_ERR_USAGE. The caller frees the path, even after a failure.
 */
srload_status srl_hive_find_place(srl_hive *hive, const char *location, srl_hive_place *place,
                                  srload_error **err);

#endif
