/* Tells a process from its forked children without a system call, and keeps locks from them. */
#ifndef SRL_FORK_H
#define SRL_FORK_H

#include <pthread.h>
#include <stdbool.h>

/* This grows by one in each child, once srl_watch_forks() has succeeded. */
extern unsigned srl_fork_generation;

/* This lock guards what all sinks share. It is never held across a fork. */
extern pthread_mutex_t srl_process_lock;

bool srl_watch_forks(void);

/*
 * A forked child closes this descriptor, since its copy would keep a flock() after the parent's
 * death.
 */
typedef struct srl_own_directory {
    struct srl_own_directory *next;
    int file;
    bool is_open;
} srl_own_directory;

/* The struct must not move until it is closed. When this returns false, errno says why. */
bool srl_own_directory_open(srl_own_directory *directory, const char *path);
void srl_own_directory_close(srl_own_directory *directory);

#endif
