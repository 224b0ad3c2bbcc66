/*
 * Draws random UUIDs, for an absent value whose DEFAULT is uuid() or uuid_numeric(). The server
 * would draw one for the column, and another for each view and generated column that reads it. Each
 * encoder has a source of its own, so there is no lock.
 */
#ifndef SRL_UUID_H
#define SRL_UUID_H

#include "schema/schema.h"

#define SRL_UUID_TEXT_BYTES 40

typedef enum srl_uuid_form {
    SRL_UUID_NONE,
    SRL_UUID_TEXT,    /* This is a version 4 UUID, in lower case. */
    SRL_UUID_NUMERIC, /* This is a positive LARGEINT, in decimal digits. */
} srl_uuid_form;

/* A source is seeded once, so that a row costs no system call. */
typedef struct srl_uuid_source {
    uint64_t state[4];
} srl_uuid_source;

/* Returns the form that the SQL of a DEFAULT asks for. */
srl_uuid_form srl_uuid_form_of(const char *expression);

bool srl_column_has_uuid_default(const srl_column *column);

srload_status srl_uuid_seed(srl_uuid_source *source, srload_error **err);

/* Writes a new UUID as text that ends in a NUL. */
void srl_uuid_draw(srl_uuid_source *source, srl_uuid_form form, char out[SRL_UUID_TEXT_BYTES]);

#endif
