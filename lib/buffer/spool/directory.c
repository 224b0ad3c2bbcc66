#include "buffer/spool/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/crc32c.h"
#include "base/os/file.h"
#include "base/text/text.h"

enum {
    TABLE_NAME_BYTES = 64,
    ROOT_MAX_BYTES = PATH_MAX - 256,
};

srl_path srl_path_of(const char *directory, const char *name, const char *suffix)
{
    srl_path path;
    snprintf(path.text, sizeof path.text, "%s/%s%s", directory, name, suffix);
    return path;
}

srload_status srl_spool_fail(const char *path, srload_error **err)
{
    int number = errno;
    bool is_full = number == ENOSPC || number == EDQUOT || number == EFBIG;
    return srl_fail(err, is_full ? SRLOAD_ERR_FULL : SRLOAD_ERR_IO, is_full ? "disk_full" : "io",
                    "spool_dir: cannot use %s: %s", path, srl_describe_errno(number).text);
}

static bool make_directory(const char *path)
{
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}

/* The name starts with the table's, for people. The checksum keeps similar names apart. */
static srl_path path_for_table(const char *root, const char *table)
{
    char name[TABLE_NAME_BYTES + 1] = "";
    for (size_t i = 0; i < TABLE_NAME_BYTES && table[i] != '\0'; i++) {
        name[i] = (char)(srl_is_letter(table[i]) || srl_is_digit(table[i]) ? table[i] : '_');
    }
    char checksum[16];
    snprintf(checksum, sizeof checksum, "-%08" PRIx32, srl_crc32c(0, srl_span_of(table)));
    return srl_path_of(root, name, checksum);
}

static bool is_file_of_rows(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot != NULL && strcmp(dot, ".rows") == 0 && strlen(name) < sizeof(srl_spool_name);
}

/*
 * The table's directory must be locked, or a scan might take the new directory for a dead sink's.
 */
static srload_status make_own_directory(srl_spool *spool, uint32_t options_checksum,
                                        srload_error **err)
{
    char start[32];
    snprintf(start, sizeof start, SRL_SPOOL_SINK_PREFIX "%08" PRIx32 "-", options_checksum);
    srl_path path =
        srl_path_of(spool->table_path, options_checksum != 0 ? start : SRL_SPOOL_SINK_PREFIX,
                    SRL_SPOOL_SINK_TEMPLATE);
    if (mkdtemp(path.text) == NULL || !srl_own_directory_open(&spool->directory, path.text) ||
        flock(spool->directory.file, LOCK_EX | LOCK_NB) != 0) {
        return srl_spool_fail(path.text, err);
    }
    spool->path = srl_strdup(path.text);
    return spool->path != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

srload_status srl_spool_make_directories(srl_spool *spool, const char *root, const char *table,
                                         uint32_t options_checksum, srl_own_directory *lock,
                                         srload_error **err)
{
    char absolute[PATH_MAX]; /* The host may change its working directory later. */
    if (!make_directory(root) || realpath(root, absolute) == NULL ||
        getentropy(&spool->id, sizeof spool->id) != 0) {
        return srl_spool_fail(root, err);
    }
    if (strlen(absolute) > ROOT_MAX_BYTES) {
        return srl_bad_option(err, "spool_dir is longer than %d bytes", ROOT_MAX_BYTES);
    }
    if ((spool->table_path = srl_strdup(path_for_table(absolute, table).text)) == NULL) {
        return srl_fail_nomem(err);
    }
    bool is_locked = make_directory(spool->table_path) &&
                     srl_own_directory_open(lock, spool->table_path) &&
                     srl_file_lock(lock->file, NULL);
    return is_locked ? make_own_directory(spool, options_checksum, err)
                     : srl_spool_fail(spool->table_path, err);
}

bool srl_spool_is_in_place(const srl_spool *spool)
{
    struct stat named;
    struct stat held;
    if (stat(spool->path, &named) != 0) {
        /* Any other error is reported when a file is next used. */
        return errno != ENOENT && errno != ENOTDIR;
    }
    return fstat(spool->directory.file, &held) != 0 ||
           (named.st_dev == held.st_dev && named.st_ino == held.st_ino);
}

srload_status srl_spool_check_place(const srl_spool *spool, srload_error **err)
{
    return srl_spool_is_in_place(spool)
               ? SRLOAD_OK
               : srl_fail(err, SRLOAD_ERR_IO, "io",
                          "spool_dir: %s has been removed or replaced; flush, and open a new sink",
                          spool->path);
}

void srl_spool_remove_if_empty(const char *path)
{
    static const char *const others[] = {SRL_SPOOL_TEMPORARY_FILE, SRL_SPOOL_TEMPORARY_CLUSTER_FILE,
                                         SRL_SPOOL_NEWER_SINK_FILE, SRL_SPOOL_CLUSTER_FILE};
    DIR *directory = opendir(path);
    if (directory == NULL) {
        return;
    }
    const struct dirent *entry;
    while ((errno = 0, entry = readdir(directory)) != NULL && !is_file_of_rows(entry->d_name)) {
    }
    if (entry == NULL && errno == 0) {
        for (size_t i = 0; i < SRL_COUNT(others); i++) {
            unlinkat(dirfd(directory), others[i], 0);
        }
        rmdir(path);
    }
    closedir(directory);
}

/* The descriptor stays open, since a poll or a sync may be using it without the sink's lock. */
void srl_spool_unlock(srl_spool *spool)
{
    if (spool->path == NULL) {
        return;
    }
    if (srl_spool_is_in_place(spool)) {
        srl_spool_remove_if_empty(spool->path);
    }
    flock(spool->directory.file, LOCK_UN);
}

void srl_spool_free(srl_spool *spool)
{
    /* The host may have collected the last undelivered rows since it closed the sink. */
    srl_spool_unlock(spool);
    srl_own_directory_close(&spool->directory);
    srl_free(spool->path);
    srl_free(spool->table_path);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const srl_spool_name *)a)->text, ((const srl_spool_name *)b)->text);
}

