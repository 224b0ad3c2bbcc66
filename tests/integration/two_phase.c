#include "two_phase.h"

const char *prepare(srload_sink *sink)
{
    char *handle = NULL;
    assert_ok(srload_sink_prepare(sink, PATIENCE_MS, &handle, ERR));
    const char *kept = text_of("%s", handle);
    srload_text_free(handle);
    return kept;
}

const char *prepare_keys(srload_sink *sink, int first, int count)
{
    append_keys(sink, first, count);
    return prepare(sink);
}

const char *label_states(void)
{
    const json_t *labels = control_get("/labels");
    const char *letters = "";
    for (int i = 0; i < (int)json_array_size(labels); i++) {
        const char *state = text_at(labels, i, "state");
        letters = text_of("%s%c", letters, strcmp(state, "PREPARE") == 0 ? 'p' : state[0]);
    }
    return letters;
}

void assert_none_open(void)
{
    const char *states = label_states();
    ck_assert_msg(strpbrk(states, "pP") == NULL, "a transaction is left open: %s", states);
}

void age_label(const char *action, int index)
{
    control_post("/labels", "{'db':'" TEST_DATABASE "','%s':['%s']}", action,
                 text_at(control_get("/labels"), index, "label"));
}
