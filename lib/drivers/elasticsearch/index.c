#include "drivers/elasticsearch/index.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/post.h"

enum {
    DESCRIPTION_MAX_BYTES = 64 << 20,
    GENERATION_DIGITS = 6,
};

static bool index_equals(const srl_driver_data *a, const srl_driver_data *b)
{
    const srl_write_index *one = (const srl_write_index *)a;
    const srl_write_index *other = (const srl_write_index *)b;
    return one->kind == other->kind && one->is_missing == other->is_missing &&
           strcmp(one->mapping.text, other->mapping.text) == 0;
}

static void destroy_index(srl_driver_data *data)
{
    srl_index_mapping_free(&((srl_write_index *)data)->mapping);
    srl_free(data);
}

/* Returns the reply's status, or 0 if there is none. */
static long ask(srl_connection *connection, const char *method, const char *prefix,
                const char *name, srl_reply *reply)
{
    srl_buf path = {0};
    srl_buf_put_text(&path, prefix);
    srl_put_url_part(&path, name);
    srl_request request = {.method = method, .reply_max_bytes = DESCRIPTION_MAX_BYTES};
    srl_web_send(connection, request, SRL_COMPRESSION_NONE, &path, reply);
    srl_buf_text(&reply->body);
    return reply->problem == NULL && !reply->body.failed ? reply->status : 0;
}

/* ---- A name that exists --------------------------------------------------------------------- */

/* These are the indices behind a name. */
typedef struct members {
    size_t count;
    srl_index_kind kind;
    srl_span written; /* This describes the index that takes writes. It is empty if none does. */
} members;

/*
 * Of the indices behind a name, the one with the highest rank takes the writes. 0 means that this
 * one cannot. A data stream writes to its highest generation, with which an index's name ends.
 */
static long rank_of(const char *name, srl_span quoted_index, srl_span description, bool is_stream)
{
    srl_span alias = srl_json_find(srl_json_find(description, "aliases").text, name).text;
    srl_span is_written = srl_json_find(alias, "is_write_index").text;
    long generation =
        is_stream && quoted_index.size > GENERATION_DIGITS + 1
            ? strtol(quoted_index.data + quoted_index.size - 1 - GENERATION_DIGITS, NULL, 10)
            : 0;
    return srl_span_is_nocase(is_written, "false")
               ? 0
               : 1 + is_stream + SRL_MAX(generation, 0) +
                     (srl_span_is_nocase(is_written, "true") ? 10000000 : 0);
}

/* Returns false if the reply is no JSON object of indices. */
static bool find_members(const char *name, srl_span reply, members *found)
{
    srl_json_reader reader = srl_json_read_row(reply);
    long best = 0;
    *found = (members){.kind = SRL_INDEX_ALIAS};
    for (srl_json_token index, description; srl_json_next(&reader, &index, &description);) {
        bool is_stream = srl_json_find(description.text, "data_stream").kind == SRL_JSON_STRING;
        long rank = rank_of(name, index.text, description.text, is_stream);
        if (srl_span_equals((srl_span){index.text.data + 1, index.text.size - 2},
                            srl_span_of(name))) {
            found->kind = SRL_INDEX_PLAIN;
        } else if (is_stream) {
            found->kind = SRL_INDEX_STREAM;
        }
        if (rank > best) {
            best = rank;
            found->written = description.text;
        }
        found->count++;
    }
    if (best == 1 && found->count > 1) {
        found->written.size = 0; /* Only an alias's sole index takes writes without being marked. */
    }
    return srl_json_finish(&reader, NULL) == SRLOAD_OK;
}

static srload_status take_members(const srl_elasticsearch *store, const char *name,
                                  const members *found, srl_write_index *index, srload_error **err)
{
    if (found->written.size == 0) {
        return srl_fail(err, SRLOAD_ERR_USAGE, "unknown_table",
                        "the alias `%s` has no write index; set is_write_index on one", name);
    }
    if (found->kind == SRL_INDEX_ALIAS && found->count > 1 && store->keys.count > 0) {
        return srl_bad_option(err,
                              "the alias `%s` has %zu indices, and a change by primary_key would "
                              "leave the key's document in an older one; name one index",
                              name, found->count);
    }
    index->kind = found->kind;
    return srl_index_mapping_read(&index->mapping, srl_json_find(found->written, "mappings").text,
                                  err);
}

/* ---- A name that the first document will create --------------------------------------------- */

static bool matches_name(srl_span template, const char *name, srl_buf *pattern)
{
    srl_json_reader reader = srl_json_read(srl_json_find(template, "index_patterns").text);
    bool matches = false;
    srl_json_enter(&reader, '[');
    for (srl_json_token item; !matches && srl_json_next(&reader, NULL, &item);) {
        pattern->size = 0;
        srl_json_put_bare(pattern, &item);
        matches = fnmatch(srl_buf_text(pattern), name, FNM_NOESCAPE) == 0;
    }
    return matches;
}

/* The template of the highest priority that matches decides. Returns false without memory. */
static bool foresee_kind(srl_span reply, const char *name, srl_index_kind *kind)
{
    srl_json_reader reader = srl_json_read(srl_json_find(reply, "index_templates").text);
    srl_buf pattern = {0};
    long best = -1;
    *kind = SRL_INDEX_PLAIN;
    srl_json_enter(&reader, '[');
    for (srl_json_token item; srl_json_next(&reader, NULL, &item);) {
        srl_span template = srl_json_find(item.text, "index_template").text;
        srl_span number = srl_json_find(template, "priority").text;
        long priority = number.size > 0 ? strtol(number.data, NULL, 10) : 0;
        if (priority > best && matches_name(template, name, &pattern)) {
            best = priority;
            *kind = srl_json_find(template, "data_stream").kind == SRL_JSON_OBJECT
                        ? SRL_INDEX_STREAM
                        : SRL_INDEX_PLAIN;
        }
    }
    bool is_whole = !pattern.failed;
    srl_buf_free(&pattern);
    return is_whole;
}

