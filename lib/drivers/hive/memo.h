/*
 * A set of the directories for which something has been done, with a lock of its own. It forgets
 * when it is full or has no memory, which only has the thing done again.
 */
#ifndef SRL_HIVE_MEMO_H
#define SRL_HIVE_MEMO_H

#include <pthread.h>

#include "base/keymap.h"

typedef struct srl_hive_memo {
    pthread_mutex_t lock;
    srl_keymap names;
} srl_hive_memo;

/* The memo starts zeroed. */
void srl_hive_memo_init(srl_hive_memo *memo);
void srl_hive_memo_free(srl_hive_memo *memo);

bool srl_hive_memo_has(srl_hive_memo *memo, const char *name);

/* Returns whether the name is new. */
bool srl_hive_memo_add(srl_hive_memo *memo, const char *name);

#endif
