/*
 * The driver for HBase's REST gateway. An append turns a row into its row key and the bytes of its
 * cells (row_format.h), and a load becomes deletes and puts (send.h). docs/hbase.md has the facts
 * about the gateway that it relies on.
 *
 * This header has the driver's state for one sink. It is constant after open, so it needs no lock.
 */
#ifndef SRL_HBASE_H
#define SRL_HBASE_H

#include "drivers/common/web.h"

#define SRL_FAMILY_PREFIX "family."
#define SRL_HBASE_KEY_MAX_BYTES 32767

typedef enum srl_null_mode {
    SRL_NULL_SKIP,
    SRL_NULL_EMPTY,
    SRL_NULL_DELETE,
} srl_null_mode;

typedef enum srl_encoding {
    SRL_ENCODING_UTF8,
    SRL_ENCODING_GBK,
} srl_encoding;

typedef struct srl_hbase {
    srl_web web;
    srl_target_options target;
    const char *family;
    int null_mode;
    int encoding;
    srl_names keys;          /* These are the columns of the row key, in its order. */
    srl_names families;      /* Each family that the options name is here once. */
    srl_keymap family_index; /* It maps the NAME of family.NAME to a place in `families`. */
    char *identity;
    const char *table_path; /* The table's path on the gateway, which points into `identity`. */
} srl_hbase;

#endif
