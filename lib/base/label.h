/*
 * A label names one load. It is made of the user's prefix, 128 random bits that are drawn at open,
 * and a number. The counters are atomic, so no lock is needed.
 */
#ifndef SRL_LABELS_H
#define SRL_LABELS_H

#include <stdint.h>

#include "base/error.h"

#define SRL_LABEL_MAX_BYTES 128
#define SRL_LABEL_PREFIX_MAX_BYTES 72

#define SRL_LABEL_STEM_MAX_BYTES (SRL_LABEL_PREFIX_MAX_BYTES + 32)

typedef struct srl_labels {
    char stem[SRL_LABEL_STEM_MAX_BYTES + 1];
    _Atomic uint64_t last_number;

    /* This numbers the labels that load nothing. One serves as a sink's first previous label. */
    _Atomic uint64_t last_proof_number;
} srl_labels;

/* The text is empty where there is no label. */
typedef struct srl_label {
    char text[SRL_LABEL_MAX_BYTES + 1];
} srl_label;

srload_status srl_labels_init(srl_labels *labels, const char *prefix, srload_error **err);

srl_label srl_label_of(const char *stem, uint64_t number);

#endif
