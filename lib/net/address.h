/* Reads [scheme://]host[:port], which serves as an address or as a pattern for one. */
#ifndef SRL_ADDRESS_H
#define SRL_ADDRESS_H

#include "base/buf.h"

/* A part that was left out, or given as '*', is empty or 0. */
typedef struct srl_address {
    char scheme[8];
    char host[256];
    int port;
} srl_address;

typedef struct srl_address_text {
    char text[280];
} srl_address_text;

bool srl_address_parse(srl_span text, srl_address *address);

/* Returns whether the address has every part that the pattern gives. */
bool srl_address_matches(const srl_address *address, const srl_address *pattern);

/* Replaces the parts that `parts` has. */
void srl_address_overlay(srl_address *address, const srl_address *parts);

bool srl_address_is_secure(const srl_address *address);

/* Writes a complete address as scheme://host:port. */
srl_address_text srl_address_show(const srl_address *address);

#endif
