/*
 * One pass over the directories of a sink's siblings, which is the part of a survey that touches
 * the disk. It moves in those files of dead sinks that are this sink's to load. Of the files that
 * stay with others, it finds the oldest that may still change the table.
 */
#ifndef SRL_SPOOL_SCAN_H
#define SRL_SPOOL_SCAN_H

#include "buffer/spool/cluster.h"
#include "buffer/spool/directory.h"

/* A sibling's file that may still change the table. `reason` is NULL where there is none. */
typedef struct srl_unsettled_file {
    srl_spool_name name;
    srl_spool_name directory;
    const char *reason; /* Why it is not adopted, as the end of a sentence about its sink. */
} srl_unsettled_file;

typedef struct srl_spool_scan {
    srl_unsettled_file oldest_of_living;
    srl_unsettled_file oldest_of_dead;
    uint64_t last_number; /* The highest number in the name of any sibling's file. */

    bool has_siblings;   /* Some may yet leave rows to this sink, or make it wait. */
    bool is_undecided;   /* It is not known whether some of them write to the same cluster. */
    bool has_newer_sink; /* Another sink has opened since the last scan. */

    /* These count the files that dead sinks have left, by the reason for leaving them alone. */
    size_t undecided_count;
    size_t other_options_count;
    size_t other_cluster_count;
    size_t damaged_count;

    srl_spool_name other_cluster_directory; /* One of the directories of another cluster. */
    srload_error *move_error; /* Why a dead sink's files could not be moved. The caller frees it. */
} srl_spool_scan;

/*
 * Adds the files that it has moved in to `moved`, also after a failure. The first scan waits for
 * the table's directory, and tells living siblings that a newer sink exists. It needs no lock.
 */
srload_status srl_spool_scan_siblings(const srl_spool *spool, const srl_cluster *cluster,
                                      bool is_first, srl_spool_scan *scan, srl_spool_names *moved,
                                      srload_error **err);

#endif
