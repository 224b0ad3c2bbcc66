/*
 * A load's error log. The input is lines of options up to an empty one, raw rows with | between
 * them, a form feed, and then the log.
 */
#include "drivers/starrocks/error_log.h"
#include "stress/fuzz/destination.h"

#define PASSWORD "hush-hush"

enum {
    ROWS_MAX = 16
};

typedef struct sent_rows {
    srl_source source;
    srl_span rows[ROWS_MAX];
    size_t count;
    size_t next;
} sent_rows;

static void rewind_rows(srl_source *source)
{
    ((sent_rows *)source)->next = 0;
}

static bool next_row(srl_source *source, srl_span *row, uint64_t *index)
{
    sent_rows *sent = (sent_rows *)source;
    if (sent->next == sent->count) {
        return false;
    }
    *index = sent->next;
    *row = sent->rows[sent->next++];
    return true;
}

static const srl_starrocks *destination(void)
{
    static fuzz_table table;
    static srl_starrocks *starrocks;
    if (starrocks == NULL) {
        srl_span options = srl_span_of("url=fe1\ndatabase=d\ntable=t\npassword=" PASSWORD);
        require(table_take_options(&table, &options));
        starrocks = destination_open(&table.config);
        require(starrocks != NULL);
    }
    return starrocks;
}

static void require_explained(const srload_error *reason)
{
    require_legible(reason);
    require(strstr(srload_error_message(reason), PASSWORD) == NULL);
}

static bool has(srl_span text, srl_span part)
{
    return memmem(text.data, text.size, part.data, part.size) != NULL;
}

static srl_verdict read_log(const fuzz_table *table, sent_rows *sent, srl_span log)
{
    srl_whole_load load = {.base.layout = &table->layout,
                           .base.format = &table->format,
                           .base.table = &table->layout.schema,
                           .rows = &sent->source,
                           .next_row = next_row};
    srl_verdict verdict = {.detail = srl_error_new("bad_rows", "too many filtered rows")};
    srl_starrocks_read_error_log(destination(), log, &load, &verdict);
    require_explained(verdict.detail);
    for (size_t i = 0; i < verdict.rejection_count; i++) {
        require(verdict.rejections[i].index < sent->count);
        require(has(log, sent->rows[verdict.rejections[i].index]) ||
                has(log, srl_span_of(". Row: [")));
        require_explained(verdict.rejections[i].reason);
    }
    return verdict;
}

/* Whatever the first row holds, an entry that quotes it, in its reason too, blames no other. */
static void require_no_other_is_blamed(const fuzz_table *table, sent_rows *sent)
{
    srl_buf log = {0};
    srl_buf_put_text(&log, "Error: cannot take '");
    srl_buf_put_span(&log, sent->rows[0]);
    srl_buf_put_text(&log, "'. Row: ");
    srl_buf_put_span(&log, sent->rows[0]);
    srl_buf_put_char(&log, '\n');
    srl_verdict verdict = read_log(table, sent, srl_buf_span(&log));
    require(verdict.rejection_count == 0 ||
            (verdict.rejection_count == 1 && verdict.rejections[0].index == 0));
    srl_verdict_free(&verdict);
    srl_buf_free(&log);
}

void fuzz(srl_span input)
{
    fuzz_table table = {0};
    if (table_take_options(&table, &input) && table_read_options(&table) && table_build(&table)) {
        sent_rows sent = {.source.rewind = rewind_rows};
        for (srl_span rows = take_until(&input, '\f'); rows.size > 0 && sent.count < ROWS_MAX;) {
            sent.rows[sent.count] = take_until(&rows, '|');
            sent.count += table_take_raw(&table, sent.rows[sent.count], NULL) == SRLOAD_OK;
        }
        srl_verdict verdict = read_log(&table, &sent, input);
        srl_verdict_free(&verdict);
        if (sent.count > 0) {
            require_no_other_is_blamed(&table, &sent);
        }
    }
    table_free(&table);
}
