#include "base/os/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <termios.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/file.h"

#define OPEN_FLAGS (O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

/* These are the standard descriptors as they were before the library had opened anything. */
static struct stat first_seen[STDERR_FILENO + 1];

static void remember_standard_descriptors(void)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++) {
        fstat(descriptor, &first_seen[descriptor]);
    }
}

void srl_reserve_standard_descriptors(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int placeholder;
    do {
        placeholder = open("/", O_PATH | O_CLOEXEC);
    } while (placeholder >= 0 && placeholder <= STDERR_FILENO);
    srl_file_close(placeholder, true);
    pthread_once(&once, remember_standard_descriptors);
}

/*
 * If the host has closed it since, one of the library's own files may have got its number. Those
 * are all closed by exec, which a stream that the host has redirected by dup2() is not.
 */
static bool is_hosts_own(int descriptor, int copy, const struct stat *about)
{
    const struct stat *first = &first_seen[descriptor];
    return (fcntl(copy, F_GETFL) & O_ACCMODE) != O_RDONLY &&
           ((about->st_dev == first->st_dev && about->st_ino == first->st_ino) ||
            fcntl(descriptor, F_GETFD) == 0);
}

/*
 * Opens the file again, so that it can be nonblocking without changing the host's flags. That may
 * be refused if the file is another user's.
 */
static int open_again(int file)
{
    if (ioctl(file, TIOCGPTN, &(unsigned){0}) == 0) {
        return -1; /* To open the master side of a terminal again would make a new one. */
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    int own = open(path, OPEN_FLAGS);
    return own < 0 && tcgetsid(file) == getsid(0) ? open("/dev/tty", OPEN_FLAGS) : own;
}

bool srl_output_open_standard(srl_output *output, int descriptor)
{
    *output = (srl_output){.file = -1};
    struct stat about;
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy < 0 || fstat(copy, &about) != 0) {
        return srl_file_close(copy, false);
    }
    if (!is_hosts_own(descriptor, copy, &about)) {
        errno = EBADF;
        return srl_file_close(copy, false);
    }
    bool is_terminal = S_ISCHR(about.st_mode) && isatty(copy);
    int own = is_terminal || S_ISFIFO(about.st_mode) ? open_again(copy) : -1;
    if (own >= 0) {
        *output = (srl_output){own, SRL_OUTPUT_NONBLOCKING};
        return srl_file_close(copy, true);
    }
    *output = (srl_output){copy, S_ISREG(about.st_mode)    ? SRL_OUTPUT_FILE
                                 : S_ISSOCK(about.st_mode) ? SRL_OUTPUT_SOCKET
                                 : is_terminal             ? SRL_OUTPUT_SHARED_TERMINAL
                                                           : SRL_OUTPUT_SHARED_PIPE};
    return true;
}

bool srl_output_open(srl_output *output, const char *path)
{
    *output = (srl_output){.file = -1};
    struct stat about;
    int file = open(path, OPEN_FLAGS | O_APPEND | O_CREAT, 0666);
    if (file < 0 || fstat(file, &about) != 0) {
        return srl_file_close(file, false);
    }
    *output = (srl_output){file, S_ISREG(about.st_mode) ? SRL_OUTPUT_FILE : SRL_OUTPUT_NONBLOCKING};
    return true;
}

/* A ready pipe takes PIPE_BUF at once, unless another writer is quicker. The flag covers that. */
static ssize_t write_to_shared_pipe(int file, srl_span bytes)
{
    struct iovec part = {(char *)bytes.data, SRL_MIN(bytes.size, PIPE_BUF)};
    ssize_t count = pwritev2(file, &part, 1, -1, RWF_NOWAIT);
    return count < 0 && errno == EOPNOTSUPP ? writev(file, &part, 1) : count;
}

static ssize_t write_when_ready(const srl_output *output, srl_span bytes)
{
    switch (output->kind) {
    case SRL_OUTPUT_SOCKET:
        return send(output->file, bytes.data, bytes.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    case SRL_OUTPUT_SHARED_PIPE:
        return write_to_shared_pipe(output->file, bytes);
    case SRL_OUTPUT_SHARED_TERMINAL:

        /* A terminal that is ready promises room for only one byte. */
        return write(output->file, bytes.data, 1);
    default:
        return write(output->file, bytes.data, bytes.size);
    }
}

ssize_t srl_output_write(const srl_output *output, srl_span bytes, int wait_ms)
{
    /* A socket or a terminal often has room long before poll() says so. */
    bool may_try = output->kind <= SRL_OUTPUT_SOCKET;
    ssize_t count = may_try ? write_when_ready(output, bytes) : 0;
    if ((!may_try || (count < 0 && errno == EAGAIN)) &&
        poll(&(struct pollfd){output->file, POLLOUT, 0}, 1, wait_ms) > 0) {
        count = write_when_ready(output, bytes);
    }
    return count < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : count;
}
