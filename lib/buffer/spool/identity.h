/*
 * The description of a cluster, by which a spool keeps the rows of different clusters apart. It is
 * text, with a line for each thing that is known, such as "address fe1:8030".
 */
#ifndef SRL_IDENTITY_H
#define SRL_IDENTITY_H

#include "base/buf.h"
#include "net/routes.h"

/* Where a sink was told to find it. */
#define SRL_IDENTITY_ADDRESS "address "

/* What the whole cluster calls itself. Two clusters with different ones are different. */
#define SRL_IDENTITY_CLUSTER "cluster "

/* Something that no other cluster has, but that may come and go: a node, a table, a partition. */
#define SRL_IDENTITY_MEMBER "member "

/* Adds a line, unless the value is empty or no plain name: it may come from a server. */
void srl_identity_add(srl_buf *description, const char *kind, srl_span value);

/* Adds a line for each address. The list may be NULL. */
void srl_identity_add_addresses(srl_buf *description, const srl_addresses *addresses);

/* Takes the value of the next line of this kind off a description. False at its end. */
bool srl_identity_next(srl_span *description, const char *kind, srl_span *value);

bool srl_identity_has_any(srl_span description, const char *kind);
bool srl_identity_has(srl_span description, const char *kind, srl_span value);

/* Whether two descriptions have a line of this kind in common. */
bool srl_identity_shares(srl_span a, srl_span b, const char *kind);

#endif
