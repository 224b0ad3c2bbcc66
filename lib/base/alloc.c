#include "base/alloc.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

bool (*srl_alloc_should_fail)(void);

static bool should_fail(void)
{
    return srl_alloc_should_fail != NULL && srl_alloc_should_fail();
}

/* os/interrupt.c says why this is a key and not _Thread_local. */
static pthread_key_t limit_key;
static atomic_bool has_limit_key;

static void create_limit_key(void)
{
    has_limit_key = pthread_key_create(&limit_key, NULL) == 0;
}

bool srl_alloc_limit_thread(const size_t *max_bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_limit_key);
    return has_limit_key && pthread_setspecific(limit_key, max_bytes) == 0;
}

static bool exceeds_limit(size_t size)
{
    const size_t *max_bytes = has_limit_key ? pthread_getspecific(limit_key) : NULL;
    return max_bytes != NULL && size > *max_bytes;
}

void *srl_alloc(size_t count, size_t size)
{
    return should_fail() ? NULL : calloc(SRL_MAX(count, 1), size);
}

void *srl_realloc(void *memory, size_t size)
{
    return should_fail() || exceeds_limit(size) ? NULL : realloc(memory, size);
}

void srl_free(void *memory)
{
    free(memory);
}

void *srl_push(void *items, size_t *count, size_t size)
{
    char *array;
    memcpy(&array, items, sizeof array);

    /* The capacity is implied: the array doubles when the count is a power of two. */
    if ((*count & (*count - 1)) == 0) {
        array = srl_realloc(array, SRL_MAX(*count * 2, 1) * size);
        if (array == NULL) {
            return NULL;
        }
        memcpy(items, &array, sizeof array);
    }
    return memset(array + (*count)++ * size, 0, size);
}

char *srl_strndup(const char *text, size_t size)
{
    char *copy = srl_alloc(size + 1, 1);
    return copy == NULL ? NULL : memcpy(copy, text, size);
}

char *srl_strdup(const char *text)
{
    return srl_strndup(text, strlen(text));
}

void srl_wipe_free(char *text)
{
    if (text != NULL) {
        explicit_bzero(text, strlen(text));
        srl_free(text);
    }
}
