/* Recognises the placeholder that Debezium sends for a large value that has not changed. */
#ifndef SRL_CDC_PLACEHOLDER_H
#define SRL_CDC_PLACEHOLDER_H

#include "base/alloc.h"
#include "base/text/text.h"

#define SRL_CDC_PLACEHOLDER "__debezium_unavailable_value"
#define SRL_CDC_PLACEHOLDER_BASE64 "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="

/*
 * These are its forms for text (the shortest), binary, hstore, and arrays of text, binary, UUIDs
 * and integers.
 */
static const char *const srl_cdc_placeholders[] = {
    SRL_CDC_PLACEHOLDER,
    SRL_CDC_PLACEHOLDER_BASE64,
    "5f5f646562657a69756d5f756e617661696c61626c655f76616c7565",
    "{\"" SRL_CDC_PLACEHOLDER "\":\"" SRL_CDC_PLACEHOLDER "\"}",
    "[\"" SRL_CDC_PLACEHOLDER "\"]",
    "[\"" SRL_CDC_PLACEHOLDER_BASE64 "\"]",
    "[\"b68a35a7-17ad-35b3-af2a-ae46edb4545a\"]",
    ("[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,"
     "95,118,97,108,117,101]"),
};

static inline bool srl_cdc_is_placeholder(srl_span text)
{
    for (size_t i = 0;
         i < SRL_COUNT(srl_cdc_placeholders) && text.size >= strlen(SRL_CDC_PLACEHOLDER); i++) {
        const char *form = srl_cdc_placeholders[i];
        if (text.data[0] == form[0] && srl_span_equals(text, srl_span_of(form))) {
            return true;
        }
    }
    return false;
}

#endif
