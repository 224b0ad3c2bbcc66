/* Connects to MariaDB or MySQL, and sets the session up. */
#include "drivers/sql/modules/mariadb/mariadb.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/os/module.h"
#include "base/text/number.h"
#include "drivers/driver.h"

enum {
    WAIT_TIMEOUT_MAX_SECONDS = 365 * 86400
};

/* These query.NAME options are for the client library. Any other sets a session variable. */
static const struct property {
    const char *key;
    enum mysql_option option;
} client_properties[] = {
    {"socket", MARIADB_OPT_UNIXSOCKET},
    {"init_command", MYSQL_INIT_COMMAND},
    {"ssl_cipher", MYSQL_OPT_SSL_CIPHER},
    {"ssl_crl", MYSQL_OPT_SSL_CRL},
    {"ssl_capath", MYSQL_OPT_SSL_CAPATH},
    {"tls_version", MARIADB_OPT_TLS_VERSION},
    {"plugin_dir", MYSQL_PLUGIN_DIR},
    {"default_auth", MYSQL_DEFAULT_AUTH},
    {"server_public_key", MYSQL_SERVER_PUBLIC_KEY},
};

static const struct property *find_property(const char *key)
{
    for (size_t i = 0; i < SRL_COUNT(client_properties); i++) {
        if (strcmp(client_properties[i].key, key) == 0) {
            return &client_properties[i];
        }
    }
    return NULL;
}

/*
 * Some releases of libmariadb ignore SIGPIPE for the whole process, so this restores the host's
 * action.
 */
static void start_library(void)
{
    struct sigaction hosts;
    sigaction(SIGPIPE, NULL, &hosts);
    mysql_library_init(0, NULL, NULL);
    sigaction(SIGPIPE, &hosts, NULL);
}

/* Whether to use TLS, unchecked, if the server offers it. The library goes on without if not. */
static bool prefers_tls(const srl_db_settings *settings)
{
    const char *mode = srl_config_get(settings->config, SRL_QUERY_PREFIX "sslmode");
    return !settings->skips_set_up && (mode == NULL || strcmp(mode, "disable") != 0) &&
           srl_config_get(settings->config, SRL_QUERY_PREFIX "socket") == NULL;
}

/*
 * Sets the client's options. Returns the path of a socket to use instead of the address, or NULL.
 */
static const char *set_options(MYSQL *handle, const srl_db_settings *settings, int *failed)
{
    const srl_net_options *net = &settings->net;
    *failed = mysql_options(handle, MYSQL_OPT_NONBLOCK, NULL) ||
              mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4") ||
              mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    /* The dummy passphrase keeps the library from prompting on the terminal. */
    if (settings->requires_tls) {
        *failed |= mysql_ssl_set(handle, net->tls_key_file, net->tls_cert_file,
                                 net->tls_verify ? net->tls_ca_file : NULL, NULL, NULL) ||
                   mysql_options(handle, MARIADB_OPT_TLS_PASSPHRASE, "none") ||
                   mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &(my_bool){1}) ||
                   mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT,
                                 &(my_bool){(my_bool)net->tls_verify});
    } else {
        *failed |= mysql_options(handle, MYSQL_OPT_SSL_ENFORCE,
                                 &(my_bool){(my_bool)prefers_tls(settings)}) ||
                   mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){0});
    }
    const char *path = NULL;
    srl_setting setting;
    for (size_t i = 0; srl_config_next(settings->config, SRL_QUERY_PREFIX, &i, &setting);) {
        const struct property *property = find_property(setting.key);
        if (property != NULL) {
            *failed |= mysql_options(handle, property->option, setting.value);
            path = property->option == MARIADB_OPT_UNIXSOCKET ? setting.value : path;
        }
    }
    unsigned protocol = path != NULL ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    *failed |= mysql_options(handle, MYSQL_OPT_PROTOCOL, &protocol);
    return path;
}

static bool exec(srl_db_session *session, const char *sql, srl_db_result *result)
{
    return srl_mariadb_run(session, &(srl_db_statement){sql, .times = 1}, result);
}

/*
 * A number goes into the SQL itself, since a numeric variable takes neither text nor a bound
 * decimal.
 */
