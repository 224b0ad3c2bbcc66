/* Whole messages, as the server words them, and the verdict that each must get. */
#include "drivers/starrocks/verdict.h"
#include "unit/delivery.h"

typedef struct example {
    const char *message;
    srl_verdict_kind kind;
    const char *cause;
    const char *hint; /* A part of it; or "". */
} example;

#define UNCLEAR(cause) SRL_VERDICT_UNCLEAR, cause, ""
#define RETRY(cause, hint) SRL_VERDICT_RETRY, cause, hint
#define OVERLOADED(cause, hint) SRL_VERDICT_OVERLOADED, cause, hint
#define BAD_ROWS(hint) SRL_VERDICT_BAD_ROWS, "bad_rows", hint
#define REFUSED(cause, hint) SRL_VERDICT_REFUSED, cause, hint
#define BAD_REQUEST(hint) REFUSED("bad_request", hint)

#define NO_PRIVILEGE                                                                               \
    "Access denied for user 'u'@'%'. Please ask the admin to grant permission(s) or try "          \
    "activating existing roles using <set [default] role>. Current role(s): []."
#define NO_CALLBACK "Failed to commit txn when callback 10234could not be found"

static const example open_outcomes[] = {
    {"Couldn't open transport for 127.0.0.1:9020 (connect() failed: Connection refused)",
     UNCLEAR("unavailable")},
    {"FE RPC failure, address=TNetworkAddress(hostname=fe, port=9020), reason=THRIFT_EAGAIN "
     "(timed out)",
     UNCLEAR("unavailable")},
    {"current fe is not master", UNCLEAR("unavailable")},
    {"fail to execute commit task: disable_load_job is set to true, all load jobs are prevented",
     UNCLEAR("unavailable")},
    {"class com.starrocks.common.StarRocksException: publish timeout: 20000, transactionId=7",
     UNCLEAR("unavailable")},
    {"class com.starrocks.common.StarRocksException: Node 10001 is not alive",
     UNCLEAR("unavailable")},
    {"get database write lock timeout, database=db, timeout=22500ms", UNCLEAR("overloaded")},
    {"Failed to acquire lock: Failed to acquire lock on database 1, tables: [2] within 5 ms",
     UNCLEAR("overloaded")},
    {"fail to execute commit task: transaction not found: 7", UNCLEAR("aborted")},
    {"Transaction with label srload_1 not exists", UNCLEAR("aborted")},
    {"class com.starrocks.common.UserException: No transaction found by label srload_1",
     UNCLEAR("aborted")},
    {"Label [srload_1] has already been used.", SRL_VERDICT_LABEL_RUNNING, "label_in_use", ""},
};

