/*
 * One look at the siblings of a sink: the other sinks, living or dead, that have a directory under
 * the same table's. It moves in the files of the dead ones that are this sink's to load, and finds
 * the oldest files that stay with others and may still change the table.
 */
#ifndef SRL_SURVEY_H
#define SRL_SURVEY_H

#include "buffer/spool/spool.h"

typedef enum srl_cluster_match {
    SRL_CLUSTER_SAME,
    SRL_CLUSTER_OTHER,     /* Or nothing shows that it is the same. */
    SRL_CLUSTER_UNDECIDED, /* Until this sink has asked its own cluster what it is. */
} srl_cluster_match;

typedef struct srl_survey_request {
    /* The description is empty where it is damaged. */
    srl_cluster_match (*match)(void *context, const char *directory, srl_span description);
    void *context;
    bool is_first; /* It then waits for the directory's lock, and leaves its notice with the living.
                    */
} srl_survey_request;

/* A sibling's file that may still change the table. The names are empty where there is none. */
typedef struct srl_unsettled_file {
    srl_spool_name name;
    srl_spool_name directory;
    const char *reason; /* Why it is not adopted, as the end of a sentence about its sink. */
} srl_unsettled_file;

typedef struct srl_survey {
    srl_unsettled_file of_living; /* The oldest, of each. */
    srl_unsettled_file of_dead;
    uint64_t last_number; /* Of all the files that it saw. */

    bool has_siblings;   /* That may yet leave rows to this sink, or that it may wait for. */
    bool is_undecided;   /* About any of them. */
    bool has_newer_sink; /* One has opened since the last survey. */

    /* Files that dead sinks have left. */
    size_t undecided_count;
    size_t mismatch_count; /* Under other terms. */
    size_t other_cluster_count;
    srl_spool_name other_cluster_directory; /* One that has such files. */
    size_t damaged_count;

    srload_error *refusal; /* Why a dead sink's files could not be taken. The caller frees it. */
} srl_survey;

/* Adds the files that it has moved in to `arrivals`, also after a failure. Needs no lock. */
srload_status srl_spool_survey(const srl_spool *spool, const srl_survey_request *request,
                               srl_survey *survey, srl_spool_names *arrivals, srload_error **err);

#endif
