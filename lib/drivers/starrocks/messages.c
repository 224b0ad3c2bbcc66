/*
 * The error messages that a load can get from StarRocks 3.3 to 4.1, and a few of older releases.
 *
 * A pattern is a fragment of a message, in any case, where `*` stands for any text. Messages quote
 * names, values and expressions, which could read like a pattern. But the server's own words come
 * first, so the pattern that starts earliest wins, and none may start inside or after a quotation.
 * Of two that start at the same place, the one that is listed first wins.
 *
 * Words that only wrap another message, or only report that something else has failed, are left
 * out: they would hide what follows, or have a permanent error retried for ever.
 */
#include "drivers/starrocks/messages.h"

#include "base/alloc.h"
#include "base/text/text.h"

enum {
    WRAPPING_MAX_BYTES = 1024 /* No pattern starts later, which bounds the work on a long reply. */
};

typedef struct entry {
    const char *const *patterns; /* The list ends in NULL. */
    srl_meaning meaning;
} entry;

#define ANY_OF(...) ((const char *const[]){__VA_ARGS__, NULL})
#define RECHECKED(cause, hint)                                                                     \
    {                                                                                              \
        SRL_VERDICT_RETRY, (cause), (hint), true, false, SRL_CASE_NONE                             \
    }
#define DENIED(hint)                                                                               \
    {                                                                                              \
        SRL_VERDICT_RETRY, "access_denied", (hint), true, false, SRL_CASE_DENIED                   \
    }
#define BAD_ROWS(hint) SRL_MEANS(BAD_ROWS, "bad_rows", hint)
#define BAD_REQUEST(hint) SRL_MEANS(REFUSED, "bad_request", hint)

#define EXPRESSION_HINT "check the options columns, expression.NAME and header.where"
#define HEADER_HINT "check the options header.NAME"

