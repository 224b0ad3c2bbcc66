#include "load/known_files.h"

#include <stdlib.h>

#include "cli/message.h"
#include "cli/notes.h"
#include "cli/signals.h"
#include "load/checksum.h"
#include "load/state_file.h"
#include "readers/detect.h"

void known_files_list(const source_list *sources, state_setup *into)
{
    for (size_t i = 0; i < sources->count; i++) {
        const source *each = &sources->items[i];
        *state_add_file(into) = (known_file){absolute_path(each->path), source_size(each),
                                             nanoseconds_of(each->status.st_mtim)};
    }
}

static int compare_paths(const void *one, const void *other, void *files)
{
    size_t a = *(const size_t *)one, b = *(const size_t *)other;
    int order = strcmp(((const known_file *)files)[a].path, ((const known_file *)files)[b].path);
    return order != 0 ? order : (a > b) - (a < b);
}

static size_t *order_by_path(const state_setup *setup)
{
    size_t *order = check_alloc(calloc(setup->file_count + 1, sizeof *order));
    for (size_t i = 0; i < setup->file_count; i++) {
        order[i] = i;
    }
    qsort_r(order, setup->file_count, sizeof *order, compare_paths, setup->files);
    return order;
}

void known_files_match(const state_setup *now, const state_setup *earlier, size_t *numbers)
{
    size_t *own = order_by_path(now), *other = order_by_path(earlier);
    for (size_t i = 0, j = 0; i < now->file_count;) {
        int order = j < earlier->file_count
                        ? strcmp(now->files[own[i]].path, earlier->files[other[j]].path)
                        : -1;
        if (order <= 0) {
            numbers[own[i++]] = order == 0 ? other[j] : FILE_UNKNOWN;
        }
        j += order >= 0;
    }
    free(own);
    free(other);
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
            state_set_text(&state_add_file(&earlier->setup)->path, now->files[i].path);
        } else {
            TRY(check_file(earlier, now, i, numbers[i], plan, sink));
        }
        earlier->setup.files[numbers[i]].size = now->files[i].size;
        earlier->setup.files[numbers[i]].modified_ns = now->files[i].modified_ns;
    }
    return earlier->setup.file_count <= FILE_COUNT_MAX
               ? EXIT_OK
               : fail(EXIT_USAGE, "a state holds at most 16 million files");
}
