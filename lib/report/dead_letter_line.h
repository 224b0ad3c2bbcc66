/*
 * The format of a dead letter: one line of JSON, which docs/delivery.md describes. The module has
 * no state, and needs no lock.
 */
#ifndef SRL_DEAD_LETTER_LINE_H
#define SRL_DEAD_LETTER_LINE_H

#include "base/error.h"

/* The members with which every dead letter begins. */
typedef struct srl_dead_letter_head {
    const char *sink_name, *label, *cause, *reason;
    bool is_in_doubt;
} srl_dead_letter_head;

/* Begins a line. Members of the host's may follow, and then the row or the line's end. */
void srl_dead_letter_begin(srl_buf *out, const srl_dead_letter_head *head);

/* Adds a member of the host's; srload_sink_format_dead_letters() has the rules. */
srload_status srl_dead_letter_put_member(srl_buf *out, const char *name, const srload_value *value,
                                         srload_error **err);

/* Adds the row, which is a JSON object unless it is raw. */
void srl_dead_letter_put_row(srl_buf *out, srl_span row, bool is_raw);

void srl_dead_letter_end(srl_buf *out);

#endif
