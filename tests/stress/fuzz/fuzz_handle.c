/* A checkpoint's handle, and the reader of JSON under it, which is held against jansson's own. */
#include "base/text/json_tree.h"
#include "stress/fuzz/fuzz.h"
#include "txn/checkpoint.h"

#define TABLE "shop/orders"

static void require_alike(json_t *ours, json_t *theirs);

static void require_alike_members(json_t *ours, json_t *theirs)
{
    require(json_object_size(ours) == json_object_size(theirs));
    const char *key;
    json_t *value;
    json_object_foreach(theirs, key, value)
    {
        require_alike(json_object_get(ours, key), value);
    }
}

static void require_alike(json_t *ours, json_t *theirs)
{
    require(ours != NULL);
    if (json_is_real(theirs)) {
        require(json_is_null(ours) || json_number_value(ours) == json_real_value(theirs));
    } else if (json_is_object(theirs)) {
        require(json_is_object(ours));
        require_alike_members(ours, theirs);
    } else if (json_is_array(theirs)) {
        require(json_is_array(ours) && json_array_size(ours) == json_array_size(theirs));
        for (size_t i = 0; i < json_array_size(theirs); i++) {
            require_alike(json_array_get(ours, i), json_array_get(theirs, i));
        }
    } else {
        require(json_equal(ours, theirs));
    }
}

static void try_as_json(const char *text)
{
    json_t *theirs = json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    json_t *ours;
    bool is_read = is_accepted(srl_json_tree(srl_span_of(text), &ours, ERR), SRLOAD_ERR_ROW);
    if (theirs != NULL && (is_read || strcmp(srload_error_cause(last_error), "too_deep") != 0)) {
        require_alike(ours, theirs);
    }
    json_decref(ours);
    json_decref(theirs);
}

/* Labels go into URLs and headers as they are. */
static void require_label(const char *text)
{
    static grammar rules = {.pattern = "^[-_A-Za-z0-9]{1,128}$"};
    require(follows(&rules, srl_span_of(text), 0, NULL));
}

static void require_round_trip(const srl_checkpoint *checkpoint)
{
    char *written = srl_checkpoint_write(checkpoint, TABLE);
    srl_checkpoint again;
    require(srl_span_is_one_line(srl_span_of(written)));
    require(srl_checkpoint_read(written, TABLE, &again, ERR) == SRLOAD_OK);
    require(again.count == checkpoint->count && again.next_number == checkpoint->next_number);
    require(strcmp(again.stem.text, checkpoint->stem.text) == 0);
    for (size_t i = 0; i < again.count; i++) {
        require_label(again.labels[i].text);
        require(strcmp(again.labels[i].text, checkpoint->labels[i].text) == 0);
    }
    srl_free(again.labels);
    srl_free(written);
}

void fuzz(srl_span input)
{
    const char *text = text_of(input);
    try_as_json(text);
    srl_checkpoint checkpoint;
    if (is_accepted(srl_checkpoint_read(text, TABLE, &checkpoint, ERR), SRLOAD_ERR_USAGE)) {
        require(checkpoint.next_number > 0);
        require_label(srl_label_of(checkpoint.stem.text, checkpoint.next_number).text);
        require_round_trip(&checkpoint);
    } else {
        require(strcmp(srload_error_cause(last_error), "bad_handle") == 0);
    }
    srl_free(checkpoint.labels);
}
