#include "append/parallel.h"

#include "append/part.h"
#include "base/alloc.h"
#include "base/os/cpus.h"
#include "base/os/fork.h"
#include "base/os/thread.h"

enum {
    DEFAULT_THREADS_MAX = 8,  /* The caller's thread cannot add the rows of many more. */
    SAMPLE_BYTES = 16 << 10,  /* The caller encodes so much before it thinks of helpers. */
    THREAD_BYTES = 192 << 10, /* A thread must have about this much to encode, to pay its way. */

    /* A part is cut to fill half of its bytes, since rows differ in size. */
    PART_BYTES = 192 << 10,
    PART_ROWS_MAX = 4096,
    PARTS_PER_THREAD = 3,
    PARTS_MAX = 24,

    /* A row that needs a larger buffer is left to the caller, or each helper might hold one. */
    HELPER_BUFFER_MAX_BYTES = 128 << 10,
};

/* The memory of a part. */
typedef struct part_room {
    srl_run_entry entries[PART_ROWS_MAX];
    char bytes[PART_BYTES];
} part_room;

typedef struct srl_team {
    const srl_parallel *call;
    part_room *rooms;
    size_t part_count;

    /* Only the caller's thread uses these. */
    pthread_t helpers[SRL_ENCODE_THREADS_MAX];
    size_t helper_count;
    srl_part *current; /* It has the rows whose turn it is. */

    /* This lock guards the rest. No other lock is taken while it is held. */
    pthread_mutex_t lock;
    pthread_cond_t has_ready_part, has_free_part;
    bool is_ending;
    size_t next_row;  /* No part has this row yet. */
    size_t row_bytes; /* The size of recent rows. */

    /* The parts from `oldest` to `next` are in use, each at its number modulo part_count. */
    size_t oldest, next;
    srl_part parts[PARTS_MAX];
    bool is_ready[PARTS_MAX];
} srl_team;

/* ---- The helpers of the process, which srl_process_lock guards ------------------------------ */

static size_t running_count;
static size_t default_thread_max;
static unsigned counted_generation;

/* Returns how many of the wanted helpers may start. */
static size_t reserve_helpers(size_t wanted, size_t thread_max)
{
    pthread_mutex_lock(&srl_process_lock);
    if (counted_generation != srl_fork_generation) {
        counted_generation = srl_fork_generation;
        running_count = default_thread_max = 0;
    }
    if (thread_max == 0 && default_thread_max == 0) {
        size_t cpu_count = srl_cpu_count();
        default_thread_max = SRL_MIN(cpu_count, DEFAULT_THREADS_MAX);
    }
    size_t helper_max = (thread_max != 0 ? thread_max : default_thread_max) - 1;
    size_t count = helper_max > running_count ? SRL_MIN(wanted, helper_max - running_count) : 0;
    running_count += count;
    pthread_mutex_unlock(&srl_process_lock);
    return count;
}

static void release_helpers(size_t count)
{
    pthread_mutex_lock(&srl_process_lock);
    running_count -= count;
    pthread_mutex_unlock(&srl_process_lock);
}

/* ---- The parts, with the team's lock -------------------------------------------------------- */

static bool has_rows_left(const srl_team *team)
{
    return !team->is_ending && team->next_row < team->call->rows->count;
}

static bool can_cut_part(const srl_team *team)
{
    return has_rows_left(team) && team->next - team->oldest < team->part_count;
}

/* The last parts are smaller, so that the threads finish together. */
static srl_part *cut_part(srl_team *team)
{
    size_t left = team->call->rows->count - team->next_row;
    size_t full = SRL_MIN(PART_BYTES / 2 / team->row_bytes + 1, PART_ROWS_MAX);
    size_t count = SRL_MIN(full, SRL_MAX(left / 4, full / 4 + 1));
    size_t index = team->next++ % team->part_count;
    part_room *room = &team->rooms[index];
    team->is_ready[index] = false;
    team->parts[index] = (srl_part){.first = team->next_row,
                                    .end = team->next_row + SRL_MIN(count, left),
                                    .run = {.bytes = room->bytes, .entries = room->entries},
                                    .bytes = room->bytes,
                                    .capacity = sizeof room->bytes,
                                    .entries = room->entries};
    team->next_row = team->parts[index].end;
    return &team->parts[index];
}

