#include "drivers/starrocks/error_log.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/quote.h"
#include "format/decoder.h"

#define ENTRY_MARKER "Error: "
#define ROW_MARKER ". Row: "

enum {
    ENTRIES_MAX = 64 /* The server writes at most 51. */
};

typedef struct entry {
    srl_span reason;
    srl_span row; /* It has no data if the entry has no ROW_MARKER. */
    bool lists_values;
    bool is_verbatim; /* The entry quotes a row exactly as it was sent. */

    uint64_t match_count;
    uint64_t index;
    /* The entry lists more values than the row has, so the table may have changed. */
    bool has_extra_values;

    /* What is left to compare with the current row. It has no data once they differ. */
    srl_span unread;
} entry;

typedef struct error_log {
    entry entries[ENTRIES_MAX];
    size_t count;
} error_log;

static const char *find(srl_span text, const char *part)
{
    return memmem(text.data, text.size, part, strlen(part));
}

/*
 * Returns the text before the first `mark`, and leaves what follows it. Without a mark, it returns
 * all the text and leaves no data.
 */
static srl_span cut(srl_span *text, const char *mark)
{
    srl_span whole = *text;
    const char *found = find(whole, mark);
    if (found == NULL) {
        *text = (srl_span){0};
        return whole;
    }
    size_t size = (size_t)(found - whole.data);
    *text = (srl_span){found + strlen(mark), whole.size - size - strlen(mark)};
    return (srl_span){whole.data, size};
}

/* Steps past `start`. If the text starts otherwise, it is left without data. */
static bool skip(srl_span *text, srl_span start)
{
    bool is_there = text->data != NULL && text->size >= start.size &&
                    memcmp(text->data, start.data, start.size) == 0;
    *text = is_there ? (srl_span){text->data + start.size, text->size - start.size} : (srl_span){0};
    return is_there;
}

static bool starts_with(srl_span text, const char *start)
{
    return skip(&text, srl_span_of(start));
}

static void split_entries(srl_span text, error_log *log)
{
    text.size -= text.size > 0 && text.data[text.size - 1] == '\n';
    skip(&text, srl_span_of(ENTRY_MARKER));
    for (log->count = 0; text.data != NULL && log->count < ENTRIES_MAX; log->count++) {
        srl_span row = cut(&text, "\n" ENTRY_MARKER);
        srl_span lines = cut(&row, ROW_MARKER);
        srl_span reason = cut(&lines, "\n"); /* The server's own call stack follows. */

        /* A failed cast lists the fields as they were read, not the table's columns. */
        log->entries[log->count] =
            (entry){.reason = reason,
                    .row = row,
                    .lists_values = starts_with(row, "[") && !starts_with(reason, "Value '")};
    }
}

srl_log_summary srl_starrocks_summarize_error_log(srl_span text)
{
    error_log log;
    split_entries(text, &log);
    srl_log_summary summary = {.entry_count = log.count};
    for (const entry *each = log.entries; each < log.entries + log.count; each++) {
        summary.no_partition_count += starts_with(each->reason, "The row is out of partition");

        /* For one such NULL, some releases reject all 4,096 rows around it, and name none. */
        summary.is_count_inflated |=
            each->row.size == 0 && starts_with(each->reason, "NULL value in auto increment");
    }
    return summary;
}

/* The ways in which the server writes a value in a list. */
typedef enum spelling {
    BARE,
    QUOTED,
    ANY_WORD, /* Some text without a comma or a bracket. */
    ANY_TEXT, /* Text whose end cannot be told, so nothing after it can be compared. */
} spelling;

/*
 * Predicts how the server lists a value, which has no data if it is NULL. For BARE, `text` becomes
 * the expected spelling, which may point into `cell`.
 */
