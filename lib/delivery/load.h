/* What a driver is given to send. */
#ifndef SRL_LOAD_H
#define SRL_LOAD_H

#include "base/compress.h"
#include "format/format.h"
#include "row/layout.h"

typedef enum srl_fate {
    SRL_FATE_UNSENT,
    SRL_FATE_UNSURE, /* An attempt may have stored it. */
    SRL_FATE_WRITTEN,
} srl_fate;

typedef struct srl_due_row {
    const char *data; /* Without its row_end. */
    uint32_t size;
    uint32_t index; /* In its batch: with the label, it names the row for ever. */
} srl_due_row;

typedef struct srl_due_rows {
    srl_due_row *items;
    size_t count;
} srl_due_rows;

typedef struct srl_load {
    const char *label;
    const srl_layout *layout;
    const srl_format *format;
    const srl_schema *table; /* As it was last read; or NULL. */
    bool has_raw_rows;       /* Whose values nobody has checked. */

    /* For a store that remembers labels. */
    srl_source *body;
    srl_compression compression;
    uint64_t row_count;
    bool has_default_marker;
    int64_t trials_max; /* To find its bad rows, the driver may make so many that cannot commit. */

    /* The plain body; after a rewind, each of its rows and the index by which to name it. */
    srl_source *rows;
    bool (*next_row)(srl_source *rows, srl_span *row, uint64_t *index);

    /* For any other: the rows that are not written yet, in order. It may rearrange them. */
    srl_due_rows due;
    uint8_t *fates; /* By a row's index. */

    /* Behind srl_due_refuse(): the spool knows of it before any row leaves. */
    void (*reject)(const struct srl_load *load, uint64_t index, srload_error *reason);

    /* Tells the host, as an event of this load. Both take the error over. */
    void (*warn)(const struct srl_load *load, srload_error *warning);

    /* Before rows leave other than by such a body. False ends the attempt, whatever its verdict. */
    bool (*announce)(const struct srl_load *load);

    /* A request's body, which lasts until the next: compressed as the user wants, where it can. */
    srl_source *(*make_body)(const struct srl_load *load, srl_source *plain, srl_compression *used);
} srl_load;

static inline srl_span srl_due_text(const srl_due_row *row)
{
    return (srl_span){row->data, row->size};
}

static inline void srl_load_settle(const srl_load *load, srl_due_rows rows, srl_fate fate)
{
    for (size_t i = 0; i < rows.count; i++) {
        load->fates[rows.items[i].index] = (uint8_t)fate;
    }
}

#endif
