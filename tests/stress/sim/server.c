/* The model server's nodes, its weather, and the calls that load nothing. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stress/sim/calls.h"
#include "stress/sim/fibers.h"
#include "stress/sim/table.h"

enum {
    BE_PORT = 3
};

static int leader_port;
static int64_t down_until_ms[BE_PORT + 1];

void start_server(void)
{
    leader_port = 1;
    memset(down_until_ms, 0, sizeof down_until_ms);
    clear_store();
    clear_proxy();
    clear_receiver();
    create_table();
}

void stop_server(void)
{
    catch_up(NEVER - 1);
}

bool is_faulty(int share)
{
    return now_ms < plan.calm_from_ms && between(0, 9999) < plan.fault_percent * share;
}

bool wait_until(exchange *request, int64_t until_ms)
{
    bool has_stayed = client_stays_until(request, until_ms);
    catch_up(now_ms);
    return has_stayed;
}

void answer(exchange *request, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(request->reply, sizeof request->reply, format, arguments);
    va_end(arguments);
    request->status = 200;
}

void give_no_answer(exchange *request)
{
    request->status = 0;
    request->reply[0] = '\0';
    int delay_ms = ONE_OF(0, 0, 20, 500, 1000000);
    if (wait_until(request, now_ms + delay_ms) && chance(30)) {
        answer(request, "<html><title>502 Bad Gateway</title></html>");
        request->status = 502;
    }
}

static void serve_state(exchange *request, const char *label)
{
    static const char *const names[] = {"PREPARE", "PREPARED", "COMMITTED", "VISIBLE", "ABORTED"};
    if (plan.drops_questions && now_ms < plan.calm_from_ms && chance(85)) {
        tally("server: lost request");
        return;
    }
    const txn *found = find_txn(label);
    if (found == NULL && was_ever_committed(label)) {
        tally("server: UNKNOWN for a commit");
    }
    if (found == NULL && is_held(label)) {
        tally("server: UNKNOWN for a held request");
    }
    if (!is_in_use(label)) {
        note_label_free(label);
    }
    answer(request, "{\"state\":\"%s\"}", found != NULL ? names[found->state] : "UNKNOWN");
}

static void serve_cancel(exchange *request, const char *label)
{
    txn *found = find_txn(label);
    if (found != NULL && found->state == PREPARE) {
        move_txn(found, ABORTED, "user cancel");
        tally("server: cancelled");
    }
    answer(request, "{\"status\":\"OK\"}");
}

static void serve_rollback(exchange *request, const char *label)
{
    txn *found = find_txn(label);
    bool is_open = found != NULL && found->state <= PREPARED;
    if (is_open) {
        move_txn(found, ABORTED, "User Aborted");
        tally("server: rolled back");
    }
    answer(request, "{\"Status\":\"%s\"}", is_open ? "OK" : "FAILED");
}

static void serve_schema(exchange *request, const char *label)
{
    (void)label;
    describe_table(request->reply, sizeof request->reply);
    request->status = 200;
}

static void serve_log(exchange *request, const char *label)
{
    (void)label;
    answer(request, "%s", txn_with_id((int)strtol(strchr(request->path, '=') + 1, NULL, 10))->log);
}

static void serve_nothing(exchange *request, const char *label)
{
    (void)label;
    answer(request, "Not found");
    request->status = 404;
}

static const struct route {
    const char *path_part;
    bool is_for_be;
    void (*serve)(exchange *request, const char *label);
} routes[] = {
    {"/_stream_load", true, serve_load},
    {"/get_load_state", false, serve_state},
    {"/_cancel", false, serve_cancel},
    {"/transaction/begin", true, serve_begin},
    {"/transaction/load", true, serve_rows},
    {"/transaction/prepare", true, serve_prepare},
    {"/transaction/commit", false, serve_commit},
    {"/transaction/rollback", false, serve_rollback},
    {"/_load_error_log", true, serve_log},
    {"/rows", true, serve_post},
    {"/sql", false, serve_statement},
    {"/schema", false, serve_schema},
    {"", false, serve_nothing},
};

static const struct route *route_of(const char *path)
{
    bool is_closed = (!plan.passes_statements && strstr(path, "/sql") != NULL) ||
                     (!plan.passes_transactions && strstr(path, "/transaction/") != NULL);
    const struct route *route = is_closed ? &routes[COUNT(routes) - 1] : routes;
    while (strstr(path, route->path_part) == NULL) {
        route++;
    }
    return route;
}

static void read_label(const exchange *request, char *label, size_t size)
{
    const char *in_path = strstr(request->path, "label=");
    const char *in_headers = strstr(request->headers, "label: ");
    const char *as_key = strstr(request->headers, "Idempotency-Key: ");
    const char *start = in_path != NULL      ? in_path + strlen("label=")
                        : in_headers != NULL ? in_headers + strlen("label: ")
                        : as_key != NULL     ? as_key + strlen("Idempotency-Key: ")
                                             : "";
    size_t length = strcspn(start, "&\n");
    promise(length < size, "a label is too long");
    memcpy(label, start, length);
    label[length] = '\0';
}

static void change_weather(void)
{
    if (is_faulty(4)) {
        int64_t until_ms = now_ms + ONE_OF(100, 1000, 5000, 12000);
        for (int port = 1; port <= BE_PORT; port++) {
            down_until_ms[port] = chance(70) ? until_ms : down_until_ms[port];
        }
        tally("server: outage");
    }
    if (plan.store == RECEIVER) {
        return;
    }
    if (is_faulty(4)) {
        leader_port = 3 - leader_port;
        forget_running_txns();
        tally("server: leader change");
    }
    if (is_faulty(2)) {
        expire_a_prepared_txn();
    }
    if (chance(plan.eviction_percent)) {
        evict_labels();
    }
    if (plan.change_count > 0 && chance(plan.change_percent)) {
        change_table();
    }
}

void serve_request(exchange *request)
{
    char label[sizeof((txn){0}).label];
    read_label(request, label, sizeof label);
    trace("asks node %d: %s %s", request->port, request->path, label);
    if (strstr(request->path, "/_stream_load") != NULL) {
        note_label_free(label);
    }
    if (!wait_until(request, now_ms + between(0, 10))) {
        return;
    }
    change_weather();
    request->is_refused = now_ms < down_until_ms[request->port];
    if (request->is_refused) {
        return;
    }
    const struct route *route = route_of(request->path);
    int owner_port = route->is_for_be ? BE_PORT : leader_port;
    if (request->port != owner_port && route->serve != serve_nothing) {
        answer(request, "http://127.0.0.1:%d%s", owner_port, request->path);
        request->status = 307;
    } else if (is_faulty(15)) {
        tally("server: lost request");
        give_no_answer(request);
    } else {
        route->serve(request, label);
        if (route->serve != serve_load && route->serve != serve_post && request->status != 0 &&
            is_faulty(25)) {
            tally("server: lost reply");
            give_no_answer(request);
        }
    }
}