static spelling predict(const srl_type *type, bool is_known, srl_span *text, srl_cell *cell)
{
    srl_type_kind kind = type->kind;
    if (is_known && text->data == NULL) {
        *text = srl_span_of("NULL");
        return BARE;
    }
    if (is_known && kind == SRL_VARCHAR) {
        return QUOTED;
    }
    if (kind == SRL_ANY || kind >= SRL_JSON || srl_type_has_length(type)) {
        return ANY_TEXT;
    }
    /* The server prints floats, decimals and fractions of a second in its own way. */
    srload_value value = srload_text(text->data, text->size);
    if (!is_known || (kind > SRL_LARGEINT && kind < SRL_DATE) ||
        srl_check_for(type)(type, &value, &(srl_rules){0}, cell, NULL) != SRLOAD_OK) {
        return ANY_WORD;
    }
    *text = srl_cell_spell(cell);
    return find(*text, ".") == NULL ? BARE : ANY_WORD;
}

static bool is_at_end_of_value(srl_span list)
{
    return starts_with(list, ",") || starts_with(list, "]");
}

/* Steps past the value. Returns false if the list has a different one here. */
static bool skip_value(srl_span *list, spelling form, srl_span text)
{
    srl_span quote = srl_span_of(form == QUOTED ? "'" : "");
    if (form == ANY_WORD) {
        while (list->size > 0 && !is_at_end_of_value(*list)) {
            *list = (srl_span){list->data + 1, list->size - 1};
        }
    } else if (!skip(list, quote) || !skip(list, text) || !skip(list, quote)) {
        return false;
    }
    return is_at_end_of_value(*list);
}

/*
 * Compares one column of the row with each list that has matched so far. Returns whether any list
 * is still undecided.
 */
static bool compare_column(error_log *log, const srl_decoder *decoder, const srl_column *column)
{
    const srl_layout *layout = decoder->format->layout;
    size_t place;
    bool is_sent = srl_index_find(&layout->index, srl_span_of(column->name), &place);
    if (!is_sent && layout->options.partial_update) {
        return true;
    }
    /* A missing value may also be a DEFAULT, or the filler of a delete. */
    srl_span text = is_sent ? decoder->texts[place] : (srl_span){0};
    bool is_known = is_sent && !layout->fields[place].feeds_expression &&
                    (text.data != NULL ||
                     (layout->fields[place].absent_expression == NULL && !decoder->is_delete));
    srl_cell cell;
    spelling form = predict(&column->type, is_known, &text, &cell);

    bool has_candidates = false;
    for (entry *each = log->entries; each < log->entries + log->count; each++) {
        srl_span *list = &each->unread;
        if (!skip(list, srl_span_of(list->data == each->row.data ? "[" : ", "))) {
            continue;
        }
        if (form == ANY_TEXT) {
            *list = srl_span_of("]");
        } else if (skip_value(list, form, text)) {
            has_candidates = true;
        } else {
            *list = (srl_span){0};
        }
    }
    return has_candidates;
}

/* Compares the row that the decoder has read with every list of values. */
static void match_lists(error_log *log, const srl_decoder *decoder, const srl_schema *table,
                        uint64_t index)
{
    for (entry *each = log->entries; each < log->entries + log->count; each++) {
        each->unread = each->lists_values && !each->is_verbatim ? each->row : (srl_span){0};
    }
    for (size_t i = 0; i < table->count && compare_column(log, decoder, &table->columns[i]); i++) {
    }
    srl_span with_op = srl_span_of(decoder->is_delete ? ", 1]" : ", 0]");
    for (entry *each = log->entries; each < log->entries + log->count; each++) {
        if (each->unread.data != NULL) {
            each->match_count++;
            each->index = index;
            each->has_extra_values =
                !srl_span_equals(each->unread, srl_span_of("]")) &&
                (table->model == SRL_MODEL_DUPLICATE || !srl_span_equals(each->unread, with_op));
        }
    }
}

