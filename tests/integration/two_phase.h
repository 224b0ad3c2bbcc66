/* What the tests of two-phase commit share. */
#ifndef TEST_TWO_PHASE_H
#define TEST_TWO_PHASE_H

#include "scene.h"

#define open_two_phase(table, ...) open_sink(table, "transactional=true", NO_TIMER, __VA_ARGS__)

/* The handle stays valid until the test ends. */
const char *prepare(srload_sink *sink);
const char *prepare_keys(srload_sink *sink, int first, int count);

#define commit(sink, handle) srload_sink_commit((sink), (handle), PATIENCE_MS, ERR)
#define roll_back(sink, handle) srload_sink_rollback((sink), (handle), PATIENCE_MS, ERR)
#define recover(sink, handle) srload_sink_recover((sink), (handle), PATIENCE_MS, ERR)

/* The first letters of the states of the labels, oldest first: PREPARE is p, and PREPARED is P. */
const char *label_states(void);
#define assert_states(expected) ck_assert_str_eq(label_states(), (expected))
void assert_none_open(void);

/* Does "expire" or "evict" to the label at this place in label_states(). */
void age_label(const char *action, int index);

#endif
