// The owners, the exceptions, and each call's way through to the library.
#include "bindings/cpp/support.hpp"

extern "C" {
#include "input/arrow_abi.h"
}

using namespace std::string_literals;

template <class T>
constexpr bool is_move_only =
    std::is_nothrow_move_constructible_v<T> &&std::is_nothrow_move_assignable_v<T>
        &&std::is_nothrow_destructible_v<T> && !std::is_copy_constructible_v<T> &&
    !std::is_copy_assignable_v<T> && sizeof(T) == sizeof(void *);

static_assert(is_move_only<srload::sink> && is_move_only<srload::config> &&
              is_move_only<srload::event>);
static_assert(std::is_nothrow_copy_constructible_v<srload::row_error>);

static_assert(srload::timeout(1500ms).ms() == 1500 && srload::timeout(0.25s).ms() == 250);
static_assert(srload::timeout(1ns).ms() == 1 && srload::timeout(0s).ms() == 0);
static_assert(srload::timeout(-1ms).ms() == 0, "a deadline that has passed is not for ever");
static_assert(srload::timeout(std::chrono::hours::min()).ms() == 0);
static_assert(srload::timeout(std::chrono::milliseconds(INT32_MAX)).ms() == INT32_MAX);
static_assert(srload::timeout(std::chrono::seconds::max()).ms() == -1);
static_assert(srload::forever.ms() == -1);

#define assert_keyed(expected) assert_rows("SELECT * FROM keyed ORDER BY k", expected)

START_TEST(each_form_of_row_arrives)
{
    srload::sink sink = open("keyed", {{"enable_upsert_delete", "true"}});
    const srload_value kept[] = {srload_int(2), srload_cstr("row")};
    const srload_value gone[] = {srload_int(6), srload_null()};

    ck_assert(sink.guarantee() == "exactly_once");
    sink.append(1, "values");
    sink.append_row(kept, 2);
    sink.append_json(R"({"k":3,"v":"json"})");
    sink.append_raw(R"({"k":4,"v":"raw","__op":0})");
    sink.append(5, "erased");
    sink.append(6, "erased");
    sink.erase(5, srload::absent);
    sink.erase_row(gone, 2);
    sink.append_debezium(R"({"k":7,"v":"change"})");
    sink.append_debezium(R"({"k":8})");
    sink.append_debezium(R"({"k":8})", {});
    sink.mark(42);
    sink.flush(srload::forever);

    assert_keyed(R"([[1,"values"],[2,"row"],[3,"json"],[4,"raw"],[7,"change"]])");
    ck_assert_uint_eq(sink.stat("mark_settled"), 42);
    const std::vector<srload::sink::column> columns = sink.columns();
    ck_assert(columns.size() == 2 && columns[1].name == "v" && columns[1].type == "VARCHAR(16)");
}
END_TEST

START_TEST(a_refusal_carries_the_error_and_outlives_the_sink)
{
    const auto refusal = thrown_by<srload::row_error>([] { open("keyed").append(2.5, "x"); });

    ck_assert_int_eq(refusal.status(), SRLOAD_ERR_ROW);
    ck_assert(refusal.cause() == "not_an_integer" && refusal.column() == "k");
    assert_has(refusal.what(), "2.5");
}
END_TEST

START_TEST(a_wrong_call_throws)
{
    srload::sink sink = open("keyed");

    assert_throws(open("missing"), SRLOAD_ERR_USAGE, "unknown_table");
    assert_throws(open("keyed", {{"tabel", "x"}}), SRLOAD_ERR_USAGE, "unknown_option");
    assert_throws(open("keyed", {{"table", "keyed\0more"s}}), SRLOAD_ERR_USAGE, "bad_argument");
    assert_throws(sink.stat("loads\0more"s), SRLOAD_ERR_USAGE, "bad_argument");
    assert_throws(sink.append(), SRLOAD_ERR_ROW, "column_count");
    assert_throws(sink.sync(), SRLOAD_ERR_USAGE, "bad_argument");
    sink.close(0s);
    assert_throws(sink.append(1, "late"), SRLOAD_ERR_CLOSED, "closed");
}
END_TEST

START_TEST(a_move_takes_the_pending_rows_along)
{
    srload::sink first = open("keyed");
    first.append(1, "moved");

    srload::sink second = std::move(first);

    // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
    assert_throws(first.append(2, "lost"), SRLOAD_ERR_USAGE, "bad_argument");
    second.close(60s);
    assert_keyed(R"([[1,"moved"]])");
}
END_TEST

