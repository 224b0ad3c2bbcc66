#include "load/known_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/notes.h"
#include "cli/signals.h"
#include "load/checksum.h"
#include "load/state_file.h"
#include "readers/detect.h"

/* A new file may get the inode of a deleted one, so the time of its birth counts too. */
static uint64_t identify(const char *path)
{
    struct statx status;
    if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &status) != 0 ||
        (status.stx_mask & STATX_BTIME) == 0) {
        return 0;
    }
    uint64_t parts[] = {status.stx_ino, (uint64_t)status.stx_btime.tv_sec,
                        status.stx_btime.tv_nsec};
    return checksum_add(CHECKSUM_START, (span){(const char *)parts, sizeof parts});
}

void known_files_list(const source_list *sources, state_setup *into)
{
    for (size_t i = 0; i < sources->count; i++) {
        const source *each = &sources->items[i];
        *state_add_file(into) =
            (known_file){absolute_path(each->path), source_size(each),
                         nanoseconds_of(each->status.st_mtim), identify(each->path)};
    }
}

typedef int file_order(const known_file *one, const known_file *other);

static int by_path(const known_file *one, const known_file *other)
{
    return strcmp(one->path, other->path);
}

static int by_identity(const known_file *one, const known_file *other)
{
    return (one->identity > other->identity) - (one->identity < other->identity);
}

/* Files that have no match yet, each as its number in `setup`. */
typedef struct unmatched {
    const state_setup *setup;
    size_t *numbers;
    size_t count;
    file_order *order;
} unmatched;

static unmatched list_all(const state_setup *setup)
{
    unmatched list = {setup, check_alloc(calloc(setup->file_count + 1, sizeof(size_t))), 0, NULL};
    for (; list.count < setup->file_count; list.count++) {
        list.numbers[list.count] = list.count;
    }
    return list;
}

static int compare_files(const void *one, const void *other, void *context)
{
    const unmatched *list = context;
    size_t a = *(const size_t *)one, b = *(const size_t *)other;
    int order = list->order(&list->setup->files[a], &list->setup->files[b]);
    return order != 0 ? order : (a > b) - (a < b);
}

/* A file that is still at its old path has been linked to, and not moved. */
static bool has_moved(const known_file *earlier)
{
    return earlier->identity != 0 && access(earlier->path, F_OK) != 0;
}

/* Pairs the files that are equal in `order`, and takes them off both lists. */
static void match_by(file_order *order, unmatched *now, unmatched *earlier, size_t *numbers)
{
    now->order = earlier->order = order;
    qsort_r(now->numbers, now->count, sizeof(size_t), compare_files, now);
    qsort_r(earlier->numbers, earlier->count, sizeof(size_t), compare_files, earlier);
    size_t now_count = now->count, earlier_count = earlier->count;
    now->count = earlier->count = 0;
    for (size_t i = 0, j = 0; i < now_count || j < earlier_count;) {
        int sign = i == now_count ? 1 : -1;
        if (i < now_count && j < earlier_count) {
            sign = order(&now->setup->files[now->numbers[i]],
                         &earlier->setup->files[earlier->numbers[j]]);
        }
        if (sign == 0) {
            numbers[now->numbers[i++]] = earlier->numbers[j++];
        } else if (sign < 0) {
            numbers[now->numbers[i]] = FILE_UNKNOWN;
            now->numbers[now->count++] = now->numbers[i++];
        } else {
            earlier->numbers[earlier->count++] = earlier->numbers[j++];
        }
    }
}

static void keep_moved(unmatched *list)
{
    size_t count = list->count;
    list->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (has_moved(&list->setup->files[list->numbers[i]])) {
            list->numbers[list->count++] = list->numbers[i];
        }
    }
}

void known_files_match(const state_setup *now, const state_setup *earlier, size_t *numbers)
{
    unmatched own = list_all(now), other = list_all(earlier);
    match_by(by_path, &own, &other, numbers);
    if (own.count > 0) {
        keep_moved(&other);
        match_by(by_identity, &own, &other, numbers);
    }
    free(own.numbers);
    free(other.numbers);
}

