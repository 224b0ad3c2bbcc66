#include "cli/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/streams.h"

static atomic_int count, last;
static atomic_bool is_second_fatal;

/* This is the ID of a second thread that writes messages, or 0. */
static atomic_long other_writer;

/*
 * After a second signal, no output that nobody reads may hold the run up. A write that waits is
 * begun again after this handler, and fails if its stream has been closed meanwhile.
 */
static void end_stalled_writes(int number)
{
    /* This alarm is not ours, so it ends the process as it would by default. */
    if (count < 2) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    int cause = errno;
    streams_close_stalled();
    if (other_writer != 0 && other_writer != syscall(SYS_gettid)) {
        syscall(SYS_tgkill, getpid(), (long)other_writer, number);
    }
    alarm(1);
    errno = cause;
}

static void count_signal(int number)
{
    last = number;
    if (++count > 1 && is_second_fatal) {
        signals_resend();
    } else if (count == 2) {
        alarm(1);
    }
}

void signals_catch(void)
{
    static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = count_signal};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof stop_signals / sizeof *stop_signals; i++) {
        /* nohup, and a shell for its background jobs, ignore some on purpose. */
        if (signal(stop_signals[i], SIG_IGN) != SIG_IGN) {
            sigaction(stop_signals[i], &action, NULL);
        }
    }
    signal(SIGPIPE, SIG_IGN);
    sigaction(SIGALRM,
              &(struct sigaction){.sa_handler = end_stalled_writes, .sa_flags = SA_RESTART}, NULL);
}

void signals_start_thread(pthread_t *id, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(id, NULL, run, argument) != 0) {
        check_alloc(NULL);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void signals_add_writer(void)
{
    sigset_t only_alarm;
    sigemptyset(&only_alarm);
    sigaddset(&only_alarm, SIGALRM);
    pthread_sigmask(SIG_UNBLOCK, &only_alarm, NULL);
    other_writer = syscall(SYS_gettid);
}

void signals_end_at_second(void)
{
    is_second_fatal = true;
}

int signals_caught(void)
{
    return count;
}

int signals_last(void)
{
    return last;
}

void signals_note_closed_pipe(void)
{
    if (atomic_compare_exchange_strong(&last, &(int){0}, SIGPIPE)) {
        count++;
    }
}

void signals_resend(void)
{
    if (count > 0) {
        signal(last, SIG_DFL);
        raise(last);
    }
}
