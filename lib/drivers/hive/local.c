/* The file operations for a table in a directory of this machine. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/file.h"
#include "base/text/text.h"
#include "drivers/hive/filesystem.h"
#include "drivers/hive/path.h"

/*
 * A full disk or a missing right is retried, since someone can mend it. Others are retried briefly.
 */
static bool stop_at_errno(const char *action, const char *path, srl_verdict *verdict)
{
    int number = errno;
    bool is_full = number == ENOSPC || number == EDQUOT;
    bool is_denied = number == EACCES || number == EPERM || number == EROFS;
    const char *cause = is_full ? "disk_full" : is_denied ? "access_denied" : "io";
    verdict->is_unlisted = !is_full && !is_denied;
    return srl_verdict_stop(
        verdict, SRL_VERDICT_RETRY,
        srl_error_new(cause, "cannot %s %s: %s", action, path, srl_describe_errno(number).text));
}

static srl_hive_entry entry_of(const struct stat *status)
{
    return (srl_hive_entry){S_ISDIR(status->st_mode) ? SRL_HIVE_DIRECTORY : SRL_HIVE_FILE,
                            status->st_size, (int64_t)status->st_mtime * 1000};
}

static bool get_status(srl_connection *connection, const char *path, srl_hive_entry *entry,
                       srl_verdict *verdict)
{
    (void)connection;
    struct stat status;
    if (stat(path, &status) != 0) {
        *entry = (srl_hive_entry){.kind = SRL_HIVE_ABSENT};
        return errno == ENOENT || errno == ENOTDIR || stop_at_errno("look at", path, verdict);
    }
    *entry = entry_of(&status);
    return true;
}

static bool make_one_directory(const char *path)
{
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

/* An existing directory is synced too, since the sink that made it may have died before that. */
static bool make_directory(srl_connection *connection, const char *base, const char *path,
                           srl_verdict *verdict)
{
    bool is_root = strcmp(path, base) == 0;
    srl_hive_path parent = srl_hive_parent(path);
    if (!is_root && !make_directory(connection, base, parent.text, verdict)) {
        return false;
    }
    return ((is_root || (make_one_directory(path) && srl_file_sync(parent.text))) &&
            srl_file_sync(path)) ||
           stop_at_errno("make", path, verdict);
}

static bool copy_to(srl_connection *connection, int file, srl_source *bytes, char *block)
{
    for (uint64_t offset = 0; !srl_http_is_interrupted(srl_web_http(connection));) {
        size_t size = bytes->read(bytes, block, SRL_HIVE_BLOCK_BYTES);
        if (size == 0) {
            return fdatasync(file) == 0;
        }
        if (!srl_file_write(file, (srl_span){block, size}, offset, false)) {
            return false;
        }
        offset += size;
    }
    errno = ECANCELED;
    return false;
}

static bool write_file(srl_connection *connection, const char *path, srl_source *bytes,
                       srl_verdict *verdict)
{
    char *block = srl_realloc(NULL, SRL_HIVE_BLOCK_BYTES);
    if (block == NULL) {
        return srl_verdict_stop(verdict, SRL_VERDICT_RETRY, srl_error_nomem());
    }
    int file = make_one_directory(srl_hive_parent(path).text)
                   ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                   : -1;
    bool is_written = srl_file_close(file, file >= 0 && copy_to(connection, file, bytes, block));
    if (!is_written && errno == ECANCELED) {
        srl_verdict_stop(verdict, SRL_VERDICT_RETRY,
                         srl_error_new("interrupted", "a file was not yet written"));
    } else if (!is_written) {
        stop_at_errno("write", path, verdict);
    }
    srl_free(block);
    return is_written;
}

/*
 * NFS lacks RENAME_NOREPLACE, so a hard link is made there, which replaces nothing either. The old
 * name then goes with the staging directory.
 */
static bool rename_file(srl_connection *unused, const char *from, const char *to,
                        srl_verdict *verdict)
{
    (void)unused;
    bool is_there = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 ||
                    ((errno == EINVAL || errno == ENOSYS) && link(from, to) == 0);
    return (is_there && srl_file_sync(srl_hive_parent(to).text)) ||
           stop_at_errno("rename a file to", to, verdict);
}

static DIR *open_directory(const char *path)
{
    int file = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *directory = file >= 0 ? fdopendir(file) : NULL;
    if (directory == NULL) {
        srl_file_close(file, false);
    }
    return directory;
}

static bool remove_staging(srl_connection *connection, const char *path, srl_verdict *verdict)
{
    (void)connection;
    DIR *staging = open_directory(path);
    if (staging != NULL) {
        for (const struct dirent *entry; (entry = readdir(staging)) != NULL;) {
            unlinkat(dirfd(staging), entry->d_name, 0); /* If this fails, so does the rmdir. */
        }
        closedir(staging);
    }
    return (staging != NULL && rmdir(path) == 0) || errno == ENOENT ||
           stop_at_errno("remove", path, verdict);
}

static bool list(srl_connection *connection, const char *path, srl_hive_visitor *visitor,
                 srl_verdict *verdict)
{
    (void)connection;
    DIR *directory = opendir(path);
    if (directory == NULL) {
        return stop_at_errno("list", path, verdict);
    }
    bool can_continue = true;
    size_t count = 0;
    for (const struct dirent *item; can_continue && (item = readdir(directory)) != NULL;) {
        struct stat status;
        if ((count++ < SRL_HIVE_LISTED_MAX ||
             srl_text_starts_nocase(item->d_name, SRL_HIVE_STAGING_PREFIX)) &&
            fstatat(dirfd(directory), item->d_name, &status, 0) == 0) {
            srl_hive_entry entry = entry_of(&status);
            can_continue = visitor->visit(visitor, item->d_name, &entry);
        }
    }
    closedir(directory);
    return can_continue;
}

static bool read_file(srl_connection *connection, const char *path, int64_t offset, size_t size,
                      srl_buf *out, srl_verdict *verdict)
{
    (void)connection;
    char *room = srl_buf_room(out, size);
    if (room == NULL) {
        return srl_verdict_stop(verdict, SRL_VERDICT_RETRY, srl_error_nomem());
    }
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t count = file >= 0 ? pread(file, room, size, offset) : -1;
    srl_buf_end_at(out, room + SRL_MAX(count, 0));
    return srl_file_close(file, count >= 0) || stop_at_errno("read", path, verdict);
}

const srl_hive_filesystem srl_hive_local = {get_status,     make_directory, write_file, rename_file,
                                            remove_staging, list,           read_file};
