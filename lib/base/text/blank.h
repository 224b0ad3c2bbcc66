/*
 * Replaces secrets with stars in text that may have echoed them with escapes, in base64 or cut
 * short. A blanker belongs to the thread that made it.
 */
#ifndef SRL_BLANK_H
#define SRL_BLANK_H

#include "base/buf.h"

/* A secret is sought in the text as it was given, and with up to three levels of escapes undone. */
#define SRL_BLANK_LAYERS 4

typedef struct srl_blank_layer {
    char *bytes;
    size_t *origins; /* These say where in the text each byte began, and where the last ends. */
    size_t size;
} srl_blank_layer;

/* Initialise only `text`. Each secret is sought in the original text, so secrets may overlap. */
typedef struct srl_blanker {
    char *text;
    srl_blank_layer layers[SRL_BLANK_LAYERS];
    size_t layer_count;
    bool has_failed;
} srl_blanker;

void srl_blank(srl_blanker *blanker, srl_span secret);

/* Blanks each long word of a secret, since a cookie may be echoed without the others. */
void srl_blank_words(srl_blanker *blanker, srl_span secret, const char *separators);

/* Releases the blanker. If memory ran out, the whole text becomes stars. */
void srl_blank_finish(srl_blanker *blanker);

#endif
