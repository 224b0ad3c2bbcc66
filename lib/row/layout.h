/*
 * A layout says what a sink's rows are made of: the fields, in order, and for each its check and
 * what becomes of an absent value. It is built once from the options and the table's schema, and
 * owns its copy of that schema. It never changes afterwards, so threads share it without a lock.
 *
 * The rules that differ between stores come from the layout's dialect (dialect.h).
 */
#ifndef SRL_LAYOUT_H
#define SRL_LAYOUT_H

#include "base/options.h"
#include "row/dialect.h"
#include "value/check.h"

typedef struct srl_row_options {
    const char *columns;
    const char *schema;
    const char *unchecked_columns;
    const char *primary_key;
    const char *timezone;
    bool rounding;
    bool ignore_unknown_fields;
    bool enable_upsert_delete;
    bool partial_update;
    const char *merge_condition;
    const char *cdc_tables;
    const char *cdc_timezone;
} srl_row_options;

#define SRL_EXPRESSION_PREFIX "expression."
#define SRL_CDC_HINT_PREFIX "cdc_hint."

extern const srl_option_table srl_row_option_table;

/* A field is one value of a row. Most fields fill the table's column of the same name. */
typedef struct srl_field {
    srl_check *check;
    const srl_type *type; /* It is ANY if is_computed is set. */
    bool refuses_null;
    bool is_key;
    bool is_computed;         /* The value fills no column itself; only expressions see it. */
    bool feeds_expression;    /* One of the options `expression.NAME` reads the value. */
    srl_span name;            /* A NUL follows the name. */
    const srl_column *column; /* It is NULL if the table has no column of this name. */
    char *type_sql;

    /* The first of these that is set decides what becomes of an absent value. */
    const char *absent_refusal;    /* The row is refused, for this reason. */
    bool is_optional;              /* The field is left out of the row. */
    const char *absent_expression; /* The row format has this SQL computed in its place. */
    srload_value absent_value;     /* This constant, or NULL, is written in its place. */
} srl_field;

/* A mapping fills a column by an expression, which the server computes from the fields. */
typedef struct srl_mapping {
    const srl_column *column;
    char *expression;
} srl_mapping;

typedef struct srl_layout {
    srl_row_options options;
    const srl_dialect *dialect;
    srl_schema schema; /* It is empty until the option `schema` or the server fills it. */
    srl_rules rules;
    srl_field *fields;
    size_t count;
    size_t key_count; /* It is 0 if the keys are not known. */
    srl_keymap index; /* It finds a field by name, through srl_index_find(). */
    srl_mapping *mappings;
    size_t mapping_count;
    srl_names names;           /* These are the names in the option `columns`. */
    srl_names keys;            /* These come from `primary_key` and srl_layout_add_keys(). */
    srl_names unchecked_names; /* These are the names in the option `unchecked_columns`. */
    srl_zone zone;
    srl_zone *cdc_zone; /* It is NULL without the option cdc_timezone. */

    /* A row's member must match the case of a field's name. A driver's fit_columns may set it. */
    bool has_exact_names;

    /*
     * Of two rows with one key, the store keeps the one with the greater value in this column,
     * whichever comes first. The option `merge_condition` names it, where the driver supports that.
     * The dialect's check_column says which columns will do. It is NULL without the option.
     */
    const srl_column *version_column;
} srl_layout;

/* This is a value in a row whose name matches none of the layout's fields. */
typedef struct srl_other_field {
    srl_span name;
    srload_value value;
} srl_other_field;

static inline const srl_other_field *srl_other_fields(const srl_buf *list, size_t *count)
{
    *count = list->size / sizeof(srl_other_field);
    return (const srl_other_field *)list->data;
}

/* A delete reads only the keys, or every field if the keys are not known. */
static inline bool srl_delete_reads(const srl_layout *layout, const srl_field *field)
{
    return field->is_key || layout->key_count == 0;
}

/* Whether the option `schema`, which may be NULL, is this word and so defines no columns. */
bool srl_schema_is_word(const char *schema, const char *word);

/*
 * Reads the options into a zeroed layout. This needs no schema, so a bad option is found before the
 * network is tried. The config must outlive the layout, which must be freed even after a failure.
 */
srload_status srl_layout_init(srl_layout *layout, const srl_dialect *dialect,
                              const srload_config *config, srload_error **err);

/* Before the build, makes these columns keys too, unless they already are. The list may be NULL. */
srload_status srl_layout_add_keys(srl_layout *layout, const srl_names *names, srload_error **err);

/*
 * Chooses the fields, once the schema is filled. If it is still empty, they are the names in the
 * option `columns`, and their values go unchecked.
 */
srload_status srl_layout_build(srl_layout *layout, const srload_config *config,
                               srload_error **warnings, srload_error **err);

void srl_layout_free(srl_layout *layout);

/* Finds the field for a member of a row that is given by names. */
bool srl_layout_find_member(const srl_layout *layout, srl_span name, size_t *place);

/* Returns the column, be it a field or not, that such a member stands for, or NULL. */
const srl_column *srl_layout_column_of(const srl_layout *layout, srl_span name);

/* Whether a value with this name, which no field has, goes to the store as it is. */
bool srl_layout_passes(const srl_layout *layout, srl_span name);

/* Returns the expression that fills a column of the layout's schema, or NULL. */
static inline const char *srl_layout_expression(const srl_layout *layout, const srl_column *column)
{
    for (size_t i = 0; i < layout->mapping_count; i++) {
        if (layout->mappings[i].column == column) {
            return layout->mappings[i].expression;
        }
    }
    return NULL;
}

/* Writes bytes that are equal exactly if two rows' keys are. Returns false if that is not known. */
bool srl_spell_key(const srl_layout *layout, const srload_value *values, srl_buf *key);

/* Completes a field whose name and column are set, for srl_layout_build(). */
srload_status srl_field_init(srl_field *field, const srl_layout *layout, srload_error **err);

/* These refuse a row for a missing value. The caller names the column. */
srload_status srl_field_refuse_null(const srl_field *field, srload_error **err);
srload_status srl_field_refuse_absent(const srl_field *field, srload_error **err);
srload_status srl_refuse_absent_key(srload_error **err);

#endif
