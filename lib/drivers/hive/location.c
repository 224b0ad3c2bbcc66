#include "drivers/hive/location.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/os/module.h"
#include "base/text/text.h"
#include "drivers/hive/filesystem.h"
#include "drivers/hive/path.h"

enum {
    NAME_NODE_PORT = 9870,
    SECURE_NAME_NODE_PORT = 9871,
    METASTORE_PORT = 9083,
};

static const srl_reserved reserved_parameters[] = {
    {"op,destination,overwrite,createflag,recursive,noredirect,startafter", "the sink sets it"},
    {0}};

static srload_status keep_path(srl_hive_place *place, const char *what, srl_span path,
                               srload_error **err)
{
    while (path.size > 0 && path.data[path.size - 1] == '/') {
        path.size--;
    }
    if (path.size == 0 || path.size > SRL_HIVE_ROOT_MAX_BYTES) {
        return srl_bad_option(err, "%s must end in the table's own directory, of up to %d bytes",
                              what, SRL_HIVE_ROOT_MAX_BYTES);
    }
    place->path = srl_strndup(path.data, path.size);
    return place->path != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static srload_status keep_hdfs_path(srl_hive_place *place, const char *what, const char *path,
                                    srload_error **err)
{
    place->filesystem = &srl_hive_webhdfs;
    SRL_TRY(keep_path(place, what, srl_span_of(path), err));
    srl_hive_path closed = srl_hive_path_of(place->path, "/");
    if (!srl_span_is_one_line(srl_span_of(path)) || strpbrk(path, ":?") != NULL ||
        strstr(closed.text, "//") != NULL || strstr(closed.text, "/./") != NULL ||
        strstr(closed.text, "/../") != NULL) {
        return srl_bad_option(err,
                              "the path in %s is one line of UTF-8 without ':' or '?', and "
                              "no step of it is empty, '.' or '..'",
                              what);
    }
    return SRLOAD_OK;
}

/* ---- The option url ---- */

static bool is_for_webhdfs(const char *key)
{
    bool matches = srl_text_starts_nocase(key, SRL_HEADER_PREFIX) ||
                   srl_text_starts_nocase(key, SRL_QUERY_PREFIX);
    for (size_t i = 0; i < srl_net_option_table.count; i++) {
        matches |= strcmp(key, srl_net_option_table.options[i].key) == 0;
    }
    return matches && strcmp(key, "url") != 0;
}

static srload_status locate_local(srl_hive *hive, const srload_config *config, const char *path,
                                  srload_error **err)
{
    hive->root.filesystem = &srl_hive_local;
    for (size_t i = 0; i < config->count; i++) {
        const srl_setting *setting = &config->settings[i];
        if (setting->value[0] != '\0' && is_for_webhdfs(setting->key)) {
            return srl_bad_option(err, "a local directory cannot honour the option %s; unset it",
                                  setting->key);
        }
    }
    srl_hive_path whole;
    struct stat status;
    bool is_there = realpath(path, whole.text) != NULL && stat(whole.text, &status) == 0;
    if (!is_there || !S_ISDIR(status.st_mode)) {
        return srl_fail(
            err, SRLOAD_ERR_USAGE, "unknown_table",
            "url is neither thrift://HOST, webhdfs://HOST/PATH nor a directory here: %s",
            srl_describe_errno(is_there ? ENOTDIR : errno).text);
    }
    return keep_path(&hive->root, "url", srl_span_of(whole.text), err);
}

/* Each address of a list may repeat the scheme of the first. */
static bool parse_address(srl_span item, const char *scheme, srl_address *address)
{
    item = srl_span_trim(item);
    size_t size = strlen(scheme);
    if (item.size >= size && srl_span_is_nocase((srl_span){item.data, size}, scheme)) {
        item = (srl_span){item.data + size, item.size - size};
    }
    return srl_address_parse(item, address) && address->host[0] != '\0' &&
           address->scheme[0] == '\0';
}

/* Lists the name nodes as the HTTP client wants them: full URLs between commas. */
static srload_status put_name_nodes(srl_span list, bool is_secure, srl_buf *urls,
                                    srload_error **err)
{
    bool is_valid = true;
    for (srl_span item; is_valid && srl_next_item(&list, ',', &item);) {
        srl_address node;
        is_valid = parse_address(item, is_secure ? "swebhdfs://" : "webhdfs://", &node);
        int usual_port = is_secure ? SECURE_NAME_NODE_PORT : NAME_NODE_PORT;
        srl_buf_printf(urls, "%s://%s:%d,", is_secure ? "https" : "http", node.host,
                       node.port != 0 ? node.port : usual_port);
    }
    if (urls->failed) {
        return srl_fail_nomem(err);
    }
    return is_valid && urls->size > 0
               ? SRLOAD_OK
               : srl_bad_option(
                     err, "WebHDFS's name nodes are given as host[:port], comma-separated, and "
                          "without credentials, a path or a second scheme");
}

/* WebHDFS takes the user's name as a parameter, and has no password. */
static srload_status init_web(srl_hive *hive, const srload_config *config, srl_buf *urls,
                              srload_error **err)
{
    if (srl_config_get(config, "password") != NULL) {
        return srl_bad_option(err, "WebHDFS takes no password; set user, or query.delegation");
    }
    srl_web_rules rules = {.parameters = reserved_parameters,
                           .servers = srl_buf_text(urls),
                           .user_parameter = "user.name"};
    return urls->failed ? srl_fail_nomem(err)
                        : srl_web_init(&hive->web, config, &hive->web.settings, &rules, err);
}

/* Returns what follows webhdfs:// or swebhdfs://, or NULL if the URL has neither. */
static const char *after_webhdfs_scheme(const char *url)
{
    return srl_text_starts_nocase(url, "webhdfs://") || srl_text_starts_nocase(url, "swebhdfs://")
               ? strstr(url, "://") + 3
               : NULL;
}

/* The list starts with its scheme. */
static srload_status read_name_nodes(srl_hive *hive, const srload_config *config, srl_span list,
                                     srload_error **err)
{
    srl_buf urls = {0};
    srload_status status = put_name_nodes(list, srl_lower(list.data[0]) == 's', &urls, err);
    if (status == SRLOAD_OK) {
        status = init_web(hive, config, &urls, err);
    }
    srl_buf_free(&urls);
    return status;
}

/* The list is as in hive.metastore.uris, or has the scheme only once. */
static srload_status read_metastores(srl_hive *hive, const srl_net_options *given,
                                     srload_error **err)
{
    srl_routes *routes = &hive->metastores;
    routes->options =
        (srl_net_options){.user = given->user, .connect_timeout_ms = given->connect_timeout_ms};
    srl_span list = srl_span_of(given->url);
    for (srl_span item; srl_next_item(&list, ',', &item);) {
        srl_address *address =
            srl_push(&routes->endpoints.items, &routes->endpoints.count, sizeof *address);
        if (address == NULL) {
            return srl_fail_nomem(err);
        }
        if (!parse_address(item, "thrift://", address)) {
            return srl_bad_option(err, "url names its metastores as thrift://host[:port], "
                                       "comma-separated, and without credentials or a path");
        }
        srl_address_overlay(address,
                            &(srl_address){.scheme = "http", /* It is never spoken. */
                                           .port = address->port != 0 ? 0 : METASTORE_PORT});
    }
    return SRLOAD_OK;
}

static srload_status check_beside_metastore(const srl_hive *hive, const srl_setting *setting,
                                            srload_error **err)
{
    const char *key = setting->key;
    bool is_set = setting->value[0] != '\0';
    if (srl_text_starts_nocase(key, SRL_HIVE_SERDE_PREFIX) ||
        (is_set && srl_is_listed("partition_by,column_separator", key))) {
        return srl_bad_option(err, "the metastore describes the table; unset %s", key);
    }
    return is_set && hive->options.webhdfs_url == NULL && is_for_webhdfs(key) &&
                   !srl_is_listed("user,connect_timeout_ms", key)
               ? srl_bad_option(err, "the connection to a metastore cannot honour the option %s",
                                key)
               : SRLOAD_OK;
}

static srload_status locate_metastore(srl_hive *hive, const srload_config *config,
                                      const srl_net_options *given, srload_error **err)
{
    SRL_TRY(read_metastores(hive, given, err));
    for (size_t i = 0; i < config->count; i++) {
        SRL_TRY(check_beside_metastore(hive, &config->settings[i], err));
    }
    const char *url = hive->options.webhdfs_url;
    if (url != NULL) {
        if (after_webhdfs_scheme(url) == NULL) {
            return srl_bad_option(err, "webhdfs_url is webhdfs://HOST:PORT, with the name node's "
                                       "HTTP port and no path; swebhdfs:// has TLS");
        }
        SRL_TRY(read_name_nodes(hive, config, srl_span_of(url), err));
    }
    const void *calls;
    SRL_TRY(srl_module_load("thrift", "libthrift-c-glib-dev and libglib2.0-dev", &calls, err));
    hive->thrift = calls;
    return SRLOAD_OK;
}

srload_status srl_hive_locate(srl_hive *hive, const srload_config *config,
                              const srl_driver_settings *settings, srload_error **err)
{
    srl_net_options given = {0};
    SRL_TRY(srl_options_read(&srl_net_option_table, config, &given, err));
    hive->web.config = config;
    hive->web.settings = *settings;
    if (srl_text_starts_nocase(given.url, "thrift://")) {
        return locate_metastore(hive, config, &given, err);
    }
    if (hive->options.webhdfs_url != NULL) {
        return srl_bad_option(err, "webhdfs_url needs a metastore's thrift:// address in url");
    }
    const char *mark = strstr(given.url, "://");
    if (mark == NULL || srl_text_starts_nocase(given.url, "file:///")) {
        return locate_local(hive, config, mark != NULL ? mark + 3 : given.url, err);
    }
    const char *nodes = after_webhdfs_scheme(given.url);
    if (nodes == NULL) {
        return srl_bad_option(err, "url is a metastore's thrift://HOST:PORT, a local directory, or "
                                   "webhdfs://HOST:PORT/PATH with the "
                                   "name node's HTTP port; swebhdfs:// has TLS");
    }
    const char *path = nodes + strcspn(nodes, "/");
    SRL_TRY(keep_hdfs_path(&hive->root, "url", path, err));
    return read_name_nodes(hive, config, (srl_span){given.url, (size_t)(path - given.url)}, err);
}

/* ---- A metastore's locations ---- */

/* The option webhdfs_url is for one cluster, which is that of the first location: the table's. */
static srload_status require_same_hdfs(srl_hive *hive, srl_span name, srload_error **err)
{
    char *known = NULL;
    char *copy = srl_strndup(name.data, name.size);
    if (copy == NULL) {
        return srl_fail_nomem(err);
    }
    if (atomic_compare_exchange_strong(&hive->hdfs_name, &known, copy)) {
        return SRLOAD_OK;
    }
    srl_free(copy);
    return srl_span_is_nocase(name, known)
               ? SRLOAD_OK
               : srl_bad_option(err, "its location is on the HDFS %s, and webhdfs_url is for %s",
                                srl_excerpt_of(name).text, known);
}

/* A location is a Hadoop path, which has no percent-encoding. It may have credentials. */
srload_status srl_hive_find_place(srl_hive *hive, const char *location, srl_hive_place *place,
                                  srload_error **err)
{
    srl_span scheme = {location, strcspn(location, ":/")};
    const char *path = location + scheme.size + (location[scheme.size] == ':');
    srl_span host = {path, 0};
    if (strncmp(path, "//", 2) == 0) {
        host = (srl_span){path + 2, strcspn(path + 2, "/")};
        path = host.data + host.size;
    }
    if (srl_span_is_nocase(scheme, "file") && host.size == 0 && path[0] == '/') {
        place->filesystem = &srl_hive_local;
        return keep_path(place, "its location", srl_span_of(path), err);
    }
    if (!srl_span_is_listed("hdfs,webhdfs,swebhdfs", scheme) || path[0] != '/') {
        return srl_bad_option(err,
                              "its location is on \"%s\", and the sink reaches only HDFS and this "
                              "machine's files",
                              srl_excerpt_of(scheme).text);
    }
    if (hive->options.webhdfs_url == NULL) {
        return srl_bad_option(err,
                              "its location is on HDFS; set webhdfs_url to the name nodes' HTTP "
                              "addresses, such as webhdfs://nn1:9870,nn2:9870");
    }
    SRL_TRY(require_same_hdfs(hive, host, err));
    return keep_hdfs_path(place, "its location", path, err);
}
