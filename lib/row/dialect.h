/*
 * A dialect holds the rules for laying out rows that depend on how a store reads them. Each row
 * format names one (format/format.h), and most use srl_standard_dialect. A dialect is constant.
 */
#ifndef SRL_DIALECT_H
#define SRL_DIALECT_H

#include "schema/schema.h"

struct srl_field;
struct srl_layout;
struct srl_mapping;

typedef struct srl_dialect {
    /* A checked DATETIME is ISO 8601 text, in UTC wherever its zone is known. */
    bool keeps_instants;

    /* Without the options `schema` and `columns`, a row's fields go to the store as they are. */
    bool passes_unknown_fields;

    /*
     * The store parses each value from its text, by the type of the column, and finds the fields of
     * a STRUCT by name. So true is the same as 1, and a number also suits a text column.
     */
    bool parses_by_column_type;

    /* A load cannot carry JSON's own null as the whole value of a JSON column. */
    bool lacks_json_null;

    /* VARBINARY is stored and read back as hex, and not as base64. */
    bool writes_bytes_as_hex;

    /*
     * The server may not tell a column's whole type. Only the values of such a column are refused
     * (unchecked.h), and the option `schema` can supply its type.
     */
    bool has_untold_types;

    /* A column that the option `schema` declares as STRING or TEXT has no limit on its length. */
    bool has_unlimited_strings;

    /*
     * The row format can check stored nested values against narrower limits, so the option `schema`
     * need not know the limits of the table's nested types.
     */
    bool rechecks_nested_limits;

    /* Decides what an absent value becomes, and returns why it is refused, or NULL. */
    const char *(*plan_absence)(struct srl_field *field, const struct srl_layout *layout);

    /* The rest may be NULL. This one says why the layout cannot fill a column, if it cannot. */
    const char *(*check_column)(const struct srl_layout *layout, const srl_schema *table,
                                const srl_column *column);

    /* Judges one of the options `expression.NAME`. */
    srload_status (*check_mapping)(const struct srl_layout *layout,
                                   const struct srl_mapping *mapping, srload_error **warnings,
                                   srload_error **err);

    /* Adds the store's own warnings to those of srl_layout_warn_of_table(). */
    void (*warn_of_table)(const struct srl_layout *layout, const srl_schema *table,
                          srload_error **warnings);
} srl_dialect;

/*
 * This dialect keeps instants and passes unknown fields on. An absent value becomes its column's
 * constant DEFAULT, or else is left out of the row.
 */
extern const srl_dialect srl_standard_dialect;

/* This is the standard dialect with `rechecks_nested_limits`. */
extern const srl_dialect srl_rechecking_dialect;

/* Makes the column's constant DEFAULT the field's absent value. Says why it cannot, or NULL. */
const char *srl_plan_constant_default(struct srl_field *field, const struct srl_layout *layout);

#endif
