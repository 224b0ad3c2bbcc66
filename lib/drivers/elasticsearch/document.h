/*
 * Checks a document against a mapping, at every depth. The server would store the document as it
 * is, but index 3.5 in a `long` as 3, so that searches and sums see another value.
 */
#ifndef SRL_ELASTICSEARCH_DOCUMENT_H
#define SRL_ELASTICSEARCH_DOCUMENT_H

#include "drivers/elasticsearch/mapping.h"
#include "row/layout.h"

/* It serves one thread for many documents. */
typedef struct srl_document_check {
    const srl_layout *layout; /* Its options say what may be rounded or go unchecked. */

    /* The paths, each followed by a NUL, that the server would map by the last document. */
    srl_buf new_paths;

    const srl_index_mapping *mapping;
    srl_buf path;
    srl_buf scratch;
} srl_document_check;

/* Returns SRLOAD_ERR_ROW if the server would index another value than the document has. */
srload_status srl_check_document(srl_document_check *check, const srl_index_mapping *mapping,
                                 srl_span document, srload_error **err);

void srl_document_check_free(srl_document_check *check);

#endif