static bool set_variable(srl_db_session *session, const srl_setting *setting)
{
    srl_db_value value = {SRL_DB_TEXT, srl_span_of(setting->value)};
    bool is_number = srl_number_parse(value.text, &(srl_number){0});
    srl_buf sql = {0};
    srl_buf_printf(&sql, "SET SESSION %s = %s", setting->key, is_number ? setting->value : "?");
    srl_db_statement statement = {srl_buf_text(&sql), &value, !is_number, 1};
    bool is_set = sql.failed ? srl_db_fail_nomem(session)
                             : srl_mariadb_run(session, &statement, &(srl_db_result){0});
    srl_buf_free(&sql);
    return is_set;
}

static bool read_packet_size(srl_db_session *session)
{
    srl_db_result result = {0};
    bool is_read = exec(session, "SELECT @@max_allowed_packet", &result);
    ((srl_mariadb *)session->connection)->packet_max_bytes =
        strtoull(srl_buf_text(&result.cells), NULL, 10);
    is_read = result.cells.failed ? srl_db_fail_nomem(session) : is_read;
    srl_buf_free(&result.cells);
    return is_read;
}

/*
 * The session is strict, since a lax server would cut values to fit. It is READ COMMITTED, since
 * gap locks would let prepared batches block later ones.
 */
static bool set_up(srl_db_session *session)
{
    const srl_db_settings *settings = session->settings;
    int64_t lock_seconds = SRL_MIN((settings->net.connect_timeout_ms + 999) / 1000, 86400);
    int64_t idle_seconds = settings->transaction_timeout_ms > 0
                               ? (settings->transaction_timeout_ms + 999) / 1000
                               : WAIT_TIMEOUT_MAX_SECONDS;
    char sql[512];
    snprintf(sql, sizeof sql,
             "SET NAMES utf8mb4, autocommit = 1, completion_type = 0, sql_mode = "
             "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ZERO_DATE,NO_ZERO_IN_DATE,"
             "ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION', wait_timeout = %" PRId64
             ", lock_wait_timeout = %" PRId64 ", innodb_lock_wait_timeout = %" PRId64,
             idle_seconds, lock_seconds, lock_seconds);
    bool is_ok = exec(session, sql, &(srl_db_result){0}) &&
                 exec(session, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
                      &(srl_db_result){0}) &&
                 read_packet_size(session);
    srl_setting setting;
    for (size_t i = 0;
         is_ok && srl_config_next(settings->config, SRL_QUERY_PREFIX, &i, &setting);) {
        is_ok = find_property(setting.key) != NULL || strcmp(setting.key, "sslmode") == 0 ||
                set_variable(session, &setting);
    }
    return is_ok;
}

static bool connect_to(srl_db_session *session, const srl_address *address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    const srl_db_settings *settings = session->settings;
    srl_mariadb *self = srl_alloc(1, sizeof *self);
    if ((session->connection = (srl_db_connection *)self) == NULL) {
        return srl_db_fail_nomem(session);
    }
    *self = (srl_mariadb){{&srl_db_mariadb, .quote = '`'}, .handle = mysql_init(NULL)};
    int failed = 1;
    const char *path = self->handle != NULL ? set_options(self->handle, settings, &failed) : NULL;
    if (failed) {
        return srl_db_fail_nomem(session);
    }
    srl_address_text host = srl_db_host(address);
    MYSQL *connected;
    SRL_AWAIT(session, &connected, mysql_real_connect, self->handle,
              path != NULL ? "localhost" : host.text, settings->net.user,
              settings->net.password != NULL ? settings->net.password : "", settings->database,
              (unsigned)address->port, path, CLIENT_MULTI_RESULTS);
    if (connected == NULL) {
        return srl_mariadb_fail(session, NULL);
    }
    fcntl(mysql_get_socket(self->handle), F_SETFD, FD_CLOEXEC);
    return settings->requires_tls && mysql_get_ssl_cipher(self->handle) == NULL
               ? srl_db_fail(session, SRL_DB_TLS, "the server does not offer TLS")
               : settings->skips_set_up || set_up(session);
}

/* Tells the server that the client is leaving only if that needs no wait. */
static void close_connection(srl_db_connection *common)
{
    MYSQL *handle = ((srl_mariadb *)common)->handle;
    int fd = handle != NULL ? mysql_get_socket(handle) : -1;
    for (int wanted = fd >= 0 ? mysql_close_start(handle) : 0; wanted != 0;) {
        shutdown(fd, SHUT_RDWR);
        wanted = mysql_close_cont(handle, wanted & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE));
    }
    if (fd < 0) {
        mysql_close(handle);
    }
    srl_free(common);
}

static const srl_db_client client = {connect_to, close_connection, .run = srl_mariadb_run};

SRL_MODULE(client);
