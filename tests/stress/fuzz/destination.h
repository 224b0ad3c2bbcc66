/* The StarRocks driver as far as it goes without the network. */
#ifndef TEST_FUZZ_DESTINATION_H
#define TEST_FUZZ_DESTINATION_H

#include "drivers/starrocks/row_format.h"
#include "drivers/starrocks/starrocks.h"
#include "stress/fuzz/table.h"

/* NULL where the options are refused. */
srl_starrocks *destination_open(const srload_config *config);
void destination_close(srl_starrocks *starrocks);

/* No name, expression or value may end a header's line early, or begin another. */
void require_whole_headers(srl_starrocks *starrocks, fuzz_table *table);

#endif
