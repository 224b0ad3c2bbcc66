/*
 * Checks text against the form that its column demands (srl_text_form in schema/limits.h). Each
 * check takes a cell of valid UTF-8, and may respell it in a way that passes the same check
 * unchanged.
 */
#ifndef SRL_CHECK_FORM_H
#define SRL_CHECK_FORM_H

#include "base/text/text.h"
#include "value/check.h"

srl_check srl_check_form;

/* These serve srl_check_form(). The first takes the three forms of a clock's reading. */
srl_check srl_check_clock, srl_check_interval, srl_check_time_range;

/* Refuses the cell's text as not being `what`, such as "a year". */
static inline srload_status srl_refuse_form(const srl_cell *cell, const char *what,
                                            srload_error **err)
{
    return srl_refuse(err, "wrong_type", "\"%s\" is not %s", srl_excerpt_of(cell->text).text, what);
}

#endif
