/* Undoes zstd, bzip2 and xz, by libarchive. Streams that were joined are read one after another. */
#ifndef READERS_DECOMPRESS_H
#define READERS_DECOMPRESS_H

#include "readers/file_kind.h"

void decompress_push(input_bytes *bytes, file_kind kind);

#endif
