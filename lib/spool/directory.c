/* ROOT/TABLE/SINK/: each sink locks its own directory, and empties those that nobody locks. */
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
#include "base/file.h"
#include "base/text.h"
#include "spool/spool.h"

enum {
    TABLE_NAME_BYTES = 64,
    ROOT_MAX_BYTES = PATH_MAX - 256,
    LAST_LABEL_BYTES = 136,
    TERMS_BYTES = sizeof "1a2b3c4d-" - 1,
};

static const char last_label_name[] = "last-label";
static const char sink_prefix[] = "sink-";
static const char sink_template[] = "XXXXXX";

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

/* People can tell the table by its start, and the checksum keeps like names apart. */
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

static bool has_suffix(const char *name, const char *suffix)
{
    const char *dot = strchr(name, '.');
    return dot != NULL && strcmp(dot, suffix) == 0 && strlen(name) < sizeof(srl_spool_name);
}

/* Not someone's backup of one, whose rows would load a second time. */
static bool is_directory_of_a_sink(const char *name)
{
    size_t size = strlen(sink_prefix) + strlen(sink_template);
    return srl_text_starts(name, sink_prefix) &&
           (strlen(name) == size || (strlen(name) == size + TERMS_BYTES &&
                                     name[strlen(sink_prefix) + TERMS_BYTES - 1] == '-'));
}

static bool has_same_terms(const srl_spool *spool, const char *name)
{
    const char *own = strrchr(spool->path, '/') + 1;
    return strlen(own) == strlen(name) &&
           memcmp(own, name, strlen(own) - strlen(sink_template)) == 0;
}

static void count_foreign(srl_spool *spool, DIR *left)
{
    for (const struct dirent *entry; (entry = readdir(left)) != NULL;) {
        spool->foreign_count += has_suffix(entry->d_name, ".rows");
    }
}

static srload_status move_files(const srl_spool *spool, DIR *left, const char *path,
                                srload_error **err)
{
    int own = spool->directory.file;
    for (const struct dirent *entry; (errno = 0, entry = readdir(left)) != NULL;) {
        const char *name = entry->d_name;
        if (has_suffix(name, ".new")) {
            unlinkat(dirfd(left), name, 0);
        } else if (has_suffix(name, ".rows") && faccessat(own, name, F_OK, 0) == 0) {
            return srl_fail(err, SRLOAD_ERR_IO, "spool_copied",
                            "spool_dir: %s/%s and %s/%s are copies of one file; remove the older",
                            path, name, spool->path, name);
        } else if (has_suffix(name, ".rows") && renameat(dirfd(left), name, own, name) != 0) {
            break;
        }
    }
    return errno == 0 ? SRLOAD_OK : srl_spool_fail(path, err);
}

static srload_status adopt_if_dead(srl_spool *spool, const char *name, srload_error **err)
{
    srl_path path = srl_path_of(spool->table_path, name, "");
    DIR *left = opendir(path.text);
    if (left == NULL) {
        return errno == ENOENT || errno == ENOTDIR ? SRLOAD_OK : srl_spool_fail(path.text, err);
    }
    bool is_dead = flock(dirfd(left), LOCK_EX | LOCK_NB) == 0;
    srload_status status =
        is_dead || errno == EWOULDBLOCK ? SRLOAD_OK : srl_spool_fail(path.text, err);
    if (is_dead && has_same_terms(spool, name)) {
        status = move_files(spool, left, path.text, err);
    } else if (is_dead) {
        count_foreign(spool, left);
    }
    if (is_dead) {
        rmdir(path.text);
        flock(dirfd(left), LOCK_UN);
    }
    closedir(left);
    return status;
}

/* With the table's directory locked, so that nobody takes a new one for a dead one. */
static srload_status move_in(srl_spool *spool, DIR *table, srload_error **err)
{
    char start[32];
    snprintf(start, sizeof start, "%s%08" PRIx32 "-", sink_prefix, spool->terms);
    srl_path path =
        srl_path_of(spool->table_path, spool->terms != 0 ? start : sink_prefix, sink_template);
    if (mkdtemp(path.text) == NULL || !srl_own_directory_open(&spool->directory, path.text) ||
        flock(spool->directory.file, LOCK_EX | LOCK_NB) != 0) {
        return srl_spool_fail(path.text, err);
    }
    if ((spool->path = srl_strdup(path.text)) == NULL) {
        return srl_fail_nomem(err);
    }
    for (const struct dirent *entry; (errno = 0, entry = readdir(table)) != NULL;) {
        if (is_directory_of_a_sink(entry->d_name)) {
            SRL_TRY(adopt_if_dead(spool, entry->d_name, err));
        }
        spool->damaged_count += strstr(entry->d_name, ".rows.damaged") != NULL;
    }
    return errno == 0 ? SRLOAD_OK : srl_spool_fail(spool->table_path, err);
}

