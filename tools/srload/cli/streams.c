#include "cli/streams.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* With /dev/null in its place, rows for /dev/stdout would vanish and count as written. */
static int open_placeholder(void)
{
    return open("/", O_PATH);
}

bool stream_is_closed(int descriptor)
{
    int flags = fcntl(descriptor, F_GETFL);
    return flags < 0 || (flags & O_PATH) != 0;
}

bool streams_reserve_closed(void)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0 && open_placeholder() != descriptor) {
            return false;
        }
    }
    return true;
}

void streams_close_stalled(void)
{
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        bool is_stalled = poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, 0) == 0;
        int placeholder = is_stalled ? open_placeholder() : -1;
        if (placeholder >= 0) {
            dup2(placeholder, descriptor);
            close(placeholder);
        }
    }
}
