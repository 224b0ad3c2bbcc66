/*
 * Turns SIGINT, SIGTERM and SIGHUP into requests to stop. Its state is atomic, so any thread may
 * read it.
 */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <pthread.h>

/* Installs handlers that count the signals. A blocked read or sleep then fails with EINTR. */
void signals_catch(void);

/* Makes a second signal end the process, for a command that is safe to kill. */
void signals_end_at_second(void);

/* Returns how many signals have come. One asks for an orderly stop, and more for a quick one. */
int signals_caught(void);

/* Returns the number of the last signal, or 0. */
int signals_last(void);

/* Counts SIGPIPE as caught, unless another signal was. It is ignored when it really comes. */
void signals_note_closed_pipe(void);

/* Ends the process by the last signal that was caught, so that a calling shell stops too. */
void signals_resend(void);

/* Starts a thread with all signals blocked, so that they interrupt the main thread's reads. */
void signals_start_thread(pthread_t *id, void *(*run)(void *), void *argument);

/* Lets a second signal end this thread's waits for standard error, as it does the main one's. */
void signals_add_writer(void);

#endif
