/* Runs the CREATE TABLE statement over the FE's MySQL port, through the module mariadb. */
#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/module.h"
#include "drivers/common/db_client.h"
#include "drivers/starrocks/create_table/create_table.h"
#include "drivers/starrocks/starrocks.h"

enum {
    /* The FE waits for the BEs to make the tablets, for up to max_create_table_timeout_second. */
    CREATE_TIMEOUT_MS = 610000,
};

typedef struct frontend {
    srl_create_options options;
    srl_target_options target;
    srl_db_settings settings;
    srl_routes routes;
    const srl_db_client *client;
    srl_db_session session;
    srl_address address; /* This is the FE that was tried last. */
} frontend;

static srload_status read_settings(frontend *self, const srload_config *config, srload_error **err)
{
    srl_db_settings *settings = &self->settings;
    SRL_TRY(srl_options_read(&srl_create_option_table, config, &self->options, err));
    SRL_TRY(srl_target_read(config, true, &self->target, err));
    SRL_TRY(srl_options_read(&srl_net_option_table, config, &settings->net, err));
    SRL_TRY(srl_routes_init(&self->routes, &settings->net, settings->net.url, SRL_FE_PORT, err));
    if (settings->net.proxy != NULL) {
        return srl_bad_option(err, "a table cannot be created through a proxy, which passes only "
                                   "HTTP; run its statement in a MySQL client");
    }
    settings->config = config;
    /* The FE hangs up without a word on a login to a database that the account may not use. */
    settings->database = "";
    settings->skips_set_up = true;
    srload_status status =
        srl_module_load("mariadb", "libmariadb-dev", (const void **)&self->client, err);
    if (status != SRLOAD_OK) {
        srl_error_prefix(err, "creating a table needs a MySQL client");
    }
    return status;
}

static void hang_up(frontend *self)
{
    if (self->session.connection != NULL) {
        self->client->close(self->session.connection);
    }
    srload_error_free(self->session.error);
    self->session = (srl_db_session){&self->settings, .wake_fd = -1, .end_ms = SRL_NEVER};
}

static void free_frontend(frontend *self)
{
    hang_up(self);
    srl_routes_free(&self->routes);
}

/* Hands over the session's error, with what the user can do about it. */
static srload_status report(frontend *self, bool is_logged_in, srload_error **err)
{
    srl_db_error_class error_class = self->session.error_class;
    srload_error *error = self->session.error;
    self->session.error = NULL;
    bool is_lost = error_class >= SRL_DB_LOST;
    bool lacks_replicas = strstr(error->message, "replication_num") != NULL;
    bool is_denied =
        error_class == SRL_DB_DENIED || strstr(error->message, "Access denied") != NULL;
    if (error_class == SRL_DB_TLS) {
        srl_error_suffix(&error, "; with https or a tls_ option, the MySQL port must have TLS too");
    } else if (is_lost && !is_logged_in) {
        srl_error_suffix(&error, "; if the FE's query_port is another, set mysql_port");
    } else if (error_class == SRL_DB_NO_TABLE) {
        srl_error_suffix(&error, "; create the database first");
    } else if (is_denied && is_logged_in) {
        srl_error_suffix(&error, "; the account needs CREATE TABLE on the database");
    } else if (lacks_replicas) {
        srl_error_suffix(&error, "; see the option " SRL_TABLE_PROPERTY_PREFIX "replication_num");
    }
    srl_error_prefix(&error, "cannot create the table at %s:%d", self->address.host,
                     self->address.port);
    srl_error_give(err, error);
    return error_class == SRL_DB_NO_MEMORY ? SRLOAD_ERR_NOMEM
           : is_lost                       ? SRLOAD_ERR_CONNECT
           : is_denied                     ? SRLOAD_ERR_AUTH
                                           : SRLOAD_ERR_USAGE;
}

