#include "support/cluster.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* Each test is a process of its own, so nothing that is kept here need be freed. */
static json_t *keep(json_t *json)
{
    static json_t *kept;
    ck_assert_ptr_nonnull(json);
    kept = kept != NULL ? kept : json_array();
    json_array_append_new(kept, json);
    return json;
}

static const char *keep_text(char *text)
{
    ck_assert_ptr_nonnull(text);
    const char *kept = json_string_value(keep(json_string_nocheck(text)));
    free(text);
    return kept;
}

#define FORMAT_ARGUMENTS(text, format)                                                             \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        int size = vasprintf(&(text), format, args);                                               \
        va_end(args);                                                                              \
        ck_assert_int_ge(size, 0);                                                                 \
    } while (0)

const char *text_of(const char *format, ...)
{
    char *text;
    FORMAT_ARGUMENTS(text, format);
    return keep_text(text);
}

const char *json_text(const json_t *json)
{
    return keep_text(json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY | JSON_SORT_KEYS));
}

const char *environment(const char *name)
{
    const char *value = getenv(name);
    ck_assert_msg(value != NULL, "%s is not set, so there is no server to test against", name);
    return value;
}

static const char *live_setting(const char *name, const char *fallback)
{
    return getenv("STANDIN_URL") == NULL && getenv(name) != NULL ? getenv(name) : fallback;
}

const char *cluster_url(void)
{
    return getenv("STANDIN_URL") != NULL ? environment("STANDIN_URL") : environment("SRLOAD_URL");
}

const char *cluster_user(void)
{
    return live_setting("SRLOAD_USER", "root");
}

const char *cluster_password(void)
{
    return live_setting("SRLOAD_PASSWORD", "");
}

static const char *fetch(const char *url, const char *body)
{
    char *reply = NULL;
    size_t size = 0;
    long status = 0;
    FILE *stream = open_memstream(&reply, &size);
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    headers = curl_slist_append(headers, "Expect:");
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_USERNAME, cluster_user());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, cluster_password());
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, stream);
    if (body != NULL) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    }
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    fclose(stream);
    ck_assert_msg(code == CURLE_OK && status == 200, "%s: %s, HTTP %ld: %.500s", url,
                  curl_easy_strerror(code), status, reply);
    return keep_text(reply);
}

/* The server writes a large double in JSON as an integer, which jansson would refuse to read. */
static json_t *parse_result(const char *line, size_t size)
{
    char *text = NULL;
    size_t text_size = 0;
    FILE *out = open_memstream(&text, &text_size);
    bool is_in_string = false;
    for (size_t i = 0, length; i < size; i += length) {
        length = is_in_string ? 1 + (line[i] == '\\') : strspn(line + i, "-+.0123456789eE");
        errno = 0;
        char *end = NULL;
        bool is_too_large = !is_in_string && length > 0 &&
                            (strtoll(line + i, &end, 10), errno == ERANGE) &&
                            end == line + i + length;
        length += length == 0;
        is_in_string ^= line[i] == '"';
        fprintf(out, "%.*s%s", (int)length, line + i, is_too_large ? ".0" : "");
    }
    fclose(out);
    json_t *result = json_loadb(text, text_size, JSON_ALLOW_NUL, NULL);
    free(text);
    return result;
}

json_t *query(const char *format, ...)
{
    char *sql;
    FORMAT_ARGUMENTS(sql, format);
    const char *fe = cluster_url();
    const char *lines =
        fetch(text_of("%.*s/api/v1/catalogs/default_catalog/databases/" TEST_DATABASE "/sql",
                      (int)strcspn(fe, ","), fe),
              json_text(keep(json_pack("{s:s}", "query", keep_text(sql)))));
    json_t *rows = keep(json_array());
    for (lines += strspn(lines, "\r\n"); *lines != '\0'; lines += strspn(lines, "\r\n")) {
        size_t size = strcspn(lines, "\n");
        json_t *line = parse_result(lines, size);
        ck_assert_msg(line != NULL, "not JSON: %.500s", lines);
        json_array_append(rows, json_object_get(line, "data"));
        json_decref(line);
        lines += size;
    }
    return rows;
}

static json_t *control(const char *path, const char *body)
{
    const char *reply = fetch(text_of("%s%s", environment("STANDIN_CONTROL"), path), body);
    return keep(json_loads(reply, JSON_ALLOW_NUL, NULL));
}

json_t *control_get(const char *path)
{
    return control(path, NULL);
}

json_t *control_post(const char *path, const char *body_format, ...)
{
    char *body;
    FORMAT_ARGUMENTS(body, body_format);
    for (char *at = body; strcmp(path, "/sql") != 0 && (at = strchr(at, '\'')) != NULL;) {
        *at = '"';
    }
    return control(path, keep_text(body));
}

void reset_standin(void)
{
    control("/reset", "");
}
