#include "drivers/starrocks/routine_load/statement.h"
#include "drivers/common/kafka_security.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "drivers/common/target.h"
#include "drivers/starrocks/routine_load/columns.h"
#include "schema/sql.h"

enum {
    JOB_NAME_MAX_BYTES = 64,
    PROPERTY_FRAME_BYTES = 32
};

#define READS_OTHERWISE "the job would read events otherwise than its paths expect"

static const struct {
    const char *key;
    const char *reason;
} refusals[] = {
    {SRL_JOB_PROPERTY_PREFIX "format", READS_OTHERWISE},
    {SRL_JOB_PROPERTY_PREFIX "jsonpaths", READS_OTHERWISE},
    {SRL_JOB_PROPERTY_PREFIX "json_root", READS_OTHERWISE},
    {SRL_JOB_PROPERTY_PREFIX "strip_outer_array", READS_OTHERWISE},
    {SRL_JOB_PROPERTY_PREFIX "envelope", READS_OTHERWISE},
    {SRL_JOB_PROPERTY_PREFIX "partial_update", "set the option partial_update"},
    {SRL_JOB_PROPERTY_PREFIX "merge_condition", "the server fails a delete under it"},
    {SRL_KAFKA_PREFIX "kafka_broker_list", "set kafka.bootstrap.servers"},
    {SRL_KAFKA_PREFIX "kafka_topic", "set the option job_topic"},
};

static srload_status check_name(const char *option, const char *name, srload_error **err)
{
    return name == NULL || (srl_span_is_one_line(srl_span_of(name)) && strchr(name, '`') == NULL)
               ? SRLOAD_OK
               : srl_bad_option(err,
                                "%s must be one line of UTF-8 without a backtick, which the "
                                "server would drop",
                                option);
}

/* A value may be a password, so no message quotes one. */
static srload_status check_property(srl_setting setting, srload_error **err)
{
    for (size_t i = 0; i < SRL_COUNT(refusals); i++) {
        if (srl_text_is_nocase(setting.key, refusals[i].key)) {
            return srl_bad_option(err, "%s cannot be set: %s", setting.key, refusals[i].reason);
        }
    }
    srl_span value = srl_span_of(setting.value);
    return srl_span_is_one_line(srl_span_of(setting.key)) &&
                   srl_utf8_valid_size(value) == value.size
               ? SRLOAD_OK
               : srl_bad_option(err, "%s: a property's name is one line, and all of it is UTF-8",
                                setting.key);
}

srload_status srl_routine_check_names(const srl_routine_job *job, srload_error **err)
{
    SRL_TRY(check_name("database", job->database, err));
    SRL_TRY(check_name("table", job->table, err));
    SRL_TRY(check_name("job_name", job->options.job_name, err));
    if (!srl_text_is_made_of(job->options.job_topic, "._-")) {
        return srl_bad_option(err, "job_topic is one name of letters, digits, '.', '_' and '-'");
    }
    srl_setting setting;
    for (size_t i = 0; srl_config_next(job->config, "", &i, &setting);) {
        if (srl_text_starts_nocase(setting.key, SRL_JOB_PROPERTY_PREFIX) ||
            srl_text_starts_nocase(setting.key, SRL_KAFKA_PREFIX)) {
            SRL_TRY(check_property(setting, err));
        }
    }
    return srl_kafka_check_security(job->config, "plaintext", err);
}

/* A job's name allows fewer characters than a table's, so the others become underscores. */
static void put_job_name(const srl_routine_job *job, srl_buf *out)
{
    char name[JOB_NAME_MAX_BYTES + 1] = "cdc_";
    const char *at = job->table;
    for (size_t size = strlen(name); *at != '\0' && size < JOB_NAME_MAX_BYTES; at++) {
        name[size++] = (char)(srl_is_letter(*at) || srl_is_digit(*at) ? *at : '_');
    }
    srl_buf_put_text(out, job->options.job_name != NULL ? job->options.job_name : name);
}

