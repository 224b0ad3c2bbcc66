/* Tells a process from its forked children without a system call, and keeps locks from them. */
#ifndef SRL_FORK_H
#define SRL_FORK_H

#include <pthread.h>
#include <stdbool.h>

/* Grows by one in each child, once srl_watch_forks() has succeeded. */
extern unsigned srl_fork_generation;

/* Guards what all sinks share. It is never held across a fork. */
extern pthread_mutex_t srl_process_lock;

bool srl_watch_forks(void);

/* A descriptor that a child does not inherit: its copy would keep a flock() after our death. */
typedef struct srl_own_directory {
    struct srl_own_directory *next;
    int file;
    bool is_open;
} srl_own_directory;

/* It must stay where it is until it is closed. False comes with errno. */
bool srl_own_directory_open(srl_own_directory *directory, const char *path);
void srl_own_directory_close(srl_own_directory *directory);

#endif
