#include "drivers/hbase/gbk.h"

#include <errno.h>
#include <stdint.h>

#include "base/text/text.h"

static iconv_t open_converter(const char *to, const char *from)
{
    iconv_t converter = iconv_open(to, from);
    return (intptr_t)converter != -1 ? converter : NULL;
}

srload_status srl_gbk_open(srl_gbk *gbk, srload_error **err)
{
    if ((gbk->to = open_converter("GBK", "UTF-8")) != NULL &&
        (gbk->from = open_converter("UTF-8", "GBK")) != NULL) {
        return SRLOAD_OK;
    }
    return srl_fail(err, SRLOAD_ERR_IO, "io", "encoding=gbk needs iconv's module for GBK: %s",
                    srl_describe_errno(errno).text);
}

void srl_gbk_close(srl_gbk *gbk)
{
    if (gbk->to != NULL) {
        iconv_close(gbk->to);
    }
    if (gbk->from != NULL) {
        iconv_close(gbk->from);
    }
    srl_buf_free(&gbk->read_back);
}

/* Converts the text up to the first character that has no code, and returns what it has added. */
static srl_span convert(iconv_t converter, srl_span text, srl_buf *out)
{
    size_t room = 3 * text.size;
    char *start = srl_buf_room(out, room);
    if (start == NULL) {
        return srl_span_of("");
    }
    char *end = start;
    iconv(converter, &(char *){(char *)text.data}, &text.size, &end, &room);
    srl_buf_end_at(out, end);
    return (srl_span){start, (size_t)(end - start)};
}

/* The euro sign and the circled plus have codes in iconv that Java reads as other characters. */
static bool would_mislead_java(srl_span text)
{
    return memmem(text.data, text.size, "\xE2\x82\xAC", 3) != NULL ||
           memmem(text.data, text.size, "\xE2\x8A\x95", 3) != NULL;
}

srload_status srl_gbk_put(srl_gbk *gbk, srl_span text, srl_buf *out, srload_error **err)
{
    srl_buf_reset(&gbk->read_back);
    srl_span read_back = convert(gbk->from, convert(gbk->to, text, out), &gbk->read_back);
    if (out->failed || gbk->read_back.failed) {
        return srl_fail_nomem(err);
    }
    return srl_span_equals(read_back, text) && !would_mislead_java(text)
               ? SRLOAD_OK
               : srl_refuse(err, "not_representable", "GBK lacks a character of \"%s\"",
                            srl_excerpt_of(text).text);
}
