/*
 * Loads libarchive when a file first needs it. To link it would make every run wait for it, and for
 * the libxml2, ICU and libstdc++ that it brings.
 */
#ifndef READERS_LIBARCHIVE_H
#define READERS_LIBARCHIVE_H

#include <archive.h>
#include <archive_entry.h>

#include "readers/input_bytes.h"

#define LIBARCHIVE_FUNCTIONS(X)                                                                    \
    X(read_new)                                                                                    \
    X(read_free)                                                                                   \
    X(read_support_filter_bzip2)                                                                   \
    X(read_support_filter_xz)                                                                      \
    X(read_support_filter_zstd)                                                                    \
    X(read_support_format_empty)                                                                   \
    X(read_support_format_raw)                                                                     \
    X(read_support_format_zip_seekable)                                                            \
    X(read_open)                                                                                   \
    X(read_open_fd)                                                                                \
    X(read_next_header)                                                                            \
    X(read_data)                                                                                   \
    X(filter_bytes)                                                                                \
    X(filter_count)                                                                                \
    X(error_string)                                                                                \
    X(entry_pathname)                                                                              \
    X(entry_filetype)                                                                              \
    X(entry_is_encrypted)

/* Each member is the function whose name is "archive_" and the member's. */
typedef struct libarchive {
#define DECLARE(name) __typeof__(archive_##name) *(name);
    LIBARCHIVE_FUNCTIONS(DECLARE)
#undef DECLARE
} libarchive;

/* Returns NULL, and records an error, if the library is missing. `kind` is such as "zstd". */
const libarchive *libarchive_load(input_bytes *bytes, const char *kind);

/* Records the archive's last error as damage to the data. */
void libarchive_fail(input_bytes *bytes, const char *kind, struct archive *archive);

#endif
