/* Rewrites a MongoDB document as an object of plain JSON, which is then a row like any other. */
#ifndef SRL_CDC_DOCUMENT_H
#define SRL_CDC_DOCUMENT_H

#include "input/cdc/encoding.h"

/* It starts zeroed, and is reused for one layout. */
typedef struct srl_cdc_document {
    srl_buf extended; /* The caller puts the document here. */
    srl_buf plain;
    srl_cdc_encoding *encodings; /* There is one for each field. */
    srl_buf name;
} srl_cdc_document;

/* Fills `plain` and `encodings`. A field that is not needed keeps only its name. */
srload_status srl_cdc_document_rewrite(srl_cdc_document *document, const srl_layout *layout,
                                       bool needs_only_keys, srload_error **err);
size_t srl_cdc_document_bytes(const srl_cdc_document *document);
void srl_cdc_document_free(srl_cdc_document *document);

#endif
