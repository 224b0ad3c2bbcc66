/*
 * Sends requests to a store that does not redirect, and reads the replies that mean the same from
 * any server or proxy.
 */
#ifndef SRL_POST_H
#define SRL_POST_H

#include "drivers/common/web.h"

/* Fails at open for any compression but gzip. */
srload_status srl_web_check_compression(const srl_web *web, srload_error **err);

/*
 * Sends a request with the user's headers to the path, which it frees. A body makes it a POST. The
 * caller frees the reply.
 */
void srl_web_send(srl_connection *connection, srl_request request, srl_compression compression,
                  srl_buf *path, srl_reply *reply);

/* Does the same with rows of a load as the body. A NULL body means that memory ran out. */
void srl_web_post(srl_connection *connection, const srl_load *load, srl_source *body,
                  srl_request request, srl_buf *path, srl_reply *reply);

/* Makes an error that quotes the reply, or that says why there was none. */
srload_error *srl_web_reply_error(const srl_web *web, const srl_reply *reply, const char *cause);

/* Fails a request other than a load with that error, and with the status that fits. */
srload_status srl_web_fail(const srl_web *web, const srl_reply *reply, srload_error **err);

/*
 * Returns whether the reply, or its lack, means that the rows must be tried again. If so it stops
 * the verdict, and marks the rows if they may have been written.
 */
bool srl_web_retry_if_transient(const srl_web *web, const srl_reply *reply,
                                const srl_row_load *load, srl_row_list rows, srl_verdict *verdict);

#endif
