/*
 * What a driver learns about a table besides its columns, such as its shards. It is the first
 * member of a struct of the driver's own. It never changes once it has been read, so the copies of
 * a schema share it without a lock. A spool's manifest does not record it.
 */
#ifndef SRL_DRIVER_DATA_H
#define SRL_DRIVER_DATA_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct srl_driver_data {
    atomic_size_t holders; /* It starts at 1. */

    /* A difference counts as a change of the table. */
    bool (*equals)(const struct srl_driver_data *a, const struct srl_driver_data *b);
    void (*destroy)(struct srl_driver_data *data);
} srl_driver_data;

/* These three accept NULL. */
static inline srl_driver_data *srl_driver_data_hold(srl_driver_data *data)
{
    if (data != NULL) {
        data->holders++;
    }
    return data;
}

static inline void srl_driver_data_release(srl_driver_data *data)
{
    if (data != NULL && --data->holders == 0) {
        data->destroy(data);
    }
}

static inline bool srl_driver_data_equals(const srl_driver_data *a, const srl_driver_data *b)
{
    return a == b || (a != NULL && b != NULL && a->equals(a, b));
}

#endif
