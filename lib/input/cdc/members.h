/*
 * Splits one JSON object of a change event into its members. It remembers the last object's names
 * and what each meant, since the next object nearly always has the same.
 */
#ifndef SRL_CDC_MEMBERS_H
#define SRL_CDC_MEMBERS_H

#include "base/text/json.h"
#include "input/cdc/envelope.h"

/* These are the names that tell what kind of event an object is. */
typedef enum srl_cdc_role {
    SRL_ROLE_NONE,
    SRL_ROLE_SCHEMA,
    SRL_ROLE_PAYLOAD,
    SRL_ROLE_OP,
    SRL_ROLE_SOURCE,
    SRL_ROLE_BEFORE,
    SRL_ROLE_AFTER,
    SRL_ROLE_TS_MS,
    SRL_ROLE_DDL,
    SRL_ROLE_STATUS,
    SRL_ROLE_EVENT_COUNT,
    SRL_ROLE_DATA_COLLECTIONS,
    SRL_ROLE_DATA,
    SRL_ROLE_OLD,
    SRL_ROLE_TYPE,
    SRL_ROLE_DATABASE,
    SRL_ROLE_TABLE,
    SRL_ROLE_SQL,
    SRL_ROLE_IS_DDL,
    SRL_ROLE_MYSQL_TYPE,
    SRL_ROLE_DELETED_MARKER,
    SRL_ROLE_OP_MARKER,
    SRL_ROLE_COUNT
} srl_cdc_role;

typedef struct srl_cdc_member {
    srl_json_token value; /* It comes first, so that `by_role` also leads to the member. */
    size_t field_index;   /* It is SIZE_MAX if the layout has no field of this name. */
    srl_cdc_role role;
    srl_envelope_names envelope_name;
    srl_buf name;
    srl_buf prefix; /* The text that led to its value, as in `, "name": `. */
} srl_cdc_member;

typedef struct srl_cdc_members {
    srl_cdc_member *items;
    size_t count, capacity;
    srl_span text;                                 /* The text of the whole object. */
    const srl_json_token *by_role[SRL_ROLE_COUNT]; /* NULL for a role that no member has. */
    bool repeats_role;
    bool may_have_shape; /* Some member has a role other than that of a marker. */
} srl_cdc_members;

srload_status srl_cdc_members_read(srl_cdc_members *members, const srl_layout *layout,
                                   srl_span object, srload_error **err);
size_t srl_cdc_members_bytes(const srl_cdc_members *members);
void srl_cdc_members_free(srl_cdc_members *members);

#endif
