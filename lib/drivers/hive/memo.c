#include "drivers/hive/memo.h"

enum {
    NAMES_MAX = 10000 /* After so many, all are forgotten. */
};

void srl_hive_memo_init(srl_hive_memo *memo)
{
    pthread_mutex_init(&memo->lock, NULL);
}

void srl_hive_memo_free(srl_hive_memo *memo)
{
    srl_keymap_free(&memo->names);
    pthread_mutex_destroy(&memo->lock);
}

bool srl_hive_memo_has(srl_hive_memo *memo, const char *name)
{
    pthread_mutex_lock(&memo->lock);
    bool is_known = srl_keymap_find(&memo->names, srl_span_of(name)) != NULL;
    pthread_mutex_unlock(&memo->lock);
    return is_known;
}

bool srl_hive_memo_add(srl_hive_memo *memo, const char *name)
{
    pthread_mutex_lock(&memo->lock);
    bool is_new = srl_keymap_find(&memo->names, srl_span_of(name)) == NULL;
    if (is_new) {
        if (memo->names.count == NAMES_MAX) {
            srl_keymap_clear(&memo->names);
        }
        srl_keymap_add(&memo->names, srl_span_of(name));
    }
    pthread_mutex_unlock(&memo->lock);
    return is_new;
}
