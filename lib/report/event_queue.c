#include "report/event_queue.h"

#include <inttypes.h>

#include "base/alloc.h"

static bool is_failure(const srl_event *event)
{
    return event->kind == SRLOAD_EVENT_FAILED || event->kind == SRLOAD_EVENT_IN_DOUBT;
}

static srl_event_list list_of(const srl_event *event)
{
    if (is_failure(event)) {
        return srl_held_rows_exist(&event->held) ? SRL_EVENTS_WITH_ROWS : SRL_EVENTS_FAILURES;
    }
    if (event->kind == SRLOAD_EVENT_SENDING || event->kind == SRLOAD_EVENT_ENDED) {
        return SRL_EVENTS_JOURNAL;
    }
    return event->kind == SRLOAD_EVENT_WARNING ? SRL_EVENTS_WARNINGS : SRL_EVENTS_ROUTINE;
}

static void merge_summary(srl_failure_summary *summary, const srl_failure_summary *more)
{
    for (int i = 0; i < 2; i++) {
        if (more->first[i] != NULL &&
            (summary->first[i] == NULL || more->serial[i] < summary->serial[i])) {
            srl_error_replace(&summary->first[i], srl_error_copy(more->first[i]));
            summary->serial[i] = more->serial[i];
        }
        summary->rows[i] += more->rows[i];
    }
    summary->limit = srl_mark_limit_earlier(summary->limit, more->limit);
}

static void clear_summary(srl_failure_summary *summary)
{
    srload_error_free(summary->first[0]);
    srload_error_free(summary->first[1]);
    *summary = (srl_failure_summary){0};
}

static void add_to_summary(srl_failure_summary *summary, const srl_event *event)
{
    bool is_doubt = event->kind == SRLOAD_EVENT_IN_DOUBT;
    srl_failure_summary one = {.limit = event->limit};
    one.rows[is_doubt] = event->row_count;
    one.first[is_doubt] = event->detail;
    one.serial[is_doubt] = event->serial;
    merge_summary(summary, &one);
}

static void show(srl_event_queue *self, srl_event *event)
{
    if (is_failure(event) && !event->is_shown) {
        add_to_summary(&self->shown, event);
        event->is_shown = true;
        self->unshown_count--;
    }
}

void srl_event_queue_release(srl_event_queue *self, srl_event *event)
{
    srl_held_rows_release(&event->held, self->memory);
    srload_error_free(event->detail);
    srl_ranges_free(&event->ranges);
    srl_free(event->ticket);
    srl_free(event);
}

static void count_dropped(srl_event_queue *self, const srl_event *event)
{
    if (is_failure(event) && !event->is_shown) {
        add_to_summary(&self->dropped_unshown, event);
    }
    self->events_dropped++;
}

static srl_event *pop(srl_event_queue *self, srl_event_list list)
{
    srl_event *event = self->lists[list].first;
    self->lists[list].first = event->next;
    self->lists[list].count--;
    self->held_bytes -= event->held.rows.charged;
    return event;
}

static void push(srl_event_queue *self, srl_event *event)
{
    srl_event_list list = list_of(event);
    srl_event **last = &self->lists[list].last;
    bool is_newest = self->lists[list].count > 0 && (*last)->serial < event->serial;
    srl_event **link = is_newest ? &(*last)->next : &self->lists[list].first;
    while (*link != NULL && (*link)->serial < event->serial) {
        link = &(*link)->next;
    }
    event->next = *link;
    *link = event;
    *last = event->next == NULL ? event : *last;
    self->held_bytes += event->held.rows.charged;
    self->can_free_room |= list == SRL_EVENTS_WITH_ROWS;

    if (++self->lists[list].count > SRL_EVENT_LIST_MAX && list != SRL_EVENTS_WITH_ROWS &&
        list != SRL_EVENTS_JOURNAL) {
        srl_event *oldest = pop(self, list);
        count_dropped(self, oldest);
        srl_event_queue_release(self, oldest);
    }
}

static void discard(srl_event_queue *self, srl_event *event)
{
    self->rows_discarded +=
        event->held.rows.first != NULL ? event->held.rows.count : event->row_count;
    event->is_discarded = true;
    srl_held_rows_release(&event->held, self->memory);
}

/*
 * Updates each event that has rows, and returns whether any changed. An event that loses its rows
 * moves to another list.
 */
static bool update_events_with_rows(srl_event_queue *self,
                                    bool (*update)(srl_event_queue *, srl_event *))
{
    bool has_changed = false;
    srl_event *event = self->lists[SRL_EVENTS_WITH_ROWS].first;
    self->lists[SRL_EVENTS_WITH_ROWS].first = NULL;
    self->lists[SRL_EVENTS_WITH_ROWS].count = 0;
    self->held_bytes = 0;
    for (srl_event *next; event != NULL; event = next) {
        next = event->next;
        has_changed |= update(self, event);
        push(self, event);
    }
    return has_changed;
}

