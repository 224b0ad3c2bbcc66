/* Labels: the prefix, 128 random bits drawn at open, and a number. */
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
    _Atomic uint64_t last_proof_number; /* Of the labels that only serve as earlier ones. */
} srl_labels;

/* Empty where there is none. */
typedef struct srl_label {
    char text[SRL_LABEL_MAX_BYTES + 1];
} srl_label;

srload_status srl_labels_init(srl_labels *labels, const char *prefix, srload_error **err);

srl_label srl_label_of(const char *stem, uint64_t number);

#endif
