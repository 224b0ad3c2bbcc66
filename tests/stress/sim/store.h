/* The model server's state: its transactions, and the labels that it remembers. */
#ifndef SIM_STORE_H
#define SIM_STORE_H

#include "stress/sim/history.h"

typedef enum txn_state {
    PREPARE,
    PREPARED,
    COMMITTED,
    VISIBLE,
    ABORTED,
} txn_state;

typedef struct txn {
    int id;
    char label[64];
    txn_state state;
    const char *reason; /* Of an abort. */
    bool is_forgotten;
    bool is_late; /* It comes from the proxy, and no client waits for it. */
    int64_t begun_ms;
    int timeout_ms;
    int finish_rank;

    /* What it does next by itself, whether or not a client waits. */
    txn_state next_state;
    const char *next_reason;
    int64_t next_ms;

    /* The load is planned against the table as it is when its rows arrive. */
    int table_id;
    int row_count, bad_count;
    uint8_t row_numbers[ROWS_MAX];
    bool alters_row[ROWS_MAX];
    char log[1024];
} txn;

/* The reason of an abort for bad rows. It is known by its address. */
extern const char bad_rows[];

void clear_store(void);

/* Makes every change that is due by then, in the order of time. */
void catch_up(int64_t until_ms);

/* NULL where the label is UNKNOWN. */
txn *find_txn(const char *label);
txn *txn_with_id(int id);

/* Whether a load with this label would be refused as a duplicate. */
bool is_in_use(const char *label);

bool was_ever_committed(const char *label);
int count_txns(txn_state state);

txn *begin_txn(const char *label, int timeout_ms);
void read_rows(txn *self, const char *headers, const char *body);

/* A whole request that has no transaction yet, and a transaction that begins with it. */
txn read_request(const char *label, const char *headers, const char *body);
txn *begin_copy(const txn *received, int64_t at_ms);

void move_txn(txn *self, txn_state state, const char *reason);

/* The server's timeout comes first, where it is earlier. */
void schedule_txn(txn *self, txn_state state, const char *reason, int64_t at_ms);

void evict_labels(void);
void forget_running_txns(void);
void expire_a_prepared_txn(void);

#endif