static const entry entries[] = {
    {ANY_OF("Label [*] has already been used"), SRL_MEANS(LABEL_RUNNING, "label_in_use", "")},

    /*
     * The load may have committed. A BE repeats a commit whose answer was lost, so that goes for
     * every error that the FE can raise before it has looked at the transaction's state.
     */
    {ANY_OF("FE RPC failure", "Couldn't open transport for", "Thrift client has not been setup",
            "current fe is not master", "current fe is not leader", "Transaction status unknown",
            "disable_load_job is set to true, all load jobs are prevented", "publish timeout: ",
            "transaction fail to commit, ", "Node * is not alive", "Can't find node id"),
     SRL_MEANS(UNCLEAR, "unavailable", "")},
    {ANY_OF("get database write lock timeout", "Failed to acquire lock",
            "Failed to acquire read lock"),
     SRL_MEANS(UNCLEAR, "overloaded", "")},
    {ANY_OF("transaction not found", "No transaction found", "Can't find the transaction",
            "Transaction with label * not exists", "Transaction with op[*] has no node",
            "transaction with id * does not exist", "Transaction is in processing",
            "txn could not be * because task state is", "Can not commit * transaction"),
     SRL_MEANS(UNCLEAR, "aborted", "")},

    /* The server needs fewer loads. */
    {ANY_OF("Failed to load data into tablet * too many versions", "Too many versions",
            "rowset commit failed too many pending rowsets",
            "Failed to load data into partition * too large compaction score",
            "timed out due to ingestion slowdown", "Commit rate exceeds compaction throughput"),
     SRL_MEANS(OVERLOADED, "too_many_versions",
               "loads come faster than compaction; flush less often, or raise batch_interval_ms")},
    {ANY_OF("Memory of * exceed limit*the limit of single query"),
     SRL_MEANS(OVERLOADED, "overloaded",
               "lower batch_max_bytes, or raise header.exec_mem_limit and header.load_mem_limit")},
    {ANY_OF("Memory of * exceed limit", "memory limit exceeded", "exceed limit of memory",
            "Mem usage has exceed the", "primary key memory usage exceeds the limit",
            "Failed to parse json*error: MEMALLOC", "Thread pool is at capacity",
            "Put planfragment * to thread pool failed", "The server is overcrowded"),
     SRL_MEANS(OVERLOADED, "overloaded", "")},
    {ANY_OF("current running txns on db", "txn num per be exceeds limit",
            "Txn number exceeds the limit", "exceed http cuncurrent limit",
            "exceed http concurrent limit", "get database read lock timeout",
            "Too many create partition requests"),
     SRL_MEANS(RETRY, "overloaded", "")},

    /* Nodes are down, or take no loads for now. */
    {ANY_OF("No backend alive", "No backend or compute node alive", "No available backends",
            "No alive backend", "No alive compute node", "No available worker group",
            "Warehouse * is not available", "Warehouse * has been suspended",
            "Failed to get primary backend", "Failed to get workers by group id",
            "Tablet lost replicas", "Check if any backend is down", "Commit failed. txn: * quorum",
            "table '* has unfinished tablets", "Unknown node_id: "),
     SRL_MEANS(RETRY, "unavailable", "")},
    {ANY_OF("Service is shutting down", "FragmentManager shutdown in progress",
            "Thread pool was shut down", "The pool has been shut down",
            "disable_load_job is set to true, all load jobs are rejected",
            "The cluster is under recovery mode", "Cannot write RESTORE state table"),
     SRL_MEANS(RETRY, "unavailable", "")},
    {ANY_OF("The cluster is under safe mode"),
     SRL_MEANS(RETRY, "unavailable", "free some disk space on the BEs")},

    /* A BE could not write to another, or to shared storage. That comes before any commit. */
    {ANY_OF("Not connected to ", "Fail to connect Socket", "Fail to write into Socket",
            "Fail to keep-write into Socket", "Fail to read from Socket", "Got EOF of Socket",
            "]Reached timeout", "Server is going to quit", "Server is stopping",
            "Connect *:* failed.", "no associated load channel",
            "primary replica failed to sync data", "failed replica num exceed max fail num",
            "wait secondary replicas timeout", "can't get status from primary",
            "wait txn log timed out", "starlet err "),
     SRL_MEANS(RETRY, "unavailable", "")},

    /* The table's tablets are being created, replaced or repaired. */
    {ANY_OF("Fail to get tablet, perhaps", "Tablet is deleted, perhaps", "Not found tablet",
            "tablet not exist during commit txn", "Tablet is in error state",
            "tablet updates is in error state", "fail to create tablet",
            "Wait in buildPartitionsConcurrently exceeded timeout",
            "Table[*]'s meta has been changed", "Table replication num should be less than",
            "Failed to find enough hosts", "rollup index is being created on the table",
            "schema change operation is in progress on the table"),
     SRL_MEANS(RETRY, "unavailable", "")},

    /* The server gave the load up. */
    {ANY_OF("timeout by txn manager", "Cancelled because of runtime state is cancelled",
            "The load is timeout, and will be aborted", "transaction is aborted by timeout"),
     SRL_MEANS(RETRY, "aborted", "raise load_timeout_ms, or lower batch_max_bytes")},
    {ANY_OF("user cancel", "User Aborted", "system cancel", "coordinate BE is down",
            "transaction is aborted",
            "txn does not exist: ", "can not find stream load task by txnId",
            "create partition failed. error: txn * not exist",
            "create partition failed. error: txn * is ABORTED",
            "immutable partition failed. error: txn * does not exist",
            "receive body don't equal with body bytes"),
     SRL_MEANS(RETRY, "aborted", "")},
    {ANY_OF("Failed to commit txn when callback *could not be found"),
     {SRL_VERDICT_REFUSED, "aborted",
      "an FE that has restarted, or has become the leader, cannot commit what was prepared "
      "before; roll it back and send its rows again",
      .special_case = SRL_CASE_UNCOMMITTABLE}},

    /* Someone can repair these while the host runs. */
    {ANY_OF("Access denied for user * Please ask the admin to grant", "Access denied; you need",
            "Access denied."),
     DENIED("grant the account the INSERT privilege on the table")},
    {ANY_OF("Access denied", "no valid Basic authorization"), DENIED(SRL_LOGIN_HINT)},
    {ANY_OF("Database[*] data size exceeds quota", "Database[*] replica number exceeds quota"),
     SRL_MEANS(RETRY, "quota", "raise the quota with ALTER DATABASE")},
    {ANY_OF("disk * on backend * exceed limit usage", "No space left on device",
            "Cluster has no available capacity"),
     SRL_MEANS(RETRY, "quota", "free some disk space on the BEs")},
    {ANY_OF("unknown database", "Database[*] does not exist", "could not find db [",
            "Can't find db[", "databaseTransactionMgr[*] does not exist"),
     RECHECKED("unknown_table", "")},
    {ANY_OF("unknown table", "Database * is not found", "dbId=* is not exists"),
     SRL_MEANS(RETRY, "unknown_table", "")},
    {ANY_OF("data cannot be inserted into table with empty partition"),
     SRL_MEANS(RETRY, "unknown_table", "add a partition to the table")},

    /* A load without some of the rows can succeed. */
    {ANY_OF("too many filtered rows", "primary key size exceed", "Failed to iterate json",
            "Failed to parse json", "Failed to iterate document stream", "Unrecognized json format",
            "JSON string exceed maximum length", "CSV line length exceed limit",
            "Expr evaluate meet error", "time used with time_slice can't before",
            "failed to analyse partition value"),
     BAD_ROWS("")},
    {ANY_OF("Table * automatic create partition failed. error: partitions in one batch exceed"),
     SRL_TOO_LARGE("bad_rows",
                   "lower batch_max_rows, or raise the FE's max_partitions_in_one_batch")},
    {ANY_OF("Table * created partitions exceeded the maximum limit",
            "Automatically created partitions exceeded the maximum limit"),
     BAD_ROWS("drop old partitions, or raise the FE's limit")},
    {ANY_OF("memtable of tablet * delete with condition column"),
     BAD_ROWS("send deletes through a sink without merge_condition")},

    {ANY_OF("all partitions have no load data", "No partitions have data available",
            "No rows were imported from upstream"),
     {SRL_VERDICT_REFUSED, "no_rows", "", .special_case = SRL_CASE_NO_ROWS}},
    {ANY_OF("body size * exceed limit", "The size of this batch exceed the max size",
            "payload size [*] of single write beyond", "The input payload size is beyond",
            "The input size for compression should be less than"),
     SRL_TOO_LARGE("batch_too_large", "lower batch_max_bytes")},

    /* The columns, or the expressions, do not suit the table. */
    {ANY_OF("generated column: * can not be specified",
            "materialized column: * can not be specified"),
     BAD_REQUEST("set the option columns, without the generated ones")},
    {ANY_OF("Column has no default value", "Column(*) has no default value",
            "Column(*) has unsupported default value", "column has no source field",
            "key column * not in partial update columns",
            "column * needs to be used for expression evaluation",
            "Referenced column '*' can't be found", "unknown reference column"),
     BAD_REQUEST("add the column to the option columns")},
    {ANY_OF("Cannot invoke * because \"replaceExpr\" is null", "\"replaceExpr\" is null"),
     BAD_REQUEST("add each column that a generated column or a materialized view reads to the "
                 "option columns")},
    {ANY_OF("Cannot invoke *CastExpr.getTargetTypeDef()"),
     BAD_REQUEST("the server cannot plan a CAST in an expression whose column a view or a "
                 "generated column reads; write expression.NAME without it")},
    {ANY_OF("HLL column must use"),
     BAD_REQUEST("compute the column with expression.NAME=hll_hash(FIELD)")},
    {ANY_OF("bitmap column * require the function return type"),
     BAD_REQUEST("compute the column with expression.NAME=to_bitmap(FIELD)")},
    {ANY_OF("Cannot cast '", "Invalid type cast from"),
     BAD_REQUEST("the server has no such conversion; check expression.NAME, and the columns that "
                 "a generated column reads")},
    {ANY_OF("Not support cast"),
     BAD_REQUEST("an older server cannot fill MAP or STRUCT from JSON; for MAP, use format=csv")},
    {ANY_OF("Unsupported CSV type"), BAD_REQUEST("use format=json")},
    {ANY_OF("where statement is not a valid statement", "unknown column in where statement"),
     BAD_REQUEST("make header.where a condition on the table's columns")},
    {ANY_OF("Expr '*' analyze error", "No matching function", "Getting syntax error",
            "parse columns header failed", "Mapping column is not in table",
            "Mapping column can not ref", "Duplicate column",
            "Don't support aggregation function in load", "Unknown precision(",
            "load op type string not supported", "const load op type column should only be",
            "can't use time_slice for date", "period unit must in",
            "time_slice requires constant parameter",
            "Vectorized engine does not support the operator"),
     BAD_REQUEST(EXPRESSION_HINT)},

    /* The table does not allow this kind of load. */
    {ANY_OF("The data of '*' is a materialized view", "load table type is not OlapTable",
            "Only olap/lake table support stream load"),
     BAD_REQUEST("load into a table of StarRocks's own, not a view or an external table")},
    {ANY_OF("Only primary key table support partial update",
            "auto increment column in sort key do not support partial update",
            "can't partial update for column with row"),
     BAD_REQUEST("unset partial_update")},
    {ANY_OF("partial update on table with sort key must provide"),
     BAD_REQUEST("add the columns of the sort key to the option columns")},
    {ANY_OF("column mode partial update on table with sort key",
            "partial update with column mode and condition update",
            "column with row table only support row mode"),
     BAD_REQUEST("unset header.partial_update_mode")},
    {ANY_OF("Conditional update only support primary key table", "Merge condition column "),
     BAD_REQUEST("merge_condition must name a loaded column of a primary-key table, outside its "
                 "key")},
    {ANY_OF("table does not support negative load", "Column is not SUM Aggre"),
     BAD_REQUEST("unset header.negative")},

    /* The FE has made a partition that the BE cannot read, so no later load can succeed either. */
    {ANY_OF("invalid date literal in partition column"),
     BAD_REQUEST("drop the partition that has this date as a bound, and leave its rows out")},

    /* A header is wrong. */
    {ANY_OF("There is no 100-continue header"),
     BAD_REQUEST("a proxy is probably dropping the Expect header")},
    {ANY_OF("illegal json started with"),
     BAD_REQUEST("before 3.2.7, StarRocks cannot read compressed JSON; unset compression, or use "
                 "format=csv")},
    {ANY_OF("unknown data format", "Unsupported compression",
            "Only one of http header content-encoding and compression"),
     BAD_REQUEST("check the options format and compression")},
    {ANY_OF("Unknown partition '", "Can not specify both partitions and temporary"),
     BAD_REQUEST("check header.partitions and header.temporary_partitions")},
    {ANY_OF("Unknown or incorrect time zone", "Parse time zone * error"),
     BAD_REQUEST("set timezone to a name such as Europe/Paris, or to an offset such as +01:00")},
    {ANY_OF("Invalid timeout"),
     BAD_REQUEST("keep load_timeout_ms within the FE's max_stream_load_timeout_second")},
    {ANY_OF("Label format error"), BAD_REQUEST("check label_prefix")},
    {ANY_OF("The valid bytes length for", "Invalid delimiter"),
     BAD_REQUEST("check column_separator and row_delimiter")},
    {ANY_OF("Warehouse name: * not exist"), BAD_REQUEST("check header.warehouse")},
    {ANY_OF("mem_limit must be ", "log_rejected_record_num must be ", "load_dop should between",
            "Invalid prepared_timeout", "Unknown source type: ", "Invalid source type: "),
     BAD_REQUEST(HEADER_HINT)},
};

