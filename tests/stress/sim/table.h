/* The model server's table: its columns, how they change, and the rows that it holds. */
#ifndef SIM_TABLE_H
#define SIM_TABLE_H

#include "stress/sim/history.h"

/* Besides the key `k` and the row's `id`, the table has one column for a value. */
typedef struct table_definition {
    int id;      /* SWAP WITH puts another table under the name. */
    int version; /* Each change raises it. */
    bool has_keys;
    char value_column; /* 'v', 'w' after a rename, or 0 once it is dropped. */
    bool is_value_integer;
    int value_length;
    bool has_added_column;
} table_definition;

extern table_definition table;

void create_table(void);

/* Makes one change by lot, if the plan has one left. No change is ever undone. */
void change_table(void);

/* The reply of the schema endpoint. */
void describe_table(char *out, size_t size);

/* The lines of SHOW CREATE TABLE for the columns, escaped for JSON. */
void list_columns(char *out, size_t size);

/* Whether a load that is planned now would store the row as it was given. */
bool fits_table(const row *self);

/* Whether the last change to a key must win in the table as it is now. */
bool must_keep_order(void);

/* Stores a row in the table that its load was planned against. */
void store_row(row *self, int table_id);

/* The last change that the present table took for this key, or NULL. */
const row *last_change_to(int key);

#endif
