#include "buffer/spool/scan.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text/text.h"
#include "buffer/spool/cluster_files.h"
#include "buffer/spool/file.h"

enum {
    OPTIONS_CHECKSUM_BYTES = sizeof "1a2b3c4d-" - 1
};

typedef struct scanner {
    const srl_spool *spool;
    const srl_cluster *cluster;
    bool is_first;
    srl_spool_scan *scan;
    srl_spool_names *moved;
} scanner;

typedef struct sibling {
    const char *name;
    srl_path path;
    srl_own_directory directory;
    srl_spool_names files;
    bool is_dead;
} sibling;

static const char *own_name(const srl_spool *spool)
{
    return strrchr(spool->path, '/') + 1;
}

/* The name must match exactly, because the rows in someone's backup would load a second time. */
static bool is_sibling(const srl_spool *spool, const char *name)
{
    size_t size = strlen(SRL_SPOOL_SINK_PREFIX SRL_SPOOL_SINK_TEMPLATE);
    return srl_text_starts_nocase(name, SRL_SPOOL_SINK_PREFIX) &&
           strcmp(name, own_name(spool)) != 0 &&
           (strlen(name) == size ||
            (strlen(name) == size + OPTIONS_CHECKSUM_BYTES &&
             name[strlen(SRL_SPOOL_SINK_PREFIX) + OPTIONS_CHECKSUM_BYTES - 1] == '-'));
}

static bool has_same_options(const srl_spool *spool, const char *name)
{
    const char *own = own_name(spool);
    return strlen(own) == strlen(name) &&
           memcmp(own, name, strlen(own) - strlen(SRL_SPOOL_SINK_TEMPLATE)) == 0;
}

static srl_spool_name name_of(const sibling *other)
{
    srl_spool_name name = {0};
    memccpy(name.text, other->name, '\0', sizeof name.text - 1);
    return name;
}

/*
 * A file may vanish at any time: even a closed sink removes it once the host has polled its rows.
 */