/* These say little, so they count only at the very start of a message that nothing above fits. */
static const entry openings[] = {
    {ANY_OF("Getting analyzing error"), BAD_REQUEST(EXPRESSION_HINT)},
    {ANY_OF("Invalid * format"), BAD_REQUEST(HEADER_HINT)},
    {ANY_OF("parse error. "), BAD_ROWS("")},
};

static bool starts_with(const char *text, srl_span part)
{
    size_t same = 0;
    while (same < part.size && srl_lower(text[same]) == srl_lower(part.data[same])) {
        same++;
    }
    return same == part.size;
}

/* Returns where the pattern's earliest match starts, if that is no later than `last`; or NULL. */
static const char *find_pattern(const char *text, const char *last, const char *pattern)
{
    const char *start = NULL;
    while (*pattern != '\0') {
        srl_span part = {pattern, strcspn(pattern, "*")};
        for (; !starts_with(text, part); text++) {
            if (*text == '\0' || (start == NULL && text == last)) {
                return NULL;
            }
        }
        start = start != NULL ? start : text;
        text += part.size;
        pattern += part.size + (pattern[part.size] == '*');
    }
    return start;
}

/* Returns the mark that opens the first quotation, or the message's end. */
static const char *find_quotation(const char *message)
{
    const char *mark = message + strcspn(message, "'\"`");
    while (*mark == '\'' && mark > message && srl_is_letter(mark[-1])) {
        mark += 1 + strcspn(mark + 1, "'\"`"); /* That was an apostrophe, as in "can't". */
    }
    return mark;
}

/* Returns the meaning of the pattern that starts earliest, and no later than `last`; or NULL. */
static const srl_meaning *find_earliest(const entry *table, size_t count, const char *message,
                                        const char *last)
{
    const srl_meaning *found = NULL;
    for (const entry *each = table; each < table + count; each++) {
        for (const char *const *pattern = each->patterns; *pattern != NULL; pattern++) {
            const char *start = find_pattern(message, last, *pattern);
            if (start != NULL && (found == NULL || start < last)) {
                found = &each->meaning;
                last = start;
            }
        }
    }
    return found;
}

const srl_meaning *srl_starrocks_meaning_of(const char *message)
{
    const char *quotation = find_quotation(message);
    const char *last = message + SRL_MIN(quotation - message, WRAPPING_MAX_BYTES);
    const srl_meaning *found = find_earliest(entries, SRL_COUNT(entries), message, last);
    return found != NULL ? found : find_earliest(openings, SRL_COUNT(openings), message, message);
}
