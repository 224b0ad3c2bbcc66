#include "consume/plan.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/message.h"
#include "cli/text.h"

#define KAFKA_PREFIX "kafka."

enum {
    DEFAULT_MARGIN_MS = 30000,
    MIN_MARGIN_MS = 2000,
    DEFAULT_POLL_INTERVAL_MS = 300000,
    COMMITS_PER_LEASE = 5,
};

typedef struct fixed_setting {
    const char *key;
    const char *value; /* It is NULL if the option must not be set. */
    const char *reason;
} fixed_setting;

static const fixed_setting fixed_for_sinks[] = {
    {"spool_dir", NULL, "Kafka keeps the rows, and a spool would replay them over newer changes"},
    {"transactional", NULL, "offsets follow the loads, and no checkpoint would be committed"},
    {"journal", "true", "whoever takes a partition over must know which rows are loaded"},
    {"dry_run", NULL, "no offset could be committed"},
    {"on_failure", "stop", "no change may overtake one that failed; see --dead-letters"},
    {"append_timeout_ms", "0", "a full buffer holds the topic back for as long as it takes"},
    {0},
};

static const fixed_setting fixed_for_kafka[] = {
    {"enable.auto.commit", "false", "an offset is committed only once its rows are loaded"},
    {"group.instance.id", NULL, "a restart would take over while the last load may still commit"},
    {"group.protocol", NULL, "the session's timeout must be the consumer's own"},
    {0},
};

static exit_code apply_fixed(settings *all, const fixed_setting *fixed, const char *prefix)
{
    for (; fixed->key != NULL; fixed++) {
        const char *given = settings_get(all, fixed->key);
        if (given != NULL && (fixed->value == NULL || strcmp(given, fixed->value) != 0)) {
            return fail(EXIT_USAGE, "consume cannot take %s%s=%s: %s", prefix, fixed->key, given,
                        fixed->reason);
        }
        if (fixed->value != NULL) {
            settings_set(all, fixed->key, fixed->value);
        }
    }
    return EXIT_OK;
}

static exit_code read_ms(const settings *all, const char *key, int64_t *out)
{
    const char *text = settings_get(all, key);
    char *end;
    *out = strtoll(text, &end, 10);
    return *end == '\0' && *out > 0 && *out <= INT32_MAX
               ? EXIT_OK
               : fail(EXIT_USAGE, "%s takes a number of milliseconds, not \"%s\"", key, text);
}

static void default_ms(settings *all, const char *key, int64_t ms)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, ms);
    settings_default(all, key, text);
}

/* ---- Routes -------------------------------------------------------------------------------- */

static route *find_route(const plan *self, const char *topic, size_t size)
{
    for (size_t i = 0; i < self->route_count; i++) {
        if (strncmp(self->routes[i].topic, topic, size) == 0 &&
            self->routes[i].topic[size] == '\0') {
            return &self->routes[i];
        }
    }
    return NULL;
}

