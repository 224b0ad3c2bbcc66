/* Writes to a file, pipe, socket or terminal, and never waits longer than it is told to. */
#ifndef SRL_OUTPUT_H
#define SRL_OUTPUT_H

#include <sys/types.h>

#include "base/buf.h"

typedef enum srl_output_kind {
    SRL_OUTPUT_FILE,
    SRL_OUTPUT_NONBLOCKING,
    SRL_OUTPUT_SOCKET,

    /*
     * These kinds block, and their flags are the host's, so they are given only as much as they
     * surely take.
     */
    SRL_OUTPUT_SHARED_PIPE,
    SRL_OUTPUT_SHARED_TERMINAL,
} srl_output_kind;

typedef struct srl_output {
    int file; /* The caller closes it. It is -1 after a failure. */
    srl_output_kind kind;
} srl_output;

/*
 * Keeps the library's files and sockets from becoming descriptor 0, 1 or 2 where the host has
 * closed those. What takes their place can be neither read nor written, and is closed by exec.
 */
void srl_reserve_standard_descriptors(void);

/* When these return false, errno says why. The first appends to a file, which it may create. */
bool srl_output_open(srl_output *output, const char *path);
bool srl_output_open_standard(srl_output *output, int descriptor);

/* Returns how many bytes were taken, which may be none, or -1 with errno. */
ssize_t srl_output_write(const srl_output *output, srl_span bytes, int wait_ms);

#endif