static bool is_interrupted(void)
{
    return signals_caught() > 0;
}

/* A reader that does not show its rows, as that of Parquet does not, gives no checksum. */
uint64_t known_files_checksum(const source *file, uint64_t row_count, const load_plan *plan,
                              srload_sink *sink)
{
    input *in = input_open(file, plan->rules.encoding, is_interrupted);
    if (in == NULL) {
        return 0;
    }
    mute_notes(true);
    reader *from = reader_open(in, sink, &plan->rules);
    uint64_t sum = CHECKSUM_START;
    for (; row_count > 0 && from->next(from) && from->row.size > 0; row_count--) {
        sum = checksum_add(checksum_add(sum, from->row), span_of("\n"));
    }
    from->close(from);
    input_close(in);
    mute_notes(false);
    return row_count == 0 ? sum : 0;
}

/* Whether the run stopped at a bad row of this file, and the rows before that are as they were. */
static bool is_only_mended(const state_progress *progress, size_t number, const source *file,
                           const load_plan *plan, srload_sink *sink)
{
    return progress->stop_checksum != 0 && row_file(progress->stop) == number &&
           !state_has_begun_rows(progress, (row_range){progress->stop, rows_of_file(number).end}) &&
           known_files_checksum(file, row_index(progress->stop), plan, sink) ==
               progress->stop_checksum;
}

static const char *or_none(const char *flags)
{
    return flags != NULL ? flags : "none";
}

static exit_code check_file(const state *earlier, const state_setup *now, size_t index,
                            size_t number, const load_plan *plan, srload_sink *sink)
{
    const state_progress *progress = &earlier->progress;
    const known_file *then = &earlier->setup.files[number], *found = &now->files[index];
    const source *file = &plan->sources.items[index];
    bool is_finished = state_has_finished(progress, number);
    bool has_changed = then->size != found->size || then->modified_ns != found->modified_ns;
    bool is_cut_otherwise = !is_finished && strcmp(or_none(earlier->setup.layout_flags),
                                                   or_none(now->layout_flags)) != 0;
    if (!(has_changed || is_cut_otherwise) || !state_has_begun(progress, number) ||
        is_only_mended(progress, number, file, plan, sink)) {
        return EXIT_OK;
    }
    if (has_changed && is_finished && plan->state_path != NULL) {
        return fail(EXIT_FILE,
                    "%s has changed since it was loaded; put it back as it was, leave it "
                    "out, or give its new rows a file of their own",
                    file->name);
    }
    if (has_changed) {
        return fail(EXIT_FILE,
                    "%s has changed since an unfinished run loaded %s; put it back as it "
                    "was, pass --restart to load %s again from the first row, or begin with that "
                    "file and pass --skip N",
                    file->name, is_finished ? "it" : "some of it",
                    plan->state_path != NULL ? "it" : "every file");
    }
    return fail(EXIT_USAGE,
                "an unfinished run has loaded some of %s, with other flags for where "
                "its rows begin and end (%s); give those again, or pass --restart",
                file->name, or_none(earlier->setup.layout_flags));
}

exit_code known_files_update(state *earlier, const state_setup *now, size_t *numbers,
                             const load_plan *plan, srload_sink *sink)
{
    for (size_t i = 0; i < now->file_count; i++) {
        if (numbers[i] == FILE_UNKNOWN) {
            numbers[i] = earlier->setup.file_count;
            state_add_file(&earlier->setup);
        } else {
            TRY(check_file(earlier, now, i, numbers[i], plan, sink));
        }
        known_file *known = &earlier->setup.files[numbers[i]];
        free(known->path);
        *known = now->files[i];
        known->path = check_alloc(strdup(known->path));
    }
    return earlier->setup.file_count <= FILE_COUNT_MAX
               ? EXIT_OK
               : fail(EXIT_USAGE, "a state holds at most 16 million files");
}
