/*
 * Asks for what a load depends on besides its table: the cluster's release and its time zone. The
 * answers are cached for all of a sink's threads, under the cache's own lock.
 */
#ifndef SRL_STARROCKS_SERVER_H
#define SRL_STARROCKS_SERVER_H

#include "delivery/store.h"

/* Makes a number of a release, so that releases can be compared. */
#define SRL_RELEASE(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))

/* All of it is zero for a server that cannot be asked. */
typedef struct srl_server {
    int release; /* It is 0 if unknown, as for a build from the main branch. */
    char time_zone[64];
} srl_server;

typedef struct srl_server_cache srl_server_cache;

/* Returns NULL without memory. */
srl_server_cache *srl_server_cache_new(void);
void srl_server_cache_free(srl_server_cache *cache);

/* Gives the cached answers. If they are old it asks again, and keeps them should that fail. */
srload_status srl_server_get(srl_connection *connection, srl_server *server, srload_error **err);

/* Returns the warning that the cluster's zone is unknown, and NULL on every later call. */
srload_error *srl_server_warn_of_zone(srl_server_cache *cache);

/* Returns the name under which the server knows this zone of the IANA database. */
const char *srl_server_zone_name(const char *zone);

/* Reads a version such as "3.5.0-10d7323". Returns 0 if the text is no version. */
int srl_release_parse(const char *text);

/* These tell the quirks of particular releases. An unknown release counts as the newest. */
bool srl_release_decodes_names(int release);
bool srl_release_unescapes_map_keys_twice(int release);
bool srl_release_flattens_json(int release);

#endif
