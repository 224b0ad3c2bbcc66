#include "load/default_state.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli/message.h"
#include "load/checksum.h"
#include "load/known_files.h"

enum {
    DIGIT_COUNT = 16,
    NAME_BYTES = 2 * DIGIT_COUNT + 1,
    STAMP_TIMEOUT_MS = 30000
};

static char *make_path(const char *folder, const state_setup *now, const invocation *call)
{
    uint64_t sum = now->address;
    for (size_t i = 0; i < call->operand_count; i++) {
        char *operand = absolute_path(call->operands[i]);
        sum = checksum_add_item(sum, operand);
        free(operand);
    }
    char *path = NULL;
    int size = asprintf(&path, "%s%016" PRIx64 "-%016" PRIx64, folder, now->table, sum);
    return check_alloc(size >= 0 ? path : NULL);
}

static exit_code read_own(journal *kept, bool restarts)
{
    const char *problem = state_file_read(&kept->file, &kept->state);
    if (problem != NULL && restarts) {
        state_clear(&kept->state);
        problem = state_file_empty(&kept->file) ? NULL : problem;
    }
    return problem == NULL ? EXIT_OK
                           : fail(EXIT_FILE,
                                  "%s, the state of an unfinished run, %s; --restart "
                                  "would load every row again",
                                  kept->file.path, problem);
}

exit_code default_state_open(journal *kept, const state_setup *now, const invocation *call,
                             bool restarts)
{
    char *folder = state_file_make_folder();
    char *path = folder != NULL ? make_path(folder, now, call) : NULL;
    exit_code code = EXIT_OK;
    if (path != NULL && state_file_open(&kept->file, path, true)) {
        code = read_own(kept, restarts);
    } else if (errno == EWOULDBLOCK) {
        code = fail(EXIT_FILE, "another run is loading the same files into this table");
    } else {
        const char *reason = strerror(errno);
        if (path != NULL && access(path, F_OK) == 0 && !restarts) {
            code = fail(EXIT_FILE, "cannot write %s, the state of an unfinished run: %s", path,
                        reason);
        } else {
            print_message("warning: no state can be kept under $XDG_STATE_HOME or ~/.local/state: "
                          "%s; to be able to go on after a kill, pass --state FILE",
                          reason);
        }
    }
    free(path);
    free(folder);
    return code;
}

static size_t count_remaining_files(const state_setup *setup)
{
    size_t count = 0;
    for (size_t i = 0; i < setup->file_count; i++) {
        count += access(setup->files[i].path, F_OK) == 0;
    }
    return count;
}

/*
 * A run has a claim on files that it has yet to finish. It also has one if these are all that
 * remain of its files, as when a pattern no longer matches the bad one.
 */
static bool has_claim(const state *other, const state_setup *now)
{
    size_t *numbers = check_alloc(calloc(now->file_count + 1, sizeof *numbers));
    known_files_match(now, &other->setup, numbers);
    size_t shared_count = 0;
    bool is_unfinished = false;
    for (size_t i = 0; i < now->file_count; i++) {
        shared_count += numbers[i] != FILE_UNKNOWN;
        is_unfinished |=
            numbers[i] != FILE_UNKNOWN && !state_has_finished(&other->progress, numbers[i]);
    }
    free(numbers);
    return state_has_progress(&other->progress) &&
           (is_unfinished ||
            (shared_count > 0 && shared_count >= count_remaining_files(&other->setup)));
}

/* At another address, only the table's stamp can show that it is the same table. */
static exit_code compare_tables(const state *other, const state_setup *now, srload_sink *sink,
                                bool *is_same)
{
    *is_same = other->setup.address == now->address;
    if (*is_same || !state_tells_table(&other->progress)) {
        return EXIT_OK;
    }
    char *stamp;
    srload_error *error = NULL;
    srload_status status = srload_sink_stamp_table(sink, other->progress.table_stamp,
                                                   STAMP_TIMEOUT_MS, &stamp, &error);
    *is_same = status == SRLOAD_OK && stamp[0] != '\0';
    srload_text_free(stamp);
    if (status == SRLOAD_ERR_USAGE) {
        srload_error_free(error);
        return EXIT_OK;
    }
    return report_status(status, &error);
}

static exit_code take_over(journal *kept, state_file *file, state *other, bool may_drop)
{
    bool has_own = state_has_progress(&kept->state.progress);
    if (has_own && !may_drop) {
        return fail(EXIT_USAGE, "two unfinished runs have each loaded some of these files; run "
                                "their own commands again, or pass --restart");
    }
    if (has_own ? !state_file_remove(file) : !state_file_replace(&kept->file, file)) {
        return fail(EXIT_FILE, "cannot move %s: %s", file->path, strerror(errno));
    }
    if (!has_own) {
        state_clear(&kept->state);
        kept->state = *other;
        *other = (state){0};
    }
    return EXIT_OK;
}

/* A state that is locked belongs to a living run, as this run's own does. */
static exit_code consider(journal *kept, const char *path, const state_setup *now, bool may_drop,
                          srload_sink *sink)
{
    state_file file = {0};
    state other = {0};
    bool is_same = false;
    exit_code code = EXIT_OK;
    if (state_file_open(&file, path, false) && state_file_read(&file, &other) == NULL &&
        has_claim(&other, now)) {
        code = compare_tables(&other, now, sink, &is_same);
    }
    if (is_same) {
        code = take_over(kept, &file, &other, may_drop);
    }
    state_file_close(&file);
    state_clear(&other);
    return code;
}

exit_code default_state_adopt(journal *kept, const state_setup *now, bool may_drop,
                              srload_sink *sink)
{
    char *path = check_alloc(strdup(kept->file.path));
    char *name = strrchr(path, '/') + 1;
    char prefix[DIGIT_COUNT + 1];
    sprintf(prefix, "%016" PRIx64, now->table);
    bool has_usual_name = strlen(name) == NAME_BYTES;
    name[0] = '\0';
    DIR *folder = has_usual_name ? opendir(path) : NULL;
    if (folder != NULL) {
        /* Runs look in turn, so that none takes a state that another is reading for a living one.
         */
        flock(dirfd(folder), LOCK_EX);
    }
    exit_code code = EXIT_OK;
    for (struct dirent *each;
         folder != NULL && code == EXIT_OK && (each = readdir(folder)) != NULL;) {
        if (strlen(each->d_name) == NAME_BYTES && strncmp(each->d_name, prefix, DIGIT_COUNT) == 0) {
            memcpy(name, each->d_name, NAME_BYTES + 1);
            code = consider(kept, path, now, may_drop, sink);
        }
    }
    if (folder != NULL) {
        closedir(folder);
    }
    free(path);
    return code;
}
