/* Ctrl-C, SIGTERM and SIGHUP, turned into requests to stop. */
#ifndef SIGNALS_H
#define SIGNALS_H

#include <pthread.h>

/* From now on they are only counted, and a read or a sleep that is waiting fails with EINTR. */
void signals_catch(void);

/* For a command that is safe to kill, and has waits that no signal ends. */
void signals_end_at_second(void);

/* How many have come: one asks for an orderly stop, and more for a quick one. */
int signals_caught(void);

/* Ends the process by the last of them, so that a calling shell stops too. */
void signals_resend(void);

/* The thread takes no signals, which are for the one that reads. */
void signals_start_thread(pthread_t *id, void *(*run)(void *), void *argument);

/* Lets a second signal end this thread's waits for standard error, as it does the main one's. */
void signals_add_writer(void);

#endif
