/*
 * The driver for Hive's text tables. An append turns a row into the line that Hive will read
 * (row_format.h), and a load becomes one file in each of its partitions (send.h).
 *
 * This header has the driver's state for one sink. It is constant after open, except for the last
 * three members.
 */
#ifndef SRL_HIVE_H
#define SRL_HIVE_H

#include <pthread.h>

#include "drivers/common/web.h"
#include "drivers/hive/codec.h"
#include "drivers/hive/options.h"

typedef struct srl_hive {
    srl_web web; /* For a local directory, only its config and settings are set. */
    const struct srl_hive_filesystem *filesystem;
    char *root; /* The table's directory, as an absolute path without a slash at its end. */
    char *identity;
    srl_target_options target;
    srl_hive_options options;
    const srl_hive_codec *codec; /* It is NULL if the files are not compressed. */

    /* The table's columns, from the option `schema`. Rows from a spool may have had others. */
    const srl_schema *schema;

    atomic_bool has_removed_stale; /* The sink has looked for stale staging directories. */
    pthread_mutex_t lock;          /* It guards `reported`. */
    srl_keymap reported;           /* The host has been told of these partitions. */
} srl_hive;

#endif
