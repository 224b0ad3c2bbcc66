/* Reads the option url: scheme://host[:port][,host[:port]...][/database], or odbc:ATTRIBUTES. */
#include "base/os/module.h"
#include "base/text/text.h"
#include "drivers/common/reserved.h"
#include "drivers/sql/db.h"

static const struct scheme {
    const char *start, *module, *package;
    int port;
    srl_db_family family;
} schemes[] = {
    {"postgresql://", "postgresql", "libpq-dev", 5432, SRL_DB_POSTGRESQL},
    {"postgres://", "postgresql", "libpq-dev", 5432, SRL_DB_POSTGRESQL},
    {"mariadb://", "mariadb", "libmariadb-dev", 3306, SRL_DB_MARIADB},
    {"mysql://", "mariadb", "libmariadb-dev", 3306, SRL_DB_MARIADB},
    {"odbc:", "odbc", "unixodbc-dev", 0, SRL_DB_STANDARD},
};

static srload_status add_address(srl_db *db, srl_address address, srload_error **err)
{
    srl_address *added = srl_push(&db->addresses.items, &db->addresses.count, sizeof *added);
    if (added == NULL) {
        return srl_fail_nomem(err);
    }
    *added = address;
    return SRLOAD_OK;
}

static srload_status read_database(srl_db *db, const char *name, srload_error **err)
{
    const char **database = &db->settings.database;
    if (name[0] != '\0' && *database != NULL && strcmp(name, *database) != 0) {
        return srl_bad_option(err, "url and database name different databases");
    }
    *database = name[0] != '\0' ? name : *database;
    return *database != NULL ? SRLOAD_OK : srl_bad_option(err, "the option database is required");
}

/* No error quotes the URL, since it may hold a password. */
static srload_status read_hosts(srl_db *db, const char *text, int port, srload_error **err)
{
    if (strpbrk(text, "@?%") != NULL) {
        return srl_bad_option(err, "url has only hosts and a database; give the rest as user, "
                                   "password, database and query.NAME");
    }
    srl_span hosts = {text, strcspn(text, "/")};
    const char *path = text + hosts.size + (text[hosts.size] == '/');
    bool is_valid = true;
    for (srl_span item; is_valid && srl_next_item(&hosts, ',', &item);) {
        srl_address address;
        is_valid = srl_address_parse(item, &address) && address.host[0] != '\0';
        address.port = address.port != 0 ? address.port : port;
        SRL_TRY(add_address(db, address, err));
    }
    return is_valid && db->addresses.count > 0
               ? read_database(db, path, err)
               : srl_bad_option(err, "url needs host[:port] after its scheme");
}

static srload_status read_odbc(srl_db *db, const char *text, srload_error **err)
{
    if (db->sink_settings.is_transactional) {
        return srl_bad_option(err, "ODBC cannot honour the option transactional; unset it");
    }
    if (db->settings.requires_tls) {
        return srl_bad_option(err, "ODBC cannot honour the tls options; give its driver's own "
                                   "attributes as query.NAME");
    }
    if (db->transaction_timeout_ms > 0 &&
        srl_config_has(db->settings.config, "transaction_timeout_ms")) {
        return srl_bad_option(err, "ODBC cannot tell a server to end a transaction; unset "
                                   "transaction_timeout_ms");
    }
    if (srl_text_has_nocase(text, "pwd=") || srl_text_has_nocase(text, "password=")) {
        return srl_bad_option(err, "url has a password; give it as the option password");
    }
    db->settings.odbc_text = text;
    return add_address(db, (srl_address){0}, err);
}

/* Refuses the parameters of libpq that would override one of the sink's options in silence. */
static srload_status check_libpq_parameters(const srl_db_settings *settings, srload_error **err)
{
    static const srl_reserved always[] = {{"dbname", "set database"},
                                          {"user", "set user"},
                                          {"sslrootcert,sslcert,sslkey", "set the tls_ options"},
                                          {0}};
    static const srl_reserved with_tls[] = {
        {"sslmode,requiressl", "it follows from the tls_ options"}, {0}};
    srl_setting each;
    for (size_t i = 0; srl_config_next(settings->config, SRL_QUERY_PREFIX, &i, &each);) {
        SRL_TRY(srl_reserved_check(always, SRL_QUERY_PREFIX, each.key, err));
        SRL_TRY(srl_reserved_check(settings->requires_tls ? with_tls : NULL, SRL_QUERY_PREFIX,
                                   each.key, err));
    }
    return SRLOAD_OK;
}

/* Of libpq's sslmode, the module for MariaDB has the two values that the tls_ options lack. */
static srload_status check_mariadb_sslmode(const srl_db_settings *settings, srload_error **err)
{
    const char *mode = srl_config_get(settings->config, SRL_QUERY_PREFIX "sslmode");
    return mode == NULL || (!settings->requires_tls &&
                            (strcmp(mode, "disable") == 0 || strcmp(mode, "prefer") == 0))
               ? SRLOAD_OK
               : srl_bad_option(err, "query.sslmode is disable or prefer, and rules out the tls_ "
                                     "options, which demand TLS");
}

srload_status srl_db_read_url(srl_db *db, srload_error **err)
{
    const char *url = db->settings.net.url;
    for (const struct scheme *scheme = schemes; scheme < schemes + SRL_COUNT(schemes); scheme++) {
        if (srl_text_starts_nocase(url, scheme->start)) {
            url += strlen(scheme->start);
            SRL_TRY(scheme->port != 0 ? read_hosts(db, url, scheme->port, err)
                                      : read_odbc(db, url, err));
            db->family = scheme->family;
            if (db->family == SRL_DB_POSTGRESQL) {
                SRL_TRY(check_libpq_parameters(&db->settings, err));
            } else if (db->family == SRL_DB_MARIADB) {
                SRL_TRY(check_mariadb_sslmode(&db->settings, err));
            }
            const void *calls = NULL;
            SRL_TRY(srl_module_load(scheme->module, scheme->package, &calls, err));
            db->client = calls;
            return SRLOAD_OK;
        }
    }
    return srl_bad_option(err, "url starts with postgresql://, mariadb://, mysql:// or odbc:");
}
