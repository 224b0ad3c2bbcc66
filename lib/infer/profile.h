/*
 * A profile sums up the values of one column, or of one part of a nested column, as far as choosing
 * a type needs. Its size does not grow with the number of values. The sink's monitor guards it.
 *
 * profile.c takes scalars, profile_json.c and profile_arrow.c take nested values, and choose.c
 * turns a profile into a type.
 */
#ifndef SRL_PROFILE_H
#define SRL_PROFILE_H

#include "base/text/json.h"
#include "input/arrow_column.h"
#include "row/layout.h"

enum {
    SRL_PROFILE_TEXT_MAX_BYTES = 1 << 20,
    SRL_PROFILE_BINARY_MAX_BYTES = 512 << 10,
    SRL_PROFILE_DEPTH_MAX = 8, /* A value that nests deeper is a JSON document. */
};

/* The forms that values have had. */
enum {
    SRL_FORM_BOOL = 1 << 0,
    SRL_FORM_INTEGER = 1 << 1,
    SRL_FORM_FRACTION = 1 << 2,   /* The digits have a point, as in 12.50. */
    SRL_FORM_EXPONENT = 1 << 3,   /* The digits have an exponent, as in 1.5e-7. */
    SRL_FORM_NON_FINITE = 1 << 4, /* The value is the word for NaN or infinity. */
    SRL_FORM_FLOAT = 1 << 5,
    SRL_FORM_DOUBLE = 1 << 6,
    SRL_FORM_DATE = 1 << 7,
    SRL_FORM_TIME = 1 << 8,
    SRL_FORM_TEXT = 1 << 9,
    SRL_FORM_BYTES = 1 << 10,
    SRL_FORM_LIST = 1 << 11,
    SRL_FORM_MAP = 1 << 12,
    SRL_FORM_STRUCT = 1 << 13,
    SRL_FORM_DOCUMENT = 1 << 14, /* The value is nested, and only JSON can describe it. */
};

typedef struct srl_profile {
    unsigned forms;
    size_t max_bytes; /* This is the size of the longest text, digits or document. */

    /* These count the digits before and after the point. */
    int64_t whole_digits, least_scale, max_scale;
    bool has_declared_scale;
    bool has_quoted_number;
    bool exceeds_bigint, exceeds_double;

    bool has_time_range;
    int64_t first_micros, last_micros;
    bool needs_zone, needs_rounding; /* A time is text for want of one of these options. */

    bool is_declared; /* An Arrow type has described the values. */
    bool has_non_string;
    bool refuses_text, refuses_json; /* Such a column would not take one of the values. */

    /* These are an element, a key and a value, or the fields. */
    struct srl_profile *parts;
    size_t part_count;
    char *field_name;
} srl_profile;

/* The rules and the scratch that all profiles of a sink share. */
typedef struct srl_profiler {
    const srl_layout *layout;
    srl_buf strings, document, checked;
    srl_keymap seen_keys;
} srl_profiler;

/*
 * Each of these adds a value that is neither NULL nor absent. A refusal means that no column would
 * take it, and does not name the column yet.
 */
srload_status srl_profile_add_scalar(srl_profiler *profiler, srl_profile *profile,
                                     const srload_value *value, srload_error **err);
srload_status srl_profile_add_token(srl_profiler *profiler, srl_profile *profile,
                                    const srl_json_token *token, srload_error **err);
srload_status srl_profile_add_value(srl_profiler *profiler, srl_profile *profile,
                                    const srload_value *value, srload_error **err);

/* Adds digits with a point if they are an amount such as 12.50, and returns whether they are. */
bool srl_profile_add_amount(srl_profile *profile, srl_span text);

/* Notes the size of valid JSON, and whether a JSON column would take it. */
srload_status srl_profile_check_document(srl_profiler *profiler, srl_profile *profile,
                                         srl_span json, bool *has_repeated_key, srload_error **err);

/* Adds an Arrow column's type, which holds even if all its values are null. */
srload_status srl_profile_declare(srl_profile *profile, const srl_arrow_column *column,
                                  srload_error **err);

/* Adds one value of a column that has been declared. */
srload_status srl_profile_add_arrow(srl_profiler *profiler, srl_profile *profile,
                                    const srl_arrow_column *column, int64_t slot, bool *is_null,
                                    srload_error **err);

/* Returns part `index`, which is added if need be, or NULL without memory. */
srl_profile *srl_profile_part(srl_profile *profile, size_t index);

/* Fills a zeroed type, which must be freed even after a failure. */
srload_status srl_profile_choose(const srl_profile *profile, srl_type *type, srload_error **err);

void srl_profile_free(srl_profile *profile);
void srl_profiler_free(srl_profiler *profiler);

#endif
