#include "buffer/spool/cluster_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/crc32c.h"
#include "base/os/file.h"
#include "base/text/text.h"

enum {
    LAST_LABEL_BYTES = 136,
    CLUSTER_MAX_BYTES = 1 << 20,
};

static srl_path shared_path(const srl_spool *spool, const char *name, uint32_t owner)
{
    char checksum[16];
    snprintf(checksum, sizeof checksum, "-%08" PRIx32, owner);
    return srl_path_of(spool->table_path, name, checksum);
}

typedef struct last_label {
    uint32_t checksum;
    char text[LAST_LABEL_BYTES];
} last_label;

/* The label only helps a later sink to avoid a doubt, so a failure to write it is no error. */
void srl_spool_write_last_label(const srl_spool *spool, const char *label)
{
    last_label stored = {0};
    snprintf(stored.text, sizeof stored.text, "%s", label);
    stored.checksum = srl_crc32c(0, (srl_span){stored.text, sizeof stored.text});
    int file = open(shared_path(spool, "last-label", spool->cluster_checksum).text,
                    O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    srl_file_close(file,
                   file >= 0 &&
                       srl_file_write(file, (srl_span){(char *)&stored, sizeof stored}, 0, false));
}

void srl_spool_read_last_label(const srl_spool *spool, char *label, size_t capacity)
{
    last_label stored = {0};
    int file =
        open(shared_path(spool, "last-label", spool->cluster_checksum).text, O_RDONLY | O_CLOEXEC);
    bool is_valid =
        srl_file_close(file, file >= 0 && srl_file_read(file, &stored, sizeof stored, 0)) &&
        stored.checksum == srl_crc32c(0, (srl_span){stored.text, sizeof stored.text}) &&
        strnlen(stored.text, sizeof stored.text) < capacity &&
        srl_text_is_made_of(stored.text, "_-");
    memccpy(label, is_valid ? stored.text : "", '\0', capacity);
}

typedef struct checksum_line {
    char text[sizeof "1a2b3c4d\n"];
} checksum_line;

static checksum_line checksum_of(srl_span text)
{
    checksum_line line;
    snprintf(line.text, sizeof line.text, "%08" PRIx32 "\n", srl_crc32c(0, text));
    return line;
}

/* Other sinks may read the file at any time, so it is written under another name and renamed. */
static srload_status replace(const srl_spool *spool, const char *path, srl_span text,
                             bool is_durable, srload_error **err)
{
    SRL_TRY(srl_spool_check_place(spool, err));
    checksum_line line = checksum_of(text);
    srl_path temporary = srl_path_of(spool->path, SRL_SPOOL_TEMPORARY_CLUSTER_FILE, "");
    int file = open(temporary.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool is_written = file >= 0 && srl_file_write(file, srl_span_of(line.text), 0, false) &&
                      srl_file_write(file, text, strlen(line.text), false) &&
                      (!is_durable || fdatasync(file) == 0);
    return srl_file_close(file, is_written) && rename(temporary.text, path) == 0
               ? SRLOAD_OK
               : srl_spool_fail(path, err);
}

srload_status srl_spool_write_cluster(const srl_spool *spool, srl_span cluster, srload_error **err)
{
    /* The first description is synced along with the rows, so a later one must be durable too. */
    srl_path path = srl_path_of(spool->path, SRL_SPOOL_CLUSTER_FILE, "");
    return replace(spool, path.text, cluster, access(path.text, F_OK) == 0, err);
}

void srl_spool_write_last_cluster(const srl_spool *spool, srl_span cluster)
{
    replace(spool, shared_path(spool, "last-cluster", spool->addresses_checksum).text, cluster,
            false, NULL);
}

static srload_status read_checked(int file, const char *path, srl_buf *out, srload_error **err)
{
    checksum_line line = {0};
    const size_t start = sizeof line.text - 1;
    struct stat info;
    if (fstat(file, &info) != 0 || !srl_file_read(file, line.text, start, 0)) {
        return srl_spool_fail(path, err);
    }
    if ((size_t)info.st_size <= start || info.st_size > CLUSTER_MAX_BYTES) {
        return SRLOAD_OK;
    }
    size_t size = (size_t)info.st_size - start;
    char *text = srl_buf_room(out, size);
    if (text == NULL) {
        return srl_fail_nomem(err);
    }
    if (!srl_file_read(file, text, size, start)) {
        return srl_spool_fail(path, err);
    }
    if (strcmp(line.text, checksum_of((srl_span){text, size}).text) == 0) {
        srl_buf_end_at(out, text + size);
    }
    return SRLOAD_OK;
}

static srload_status read_if_there(const char *path, srl_buf *out, bool *is_there,
                                   srload_error **err)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    *is_there = file >= 0;
    if (file < 0) {
        return errno == ENOENT ? SRLOAD_OK : srl_spool_fail(path, err);
    }
    srload_status status = read_checked(file, path, out, err);
    close(file);
    return status;
}

srload_status srl_spool_read_cluster(const char *path, srl_buf *cluster, bool *is_recorded,
                                     srload_error **err)
{
    return read_if_there(srl_path_of(path, SRL_SPOOL_CLUSTER_FILE, "").text, cluster, is_recorded,
                         err);
}

void srl_spool_read_last_cluster(const srl_spool *spool, srl_buf *cluster)
{
    read_if_there(shared_path(spool, "last-cluster", spool->addresses_checksum).text, cluster,
                  &(bool){0}, NULL);
}
