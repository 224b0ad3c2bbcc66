/*
 * The fast path checks and writes a common value in one step: a number in range, a time, valid
 * UTF-8, or NULL. It never refuses a value. What it declines goes to the row format's own writer,
 * which alone has the rules, and which must give the same bytes for every value that is taken here.
 * A property test holds the two equal. Only under `reads_reals_exactly` may a real that is given
 * as text keep another spelling of the same double.
 *
 * It serves any format that writes a row's fields in order, as JSON members or as delimited text.
 * An srl_fast_path is part of an immutable plan. Its only changing state is the cache of recent
 * times, which belongs to each encoder. fast_plan.c makes the plan, and fast_path.c follows it.
 */
#ifndef SRL_FAST_PATH_H
#define SRL_FAST_PATH_H

#include "base/text/copy.h"
#include "format/fast_field.h"
#include "row/layout.h"

/* How a format spells common values. Times are ISO 8601 if the layout's rules keep instants. */
typedef struct srl_fast_syntax {
    bool is_json;             /* The row is a JSON object. Otherwise it is delimited text. */
    bool has_boolean_words;   /* Booleans are true and false, not 1 and 0. */
    bool has_space_in_times;  /* A space stands for the T of ISO 8601. */
    bool quotes_long_numbers; /* In JSON, a DECIMAL or LARGEINT is a string. */
    bool reads_reals_exactly; /* Any spelling of a DOUBLE is stored as the nearest double. */
    srl_span ending;          /* It follows the last field of a row that is not a delete. */

    /*
     * These are for delimited text. Text is declined if it holds one of the two special bytes or a
     * control character, or if it could be taken for `null`. Other values are not searched, so
     * decline their fields if a number or a time could hold a special byte.
     */
    srl_span separator;
    char null[8]; /* It ends in a NUL. */
    char special_bytes[2];
    bool takes_controls; /* A control character that is not a special byte stands for itself. */
} srl_fast_syntax;

/* The day and the zone offset of a field's last time, which its next time most likely shares. */
typedef struct srl_recent_time {
    int64_t day_micros;
    char date[16];
    srl_zone_period period;
} srl_recent_time;

typedef struct srl_fast_path srl_fast_path;

/*
 * Writes fields at `*out`, from `index` on, until it declines one, and returns that one's index.
 * `room` must be at least room_bytes. Enough of it is left for the ending.
 */
typedef size_t srl_fast_writer(const srl_fast_path *fast, srl_recent_time *recent_times,
                               size_t index, const srload_value *values, char **out, size_t room);

srl_fast_writer *srl_fast_writer_for(const srl_fast_syntax *syntax);

/*
 * Writes one value after its prefix, with its quotes, and returns the end or NULL. A text takes its
 * room from `*spare`.
 */
char *srl_fast_write_value(char *out, size_t *spare, const srl_fast_path *fast,
                           const srl_fast_field *field, srl_recent_time *recent_times,
                           const srload_value *value);

struct srl_fast_path {
    srl_fast_writer *write;
    srl_fast_field *fields; /* There is one for each field of the layout. */
    size_t count;
    size_t room_bytes; /* The most that a row takes besides its texts; SIZE_MAX while it is off. */
    srl_affix ending;

    srl_fast_syntax syntax;
    srl_special_bytes special;
    bool copies_plain_json; /* No special byte can stand in a JSON string without an escape. */
    size_t null_size;
    size_t time_count;
    srl_buf affix_text;
};

/* Turns the fast path on, from a row format's `plan`. The separator must outlive the plan. */
srload_status srl_fast_path_init(srl_fast_path *fast, const srl_layout *layout,
                                 const srl_fast_syntax *syntax, srload_error **err);
void srl_fast_path_free(srl_fast_path *fast);

/* Allocates the cache of recent times for one encoder. Returns NULL without memory. */
srl_recent_time *srl_fast_path_new_cache(const srl_fast_path *fast);

#endif