/* Logs in to the first FE that can be reached. Where loads use TLS, so does this. */
static srload_status log_in(frontend *self, const srload_config *config, srload_error **err)
{
    SRL_TRY(read_settings(self, config, err));
    const srl_addresses *endpoints = &self->routes.endpoints;
    size_t index = 0;
    do {
        hang_up(self);
        self->address = endpoints->items[index++];
        self->address.port = (int)self->options.mysql_port;
        self->settings.requires_tls =
            srl_address_is_secure(&self->address) || srl_net_wants_tls(config);
        self->session.request_end_ms = srl_deadline_after(self->settings.net.connect_timeout_ms);
        if (srl_db_connect(self->client, &self->session, &self->address)) {
            return SRLOAD_OK;
        }
    } while (index < endpoints->count && (self->session.error_class == SRL_DB_UNREACHABLE ||
                                          self->session.error_class == SRL_DB_LOST));
    return report(self, false, err);
}

static bool run(frontend *self, const char *sql, uint64_t *row_count)
{
    srl_db_result result = {0};
    self->session.request_end_ms = srl_deadline_after(CREATE_TIMEOUT_MS);
    bool has_run = self->client->run(&self->session, &(srl_db_statement){sql, .times = 1}, &result);
    *row_count = result.count;
    srl_buf_free(&result.cells);
    return has_run;
}

/*
 * The default of three replicas fails on a cluster with one BE. This counts dead BEs too, so a
 * larger cluster never gets fewer replicas. An account that may not list them gets the default.
 */
static bool has_one_backend(frontend *self)
{
    uint64_t count;
    if (run(self, "SHOW BACKENDS", &count)) {
        return count == 1;
    }
    if (self->session.error_class < SRL_DB_LOST) {
        srl_error_replace(&self->session.error, NULL);
        self->session.error_class = SRL_DB_OK;
    }
    return false;
}

/* Finds a missing database, or an account that has no privilege on it. */
static srload_status try_database(frontend *self, srload_error **err)
{
    srl_buf statement = {0};
    srl_buf_printf(&statement, "USE `%s`", self->target.database);
    const char *sql = srl_buf_text(&statement);
    srload_status status = statement.failed                 ? srl_fail_nomem(err)
                           : run(self, sql, &(uint64_t){0}) ? SRLOAD_OK
                                                            : report(self, true, err);
    srl_buf_free(&statement);
    return status;
}

static srload_status check(const srload_config *config, srload_error **err)
{
    SRL_TRY(srl_starrocks_check_table_name(config, err));
    frontend self = {0};
    srload_status status = srl_options_read(&srl_create_option_table, config, &self.options, err);
    if (status == SRLOAD_OK && self.options.create_table) {
        status = log_in(&self, config, err);
        status = status == SRLOAD_OK ? try_database(&self, err) : status;
    }
    free_frontend(&self);
    return status;
}

static srload_status write_statement(const srload_config *config, const srl_inference *found,
                                     srl_buf *out, srload_error **err)
{
    return srl_starrocks_put_create(config, found, false, out, err);
}

static srload_status create_with(frontend *self, const srload_config *config,
                                 const srl_inference *found, srl_buf *statement, srload_error **err)
{
    SRL_TRY(srl_options_read(&srl_create_option_table, config, &self->options, err));
    if (!self->options.create_table) {
        return SRLOAD_OK;
    }
    SRL_TRY(log_in(self, config, err));
    SRL_TRY(srl_starrocks_put_create(config, found, has_one_backend(self), statement, err));
    const char *sql = srl_buf_text(statement);
    if (statement->failed) {
        return srl_fail_nomem(err);
    }
    return self->session.error_class == SRL_DB_OK && run(self, sql, &(uint64_t){0})
               ? SRLOAD_OK
               : report(self, true, err);
}

static srload_status create(const srload_config *config, const srl_inference *found,
                            srload_error **err)
{
    frontend self = {0};
    srl_buf statement = {0};
    srload_status status = create_with(&self, config, found, &statement, err);
    srl_buf_free(&statement);
    free_frontend(&self);
    return status;
}

const srl_table_maker srl_starrocks_table_maker = {
    .check_name = srl_starrocks_check_name,
    .check = check,
    .write_statement = write_statement,
    .create = create,
};
