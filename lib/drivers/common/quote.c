#include "drivers/common/quote.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/secrets.h"

enum {
    /*
     * This is far more than is shown, so that a secret which begins in the shown part is
     * recognised.
     */
    SEARCHED_BYTES = 4096
};

srl_quotation srl_web_quote(const srl_web *web, srl_span words)
{
    char text[SEARCHED_BYTES + 1];
    size_t size = SRL_MIN(words.size, SEARCHED_BYTES);
    *(char *)mempcpy(text, words.data, size) = '\0';
    srl_blanker blanker = {.text = text};
    srl_blank_config(&blanker, web->config);
    if (web->routes.options.password != NULL && web->routes.credentials != NULL) {
        srl_blank(&blanker, srl_span_of(web->routes.credentials));
    }
    if (web->path != NULL) {
        srl_blank_url_path(&blanker, web->path);
    }
    srl_blank_finish(&blanker);
    srl_quotation quotation;
    srl_printable(quotation.text, sizeof quotation.text, srl_span_of(text));
    return quotation;
}

srl_span srl_reply_summary(const srl_reply *reply)
{
    static const char opening[] = "<title>";
    srl_span body = srl_buf_span(&reply->body);
    const char *title = memmem(body.data, body.size, opening, strlen(opening));
    if (title != NULL) {
        title += strlen(opening);
        const char *end = memchr(title, '<', (size_t)(body.data + body.size - title));
        body = end != NULL ? (srl_span){title, (size_t)(end - title)} : body;
    }
    return srl_span_trim(body);
}
