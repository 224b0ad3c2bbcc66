#include "report/notes.h"

#include <inttypes.h>

#include "base/alloc.h"

static bool is_failure(const srl_note *note)
{
    return note->kind == SRLOAD_EVENT_FAILED || note->kind == SRLOAD_EVENT_IN_DOUBT;
}

static srl_note_queue queue_of(const srl_note *note)
{
    if (is_failure(note)) {
        return note->rows.first != NULL || note->file != NULL ? SRL_QUEUE_HELD : SRL_QUEUE_FAILURES;
    }
    return note->kind == SRLOAD_EVENT_WARNING ? SRL_QUEUE_WARNINGS : SRL_QUEUE_ROUTINE;
}

static void merge_tally(srl_tally *tally, const srl_tally *more)
{
    for (int i = 0; i < 2; i++) {
        if (more->first[i] != NULL &&
            (tally->first[i] == NULL || more->serial[i] < tally->serial[i])) {
            srl_error_replace(&tally->first[i], srl_error_copy(more->first[i]));
            tally->serial[i] = more->serial[i];
        }
        tally->rows[i] += more->rows[i];
    }
    tally->limit = srl_mark_limit_earlier(tally->limit, more->limit);
}

static void clear_tally(srl_tally *tally)
{
    srload_error_free(tally->first[0]);
    srload_error_free(tally->first[1]);
    *tally = (srl_tally){0};
}

static void tally_note(srl_tally *tally, const srl_note *note)
{
    bool is_doubt = note->kind == SRLOAD_EVENT_IN_DOUBT;
    srl_tally one = {.limit = note->limit};
    one.rows[is_doubt] = note->row_count;
    one.first[is_doubt] = note->detail;
    one.serial[is_doubt] = note->serial;
    merge_tally(tally, &one);
}

static void show(srl_notes *notes, srl_note *note)
{
    if (is_failure(note) && !note->is_shown) {
        tally_note(&notes->shown, note);
        note->is_shown = true;
        notes->unshown_count--;
    }
}

static void unpin(srl_note *note)
{
    srl_spool_release(note->file);
    note->file = NULL;
}

void srl_notes_release(srl_notes *notes, srl_note *note)
{
    srl_rows_release(&note->rows, notes->memory);
    srl_shape_release(note->shape);
    unpin(note);
    srload_error_free(note->detail);
    srl_free(note);
}

static void count_dropped(srl_notes *notes, const srl_note *note)
{
    if (is_failure(note) && !note->is_shown) {
        tally_note(&notes->dropped_unshown, note);
    }
    notes->events_dropped++;
}

static srl_note *pop(srl_notes *notes, srl_note_queue queue)
{
    srl_note *note = notes->queues[queue].first;
    notes->queues[queue].first = note->next;
    notes->queues[queue].count--;
    notes->held_bytes -= note->rows.charged;
    return note;
}

static void push(srl_notes *notes, srl_note *note)
{
    srl_note_queue queue = queue_of(note);
    srl_note **last = &notes->queues[queue].last;
    bool is_newest = notes->queues[queue].count > 0 && (*last)->serial < note->serial;
    srl_note **link = is_newest ? &(*last)->next : &notes->queues[queue].first;
    while (*link != NULL && (*link)->serial < note->serial) {
        link = &(*link)->next;
    }
    note->next = *link;
    *link = note;
    *last = note->next == NULL ? note : *last;
    notes->held_bytes += note->rows.charged;
    notes->can_free_room |= queue == SRL_QUEUE_HELD;

    if (++notes->queues[queue].count > SRL_NOTES_MAX && queue != SRL_QUEUE_HELD) {
        srl_note *oldest = pop(notes, queue);
        count_dropped(notes, oldest);
        srl_notes_release(notes, oldest);
    }
}

static void discard(srl_notes *notes, srl_note *note)
{
    notes->rows_discarded += note->rows.first != NULL ? note->rows.count : note->row_count;
    note->is_discarded = true;
    srl_rows_release(&note->rows, notes->memory);
    unpin(note);
}

/* A change may empty a note, which then belongs in another queue. Returns whether any changed. */
static bool revise_held(srl_notes *notes, bool (*revise)(srl_notes *, srl_note *))
{
    bool has_changed = false;
    srl_note *note = notes->queues[SRL_QUEUE_HELD].first;
    notes->queues[SRL_QUEUE_HELD].first = NULL;
    notes->queues[SRL_QUEUE_HELD].count = 0;
    notes->held_bytes = 0;
    for (srl_note *next; note != NULL; note = next) {
        next = note->next;
        has_changed |= revise(notes, note);
        push(notes, note);
    }
    return has_changed;
}

static bool free_room_of(srl_notes *notes, srl_note *note)
{
    bool is_whole_file = note->file != NULL && note->rows.count == note->file->row_count &&
                         srl_spool_is_safe(note->file);
    if (note->is_given_up) {
        discard(notes, note);
    } else if (is_whole_file) {
        srl_rows_release(&note->rows, notes->memory);
    }
    return note->is_given_up || is_whole_file;
}

