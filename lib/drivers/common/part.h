/* Some of a load's rows, as the body of one request. It is written as it is read. */
#ifndef SRL_PART_H
#define SRL_PART_H

#include "drivers/common/rows.h"

typedef struct srl_part srl_part;

/* Adds the bytes for one row; the same each time. */
typedef void srl_part_writer(const srl_part *part, const srl_row_ref *row, srl_buf *out);

struct srl_part {
    srl_source source;
    srl_row_list rows;
    srl_span opening;
    srl_part_writer *write; /* NULL for each row as it is, on a line. */
    const void *context;

    size_t next;
    srl_span piece;
    srl_buf scratch;
};

/* Measures it, once the members from `rows` to `context` are set. False without memory. */
bool srl_part_init(srl_part *part);
void srl_part_free(srl_part *part);

#endif
