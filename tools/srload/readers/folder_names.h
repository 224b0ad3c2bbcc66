/* Tells by their names which entries of a folder or a zip file are no files of rows. */
#ifndef READERS_FOLDER_NAMES_H
#define READERS_FOLDER_NAMES_H

#include <stdbool.h>

/*
 * Whether a file or folder of this name is left unread. `*reason` then says why, or is NULL for a
 * hidden file or a program's marker, which nobody needs to hear of.
 */
bool is_passed_over(const char *name, const char **reason);

/*
 * Only the log of a table such as Delta Lake's tells which of its files and rows still count. These
 * return words such as "a Hudi table" if the folder is one, or the member is of its log, or NULL.
 */
const char *table_format_of_folder(const char *path);
const char *table_format_of_member(const char *path);

#define TABLE_FORMAT_ADVICE                                                                        \
    "whose files may hold deleted and uncommitted rows; export its rows to plain files first"

#endif
