#include "drivers/clickhouse/catalog.h"

#include "drivers/clickhouse/request.h"

#include <string.h>

const char *srl_clickhouse_setting(const srl_clickhouse_catalog *self, const char *name)
{
    for (size_t i = 0; i < json_array_size(self->server); i++) {
        if (strcmp(srl_clickhouse_cell(self->server, i, 0), name) == 0) {
            return srl_clickhouse_cell(self->server, i, 1);
        }
    }
    return NULL;
}
