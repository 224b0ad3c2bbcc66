/* Reads the option `url`, which says where the table's directory is. It runs once, at open. */
#ifndef SRL_HIVE_LOCATION_H
#define SRL_HIVE_LOCATION_H

#include "drivers/hive/hive.h"

/* Sets hive->filesystem and hive->root and, for WebHDFS, reads the options of the connection. */
srload_status srl_hive_locate(srl_hive *hive, const srload_config *config,
                              const srl_driver_settings *settings, srload_error **err);

#endif
