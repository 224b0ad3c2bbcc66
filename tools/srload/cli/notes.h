/*
 * Writes the messages that may come again for each file or batch. Messages with one format are of
 * one kind. The first few of each kind are printed, and the rest are counted. Any thread may call
 * these functions, since they hold the lock of stderr.
 */
#ifndef CLI_NOTES_H
#define CLI_NOTES_H

#include <stdbool.h>

#include "cli/message.h"

/* These write what print_message() and print_message_at() do. `format` must be a literal. */
PRINTF_LIKE(1) void print_note(const char *format, ...);
PRINTF_LIKE(3) void print_note_at(const char *file, uint64_t line, const char *format, ...);

/* While muted, notes are neither printed nor counted. That is for a file that is read twice. */
void mute_notes(bool mutes);

/* This is print_note() for what the other reading would not say, so it is never muted. */
PRINTF_LIKE(1) void print_unmuted_note(const char *format, ...);

/* Says how many of each kind were left out, and which was the last. */
void print_omitted_notes(void);

#endif
