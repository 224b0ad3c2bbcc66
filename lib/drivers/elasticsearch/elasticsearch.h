/*
 * The driver for Elasticsearch and OpenSearch, which sends rows to _bulk. docs/elasticsearch.md has
 * what it relies on in the server. Only `last_version` changes after open, and it is atomic.
 */
#ifndef SRL_ELASTICSEARCH_H
#define SRL_ELASTICSEARCH_H

#include <stdatomic.h>

#include "drivers/common/template.h"
#include "drivers/common/web.h"

typedef struct srl_elasticsearch {
    srl_web web;
    srl_target_options target;
    const char *index_type;
    srl_names keys; /* The fields whose values are joined into an _id. */
    srl_template index;
    const srl_layout *layout; /* This is the layout that the sink opened with. */
    char *identity;
    _Atomic int64_t last_version;
} srl_elasticsearch;

/* One attempt at a load. */
typedef struct srl_bulk {
    const srl_elasticsearch *store;
    const srl_row_load *load;
    int64_t version;
    srl_buf *name; /* These two are scratch space. */
    srl_buf *text;
} srl_bulk;

#endif
