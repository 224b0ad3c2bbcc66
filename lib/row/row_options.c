#include "base/alloc.h"
#include "base/text/text.h"
#include "row/layout.h"

#define OPTION(member, type) SRL_OPTION(srl_row_options, member, type)

static const srl_option options[] = {
    {OPTION(columns, TEXT), .list = SRL_LIST_OF_NAMES, .unset = "the table's, less generated ones",
     .help = "The values of a row, in order: comma-separated names, backticks optional."},
    {OPTION(schema, TEXT), .unset = "read from the server",
     .help = "Column definitions (`id BIGINT NOT NULL, v VARCHAR(16)`), or `none` to check "
             "nothing. With either, `open` makes no network call. Definitions are verified before "
             "the first load: a mismatch fails the rows, and loads wait while the table "
             "cannot be read. With `infer`, the sink loads nothing and [finds a "
             "table](create-table.md#from-c) for its rows."},
    {OPTION(unchecked_columns, TEXT), .list = SRL_LIST_OF_NAMES,
     .help = "Comma-separated names of the columns that take values although the sink [cannot "
             "check their type](destinations.md#types-that-cannot-be-checked)."},
    {OPTION(primary_key, TEXT), .list = SRL_LIST_OF_NAMES, .unset = "the table's",
     .help = "Names the keys, where the schema does not."},
    {.key = SRL_EXPRESSION_PREFIX,
     .type = SRL_OPTION_FAMILY,
     .needs_support = true,
     .help = "The SQL that fills column NAME, such as `upper(code)`. See "
             "[expressions](types.md#expressions)."},
    {OPTION(timezone, TEXT),
     .help =
         "An IANA name or `±HH:MM`: the zone of the table's wall clock. Without it an instant is "
         "refused, not shifted by a guess, unless the store "
         "[keeps instants](destinations.md#times)."},
    {OPTION(rounding, BOOL), .fallback = "false",
     .help = "Round surplus digits instead of refusing the row."},
    {OPTION(ignore_unknown_fields, BOOL), .fallback = "false",
     .help = "[Drop fields](delivery.md#fields-without-a-column) that have no column, instead of "
             "refusing the row."},
    {OPTION(enable_upsert_delete, BOOL), .needs_support = true, .fallback = "false",
     .help = "Allow deletes. A table that is known to have no primary key is refused."},
    {OPTION(partial_update, BOOL), .needs_support = true, .fallback = "false",
     .help = "Leave the columns that are not in `columns` as they are. It needs keys."},
    {OPTION(merge_condition, TEXT), .needs_support = true,
     .help = "A column: a row applies only if its value there is at least the stored one. "
             "Primary-key tables only; rules out deletes."},
    {.key = SRL_CDC_HINT_PREFIX,
     .type = SRL_OPTION_FAMILY,
     .help = "How change events write column NAME, where they do not say: `micros`, `decimal:2` "
             "and so on. See [encodings](cdc.md#encodings)."},
    {OPTION(cdc_tables, TEXT), .unset = "the first that comes",
     .help = "The [source tables](canal-maxwell.md#one-topic-many-tables) whose messages from "
             "Canal or Maxwell apply, as `shop.orders,shop.orders_*`. Other messages are skipped."},
    {OPTION(cdc_timezone, TEXT), .help = "The zone in which Canal, or a bootstrap of Maxwell, "
                                         "[prints a TIMESTAMP](canal-maxwell.md#timestamp)."},
};

const srl_option_table srl_row_option_table = {"Columns and values", options, SRL_COUNT(options)};

bool srl_schema_is_word(const char *schema, const char *word)
{
    return schema != NULL && srl_span_is_nocase(srl_span_trim(srl_span_of(schema)), word);
}
