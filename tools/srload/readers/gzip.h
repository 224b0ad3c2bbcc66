/*
 * Undoes gzip, by zlib. libarchive is not fit for this: it checks no CRC, and takes a damaged
 * member for the end of the file. Nor is gzread(), which does the latter too and waits for a full
 * buffer.
 */
#ifndef READERS_GZIP_H
#define READERS_GZIP_H

#include "readers/input_bytes.h"

void gzip_push(input_bytes *bytes);

#endif
