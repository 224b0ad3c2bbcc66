/*
 * A plain TCP connection, for a protocol other than HTTP. It is made through an srl_http, so it has
 * that one's deadline and interrupt, and belongs to the same thread.
 */
#ifndef SRL_STREAM_H
#define SRL_STREAM_H

#include "net/http.h"

typedef struct srl_stream srl_stream;

/* Connects to the first endpoint that answers. Close the stream even after a failure. */
srload_status srl_stream_open(srl_http *http, srl_routes *routes, srl_stream **out,
                              srload_error **err);
void srl_stream_close(srl_stream *stream);

/* Sends a request. It and its reply may take twice connect_timeout_ms between them. */
srload_status srl_stream_send(srl_stream *stream, srl_span request, srload_error **err);

/* Reads exactly so many bytes of the reply. */
srload_status srl_stream_receive(srl_stream *stream, char *out, size_t size, srload_error **err);

#endif
