/*
 * Chooses the SQL that undoes each of Debezium's encodings. None of it reads the job's time zone.
 *
 * Only constants have a CAST. If a generated column reads a column whose expression has any other
 * CAST, the FE fails to plan each task, and the job stays RUNNING and loads nothing. So functions
 * and operators convert their arguments. They never get a bare field, which the server would then
 * read as that type, by laxer rules; in concat() a field stays text.
 */
#ifndef SRL_ROUTINE_LOAD_RECIPES_H
#define SRL_ROUTINE_LOAD_RECIPES_H

#include "input/cdc/change.h"

/* How a field's text becomes a column's value. Each part is SQL, in which @ is what it reads. */
typedef struct srl_recipe {
    const char *steps[3]; /* Each step reads the result of the one before. Any may be NULL. */
    const char *filler;   /* In a delete, this stands in for the steps' result. */
    const char *finish;   /* This converts the result to the column's type. It may be NULL. */
    /* A condition on the text. If it is NULL, a NULL result means invalid text. */
    const char *invalid_if;
    /* A condition on text that converts, but may be stored as another value. It may be NULL. */
    const char *ambiguous_if;
    bool may_be_unavailable; /* Debezium's placeholder would pass for a value. */
} srl_recipe;

/*
 * Returns NULL if there is a recipe that keeps every value, and otherwise the reason and the cure.
 */
const char *srl_recipe_choose(srl_recipe *recipe, srl_cdc_kind kind, const srl_type *type,
                              const char *zone_step);

/*
 * Returns an `ambiguous_if` by the rules of input/cdc/guess.h, or NULL. It is for an encoding that
 * neither a schema nor a hint has named.
 */
const char *srl_ambiguity_of_guess(srl_cdc_kind kind, srl_cdc_evidence evidence);

/* The `ambiguous_if` for a JSON column that the server stores flattened. */
extern const char srl_ambiguity_of_flat_json[];

/* This is the `ambiguous_if` for a LARGEINT, which may get a BIGINT UNSIGNED that has wrapped. */
extern const char srl_ambiguity_of_wrap[];

#endif
