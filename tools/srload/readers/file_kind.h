/* Tells what kind of file some bytes begin, by its signature. */
#ifndef READERS_FILE_KIND_H
#define READERS_FILE_KIND_H

#include "readers/input_bytes.h"

typedef enum file_kind {
    KIND_TEXT,
    KIND_PARQUET,
    KIND_GZIP,
    KIND_ZSTD,
    KIND_BZIP2,
    KIND_XZ,
    KIND_ZIP,
    KIND_NOT_READ
} file_kind;

/*
 * Looks at the top layer, and waits for no more bytes than a signature has matched so far. For a
 * kind that is not read, it records an error that names the kind.
 */
file_kind file_kind_of(input_bytes *bytes);

/* Returns the message for text that is UTF-16 or UTF-32, or else NULL. */
const char *describe_wide_text(span start);

/*
 * Returns the message for text that begins as no header does, such as XML, or else NULL. A row of a
 * file without a header may begin in any way.
 */
const char *describe_other_text(span start);

/* Returns the message for a zip file that has a member of this name and is a document, or NULL. */
const char *describe_zipped_document(const char *member);

#endif
