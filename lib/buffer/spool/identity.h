/*
 * The description of a cluster, by which a spool keeps the rows of different clusters apart. It is
 * text, with a line for each thing that is known, such as "address fe1:8030".
 */
#ifndef SRL_IDENTITY_H
#define SRL_IDENTITY_H

#include "base/buf.h"
#include "net/routes.h"

/* An address at which a sink was told to find the cluster. */
#define SRL_IDENTITY_ADDRESS "address "

/* The id of the whole cluster. Two clusters with different ids are different. */
#define SRL_IDENTITY_CLUSTER "cluster "

/* Something that no other cluster has, but that may come and go: a node, a table, a partition. */
#define SRL_IDENTITY_MEMBER "member "

/* Adds a line. The value may come from a server, so it is skipped unless it is one short line. */
void srl_identity_add(srl_buf *description, const char *kind, srl_span value);

/* Adds a line for each address. The list may be NULL. */
void srl_identity_add_addresses(srl_buf *description, const srl_addresses *addresses);

/* Takes the value of the next line of this kind off a description, or returns false at its end. */
bool srl_identity_next(srl_span *description, const char *kind, srl_span *value);

bool srl_identity_has_any(srl_span description, const char *kind);
bool srl_identity_has(srl_span description, const char *kind, srl_span value);

/* Whether two descriptions have a line of this kind in common. */
bool srl_identity_shares(srl_span a, srl_span b, const char *kind);

#endif
