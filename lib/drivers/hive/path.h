/* The paths within a table's directory. They are values, which need no freeing. */
#ifndef SRL_HIVE_PATH_H
#define SRL_HIVE_PATH_H

#include <limits.h>

#include "drivers/hive/hive.h"

/*
 * A load's staging directory is named by this and its label. Hive ignores names with a dot first.
 */
#define SRL_HIVE_STAGING_PREFIX ".srload-"

/* A data file is named by this and its label. Hive would ignore one that began with '_'. */
#define SRL_HIVE_FILE_PREFIX "part-"

/* A root of this size leaves room in a path for the longest partition and label. */
#define SRL_HIVE_ROOT_MAX_BYTES 2048

typedef struct srl_hive_path {
    char text[PATH_MAX];
} srl_hive_path;

/* Returns the directory followed by the formatted text, which is empty or starts with '/'. */
SRL_PRINTF(2) srl_hive_path srl_hive_path_of(const char *directory, const char *format, ...);

/* Returns the directory that holds an absolute path. */
srl_hive_path srl_hive_parent(const char *path);

/* Whether the name is such as a sink gives its files. A label ends in '_' and a number. */
bool srl_hive_is_own_file(const char *name);

/* Whether an entry of the table's directory is a staging directory that has long been unused. */
bool srl_hive_is_stale(const char *name, int64_t changed_unix_ms);

#endif
