#include "scene.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PAUSE_MS = 5,
    LINGER_MS = 100
};

TCase *standin_case(Suite *suite)
{
    TCase *tests = tcase_create("stand-in");
    tcase_add_checked_fixture(tests, reset_standin, NULL);
    suite_add_tcase(suite, tests);
    return tests;
}

void script_reply(const char *point, int status, const char *body, int times)
{
    char escaped[2048] = "";
    ck_assert_uint_lt(2 * strlen(body), sizeof escaped);
    for (char *out = escaped; *body != '\0'; body++) {
        if (*body == '\'' || *body == '\\') {
            *out++ = '\\';
        }
        *out++ = *body;
    }
    script("[{'at':'%s','do':'reply','status':%d,'body':'%s','times':%d}]", point, status, escaped,
           times);
}

void script_failure(const char *point, const char *message, int times)
{
    script("[{'at':'%s','do':'fail','message':'%s','times':%d}]", point, message, times);
}

void refuse_loads(int times)
{
    script_failure("be_header", REFUSAL, times);
}

void miscount_a_load(void)
{
    script_reply("be_after_commit", 200, "{'Status':'Success','NumberLoadedRows':0}", 1);
}

void hold_loads(int times)
{
    script("[{'at':'be_header','do':'hang','times':%d}]", times);
}

void release_loads(void)
{
    set_nodes("{'be1':'down','be2':'down'}");
    set_nodes("{'be1':'up','be2':'up'}");
}

const char *closed_address(void)
{
    /* Bound and never released, so that no other program can listen there meanwhile. */
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(holder, (struct sockaddr *)&address, size), 0);
    ck_assert_int_eq(getsockname(holder, (struct sockaddr *)&address, &size), 0);
    return text_of("127.0.0.1:%d", ntohs(address.sin_port));
}

static const json_t *member_at(const json_t *objects, int index, const char *key)
{
    ck_assert_msg(json_array_get(objects, index) != NULL, "%s is wanted of entry %d of only %zu",
                  key, index, json_array_size(objects));
    return json_object_get(json_array_get(objects, index), key);
}

static const char *text_or_empty(const json_t *text)
{
    return json_is_string(text) ? json_string_value(text) : "";
}

const char *text_at(const json_t *objects, int index, const char *key)
{
    return text_or_empty(member_at(objects, index, key));
}

int number_at(const json_t *objects, int index, const char *key)
{
    return (int)json_integer_value(member_at(objects, index, key));
}

const char *header_at(const json_t *requests, int index, const char *name)
{
    return text_or_empty(json_object_get(member_at(requests, index, "headers"), name));
}

static const char *kind_at(const json_t *requests, int index)
{
    const char *kind = text_at(requests, index, "kind");
    return strcmp(kind, "load") == 0 && header_at(requests, index, "label")[0] == '\0' ? "probe"
                                                                                       : kind;
}

json_t *requests_to(const char *node, const char *kind)
{
    json_t *requests = control_get("/requests");
    for (int i = (int)json_array_size(requests) - 1; i >= 0; i--) {
        if (strncmp(text_at(requests, i, "node"), node, strlen(node)) != 0 ||
            (kind[0] != '\0' && strcmp(kind_at(requests, i), kind) != 0)) {
            json_array_remove(requests, i);
        }
    }
    return requests;
}

int count_requests(const char *node, const char *kind)
{
    return (int)json_array_size(requests_to(node, kind));
}

int count_faults_played(void)
{
    const json_t *requests = control_get("/requests");
    int count = 0;
    for (int i = 0; i < (int)json_array_size(requests); i++) {
        count += text_at(requests, i, "fault")[0] != '\0';
    }
    return count;
}

int cluster_stat(const char *name)
{
    return (int)json_integer_value(json_object_get(control_get("/stats"), name));
}

void keep_waiting(int round, const char *what)
{
    ck_assert_msg(round < PATIENCE_MS / PAUSE_MS, "waited in vain for %s", what);
    usleep(PAUSE_MS * 1000);
}