// A destructor that waited for this load would run into the test's limit of time.
START_TEST(the_destructor_leaves_a_server_that_hangs)
{
    control_post("/faults", "[{'at': 'be_before_commit', 'do': 'hang', 'times': -1}]");
    {
        srload::sink sink = open("keyed", {{"load_timeout_ms", "3600000"}});
        sink.append(1, "abandoned");
        assert_throws(sink.flush(300ms), SRLOAD_ERR_TIMEOUT, "timeout");
    }
    assert_keyed("[]");
}
END_TEST

START_TEST(failed_rows_come_back_in_an_event)
{
    std::optional<srload::event> failure;
    {
        srload::sink sink = open("keyed", {{"name", "mine"}, {"on_bad_row", "fail_batch"}});
        ck_assert(!sink.poll(0s));
        sink.append(1, "good");
        sink.append_raw(R"({"k":null})");
        assert_throws(sink.flush(60s), SRLOAD_ERR_LOAD, "bad_rows");
        failure = sink.poll(60s);
        sink.acknowledge();
        sink.close(60s);
    }

    ck_assert(failure && failure->kind() == SRLOAD_EVENT_FAILED && failure->row_count() == 2);
    ck_assert(failure->cause() == "bad_rows" && failure->sink_name() == "mine");
    ck_assert(failure->label().substr(0, 7) == "srload_");
    assert_has(failure->message().data(), "NULL");
    const std::vector<srload::event::row> rows = failure->rows();
    ck_assert(rows.size() == 2 && rows[0].text == R"({"k":1,"v":"good"})" && !rows[0].is_raw);
    ck_assert(rows[1].text == R"({"k":null})" && rows[1].is_raw);
}
END_TEST

START_TEST(checkpoints_commit_roll_back_and_recover)
{
    std::string stored;
    {
        srload::sink sink = open("keyed", {{"transactional", "true"}});
        sink.append(1, "committed");
        sink.commit(sink.prepare(60s), 60s);
        sink.append(2, "rolled back");
        sink.rollback(sink.prepare(60s), 60s);
        sink.append(3, "recovered");
        stored = sink.prepare(60s);
        sink.append(4, "in no handle");
        sink.flush(60s);
    }
    assert_keyed(R"([[1,"committed"]])");

    open("keyed", {{"transactional", "true"}}).recover(stored, 60s);

    assert_keyed(R"([[1,"committed"],[3,"recovered"]])");
    json_t *labels = control_get("/labels");
    ck_assert_ptr_null(strstr(json_text(labels), "PREPARED"));
}
END_TEST

START_TEST(arrow_says_how_many_rows_it_took)
{
    const std::int64_t keys[] = {1, 2, INT64_MAX};
    const void *buffers[] = {nullptr, keys};
    ArrowSchema key_type = {}, schema = {};
    ArrowArray key_array = {}, batch = {};
    ArrowSchema *types = &key_type;
    ArrowArray *arrays = &key_array;
    key_type.format = "l", key_type.name = "k", schema.format = "+s";
    key_array.length = 3, key_array.n_buffers = 2, batch.n_buffers = 1;
    key_array.buffers = batch.buffers = buffers;
    schema.n_children = batch.n_children = 1, schema.children = &types, batch.children = &arrays;
    key_type.release = schema.release = [](ArrowSchema *) {};
    key_array.release = batch.release = [](ArrowArray *) {};
    srload::sink sink = open("keyed");

    batch.length = 1;
    ck_assert_uint_eq(sink.append_arrow(schema, batch), 1);
    batch.length = 3;
    ck_assert_uint_eq(thrown_by([&] { sink.append_arrow(schema, batch); }).taken(), 2);
    ArrowArrayStream released = {};
    assert_throws(sink.append_arrow(released), SRLOAD_ERR_USAGE, "bad_argument");

    sink.close(60s);
    assert_keyed("[[1,null],[2,null]]");
}
END_TEST

Suite *test_suite(void)
{
    return suite_of("sink",
                    {each_form_of_row_arrives, a_refusal_carries_the_error_and_outlives_the_sink,
                     a_wrong_call_throws, a_move_takes_the_pending_rows_along,
                     the_destructor_leaves_a_server_that_hangs, failed_rows_come_back_in_an_event,
                     checkpoints_commit_roll_back_and_recover, arrow_says_how_many_rows_it_took});
}
