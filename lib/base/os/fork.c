#include "base/os/fork.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

unsigned srl_fork_generation;
pthread_mutex_t srl_process_lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_watching;
static srl_own_directory *own_directories;

static void lock_process(void)
{
    pthread_mutex_lock(&srl_process_lock);
}

static void unlock_process(void)
{
    pthread_mutex_unlock(&srl_process_lock);
}

static void enter_child(void)
{
    srl_fork_generation++;
    for (; own_directories != NULL; own_directories = own_directories->next) {
        close(own_directories->file);
    }
    unlock_process();
}

static void start_watching(void)
{
    is_watching = pthread_atfork(lock_process, unlock_process, enter_child) == 0;
}

bool srl_watch_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_watching);
    return is_watching;
}

bool srl_own_directory_open(srl_own_directory *directory, const char *path)
{
    lock_process();
    directory->file = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    directory->is_open = directory->file >= 0;
    if (directory->is_open) {
        directory->next = own_directories;
        own_directories = directory;
    }
    unlock_process();
    return directory->is_open;
}

void srl_own_directory_close(srl_own_directory *directory)
{
    if (!directory->is_open) {
        return;
    }
    lock_process();
    srl_own_directory **link = &own_directories;
    while (*link != directory) {
        link = &(*link)->next;
    }
    *link = directory->next;
    flock(directory->file, LOCK_UN); /* A child of posix_spawn() has a copy until its exec. */
    close(directory->file);
    directory->is_open = false;
    unlock_process();
}
