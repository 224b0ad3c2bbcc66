/* How quickly the library applies and loads change events of each shape. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/arguments.h"
#include "bench/measure.h"
#include "bench/process.h"
#include "bench/server.h"
#include "bench/sink.h"

enum {
    EVENT_COUNT = 8192
};

static struct {
    char *text;
    size_t size;
} events[EVENT_COUNT];

static json_t *image_of(uint64_t index, int change)
{
    srload_value values[COLUMNS_MAX];
    workload_row(&wiki_workload, index, values);
    json_t *image = json_pack("{s:I}", columns[0].name, (json_int_t)values[0].as.i64 / 1000);
    for (size_t i = 1; i < wiki_workload.column_count; i++) {
        json_object_set_new(image, columns[i].name,
                            values[i].kind == SRLOAD_KIND_TEXT
                                ? json_stringn(values[i].as.ptr, values[i].size)
                                : json_integer(values[i].as.i64 + change));
    }
    return image;
}

static json_t *flat_event(uint64_t index)
{
    json_t *event = image_of(index, 0);
    json_object_set_new(event, "__deleted", json_string("false"));
    return event;
}

/* Inserts and updates in turn, with the members that MySQL's connector gives. */
static json_t *envelope(uint64_t index)
{
    json_int_t now_ms = 1730451199000 + (json_int_t)index;
    json_t *source =
        json_pack("{ss ss ss sI ss ss sn sI sI ss si sn ss sI si si sn}", "version", "3.0.0.Final",
                  "connector", "mysql", "name", "wiki", "ts_ms", now_ms, "snapshot", "false", "db",
                  "wiki", "sequence", "ts_us", now_ms * 1000, "ts_ns", now_ms * 1000000, "table",
                  "edits", "server_id", 1, "gtid", "file", "binlog.000002", "pos",
                  (json_int_t)index * 400, "row", 0, "thread", 12, "query");
    return json_pack("{so so so sn ss sI sI sI}", "before",
                     index % 2 == 0 ? json_null() : image_of(index, 1), "after", image_of(index, 0),
                     "source", source, "transaction", "op", index % 2 == 0 ? "c" : "u", "ts_ms",
                     now_ms, "ts_us", now_ms * 1000, "ts_ns", now_ms * 1000000);
}

static json_t *schema_of(const char *name, json_t *value)
{
    json_t *fields = json_array();
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member)
    {
        json_array_append_new(fields, schema_of(key, member));
    }
    const char *type = json_is_object(value)    ? "struct"
                       : json_is_integer(value) ? "int64"
                                                : "string";
    json_t *schema = json_pack(
        "{ss sb ss* ss}", "type", type, "optional", true, "name",
        strcmp(name, columns[0].name) == 0 ? "io.debezium.time.Timestamp" : NULL, "field", name);
    if (json_is_object(value)) {
        json_object_set(schema, "fields", fields);
    }
    json_decref(fields);
    return schema;
}

static json_t *wrapped_envelope(uint64_t index)
{
    json_t *update = envelope(1);
    json_t *event =
        json_pack("{so so}", "schema", schema_of("", update), "payload", envelope(index));
    json_decref(update);
    return event;
}

static double make_events(json_t *(*make)(uint64_t))
{
    size_t bytes = 0;
    for (size_t i = 0; i < EVENT_COUNT; i++) {
        json_t *event = make(i);
        free(events[i].text);
        events[i].text = json_dumps(event, JSON_COMPACT);
        bytes += events[i].size = strlen(events[i].text);
        json_decref(event);
    }
    return (double)bytes / EVENT_COUNT;
}

static void apply_events(const job *work)
{
    srload_sink *sink = open_sink(work);
    for (uint64_t i = 0; i < work->rows; i++) {
        must(srload_sink_append_debezium(sink, events[i % EVENT_COUNT].text,
                                         events[i % EVENT_COUNT].size, &last_error));
    }
    close_sink(sink);
}

static void time_shape(const char *shape, json_t *(*make)(uint64_t), plan chosen,
                       const char *fe_address)
{
    workload keyed = wiki_workload;
    keyed.is_keyed = true;
    const contender library = {"debezium", .load = &keyed, .run = apply_events,
                               .option = "enable_upsert_delete", .value = "true"};
    series applied = {0};
    double bytes = make_events(make);
    for (uint64_t round = 0; round < chosen.repeats; round++) {
        measure(&library, chosen.rows, fe_address, &applied);
    }
    figures own = summarize(&applied);
    printf("%-16s %5.0f bytes: %.2f million events/s, %.2f CPU s a million\n", shape, bytes,
           million_rows_per_s(&own), cpu_s_per_million(&own));
}

int main(int argc, char **argv)
{
    plan chosen = parse_arguments(argc, argv, (plan){1000000, 5});
    const char *fe_address = server_start();
    workload_generate(&wiki_workload);
    time_shape("flattened", flat_event, chosen, fe_address);
    time_shape("envelope", envelope, chosen, fe_address);
    time_shape("with its schema", wrapped_envelope, chosen, fe_address);
    server_stop();
    return EXIT_SUCCESS;
}
