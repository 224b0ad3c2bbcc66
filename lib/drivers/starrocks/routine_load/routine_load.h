/* The plan of a Routine Load job that applies Debezium's events, and the steps to its statement. */
#ifndef SRL_ROUTINE_LOAD_H
#define SRL_ROUTINE_LOAD_H

#include "input/cdc/change.h"

#define SRL_JOB_PROPERTY_PREFIX "job_property."
#define SRL_BROKERS_PROPERTY "bootstrap.servers"

/* The choices of the option job_shape are these bits. */
enum {
    SRL_SHAPE_UNKNOWN = -1,
    SRL_SHAPE_ENVELOPE = 1,
    SRL_SHAPE_WRAPPED = 2
};

typedef struct srl_job_options {
    const char *brokers;
    const char *job_topic;
    const char *job_name;
    int job_shape;
} srl_job_options;

/* How a field's text becomes a column's value. Each part is SQL, in which @ is what it reads. */
typedef struct srl_recipe {
    const char *steps[3]; /* Each reads the one before. Any may be NULL. */
    const char *filler;   /* In a delete, stands in for their result. */
    const char *finish;   /* Gives that the column's type. May be NULL. */
    const char *flaw;     /* Tells text that is unfit. Without it, a NULL result does. */
    const char *doubt; /* Tells text that converts, but may be stored as another value. Or NULL. */
    bool may_be_unavailable; /* Debezium's placeholder would pass for a value. */
} srl_recipe;

typedef struct srl_job_column {
    const srl_field *field;
    const char *source_name; /* As the events spell it. */
    srl_cdc_kind encoding;
    srl_recipe recipe;
} srl_job_column;

/* Its texts point into the config, the layout and the sample. */
typedef struct srl_job {
    const srload_config *config;
    const char *database;
    const char *table;
    srl_job_options options;
    srl_layout layout;
    srl_cdc_change sample;

    srl_job_column *columns; /* One for each field of the layout. */
    const char *deleted_marker, *op_marker;
    srl_buf zone_step; /* From UTC to the table's wall clock. */
} srl_job;

/* routine_plan.c: `sample` may be NULL. */
srload_status srl_job_plan(srl_job *job, const srl_span *sample, srload_error **err);

/* routine_recipes.c: returns why there is no sound recipe, with the cure; or NULL. */
const char *srl_recipe_choose(srl_recipe *recipe, srl_cdc_kind kind, const srl_type *type,
                              const char *zone_step);

/* The doubts of cdc/guess.h, for an encoding that neither a schema nor a hint has named. Or NULL.
 */
const char *srl_doubt_of_guess(srl_cdc_kind kind, srl_cdc_evidence evidence);
extern const char srl_doubt_of_flat_json[];

/*
 * routine_losses.c: the first writes SQL that is true of a field's text, @, if the column would
 * round or cut it. It writes nothing if the column cannot. The second is true of a DATETIME, @, if
 * a DATE would cut it.
 */
void srl_job_put_loss(const srl_job_column *column, srl_buf *form);
extern const char srl_loss_of_time_of_day[];

/* routine_columns.c: writes the items of COLUMNS, and the paths that line up with them. */
void srl_job_put_columns(const srl_job *job, srl_buf *columns, srl_buf *paths);

/* routine_statement.c: the first judges the names and properties that the second will write. */
srload_status srl_job_check_texts(const srl_job *job, srload_error **err);
void srl_job_put_statement(const srl_job *job, srl_buf *out);

/* Whether the option `columns` leaves this column out although a generated column reads it. */
bool srl_job_must_fill(const srl_layout *layout, const srl_column *column);

#endif
