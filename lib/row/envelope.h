/*
 * Tells a row from a message that only carries one, such as Canal's. Taken for a row, such a
 * message would store NULLs, under the key that happens to share a name with one of its members.
 */
#ifndef SRL_ENVELOPE_H
#define SRL_ENVELOPE_H

#include "base/text/text.h"
#include "row/layout.h"

/* A set of the names that the known envelopes give their members. */
typedef uint32_t srl_envelope_names;

/* The set of this one name, which is empty for most. */
srl_envelope_names srl_envelope_name(srl_span name);
srl_envelope_names srl_envelope_column_names(const srl_layout *layout);

/* The quick test: whether an envelope has only `possible` names, and one that is `unknown`. */
bool srl_may_be_envelope(srl_envelope_names possible, srl_envelope_names unknown);

/* What a member holds, as far as that tells an envelope from a row. */
typedef struct srl_member_content {
    bool is_object;    /* Or an array that starts with one. */
    bool has_column;   /* That object has a member that is named as a column. */
    bool has_own_name; /* It has one that is named as the outer member. */
} srl_member_content;

srl_member_content srl_member_content_of_json(const srl_layout *layout, srl_span name,
                                              srl_span json);

/* Notes one member of the object that the member `name` holds. */
void srl_member_content_add(srl_member_content *content, const srl_layout *layout, srl_span name,
                            srl_span inner_name);

/* The members of one object. The caller sets the first two fields, and zeroes the rest. */
typedef struct srl_outline {
    const srl_layout *layout;
    bool keeps_unknown; /* The store takes fields that are no columns. */
    size_t count, unknown_count;
    srl_envelope_names names, unknown_names, objects, own_names;
    srl_excerpt first_unknown;
    srl_excerpt row_holder; /* The first unknown member that seems to hold a row; or "". */
} srl_outline;

void srl_outline_add(srl_outline *outline, srl_span name, srl_member_content content);

/* Adds each member of a JSON object. One that is malformed adds none. */
srload_status srl_outline_add_json(srl_outline *outline, srl_span object, srload_error **err);

/* Refuses an envelope, and a row of which ignore_unknown_fields would drop every field. */
srload_status srl_outline_check(const srl_outline *outline, srload_error **err);

#endif