static void mark_ready(srl_team *team, const srl_part *part)
{
    team->is_ready[part - team->parts] = true;
    if (part->run.count > 0) {
        team->row_bytes = part->run.size / part->run.count;
    }
}

/* ---- A helper ------------------------------------------------------------------------------- */

/* It borrows a workspace for each part, so that a call which waits for room can recall them all. */
static void fill_part(const srl_parallel *call, srl_part *part, void *input)
{
    srl_monitor *monitor = call->workspaces->monitor;
    srl_workspace_slot *slot = srl_workspace_pool_take(call->workspaces);
    if (slot == NULL) {
        return;
    }
    srl_monitor_lock_with_backoff(monitor);
    if (!srl_workspace_is_in_sync(slot->workspace, call->shapes)) {
        srl_workspace_slot_mark_unmeasured(slot);
        srl_workspace_sync(slot->workspace, call->shapes, NULL);
    }
    srl_monitor_unlock(monitor);

    srl_part_fill(part, slot->workspace, call->rows->stage, input);

    srl_monitor_lock_with_backoff(monitor);
    srl_workspace_pool_give_back(call->workspaces, slot);
    srl_monitor_unlock(monitor);
}

static void fill_parts(srl_team *team, void *input)
{
    pthread_mutex_lock(&team->lock);
    while (has_rows_left(team)) {
        if (!can_cut_part(team)) {
            pthread_cond_wait(&team->has_free_part, &team->lock);
            continue;
        }
        srl_part *part = cut_part(team);
        pthread_mutex_unlock(&team->lock);
        fill_part(team->call, part, input);
        pthread_mutex_lock(&team->lock);
        mark_ready(team, part);
        pthread_cond_signal(&team->has_ready_part);
    }
    pthread_mutex_unlock(&team->lock);
}

/* A helper that lacks memory does nothing, which leaves its share to the caller. */
static void *run_helper(void *argument)
{
    static const size_t allocation_max_bytes = HELPER_BUFFER_MAX_BYTES;
    srl_team *team = argument;
    const srl_many_rows *rows = team->call->rows;
    if (!srl_alloc_limit_thread(&allocation_max_bytes)) {
        return NULL;
    }
    if (rows->copy_input == NULL) {
        fill_parts(team, rows->input);
        return NULL;
    }
    void *copy = rows->copy_input(rows->input);
    if (copy != NULL) {
        fill_parts(team, copy);
        rows->free_copy(copy);
    }
    return NULL;
}

/* ---- The caller's thread -------------------------------------------------------------------- */

static srl_team *new_team(const srl_parallel *call, size_t thread_count)
{
    size_t part_count = SRL_MIN(thread_count * PARTS_PER_THREAD, PARTS_MAX);
    srl_team *team = srl_alloc(1, sizeof *team);
    if (team == NULL || (team->rooms = srl_realloc(NULL, part_count * sizeof(part_room))) == NULL) {
        srl_free(team);
        return NULL;
    }
    team->call = call;
    team->part_count = part_count;
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->has_ready_part, NULL);
    pthread_cond_init(&team->has_free_part, NULL);
    return team;
}

/* Without memory or threads, the call simply goes on alone. */
static void start_team(srl_parallel *call, size_t first)
{
    size_t row_bytes = call->sampled_bytes / call->sampled_count;
    size_t thread_count = (call->rows->count - first) / (THREAD_BYTES / row_bytes + 1);
    if (thread_count < 2 || row_bytes > HELPER_BUFFER_MAX_BYTES / 2) {
        return;
    }
    size_t reserved = reserve_helpers(thread_count - 1, call->thread_max);
    srl_team *team = call->team = reserved > 0 ? new_team(call, reserved + 1) : NULL;
    if (team != NULL) {
        team->next_row = first;
        team->row_bytes = row_bytes;
        while (team->helper_count < reserved &&
               srl_thread_start(&team->helpers[team->helper_count], run_helper, team) == 0) {
            team->helper_count++;
        }
        reserved -= team->helper_count;
    }
    release_helpers(reserved);
}

