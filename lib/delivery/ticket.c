#include "delivery/ticket.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/crc32c.h"

#define VERSION "1,"

uint32_t srl_ticket_table(const char *identity)
{
    return srl_crc32c(0, srl_span_of(identity));
}

/* The text ends in its checksum, since a label that was cut short would read as never sent. */
static void print(const srl_ticket *ticket, char text[static SRL_TICKET_MAX_BYTES + 1])
{
    int size = snprintf(text, SRL_TICKET_MAX_BYTES + 1,
                        VERSION "%" PRIx32 ",%" PRIx64 ",%" PRIx64 ",%s,%s,", ticket->table,
                        (uint64_t)ticket->issued_unix_ms, (uint64_t)ticket->arrival_ms,
                        ticket->label.text, ticket->previous_label.text);
    snprintf(text + size, SRL_TICKET_MAX_BYTES + 1 - (size_t)size, "%08" PRIx32,
             srl_crc32c(0, (srl_span){text, (size_t)size}));
}

char *srl_ticket_write(const srl_ticket *ticket)
{
    char text[SRL_TICKET_MAX_BYTES + 1];
    print(ticket, text);
    return srl_strdup(text);
}

static srl_label take_field(const char **text)
{
    srl_label field = {""};
    size_t size = strcspn(*text, ",");
    memcpy(field.text, *text, SRL_MIN(size, SRL_LABEL_MAX_BYTES));
    *text += size + ((*text)[size] == ',');
    return field;
}

static uint64_t take_number(const char **text)
{
    return strtoull(take_field(text).text, NULL, 16) & INT64_MAX / 2;
}

srload_status srl_ticket_read(const char *text, srl_ticket *ticket, srload_error **err)
{
    const char *rest = text;
    take_field(&rest);
    ticket->table = (uint32_t)take_number(&rest);
    ticket->issued_unix_ms = (int64_t)take_number(&rest);
    ticket->arrival_ms = (int64_t)take_number(&rest);
    ticket->label = take_field(&rest);
    ticket->previous_label = take_field(&rest);

    char expected[SRL_TICKET_MAX_BYTES + 1];
    print(ticket, expected);
    return strcmp(text, expected) == 0
               ? SRLOAD_OK
               : srl_fail(err, SRLOAD_ERR_USAGE, "bad_ticket",
                          "the ticket is damaged, or is of a later release");
}
