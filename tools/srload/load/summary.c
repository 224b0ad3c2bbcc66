#include "load/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

enum {
    GROUPS_MAX = 100,
    PRINTED_GROUPS_MAX = 20
};

static const char *const outcome_words[] = {
    [ROW_REFUSED] = "refused", [ROW_FAILED] = "failed", [ROW_IN_DOUBT] = "in doubt"};

void summary_init(summary *self, uint64_t shown_max)
{
    *self = (summary){.shown_max = shown_max};
    pthread_mutex_init(&self->lock, NULL);
}

void summary_clear(summary *self)
{
    for (size_t i = 0; i < self->group_count; i++) {
        summary_group *group = &self->groups[i];
        for (size_t j = 0; j < group->example_count; j++) {
            free(group->examples[j].file);
            free(group->examples[j].reason);
        }
        free(group->cause);
        free(group->column);
    }
    free(self->groups);
    pthread_mutex_destroy(&self->lock);
}

static char *copy_of(const char *text)
{
    return text != NULL ? check_alloc(strdup(text)) : NULL;
}

static summary_group *find_group(const summary *self, const mishap *wanted, const char *column,
                                 bool is_for_other_columns)
{
    for (size_t i = 0; i < self->group_count; i++) {
        summary_group *group = &self->groups[i];
        if (group->outcome == wanted->outcome &&
            group->is_for_other_columns == is_for_other_columns &&
            strcmp(group->column, column) == 0 && strcmp(group->cause, wanted->cause) == 0) {
            return group;
        }
    }
    return NULL;
}

/* A file can have any number of names, but the causes are the program's own, and so are few. */
static summary_group *group_of(summary *self, const mishap *added)
{
    const char *column = added->column != NULL ? added->column : "";
    summary_group *group = find_group(self, added, column, false);
    bool is_for_others = group == NULL && self->group_count >= GROUPS_MAX && column[0] != '\0';
    if (is_for_others) {
        column = "";
        group = find_group(self, added, column, true);
    }
    if (group == NULL) {
        self->groups =
            check_alloc(reallocarray(self->groups, self->group_count + 1, sizeof *group));
        group = &self->groups[self->group_count++];
        *group = (summary_group){.outcome = added->outcome,
                                 .cause = copy_of(added->cause),
                                 .column = copy_of(column),
                                 .is_for_other_columns = is_for_others};
    }
    return group;
}

static void show(const mishap *added)
{
    char lead[64] = "";
    if (added->outcome != ROW_REFUSED) {
        snprintf(lead, sizeof lead, "%" PRIu64 " %s %s: ", added->row_count,
                 added->row_count == 1 ? "row" : "rows", outcome_words[added->outcome]);
    }
    if (added->file != NULL) {
        print_message_at(added->file, added->line, "%s%s", lead, added->reason);
    } else {
        print_message("%s%s", lead, added->reason);
    }
}

void summary_add(summary *self, const mishap *added)
{
    pthread_mutex_lock(&self->lock);
    summary_group *group = group_of(self, added);
    group->row_count += added->row_count;
    if (group->example_count < SUMMARY_EXAMPLES_MAX) {
        group->examples[group->example_count++] =
            (struct summary_example){copy_of(added->file), added->line, copy_of(added->reason)};
    }
    if (++self->mishap_count <= self->shown_max || (added->stops_run && !group->has_stopped_run)) {
        show(added);
    } else if (self->mishap_count == self->shown_max + 1 && self->shown_max > 0) {
        print_message("further rows are left to the summary; --show-bad-rows shows more");
    }
    group->has_stopped_run |= added->stops_run;
    pthread_mutex_unlock(&self->lock);
}

static int compare_groups(const void *left, const void *right)
{
    const summary_group *one = left, *other = right;
    if (one->row_count != other->row_count) {
        return one->row_count > other->row_count ? -1 : 1;
    }
    int order = strcmp(one->column, other->column);
    return order != 0 ? order : strcmp(one->cause, other->cause);
}

static void print_group(const summary_group *group, bool with_examples)
{
    const char *outcome = outcome_words[group->outcome];
    if (group->column[0] != '\0') {
        print_detail("%" PRIu64 " %s: column `%s`, %s", group->row_count, outcome, group->column,
                     group->cause);
    } else {
        print_detail("%" PRIu64 " %s: %s%s", group->row_count, outcome,
                     group->is_for_other_columns ? "other columns, " : "", group->cause);
    }
    for (size_t i = 0; with_examples && i < group->example_count; i++) {
        const struct summary_example *example = &group->examples[i];
        if (example->file != NULL) {
            print_detail("  %s:%" PRIu64 ": %s", example->file, example->line, example->reason);
        } else {
            print_detail("  %s", example->reason);
        }
    }
}

void summary_print(summary *self)
{
    bool is_all_shown = self->mishap_count <= self->shown_max;
    if (self->mishap_count == 0 || (self->mishap_count == 1 && is_all_shown)) {
        return;
    }
    qsort(self->groups, self->group_count, sizeof *self->groups, compare_groups);
    print_message("the rows by column and cause:");
    uint64_t other_count = 0;
    for (size_t i = 0; i < self->group_count; i++) {
        if (i < PRINTED_GROUPS_MAX) {
            print_group(&self->groups[i], !is_all_shown);
        } else {
            other_count += self->groups[i].row_count;
        }
    }
    if (other_count > 0) {
        print_detail("%" PRIu64 " more, in smaller groups, which --json lists", other_count);
    }
}