static void put_property(srl_buf *out, const char *key, const char *value)
{
    srl_buf_put_text(out, ",\n    ");
    srl_sql_put_string(out, key);
    srl_buf_put_text(out, " = ");
    srl_sql_put_string(out, value);
}

static bool is_set(const srl_routine_job *job, const char *prefix, const char *name)
{
    srl_setting setting;
    for (size_t i = 0; srl_config_next(job->config, prefix, &i, &setting);) {
        if (srl_text_is_nocase(setting.key, name)) {
            return true;
        }
    }
    return false;
}

static void put_job_properties(const srl_routine_job *job, const char *paths, srl_buf *out)
{
    const srl_row_options *options = &job->layout.options;
    const char *const standard[][2] = {
        {"jsonpaths", paths},
        {"strict_mode", "true"},
        {"max_filter_ratio", "0"},
        {"timezone", options->timezone},
        {"partial_update", options->partial_update ? "true" : NULL},
    };
    srl_buf_put_text(out, "PROPERTIES (\n    'format' = 'json'");
    for (size_t i = 0; i < SRL_COUNT(standard); i++) {
        if (standard[i][1] != NULL && !is_set(job, SRL_JOB_PROPERTY_PREFIX, standard[i][0])) {
            put_property(out, standard[i][0], standard[i][1]);
        }
    }
    srl_setting setting;
    for (size_t i = 0; srl_config_next(job->config, SRL_JOB_PROPERTY_PREFIX, &i, &setting);) {
        put_property(out, setting.key, setting.value);
    }
    srl_buf_put_text(out, "\n)\n");
}

/* A buffer that grew behind a password would leave a copy of it in freed memory. */
static void make_room_for_secrets(const srl_routine_job *job, srl_buf *out)
{
    size_t size = PROPERTY_FRAME_BYTES;
    srl_setting setting;
    for (size_t i = 0; srl_config_next(job->config, SRL_KAFKA_PREFIX, &i, &setting);) {
        size += 2 * (strlen(setting.key) + strlen(setting.value)) + PROPERTY_FRAME_BYTES;
    }
    srl_buf_room(out, size);
}

static void put_kafka_properties(const srl_routine_job *job, srl_buf *out)
{
    srl_buf_put_text(out, "FROM KAFKA (\n    'kafka_broker_list' = ");
    srl_sql_put_string(out, job->options.brokers);
    put_property(out, "kafka_topic", job->options.job_topic);

    /* The server's default is the end, which would miss the snapshot. */
    if (!is_set(job, SRL_KAFKA_PREFIX, "kafka_default_offsets")) {
        put_property(out, "property.kafka_default_offsets", "OFFSET_BEGINNING");
    }
    make_room_for_secrets(job, out);
    srl_setting setting;
    for (size_t i = 0; srl_config_next(job->config, SRL_KAFKA_PREFIX, &i, &setting);) {
        if (srl_text_is_nocase(setting.key, SRL_BROKERS_PROPERTY)) {
            continue;
        }
        bool is_unprefixed = srl_text_is_nocase(setting.key, "kafka_partitions") ||
                             srl_text_is_nocase(setting.key, "kafka_offsets");
        srl_buf key = {0};
        srl_buf_printf(&key, "%s%s", is_unprefixed ? "" : "property.", setting.key);
        put_property(out, srl_buf_text(&key), setting.value);
        out->failed |= key.failed;
        srl_buf_free(&key);
    }
    srl_buf_put_text(out, "\n);");
}

void srl_routine_put_statement(const srl_routine_job *job, srl_buf *out)
{
    srl_buf paths = {0};
    srl_buf_printf(out, "CREATE ROUTINE LOAD `%s`.`", job->database);
    put_job_name(job, out);
    srl_buf_printf(out, "` ON `%s`\nCOLUMNS (", job->table);
    srl_routine_put_columns(job, out, &paths);
    srl_buf_put_text(out, "\n)\n");
    put_job_properties(job, srl_buf_text(&paths), out);
    put_kafka_properties(job, out);
    out->failed |= paths.failed;
    srl_buf_free(&paths);
}