static const example outages[] = {
    {"Tablet lost replicas. Check if any backend is down or not. tablet_id: 10105, replicas: "
     "10001:2/-1/2/0:NORMAL:DEAD,. Check quorum number failed(OlapTableSink): BeReplicaSize:0, "
     "quorum:1",
     RETRY("unavailable", "")},
    {"Failed to begin transaction: disable_load_job is set to true, all load jobs are rejected",
     RETRY("unavailable", "")},
    {"Failed to begin transaction: The cluster is under safe mode state, all load jobs are "
     "rejected.",
     RETRY("unavailable", "disk space")},
    {"Failed to begin transaction: The cluster is under recovery mode, all load jobs are rejected",
     RETRY("unavailable", "")},
    {"[E112]Not connected to 127.0.0.1:8060 yet, server_id=2 [R1][E112]Not connected to "
     "127.0.0.1:8060 yet, server_id=2",
     RETRY("unavailable", "")},
    {"[E111]Fail to connect Socket{id=3 addr=127.0.0.1:8060} (0x0x7f): Connection refused",
     RETRY("unavailable", "")},
    {"[E32]Fail to write into Socket{id=3 fd=90 addr=127.0.0.1:8060}: Broken pipe",
     RETRY("unavailable", "")},
    {"[E1008]Reached timeout=150000ms @127.0.0.1:8060", RETRY("unavailable", "")},
    {"fail to execute commit task: Commit failed. txn: 7 table: t tablet: 10105 quorum: 1<2 "
     "errorReplicas: 10106:{be:10002 127.0.0.1 V:1 LFV:-1}, commitBackends: [10001]",
     RETRY("unavailable", "")},
    {"primary replica failed to sync data", RETRY("unavailable", "")},
    {"No alive backend or compute node in warehouse name: default_warehouse.",
     RETRY("unavailable", "")},
    {"fail to execute commit task: table 't\" has unfinished tablets: [10105]",
     RETRY("unavailable", "")},
    {"10.0.0.1: starlet err Fail to upload, message: Access Denied", RETRY("unavailable", "")},
    {"fail to execute commit task: Cannot write RESTORE state table \"t\"",
     RETRY("unavailable", "")},
    {"automatic create partition failed. error:Table replication num should be less than or equal "
     "to the number of available backends.",
     RETRY("unavailable", "")},
    {"Cancelled because of runtime state is cancelled", RETRY("aborted", "load_timeout_ms")},
    {"fail to execute commit task: timeout by txn manager", RETRY("aborted", "load_timeout_ms")},
    {"fail to execute commit task: coordinate BE is down", RETRY("aborted", "")},
    {"get database read lock timeout, database=db, timeout=3750ms", RETRY("overloaded", "")},
    {"Txn number exceeds the limit. txn_count: 101, limit: 100", RETRY("overloaded", "")},
    {"Mem usage has exceed the limit of BE", OVERLOADED("overloaded", "")},
    {"Memory of load exceed limit. try consume:4096 Backend: 10.0.0.1, Used: 2, Limit: 1. Mem "
     "usage has exceed the limit of load",
     OVERLOADED("overloaded", "")},
    {"Memory of 1a2b exceed limit. try consume:4096 Backend: 10.0.0.1, Used: 2, Limit: 1. Mem "
     "usage has exceed the limit of single query, You can change the limit",
     OVERLOADED("overloaded", "exec_mem_limit")},
    {"parse error. Failed to parse json as array. error: MEMALLOC: Error allocating memory, we're "
     "most likely out of memory",
     OVERLOADED("overloaded", "")},
    {"Failed to load data into tablet 10105, because of too many versions, current/limit: "
     "1001/1000.",
     OVERLOADED("too_many_versions", "batch_interval_ms")},
    {"fail to execute commit task: Failed to load data into partition 10104, because of too large "
     "compaction score, current/limit: 2001.0/2000.",
     OVERLOADED("too_many_versions", "batch_interval_ms")},
    {"fail to execute commit task: Txn 7 timed out due to ingestion slowdown",
     OVERLOADED("too_many_versions", "batch_interval_ms")},
    {"disk 77 on backend 10001 exceed limit usage", RETRY("quota", "disk space")},
    {"Database[db] data size exceeds quota[1.000 GB]", RETRY("quota", "ALTER DATABASE")},
    {"unknown table \"db.t\"", RETRY("unknown_table", "")},
    {"data cannot be inserted into table with empty partition. Use `SHOW PARTITIONS FROM t` to "
     "see the currently partitions of this table. ",
     RETRY("unknown_table", "add a partition")},
    {NO_PRIVILEGE, RETRY("access_denied", "grant the account the INSERT")},
    {"Access denied; you need (at least one of) the INSERT privilege(s) for this operation",
     RETRY("access_denied", "grant the account the INSERT")},
    {"Access denied for user 'u' (using password: YES)", RETRY("access_denied", "check user")},
};

static const example errors_of_rows[] = {
    {"too many filtered rows", BAD_ROWS("")},
    {"127.0.0.1: primary key size exceed the limit.", BAD_ROWS("")},
    {"time used with time_slice can't before 0001-01-01 00:00:00", BAD_ROWS("")},
    {"Table t automatic create partition failed. error: partitions in one batch exceed limit "
     "4096,You can modify this restriction on by setting max_partitions_in_one_batch larger.",
     BAD_ROWS("max_partitions_in_one_batch")},
    {"Table t automatically created partitions exceeded the maximum limit: 100000.",
     BAD_ROWS("drop old partitions")},
    {" Automatically created partitions exceeded the maximum limit: 4096.",
     BAD_ROWS("drop old partitions")},
    {"failed to analyse partition value:[0000-00-00]", BAD_ROWS("")},
    {"Expr evaluate meet error: assert_true failed due to false value", BAD_ROWS("")},
    {"parse error. Failed to iterate json array as object. error: INCORRECT_TYPE", BAD_ROWS("")},
    {"parse error. the value should be array type with strip_outer_array=true, value: 1",
     BAD_ROWS("")},
    {"127.0.0.1: memtable of tablet 10105 delete with condition column v",
     BAD_ROWS("merge_condition")},
};

