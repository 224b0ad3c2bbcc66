/*
 * A whole spool file, taken up by a sink whose server is a closed port. The input is a plan of
 * eight bytes, the manifest on a line, and a record on each further line. All of it gets good
 * checksums, and then the plan may damage it.
 */
#include <arpa/inet.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "buffer/spool/file.h"
#include "stress/fuzz/fuzz.h"

typedef struct plan {
    uint8_t phase; /* Its high bits: the file is sealed; it is cut; one byte is changed. */
    uint8_t first, end, first_lost, extra_rows, version;
    uint16_t place;
} plan;

static char root[] = "/dev/shm/srload-fuzz-XXXXXX";
static srload_config *config;

static size_t remove_matches(const char *pattern)
{
    glob_t found = {0};
    glob(srl_path_of(root, pattern, "").text, 0, NULL, &found);
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < count; i++) {
        require(remove(found.gl_pathv[i]) == 0);
    }
    globfree(&found);
    return count;
}

static void remove_root(void)
{
    remove_matches("*");
    rmdir(root);
}

static void set_up(void)
{
    /* Bound and never listening, so that no other program can answer there. */
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int holder = socket(AF_INET, SOCK_STREAM, 0);
    require(bind(holder, (struct sockaddr *)&address, size) == 0);
    require(getsockname(holder, (struct sockaddr *)&address, &size) == 0);
    char url[32];
    snprintf(url, sizeof url, "127.0.0.1:%d", ntohs(address.sin_port));

    require(mkdtemp(root) != NULL && atexit(remove_root) == 0);
    const char *options[][2] = {{"url", url},          {"database", "d"},   {"table", "t"},
                                {"schema", "none"},    {"spool_dir", root}, {"max_retries", "0"},
                                {"max_in_flight", "2"}};
    require(srload_config_new(&config, NULL) == SRLOAD_OK);
    for (size_t i = 0; i < SRL_COUNT(options); i++) {
        require(srload_config_set(config, options[i][0], options[i][1], ERR) == SRLOAD_OK);
    }
}

/* A line's first byte has the traits, the mark, and how far back the row that it replaces is. */
static uint32_t put_records(srl_buf *file, srl_span lines)
{
    uint32_t count = 0;
    while (lines.size > 0) {
        srl_span line = take_until(&lines, '\n');
        if (line.size > 1) {
            unsigned bits = (uint8_t)line.data[0];
            unsigned back = bits >> 6;
            srl_record record = {.row = {line.data + 1, line.size - 1},
                                 .traits = bits & 15,
                                 .index = count,
                                 .supersedes = back > 0 && back <= count ? count - back + 1 : 0};
            size_t start = file->size;
            srl_buf_put(
                file, &(srl_record_head){.outcome = (bits & 16) != 0 ? SRL_SAVED_ROW_REJECTED : 0},
                sizeof(srl_record_head));
            srl_buf_put_span(file, record.row);
            srl_record_write(file->data + start, &record, srl_span_of(""), 0);
            count++;
        }
    }
    return count;
}

static void put_file(srl_buf *file, const plan *chosen, srl_span input)
{
    static const char start[SRL_SPOOL_MANIFEST_OFFSET];
    srl_span manifest = take_until(&input, '\n');
    srl_buf_put(file, start, sizeof start);
    srl_buf_put_span(file, manifest);
    uint32_t count = put_records(file, input);

    uint32_t version =
        chosen->version == UINT8_MAX ? SRL_SPOOL_NEWEST_VERSION + 1 : 1U + chosen->version % 2;
    srl_spool_header header = srl_spool_header_for(version, 0, manifest);
    srl_spool_state state = {.phase = chosen->phase & 7,
                             .first = chosen->first,
                             .end = chosen->end,
                             .first_lost = chosen->first_lost,
                             .label = "label",
                             .cause = "cause",
                             .reason = "reason"};
    if ((chosen->phase & 0x80) != 0) {
        state.row_count = count + chosen->extra_rows;
        state.record_bytes = file->size - sizeof start - manifest.size + chosen->extra_rows * 20;
    }
    srl_spool_state_set_checksum(&state, 0);
    memcpy(file->data, &header, sizeof header);
    memcpy(file->data + SRL_SPOOL_STATE_OFFSET, &state, sizeof state);
    size_t place = chosen->place % file->size;
    file->data[place] = (char)(file->data[place] ^ (chosen->phase & 0x20));
    file->size = (chosen->phase & 0x40) != 0 ? place : file->size;
}

static void plant(srl_span bytes)
{
    char name[32];
    snprintf(name, sizeof name, "d_t-%08x", srl_crc32c(0, srl_span_of("d/t")));
    mkdir(srl_path_of(root, name, "").text, 0700);
    require(mkdir(srl_path_of(root, name, "/sink-killed").text, 0700) == 0);
    FILE *file = fopen(srl_path_of(root, name, "/sink-killed/1.rows").text, "we");
    require(file != NULL && fwrite(bytes.data, 1, bytes.size, file) == bytes.size);
    require(fclose(file) == 0);
}

static uint64_t counter(srload_sink *sink, const char *name)
{
    uint64_t value = 0;
    require(srload_sink_stat(sink, name, &value, NULL) == SRLOAD_OK);
    return value;
}

/* Returns whether the host was told of damage. */
static bool drain(srload_sink *sink)
{
    bool has_damage = false;
    uint64_t undelivered_count = 0;
    require(srload_sink_close(sink, -1, ERR) != SRLOAD_ERR_TIMEOUT);
    for (srload_event *event;
         srload_sink_poll(sink, 0, &event, NULL) == SRLOAD_OK && event != NULL;) {
        require(srl_span_is_one_line(srl_span_of(srload_event_message(event))));
        has_damage |= strcmp(srload_event_cause(event), "spool_damaged") == 0;
        if (srload_event_kind(event) >= SRLOAD_EVENT_FAILED) {
            undelivered_count += srload_event_row_count(event);
        }
        srload_event_free(event);
    }
    require(undelivered_count == counter(sink, "rows_failed") + counter(sink, "rows_in_doubt"));
    require(counter(sink, "rows_pending") == 0 && counter(sink, "bytes_spooled") == 0);
    require(counter(sink, "bytes_buffered") == 0);
    srload_sink_free(sink);
    return has_damage;
}

void fuzz(srl_span input)
{
    plan chosen;
    if (input.size < sizeof chosen) {
        return;
    }
    if (config == NULL) {
        set_up();
    }
    memcpy(&chosen, input.data, sizeof chosen);
    srl_buf file = {0};
    put_file(&file, &chosen, (srl_span){input.data + sizeof chosen, input.size - sizeof chosen});
    plant(srl_buf_span(&file));
    srl_buf_free(&file);

    srload_sink *sink;
    bool is_open = is_accepted(srload_sink_open(config, &sink, ERR), SRLOAD_ERR_IO);
    bool has_damage = is_open && drain(sink);
    require(remove_matches("*/*.damaged") == has_damage);
    require(remove_matches("*/sink-*/*.rows") == !is_open);
    remove_matches("*/sink-*/cluster");
    remove_matches("*/sink-*");
}
