#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "drivers/starrocks/sql.h"
#include "drivers/starrocks/starrocks.h"

enum {
    FRESH_MS = 10000
};

#define SHOW_VARIABLE(name) "SHOW GLOBAL VARIABLES LIKE '" name "'"

struct srl_server_cache {
    pthread_mutex_t lock; /* It is never held during a request. */
    srl_server server;
    bool is_filled;
    bool has_warned_of_zone;
    int64_t read_ms;
};

srl_server_cache *srl_server_cache_new(void)
{
    srl_server_cache *cache = srl_alloc(1, sizeof *cache);
    if (cache != NULL) {
        pthread_mutex_init(&cache->lock, NULL);
    }
    return cache;
}

void srl_server_cache_free(srl_server_cache *cache)
{
    if (cache != NULL) {
        pthread_mutex_destroy(&cache->lock);
        srl_free(cache);
    }
}

int srl_release_parse(const char *text)
{
    int release = 0;
    for (int part = 0; part < 3; part++) {
        size_t size = strspn(text, "0123456789");
        if (size == 0 || size > 3 || (part < 2 && text[size] != '.')) {
            return 0;
        }
        release = 1000 * release + (int)strtol(text, NULL, 10);
        text += size + 1;
    }
    return release;
}

static bool is_between(int release, int first, int end)
{
    return release >= first && release < end;
}

bool srl_release_decodes_names(int release)
{
    return !is_between(release, 1, SRL_RELEASE(3, 3, 16)) &&
           !is_between(release, SRL_RELEASE(3, 4, 0), SRL_RELEASE(3, 4, 5)) &&
           release != SRL_RELEASE(3, 5, 0);
}

bool srl_release_unescapes_map_keys_twice(int release)
{
    return is_between(release, SRL_RELEASE(3, 2, 9), SRL_RELEASE(3, 3, 14)) ||
           is_between(release, SRL_RELEASE(3, 4, 0), SRL_RELEASE(3, 4, 4));
}

bool srl_release_flattens_json(int release)
{
    return !is_between(release, 1, SRL_RELEASE(4, 0, 0));
}

const char *srl_server_zone_name(const char *zone)
{
    /* Java leaves these four zones out of its copy of the IANA database. */
    static const char *const others[][2] = {
        {"EST", "-05:00"}, {"MST", "-07:00"}, {"HST", "-10:00"}, {"ROC", "Asia/Taipei"}};
    for (size_t i = 0; i < SRL_COUNT(others); i++) {
        if (strcmp(zone, others[i][0]) == 0) {
            return others[i][1];
        }
    }
    return zone;
}

static const char *value_in(const json_t *rows)
{
    return srl_json_member(json_array_get(rows, 0), "Value");
}

static srload_status ask_server(srl_connection *connection, srl_server *server, srload_error **err)
{
    json_t *rows;
    SRL_TRY(srl_starrocks_show(connection, SHOW_VARIABLE("time_zone"), &rows, err));
    if (rows == NULL) {
        return SRLOAD_OK;
    }
    /* The zone's name is checked, since it goes into a header and into SQL. */
    if (strlen(value_in(rows)) < sizeof server->time_zone &&
        srl_text_is_made_of(value_in(rows), "/_+-:")) {
        snprintf(server->time_zone, sizeof server->time_zone, "%s", value_in(rows));
    }
    json_decref(rows);
    SRL_TRY(srl_starrocks_show(connection, SHOW_VARIABLE("version_comment"), &rows, err));
    server->release = srl_release_parse(value_in(rows));
    json_decref(rows);
    return SRLOAD_OK;
}

srload_status srl_server_get(srl_connection *connection, srl_server *server, srload_error **err)
{
    srl_server_cache *cache = srl_starrocks_of(connection)->server_cache;
    pthread_mutex_lock(&cache->lock);
    *server = cache->server;
    bool is_filled = cache->is_filled;
    bool is_fresh = is_filled && srl_now_ms() - cache->read_ms < FRESH_MS;
    pthread_mutex_unlock(&cache->lock);
    if (is_fresh) {
        return SRLOAD_OK;
    }
    srl_server answers = {0};
    srload_status status = ask_server(connection, &answers, is_filled ? NULL : err);
    if (status != SRLOAD_OK && !is_filled) {
        return status;
    }
    *server = status == SRLOAD_OK ? answers : *server;
    pthread_mutex_lock(&cache->lock);
    cache->server = *server;
    cache->is_filled = true;
    cache->read_ms = srl_now_ms();
    pthread_mutex_unlock(&cache->lock);
    return SRLOAD_OK;
}

srload_error *srl_server_warn_of_zone(srl_server_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    bool is_first = !cache->has_warned_of_zone;
    cache->has_warned_of_zone = true;
    pthread_mutex_unlock(&cache->lock);
    return is_first ? srl_error_new("no_timezone",
                                    "this server does not tell its time zone, so expressions and "
                                    "an absent CURRENT_TIMESTAMP use Asia/Shanghai; set the "
                                    "option timezone")
                    : NULL;
}
