/*
 * Row formats: the bytes that stand for a row in a batch, in the spool and in a request's body.
 *
 * A driver supplies an srl_row_format, which is a table of functions. Applied to a sink's options
 * and layout, that gives an srl_format: the plan for writing and reading that sink's rows. A plan
 * never changes once srl_format_plan() has returned, so threads share it without a lock. All that
 * changes from row to row is in an srl_encoder (encoder.h) or an srl_decoder (decoder.h), which
 * belongs to one thread at a time.
 *
 * A driver that sends JSON uses the format in standard_json.h. For a new column type, see the top
 * of schema/type.h.
 */
#ifndef SRL_FORMAT_H
#define SRL_FORMAT_H

#include "format/fast_path.h"

#define SRL_ROW_MAX_BYTES ((size_t)64 << 20)

/* A row's traits are what the load that carries it must know. The spool stores these bits. */
enum {
    SRL_ROW_IS_RAW = 1,       /* The caller encoded the row, and nobody has checked its values. */
    SRL_ROW_HAS_ABSENT = 2,   /* The caller left a value out. */
    SRL_ROW_FORMAT_TRAIT = 4, /* The row format gives this bit a meaning of its own. */
};

typedef struct srl_format srl_format;
typedef struct srl_encoder srl_encoder;
typedef struct srl_decoder srl_decoder;

/* A row to be written. Its values have not been checked yet; see srl_check_field(). */
typedef struct srl_input_row {
    const srload_value *values;    /* One value for each field of the layout. */
    const srl_other_field *others; /* The fields without a column, if the layout passes them on. */
    size_t other_count;
    bool is_delete;
    size_t first_field; /* The fast path has already written the fields before this one. */
} srl_input_row;

typedef srload_status srl_row_writer(srl_encoder *encoder, const srl_input_row *row,
                                     srload_error **err);

/* Checks the field at `index` of the row, and adds it to encoder->row with its prefix. */
typedef srload_status srl_field_writer(srl_encoder *encoder, const srl_input_row *row, size_t index,
                                       srload_error **err);

typedef struct srl_row_format {
    /* A spool file names the format of its rows, so a name must never change its meaning. */
    const char *name;

    /* Version 1 of the spool had this format, so a library that knows no later one can read it. */
    bool is_in_spool_version_1;

    /* These are the rules for laying out rows in this format. */
    const srl_dialect *dialect;

    /*
     * The options that decide a row's bytes, besides those of the layout, as a NULL-terminated list
     * of tables; or NULL. They are stored in the spool, so none of them may hold a secret.
     */
    const srl_option_table *const *option_tables;

    /* Planning. A plan depends only on those options and the layout, not on a driver's state. */

    /*
     * Reads the options and sets the framing, before the table is known. The config outlives the
     * plan. It may choose another format by returning srl_format_open() for that one.
     */
    srload_status (*open)(srl_format *format, const srload_config *config, srload_error **err);

    /* Plans each column of format->layout, and refuses one that it cannot carry. May be NULL. */
    srload_status (*plan)(srl_format *format, srload_error **err);

    /* Frees format->state, which may be NULL or half built. May be NULL. */
    void (*close)(srl_format *format);

    /*
     * If a smaller form would store most rows exactly as this plan does, sets the options that
     * choose it (see shape.h). They may not bear on the layout. May be NULL.
     */
    srload_status (*choose_compact)(const srl_format *format, srload_config *options,
                                    srload_error **err);

    /* Writing. These run on the caller's thread, without a lock. */

    /* These create encoder->state, and free it if it is not NULL. Both may be NULL. */
    srload_status (*open_encoder)(srl_encoder *encoder, srload_error **err);
    void (*close_encoder)(srl_encoder *encoder);

    /*
     * These check a row's values and add its bytes to encoder->row: at least one byte, of any
     * value, without the row_end. The caller then tests that buffer for failure and for its size.
     * write_delete may be NULL if the driver does not support deletes.
     */
    srl_row_writer *write_row, *write_delete;

    /*
     * A format may set this if an upsert is just its fields, each written without regard to the
     * others, and then the fast path's ending. A batch can then be encoded column by column even
     * where the fast path declines a value.
     */
    srl_field_writer *write_field;

    /*
     * Takes a row that the caller has encoded, and refuses it if it could spoil its neighbours. To
     * store the row as it is, leave encoder->row empty. To convert it, write it there, and set
     * converts_raw_rows: read_json must then give the row back exactly as the caller gave it.
     */
    srload_status (*take_raw)(srl_encoder *encoder, srl_span row, srload_error **err);
    bool converts_raw_rows;

    /* Reading. A row from the spool may hold any bytes, so these must stay within it. */

    /*
     * Adds the row to `out` as an object that append_json would turn into the same row. Without
     * memory, it sets out->failed. It may use decoder->values and decoder->scratch as it likes.
     */
    void (*read_json)(srl_decoder *decoder, srl_span row, srl_buf *out);

    /*
     * Sets decoder->values and decoder->is_delete, from a raw row too; see decoder.h. If this is
     * NULL, the decoder takes them from what read_json gives, which then gets raw rows as well.
     */
    void (*read_values)(srl_decoder *decoder, srl_span row);

    /* Revalidation, for rows that were written before the table changed. Both may be NULL. */

    /*
     * Whether the store may have altered this field's values in a load with these traits, because
     * the load was sent for the table as it `was`, and met it as it is `now`.
     */
    bool (*may_have_altered)(const srl_format *format, const srl_field *field, unsigned traits,
                             const srl_schema *was, const srl_schema *now);

    /*
     * Whether the stored text of a JSON or nested value suits a type that differs from its field's
     * only in its limits. If this is NULL, no such value does.
     */
    bool (*fits_limits)(srl_encoder *encoder, const srl_type *type, srl_span text);
} srl_row_format;

