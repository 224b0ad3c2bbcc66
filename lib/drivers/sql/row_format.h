/*
 * The SQL driver's row format. A row is a line in the text format of PostgreSQL's COPY: its fields
 * in order, with tabs between them, and a line feed at the end. So COPY takes most rows as they
 * are, and for any other statement the sender only has to split them. Times are ISO 8601, and bytes
 * are escaped like text.
 *
 * Besides COPY's own \N for NULL, the format has three marks that a database never sees:
 *
 *   \X  begins the row of a delete.
 *   \D  is a field that the row leaves out.
 *   \J  begins a field whose JSON does not follow from its text and type. That JSON comes first,
 *       without escapes. If the database's text differs, a carriage return and that text follow.
 *
 * Spool files hold such rows, so the format must never change under its name. A raw row, and each
 * row of a spool of version 1, is standard JSON instead, which never holds a line feed.
 *
 * Writing needs the srl_db as format->destination. Nothing here has any state of its own.
 */
#ifndef SRL_DB_ROW_FORMAT_H
#define SRL_DB_ROW_FORMAT_H

#include "drivers/sql/values.h"
#include "format/format.h"

extern const srl_row_format srl_db_row_format;

static inline bool srl_db_is_line(srl_span row)
{
    return row.size > 0 && row.data[row.size - 1] == '\n';
}

/* Whether a line has none of the three marks. */
bool srl_db_is_plain_line(srl_span line);

/* Gives each of a line's `count` fields as it is stored, and returns whether it is a delete. */
bool srl_db_split_line(srl_span line, srl_span *fields, size_t count);

static inline bool srl_db_has_mark(srl_span field, char mark)
{
    return field.size >= 2 && field.data[0] == '\\' && field.data[1] == mark;
}

static inline bool srl_db_is_absent(srl_span field)
{
    return srl_db_has_mark(field, 'D');
}

/*
 * Reads a stored field of this type. One that is absent reads as NULL. The value's text lies in the
 * field or in `scratch`, which must start empty.
 */
srl_db_value srl_db_read_field(const srl_type *type, srl_span field, srl_buf *scratch);

/* Adds a stored field of this type as standard JSON. One that is absent becomes null. */
void srl_db_put_field_json(srl_buf *out, const srl_type *type, srl_span field, srl_buf *scratch);

/*
 * Refuses a NULL or absent value if it is a key, or if it is absent and so would get its column's
 * default, which the user's own statement cannot ask for.
 */
srload_status srl_db_check_missing(bool is_key, bool needs_default, srload_error **err);

#endif
