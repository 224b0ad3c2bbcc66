/* The library allocates only through these functions, so that tests can make any call fail. */
#ifndef SRL_ALLOC_H
#define SRL_ALLOC_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux has it since 5.14. Earlier ones answer EINVAL. */
#endif

#define SRL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SRL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SRL_MAX(a, b) ((a) > (b) ? (a) : (b))

/* A test may set this, and it is then asked before each allocation. */
extern bool (*srl_alloc_should_fail)(void);

/* Returns zeroed memory for `count` items. A count of 0 is no failure. */
void *srl_alloc(size_t count, size_t size);
void *srl_realloc(void *memory, size_t size);
void srl_free(void *memory);

/*
 * From now on, srl_realloc() fails on this thread for more than `*max_bytes`, which must outlast
 * the thread. It returns false if it cannot set that limit.
 */
bool srl_alloc_limit_thread(const size_t *max_bytes);

/* Adds one zeroed item to the array at `*items` and returns it, or returns NULL. */
void *srl_push(void *items, size_t *count, size_t size);

char *srl_strndup(const char *text, size_t size);
char *srl_strdup(const char *text);

/* Frees text that may hold a secret. */
void srl_wipe_free(char *text);

#endif
