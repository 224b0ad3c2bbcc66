/* Checks the headers that the user has set, and writes those of a load. */
#ifndef SRL_STARROCKS_HEADERS_H
#define SRL_STARROCKS_HEADERS_H

#include "drivers/starrocks/starrocks.h"

/* The headers that a user may not set. */
extern const srl_reserved srl_starrocks_reserved_headers[];

/* Checks the values of the options header.NAME, and records whether they may filter rows. */
srload_status srl_starrocks_read_user_headers(srl_starrocks *starrocks, srload_error **err);

/* Returns the value of the option header.NAME, or NULL. */
const char *srl_starrocks_user_header(const srl_starrocks *starrocks, const char *name);

/*
 * Returns the time zone that the user has set by either option, as the server spells it, or NULL.
 */
const char *srl_starrocks_user_zone(const srl_starrocks *starrocks, const srl_layout *layout);

/* Fails at open if no headers could bring rows of this layout into the table. */
srload_status srl_starrocks_check_layout(const srl_starrocks *starrocks, const srl_layout *layout,
                                         const srl_format *format, srload_error **warnings,
                                         srload_error **err);

/* Adds all the headers of a load. A load without a label is a probe. */
srload_status srl_starrocks_put_load_headers(srl_buf *out, const srl_starrocks *starrocks,
                                             const srl_server *server, const srl_whole_load *load,
                                             srload_error **err);

#endif
