/*
 * Keeps the sink's copy of the table up to date. One check of the table runs at a time. Checks are
 * numbered, so that a load can ask for one that began after some event, and share it with others.
 */
#ifndef SRL_WATCH_H
#define SRL_WATCH_H

#include "schema/schema.h"

/* The table as it was last read. Each change has a new version. */
typedef struct srl_table {
    int holders; /* With the lock. */
    uint64_t version;
    srl_schema schema;
    char *description;
} srl_table;

/* A check serves if it began after the one of this number, and after this batch was sealed. */
typedef struct srl_check_need {
    uint64_t after_number;
    uint64_t sequence;
} srl_check_need;

typedef enum srl_check_result {
    SRL_CHECK_PASSED,   /* The sink's copy is as new as was asked for. */
    SRL_CHECK_FAILED,   /* The table could not be read. */
    SRL_CHECK_NO_TABLE, /* It is gone, or is no longer one that the driver can load. */
    SRL_CHECK_MISMATCH, /* The option `schema` does not fit it. */
} srl_check_result;

/* The sink's lock guards it. */
typedef struct srl_watch {
    uint64_t begun_count;
    bool is_running;
    srload_error *last_error; /* NULL unless the last check failed. */

    /* These describe the last check that succeeded. Reading the table at open is number 0. */
    uint64_t passed_number;
    uint64_t passed_sequence; /* The last batch that was sealed when it began. */
    int64_t passed_ms;
    srl_schema_digest digest;

    bool needs_verification; /* The option `schema` has not been compared with the table yet. */
    bool is_unreadable;      /* Loads go unchecked, as allow_unchecked permits. */

    /* A check can be wanted although no load is due. */
    bool is_periodic;
    bool is_wanted;
    int64_t wanted_ms;
    int64_t idle_check_ms; /* When the last such check began. */
} srl_watch;

#endif
