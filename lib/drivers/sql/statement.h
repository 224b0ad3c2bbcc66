/*
 * Turns a load's rows into statements and their values. plan.c matches the rows' fields with the
 * table as it is now, write.c gathers the rows into chunks, statement.c writes the SQL, and
 * execute.c runs it. A plan belongs to one attempt on one thread, so no lock guards it.
 */
#ifndef SRL_DB_STATEMENT_H
#define SRL_DB_STATEMENT_H

#include "drivers/sql/db.h"

/* One of the layout's fields, as the table has it now. */
typedef struct srl_db_field {
    const char *name;
    const srl_type *type;
    const char *default_sql;
    bool is_key;
    bool has_default; /* Without one, an absent value goes as NULL, which saves a statement. */
    srl_db_column_traits traits;
    bool needs_check; /* The append has checked the values against another type than this. */
    bool can_copy;    /* COPY can take a field without a mark as the row format has stored it. */
    bool is_given;    /* The rows of the current group give this field a value. */
} srl_db_field;

typedef struct srl_db_plan {
    srl_db_context *context;
    const srl_load *load;
    srl_db_field *fields;
    size_t count;
    bool can_copy_lines; /* Every field has `can_copy`. */
} srl_db_plan;

/* The caller frees the plan's fields, even after a failure. */
bool srl_db_plan_load(srl_db_plan *plan, srl_db_context *context, const srl_load *load);

/* Whether a row can be written by the dialect's own upsert, without a look-up. */
bool srl_db_can_upsert(const srl_db_plan *plan);

/* Whether an upsert of the current group's rows sets this field in a row that exists. */
bool srl_db_is_assigned(const srl_db_plan *plan, const srl_db_field *field);

/* Whether the load may delete or look up rows, and so depends on which rows it can see. */
bool srl_db_reads_rows(const srl_db_plan *plan);

typedef enum srl_db_action {
    SRL_DB_USER_STATEMENT, /* This is the SQL in the option `statement`. */
    SRL_DB_COPY,
    SRL_DB_INSERT,
    SRL_DB_UPSERT,
    SRL_DB_DELETE,
    SRL_DB_LOOK_UP,
    SRL_DB_UPDATE,
} srl_db_action;

void srl_db_put_table(srl_buf *out, const srl_db_context *context, const srl_db_table_name *name);

/*
 * Writes a statement with a marker for each given field, in order, except that an UPDATE has the
 * keys last. Only an INSERT, upsert or DELETE can be for several rows. Returns false for an UPDATE
 * that has nothing to set.
 */
bool srl_db_put_statement(srl_buf *out, const srl_db_plan *plan, srl_db_action action,
                          size_t row_count);

/*
 * Applies a chunk of rows, whose statement has values but no SQL yet. A look-up is for one row, and
 * goes on to update or insert it. A COPY is only begun. A row that the database skips is a bad row.
 */
bool srl_db_execute(const srl_db_plan *plan, srl_db_action action, srl_db_statement rows);
bool srl_db_end_copy(const srl_db_plan *plan, size_t row_count);

/*
 * Writes the rows in order, within the caller's transaction. After a failure, any of them may have
 * been written.
 */
bool srl_db_write(srl_db_plan *plan, srl_row_list rows);

#endif
