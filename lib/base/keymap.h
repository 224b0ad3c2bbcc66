/* This hash map has bytes as keys. It copies its keys, and is emptied in constant time. */
#ifndef SRL_KEYMAP_H
#define SRL_KEYMAP_H

#include <stdint.h>

#include "base/buf.h"

typedef union srl_keymap_value {
    void *pointer;
    size_t index;
} srl_keymap_value;

typedef struct srl_keymap {
    struct srl_keymap_entry *entries;
    size_t capacity; /* It is 0 or a power of two. */
    size_t count;
    uint64_t epoch; /* Entries of earlier epochs are free. */
    srl_buf keys;
} srl_keymap;

/* Returns the key's value, or NULL for an unknown key. */
srl_keymap_value *srl_keymap_find(const srl_keymap *map, srl_span key);

/* Returns the key's value, which is zero for a new key. Returns NULL without memory. */
srl_keymap_value *srl_keymap_add(srl_keymap *map, srl_span key);

/* Returns the memory in use, without the slack that doubling leaves. */
size_t srl_keymap_bytes(const srl_keymap *map);

/* Returns the memory with that slack, which an emptied map still has. */
size_t srl_keymap_allocated_bytes(const srl_keymap *map);

void srl_keymap_clear(srl_keymap *map);
void srl_keymap_free(srl_keymap *map);

#endif
