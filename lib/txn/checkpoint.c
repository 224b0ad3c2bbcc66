#include "txn/checkpoint.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text/json.h"
#include "base/text/json_tree.h"
#include "base/text/text.h"

enum {
    VERSION = 1,
    HANDLE_MAX_BYTES = 16 << 20,
};

#define refuse_handle(err, ...) srl_fail(err, SRLOAD_ERR_USAGE, "bad_handle", __VA_ARGS__)

char *srl_checkpoint_write(const srl_checkpoint *checkpoint, const char *table)
{
    srl_buf out = {0};
    srl_buf_printf(&out, "{\"version\":%d,\"table\":", VERSION);
    srl_json_put_string(&out, srl_span_of(table));
    srl_buf_put_text(&out, ",\"labels\":[");
    for (size_t i = 0; i < checkpoint->count; i++) {
        srl_buf_printf(&out, "%s\"%s\"", i > 0 ? "," : "", checkpoint->labels[i].text);
    }
    srl_buf_printf(&out, "],\"stem\":\"%s\",\"next\":%" PRIu64 "}", checkpoint->stem.text,
                   checkpoint->next_number);
    return srl_buf_take(&out);
}

static bool read_label(const json_t *string, size_t max_bytes, srl_label *label)
{
    const char *text = json_string_value(string);
    size_t size = json_string_length(string);
    bool is_label =
        size > 0 && size <= max_bytes && strlen(text) == size && srl_text_is_made_of(text, "_-");
    return is_label && memcpy(label->text, text, size + 1) != NULL;
}

static srload_status read_object(const json_t *object, const char *table,
                                 srl_checkpoint *checkpoint, srload_error **err)
{
    json_int_t version = json_integer_value(json_object_get(object, "version"));
    if (version > VERSION) {
        return refuse_handle(err, "the handle has version %lld, which only a later release reads",
                             (long long)version);
    }
    const char *named = srl_json_member(object, "table");
    const json_t *labels = json_object_get(object, "labels");
    json_int_t next = json_integer_value(json_object_get(object, "next"));
    if (version != VERSION || named[0] == '\0' || !json_is_array(labels) || next < 1 ||
        !read_label(json_object_get(object, "stem"), SRL_LABEL_STEM_MAX_BYTES, &checkpoint->stem)) {
        return refuse_handle(err, "this is no handle that prepare gave");
    }
    if (strcmp(named, table) != 0) {
        return refuse_handle(err, "the handle is for the table %s, and this sink for %s",
                             srl_excerpt_of(srl_span_of(named)).text, table);
    }
    checkpoint->next_number = (uint64_t)next;
    const char *stem = checkpoint->stem.text;
    for (size_t i = 0; i < json_array_size(labels); i++) {
        srl_label label = {""};
        if (!read_label(json_array_get(labels, i), SRL_LABEL_MAX_BYTES, &label) ||
            strncmp(label.text, stem, strlen(stem)) != 0) {
            return refuse_handle(err, "item %zu of the handle's labels is none of its sink's", i);
        }
        SRL_TRY(srl_checkpoint_add(checkpoint, &label, err));
    }
    return SRLOAD_OK;
}

/* Reads a handle, or an array of handles whose checkpoints are to be merged. */
static srload_status read_value(const json_t *value, const char *table, srl_checkpoint *checkpoint,
                                srload_error **err)
{
    if (json_array_size(value) == 0) {
        return read_object(value, table, checkpoint, err);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        srl_checkpoint before = *checkpoint;
        SRL_TRY(read_value(json_array_get(value, i), table, checkpoint, err));
        if (before.next_number > checkpoint->next_number ||
            (before.next_number > 0 && strcmp(before.stem.text, checkpoint->stem.text) != 0)) {
            return refuse_handle(err, "merged handles must be of one sink, with the oldest first");
        }
    }
    return SRLOAD_OK;
}

srload_status srl_checkpoint_read(const char *handle, const char *table, srl_checkpoint *checkpoint,
                                  srload_error **err)
{
    *checkpoint = (srl_checkpoint){0};
    srl_span text = {handle, strnlen(handle, HANDLE_MAX_BYTES + 1)};
    if (text.size > HANDLE_MAX_BYTES) {
        return refuse_handle(err, "the handle is larger than %d bytes", HANDLE_MAX_BYTES);
    }
    json_t *object;
    srload_error *problem = NULL;
    srload_status status = srl_json_tree(srl_span_without_bom(text), &object, &problem);
    status = status == SRLOAD_OK ? read_value(object, table, checkpoint, err)
             : status == SRLOAD_ERR_NOMEM
                 ? srl_fail_nomem(err)
                 : refuse_handle(err, "the handle is cut or damaged: %s", problem->message);
    srload_error_free(problem);
    json_decref(object);
    return status;
}

srload_status srl_checkpoint_add(srl_checkpoint *checkpoint, const srl_label *label,
                                 srload_error **err)
{
    srl_label *added = srl_push(&checkpoint->labels, &checkpoint->count, sizeof *added);
    if (added == NULL) {
        return srl_fail_nomem(err);
    }
    *added = *label;
    return SRLOAD_OK;
}

bool srl_checkpoint_lists(const srl_checkpoint *checkpoint, const char *label)
{
    for (size_t i = 0; i < checkpoint->count; i++) {
        if (strcmp(checkpoint->labels[i].text, label) == 0) {
            return true;
        }
    }
    return false;
}
