#include "readers/members_reader.h"

#include <stdlib.h>

#include "cli/message.h"

typedef struct members_reader {
    reader base;
    reader blank; /* Each member's reader starts from this. */
    reader_opener *open;
    reader *member;
} members_reader;

static void show_member(members_reader *self);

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

/* Gives the caller all that the member's reader says of its rows, but none of its functions. */
static void show_member(members_reader *self)
{
    self->base = *self->member;
    self->base.next = next;
    self->base.append = append;
    self->base.append_batch = append_batch;
    self->base.close = close_reader;
}

reader *members_reader_open(reader base, reader_opener *open)
{
    members_reader *self = check_alloc(malloc(sizeof *self));
    *self = (members_reader){base, base, open, open(base)};
    show_member(self);
    return &self->base;
}
