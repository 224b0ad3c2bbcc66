/* Quotes a server's reply in a message, without the secrets that the server may have echoed. */
#ifndef SRL_QUOTE_H
#define SRL_QUOTE_H

#include "drivers/common/web.h"

typedef struct srl_quotation {
    char text[600];
} srl_quotation;

/* Returns the start of the text, printable and with stars in place of the secrets. */
srl_quotation srl_web_quote(const srl_web *web, srl_span words);

/* Returns the title of a reply that is a proxy's page, and otherwise the whole body. */
srl_span srl_reply_summary(const srl_reply *reply);

#endif
