#include "api/options.h"

#include "append/parallel.h"
#include "base/alloc.h"
#include "delivery/policy.h"
#include "drivers/common/delimited.h"
#include "drivers/registry.h"

#define TEBIBYTE (INT64_C(1) << 40)
#define OPTION(member, type) SRL_OPTION(srl_sink_options, member, type)

static const srl_option sink_options[] = {
    {OPTION(destination, CHOICE), .choices = SRL_DRIVER_CHOICES,
     .fallback = srl_default_driver_name,
     .help = "The [store](destinations.md), unless the scheme of `url` chooses one. Some have "
             "other defaults, which their pages give."},
    {OPTION(name, TEXT), .unset = "the table",
     .help = "What events and dead letters call this sink."},
    {OPTION(compression, CHOICE), .needs_support = true, .choices = SRL_COMPRESSION_NAMES,
     .fallback = "none",
     .help = "Of request bodies, by the sender. It [pays on slow links](benchmark.md#compression), "
             "and takes a third of the buffer."},
    {OPTION(batch_max_rows, INTEGER), .fallback = "500000", .min = 1, .max = INT32_MAX,
     .help = "A batch ends at this, or at either of the next two. While none of the three is set, "
             "the [first batches](delivery.md#batches) of a bulk load are smaller."},
    {OPTION(batch_max_bytes, SIZE), .fallback = "32MiB", .min = 1, .max = TEBIBYTE,
     .help = "Of the request body. At most half the buffer is used, so that one batch fills while "
             "another is sent; and no more than the server is known to take."},
    {OPTION(batch_interval_ms, INTEGER), .fallback = "5000", .min = 0, .max = INT32_MAX,
     .help = "From a batch's first row. While loads are waiting it ends no batch, so a slow server "
             "gets fewer and larger loads."},
    {OPTION(buffer_max_bytes, SIZE), .fallback = "128MiB", .min = 4096, .max = TEBIBYTE,
     .help = "All the rows that the sink holds: filling, waiting, being sent, or undelivered."},
    {OPTION(append_timeout_ms, INTEGER), .fallback = "30000", .min = -1, .max = INT32_MAX,
     .help = "How long an append waits for room; -1 without limit."},
    {OPTION(encode_threads, INTEGER), .unset = "the CPUs that the process may use, at most 8",
     .min = 1, .max = SRL_ENCODE_THREADS_MAX,
     .help =
         "The most threads that check and encode [one large call](delivery.md#large-calls), the "
         "caller's among them."},
    {OPTION(max_in_flight, INTEGER), .needs_support = true,
     .unset = "4 for a duplicate-key table outside a pool, else 1", .min = 1, .max = 64,
     .help = "Loads under way at once, each on a thread. Above 1, loads may commit out of order."},
    {OPTION(label_prefix, TEXT), .fallback = "srload_",
     .help = "Up to 72 letters, digits, `_` and `-`. What follows it is unique across sinks, "
             "processes and restarts."},
    {OPTION(pool, TEXT), .help = "Sinks that name one [pool](delivery.md#many-tables) share their "
                                 "threads, and the `buffer_max_bytes` of the first."},
    {OPTION(spool_dir, TEXT), .help = "Keep accepted rows in [files](spool.md) here until they "
                                      "have an outcome. Its parent must exist."},
    {OPTION(spool_max_bytes, SIZE), .fallback = "10GiB", .min = 64 << 10, .max = 1024 * TEBIBYTE,
     .help = "For this sink's files."},
    {OPTION(spool_take_over, TEXT), .list = SRL_LIST_OF_WORDS,
     .help = "Also load the spooled rows that were [meant for these addresses](spool.md#clusters), "
             "as `host:port`, comma-separated."},
    {OPTION(schema_refresh_ms, INTEGER), .needs_support = true, .fallback = "0", .min = 0,
     .max = INT32_MAX,
     .help = "The least time between two [checks of the table](delivery.md#a-table-that-changes). "
             "Above 0, the loads in between go unchecked."},
    {OPTION(allow_unchecked, BOOL), .fallback = "false",
     .help = "Send rows, with a warning, to a table that the sink [cannot "
             "read](delivery.md#a-table-that-cannot-be-read)."},
    {OPTION(on_bad_row, CHOICE), .needs_support = true, .choices = "isolate|fail_batch",
     .fallback = "isolate",
     .help = "When the server rejects rows: [hand back those](delivery.md#bad-rows) and load the "
             "rest, or hand back all."},
    {OPTION(isolate_max_loads, INTEGER), .needs_support = true, .unset = "no limit", .min = 1,
     .max = 1000000,
     .help = "The most loads spent on that for one batch, after which what is left of it fails, "
             "good rows too."},
    {OPTION(on_failure, CHOICE), .choices = "continue|stop",
     .unset = "`stop` with `enable_upsert_delete`, else `continue`",
     .help = "With `stop`, nothing more is taken or sent until the failure is acknowledged."},
    {OPTION(dead_letter_path, TEXT),
     .help = "Undelivered rows go to [this file](delivery.md#dead-letters) instead of waiting for "
             "`poll`."},
    {OPTION(discard_undelivered, BOOL), .fallback = "false",
     .help = "Drop [undelivered rows](delivery.md#failures) that you have not collected, when new "
             "rows need their room and at `free`."},
    {OPTION(log_level, CHOICE), .choices = "off|warning|info", .fallback = "off",
     .help = "Also write events to standard error; `warning` leaves out loaded batches."},
    {OPTION(dry_run, BOOL), .fallback = "false",
     .help = "Check each row, count it as filtered, and send none. `mark_settled` stays 0. Rules "
             "out `spool_dir` and `transactional`."},
    {OPTION(journal, BOOL), .fallback = "false",
     .help = "Each load waits until you have [recorded it](resume.md#in-your-own-program), by "
             "calls of the C API. Rules out `spool_dir` and `transactional`."},
};

