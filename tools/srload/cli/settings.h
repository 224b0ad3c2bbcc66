/*
 * Holds the library's options as the user gave them. Unlike an srload_config, they can be read
 * back. Only the main thread uses them.
 */
#ifndef CLI_SETTINGS_H
#define CLI_SETTINGS_H

#include <stdbool.h>

#include "cli/exit_code.h"

typedef struct setting {
    char *key;
    char *value;
} setting;

typedef struct settings {
    setting *items;
    size_t count;
} settings;

/* Copies the key and the value. The library validates them in settings_to_config(). */
void settings_set(settings *all, const char *key, const char *value);
/* Sets the key only if it has no value yet. */
void settings_default(settings *all, const char *key, const char *value);
/* Returns NULL if the key is not set, or is empty. */
const char *settings_get(const settings *all, const char *key);
bool settings_is_true(const settings *all, const char *key);
bool settings_is_for(const settings *all, const char *destination);

/* Reads lines of "key = value". */
exit_code settings_read_file(settings *all, const char *path);
exit_code settings_read_password(settings *all, const char *path);
/* Sets one option to the whole file, which may have several lines, as a key in PEM does. */
exit_code settings_read_value(settings *all, const char *key, const char *path);

/* On failure these two print the error and set `*out` to NULL. Otherwise the caller frees it. */
exit_code settings_to_config(const settings *all, srload_config **out);
exit_code settings_open_sink(const settings *all, srload_sink **out);

settings settings_copy(const settings *all);
void settings_clear(settings *all);

#endif
