#include "append/part.h"

#include "base/alloc.h"

static bool can_take(const srl_part *part, const srl_shape *shape, size_t size)
{
    return (part->run.count == 0 || part->run.shape == shape) &&
           size <= part->capacity - part->run.size;
}

static bool take_run(srl_part *part, const srl_run *rows)
{
    srl_run *run = &part->run;
    if (!can_take(part, rows->shape, rows->size)) {
        return false;
    }
    memcpy(part->bytes + run->size, rows->bytes, rows->size);
    memcpy(part->entries + run->count, rows->entries, rows->count * sizeof *rows->entries);
    run->shape = rows->shape;
    run->size += rows->size;
    run->count += rows->count;
    return true;
}

/* A row may be outside its pass's run only because it was too large for the staging area. */
static bool take_row(srl_part *part, const srl_row *row)
{
    srl_run *run = &part->run;
    srl_span row_end = row->shape->format.row_end;
    size_t size = row->bytes.size + row_end.size;
    if (!srl_row_suits_run(row) || !can_take(part, row->shape, size)) {
        return false;
    }
    memcpy(mempcpy(part->bytes + run->size, row->bytes.data, row->bytes.size), row_end.data,
           row_end.size);
    part->entries[run->count++] = srl_run_entry_of(size, row->traits);
    run->shape = row->shape;
    run->size += size;
    return true;
}

/* Returns whether the part has taken every row that is staged. */
static bool take_staged(srl_part *part, srl_workspace *workspace)
{
    const srl_staged *staged = &workspace->staged;
    if (srl_staged_has_news(staged)) {
        srl_workspace_invalidate(workspace);
        return false;
    }
    bool has_all =
        staged->dropped == NULL && (staged->run.count == 0 || take_run(part, &staged->run));
    for (size_t i = 0; has_all && i < staged->count - staged->run.count; i++) {
        has_all = take_row(part, &workspace->rows[i]);
    }
    return has_all;
}

void srl_part_fill(srl_part *part, srl_workspace *workspace, srl_stage *stage, void *input)
{
    srl_staged *staged = &workspace->staged;
    srl_staged before = *staged;
    part->version = workspace->version;
    bool goes_on = part->version != SRL_NO_VERSION;
    for (size_t next = part->first; goes_on && next < part->end; next += staged->count) {
        *staged = (srl_staged){.max_count = SRL_MIN(part->end - next, SRL_RUN_ROWS_MAX)};
        srload_status status = stage(workspace, input, next, &staged->problem);
        srl_error_replace(&staged->problem, NULL);
        goes_on = take_staged(part, workspace) && status == SRLOAD_OK && staged->count > 0;
    }
    *staged = before;
}