/* Equal rows have an entry each. Older servers leave the row of some entries empty. */
static bool match_verbatim(error_log *log, srl_span row, uint64_t index)
{
    for (entry *each = log->entries; each < log->entries + log->count; each++) {
        if (!each->is_verbatim && row.size > 0 && srl_span_equals(each->row, row)) {
            *each = (entry){each->reason, each->row, .is_verbatim = true, .match_count = 1,
                            .index = index};
            return true;
        }
    }
    return false;
}

/*
 * The log escapes nothing, so a value can pose as an entry. The log was split rightly if each entry
 * has a ROW_MARKER and no row has one. Returns false if it was not, and without memory.
 */
static bool match_rows(error_log *log, const srl_whole_load *load, srl_decoder *decoder)
{
    bool has_lists = false;
    for (const entry *each = log->entries; each < log->entries + log->count; each++) {
        if (each->row.data == NULL) {
            return false;
        }
        has_lists |= each->lists_values && load->base.table != NULL && load->base.layout->count > 0;
    }
    srl_span row;
    uint64_t index;
    load->rows->rewind(load->rows);
    while (load->next_row(load->rows, &row, &index)) {
        if (find(row, ROW_MARKER) != NULL) {
            return false;
        }
        if (match_verbatim(log, row, index) || !has_lists) {
            continue;
        }
        if (!srl_decode_texts(decoder, row)) {
            return false;
        }
        match_lists(log, decoder, load->base.table, index);
    }
    return true;
}

static srl_quotation quote_entry(const srl_starrocks *starrocks, const entry *logged)
{
    srl_buf text = {0};
    srl_buf_put_span(&text, logged->reason);
    if (logged->row.size > 0) {
        srl_buf_put_text(&text, ROW_MARKER);
        srl_buf_put(&text, logged->row.data, SRL_MIN(logged->row.size, sizeof(srl_quotation) * 2));
    }
    srl_quotation quotation =
        srl_web_quote(&starrocks->web, text.failed ? logged->reason : srl_buf_span(&text));
    srl_buf_free(&text);
    return quotation;
}

/* Records the column that the entry's reason names, if it is one of the table's. */
static void blame_column(const entry *logged, const srl_schema *table, srload_error **err)
{
    static const char *const leads[] = {" column '", "The type of '", "The max length of '"};
    for (size_t i = 0; table != NULL && i < SRL_COUNT(leads); i++) {
        srl_span rest = logged->reason;
        size_t index;
        cut(&rest, leads[i]);
        if (rest.data != NULL && srl_index_find(&table->index, cut(&rest, "'"), &index)) {
            srl_error_set_column(err, table->columns[index].name);
            return;
        }
    }
}

void srl_starrocks_read_error_log(const srl_starrocks *starrocks, srl_span text,
                                  const srl_whole_load *load, srl_verdict *verdict)
{
    error_log log;
    split_entries(text, &log);
    if (log.count == 0) {
        return;
    }
    /* The reply's own message, "too many filtered rows", gives no reason. */
    srl_error_prefix(&verdict->detail, "the server rejected rows, the first with \"%s\"",
                     quote_entry(starrocks, &log.entries[0]).text);
    srl_decoder decoder;
    bool is_matched = srl_decoder_init(&decoder, load->base.format, NULL) == SRLOAD_OK &&
                      match_rows(&log, load, &decoder);
    srl_decoder_free(&decoder);
    for (const entry *each = log.entries; is_matched && each < log.entries + log.count; each++) {
        srl_rejection *rejection =
            each->match_count == 1 && !each->has_extra_values
                ? srl_push(&verdict->rejections, &verdict->rejection_count, sizeof *rejection)
                : NULL;
        if (rejection != NULL) {
            *rejection = (srl_rejection){
                each->index, srl_error_new("bad_rows", "the server rejected the row with \"%s\"",
                                           quote_entry(starrocks, each).text)};
            blame_column(each, load->base.table, &rejection->reason);
        }
    }
}
