/*
 * An open store, as delivery sees it. A driver fills an srl_store when a sink opens, and implements
 * exactly one of two interfaces in it:
 *
 *   srl_label_ops  The store commits a load whole under a label, and can say later whether it did.
 *   srl_row_ops    The store answers row by row, and is given the unwritten rows again.
 *
 * An srl_store never changes after open. All its calls are made without the sink's lock, apart from
 * `bind` and `interrupt`, which must not block. Several threads may call at once, each with a
 * connection of its own.
 */
#ifndef SRL_STORE_H
#define SRL_STORE_H

#include "delivery/load.h"
#include "delivery/verdict.h"

/* The driver's state for one sink, which all of the sink's threads share. */
typedef struct srl_destination srl_destination;

/* The driver's state for one thread. It serves one destination after another. */
typedef struct srl_connection srl_connection;

/* Every store needs all four of these, even one that has no network. */
typedef struct srl_connection_ops {
    /* Makes a connection without touching the network. */
    srload_status (*create)(srl_connection **out, srload_error **err);
    void (*destroy)(srl_connection *connection);

    /* Sends the requests that follow to this destination, and ends them by the deadline. */
    void (*bind)(srl_connection *connection, srl_destination *destination, int64_t deadline_ms);

    /* Ends the request under way, and all others until the next bind. Any thread may call it. */
    void (*interrupt)(srl_connection *connection);
} srl_connection_ops;

/* Questions about the table and its cluster. Each may be NULL, where the store has no answer. */
typedef struct srl_table_ops {
    /* Reads the table's columns. SRLOAD_ERR_USAGE means that the table does not exist. */
    srload_status (*read_schema)(srl_connection *connection, srl_schema *schema,
                                 srload_error **warnings, srload_error **err);

    /*
     * Tells in one request whether read_schema would give the schema that has this digest. It may
     * say no when it cannot tell.
     */
    srload_status (*has_same_schema)(srl_connection *connection, const srl_schema_digest *known,
                                     bool *is_same, srload_error **err);

    /* Checks that a load could get through, without beginning one. */
    srload_status (*probe)(srl_connection *connection, srload_error **err);

    /*
     * Adds what the cluster says about itself to its description (buffer/spool/identity.h). It
     * succeeds and adds nothing if the cluster answers but has nothing to say.
     */
    srload_status (*identify)(srl_connection *connection, srl_buf *description, srload_error **err);

    /* Does the work of srload_sink_stamp_table(). `earlier` is "" where there is none. */
    srload_status (*stamp)(srl_connection *connection, const char *earlier, srl_buf *stamp,
                           srload_error **err);
} srl_table_ops;

/* A store that commits a load whole under a label, or not at all. */
typedef struct srl_label_ops {
    srl_verdict (*send)(srl_connection *connection, const srl_whole_load *load);

    /* Returns what the store remembers of the label, or SRL_VERDICT_UNCLEAR. */
    srl_verdict (*ask)(srl_connection *connection, const char *label);

    /*
     * Aborts a load that has not committed. Only `ask` can tell whether that worked. It may be NULL
     * if `ask` never finds a label running.
     */
    void (*cancel)(srl_connection *connection, const char *label);

    /*
     * Finishes an empty load under this label, and returns whether it did. While the store knows
     * that label, it cannot have forgotten a later one. It may be NULL.
     */
    bool (*leave_label)(srl_connection *connection, const char *label);

    /*
     * For a store whose requests may be late; both may be NULL. The first keeps a free label
     * running for so long, without ever committing it, and returns whether it did. The second ends
     * that.
     */
    bool (*block_label)(srl_connection *connection, const char *label, int64_t duration_ms);
    void (*unblock_label)(srl_connection *connection, const char *label);

    /*
     * Two-phase commit, for a driver that supports the option `transactional`; otherwise NULL.
     * A commit that fails has a detail, and is SRL_VERDICT_REFUSED if the label can never commit.
     * Only `ask` is sure of a success.
     */
    srl_verdict (*prepare)(srl_connection *connection, const srl_whole_load *load);
    srl_verdict (*commit)(srl_connection *connection, const char *label);
} srl_label_ops;

/* A store that answers row by row. */
typedef struct srl_row_ops {
    /*
     * Sends the pending rows in any number of requests, and marks or rejects each row that it
     * learns of. The verdict's kind is about the rows that are neither written nor rejected, and is
     * SRL_VERDICT_COMMITTED if there are none.
     */
    srl_verdict (*send)(srl_connection *connection, const srl_row_load *load);
} srl_row_ops;

/* How the store behaves under this sink's options. Zero is right for the simplest store. */
typedef struct srl_capabilities {
    /* These decide the guarantee, and what a lost reply means. */
    bool drops_repeats;        /* It stores a load once. A table's schema may also say so. */
    bool may_lose_rows;        /* The user would rather lose a row than have it twice. */
    bool may_reject_repeats;   /* It may call a row bad because an earlier attempt stored it. */
    bool requests_may_be_late; /* A request can take effect after one that was sent later. */
    bool filters_rows;         /* The user's settings let the server drop rows. */

    /* These decide how rows are gathered into batches. */
    bool wants_every_change;     /* It applies a load's rows in order, so none may be left out. */
    bool needs_one_row_per_key;  /* A load may hold only the last row of each key. */
    bool needs_paced_loads;      /* Many small loads in a short time would harm the table. */
    bool ignores_batch_interval; /* Only size, a flush or a checkpoint may end a batch. */
    bool compresses_itself;      /* Its client applies `compression`, so the sink must not. */
} srl_capabilities;

typedef struct srl_store {
    srl_destination *destination;
    const srl_connection_ops *connections;
    srl_table_ops table;

    /* Exactly one of these is set. */
    const srl_label_ops *by_label;
    const srl_row_ops *by_row;

    srl_capabilities capabilities;

    /* Tells this table from all others of its cluster. Spools and checkpoints record it. */
    const char *identity;

    /* Where the cluster is. A store without addresses may name a local path. Both may be NULL. */
    const struct srl_addresses *addresses;
    const char *place;

    /* Fields that identify a row together with the option primary_key, or NULL. */
    const srl_names *extra_keys;
} srl_store;

/* Whether a load that is sent twice is stored once. The table may be NULL. */
static inline bool srl_store_drops_repeats(const srl_store *store, const srl_schema *table)
{
    return store->capabilities.drops_repeats || (table != NULL && table->drops_repeats);
}

/* Makes a connection for a caller's own thread, and binds it. */
static inline srload_status srl_store_connect(const srl_store *store, int64_t deadline_ms,
                                              srl_connection **out, srload_error **err)
{
    SRL_TRY(store->connections->create(out, err));
    store->connections->bind(*out, store->destination, deadline_ms);
    return SRLOAD_OK;
}

/* The connection may be NULL. */
static inline void srl_store_disconnect(const srl_store *store, srl_connection *connection)
{
    if (connection != NULL) {
        store->connections->destroy(connection);
    }
}

#endif
