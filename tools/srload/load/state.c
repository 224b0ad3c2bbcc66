#include "load/state.h"

#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

void state_set_text(char **slot, const char *text)
{
    char *copy = text != NULL && text[0] != '\0' ? check_alloc(strdup(text)) : NULL;
    free(*slot);
    *slot = copy;
}

known_file *state_add_file(state_setup *setup)
{
    size_t count = setup->file_count++;
    if ((count & (count - 1)) == 0) {
        setup->files = check_alloc(reallocarray(setup->files, 2 * count + 1, sizeof *setup->files));
    }
    return memset(&setup->files[count], 0, sizeof *setup->files);
}

void state_open_load(state_progress *progress, const char *label, const char *ticket, row_set rows)
{
    state_end_load(progress, label);
    progress->loads = check_alloc(
        reallocarray(progress->loads, progress->load_count + 1, sizeof *progress->loads));
    progress->loads[progress->load_count++] =
        (open_load){check_alloc(strdup(label)), check_alloc(strdup(ticket)), rows};
}

static void drop_load(state_progress *progress, open_load *load)
{
    free(load->label);
    free(load->ticket);
    row_set_clear(&load->rows);
    *load = progress->loads[--progress->load_count];
}

void state_end_load(state_progress *progress, const char *label)
{
    for (size_t i = 0; i < progress->load_count; i++) {
        if (strcmp(progress->loads[i].label, label) == 0) {
            drop_load(progress, &progress->loads[i]);
            return;
        }
    }
}

bool state_has_begun_rows(const state_progress *progress, row_range rows)
{
    bool has_begun =
        row_set_has_any(&progress->done, rows) || row_set_has_any(&progress->failed.rows, rows);
    for (size_t i = 0; i < progress->load_count; i++) {
        has_begun |= row_set_has_any(&progress->loads[i].rows, rows);
    }
    return has_begun;
}

bool state_has_progress(const state_progress *progress)
{
    return progress->loaded_count > 0 || progress->bad_count > 0 || progress->load_count > 0 ||
           progress->failed.rows.count > 0 || progress->rejects.part > 0;
}

bool state_tells_table(const state_progress *progress)
{
    return progress->table_stamp != NULL &&
           strcmp(progress->table_stamp, SRLOAD_NO_PARTITIONS) != 0;
}

void state_end_run(state_progress *progress)
{
    while (progress->load_count > 0) {
        drop_load(progress, &progress->loads[progress->load_count - 1]);
    }
    free(progress->loads);
    free(progress->letters_path);
    free(progress->letters_text);
    row_set_clear(&progress->failed.rows);
    *progress = (state_progress){.table_stamp = progress->table_stamp,
                                 .done = progress->done,
                                 .rejects_path = progress->rejects_path,
                                 .rejects = progress->rejects};
}

void state_clear_progress(state_progress *progress)
{
    state_end_run(progress);
    state_set_text(&progress->table_stamp, NULL);
    state_set_text(&progress->rejects_path, NULL);
    progress->rejects = (rejects_mark){0};
    row_set_clear(&progress->done);
}

void state_clear(state *self)
{
    state_clear_progress(&self->progress);
    for (size_t i = 0; i < self->setup.file_count; i++) {
        free(self->setup.files[i].path);
    }
    free(self->setup.files);
    free(self->setup.layout_flags);
    free(self->setup.value_flags);
    self->setup = (state_setup){0};
}
