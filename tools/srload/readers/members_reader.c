#include "readers/members_reader.h"

#include <stdlib.h>

#include "cli/message.h"

typedef struct members_reader {
    reader base;
    reader blank; /* Each member's reader starts from this. */
    reader_opener *open;
    reader *member;
} members_reader;

/* Gives the caller what the member's reader says of its row, and none of its functions. */
static void show_member(members_reader *self)
{
    reader *shown = &self->base;
    const reader *member = self->member;
    shown->row = member->row;
    shown->line = member->line;
    shown->preamble = member->preamble;
    shown->ignores_line_ends = member->ignores_line_ends;
    strcpy(shown->reason, member->reason);
    strcpy(shown->cause, member->cause);
    strcpy(shown->column, member->column);
}

static bool next(reader *base)
{
    members_reader *self = (members_reader *)base;
    while (self->member != NULL && !self->member->next(self->member)) {
        if (base->in->bytes.error_code != EXIT_OK) {
            return false;
        }
        self->member->close(self->member);
        self->member = input_next_member(base->in) ? self->open(self->blank) : NULL;
    }
    if (self->member != NULL) {
        show_member(self);
    }
    return self->member != NULL;
}

static srload_status append(reader *base)
{
    members_reader *self = (members_reader *)base;
    srload_status status = self->member->append(self->member);
    show_member(self);
    return status;
}

static srload_status append_batch(reader *base, size_t *taken, srload_error **error)
{
    reader *member = ((members_reader *)base)->member;
    return member->append_batch != NULL ? member->append_batch(member, taken, error) : SRLOAD_OK;
}

static void close_reader(reader *base)
{
    members_reader *self = (members_reader *)base;
    if (self->member != NULL) {
        self->member->close(self->member);
    }
    free(self);
}

reader *members_reader_open(reader base, reader_opener *open)
{
    members_reader *self = check_alloc(malloc(sizeof *self));
    *self = (members_reader){base, base, open, open(base)};
    self->base.next = next;
    self->base.append = append;
    self->base.append_batch = append_batch;
    self->base.close = close_reader;
    return &self->base;
}
