/* What a load depends on besides its table: the cluster's release and its time zone. */
#ifndef SRL_STARROCKS_SERVER_H
#define SRL_STARROCKS_SERVER_H

#include "base/error.h"

/* Releases as numbers that sort in their order. */
#define SRL_RELEASE(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))

/* A zeroed one is a server that cannot be asked. */
typedef struct srl_server {
    int release; /* 0 where it is not known, as for a build from the main branch. */
    char time_zone[64];
} srl_server;

/* The last answers, which a sink's threads share. */
typedef struct srl_server_cache srl_server_cache;

/* NULL without memory. */
srl_server_cache *srl_server_cache_new(void);
void srl_server_cache_free(srl_server_cache *cache);

struct srl_starrocks_link;

/* Asks again if the last answers are old, and keeps to those if that fails. */
srload_status srl_server_get(const struct srl_starrocks_link *link, srl_server *server,
                             srload_error **err);

/* For a load that needs a zone and has none: returns the warning, and NULL from then on. */
srload_error *srl_server_warn_of_zone(srl_server_cache *cache);

/* The name under which the server knows this zone of the IANA database. */
const char *srl_server_zone_name(const char *zone);

/* Reads a version such as "3.5.0-10d7323". 0 where the text is none. */
int srl_release_parse(const char *text);

/* The faults and habits of particular releases. One that is not known counts as the newest. */
bool srl_release_decodes_names(int release);
bool srl_release_unescapes_map_keys_twice(int release);
bool srl_release_flattens_json(int release);

#endif
