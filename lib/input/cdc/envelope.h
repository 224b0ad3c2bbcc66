/*
 * Tells a row from an envelope, which is a message that only carries a row, as Canal's do. If an
 * envelope were taken for a row it would store NULLs, under whichever key shares a name with one of
 * its members. This module keeps no state, and needs no lock.
 */
#ifndef SRL_ENVELOPE_H
#define SRL_ENVELOPE_H

#include "base/text/text.h"
#include "row/layout.h"

/* This set has a bit for each name that a known envelope gives to a member. */
typedef uint32_t srl_envelope_names;

/* Returns the set that holds only this name. It is empty if no envelope uses the name. */
srl_envelope_names srl_envelope_name(srl_span name);
srl_envelope_names srl_envelope_column_names(const srl_layout *layout);

/* Tests quickly whether some envelope uses only `possible` names, and one that is `unknown`. */
bool srl_may_be_envelope(srl_envelope_names possible, srl_envelope_names unknown);

/* This is as much of a member's value as helps to tell an envelope from a row. */
typedef struct srl_member_content {
    bool is_object;    /* It is an object, or an array that starts with one. */
    bool has_column;   /* That object has a member with the name of a column. */
    bool has_own_name; /* That object has a member with the name of the outer one. */
} srl_member_content;

srl_member_content srl_member_content_of_json(const srl_layout *layout, srl_span name,
                                              srl_span json);

/* Records one member of the object that the member `name` holds. */
void srl_member_content_add(srl_member_content *content, const srl_layout *layout, srl_span name,
                            srl_span inner_name);

/* An outline sums up an object's members. The caller sets the first three fields, and no others. */
typedef struct srl_outline {
    const srl_layout *layout;
    bool keeps_unknown; /* The store takes fields that have no column. */
    bool is_event;      /* It was given as a change event, and had no known shape. */
    size_t count, unknown_count;
    srl_envelope_names names, unknown_names, objects, own_names;
    srl_excerpt first_unknown;
    /* This names the first unknown member that seems to hold a row, or is empty. */
    srl_excerpt row_holder;
} srl_outline;

void srl_outline_add(srl_outline *outline, srl_span name, srl_member_content content);

/* Adds each member of a JSON object. A malformed object adds none. */
srload_status srl_outline_add_json(srl_outline *outline, srl_span object, srload_error **err);

/* Refuses an envelope, and a row of which ignore_unknown_fields would drop every field. */
srload_status srl_outline_check(const srl_outline *outline, srload_error **err);

#endif