const srl_option_table srl_sink_option_table = {"Batches and failures", sink_options,
                                                SRL_COUNT(sink_options)};

#define POLICY(member, type) SRL_OPTION(srl_policy, member, type)
#define BACKOFF(name, member, option_type)                                                         \
    .key = (name), .type = SRL_OPTION_##option_type, .offset = offsetof(srl_policy, backoff.member)

static const srl_option policy_options[] = {
    {POLICY(max_retries, INTEGER), .fallback = "-1", .min = -1, .max = INT32_MAX,
     .help = "For each load, of errors that can pass, failed questions about its label included; "
             "-1 without limit."},
    {POLICY(max_commit_retries, INTEGER), .fallback = "-1", .min = -1, .max = INT32_MAX,
     .help = "For each transaction in a call of `commit` or `recover`, which then ends as at its "
             "timeout; -1 without limit."},
    {POLICY(unknown_error_retry_ms, INTEGER), .fallback = "600000", .min = -1, .max = INT32_MAX,
     .help = "For how long a load is retried through errors that the sink [does not "
             "know](delivery.md#retries); -1 without limit."},
    {BACKOFF("retry_backoff_ms", first_ms, INTEGER), .fallback = "250", .min = 0, .max = INT32_MAX,
     .help = "Wait n, from 0, is min(this × multiplierⁿ, max), less up to 20% of jitter. An "
             "overloaded server adds 2 to n."},
    {BACKOFF("retry_backoff_multiplier", multiplier, REAL), .fallback = "2", .min = 1, .max = 1000,
     .help = "The multiplier."},
    {BACKOFF("max_retry_backoff_ms", max_ms, INTEGER), .fallback = "30000", .min = 0,
     .max = INT32_MAX, .help = "The max."},
    {POLICY(load_timeout_ms, INTEGER), .fallback = "120000", .min = 1, .max = 259200000,
     .help = "The server's `timeout`, rounded up to seconds. The sink waits a tenth and a second "
             "longer."},
    {POLICY(label_window_ms, INTEGER), .needs_support = true, .fallback = "0", .min = 0,
     .max = INT32_MAX,
     .help = "Your word that the server [remembers a label](delivery.md#lost-replies) for this "
             "long. It is taken only where the sink has no earlier label as proof."},
    {POLICY(wait_visible, BOOL), .needs_support = true, .fallback = "false",
     .help = "Count a batch as loaded only once queries can see it."},
    {POLICY(transactional, BOOL), .needs_support = true, .fallback = "false",
     .help = "[Two-phase commit](transactions.md): batches are only prepared, until you commit "
             "their checkpoint."},
};

const srl_option_table srl_policy_option_table = {"Retries", policy_options,
                                                  SRL_COUNT(policy_options)};

static const srl_option_table *const common[] = {&srl_row_option_table, &srl_format_option_table,
                                                 &srl_sink_option_table, &srl_policy_option_table};

bool srl_option_is_supported(const srl_driver *driver, const srl_option_table *table,
                             const srl_option *option)
{
    bool has_table = srl_driver_has_table(driver, table);
    for (size_t i = 0; i < SRL_COUNT(common); i++) {
        has_table |= common[i] == table;
    }
    return has_table && srl_driver_supports(driver, option);
}

const srl_option_table *srl_option_table_at(size_t index)
{
    const srl_option_table *table = srl_registry_option_table(index);
    if (table != NULL) {
        return table;
    }
    size_t past = 0; /* How far the index is past the drivers' tables. */
    while (past < index && srl_registry_option_table(index - past - 1) == NULL) {
        past++;
    }
    return past < SRL_COUNT(common) ? common[past] : NULL;
}
