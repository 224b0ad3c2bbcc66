/* Checks and writes text for the fast path. See fast_field.h. */
#ifndef SRL_FAST_TEXT_H
#define SRL_FAST_TEXT_H

#include "base/text/copy.h"
#include "format/fast_path.h"

/* Judges what a search of the text's bytes cannot: its size, and whether it may read as NULL. */
SRL_INLINE bool srl_fast_takes_text_size(const srl_fast_path *fast, const srl_fast_field *field,
                                         srl_span text)
{
    return srl_fast_is_within(field, (int64_t)text.size) &&
           (text.size != fast->null_size || field->is_quoted ||
            text.data[0] != fast->syntax.null[0]);
}

/* It writes no more than the text's own size, so it declines a text that needs an escape. */
SRL_INLINE char *srl_fast_write_text(char *out, const srl_fast_path *fast,
                                     const srl_fast_field *field, srl_span text)
{
    return srl_fast_takes_text_size(fast, field, text) &&
                   (srl_copy_if_plain(out, text, &fast->special) ||
                    srl_copy_utf8(out, text, field->stops) == text.size)
               ? out + text.size
               : NULL;
}

#endif