srload_status srl_spool_open(srl_spool *spool, const char *root, const char *table,
                             srload_error **err)
{
    char absolute[PATH_MAX]; /* The host may change its directory. */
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
    DIR *directory = make_directory(spool->table_path) ? opendir(spool->table_path) : NULL;
    if (directory == NULL) {
        return srl_spool_fail(spool->table_path, err);
    }
    srload_status status = srl_file_lock(dirfd(directory), NULL)
                               ? move_in(spool, directory, err)
                               : srl_spool_fail(spool->table_path, err);
    flock(dirfd(directory), LOCK_UN); /* A forked child's copy would keep the lock. */
    closedir(directory);
    return status;
}

void srl_spool_close(srl_spool *spool)
{
    if (spool->directory.is_open && spool->path != NULL) {
        rmdir(spool->path);
    }
    srl_own_directory_close(&spool->directory);
}

void srl_spool_free(srl_spool *spool)
{
    srl_spool_close(spool);
    srl_free(spool->path);
    srl_free(spool->table_path);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const srl_spool_name *)a)->text, ((const srl_spool_name *)b)->text);
}

static srload_status read_names(DIR *directory, const char *path, srl_spool_name **names,
                                size_t *count, srload_error **err)
{
    for (const struct dirent *entry; (errno = 0, entry = readdir(directory)) != NULL;) {
        if (has_suffix(entry->d_name, ".rows")) {
            srl_spool_name *name = srl_push(names, count, sizeof *name);
            if (name == NULL) {
                return srl_fail_nomem(err);
            }
            memcpy(name->text, entry->d_name, strlen(entry->d_name));
        }
    }
    return errno == 0 ? SRLOAD_OK : srl_spool_fail(path, err);
}

srload_status srl_spool_list(const srl_spool *spool, srl_spool_name **names, size_t *count,
                             srload_error **err)
{
    *names = NULL;
    *count = 0;
    DIR *directory = opendir(spool->path);
    if (directory == NULL) {
        return srl_spool_fail(spool->path, err);
    }
    srload_status status = read_names(directory, spool->path, names, count, err);
    closedir(directory);
    if (*count > 0) {
        qsort(*names, *count, sizeof **names, compare_names);
    }
    return status;
}

srload_status srl_spool_sync(const srl_spool *spool, const srl_spool_name *from, srload_error **err)
{
    srl_spool_name *names;
    size_t count;
    srload_status status = srl_spool_list(spool, &names, &count, err);
    for (size_t i = 0; i < count && status == SRLOAD_OK; i++) {
        srl_path path = srl_path_of(spool->path, names[i].text, "");
        if (compare_names(&names[i], from) >= 0 && !srl_file_sync(path.text) && errno != ENOENT) {
            status = srl_spool_fail(path.text, err);
        }
    }
    srl_free(names);

    static const char *const levels[] = {".", "..", "../..", "../../.."};
    for (size_t i = 0; i < SRL_COUNT(levels) && status == SRLOAD_OK; i++) {
        srl_path path = srl_path_of(spool->path, levels[i], "");
        if (!srl_file_sync(path.text) && errno != EACCES) {
            status = srl_spool_fail(path.text, err);
        }
    }
    return status;
}

typedef struct last_label {
    uint32_t checksum;
    char text[LAST_LABEL_BYTES];
} last_label;

/* It only spares a doubt, so a failure is no error. */
void srl_spool_write_last_label(const srl_spool *spool, const char *label)
{
    last_label stored = {0};
    snprintf(stored.text, sizeof stored.text, "%s", label);
    stored.checksum = srl_crc32c(0, (srl_span){stored.text, sizeof stored.text});
    int file = open(srl_path_of(spool->table_path, last_label_name, "").text,
                    O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    srl_file_close(file,
                   file >= 0 &&
                       srl_file_write(file, (srl_span){(char *)&stored, sizeof stored}, 0, false));
}

void srl_spool_read_last_label(const srl_spool *spool, char *label, size_t capacity)
{
    last_label stored = {0};
    int file = open(srl_path_of(spool->table_path, last_label_name, "").text, O_RDONLY | O_CLOEXEC);
    bool is_sound =
        srl_file_close(file, file >= 0 && srl_file_read(file, &stored, sizeof stored, 0)) &&
        stored.checksum == srl_crc32c(0, (srl_span){stored.text, sizeof stored.text}) &&
        strnlen(stored.text, sizeof stored.text) < capacity &&
        srl_text_is_made_of(stored.text, "_-");
    memccpy(label, is_sound ? stored.text : "", '\0', capacity);
}
