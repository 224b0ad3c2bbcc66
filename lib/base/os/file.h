/*
 * These functions add to file calls what POSIX leaves to its callers. When one returns false, errno
 * says why.
 */
#ifndef SRL_FILE_H
#define SRL_FILE_H

#include <stdatomic.h>
#include <stdint.h>

#include "base/buf.h"

/* Fills `out`, with zeros past the file's end. */
bool srl_file_read(int file, void *out, size_t size, uint64_t offset);

/* A durable write is on the disk when it returns, without waiting for the rest of the file. */
bool srl_file_write(int file, srl_span bytes, uint64_t offset, bool is_durable);

/* Writes so many zeros. */
bool srl_file_write_zeros(int file, uint64_t size, uint64_t offset);

/* Returns whether a file may have this size. Growing past RLIMIT_FSIZE would raise SIGXFSZ. */
bool srl_file_may_reach(uint64_t size);

/* Closes the file and keeps errno. It returns `result`, so that it can end a chain of calls. */
bool srl_file_close(int file, bool result);

/* Syncs a file or a directory. A new file survives a power cut only once both are synced. */
bool srl_file_sync(const char *path);

/*
 * Waits up to 30 s for flock(). Unless `gives_up` is NULL, the wait also ends once that is true or
 * the thread is interrupted, and the caller must hold no lock.
 */
bool srl_file_lock(int file, const atomic_bool *gives_up);

#endif
