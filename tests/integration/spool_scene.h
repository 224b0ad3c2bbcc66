/* A spool in the test's scratch directory, sinks that die in it, and its files. */
#ifndef TEST_SPOOL_SCENE_H
#define TEST_SPOOL_SCENE_H

#include <stdbool.h>
#include <sys/types.h>

#include "scene.h"

#define SPOOL text_of("spool_dir=%s", scratch_path("spool"))

/* The sink has the addresses of the stand-in, and cannot reach them. */
#define NO_SERVER text_of("proxy=http://%s", closed_address()), SCHEMA_AS_TEXT, ENDLESS_BACKOFF

/* Patterns within the spool. */
#define ROW_FILES "*/sink-*/*.rows"
#define DAMAGED_FILES "*/*.rows.damaged"

/* Runs `work` in a child, which then stays alive. Returns once the work is done. */
pid_t start_host(void (*work)(void));
void kill_host(pid_t host);

/* Leaves one file with these keys of `events`, which no sink has tried to send. */
void leave_keys(int first, int count);

/* A raw row that only the server refuses. */
srload_status append_bad_key(srload_sink *sink, int k);

/* The next sink adopts this many rows of the table, and loads them. */
void assert_adopted(const char *table, int count);

int count_in_spool(const char *pattern);

/* The matches are sorted. */
const char *path_in_spool(const char *pattern, int index);

typedef struct file_image {
    size_t size;
    unsigned char bytes[1 << 15];
} file_image;

void read_image(const char *path, file_image *image);
void write_image(const char *path, const file_image *image);
size_t offset_in_image(const file_image *image, const char *text);

/* These know the format from docs/spool.md, and use nothing of the library's. */
uint64_t image_number(const file_image *image, size_t offset, int size);
void set_image_number(file_image *image, size_t offset, int size, uint64_t number);
uint32_t image_checksum(const file_image *image, size_t offset, size_t size, uint32_t salt);

/* Of the oldest file's state. */
uint64_t stored_phase(void);
const char *stored_label(void);

#endif
