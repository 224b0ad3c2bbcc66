/* Chooses the reader for a file. To add a file format, add its reader and choose it here. */
#ifndef READERS_DETECT_H
#define READERS_DETECT_H

#include "readers/reader.h"

/* Opens the reader that the rules name or, if they name none, the one that the text suggests. */
reader *reader_open(input *in, srload_sink *sink, const reading_rules *rules);

#endif
