#include "spool_scene.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t start_host(void (*work)(void))
{
    int done[2];
    scratch_path(""); /* Or the child would make one of its own. */
    ck_assert_int_eq(pipe(done), 0);
    pid_t host = fork();
    ck_assert_int_ge(host, 0);
    if (host == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        work();
        ck_assert_int_eq(write(done[1], "", 1), 1);
        for (;;) {
            pause();
        }
    }
    char byte;
    close(done[1]);
    ck_assert_msg(read(done[0], &byte, 1) == 1, "the host failed");
    close(done[0]);
    return host;
}

void kill_host(pid_t host)
{
    int status = 0;
    ck_assert_int_eq(kill(host, SIGKILL), 0);
    ck_assert_int_eq(waitpid(host, &status, 0), host);
    ck_assert_msg(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL,
                  "the host had ended by itself: %#x", status);
}

void leave_keys(int first, int count)
{
    srload_sink *sink = open_sink("events", SPOOL, NO_SERVER, NO_TIMER);
    append_keys(sink, first, count);
    srload_sink_free(sink);
}

srload_status append_bad_key(srload_sink *sink, int k)
{
    return append_raw(sink, text_of("{\"k\":%d,\"v\":\"longer than sixteen bytes\"}", k));
}

void assert_adopted(const char *table, int count)
{
    srload_sink *sink = open_sink(table, SPOOL);
    ck_assert_uint_eq(counter(sink, "rows_appended"), count);
    assert_ok(flush(sink));
    assert_outcomes(sink, count, 0, 0);
    ck_assert_uint_eq(counter(sink, "bytes_spooled"), 0);
    finish(sink);
}

int count_in_spool(const char *pattern)
{
    glob_t found = {0};
    glob(scratch_path(text_of("spool/%s", pattern)), 0, NULL, &found);
    int count = (int)found.gl_pathc;
    globfree(&found);
    return count;
}

const char *path_in_spool(const char *pattern, int index)
{
    glob_t found = {0};
    glob(scratch_path(text_of("spool/%s", pattern)), 0, NULL, &found);
    ck_assert_msg((size_t)index < found.gl_pathc, "%s has no match %d", pattern, index);
    const char *path = text_of("%s", found.gl_pathv[index]);
    globfree(&found);
    return path;
}

void read_image(const char *path, file_image *image)
{
    FILE *file = fopen(path, "re");
    ck_assert_msg(file != NULL, "cannot read %s", path);
    image->size = fread(image->bytes, 1, sizeof image->bytes, file);
    ck_assert(feof(file));
    fclose(file);
}

void write_image(const char *path, const file_image *image)
{
    FILE *file = fopen(path, "we");
    ck_assert_msg(file != NULL, "cannot write %s", path);
    ck_assert_uint_eq(fwrite(image->bytes, 1, image->size, file), image->size);
    ck_assert_int_eq(fclose(file), 0);
}

size_t offset_in_image(const file_image *image, const char *text)
{
    const unsigned char *found = memmem(image->bytes, image->size, text, strlen(text));
    ck_assert_msg(found != NULL, "%s is not in the file", text);
    return (size_t)(found - image->bytes);
}

uint64_t image_number(const file_image *image, size_t offset, int size)
{
    uint64_t number = 0;
    while (size-- > 0) {
        number = number << 8 | image->bytes[offset + size];
    }
    return number;
}

void set_image_number(file_image *image, size_t offset, int size, uint64_t number)
{
    for (int i = 0; i < size; i++) {
        image->bytes[offset + i] = (unsigned char)(number >> 8 * i);
    }
}

uint32_t image_checksum(const file_image *image, size_t offset, size_t size, uint32_t salt)
{
    uint32_t crc = ~salt;
    for (size_t i = 0; i < size; i++) {
        crc ^= image->bytes[offset + i];
        for (int bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (crc & 1) * 0x82F63B78;
        }
    }
    return ~crc;
}

uint64_t stored_phase(void)
{
    file_image image;
    read_image(path_in_spool(ROW_FILES, 0), &image);
    return image_number(&image, 516, 4);
}

const char *stored_label(void)
{
    file_image image;
    read_image(path_in_spool(ROW_FILES, 0), &image);
    return text_of("%s", (const char *)image.bytes + 568);
}