static const example permanent_errors[] = {
    {"Expr 'nope(`a`)' analyze error: No matching function with signature: nope(varchar), derived "
     "column is 'v'",
     BAD_REQUEST("expression.NAME")},
    {"Referenced column 'x' in expr '`x` + 1' can't be found in column list, derived column is 'v'",
     BAD_REQUEST("option columns")},
    {"Cannot invoke \"com.starrocks.analysis.Expr.getType()\" because \"replaceExpr\" is null",
     BAD_REQUEST("generated column")},
    {"where statement is not a valid statement return bool", BAD_REQUEST("header.where")},
    {"Unknown partition 'p9' in table 't'", BAD_REQUEST("header.partitions")},
    {"HLL column must use hll_hash function, like h=hll_hash(xxx)", BAD_REQUEST("hll_hash(FIELD)")},
    {"bitmap column b require the function return type is BITMAP", BAD_REQUEST("to_bitmap")},
    {"Cannot cast '<slot 3>' from VARCHAR to MAP<INT,INT>", BAD_REQUEST("expression.NAME")},
    {"generated column: g can not be specified", BAD_REQUEST("without the generated")},
    {"Column has no default value. column: v", BAD_REQUEST("add the column")},
    {"column a needs to be used for expression evaluation for materialized column g",
     BAD_REQUEST("add the column")},
    {"Getting analyzing error. Detail message: Column 'x' cannot be resolved.",
     BAD_REQUEST("expression.NAME")},
    {"The data of 'v' cannot be inserted because 'v' is a materialized view,and the data of "
     "materialized view must be consistent with the base table.",
     BAD_REQUEST("not a view")},
    {"Conditional update only support primary key table t", BAD_REQUEST("merge_condition")},
    {"127.0.0.1: partial update on table with sort key must provide all sort key columns",
     BAD_REQUEST("columns of the sort key")},
    {"Vectorized engine does not support the operator, node_type: 0", BAD_REQUEST("header.where")},
    {"invalid date literal in partition column, date=TDateLiteral(value=0000-02-29 00:00:00)",
     BAD_REQUEST("drop the partition")},
    {"Unknown or incorrect time zone: 'EST'", BAD_REQUEST("set timezone")},
    {"Invalid timeout: '300000'. Expected values should be between 1 and 259200 seconds",
     BAD_REQUEST("load_timeout_ms")},
    {"Invalid partial update flag format. Must be bool type", BAD_REQUEST("header.NAME")},
    {"parse error. illegal json started with [4]", BAD_REQUEST("compression")},
    {"body size 9 exceed limit: 1, id=1, job_id=-1", SRL_VERDICT_BAD_ROWS, "batch_too_large",
     "batch_max_bytes"},
    {"fail to execute commit task: No rows were imported from upstream. Possible causes: 1) all "
     "rows were filtered by load conditions",
     REFUSED("no_rows", "")},
};

/* In each, a name or a value of the user's reads like another message. */
static const example misleading_names[] = {
    {"Column has no default value. column: too many versions", BAD_REQUEST("add the column")},
    {"Expr 'nope('FE RPC failure')' analyze error: No matching function with signature: "
     "nope(varchar), derived column is 'v'",
     BAD_REQUEST("expression.NAME")},
    {"key column too many versions not in partial update columns", BAD_REQUEST("add the column")},
    {"unknown table \"db.too many filtered rows\"", RETRY("unknown_table", "")},
    {"unknown table, table=Duplicate column", RETRY("unknown_table", "")},
    {"Database[Duplicate column] data size exceeds quota[1.000 GB]", RETRY("quota", "")},
    {"Table user cancel automatic create partition failed. error: partitions in one batch exceed "
     "limit 4096",
     BAD_ROWS("")},
    {"Commit failed. txn: 7 table: No rows were imported from upstream tablet: 1 quorum: 1<2",
     RETRY("unavailable", "")},
    {"Getting analyzing error. Detail message: Column 'too many versions' cannot be resolved.",
     BAD_REQUEST("expression.NAME")},
    {"Expr evaluate meet error: Access denied", BAD_ROWS("")},
    {"FE RPC failure, address=fe:9020, reason=too many filtered rows", UNCLEAR("unavailable")},
};

static const char *const unlisted_messages[] = {
    "",
    "'",
    "something new",
    "fail to execute commit task: null",
    "Nobody can't read the value 'too many filtered rows'",
    "Something is wrong with `Duplicate column`",
    "automatic create partition failed. error: txn 7 already create partition failed",
    "Fail to open the file: Invalid footer format",
};

static void judge(long http_status, json_t *object, bool is_transactional)
{
    srl_reply reply = {.status = http_status, .body_sent = true, .from = {"http", "127.0.0.1", 1}};
    verdict = is_transactional ? srl_starrocks_judge_transaction(starrocks, &reply, object, 0)
                               : srl_starrocks_judge_load(starrocks, &reply, object, ROWS_SENT);
    *ERR = verdict.detail;
    json_decref(object);
}