bool srl_notes_free_room(srl_notes *notes)
{
    bool has_freed = notes->can_free_room && revise_held(notes, free_room_of);
    notes->can_free_room = false;
    return has_freed;
}

bool srl_notes_are_in_spool(const srl_notes *notes)
{
    bool has_any = false;
    for (const srl_note *note = notes->queues[SRL_QUEUE_HELD].first; note != NULL;
         note = note->next) {
        if (!note->is_given_up && (note->file == NULL || !srl_spool_is_safe(note->file))) {
            return false;
        }
        has_any |= !note->is_given_up;
    }
    return has_any;
}

/* Rows in memory stay for a host that polls afterwards, but no later sink must report them. */
static bool give_up_if_shown(srl_notes *notes, srl_note *note)
{
    if (!note->is_shown) {
        return false;
    }
    note->is_given_up = true;
    if (note->rows.first == NULL) {
        discard(notes, note);
    }
    unpin(note);
    return true;
}

static void enter(srl_notes *notes, srl_note *note)
{
    note->serial = ++notes->last_serial;
    notes->unshown_count += is_failure(note);
}

void srl_notes_post(srl_notes *notes, srl_note *note)
{
    enter(notes, note);
    note->is_given_up = notes->discards_rows;
    push(notes, note);
}

void srl_notes_drop(srl_notes *notes, srl_note *note)
{
    enter(notes, note);
    count_dropped(notes, note);
}

srl_note *srl_notes_take(srl_notes *notes)
{
    const srl_note *oldest = NULL;
    for (srl_note_queue queue = 0; queue < SRL_QUEUE_COUNT; queue++) {
        const srl_note *first = notes->queues[queue].first;
        if (first != NULL && (oldest == NULL || first->serial < oldest->serial)) {
            oldest = first;
        }
    }
    if (oldest == NULL) {
        return NULL;
    }
    srl_note *note = pop(notes, queue_of(oldest));
    show(notes, note);
    return note;
}

void srl_notes_put_back(srl_notes *notes, srl_note *note)
{
    push(notes, note);
}

static void show_all(srl_notes *notes)
{
    merge_tally(&notes->shown, &notes->dropped_unshown);
    clear_tally(&notes->dropped_unshown);
    for (srl_note_queue queue = SRL_QUEUE_FAILURES; queue < SRL_QUEUE_COUNT; queue++) {
        for (srl_note *note = notes->queues[queue].first; note != NULL; note = note->next) {
            show(notes, note);
        }
    }
    notes->unshown_count = 0;
}

srload_status srl_notes_show_failures(srl_notes *notes, srload_error **err)
{
    if (notes->unshown_count > 0) {
        show_all(notes);
    }
    const srl_tally *tally = &notes->shown;
    if (!srl_notes_have_failure(notes)) {
        return SRLOAD_OK;
    }
    bool is_doubt = tally->first[1] != NULL;
    uint64_t count = tally->rows[is_doubt];
    srl_error_give(err, srl_error_copy(tally->first[is_doubt]));
    if (count > 0) {
        srl_error_prefix(err, "%" PRIu64 " %s %s", count, count == 1 ? "row" : "rows",
                         is_doubt ? "in doubt" : "failed");
    }
    if (is_doubt && tally->first[0] != NULL) {
        srl_error_suffix(err, ". %" PRIu64 " more failed: %s", tally->rows[0],
                         tally->first[0]->message);
    }
    return is_doubt ? SRLOAD_ERR_IN_DOUBT : SRLOAD_ERR_LOAD;
}

void srl_notes_acknowledge(srl_notes *notes)
{
    clear_tally(&notes->shown);
    revise_held(notes, give_up_if_shown);
}

srl_mark_limit srl_notes_mark_limit(const srl_notes *notes, srl_mark_limit limit)
{
    limit = srl_mark_limit_earlier(
        limit, srl_mark_limit_earlier(notes->shown.limit, notes->dropped_unshown.limit));
    for (srl_note_queue queue = SRL_QUEUE_FAILURES;
         queue < SRL_QUEUE_COUNT && notes->unshown_count > 0; queue++) {
        for (const srl_note *note = notes->queues[queue].first; note != NULL; note = note->next) {
            limit = note->is_shown ? limit : srl_mark_limit_earlier(limit, note->limit);
        }
    }
    return limit;
}

void srl_notes_free(srl_notes *notes)
{
    for (srl_note_queue queue = 0; queue < SRL_QUEUE_COUNT; queue++) {
        while (notes->queues[queue].first != NULL) {
            srl_notes_release(notes, pop(notes, queue));
        }
    }
    clear_tally(&notes->shown);
    clear_tally(&notes->dropped_unshown);
}