static bool is_gone(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

static bool may_change_table(const sibling *other, const srl_spool_name *name)
{
    srl_path path = srl_path_of(other->path.text, name->text, "");
    srl_spool_state state;
    bool is_valid;
    if (srl_spool_peek(path.text, &state, &is_valid, NULL) != SRLOAD_OK) {
        return !is_gone(path.text);
    }
    if (!is_valid) {
        return !other->is_dead; /* A living sink may be writing the state just now. */
    }
    switch (state.phase) {
    case SRL_SAVED_FAILED:
        return false;
    case SRL_SAVED_IN_DOUBT:
        return state.commit_until_unix_ms > srl_unix_ms();
    default:
        return state.row_count == 0 || state.first < state.row_count;
    }
}

static void record_unsettled(const scanner *self, const sibling *other, const char *reason)
{
    srl_unsettled_file *oldest =
        other->is_dead ? &self->scan->oldest_of_dead : &self->scan->oldest_of_living;
    self->scan->has_siblings |= !other->is_dead;
    for (size_t i = 0; i < other->files.count; i++) {
        const srl_spool_name *name = &other->files.items[i];
        if (oldest->reason != NULL && !srl_spool_name_precedes(name, &oldest->name)) {
            return;
        }
        if (may_change_table(other, name)) {
            *oldest = (srl_unsettled_file){*name, name_of(other), reason};
            self->scan->has_siblings = true;
            return;
        }
    }
}

static srload_status check_file(const scanner *self, const sibling *other, const char *name,
                                srload_error **err)
{
    srl_path path = srl_path_of(other->path.text, name, "");
    if (faccessat(self->spool->directory.file, name, F_OK, 0) == 0) {
        return srl_fail(err, SRLOAD_ERR_IO, "spool_copied",
                        "spool_dir: %s and %s/%s are copies of one file; remove the older",
                        path.text, self->spool->path, name);
    }
    srload_error *problem = NULL;
    srload_status status = srl_spool_peek(path.text, &(srl_spool_state){0}, &(bool){0}, &problem);
    if (status == SRLOAD_OK || is_gone(path.text)) {
        srload_error_free(problem);
        return SRLOAD_OK;
    }
    srl_error_give(err, problem);
    return status;
}

static srload_status move_files(const scanner *self, const sibling *other, srload_error **err)
{
    for (size_t i = 0; i < other->files.count; i++) {
        SRL_TRY(check_file(self, other, other->files.items[i].text, err));
    }
    srl_spool_names *moved = self->moved;
    for (size_t i = 0; i < other->files.count; i++) {
        srl_spool_name *name = srl_push(&moved->items, &moved->count, sizeof *name);
        if (name == NULL) {
            return srl_fail_nomem(err);
        }
        *name = other->files.items[i];
        if (renameat(other->directory.file, name->text, self->spool->directory.file, name->text) !=
            0) {
            moved->count--;
            int error = errno;
            if (!is_gone(srl_path_of(other->path.text, name->text, "").text)) {
                errno = error;
                return srl_spool_fail(other->path.text, err);
            }
        }
    }
    return SRLOAD_OK;
}

static void handle_dead_sink(const scanner *self, const sibling *other, srl_cluster_match match)
{
    srl_spool_scan *scan = self->scan;
    srload_error *move_error = NULL;
    if (match == SRL_CLUSTER_OTHER) {
        scan->other_cluster_count += other->files.count;
        scan->other_cluster_directory = name_of(other);
    } else if (!has_same_options(self->spool, other->name)) {
        scan->other_options_count += match == SRL_CLUSTER_SAME ? other->files.count : 0;
        record_unsettled(self, other, "had other options; open a sink with those to load them");
    } else if (match == SRL_CLUSTER_UNDECIDED) {
        scan->undecided_count += other->files.count;
        record_unsettled(self, other, "may have written to this cluster");
    } else if (move_files(self, other, &move_error) != SRLOAD_OK) {
        srl_error_replace(&scan->move_error, move_error);
        scan->has_siblings = true;
        record_unsettled(self, other, "left files that cannot be taken");
    }
}

/* Asks a living sibling to seal its filling batch. If that fails, this sink only waits longer. */
static void announce_newer_sink(const sibling *other)
{
    int file = openat(other->directory.file, SRL_SPOOL_NEWER_SINK_FILE,
                      O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    srl_file_close(file, true);
}

static srload_status match_cluster(const scanner *self, const sibling *other,
                                   srl_cluster_match *match, srload_error **err)
{
    srl_buf description = {0};
    bool is_recorded;
    srload_status status =
        srl_spool_read_cluster(other->path.text, &description, &is_recorded, err);
    *match = status == SRLOAD_OK && is_recorded
                 ? srl_cluster_compare(self->cluster, other->name, srl_buf_span(&description))
                 : SRL_CLUSTER_SAME;
    srl_buf_free(&description);
    return status;
}

static srload_status examine(const scanner *self, sibling *other, srload_error **err)
{
    other->is_dead = flock(other->directory.file, LOCK_EX | LOCK_NB) == 0;
    if (!other->is_dead && errno != EWOULDBLOCK) {
        return srl_spool_fail(other->path.text, err);
    }
    SRL_TRY(srl_spool_list(other->path.text, &other->files, err));
    if (other->files.count > 0) {
        uint64_t number = srl_spool_name_number(&other->files.items[other->files.count - 1]);
        self->scan->last_number = SRL_MAX(self->scan->last_number, number);
    } else if (other->is_dead) {
        return SRLOAD_OK;
    }
    srl_cluster_match match;
    SRL_TRY(match_cluster(self, other, &match, err));
    self->scan->is_undecided |= match == SRL_CLUSTER_UNDECIDED;
    if (other->is_dead) {
        handle_dead_sink(self, other, match);
    } else if (match != SRL_CLUSTER_OTHER) {
        record_unsettled(self, other, "is still running");
        if (self->is_first) {
            announce_newer_sink(other);
        }
    }
    return SRLOAD_OK;
}

static srload_status scan_sibling(const scanner *self, const char *name, srload_error **err)
{
    sibling other = {.name = name, .path = srl_path_of(self->spool->table_path, name, "")};
    if (!srl_own_directory_open(&other.directory, other.path.text)) {
        return errno == ENOENT || errno == ENOTDIR ? SRLOAD_OK
                                                   : srl_spool_fail(other.path.text, err);
    }
    srload_status status = examine(self, &other, err);
    if (other.is_dead) {
        srl_spool_remove_if_empty(other.path.text);
    }
    srl_own_directory_close(&other.directory);
    srl_free(other.files.items);
    return status;
}

/* Files move between directories only under this lock, so that a scan misses none. */
static srload_status lock_table(const scanner *self, srl_own_directory *lock, srload_error **err)
{
    const char *path = self->spool->table_path;
    if (srl_own_directory_open(lock, path) &&
        (self->is_first ? srl_file_lock(lock->file, NULL)
                        : flock(lock->file, LOCK_EX | LOCK_NB) == 0)) {
        return SRLOAD_OK;
    }
    return errno == EWOULDBLOCK ? srl_fail(err, SRLOAD_ERR_TIMEOUT, "io",
                                           "spool_dir: another sink has locked %s", path)
                                : srl_spool_fail(path, err);
}

/* The lock is taken at the first sibling, so that a sink that is alone never takes it. */
static srload_status scan_table(const scanner *self, DIR *table, srl_own_directory *lock,
                                srload_error **err)
{
    for (const struct dirent *entry; (errno = 0, entry = readdir(table)) != NULL;) {
        if (!is_sibling(self->spool, entry->d_name)) {
            self->scan->damaged_count += strstr(entry->d_name, ".rows.damaged") != NULL;
        } else if (lock->is_open) {
            SRL_TRY(scan_sibling(self, entry->d_name, err));
        } else {
            SRL_TRY(lock_table(self, lock, err));
            self->scan->damaged_count = 0;
            rewinddir(table);
        }
    }
    return errno == 0 ? SRLOAD_OK : srl_spool_fail(self->spool->table_path, err);
}

srload_status srl_spool_scan_siblings(const srl_spool *spool, const srl_cluster *cluster,
                                      bool is_first, srl_spool_scan *scan, srl_spool_names *moved,
                                      srload_error **err)
{
    *scan = (srl_spool_scan){0};
    if (!srl_spool_is_in_place(spool)) {
        return SRLOAD_OK; /* Files that this sink took would be hidden from every later one. */
    }
    DIR *table = opendir(spool->table_path);
    if (table == NULL) {
        return srl_spool_fail(spool->table_path, err);
    }
    srl_own_directory lock = {0};
    srload_status status =
        scan_table(&(scanner){spool, cluster, is_first, scan, moved}, table, &lock, err);
    int own = spool->directory.file;
    scan->has_newer_sink = faccessat(own, SRL_SPOOL_NEWER_SINK_FILE, F_OK, 0) == 0;
    if (scan->has_newer_sink) {
        unlinkat(own, SRL_SPOOL_NEWER_SINK_FILE, 0);
    }
    srl_own_directory_close(&lock);
    closedir(table);
    return status;
}
