/*
 * The few file operations that a load needs. local.c has them for a directory of this machine, and
 * webhdfs.c for HDFS. Neither keeps state, apart from the HTTP connection that it is given.
 */
#ifndef SRL_HIVE_FILESYSTEM_H
#define SRL_HIVE_FILESYSTEM_H

#include "delivery/store.h"

typedef struct srl_hive_entry {
    enum {
        SRL_HIVE_ABSENT,
        SRL_HIVE_FILE,
        SRL_HIVE_DIRECTORY
    } kind;
    int64_t size;
    int64_t changed_unix_ms;
} srl_hive_entry;

/* A listing reads at most this many entries of a directory, other than staging directories. */
#define SRL_HIVE_LISTED_MAX 1000

/* It is the first member of its user's struct. A visit that returns false fails the listing. */
typedef struct srl_hive_visitor {
    bool (*visit)(struct srl_hive_visitor *visitor, const char *name, const srl_hive_entry *entry);
} srl_hive_visitor;

/* Paths are absolute. An operation that fails returns false, and puts the reason in the verdict. */
typedef struct srl_hive_filesystem {
    /* Tells what is at the path. It is no failure if nothing is. */
    bool (*get_status)(srl_connection *connection, const char *path, srl_hive_entry *entry,
                       srl_verdict *verdict);

    /* Makes a directory and its parents below `base`, and syncs them so that they survive a crash.
     */
    bool (*make_directory)(srl_connection *connection, const char *base, const char *path,
                           srl_verdict *verdict);

    /* Writes and syncs a new file in a staging directory, which it makes if that is missing. */
    bool (*write)(srl_connection *connection, const char *path, srl_source *bytes,
                  srl_verdict *verdict);

    /* Renames a file, and never replaces one. The rename may have happened even after a failure. */
    bool (*rename)(srl_connection *connection, const char *from, const char *to,
                   srl_verdict *verdict);

    /* Removes a staging directory and its files. It is no failure if there is none. */
    bool (*remove_staging)(srl_connection *connection, const char *path, srl_verdict *verdict);

    /* Shows the visitor a directory's entries, or the first of many. */
    bool (*list)(srl_connection *connection, const char *path, srl_hive_visitor *visitor,
                 srl_verdict *verdict);

    /* Adds up to `size` bytes of a file to `out`. */
    bool (*read)(srl_connection *connection, const char *path, int64_t offset, size_t size,
                 srl_buf *out, srl_verdict *verdict);
} srl_hive_filesystem;

extern const srl_hive_filesystem srl_hive_local, srl_hive_webhdfs;

#endif
