/*
 * A sink's own directory in the spool, ROOT/TABLE/SINK/, which holds one file for each batch. The
 * sink locks it with flock() for as long as it lives. docs/spool.md describes the layout.
 *
 * The sink's lock guards an srl_spool. Functions that take a const one do not need the lock.
 */
#ifndef SRL_SPOOL_DIRECTORY_H
#define SRL_SPOOL_DIRECTORY_H

#include <limits.h>

#include "base/error.h"
#include "base/os/fork.h"

/* These are the other names in a sink's directory, and the form of its own name. */
#define SRL_SPOOL_CLUSTER_FILE "cluster"
#define SRL_SPOOL_NEWER_SINK_FILE "newer-sink"
#define SRL_SPOOL_TEMPORARY_FILE "draft.new"
#define SRL_SPOOL_TEMPORARY_CLUSTER_FILE "cluster.new"
#define SRL_SPOOL_SINK_PREFIX "sink-"
#define SRL_SPOOL_SINK_TEMPLATE "XXXXXX"

typedef struct srl_spool {
    uint64_t max_bytes;
    size_t window_max_bytes;

    /* These checksums end the names of shared files, which keeps different clusters' apart. */
    uint32_t addresses_checksum;
    uint32_t cluster_checksum; /* It covers the cluster's id, or else its addresses. */

    char *table_path; /* The absolute path of the directory that is shared with other sinks. */
    char *path;       /* The sink's own directory; NULL until it has been made. */
    srl_own_directory directory;
    uint32_t id;          /* A random number, which is in the name and salt of each new file. */
    uint64_t last_number; /* The highest number in the name of a file. */
    size_t retained_file_count;

    uint64_t used_bytes;
    uint64_t pinned_bytes; /* This part of used_bytes is held by undelivered rows. */
    bool keeps_files;      /* Releasing a file leaves it for the next sink. */

    /* The end of the filling file is mapped here, and the next record goes to `at`. */
    char *window;
    size_t window_size;
    char *at;
} srl_spool;

/* The names of files of rows sort in the order in which the files were made. */
typedef struct srl_spool_name {
    char text[32];
} srl_spool_name;

typedef struct srl_spool_names {
    srl_spool_name *items;
    size_t count;
} srl_spool_names;

static inline bool srl_spool_name_precedes(const srl_spool_name *a, const srl_spool_name *b)
{
    return strcmp(a->text, b->text) < 0;
}

uint64_t srl_spool_name_number(const srl_spool_name *name);
void srl_spool_names_sort(srl_spool_names *names);
bool srl_spool_names_have(const srl_spool_names *sorted, const srl_spool_name *name);

typedef struct srl_path {
    char text[PATH_MAX];
} srl_path;

srl_path srl_path_of(const char *directory, const char *name, const char *suffix);

/* Turns errno into SRLOAD_ERR_FULL where room may come back, and otherwise into SRLOAD_ERR_IO. */
srload_status srl_spool_fail(const char *path, srload_error **err);

/*
 * Makes the table's directory, locks it through `lock`, and makes the sink's own in it. The caller
 * closes `lock` once that has its first files, and frees the spool, both even after a failure.
 */
srload_status srl_spool_make_directories(srl_spool *spool, const char *root, const char *table,
                                         uint32_t options_checksum, srl_own_directory *lock,
                                         srload_error **err);

/* Lets other sinks have the files. Free the spool later, once no file points at it. */
void srl_spool_unlock(srl_spool *spool);
void srl_spool_free(srl_spool *spool);

/* False once the directory has been removed, moved or replaced, so that no sink would find it. */
bool srl_spool_is_in_place(const srl_spool *spool);
srload_status srl_spool_check_place(const srl_spool *spool, srload_error **err);

/* Lists the files of rows in any sink's directory, oldest first. Always free the items. */
srload_status srl_spool_list(const char *path, srl_spool_names *names, srload_error **err);

/* Removes any sink's directory, unless it holds rows. */
void srl_spool_remove_if_empty(const char *path);

/* Makes the files from this name on survive a power cut, and lists all as srl_spool_list() does. */
srload_status srl_spool_sync_files(const srl_spool *spool, const srl_spool_name *from,
                                   srl_spool_names *names, srload_error **err);

#endif
