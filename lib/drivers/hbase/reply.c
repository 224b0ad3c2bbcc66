#include "drivers/hbase/reply.h"

#include "base/text/text.h"

static const char *find(const srl_reply *reply, const char *words)
{
    srl_span body = srl_buf_span(&reply->body);
    return memmem(body.data, body.size, words, strlen(words));
}

bool srl_hbase_reply_has(const srl_reply *reply, const char *words)
{
    return find(reply, words) != NULL;
}

void srl_hbase_trim_reply(srl_reply *reply)
{
    const char *trace = find(reply, "\n\tat ");
    if (trace != NULL) {
        srl_buf_end_at(&reply->body, trace);
    }
    for (size_t i = 0; i < reply->body.size; i++) {
        if (srl_is_space(reply->body.data[i])) {
            reply->body.data[i] = ' ';
        }
    }
}

bool srl_hbase_blames_some_row(const srl_reply *reply)
{
    switch (reply->problem == NULL ? reply->status : 0) {
    case 400:
        return srl_hbase_reply_has(reply, "IllegalArgumentException");
    case 413:
    case 414:
        return true;
    case 503: /* The gateway says this of all that a region server refuses, even for good. */
        return srl_hbase_reply_has(reply, "DoNotRetryIOException: Cell") ||
               srl_hbase_reply_has(reply, "ConstraintException");
    default:
        return false;
    }
}
