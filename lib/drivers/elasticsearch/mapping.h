/*
 * A mapping is an index's fields, each under its whole path, such as "user.age". That is how the
 * server finds a field too, whether a document nests its objects or writes a name with dots. A
 * mapping never changes once it is read, so threads share it without a lock.
 */
#ifndef SRL_ELASTICSEARCH_MAPPING_H
#define SRL_ELASTICSEARCH_MAPPING_H

#include "schema/schema.h"

/* What the server could do to a value of a field's type, instead of rejecting it. */
typedef enum srl_field_risk {
    SRL_RISK_NONE,    /* It indexes the value as the type is meant to, or rejects it. */
    SRL_RISK_UNKNOWN, /* The sink cannot check the type. */
    SRL_RISK_MEMBERS, /* The field is an object, whose members are fields too. */
    SRL_RISK_NUMBER,  /* It cuts or rounds a number to fit `number_kind`. */
    SRL_RISK_HALF_FLOAT,
    SRL_RISK_SCALED_FLOAT,
    SRL_RISK_MILLISECONDS,
} srl_field_risk;

typedef struct srl_mapped_field {
    srl_span type_name;
    srl_field_risk risk;
    srl_type_kind number_kind;
    bool is_range;          /* A value is an object of bounds, each of which has the risk. */
    bool is_dynamic;        /* The server maps a new member of this object by its first value. */
    bool ignores_malformed; /* The mapping asks that a value which is no number be only stored. */
    bool counts_seconds;    /* A number in this date is seconds, and not milliseconds. */
    double scaling_factor;
    size_t subfield_count; /* So many fields after this one index its values too. */
} srl_mapped_field;

typedef struct srl_index_mapping {
    char *text; /* This is the mapping as JSON. The fields point into it. */
    srl_mapped_field *fields;
    size_t count;
    srl_keymap paths;
    bool is_dynamic;
} srl_index_mapping;

/* Reads an index's member "mappings", which may be empty. Free the mapping even after a failure. */
srload_status srl_index_mapping_read(srl_index_mapping *mapping, srl_span json, srload_error **err);
void srl_index_mapping_free(srl_index_mapping *mapping);

/* Returns NULL if no field has this path. */
const srl_mapped_field *srl_index_mapping_find(const srl_index_mapping *mapping, srl_span path);

/* Makes a column of each field at the top of the mapping. */
srload_status srl_index_mapping_put_columns(const srl_index_mapping *mapping, srl_schema *schema,
                                            srload_error **err);

#endif
