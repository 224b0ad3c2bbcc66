/*
 * The public call srload_routine_load_sql(): it reads the options and the table, and plans a job.
 */
#include "drivers/starrocks/routine_load/job.h"

#include "base/alloc.h"
#include "base/os/clock.h"
#include "drivers/common/secret_values.h"
#include "drivers/starrocks/routine_load/plan.h"
#include "drivers/starrocks/routine_load/statement.h"
#include "drivers/starrocks/row_format.h"
#include "drivers/starrocks/starrocks.h"

#define OPTION(member, type) SRL_OPTION(srl_routine_options, member, type)

static const srl_option options[] = {
    {OPTION(job_topic, TEXT), .is_required = true,
     .help = "The topic of the table's events, on the brokers `kafka.bootstrap.servers`. This "
             "section is for [a statement](cdc.md#routine-load) alone: a StarRocks sink ignores it "
             "and `kafka.NAME`."},
    {OPTION(job_name, TEXT), .unset = "`cdc_` and the table", .help = "The job's name."},
    {OPTION(job_shape, CHOICE), .choices = "flat|envelope|flat_with_schema|envelope_with_schema",
     .unset = "the sample's",
     .help = "Whether events are flattened rows or envelopes, and whether each has its schema."},
    {.key = SRL_JOB_PROPERTY_PREFIX,
     .type = SRL_OPTION_FAMILY,
     .secret_names = SRL_SECRET_KAFKA_NAMES,
     .help = "Any other property of the job, such as `job_property.max_batch_interval`."},
};

const srl_option_table srl_routine_load_option_table = {"Routine Load statements", options,
                                                        SRL_COUNT(options)};

/* Refuses a sink's options that a job cannot honour, since ignoring one would change the rows. */
static srload_status refuse_sink_options(const srl_routine_job *job, srload_error **err)
{
    srl_setting setting;
    if (srl_config_next(job->config, SRL_HEADER_PREFIX, &(size_t){0}, &setting)) {
        return srl_bad_option(
            err, "header.%s: a job has no headers; set " SRL_JOB_PROPERTY_PREFIX "NAME instead",
            setting.key);
    }
    if (srl_config_next(job->config, SRL_EXPRESSION_PREFIX, &(size_t){0}, &setting)) {
        return srl_bad_option(err,
                              "expression.%s: a job's expressions cannot read converted values; "
                              "make it a generated column",
                              setting.key);
    }
    return job->layout.options.merge_condition == NULL
               ? SRLOAD_OK
               : srl_bad_option(err, "the server fails a delete under merge_condition; unset it");
}

static srload_status read_options(srl_routine_job *job, srload_error **err)
{
    srl_target_options names = {0};
    SRL_TRY(srl_target_read(job->config, true, &names, err));
    job->database = names.database;
    job->table = names.table;
    job->options.job_shape = SRL_SHAPE_UNKNOWN;
    SRL_TRY(srl_options_read(&srl_routine_load_option_table, job->config, &job->options, err));
    job->options.brokers = srl_config_get(job->config, SRL_KAFKA_PREFIX SRL_BROKERS_PROPERTY);
    if (job->options.brokers == NULL) {
        return srl_bad_option(err,
                              "the option " SRL_KAFKA_PREFIX SRL_BROKERS_PROPERTY " is required");
    }
    SRL_TRY(srl_layout_init(&job->layout, &srl_stream_load_dialect, job->config, err));
    SRL_TRY(refuse_sink_options(job, err));
    return srl_routine_check_names(job, err);
}

static srload_status ask_for_schema(srl_routine_job *job, srload_error **warnings,
                                    srload_error **err)
{
    const srl_driver *driver = &srl_starrocks_driver;
    srl_store store = {0};
    srl_connection *connection = NULL;
    srload_config config = {0};
    srload_status status = srl_config_copy(&config, job->config, err);
    if (status == SRLOAD_OK &&
        (status = srl_driver_put_defaults(driver, &config, err)) == SRLOAD_OK) {
        status = driver->open(&config, &(srl_driver_settings){0}, &store, err);
    }
    if (status == SRLOAD_OK &&
        (status = srl_store_connect(&store, SRL_NEVER, &connection, err)) == SRLOAD_OK) {
        status = store.table.read_schema(connection, &job->layout.schema, warnings, err);
        srl_store_disconnect(&store, connection);
    }
    if (store.destination != NULL) {
        driver->close(store.destination);
    }
    srl_config_clear(&config);
    return status;
}

static srload_status read_table(srl_routine_job *job, srload_error **warnings, srload_error **err)
{
    srl_layout *layout = &job->layout;
    if (layout->options.schema == NULL) {
        SRL_TRY(ask_for_schema(job, warnings, err));
    }
    if (layout->schema.count == 0) {
        return srl_bad_option(err, "a job needs the columns' types, so schema cannot be none");
    }
    if (layout->schema.model != SRL_MODEL_PRIMARY && layout->schema.model != SRL_MODEL_UNKNOWN) {
        return srl_bad_option(err, "change events need a primary-key table, and this is not one");
    }
    layout->options.enable_upsert_delete = true;
    SRL_TRY(srl_layout_build(layout, job->config, warnings, err));
    return layout->key_count > 0
               ? SRLOAD_OK
               : srl_bad_option(err, "the table's keys are not known; set the option primary_key");
}

static srload_status write_statement(srl_routine_job *job, const srl_span *sample, char **out,
                                     srload_error **err)
{
    SRL_TRY(read_options(job, err));

    /* Warnings are dropped, since the plan refuses what a sink would only warn of. */
    srload_error *warnings = NULL;
    srload_status status = read_table(job, &warnings, err);
    srload_error_free(warnings);
    SRL_TRY(status);
    SRL_TRY(srl_routine_plan(job, sample, err));

    srl_buf statement = {0};
    srl_routine_put_statement(job, &statement);
    *out = srl_buf_take(&statement);
    return *out != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

srload_status srload_routine_load_sql(const srload_config *config, const char *sample,
                                      size_t sample_size, char **out, srload_error **err)
{
    if (out != NULL) {
        *out = NULL;
    }
    if (config == NULL || out == NULL || (sample == NULL && sample_size > 0)) {
        return srl_bad_argument(err, "the config, out, or a sample that has a size is NULL");
    }
    srl_routine_job job = {.config = config};
    srl_span event = {sample, sample_size};
    srload_status status = write_statement(&job, sample != NULL ? &event : NULL, out, err);
    srl_buf_free(&job.zone_step);
    srl_free(job.columns);
    srl_cdc_change_free(&job.sample);
    srl_layout_free(&job.layout);
    return status;
}