static exit_code add_route(plan *self, const char *operand)
{
    static const char legal[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    size_t size = strcspn(operand, "=");
    if (size == 0 || strspn(operand, legal) != size || strcmp(operand + size, "=") == 0) {
        return fail(EXIT_USAGE,
                    "\"%s\" is not TOPIC or TOPIC=TABLE; a topic has only letters, digits and ._-",
                    operand);
    }
    if (find_route(self, operand, size) != NULL) {
        return fail(EXIT_USAGE,
                    "the topic %.*s is named twice; a second table needs a group of its own",
                    (int)size, operand);
    }
    self->routes[self->route_count++].topic = check_alloc(strndup(operand, size));
    return EXIT_OK;
}

/* Returns the route that a key of the form TOPIC:KEY is for, or NULL. */
static route *scope_of(const plan *self, const char *key)
{
    const char *colon = strchr(key, ':');
    return colon != NULL ? find_route(self, key, (size_t)(colon - key)) : NULL;
}

static exit_code set_for_route(route *self, const char *key, const char *value)
{
    if (strcmp(key, "dead_letter_path") == 0) {
        free(self->dead_letter_path);
        self->dead_letter_path = value[0] != '\0' ? check_alloc(strdup(value)) : NULL;
    } else if (strcmp(key, "debezium") == 0) {
        self->is_debezium = strcmp(value, "true") == 0;
        if (!self->is_debezium && strcmp(value, "false") != 0) {
            return fail(EXIT_USAGE, "debezium is true or false, not \"%s\"", value);
        }
    } else {
        settings_set(&self->sink, key, value);
    }
    return EXIT_OK;
}

/* A topic's own options override the shared ones, wherever they stand. */
static exit_code distribute_settings(plan *self, const settings *given)
{
    const setting *end = given->items + given->count;
    for (const setting *item = given->items; item != end; item++) {
        if (scope_of(self, item->key) != NULL) {
            continue;
        }
        if (strncmp(item->key, KAFKA_PREFIX, strlen(KAFKA_PREFIX)) == 0) {
            settings_set(&self->kafka, item->key + strlen(KAFKA_PREFIX), item->value);
            continue;
        }
        for (size_t i = 0; i < self->route_count; i++) {
            TRY(set_for_route(&self->routes[i], item->key, item->value));
        }
    }
    for (const setting *item = given->items; item != end; item++) {
        route *scope = scope_of(self, item->key);
        if (scope != NULL) {
            TRY(set_for_route(scope, strchr(item->key, ':') + 1, item->value));
        }
    }
    return EXIT_OK;
}

static exit_code complete_route(plan *self, route *each, const char *operand)
{
    settings *sink = &each->sink;
    const char *equals = strchr(operand, '=');
    if (equals != NULL) {
        settings_set(sink, "table", equals + 1);
    }
    if (!settings_is_for(sink, "starrocks")) {
        return fail(EXIT_USAGE, "consume is for StarRocks alone: its order across consumers rests "
                                "on the server's timeout");
    }
    const char *dot = strrchr(each->topic, '.');
    settings_default(sink, "table", dot != NULL ? dot + 1 : each->topic);
    settings_default(sink, "name", settings_get(sink, "table") ? settings_get(sink, "table") : "");
    if (self->route_count > 1) {
        settings_default(sink, "pool", "consume");
    }
    if (each->is_debezium) {
        settings_set(sink, "enable_upsert_delete", "true");
    }
    each->may_delete = settings_is_true(sink, "enable_upsert_delete");
    /* Without dead letters, each restart would load the good rows of a bad batch once more. */
    if (each->dead_letter_path == NULL) {
        settings_default(sink, "on_bad_row", "fail_batch");
    }

    int64_t load_ms;
    settings_default(sink, "load_timeout_ms", "30000");
    TRY(read_ms(sink, "load_timeout_ms", &load_ms));
    self->load_ms = MAX(self->load_ms, (load_ms + 999) / 1000 * 1000);
    return apply_fixed(sink, fixed_for_sinks, "");
}

/* ---- Kafka --------------------------------------------------------------------------------- */

static exit_code derive_timeouts(plan *self)
{
    settings *kafka = &self->kafka;
    default_ms(kafka, "session.timeout.ms", self->load_ms + DEFAULT_MARGIN_MS);
    TRY(read_ms(kafka, "session.timeout.ms", &self->session_ms));
    if (self->session_ms < self->load_ms + MIN_MARGIN_MS) {
        return fail(EXIT_USAGE,
                    "kafka.session.timeout.ms must be at least %" PRId64 ", or load_timeout_ms "
                    "less: a dead consumer's last load must end before another takes over",
                    self->load_ms + MIN_MARGIN_MS);
    }
    self->lease_ms = (self->session_ms - self->load_ms) / 2;
    self->commit_interval_ms = self->lease_ms / COMMITS_PER_LEASE;
    default_ms(kafka, "heartbeat.interval.ms", self->commit_interval_ms);

    int64_t poll_ms;
    default_ms(kafka, "max.poll.interval.ms", MAX(DEFAULT_POLL_INTERVAL_MS, 2 * self->session_ms));
    TRY(read_ms(kafka, "max.poll.interval.ms", &poll_ms));
    self->drain_ms = poll_ms - self->session_ms;
    return poll_ms >= 2 * self->session_ms
               ? EXIT_OK
               : fail(EXIT_USAGE,
                      "kafka.max.poll.interval.ms must be at least %" PRId64
                      ": a rebalance must wait for the rows that are pending",
                      2 * self->session_ms);
}

/* Unless security.protocol asks for TLS or SASL, librdkafka ignores their properties. */
static exit_code check_security(const settings *kafka)
{
    const char *given = settings_get(kafka, "security.protocol");
    const char *protocol = given != NULL ? given : "plaintext";
    for (size_t i = 0; i < kafka->count; i++) {
        const setting *item = &kafka->items[i];
        span name = span_of(item->key);
        bool lacks_tls =
            (span_skip_prefix(&name, "ssl.") || span_skip_prefix(&name, "enable.ssl.")) &&
            strcasestr(protocol, "ssl") == NULL;
        bool lacks_sasl = span_skip_prefix(&name, "sasl.") && strcasestr(protocol, "sasl") == NULL;
        if (item->value[0] != '\0' && (lacks_tls || lacks_sasl)) {
            return fail(EXIT_USAGE, "kafka.%s would be ignored; set kafka.security.protocol to %s",
                        item->key,
                        lacks_tls ? "ssl or sasl_ssl"
                                  : "sasl_ssl, or to sasl_plaintext for no TLS");
        }
    }
    return EXIT_OK;
}

static exit_code complete_kafka(plan *self)
{
    settings *kafka = &self->kafka;
    if (settings_get(kafka, "bootstrap.servers") == NULL ||
        settings_get(kafka, "group.id") == NULL) {
        return fail(EXIT_USAGE, "consume needs --brokers and --group");
    }
    const char *strategy = settings_get(kafka, "partition.assignment.strategy");
    if (strategy != NULL && strstr(strategy, "cooperative") != NULL) {
        return fail(EXIT_USAGE,
                    "consume cannot take kafka.partition.assignment.strategy=%s: partitions share "
                    "their batches, so all are handed over together",
                    strategy);
    }
    TRY(check_security(kafka));
    settings_default(kafka, "client.id", "srload");
    settings_default(kafka, "auto.offset.reset", "error");
    settings_default(kafka, "check.crcs", "true");
    settings_default(kafka, "topic.metadata.refresh.interval.ms", "30000");
    settings_set(kafka, "enable.partition.eof", "true");
    TRY(apply_fixed(kafka, fixed_for_kafka, KAFKA_PREFIX));
    return derive_timeouts(self);
}

exit_code plan_make(plan *out, const invocation *call)
{
    *out = (plan){.is_until_end = flag_value(call, "until-end") != NULL};
    if (call->operand_count == 0) {
        return fail(EXIT_USAGE, "name a topic; see srload consume --help");
    }
    out->routes = check_alloc(calloc(call->operand_count, sizeof *out->routes));
    for (size_t i = 0; i < call->operand_count; i++) {
        TRY(add_route(out, call->operands[i]));
        out->routes[i].loads_in_doubt = flag_value(call, "load-in-doubt") != NULL;
    }
    TRY(distribute_settings(out, &call->settings));
    for (size_t i = 0; i < call->operand_count; i++) {
        TRY(complete_route(out, &out->routes[i], call->operands[i]));
    }
    return complete_kafka(out);
}

void plan_clear(plan *self)
{
    for (size_t i = 0; i < self->route_count; i++) {
        free(self->routes[i].topic);
        free(self->routes[i].dead_letter_path);
        settings_clear(&self->routes[i].sink);
    }
    free(self->routes);
    settings_clear(&self->kafka);
}
