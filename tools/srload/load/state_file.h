/*
 * Keeps a state on disk. The file is a log: a save adds a record, so it costs one write and at most
 * one sync. A run holds the file's lock from open to close. One thread at a time may use it.
 */
#ifndef LOAD_STATE_FILE_H
#define LOAD_STATE_FILE_H

#include "cli/exit_code.h"
#include "load/state.h"

typedef struct state_file {
    char *path; /* It is NULL unless the file is open. */
    int descriptor;
    uint64_t size;
    uint64_t setup_size; /* It is 0 until this run has written the setup. */
    bool is_name_synced;
} state_file;

/* Opens and locks the file, or returns false with errno, which is EWOULDBLOCK if it is in use. */
bool state_file_open(state_file *self, const char *path, bool may_create);

/* Reads the file into an empty state. If it cannot, it returns why, as words that follow a path. */
const char *state_file_read(state_file *self, state *into);

/* These return false with errno. Only a durable save is sure to outlast a power cut. */
bool state_file_save(state_file *self, const state *from, bool is_durable);
bool state_file_empty(state_file *self);
bool state_file_remove(state_file *self);

/* Puts `other` in the place of `self`, under its name, and closes `other`. */
bool state_file_replace(state_file *self, state_file *other);

/* Removes the file too if it is empty. It accepts a file that is not open. */
void state_file_close(state_file *self);

/* Returns the path as seen from any directory, whether or not the file exists. Free it. */
char *absolute_path(const char *path);

/* Returns the folder of the default states, which it creates; or NULL with errno. Free it. */
char *state_file_make_folder(void);

#endif
