/*
 * Checks and writes a field's usual value in one go: a number in range, a time, plain ASCII. It
 * only ever accepts. Whatever it declines goes the general way, which alone knows the rules and
 * gives the same bytes.
 */
#ifndef SRL_SHORTCUT_H
#define SRL_SHORTCUT_H

#include "format/format.h"
#include "row/layout.h"

typedef enum srl_shortcut_kind {
    SRL_SHORTCUT_NONE,
    SRL_SHORTCUT_FLAG, /* An integer that mostly has one digit. */
    SRL_SHORTCUT_INTEGER,
    SRL_SHORTCUT_TEXT,
    SRL_SHORTCUT_DATE,
    SRL_SHORTCUT_DATETIME,
    SRL_SHORTCUT_REAL,
    SRL_SHORTCUT_DECIMAL,
} srl_shortcut_kind;

/* What the last time had, which the next most likely shares. */
typedef struct srl_recent_time {
    int64_t day_micros;
    char date[16];
    int64_t hour; /* Of UTC, counted from 1970, in which the zone has this offset throughout. */
    int64_t offset_micros;
} srl_recent_time;

/* What goes between two values, such as `,"name":`. Most are copied as one run of a fixed size. */
typedef struct srl_joint {
    struct {
        char bytes[32];
    } run; /* Its start, and then a quote for a value that wants one. */
    srl_span text;
} srl_joint;

static inline char *srl_write_joint(char *out, const srl_joint *joint)
{
    size_t size = joint->text.size;
    if (__builtin_expect(size < sizeof joint->run, true)) {
        memcpy(out, &joint->run, sizeof joint->run);
    } else {
        *(char *)mempcpy(out, joint->text.data, size) = '"';
    }
    return out + size;
}

typedef struct srl_shortcut {
    srl_joint prefix;
    srl_shortcut_kind kind;
    bool takes_null;
    int64_t min, max; /* Of the number, or of the text's size. */
    const srl_type *type;
    srl_recent_time recent;
} srl_shortcut;

/* What is the same for all the fields of a row. */
typedef struct srl_shortcuts {
    srl_shortcut *fields;
    size_t count;
    const srl_format *format;
    const srl_zone *zone;
    srl_joint endings[2]; /* What follows the last field of an upsert, and of a delete. */
    size_t room_bytes;    /* The most that a row takes besides its texts. */
} srl_shortcuts;

/* The caller has set the first three members, and the text of each joint. */
void srl_shortcuts_init(srl_shortcuts *shortcuts, const srl_layout *layout);

/*
 * Writes fields from `index` on at `*out`, for as long as they are usual and fit in `room`, which
 * is room_bytes or more. Returns the first that it declines. There is room left for an ending.
 */
size_t srl_take_shortcuts(const srl_shortcuts *shortcuts, size_t index, const srload_value *values,
                          char **out, size_t room);

#endif