void srl_parallel_end(srl_parallel *call)
{
    srl_team *team = call->team;
    if (team == NULL) {
        return;
    }
    pthread_mutex_lock(&team->lock);
    team->is_ending = true;
    pthread_cond_broadcast(&team->has_free_part);
    pthread_mutex_unlock(&team->lock);
    for (size_t i = 0; i < team->helper_count; i++) {
        pthread_join(team->helpers[i], NULL);
    }
    release_helpers(team->helper_count);
    pthread_cond_destroy(&team->has_free_part);
    pthread_cond_destroy(&team->has_ready_part);
    pthread_mutex_destroy(&team->lock);
    srl_free(team->rooms);
    srl_free(team);
}

/*
 * Frees the current part, and makes the next one current. While a helper is busy with that, the
 * caller fills later ones. If no helper has begun it, it comes with no rows encoded.
 */
static void take_next_part(srl_team *team, srl_workspace *workspace)
{
    const srl_many_rows *rows = team->call->rows;
    pthread_mutex_lock(&team->lock);
    if (team->current != NULL) {
        team->oldest++;
        pthread_cond_signal(&team->has_free_part);
    }
    if (team->oldest == team->next) {
        mark_ready(team, cut_part(team));
    }
    size_t index = team->oldest % team->part_count;
    while (!team->is_ready[index]) {
        if (!can_cut_part(team)) {
            pthread_cond_wait(&team->has_ready_part, &team->lock);
            continue;
        }
        srl_part *later = cut_part(team);
        pthread_mutex_unlock(&team->lock);
        srl_part_fill(later, workspace, rows->stage, rows->input);
        pthread_mutex_lock(&team->lock);
        mark_ready(team, later);
    }
    pthread_mutex_unlock(&team->lock);
    team->current = &team->parts[index];
}

/* A part's run is offered once. If the appender comes back for those rows, it was outdated. */
static srload_status stage_from_team(srl_team *team, srl_workspace *workspace, size_t first,
                                     srload_error **err)
{
    const srl_many_rows *rows = team->call->rows;
    srl_staged *staged = &workspace->staged;
    if (team->current == NULL || first == team->current->end) {
        take_next_part(team, workspace);
        const srl_part *part = team->current;
        if (part->run.count > 0 && part->version == workspace->version) {
            staged->run = part->run;
            staged->count = staged->keyless_count = part->run.count;
            staged->has_more = first + staged->count < rows->count;
            return SRLOAD_OK;
        }
    }
    staged->max_count = SRL_MIN(staged->max_count, team->current->end - first);
    return rows->stage(workspace, rows->input, first, err);
}

srload_status srl_stage_in_parallel(srl_workspace *workspace, void *input, size_t first,
                                    srload_error **err)
{
    srl_parallel *call = input;
    if (call->sampled_bytes >= SAMPLE_BYTES) {
        start_team(call, first);
        call->sampled_bytes = call->sampled_count = 0;
    }
    if (call->team != NULL) {
        return stage_from_team(call->team, workspace, first, err);
    }
    SRL_TRY(call->rows->stage(workspace, call->rows->input, first, err));
    const srl_staged *staged = &workspace->staged;
    if (staged->count > 0 && staged->dropped == NULL && call->thread_max != 1) {
        bool has_run = staged->run.count > 0;
        call->sampled_count += has_run ? staged->run.count : 1;
        call->sampled_bytes += has_run ? staged->run.size : workspace->rows[0].bytes.size;
    }
    return SRLOAD_OK;
}
