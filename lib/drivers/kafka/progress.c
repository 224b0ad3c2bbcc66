#include "drivers/kafka/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/json.h"
#include "base/text/number.h"
#include "base/text/text.h"

#define VERSION "1"

srl_kafka_progress srl_kafka_progress_of(const char *label)
{
    srl_kafka_progress progress = {0};
    snprintf(progress.transactional_id, sizeof progress.transactional_id, "%s", label);
    char *end = strrchr(progress.transactional_id, '_');
    if (end != NULL) {
        progress.load = strtoull(end + 1, NULL, 10);
        *end = '\0';
    }
    return progress;
}

srl_kafka_message srl_kafka_progress_record(const srl_kafka_progress *progress, bool is_committed,
                                            char value[SRL_KAFKA_RECORD_BYTES])
{
    snprintf(value, SRL_KAFKA_RECORD_BYTES,
             "{\"version\":" VERSION ",\"load\":%" PRIu64 ",\"committed\":%s}", progress->load,
             is_committed ? "true" : "false");
    return (srl_kafka_message){.key = srl_span_of(progress->transactional_id),
                               .value = srl_span_of(value)};
}

srl_kafka_message srl_kafka_progress_bookmark(void)
{
    return (srl_kafka_message){.key = srl_span_of("bookmark"),
                               .value = srl_span_of("{\"version\":" VERSION "}")};
}

static bool parse_record(srl_span value, int64_t *load, bool *is_committed)
{
    srl_json_token whole;
    if (srl_json_parse(value, &whole, NULL) != SRLOAD_OK || whole.kind != SRL_JSON_OBJECT) {
        return false;
    }
    srl_json_token committed = srl_json_find(value, "committed");
    *is_committed = srl_span_is_nocase(committed.text, "true");
    srl_number number;
    return srl_span_is_nocase(srl_json_find(value, "version").text, VERSION) &&
           committed.kind == SRL_JSON_BOOL &&
           srl_number_parse(srl_json_find(value, "load").text, &number) &&
           srl_number_to_int(&number, load) && *load > 0;
}

void srl_kafka_progress_read(void *context, srl_span key, srl_span value)
{
    srl_kafka_progress *progress = context;
    int64_t load;
    bool is_committed;
    if (!srl_span_equals(key, srl_span_of(progress->transactional_id))) {
        return;
    }
    if (value.size == 0) { /* An empty value is a tombstone: someone has deleted the key. */
        progress->latest_load = 0;
        progress->has_unreadable_record = false;
    } else if (parse_record(value, &load, &is_committed)) {
        progress->latest_load = SRL_MAX(progress->latest_load, (uint64_t)load);
        progress->is_committed |= is_committed && (uint64_t)load == progress->load;
    } else {
        progress->has_unreadable_record = true;
    }
}

/*
 * Compaction keeps only the last record of a key. So if a later load has a record, the lack of one
 * for this load proves nothing.
 */
srl_verdict srl_kafka_progress_verdict(const srl_kafka_progress *progress)
{
    if (progress->is_committed) {
        return (srl_verdict){.kind = SRL_VERDICT_LABEL_COMMITTED, .is_visible = true};
    }
    if (progress->has_unreadable_record) {
        return (srl_verdict){
            .kind = SRL_VERDICT_UNCLEAR,
            .detail = srl_error_new("bad_reply",
                                    "the progress topic has a record with the key %s that is "
                                    "damaged, or of a later release",
                                    progress->transactional_id)};
    }
    bool is_known = progress->latest_load > 0 && progress->latest_load <= progress->load;
    return (srl_verdict){.kind = is_known ? SRL_VERDICT_LABEL_ABORTED : SRL_VERDICT_LABEL_UNKNOWN};
}
