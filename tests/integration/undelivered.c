#include "undelivered.h"

#include <stdlib.h>

json_t *collect_undelivered(srload_sink *sink)
{
    static json_t *kept; /* Until the test ends. */
    json_t *rows = json_array();
    kept = kept != NULL ? kept : json_array();
    json_array_append_new(kept, rows);

    srload_event *event;
    while (srload_sink_poll(sink, 0, &event, NULL) == SRLOAD_OK && event != NULL) {
        const char *row;
        for (size_t i = 0; (row = srload_event_row(event, i, NULL, NULL)) != NULL; i++) {
            json_array_append_new(rows, json_pack("{s:s,s:s,s:s,s:s}", "row", row, "cause",
                                                  srload_event_cause(event), "reason",
                                                  srload_event_message(event), "label",
                                                  srload_event_label(event)));
        }
        srload_event_free(event);
    }
    return rows;
}

const char *joined(const json_t *objects, const char *key)
{
    const char *text = "";
    for (int i = 0; i < (int)json_array_size(objects); i++) {
        text = text_of("%s%s%s", text, i > 0 ? " " : "", text_at(objects, i, key));
    }
    return text;
}

json_t *flush_to_failure(srload_sink *sink, const char *cause)
{
    assert_error(flush(sink), SRLOAD_ERR_LOAD, cause);
    assert_ok(srload_sink_acknowledge(sink, ERR));
    return collect_undelivered(sink);
}

const char *double_quoted(const char *text)
{
    char *copy = strdup(text);
    for (char *at = copy; (at = strchr(at, '\'')) != NULL;) {
        *at = '"';
    }
    const char *kept = text_of("%s", copy);
    free(copy);
    return kept;
}
