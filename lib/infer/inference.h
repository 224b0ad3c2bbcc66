/*
 * An inference takes rows as a sink does, keeps none, and finds the columns that would hold them
 * all. It is what a sink with `schema=infer` has in place of its other modules, and the sink's
 * monitor guards it. docs/create-table.md has the rules.
 *
 * inference.c keeps the columns, and rows.c finds their values in each kind of row.
 */
#ifndef SRL_INFERENCE_H
#define SRL_INFERENCE_H

#include "infer/profile.h"

typedef struct srl_inferred_column {
    char *name;
    srl_profile profile;
    uint64_t value_count; /* This many rows have had a value other than NULL. */
    uint64_t last_naming; /* This is the inference's `naming` when the column was last named. */

    /* These two are set once the inference is settled. */
    srl_type type;
    char *type_sql;
} srl_inferred_column;

/* Refuses a name that the store's tables cannot have. */
typedef srload_status srl_name_rule(const char *name, srload_error **err);

typedef struct srl_inference {
    srl_layout layout; /* It has the options and their rules, but no fields. */
    srl_name_rule *check_name;
    srl_profiler profiler;

    srl_inferred_column *columns; /* They are in the order in which they first came. */
    size_t count;
    srl_keymap index;
    uint64_t row_count;
    uint64_t naming; /* It counts the rows and batches that named their columns. */
    bool is_settled;
} srl_inference;

/* The config must outlive the inference, which is set even after a failure. The rule may be NULL.
 */
srload_status srl_inference_new(const srload_config *config, srl_name_rule *check_name,
                                srl_inference **out, srload_error **err);
void srl_inference_free(srl_inference *self);

/*
 * Finds the column of a name in the current naming, and adds it if it is new. `*index` is a guess
 * at first, and then the column's, or SIZE_MAX if the name is ignored.
 */
srload_status srl_inference_find(srl_inference *self, srl_span name, size_t *index,
                                 srload_error **err);

/* Chooses each column's type. */
srload_status srl_inference_settle(srl_inference *self, srload_error **err);

/* These take what the public appends take. Those for many rows add to `*taken`. */
srload_status srl_infer_rows(srl_inference *self, const srload_value *values, size_t count,
                             size_t row_count, size_t *taken, srload_error **err);
srload_status srl_infer_named(srl_inference *self, const char *const *names,
                              const srload_value *values, size_t count, srload_error **err);
srload_status srl_infer_json(srl_inference *self, srl_span object, srload_error **err);
srload_status srl_infer_json_rows(srl_inference *self, const char *const *objects,
                                  const size_t *sizes, size_t row_count, size_t *taken,
                                  srload_error **err);
srload_status srl_infer_arrow(srl_inference *self, const struct ArrowSchema *schema,
                              const struct ArrowArray *batch, size_t *taken, srload_error **err);

#endif
