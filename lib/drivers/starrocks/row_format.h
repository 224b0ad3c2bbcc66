/*
 * Stream Load's row format. A body is one JSON array of objects, or CSV without quotes or escapes.
 * The server's CSV quoting has defects in many releases, so a value that would need it is refused.
 * Where the option `format` is not set, CSV is the compact twin of JSON (format/shape.h).
 *
 * row_format.c makes the plan, which is immutable and needs no lock. row_dialect.c has the rules
 * for the layout, row_write.c and row_nested.c write rows, and row_read.c reads them back.
 */
#ifndef SRL_STARROCKS_ROW_FORMAT_H
#define SRL_STARROCKS_ROW_FORMAT_H

#include "drivers/common/delimited.h"
#include "drivers/starrocks/uuid.h"
#include "format/nested.h"

/*
 * This text is sent for an absent value whose DEFAULT only the server can compute. The load's
 * `columns` header then replaces it by that DEFAULT.
 */
#define SRL_DEFAULT_MARKER "__srload_default__"

/* A row with the marker has this trait. */
#define SRL_ROW_HAS_DEFAULT_MARKER SRL_ROW_FORMAT_TRAIT

extern const srl_row_format srl_stream_load_format;

typedef struct srl_stream_load_field {
    srload_value filler;       /* A delete sends this, since the server checks it like any row. */
    srl_uuid_form absent_uuid; /* The sink itself computes this kind of DEFAULT. */
    bool feeds_bitmap;         /* to_bitmap() reads the field, and would drop what is no uint64. */
    const char *cast_reason;   /* Why the server reads the field as text and casts it; or NULL. */
} srl_stream_load_field;

/* This is the format's own part of the plan. */
typedef struct srl_stream_load {
    bool is_csv;
    bool may_choose_csv;  /* The option `format` is not set. */
    bool stands_for_json; /* The sink has chosen CSV, and the host must see no difference. */
    srl_span separator;
    bool scalars_may_clash; /* A number or a date could hold a delimiter, as text can. */
    char delimiter_bytes[2][SRL_DELIMITER_MAX_BYTES];

    const srl_nested_syntax *nested_syntax;
    srl_stream_load_field *fields;
    srl_buf delete_ending;
    bool draws_uuids;
} srl_stream_load;

static inline const srl_stream_load *srl_stream_load_of(const srl_format *format)
{
    return format->state;
}

/* A generated column cannot be listed, so a table has none if the sink lists all its columns. */
static inline bool srl_may_have_unknown_generated(const srl_layout *layout)
{
    return !layout->schema.knows_generated && layout->names.count > 0 &&
           layout->names.count < layout->schema.count;
}

/* These are the parts of srl_stream_load_format that the other files supply. */
extern const srl_dialect srl_stream_load_dialect;
extern const srl_nested_syntax srl_stream_load_json_syntax, srl_stream_load_csv_syntax;
srl_row_writer srl_stream_load_write_row, srl_stream_load_write_delete;
srl_field_writer srl_stream_load_write_field;
void srl_stream_load_read_values(srl_decoder *decoder, srl_span row);
void srl_stream_load_read_json(srl_decoder *decoder, srl_span row, srl_buf *out);

#endif
