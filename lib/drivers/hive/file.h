/*
 * The bytes of one data file. They are gathered from the rows' lines and compressed as they are
 * read, one block at a time. An srl_hive_file belongs to one sender thread.
 */
#ifndef SRL_HIVE_FILE_H
#define SRL_HIVE_FILE_H

#include "drivers/common/converter.h"
#include "drivers/hive/codec.h"

typedef struct srl_hive_file {
    srl_source source; /* It ends early without memory, so ask srl_hive_file_is_whole() after. */
    const srl_hive_codec *codec;
    srl_converter *converter;
    srl_row_list rows;

    size_t next_row;
    size_t size; /* This many bytes have been read so far. */
    bool has_ended;
    srl_buf lines, compressed;
    srl_span plain; /* This part of `lines` is not in a block yet. */
    srl_span piece; /* This part of the current block has not been read yet. */
} srl_hive_file;

/* The codec is NULL for a plain file. There is at least one row. */
void srl_hive_file_init(srl_hive_file *file, const srl_hive_codec *codec, srl_converter *converter,
                        srl_row_list rows);
bool srl_hive_file_is_whole(const srl_hive_file *file);
void srl_hive_file_free(srl_hive_file *file);

#endif
