/*
 * The plan of a Routine Load job that applies Debezium's events to a table. One call of
 * srload_routine_load_sql() owns it, so no lock guards it.
 */
#ifndef SRL_ROUTINE_LOAD_JOB_H
#define SRL_ROUTINE_LOAD_JOB_H

#include "drivers/starrocks/routine_load/recipes.h"
#include "input/cdc/change.h"

#define SRL_JOB_PROPERTY_PREFIX "job_property."
#define SRL_BROKERS_PROPERTY "bootstrap.servers"

/* The choices of the option job_shape are numbered by these bits. */
enum {
    SRL_SHAPE_UNKNOWN = -1,
    SRL_SHAPE_ENVELOPE = 1,
    SRL_SHAPE_WRAPPED = 2
};

typedef struct srl_routine_options {
    const char *brokers;
    const char *job_topic;
    const char *job_name;
    int job_shape;
} srl_routine_options;

typedef struct srl_routine_column {
    const srl_field *field;
    const char *source_name; /* The field's name as the events spell it. */
    srl_cdc_kind encoding;
    srl_recipe recipe;
} srl_routine_column;

/* The job's texts point into the config, the layout and the sample. */
typedef struct srl_routine_job {
    const srload_config *config;
    const char *database;
    const char *table;
    srl_routine_options options;
    srl_layout layout;
    srl_cdc_change sample;

    srl_routine_column *columns; /* There is one for each field of the layout. */
    const char *deleted_marker, *op_marker;
    srl_buf zone_step; /* The SQL that turns a time in UTC into the table's wall clock. */
} srl_routine_job;

#endif
