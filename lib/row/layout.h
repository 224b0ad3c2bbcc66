/* What a sink's rows are made of. Everything that depends on a column is decided here, once. */
#ifndef SRL_LAYOUT_H
#define SRL_LAYOUT_H

#include "base/options.h"
#include "row/dialect.h"
#include "schema/schema.h"
#include "value/check.h"
#include "value/uuid.h"

typedef struct srl_row_options {
    const char *columns;
    const char *schema;
    const char *primary_key;
    const char *timezone;
    bool rounding;
    bool ignore_unknown_fields;
    bool enable_upsert_delete;
    bool partial_update;
    const char *merge_condition;
} srl_row_options;

#define SRL_EXPRESSION_PREFIX "expression."
#define SRL_CDC_HINT_PREFIX "cdc_hint."

extern const srl_option_table srl_row_option_table;

/* One value of a row. */
typedef struct srl_field {
    srl_check *check;
    const srl_type *type; /* ANY where only an expression sees the value. */
    bool refuses_null;
    bool is_key;
    bool feeds_bitmap;        /* to_bitmap() reads it, and would drop what is no uint64. */
    bool feeds_expression;    /* The server reads it as text, and casts it. */
    bool feeds_generated;     /* The same. */
    bool may_feed_generated;  /* The table could have a generated column that nobody knows of. */
    srl_span name;            /* A NUL follows it. */
    const srl_column *column; /* NULL where the table has none of this name. */
    char *type_sql;

    /* An absent value is refused, left out, left to the server's expression, or replaced. */
    const char *absent_refusal;
    bool is_optional;
    const char *absent_expression;
    srload_value absent_value;
    srl_uuid_form absent_uuid; /* The sink computes that expression itself. */

    srload_value filler; /* Stands in for it in a delete, which the server checks like any row. */
} srl_field;

/* A column that the server computes from the fields. */
typedef struct srl_mapping {
    const srl_column *column;
    char *expression;
} srl_mapping;

typedef struct srl_layout {
    srl_row_options options;
    srl_dialect dialect;
    srl_schema schema; /* Empty until someone reads or parses one into it. */
    srl_rules rules;
    srl_field *fields;
    size_t count;
    size_t key_count; /* 0 where the keys are not known. */
    srl_keymap index;
    srl_mapping *mappings;
    size_t mapping_count;
    const srl_column *merge_column;
    srl_names names; /* The option `columns`. */
    srl_zone zone;
} srl_layout;

/* The fields of one row that are none of the layout's. */
typedef struct srl_other_field {
    srl_span name;
    srload_value value;
} srl_other_field;

static inline const srl_other_field *srl_other_fields(const srl_buf *list, size_t *count)
{
    *count = list->size / sizeof(srl_other_field);
    return (const srl_other_field *)list->data;
}

/* Only the keys, where those are known. */
static inline bool srl_delete_reads(const srl_layout *layout, const srl_field *field)
{
    return field->is_key || layout->key_count == 0;
}

/* Whether a field of this name, which is none of the layout's, goes to the store as it is. */
bool srl_layout_passes(const srl_layout *layout, srl_span name);

/* The part that needs no schema, so that a bad option is found before the network is tried. */
srload_status srl_layout_init(srl_layout *layout, const srload_config *config, srload_error **err);

/* The rest. With an empty schema, the fields are the option `columns`, and go unchecked. */
srload_status srl_layout_build(srl_layout *layout, const srload_config *config,
                               srload_error **warnings, srload_error **err);

/* Fills in how a field is checked, and what it does without a value. */
srload_status srl_field_init(srl_field *field, const srl_layout *layout, srload_error **err);

/* Writes bytes that are equal exactly where the keys are. False where they cannot be known. */
bool srl_spell_key(const srl_layout *layout, const srload_value *values, srl_buf *key);

/* The expression that fills a column, or NULL. */
const char *srl_layout_expression(const srl_layout *layout, const srl_column *column);

/* Refuses options that the table's model, keys or other columns rule out. */
srload_status srl_layout_check_table(const srl_layout *layout, const srl_schema *table,
                                     srload_error **err);

/* Whether a layout from declared definitions fits the real table; and whether its defaults do. */
srload_status srl_layout_verify(const srl_layout *layout, const srl_schema *table,
                                srload_error **err);
srload_status srl_layout_verify_defaults(const srl_layout *layout, const srl_schema *table,
                                         srload_error **err);

/* Warns of what the definitions lack and the table has, where it bears on a field's check. */
void srl_layout_warn_of_table(const srl_layout *layout, const srl_schema *table,
                              srload_error **warnings);

void srl_layout_free(srl_layout *layout);

#endif
