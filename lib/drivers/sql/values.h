/*
 * Converts single values to the text that a database reads. The row format uses this at append for
 * JSON and arrays. The sender uses it for rows that are still JSON, and for columns whose type is
 * not the one that the append has checked. It has no state.
 */
#ifndef SRL_DB_VALUES_H
#define SRL_DB_VALUES_H

#include "base/text/json.h"
#include "drivers/common/db_client.h"
#include "drivers/sql/dialect.h"
#include "value/check.h"

/* The column for which a value is converted. */
typedef struct srl_db_target {
    const srl_type *type;
    srl_db_family family;
    const srl_rules *rules; /* It is NULL if the value has passed this type's check already. */
} srl_db_target;

/* Returns how a value is bound. For a column of unknown type, its kind in JSON decides. */
srl_db_kind srl_db_kind_of(const srl_type *type, srl_json_kind json_kind);

/* Refuses text with a NUL, at which most client libraries would cut it short. */
srload_status srl_db_check_nul(srl_db_family family, srl_span text, srload_error **err);

/*
 * Converts a JSON value. The result's text lies in the token, or in `scratch`, which must start
 * empty. A time stays in ISO 8601.
 */
srload_status srl_db_convert(const srl_db_target *target, const srl_json_token *token,
                             srl_buf *scratch, srl_db_value *value, srload_error **err);

/* Checks a converted scalar against the target's type, which may change its spelling. */
srload_status srl_db_recheck(const srl_db_target *target, srl_buf *scratch, srl_db_value *value,
                             srload_error **err);

/* These add text with the escapes of COPY's text format, and without them. */
void srl_db_put_escaped(srl_buf *out, srl_span text);
void srl_db_put_unescaped(srl_buf *out, srl_span text);

/* Adds a value as PostgreSQL's COPY reads it. */
void srl_db_put_copy_value(srl_buf *out, const srl_db_value *value);

#endif
