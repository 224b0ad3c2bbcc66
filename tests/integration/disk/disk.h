/* The disk as the library sees it: its writes can be made to fail, and its syncs are noted. */
#ifndef TEST_DISK_H
#define TEST_DISK_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct disk_fault {
    int write; /* The one that fails, counting from 1 from now; 0 for none. */
    int error;
    bool lasts; /* All later ones fail too. */
} disk_fault;

void break_disk(disk_fault fault);
bool has_disk_failed(void);

/* Reads that touch this byte of any file give EIO; -1 for none. */
void spoil_byte(off_t offset);

/* Runs `action` within the next openat(), as another thread might. */
void interrupt_next_open(void (*action)(void));

/* These answer for the time since the last call of break_disk(). */
bool was_synced(const char *path);
int count_writes(void);
int count_durable_writes(void);

#endif
