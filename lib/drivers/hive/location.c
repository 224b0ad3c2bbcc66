#include "drivers/hive/location.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/hive/filesystem.h"
#include "drivers/hive/path.h"

enum {
    NAME_NODE_PORT = 9870,
    SECURE_NAME_NODE_PORT = 9871,
};

static const srl_reserved reserved_parameters[] = {
    {"op,destination,overwrite,createflag,recursive,noredirect,startafter", "the sink sets it"},
    {0}};

static srload_status keep_root(srl_hive *hive, srl_span path, srload_error **err)
{
    while (path.size > 0 && path.data[path.size - 1] == '/') {
        path.size--;
    }
    if (path.size == 0 || path.size > SRL_HIVE_ROOT_MAX_BYTES) {
        return srl_bad_option(err, "url must end in the table's own directory, of up to %d bytes",
                              SRL_HIVE_ROOT_MAX_BYTES);
    }
    hive->root = srl_strndup(path.data, path.size);
    return hive->root != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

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
    hive->filesystem = &srl_hive_local;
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
        return srl_fail(err, SRLOAD_ERR_USAGE, "unknown_table",
                        "url is neither webhdfs://HOST/PATH nor a directory here: %s",
                        srl_describe_errno(is_there ? ENOTDIR : errno).text);
    }
    return keep_root(hive, srl_span_of(whole.text), err);
}

/* Lists the name nodes as the HTTP client wants them: full URLs between commas. */
static srload_status put_name_nodes(srl_span list, bool is_secure, srl_buf *urls,
                                    srload_error **err)
{
    bool is_valid = true;
    for (srl_span item; is_valid && srl_next_item(&list, ',', &item);) {
        srl_address node;
        is_valid = srl_address_parse(item, &node) && node.host[0] != '\0';
        int usual_port = is_secure ? SECURE_NAME_NODE_PORT : NAME_NODE_PORT;
        srl_buf_printf(urls, "%s://%s:%d,", is_secure ? "https" : "http", node.host,
                       node.port != 0 ? node.port : usual_port);
    }
    if (urls->failed) {
        return srl_fail_nomem(err);
    }
    return is_valid && urls->size > 0
               ? SRLOAD_OK
               : srl_bad_option(err,
                                "url names its name nodes as host[:port], comma-separated, and "
                                "without credentials");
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

static srload_status locate_webhdfs(srl_hive *hive, const srload_config *config, const char *nodes,
                                    bool is_secure, srload_error **err)
{
    hive->filesystem = &srl_hive_webhdfs;
    const char *path = nodes + strcspn(nodes, "/");
    SRL_TRY(keep_root(hive, srl_span_of(path), err));
    srl_hive_path closed = srl_hive_path_of(hive, "/");
    if (!srl_span_is_one_line(srl_span_of(path)) || strpbrk(path, ":?") != NULL ||
        strstr(closed.text, "//") != NULL || strstr(closed.text, "/./") != NULL ||
        strstr(closed.text, "/../") != NULL) {
        return srl_bad_option(err, "the path in url is one line of UTF-8 without ':' or '?', and "
                                   "no step of it is empty, '.' or '..'");
    }
    srl_buf urls = {0};
    srload_status status =
        put_name_nodes((srl_span){nodes, (size_t)(path - nodes)}, is_secure, &urls, err);
    if (status == SRLOAD_OK) {
        status = init_web(hive, config, &urls, err);
    }
    srl_buf_free(&urls);
    return status;
}

srload_status srl_hive_locate(srl_hive *hive, const srload_config *config,
                              const srl_driver_settings *settings, srload_error **err)
{
    srl_net_options given = {0};
    SRL_TRY(srl_options_read(&srl_net_option_table, config, &given, err));
    hive->web.config = config;
    hive->web.settings = *settings;
    const char *mark = strstr(given.url, "://");
    if (mark == NULL || srl_text_starts_nocase(given.url, "file:///")) {
        return locate_local(hive, config, mark != NULL ? mark + 3 : given.url, err);
    }
    bool is_secure = srl_text_starts_nocase(given.url, "swebhdfs://");
    if (is_secure || srl_text_starts_nocase(given.url, "webhdfs://")) {
        return locate_webhdfs(hive, config, mark + 3, is_secure, err);
    }
    return srl_bad_option(err, "url is a local directory, or webhdfs://HOST:PORT/PATH with the "
                               "name node's HTTP port; swebhdfs:// has TLS");
}
