#include "api/infer.h"

srload_status srl_sink_wants_inference(const srload_sink *sink, bool *is_wanted, srload_error **err)
{
    const srload_config *config = &sink->settings.config;
    *is_wanted = srl_schema_is_word(srl_config_get(config, "schema"), "infer");
    const char *creates = srl_config_get(config, "create_table");
    bool is_asked = false;
    if (creates != NULL && !*is_wanted) {
        SRL_TRY(srl_option_parse(&(srl_option){"create_table", .type = SRL_OPTION_BOOL}, creates,
                                 &is_asked, err));
    }
    return is_asked ? srl_bad_option(err, "create_table needs schema=infer") : SRLOAD_OK;
}

srload_status srl_sink_start_inference(srload_sink *sink, srload_error **err)
{
    const srl_table_maker *maker = sink->settings.driver->table_maker;
    const srload_config *config = &sink->settings.config;
    SRL_TRY(
        srl_inference_new(config, maker != NULL ? maker->check_name : NULL, &sink->inference, err));
    return maker != NULL ? maker->check(config, err) : SRLOAD_OK;
}

srload_status srl_sink_lock_inference(srload_sink *sink, srload_error **err)
{
    SRL_TRY(srl_sink_check_owner(sink, err));
    srl_monitor_lock(&sink->monitor);
    return sink->inference->is_settled ? srl_sink_unlock(sink, srl_fail_closed(err)) : SRLOAD_OK;
}

/* Once the inference is settled it never changes, so it needs no lock afterwards. */
static srload_status settle(srload_sink *sink, srload_error **err)
{
    SRL_TRY(srl_sink_check_owner(sink, err));
    if (sink->inference == NULL) {
        return srl_bad_argument(err, "the sink was not opened with schema=infer");
    }
    srl_monitor_lock(&sink->monitor);
    return srl_sink_unlock(sink, srl_inference_settle(sink->inference, err));
}

srload_status srl_sink_close_inference(srload_sink *sink, srload_error **err)
{
    SRL_TRY(settle(sink, err));
    const srl_table_maker *maker = sink->settings.driver->table_maker;
    return maker != NULL && !sink->settings.options.dry_run
               ? maker->create(&sink->settings.config, sink->inference, err)
               : SRLOAD_OK;
}

srload_status srload_sink_table_sql(srload_sink *sink, char **out, srload_error **err)
{
    if (out == NULL) {
        return srl_bad_argument(err, "out is NULL");
    }
    *out = NULL;
    SRL_TRY(settle(sink, err));
    const srl_table_maker *maker = sink->settings.driver->table_maker;
    if (maker == NULL) {
        return srl_bad_option(err, "libsrload writes no CREATE TABLE for this destination");
    }
    srl_buf statement = {0};
    srload_status status =
        maker->write_statement(&sink->settings.config, sink->inference, &statement, err);
    if (status == SRLOAD_OK && (*out = srl_buf_take(&statement)) == NULL) {
        status = srl_fail_nomem(err);
    }
    srl_buf_free(&statement);
    return status;
}
