/* Tells the user of a flag that has no effect on a file's format. Only the main thread uses it. */
#ifndef READERS_FLAG_SCOPE_H
#define READERS_FLAG_SCOPE_H

#include "readers/reader.h"

/*
 * A reader calls this once it knows its file's format. It is no error, since a run may read files
 * of several formats, and each flag is named only once for each of them.
 */
void note_unused_flags(const reader *from, file_format format);

#endif