void linger(void)
{
    usleep(LINGER_MS * 1000);
}

void append_keys(srload_sink *sink, int first, int count)
{
    srload_status status = SRLOAD_OK;
    for (int k = first; k < first + count && status == SRLOAD_OK; k++) {
        status = append_row(sink, srload_int(k), srload_cstr("v"));
    }
    assert_ok(status);
}

void send_keys(srload_sink *sink, int first, int count)
{
    append_keys(sink, first, count);
    srload_sink_flush(sink, 0, NULL);
}

void fail_keys(srload_sink *sink, int first, int count)
{
    refuse_loads(1);
    append_keys(sink, first, count);
    assert_status(flush(sink), SRLOAD_ERR_LOAD);
}

void assert_keys(const char *table, int count)
{
    const json_t *rows = query("SELECT k FROM %s ORDER BY k", table);
    int k = 0;
    while (k < count && json_integer_value(json_array_get(json_array_get(rows, k), 0)) == k) {
        k++;
    }
    ck_assert_msg(k == count && (int)json_array_size(rows) == count,
                  "%s should hold %d keys once each, but has %zu rows: %.300s", table, count,
                  json_array_size(rows), json_text(rows));
}

void load_keys(srload_sink *sink, int first, int count)
{
    append_keys(sink, first, count);
    assert_ok(flush(sink));
}

void assert_it_loads(srload_sink *sink)
{
    load_keys(sink, 0, 3);
    finish(sink);
    assert_keys("events", 3);
}

const char *outcomes_of(srload_sink *sink)
{
    uint64_t loaded = counter(sink, "rows_loaded");
    uint64_t failed = counter(sink, "rows_failed");
    uint64_t in_doubt = counter(sink, "rows_in_doubt");
    ck_assert_uint_eq(counter(sink, "rows_appended"), loaded + failed + in_doubt +
                                                          counter(sink, "rows_filtered") +
                                                          counter(sink, "rows_pending"));
    return text_of("%" PRIu64 " loaded, %" PRIu64 " failed, %" PRIu64 " in doubt", loaded, failed,
                   in_doubt);
}

const char *await_message(srload_sink *sink, srload_event_type kind, const char *cause)
{
    srload_event *event = await_event(sink, kind);
    const char *message = text_of("%s", srload_event_message(event));
    ck_assert_msg(strcmp(srload_event_cause(event), cause) == 0, "the cause is %s, not %s: %s",
                  srload_event_cause(event), cause, message);
    srload_event_free(event);
    return message;
}

int count_held_rows(const srload_event *event)
{
    int count = 0;
    while (srload_event_row(event, count, NULL, NULL) != NULL) {
        count++;
    }
    return count;
}

static char *scratch;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(scratch);
}

const char *scratch_path(const char *name)
{
    if (scratch == NULL) {
        const char *parent = getenv("TMPDIR");
        scratch = strdup(text_of("%s/srload-test-XXXXXX", parent != NULL ? parent : P_tmpdir));
        ck_assert_ptr_nonnull(mkdtemp(scratch));
        atexit(remove_scratch);
    }
    return text_of("%s/%s", scratch, name);
}

const char *read_file(const char *path)
{
    FILE *file = fopen(path, "re");
    ck_assert_msg(file != NULL, "cannot read %s", path);
    char *content = NULL;
    size_t capacity = 0;
    const char *text = text_of("%s", getdelim(&content, &capacity, '\0', file) > 0 ? content : "");
    free(content);
    fclose(file);
    return text;
}

static int real_output[STDERR_FILENO + 1];

void begin_capture(void)
{
    int file = open(scratch_path("output"), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    ck_assert_int_ge(file, 0);
    fflush(NULL);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        real_output[stream] = dup(stream);
        dup2(file, stream);
    }
    close(file);
}

const char *end_capture(void)
{
    fflush(NULL);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        dup2(real_output[stream], stream);
        close(real_output[stream]);
    }
    return read_file(scratch_path("output"));
}
