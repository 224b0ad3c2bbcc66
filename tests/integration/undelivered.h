/* What a sink has handed back, in a form that one assertion can compare. */
#ifndef TEST_UNDELIVERED_H
#define TEST_UNDELIVERED_H

#include "scene.h"

/* Polls every event that is there. Each row becomes an object of row, cause, reason and label. */
json_t *collect_undelivered(srload_sink *sink);

/* One member of each object, with spaces between them. */
const char *joined(const json_t *objects, const char *key);

/* Flushes to a failure of this cause, acknowledges it, and collects the rows. */
json_t *flush_to_failure(srload_sink *sink, const char *cause);

/* The text with " for each '. */
const char *double_quoted(const char *text);
#define put_json(sink, ...) append_json((sink), double_quoted(text_of(__VA_ARGS__)))

#endif