static bool free_room_of(srl_event_queue *self, srl_event *event)
{
    if (event->is_given_up) {
        discard(self, event);
        return true;
    }
    return srl_held_rows_evict(&event->held, self->memory);
}

bool srl_event_queue_free_room(srl_event_queue *self)
{
    bool has_freed = self->can_free_room && update_events_with_rows(self, free_room_of);
    self->can_free_room = false;
    return has_freed;
}

bool srl_event_queue_is_in_spool(const srl_event_queue *self)
{
    bool has_any = false;
    for (const srl_event *event = self->lists[SRL_EVENTS_WITH_ROWS].first; event != NULL;
         event = event->next) {
        if (!event->is_given_up && !srl_held_rows_outlive_sink(&event->held)) {
            return false;
        }
        has_any |= !event->is_given_up;
    }
    return has_any;
}

/* Rows in memory stay for a host that polls afterwards, but no later sink must report them. */
static bool give_up_if_shown(srl_event_queue *self, srl_event *event)
{
    if (!event->is_shown) {
        return false;
    }
    event->is_given_up = true;
    if (event->held.rows.first == NULL) {
        discard(self, event);
    }
    srl_held_rows_disown(&event->held);
    return true;
}

static void enter(srl_event_queue *self, srl_event *event)
{
    event->serial = ++self->last_serial;
    self->unshown_count += is_failure(event);
}

void srl_event_queue_post(srl_event_queue *self, srl_event *event)
{
    enter(self, event);
    event->is_given_up = self->discards_rows;
    push(self, event);
}

void srl_event_queue_drop(srl_event_queue *self, srl_event *event)
{
    enter(self, event);
    count_dropped(self, event);
}

srl_event *srl_event_queue_take(srl_event_queue *self)
{
    const srl_event *oldest = NULL;
    for (srl_event_list list = 0; list < SRL_EVENT_LIST_COUNT; list++) {
        const srl_event *first = self->lists[list].first;
        if (first != NULL && (oldest == NULL || first->serial < oldest->serial)) {
            oldest = first;
        }
    }
    if (oldest == NULL) {
        return NULL;
    }
    srl_event *event = pop(self, list_of(oldest));
    show(self, event);
    return event;
}

void srl_event_queue_put_back(srl_event_queue *self, srl_event *event)
{
    push(self, event);
}

static void show_all(srl_event_queue *self)
{
    merge_summary(&self->shown, &self->dropped_unshown);
    clear_summary(&self->dropped_unshown);
    for (srl_event_list list = SRL_EVENTS_FAILURES; list < SRL_EVENT_LIST_COUNT; list++) {
        for (srl_event *event = self->lists[list].first; event != NULL; event = event->next) {
            show(self, event);
        }
    }
    self->unshown_count = 0;
}

srload_status srl_event_queue_show_failures(srl_event_queue *self, srload_error **err)
{
    if (self->unshown_count > 0) {
        show_all(self);
    }
    const srl_failure_summary *summary = &self->shown;
    if (!srl_event_queue_has_failure(self)) {
        return SRLOAD_OK;
    }
    bool is_doubt = summary->first[1] != NULL;
    uint64_t count = summary->rows[is_doubt];
    srl_error_give(err, srl_error_copy(summary->first[is_doubt]));
    if (count > 0) {
        srl_error_prefix(err, "%" PRIu64 " %s %s", count, count == 1 ? "row" : "rows",
                         is_doubt ? "in doubt" : "failed");
    }
    if (is_doubt && summary->first[0] != NULL) {
        srl_error_suffix(err, ". %" PRIu64 " more failed: %s", summary->rows[0],
                         summary->first[0]->message);
    }
    return is_doubt ? SRLOAD_ERR_IN_DOUBT : SRLOAD_ERR_LOAD;
}

void srl_event_queue_acknowledge(srl_event_queue *self)
{
    clear_summary(&self->shown);
    update_events_with_rows(self, give_up_if_shown);
}

srl_mark_limit srl_event_queue_mark_limit(const srl_event_queue *self, srl_mark_limit limit)
{
    limit = srl_mark_limit_earlier(
        limit, srl_mark_limit_earlier(self->shown.limit, self->dropped_unshown.limit));
    for (srl_event_list list = SRL_EVENTS_FAILURES;
         list < SRL_EVENT_LIST_COUNT && self->unshown_count > 0; list++) {
        for (const srl_event *event = self->lists[list].first; event != NULL; event = event->next) {
            limit = event->is_shown ? limit : srl_mark_limit_earlier(limit, event->limit);
        }
    }
    return limit;
}

void srl_event_queue_free(srl_event_queue *self)
{
    for (srl_event_list list = 0; list < SRL_EVENT_LIST_COUNT; list++) {
        while (self->lists[list].first != NULL) {
            srl_event_queue_release(self, pop(self, list));
        }
    }
    clear_summary(&self->shown);
    clear_summary(&self->dropped_unshown);
}
