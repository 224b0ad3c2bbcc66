/* Chooses the reader for a file. To add a file format, add its reader and choose it here. */
#ifndef READERS_DETECT_H
#define READERS_DETECT_H

#include "readers/reader.h"

/* Opens the reader that the rules name or, if they name none, the one that the text suggests. */
reader *reader_open(input *in, srload_sink *sink, const reading_rules *rules);

/*
 * Names each file of a kind that is not read, so that a run need not stop halfway for one. It sees
 * no pipe and nothing compressed, and leaves a single file to its reader.
 */
exit_code check_kinds(const source_list *sources, const reading_rules *rules);

/* Opens a regular file to see whether it is read as JSON. Of a zip, the first member tells. */
bool source_is_json(const source *file, const reading_rules *rules);

#endif