/* An older server has no such templates, and an account need not be allowed to see them. */
static srload_status ask_of_templates(srl_connection *connection, const char *method,
                                      const char *prefix, const char *name, srl_reply *reply,
                                      srload_error **err)
{
    long code = ask(connection, method, prefix, name, reply);
    return code == 200 || (code / 100 == 4 && code != 408 && code != 429)
               ? SRLOAD_OK
               : srl_web_fail(&((srl_elasticsearch *)srl_web_of(connection))->web, reply, err);
}

static srload_status foresee(srl_connection *connection, const char *name, srl_write_index *index,
                             srload_error **err)
{
    srl_reply all = {0};
    srl_reply own = {0};
    index->is_missing = true;
    srload_status status = ask_of_templates(connection, NULL, "/_index_template", "", &all, err);
    if (status == SRLOAD_OK) {
        status = ask_of_templates(connection, "POST", "/_index_template/_simulate_index/", name,
                                  &own, err);
    }
    if (status == SRLOAD_OK && all.status == 200 &&
        !foresee_kind(srl_buf_span(&all.body), name, &index->kind)) {
        status = srl_fail_nomem(err);
    }
    if (status == SRLOAD_OK) {
        srl_span template = srl_json_find(srl_buf_span(&own.body), "template").text;
        status =
            srl_index_mapping_read(&index->mapping, srl_json_find(template, "mappings").text, err);
    }
    srl_reply_free(&all);
    srl_reply_free(&own);
    return status;
}

/* ---- Either --------------------------------------------------------------------------------- */

static srload_status read_index(srl_connection *connection, const char *name, srl_reply *reply,
                                srl_write_index *index, srload_error **err)
{
    const srl_elasticsearch *store = srl_web_of(connection);
    long code = ask(connection, NULL, "/", name, reply);
    members found;
    if (code == 200 && find_members(name, srl_buf_span(&reply->body), &found)) {
        return take_members(store, name, &found, index, err);
    }
    if (code == 404 && strstr(srl_buf_text(&reply->body), "index_not_found") != NULL) {
        return foresee(connection, name, index, err);
    }
    if (code != 403) {
        return srl_web_fail(&store->web, reply, err);
    }
    return store->web.settings.allows_unchecked
               ? srl_index_mapping_read(&index->mapping, srl_span_of("{\"dynamic\":false}"), err)
               : srl_fail(err, SRLOAD_ERR_AUTH, "access_denied",
                          "this account may not read the mapping of `%s`; grant it "
                          "view_index_metadata",
                          name);
}

srload_status srl_write_index_read(srl_connection *connection, const char *name,
                                   srl_write_index **out, srload_error **err)
{
    const srl_elasticsearch *store = srl_web_of(connection);
    srl_write_index *index = *out = srl_alloc(1, sizeof *index);
    if (index == NULL) {
        return srl_fail_nomem(err);
    }
    index->base = (srl_driver_data){1, index_equals, destroy_index};
    srl_reply reply;
    srload_status status = read_index(connection, name, &reply, index, err);
    srl_reply_free(&reply);
    return status == SRLOAD_OK && index->kind == SRL_INDEX_STREAM && store->keys.count > 0
               ? srl_bad_option(err,
                                "`%s` is a data stream, which only takes new documents; unset "
                                "primary_key",
                                name)
               : status;
}

/* An _id must not change once the server has mapped its field, so these keys are not converted. */
static void keep_keys_as_given(const srl_names *keys, const srl_schema *schema)
{
    for (size_t i = 0; i < keys->count; i++) {
        srl_column *key = srl_schema_find(schema, keys->items[i]);
        if (key != NULL && (key->type.kind == SRL_DOUBLE || key->type.kind == SRL_DATETIME)) {
            key->type = (srl_type){.kind = SRL_ANY};
        }
    }
}

srload_status srl_elasticsearch_read_schema(srl_connection *connection, srl_schema *schema,
                                            srload_error **warnings, srload_error **err)
{
    const srl_elasticsearch *store = srl_web_of(connection);
    schema->takes_other_fields = schema->knows_generated = true;
    schema->model = store->keys.count > 0 ? SRL_MODEL_UNKNOWN : SRL_MODEL_DUPLICATE;
    if (store->index.fields.count > 0) {
        return SRLOAD_OK; /* Each index has a mapping of its own, which is read for each load. */
    }
    srl_write_index *index;
    srload_status status = srl_write_index_read(connection, store->target.table, &index, err);
    schema->driver_data = (srl_driver_data *)index;
    SRL_TRY(status);
    if (index->is_missing) {
        srl_warn(warnings, srl_error_new("unchecked", "there is no such index yet, so the server "
                                                      "will create it for the first row"));
    } else if (index->kind == SRL_INDEX_UNKNOWN) {
        srl_warn(warnings, srl_error_new("unchecked", "only the server checks values, since this "
                                                      "account may not read the mapping"));
    }

    /* An _id is unique only within one index, and any other kind can move on to another. */
    schema->drops_repeats = index->kind == SRL_INDEX_PLAIN;
    SRL_TRY(srl_index_mapping_put_columns(&index->mapping, schema, err));
    keep_keys_as_given(&store->keys, schema);
    return SRLOAD_OK;
}
