/* The model server's calls, and what they share. */
#ifndef SIM_CALLS_H
#define SIM_CALLS_H

#include "stress/sim/proxy.h"
#include "stress/sim/server.h"
#include "stress/sim/store.h"

/* Whether to play a fault that has this share, in percent, of the plan's rate. */
bool is_faulty(int share);

/* Waits with the client, while the server's time passes. */
bool wait_until(exchange *request, int64_t until_ms);

__attribute__((format(printf, 2, 3))) void answer(exchange *request, const char *format, ...);

/* By lot: a broken connection, silence, or a proxy's error. */
void give_no_answer(exchange *request);

/* loads.c */
void serve_load(exchange *request, const char *label);
void serve_begin(exchange *request, const char *label);
void serve_rows(exchange *request, const char *label);
void serve_prepare(exchange *request, const char *label);
void serve_commit(exchange *request, const char *label);

/* statements.c */
void serve_statement(exchange *request, const char *label);

/* receiver.c */
void clear_receiver(void);
void serve_post(exchange *request, const char *key);

#endif
