/*
 * Compares the table that rows were encoded for with the table as it is now, and finds the rows
 * that the difference would spoil. A server discards the value of a column that is gone, may change
 * one whose type is another, and stores a delete as a row in a table without a primary key; and it
 * still reports success. A diff belongs to one thread, and needs no lock.
 */
#ifndef SRL_TABLE_DIFF_H
#define SRL_TABLE_DIFF_H

#include "format/decoder.h"
#include "format/encoder.h"

typedef struct srl_table_diff {
    const srl_format *format;
    unsigned traits;
    const srl_schema *table;
    const srl_schema *sent_for;

    struct srl_field_change *changes;
    size_t change_count;
    bool refuses_deletes;
    bool refuses_all; /* The table can no longer honour merge_condition. */
    bool has_failed_a_delete;
    srl_decoder decoder;
    srl_encoder encoder;
} srl_table_diff;

/*
 * `traits` are those of all the rows. For rows that are stored already, `sent_for` is the table
 * that their request was written for; otherwise it is NULL. Returns false without memory. Free the
 * diff even then.
 */
bool srl_table_diff_init(srl_table_diff *diff, const srl_format *format, unsigned traits,
                         const srl_schema *table, const srl_schema *sent_for);
void srl_table_diff_free(srl_table_diff *diff);

/* Whether any row could be spoilt. If not, no row may be checked. */
static inline bool srl_table_diff_matters(const srl_table_diff *diff)
{
    return diff->change_count > 0 || diff->refuses_deletes || diff->refuses_all;
}

/* Checks an encoded row, without its row_end. Returns false without memory. */
bool srl_table_diff_check_row(srl_table_diff *diff, srl_span row, bool *fits);

/* Returns one error for all the rows that did not fit. There must have been one. */
srload_error *srl_table_diff_explain(const srl_table_diff *diff);

#endif
