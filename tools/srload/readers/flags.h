/* The flags that say how a file is read. Every command that reads files takes them. */
#ifndef READERS_FLAGS_H
#define READERS_FLAGS_H

#include "cli/command.h"
#include "readers/reader.h"

extern const flag reading_flags[];

/* Fills `rules`, which must be zeroed. They point into `call`, and need clearing on failure too. */
exit_code reading_rules_read(const invocation *call, reading_rules *rules);
void reading_rules_clear(reading_rules *rules);

#endif
