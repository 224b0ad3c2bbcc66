/*
 * Writes the spool file of the filling batch. Rows go into a mapped window, so that a row costs no
 * system call. All of this needs the sink's lock.
 *
 * SRLOAD_ERR_FULL comes with an error only where it is the disk that is full, and not the spool.
 */
#ifndef SRL_SPOOL_WRITER_H
#define SRL_SPOOL_WRITER_H

#include "buffer/spool/file.h"

/* Makes a file that has room for a row of this shape and size. */
srload_status srl_spool_writer_create(srl_spool *spool, const srl_shape *shape, size_t row_size,
                                      srl_spool_file **out, srload_error **err);

/* Moves the window on, so that it has room for a row of this size. */
srload_status srl_spool_writer_extend(srl_spool_file *file, size_t row_size, srload_error **err);

/* The size of the largest row, with its row_end, that fits in the window. */
static inline size_t srl_spool_writer_room(const srl_spool *spool)
{
    size_t left = (size_t)(spool->window + spool->window_size - spool->at);
    return left > sizeof(srl_record_head) ? left - sizeof(srl_record_head) : 0;
}

/* There must be room. Once this returns, the row is the kernel's and survives a crash. */
static inline void srl_spool_writer_add(srl_spool_file *file, srl_span row, srl_span row_end,
                                        unsigned traits, uint32_t supersedes)
{
    srl_record record = {.row = row,
                         .traits = traits,
                         .index = (uint32_t)file->row_count++,
                         .supersedes = supersedes};
    file->record_bytes += sizeof(srl_record_head) + row.size + row_end.size;
    srl_prefetch_room(file->spool->at, row.size);
    file->spool->at = srl_record_write(file->spool->at, &record, row_end, file->salt);
}

/* Unmaps the window, and records how many rows the file has. */
void srl_spool_writer_finish(srl_spool_file *file);

#endif
