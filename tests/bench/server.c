#include "server.h"

#include <arpa/inet.h>
#include <err.h>
#include <inttypes.h>
#include <jansson.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "count.h"
#include "http.h"
#include "process.h"

enum {
    KEPT_MAX_COUNT = 4096,
    KEPT_MAX_BYTES = 1 << 30,
    LINK_SLACK_NS = 2000000, /* A reader that oversleeps by so much may catch up. */
};

/* A compressed body, which is decoded only after the clock has stopped. */
typedef struct kept_body {
    const codec *kind;
    const char *data;
    size_t size;
    uint8_t row_end;
} kept_body;

/* The server's process shares this with its parent. */
static struct {
    pid_t pid;
    char fe_address[32], be_address[32];
    char schema[64 << 10];
    _Atomic int commit_delay_ms, link_mbit;
    _Atomic uint64_t rows, bytes, loads;
    _Atomic size_t kept_count, kept_size;
    kept_body kept[KEPT_MAX_COUNT];
    char kept_data[KEPT_MAX_BYTES];
} * self;

/* Never reads a body, so it answers once and hangs up, as newer FEs do. */
static void play_fe(int peer)
{
    http_request request;
    if (!http_read_head(peer, &request)) {
        return;
    }
    if (strstr(request.path, "/_stream_load") != NULL) {
        char headers[512];
        snprintf(headers, sizeof headers, "Location: http://%s%s\r\nConnection: close\r\n",
                 self->be_address, request.path);
        http_reply(peer, "307 Temporary Redirect", headers, "");
    } else if (strncmp(request.path, "/api/v2/", strlen("/api/v2/")) == 0) {
        http_reply(peer, "200 OK", "Connection: close\r\n", self->schema);
    } else {
        http_reply(peer, "404 Not Found", "Connection: close\r\n", "");
    }
}

/* Returns once the link, which all connections share, would have carried these bytes. */
static void wait_for_link(size_t size)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int64_t free_at_ns;
    pthread_mutex_lock(&lock);
    int64_t earliest_ns = nanoseconds_on(CLOCK_MONOTONIC) - LINK_SLACK_NS;
    free_at_ns = (free_at_ns > earliest_ns ? free_at_ns : earliest_ns) +
                 (int64_t)size * 8000 / self->link_mbit;
    struct timespec until = {free_at_ns / 1000000000, free_at_ns % 1000000000};
    pthread_mutex_unlock(&lock);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

/* Into `kept`, or if that is NULL, only counted. False if the client left before the end. */
static bool read_body(int peer, size_t size, char *kept, uint8_t row_end, uint64_t *rows)
{
    for (size_t at = 0; at < size;) {
        char piece[256 << 10];
        ssize_t got = recv(peer, kept != NULL ? kept + at : piece,
                           size - at < sizeof piece ? size - at : sizeof piece, 0);
        if (got <= 0) {
            return false;
        }
        if (kept == NULL) {
            *rows += count_byte(piece, (size_t)got, row_end);
            /* The last line of CSV need not end in a line break. */
            *rows += row_end == '\n' && at + (size_t)got == size && piece[got - 1] != '\n';
        }
        if (self->link_mbit > 0) {
            wait_for_link((size_t)got);
        }
        at += (size_t)got;
    }
    return true;
}

static const codec *codec_of(const http_request *request)
{
    bool is_json = http_has_header(request, "format: json");
    for (const codec *kind = codecs; kind->name != NULL; kind++) {
        if (http_has_header(request, is_json ? kind->json_header : kind->csv_header)) {
            return kind;
        }
    }
    return NULL;
}

/* No value of any workload holds one of these bytes, so counting them counts the rows. */
static uint8_t row_end_of(const http_request *request)
{
    if (http_has_header(request, "format: json")) {
        return '}';
    }
    return http_has_header(request, "row_delimiter: \\x02") ? '\x02' : '\n';
}

/* Takes `amount` from a store of `limit`, and returns where it starts. */
static size_t claim(_Atomic size_t *used, size_t amount, size_t limit)
{
    size_t start = atomic_fetch_add(used, amount);
    if (start + amount > limit) {
        errx(EXIT_FAILURE, "the server has no room for more compressed bodies; send fewer rows");
    }
    return start;
}

