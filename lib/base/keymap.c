#include "base/keymap.h"

#include "base/alloc.h"

typedef struct srl_keymap_entry {
    uint64_t live_in; /* It is the epoch plus one, so that a zeroed entry is free. */
    srl_keymap_value value;
    size_t offset;
    uint32_t size;
    uint32_t hash;
} entry;

enum {
    KEPT_CAPACITY = 1 << 14
};

static uint32_t hash_of(srl_span key)
{
    uint64_t hash = key.size;
    for (size_t i = 0; i < key.size; i += 8) {
        uint64_t word = 0;
        memcpy(&word, key.data + i, SRL_MIN(key.size - i, 8));
        hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32;
    }
    return (uint32_t)(hash * 0x9E3779B97F4A7C15U >> 32);
}

static bool is_live(const srl_keymap *map, const entry *slot)
{
    return slot->live_in == map->epoch + 1;
}

/* Returns the key's entry, or the free one where it belongs. */
static entry *locate(const srl_keymap *map, srl_span key, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        entry *slot = &map->entries[i & (map->capacity - 1)];
        if (!is_live(map, slot) ||
            (slot->hash == hash && slot->size == key.size &&
             memcmp(map->keys.data + slot->offset, key.data, key.size) == 0)) {
            return slot;
        }
    }
}

static bool grow(srl_keymap *map)
{
    srl_keymap old = *map;
    size_t capacity = SRL_MAX(old.capacity * 2, 16);
    entry *entries = srl_alloc(capacity, sizeof *entries);
    if (entries == NULL) {
        return false;
    }
    srl_buf_count_growth();
    map->entries = entries;
    map->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++) {
        const entry *slot = &old.entries[i];
        if (is_live(map, slot)) {
            *locate(map, (srl_span){map->keys.data + slot->offset, slot->size}, slot->hash) = *slot;
        }
    }
    srl_free(old.entries);
    return true;
}

srl_keymap_value *srl_keymap_find(const srl_keymap *map, srl_span key)
{
    if (map->count == 0) {
        return NULL;
    }
    entry *slot = locate(map, key, hash_of(key));
    return is_live(map, slot) ? &slot->value : NULL;
}

srl_keymap_value *srl_keymap_add(srl_keymap *map, srl_span key)
{
    if (map->count * 4 >= map->capacity * 3 && !grow(map)) {
        return NULL;
    }
    uint32_t hash = hash_of(key);
    entry *slot = locate(map, key, hash);
    if (!is_live(map, slot)) {
        if (srl_buf_room(&map->keys, key.size) == NULL) {
            return NULL;
        }
        *slot = (entry){map->epoch + 1, {NULL}, map->keys.size, (uint32_t)key.size, hash};
        srl_buf_put_span(&map->keys, key);
        map->count++;
    }
    return &slot->value;
}

size_t srl_keymap_bytes(const srl_keymap *map)
{
    return map->count * sizeof(entry) + map->keys.size;
}

size_t srl_keymap_allocated_bytes(const srl_keymap *map)
{
    return map->capacity * sizeof(entry) + map->keys.capacity;
}

void srl_keymap_clear(srl_keymap *map)
{
    if (map->capacity > KEPT_CAPACITY) {
        srl_keymap_free(map);
    }
    map->epoch++;
    map->count = 0;
    srl_buf_reset(&map->keys);
}

void srl_keymap_free(srl_keymap *map)
{
    srl_free(map->entries);
    srl_buf_free(&map->keys);
    *map = (srl_keymap){0};
}
