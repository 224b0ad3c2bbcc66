/*
 * The driver for Hive's text tables. An append turns a row into the line that Hive will read
 * (row_format.h), and a load becomes one file in each of its partitions (send.h).
 *
 * This header has the driver's state for one sink. It is constant after open, except for the
 * members from has_removed_stale on, which are atomic or have their own locks.
 */
#ifndef SRL_HIVE_H
#define SRL_HIVE_H

#include "drivers/common/web.h"
#include "drivers/hive/codec.h"
#include "drivers/hive/memo.h"
#include "drivers/hive/options.h"

typedef struct srl_hive_place {
    const struct srl_hive_filesystem *filesystem;
    char *path; /* It is absolute, and has no slash at its end. */
} srl_hive_place;

typedef struct srl_hive {
    srl_web web; /* Without name nodes, only its config and settings are set. */

    /* The option url gives either a metastore or the table's directory. The other stays zero. */
    const struct srl_thrift_client *thrift;
    srl_routes metastores;
    srl_hive_place root;

    char *identity;
    srl_target_options target;
    srl_hive_options options;
    const srl_hive_codec *codec; /* It is NULL if the files are not compressed. */

    /* Without a metastore, these are the table's columns, from the option `schema`. */
    const srl_schema *schema;

    atomic_bool has_removed_stale;  /* The sink has looked for stale staging directories. */
    srl_hive_memo reported;         /* The host has been told of these partitions. */
    srl_hive_memo text_directories; /* These were found to hold nothing but text. */
    _Atomic(char *) hdfs_name;      /* The metastore's locations call the name nodes by this. */
} srl_hive;

#endif