void srl_spool_names_sort(srl_spool_names *names)
{
    if (names->count > 0) {
        qsort(names->items, names->count, sizeof *names->items, compare_names);
    }
}

bool srl_spool_names_have(const srl_spool_names *sorted, const srl_spool_name *name)
{
    return sorted->count > 0 &&
           bsearch(name, sorted->items, sorted->count, sizeof *name, compare_names) != NULL;
}

uint64_t srl_spool_name_number(const srl_spool_name *name)
{
    return strtoull(name->text, NULL, 16);
}

static srload_status read_names(DIR *directory, const char *path, srl_spool_names *names,
                                srload_error **err)
{
    for (const struct dirent *entry; (errno = 0, entry = readdir(directory)) != NULL;) {
        if (is_file_of_rows(entry->d_name)) {
            srl_spool_name *name = srl_push(&names->items, &names->count, sizeof *name);
            if (name == NULL) {
                return srl_fail_nomem(err);
            }
            memcpy(name->text, entry->d_name, strlen(entry->d_name));
        }
    }
    return errno == 0 || errno == ENOENT ? SRLOAD_OK : srl_spool_fail(path, err);
}

srload_status srl_spool_list(const char *path, srl_spool_names *names, srload_error **err)
{
    *names = (srl_spool_names){0};
    DIR *directory = opendir(path);
    if (directory == NULL) {
        return errno == ENOENT ? SRLOAD_OK : srl_spool_fail(path, err);
    }
    srload_status status = read_names(directory, path, names, err);
    closedir(directory);
    srl_spool_names_sort(names);
    return status;
}

srload_status srl_spool_sync_files(const srl_spool *spool, const srl_spool_name *from,
                                   srl_spool_names *names, srload_error **err)
{
    SRL_TRY(srl_spool_list(spool->path, names, err));
    for (size_t i = 0; i < names->count; i++) {
        srl_path path = srl_path_of(spool->path, names->items[i].text, "");
        if (!srl_spool_name_precedes(&names->items[i], from) && !srl_file_sync(path.text) &&
            errno != ENOENT) {
            return srl_spool_fail(path.text, err);
        }
    }
    SRL_TRY(srl_spool_check_place(spool, err));
    static const char *const others[] = {SRL_SPOOL_CLUSTER_FILE, ".", "..", "../..", "../../.."};
    for (size_t i = 0; i < SRL_COUNT(others); i++) {
        srl_path path = srl_path_of(spool->path, others[i], "");
        if (!srl_file_sync(path.text) && errno != EACCES) {
            return srl_spool_fail(path.text, err);
        }
    }
    return SRLOAD_OK;
}
