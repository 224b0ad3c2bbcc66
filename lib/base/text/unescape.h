/* Reads the escapes that servers write into their messages, whatever the language. */
#ifndef SRL_UNESCAPE_H
#define SRL_UNESCAPE_H

#include "base/buf.h"

/*
 * Takes a backslash escape, a percent escape, an HTML entity or else one byte off the text, which
 * is not empty. Writes what it stands for, which is never longer, and returns the end of that.
 */
char *srl_unescape_next(srl_span *text, char *out);

#endif