static void judge_load(const char *message, int txn_id)
{
    judge(200, json_pack("{s:i,s:s,s:s}", "TxnId", txn_id, "Status", "Fail", "Message", message),
          false);
}

static void judge_transaction(const char *message)
{
    judge(200, json_pack("{s:s,s:s}", "Status", "INTERNAL_ERROR", "Message", message), true);
}

static void assert_verdict(srl_verdict_kind kind, const char *cause, const char *hint)
{
    const char *message = srload_error_message(last_error);
    ck_assert_msg(verdict.kind == kind && !verdict.is_unlisted, "kind %d: %s", verdict.kind,
                  message);
    ck_assert_str_eq(srload_error_cause(last_error), cause);
    ck_assert_msg(strstr(strrchr(message, '"'), hint) != NULL, "no \"%s\" after: %s", hint,
                  message);
}

static void check(const example *each)
{
    start_delivery("");
    judge_load(each->message, -1);
    assert_verdict(each->kind, each->cause, each->hint);
    judge_transaction(each->message);
    assert_verdict(each->kind, each->cause, each->hint);
}

START_TEST(an_error_that_can_follow_a_commit_leaves_the_outcome_open)
{
    check(&open_outcomes[_i]);
}
END_TEST

START_TEST(an_outage_is_waited_out)
{
    check(&outages[_i]);
}
END_TEST

START_TEST(an_error_about_some_rows_leads_to_them)
{
    check(&errors_of_rows[_i]);
}
END_TEST

START_TEST(a_permanent_error_is_refused_with_its_cure)
{
    check(&permanent_errors[_i]);
}
END_TEST

START_TEST(a_name_that_reads_like_a_message_changes_nothing)
{
    check(&misleading_names[_i]);
}
END_TEST

START_TEST(any_other_message_is_unlisted)
{
    start_delivery("");
    judge_load(unlisted_messages[_i], 7);
    ck_assert(verdict.is_unlisted);
    ck_assert_int_eq(verdict.kind, SRL_VERDICT_UNCLEAR);
}
END_TEST

START_TEST(a_denial_or_a_missing_database_may_follow_the_commit_of_a_load_that_had_begun)
{
    start_delivery("");
    judge_load("Access denied for root@127.0.0.1", 7);
    assert_verdict(UNCLEAR("access_denied"));
    judge_load("unknown database, database=db", 7);
    assert_verdict(UNCLEAR("unknown_table"));
    judge_load("unknown table, table=t", 7);
    assert_verdict(RETRY("unknown_table", ""));
}
END_TEST

START_TEST(a_lost_callback_ends_a_prepared_transaction_but_not_a_plain_load)
{
    start_delivery("");
    judge_transaction("class com.starrocks.transaction.TransactionException: " NO_CALLBACK);
    assert_verdict(REFUSED("aborted", "roll it back"));
    judge_load("fail to execute commit task: " NO_CALLBACK, 7);
    assert_verdict(UNCLEAR("aborted"));
}
END_TEST

START_TEST(an_fe_that_denies_a_privilege_is_not_taken_to_doubt_the_password)
{
    start_delivery("");
    judge(401, json_pack("{s:s,s:s}", "status", "FAILED", "message", NO_PRIVILEGE), false);
    assert_verdict(RETRY("access_denied", "grant the account the INSERT"));
    ck_assert_ptr_null(strstr(srload_error_message(last_error), "password"));

    judge(401, json_pack("{s:s,s:s}", "status", "FAILED", "message", "Duplicate column"), false);
    assert_verdict(RETRY("access_denied", "password"));
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, an_error_that_can_follow_a_commit_leaves_the_outcome_open, open_outcomes);
    add_for_each(tests, an_outage_is_waited_out, outages);
    add_for_each(tests, an_error_about_some_rows_leads_to_them, errors_of_rows);
    add_for_each(tests, a_permanent_error_is_refused_with_its_cure, permanent_errors);
    add_for_each(tests, a_name_that_reads_like_a_message_changes_nothing, misleading_names);
    add_for_each(tests, any_other_message_is_unlisted, unlisted_messages);
    tcase_add_test(tests,
                   a_denial_or_a_missing_database_may_follow_the_commit_of_a_load_that_had_begun);
    tcase_add_test(tests, a_lost_callback_ends_a_prepared_transaction_but_not_a_plain_load);
    tcase_add_test(tests, an_fe_that_denies_a_privilege_is_not_taken_to_doubt_the_password);
}

Suite *test_suite(void)
{
    return suite_of("messages", add_tests, end_delivery);
}
