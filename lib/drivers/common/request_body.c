#include "drivers/common/request_body.h"

#include "base/alloc.h"

typedef struct piece {
    size_t text_end; /* The body's text up to this offset comes before the borrowed bytes. */
    srl_span borrowed;
} piece;

static piece *pieces_of(const srl_request_body *body, size_t *count)
{
    *count = body->pieces.size / sizeof(piece);
    return (piece *)body->pieces.data;
}

void srl_request_body_borrow(srl_request_body *body, srl_span bytes)
{
    size_t count;
    piece *pieces = pieces_of(body, &count);
    body->source.size += bytes.size;

    /* Most rows of a batch lie end to end, so one piece can stand for many of them. */
    piece *last = count > 0 ? &pieces[count - 1] : NULL;
    if (last != NULL && last->text_end == body->text.size &&
        last->borrowed.data + last->borrowed.size == bytes.data) {
        last->borrowed.size += bytes.size;
    } else {
        srl_buf_put(&body->pieces, &(piece){body->text.size, bytes}, sizeof(piece));
    }
}

/* Moves on to the next run of text or of borrowed bytes. Returns false at the end of the body. */
static bool advance(srl_request_body *body)
{
    size_t count;
    const piece *pieces = pieces_of(body, &count);
    bool has_piece = body->next_piece < count;
    size_t text_end = has_piece ? pieces[body->next_piece].text_end : body->text.size;
    if (body->text_offset < text_end) {
        body->unread =
            (srl_span){body->text.data + body->text_offset, text_end - body->text_offset};
        body->text_offset = text_end;
        return true;
    }
    if (has_piece) {
        body->unread = pieces[body->next_piece++].borrowed;
    }
    return has_piece;
}

static size_t read_body(srl_source *source, char *out, size_t max)
{
    srl_request_body *body = (srl_request_body *)source;
    size_t size = 0;
    while (size < max && (body->unread.size > 0 || advance(body))) {
        size += srl_span_read(&body->unread, out + size, max - size);
    }
    return size;
}

static void rewind_body(srl_source *source)
{
    srl_request_body *body = (srl_request_body *)source;
    body->next_piece = body->text_offset = body->unread.size = 0;
}

srl_source *srl_request_body_finish(srl_request_body *body)
{
    body->source = (srl_source){body->source.size + body->text.size, rewind_body, read_body};
    return body->text.failed || body->pieces.failed ? NULL : &body->source;
}

void srl_request_body_free(srl_request_body *body)
{
    srl_buf_free(&body->text);
    srl_buf_free(&body->pieces);
}
