/*
 * An option that is a list is comma-separated, or written as in JSON and SeaTunnel: ["a", "b"].
 * This module turns the second form into the first, which is all that the readers of lists know.
 */
#ifndef SRL_OPTION_LIST_H
#define SRL_OPTION_LIST_H

#include "base/error.h"

typedef enum srl_list_kind {
    SRL_NOT_A_LIST,
    SRL_LIST_OF_WORDS, /* No item can hold a comma. Addresses and topics are such. */
    SRL_LIST_OF_NAMES, /* An item may stand in backticks. */
} srl_list_kind;

/* Adds the text to `out` in the comma-separated form. No message quotes it, as it may be secret. */
srload_status srl_list_flatten(const char *option, srl_list_kind kind, const char *text,
                               srl_buf *out, srload_error **err);

#endif
