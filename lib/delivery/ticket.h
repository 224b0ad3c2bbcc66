/*
 * A ticket is all that a later sink must know to learn what became of a load. The host keeps it as
 * one word of text, whose format docs/resume.md gives.
 */
#ifndef SRL_TICKET_H
#define SRL_TICKET_H

#include "base/label.h"

#define SRL_TICKET_MAX_BYTES (2 * SRL_LABEL_MAX_BYTES + 64)

typedef struct srl_ticket {
    uint32_t table; /* A checksum of the store's identity. */
    int64_t issued_unix_ms;
    int64_t arrival_ms; /* The request may reach the server for so long after the issue. */
    srl_label label;
    srl_label previous_label; /* It finished before the load was sent. It may be empty. */
} srl_ticket;

uint32_t srl_ticket_table(const char *identity);

/* Returns the text, which the caller frees; or NULL without memory. */
char *srl_ticket_write(const srl_ticket *ticket);

srload_status srl_ticket_read(const char *text, srl_ticket *ticket, srload_error **err);

#endif