struct srl_format {
    const srl_row_format *ops;
    void *state; /* The row format keeps the rest of its plan here. */

    /*
     * This is the state of the sink's driver, for refusals that depend on its options. Only `plan`,
     * `choose_compact` and the writers may read it, and only what is constant after open. It is
     * NULL in the plan of a spool file, which never writes.
     */
    const void *destination;

    /*
     * The row format's `open` sets the members from here to `write_real`. A body is `opening`, and
     * then each row followed by `row_end`, except that `closing` follows the last.
     */
    srl_span opening, row_end, closing;
    size_t body_max_bytes; /* The store refuses a larger body. 0 means that there is no limit. */
    unsigned exclusive_traits; /* The rows of one batch may not have all of these between them. */

    /* Writes a finite real in standard JSON. If this is NULL, it gets its shortest spelling. */
    void (*write_real)(srl_buf *out, double real);

    /* srl_format_plan() sets the rest. */
    const srl_layout *layout;
    size_t row_max_bytes;
    srl_fast_path fast_path; /* It is off unless the row format's `plan` sets it up. */
};

/* The format starts zeroed, and must be closed even after a failure. */
srload_status srl_format_open(srl_format *format, const srl_row_format *ops,
                              const srload_config *config, srload_error **err);

/* Completes the plan. The layout was built with format->ops->dialect, and outlives the plan. */
srload_status srl_format_plan(srl_format *format, const srl_layout *layout, size_t row_max_bytes,
                              srload_error **err);

void srl_format_close(srl_format *format);

/* Whether the rows of one batch may have these traits between them. */
static inline bool srl_format_allows_traits(const srl_format *format, unsigned traits)
{
    return (traits & format->exclusive_traits) != format->exclusive_traits ||
           format->exclusive_traits == 0;
}

/* Refuses a row that is larger than format->row_max_bytes. */
srload_status srl_refuse_large_row(const srl_format *format, srload_error **err);

/* Refuses, at open, a column that the format cannot carry. */
srload_status srl_refuse_column(const srl_field *field, const char *problem, srload_error **err);

#endif
