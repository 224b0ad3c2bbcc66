/* From a load's rows to statements and their values. */
#ifndef SRL_DB_STATEMENT_H
#define SRL_DB_STATEMENT_H

#include "drivers/sql/db.h"

/* One of the layout's fields, as the table has it now. */
typedef struct srl_db_field {
    const char *name;
    const srl_type *type;
    const char *default_sql;
    bool is_key;
    bool has_default; /* Otherwise absent is NULL, which spares another statement. */
    bool needs_check; /* Append has not held its values against this type. */
    bool is_given;    /* By the rows that are being gathered. */
} srl_db_field;

typedef struct srl_db_plan {
    srl_db_context *context;
    const srl_load *load;
    srl_db_field *fields;
    size_t count;
} srl_db_plan;

typedef enum srl_db_action {
    SRL_DB_USER_STATEMENT, /* The option `statement`. */
    SRL_DB_COPY,
    SRL_DB_INSERT,
    SRL_DB_UPSERT,
    SRL_DB_DELETE,
    SRL_DB_LOOK_UP,
    SRL_DB_UPDATE,
} srl_db_action;

/* statement.c */
void srl_db_put_table(srl_buf *out, const srl_db_context *context, const srl_db_table_name *name);

/*
 * Its markers are for the given fields in order; in an UPDATE, for the keys after the others. Only
 * an INSERT, upsert or DELETE can be for several rows. False where there is nothing to update.
 */
bool srl_db_put_statement(srl_buf *out, const srl_db_plan *plan, srl_db_action action,
                          size_t row_count);

/* values.c. The value's text lies in the token, or in `scratch`, which must start empty. */
srload_status srl_db_convert(const srl_db_plan *plan, const srl_db_field *field,
                             const srl_json_token *token, srl_buf *scratch, srl_db_value *value,
                             srload_error **err);

/* In the text format of COPY. */
void srl_db_put_copy_value(srl_buf *out, const srl_db_value *value);

/* write.c. Free the plan's fields even after a failure. */
bool srl_db_plan_load(srl_db_plan *plan, srl_db_context *context, const srl_load *load);

/* Whether a keyed load may delete or look up, and so depends on which rows it can see. */
bool srl_db_reads_rows(const srl_db_plan *plan);

/* In order, within a transaction. After a failure, any of them may have been written. */
bool srl_db_write(srl_db_plan *plan, srl_row_list rows);

#endif
