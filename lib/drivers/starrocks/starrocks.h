/*
 * The StarRocks driver, which sends each load by Stream Load under a label. docs/protocol.md has
 * what it relies on in the server. An FE (frontend) knows the tables and the transactions, and
 * redirects a load to a BE (backend), which takes the rows.
 *
 * This is its state for one sink. Nothing in it changes after open but the server cache, which has
 * its own lock.
 */
#ifndef SRL_STARROCKS_H
#define SRL_STARROCKS_H

#include "drivers/common/web.h"
#include "drivers/starrocks/server.h"

#define SRL_FE_PORT 8030

extern const srl_driver srl_starrocks_driver;
extern const srl_option_table srl_routine_load_option_table;

typedef struct srl_starrocks {
    srl_web web;
    srl_target_options target;

    char *identity;
    char *database_part; /* These two names are percent-encoded for a URL. */
    char *table_part;
    srl_server_cache *server_cache;

    char timeout_header[32]; /* The whole line of the header `timeout`. */

    /* The layout and the format that the sink opened with, which probes use. */
    const srl_layout *layout;
    const srl_format *format;

    bool has_where;
    bool has_filter_ratio;
} srl_starrocks;

static inline const srl_starrocks *srl_starrocks_of(srl_connection *connection)
{
    return srl_web_of(connection);
}

#endif
