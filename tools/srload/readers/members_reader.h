/* Reads the members of a zip file as one run of rows, each member by a reader of its own. */
#ifndef READERS_MEMBERS_READER_H
#define READERS_MEMBERS_READER_H

#include "readers/reader.h"

typedef reader *reader_opener(reader base);

/* `open` is called for each member, when the input stands at its start. */
reader *members_reader_open(reader base, reader_opener *open);

#endif
