/*
 * The body of one request, which a driver puts together once from two kinds of pieces: the bytes
 * that it adds to `text`, and rows that it borrows from the batch. Borrowed rows are not copied, so
 * a body takes little memory, and its size is known before it is sent.
 *
 * A body starts zeroed and belongs to one thread, so no lock guards it.
 */
#ifndef SRL_REQUEST_BODY_H
#define SRL_REQUEST_BODY_H

#include "base/buf.h"
#include "base/source.h"

typedef struct srl_request_body {
    srl_source source;
    srl_buf text; /* The driver adds its own bytes here. The other members are private. */

    srl_buf pieces;    /* What is borrowed, and where in `text` each piece goes. */
    size_t next_piece; /* These three tell how far the body has been read. */
    size_t text_offset;
    srl_span unread;
} srl_request_body;

/* Adds bytes by reference, after all that `text` holds so far. They must outlast the body. */
void srl_request_body_borrow(srl_request_body *body, srl_span bytes);

/* Returns the source that reads the complete body, or NULL if memory ran out while it was built. */
srl_source *srl_request_body_finish(srl_request_body *body);

void srl_request_body_free(srl_request_body *body);

#endif