/* False if the client left before the end of its body. */
static bool take_load(int peer, const http_request *request)
{
    uint8_t row_end = row_end_of(request);
    const codec *kind = codec_of(request);
    size_t size = request->body_bytes;
    char *kept =
        kind != NULL ? self->kept_data + claim(&self->kept_size, size, KEPT_MAX_BYTES) : NULL;
    uint64_t rows = 0;
    http_continue(peer);
    if (!read_body(peer, size, kept, row_end, &rows)) {
        return false;
    }

    usleep(self->commit_delay_ms * 1000);
    char counts[256] = "";
    if (kind != NULL) {
        self->kept[claim(&self->kept_count, 1, KEPT_MAX_COUNT)] =
            (kept_body){kind, kept, size, row_end};
    } else {
        snprintf(counts, sizeof counts,
                 ",\"NumberTotalRows\":%" PRIu64 ",\"NumberLoadedRows\":%" PRIu64
                 ",\"NumberFilteredRows\":0,\"NumberUnselectedRows\":0",
                 rows, rows);
    }
    self->rows += rows;
    self->bytes += size;
    uint64_t number = atomic_fetch_add(&self->loads, 1) + 1;
    char reply[512];
    snprintf(reply, sizeof reply,
             "{\"TxnId\":%" PRIu64 ",\"Label\":\"load-%" PRIu64 "\",\"Status\":\"Success\","
             "\"Message\":\"OK\",\"LoadBytes\":%zu%s}",
             number, number, size, counts);
    http_reply(peer, "200 OK", "", reply);
    return true;
}

static void play_be(int peer)
{
    http_request request;
    while (http_read_head(peer, &request) && take_load(peer, &request)) {
    }
}

typedef struct node {
    int listener;
    void (*play)(int peer);
} node;

static void *serve(void *argument)
{
    const node *role = argument;
    for (int peer; (peer = accept(role->listener, NULL, NULL)) >= 0; close(peer)) {
        setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        role->play(peer);
    }
    err(EXIT_FAILURE, "accept");
}

/* A thread holds one connection at a time, so there are more than any contender opens. */
static void start_threads(node *role)
{
    enum {
        THREAD_COUNT = 16
    };
    for (int i = 0; i < THREAD_COUNT; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve, role) != 0) {
            errx(EXIT_FAILURE, "cannot start the server's threads");
        }
    }
}

static int listen_on_free_port(char *address, size_t address_size)
{
    struct sockaddr_in name = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof name;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&name, size) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&name, &size) != 0) {
        err(EXIT_FAILURE, "cannot listen on loopback");
    }
    snprintf(address, address_size, "127.0.0.1:%d", ntohs(name.sin_port));
    return listener;
}

const char *server_start(void)
{
    self = shared_memory(sizeof *self);
    node fe = {listen_on_free_port(self->fe_address, sizeof self->fe_address), play_fe};
    node be = {listen_on_free_port(self->be_address, sizeof self->be_address), play_be};
    pid_t pid = fork_named("server");
    if (pid == 0) {
        start_threads(&fe);
        start_threads(&be);
        for (;;) {
            pause();
        }
    }
    self->pid = pid;
    close(fe.listener);
    close(be.listener);
    return self->fe_address;
}

void server_stop(void)
{
    kill(self->pid, SIGKILL);
    waitpid(self->pid, NULL, 0);
}

void server_expect(const workload *load, int commit_delay_ms, int link_mbit)
{
    json_t *views = json_array();
    for (size_t i = 0; i < load->column_count; i++) {
        column own = load->column_at(i);
        bool is_key = load->is_keyed && i == 0;
        json_array_append_new(views, json_pack("{s:s,s:b,s:b,s:{s:s,s:i,s:i,s:i}}", "name",
                                               own.name, "isKey", is_key, "isAllowNull", !is_key,
                                               "type", "name", own.type, "columnSize", own.size,
                                               "precision", own.size, "scale", own.scale));
    }
    json_t *reply = json_pack("{s:{s:s,s:o}}", "result", "keysType",
                              load->is_keyed ? "PRIMARY_KEYS" : "DUP_KEYS", "columns", views);
    size_t size = json_dumpb(reply, self->schema, sizeof self->schema, JSON_COMPACT);
    if (size == 0 || size >= sizeof self->schema) {
        errx(EXIT_FAILURE, "the server has no room for the schema");
    }
    self->schema[size] = '\0';
    json_decref(reply);
    self->commit_delay_ms = commit_delay_ms;
    self->link_mbit = link_mbit;
}

totals server_take_totals(void)
{
    totals taken = {self->rows, self->bytes, self->loads};
    for (const kept_body *body = self->kept; body < self->kept + self->kept_count; body++) {
        taken.rows += body->kind->count(body->data, body->size, body->row_end);
    }
    self->rows = self->bytes = self->loads = 0;
    self->kept_count = self->kept_size = 0;
    return taken;
}
