#include "drivers/elasticsearch/mapping.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/post.h"

enum {
    MAPPING_MAX_BYTES = 64 << 20
};

static const struct {
    const char *names;
    srl_type_kind kind;
} kinds[] = {
    {"keyword,text,wildcard,match_only_text", SRL_VARCHAR},
    {"boolean", SRL_BOOLEAN},
    {"byte", SRL_TINYINT},
    {"short", SRL_SMALLINT},
    {"integer", SRL_INT},
    {"long", SRL_BIGINT},
    {"unsigned_long", SRL_LARGEINT},
    {"double,float,half_float,scaled_float", SRL_DOUBLE},
    {"date,date_nanos", SRL_DATETIME},
    {"binary", SRL_VARBINARY},
    {"object,nested,flattened,flat_object", SRL_JSON},
};

static srl_type type_of(const json_t *field)
{
    const char *name =
        json_object_get(field, "type") != NULL ? srl_json_member(field, "type") : "object";
    srl_type type = {.kind = SRL_ANY};
    for (size_t i = 0; i < SRL_COUNT(kinds); i++) {
        type.kind = srl_is_listed(kinds[i].names, name) ? kinds[i].kind : type.kind;
    }
    if (type.kind == SRL_DATETIME && json_object_get(field, "format") != NULL) {
        type.kind = SRL_ANY; /* Only the server can read a custom format. */
    }
    if (json_is_false(json_object_get(field, "enabled"))) {
        type.kind = SRL_ANY; /* A disabled field is only stored, and need not be an object. */
    }
    type.limits.unsigned_bits = type.kind == SRL_LARGEINT ? 64 : 0;
    type.limits.accepts_arrays = type.kind != SRL_ANY && type.kind != SRL_JSON;
    return type;
}

/* Names that differ only in case cannot both be columns, so neither is. */
static bool differs_only_in_case(json_t *properties, const char *name)
{
    const char *other;
    json_t *field;
    json_object_foreach(properties, other, field)
    {
        if (other != name && srl_text_is_nocase(other, name)) {
            return true;
        }
    }
    return false;
}

static bool sorts_after(const srl_json_token *name, const srl_json_token *other)
{
    size_t size = SRL_MIN(name->text.size, other->text.size) - 2;
    int order = memcmp(name->text.data + 1, other->text.data + 1, size);
    return order != 0 ? order > 0 : name->text.size > other->text.size;
}

/*
 * Finds the last of an alias's indices by name, which is the newest. There may be thousands, so
 * only this one is parsed into a tree. The result is empty if the reply is no JSON object.
 */
static srl_span find_newest_index(srl_span reply, size_t *index_count)
{
    srl_json_reader reader = srl_json_read(reply);
    srl_json_token newest = {0};
    srl_span found = srl_span_of("{}");
    *index_count = 0;
    srl_json_enter(&reader, '{');
    for (srl_json_token name, index; srl_json_next(&reader, &name, &index);) {
        if (++*index_count == 1 || sorts_after(&name, &newest)) {
            newest = name;
            found = index.text;
        }
    }
    return srl_json_finish(&reader, NULL) == SRLOAD_OK ? found : srl_span_of("");
}

/* Up to version 6, the mapping lies one level deeper, under its type's name. */
static json_t *find_mapping(json_t *index)
{
    json_t *mapping = json_object_get(index, "mappings");
    json_t *inner = json_object_iter_value(json_object_iter(mapping));
    return json_object_get(mapping, "properties") == NULL &&
                   json_object_get(inner, "properties") != NULL
               ? inner
               : mapping;
}

srload_status srl_elasticsearch_parse_mapping(json_t *index, srl_schema *schema, srload_error **err)
{
    json_t *mapping = find_mapping(index);
    json_t *properties = json_object_get(mapping, "properties");
    bool is_strict = strcmp(srl_json_member(mapping, "dynamic"), "strict") == 0;
    const char *name;
    json_t *field;
    json_object_foreach(properties, name, field)
    {
        if (srl_name_check(name, NULL) != SRLOAD_OK || differs_only_in_case(properties, name) ||
            strcmp(srl_json_member(field, "type"), "alias") == 0) {
            is_strict = false;
            continue;
        }
        srl_column *column;
        SRL_TRY(srl_schema_add(schema, srl_span_of(name), &column, err));
        column->type = type_of(field);
        column->nullability = SRL_NULLABLE;
        column->default_kind = SRL_DEFAULT_BY_STORE;
    }
    schema->takes_other_fields = !is_strict;
    return SRLOAD_OK;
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

static srload_status read_reply(const srl_elasticsearch *store, srl_reply *reply,
                                srl_schema *schema, srload_error **warnings, srload_error **err)
{
    bool is_missing =
        reply->status == 404 && strstr(srl_buf_text(&reply->body), "index_not_found") != NULL;
    if (reply->problem == NULL && reply->status == 403 && !store->web.settings.allows_unchecked) {
        return srl_fail(err, SRLOAD_ERR_AUTH, "access_denied",
                        "this account may not read the mapping of `%s`; grant it "
                        "view_index_metadata",
                        store->target.table);
    }
    if (reply->problem == NULL && (is_missing || reply->status == 403)) {
        srl_warn(warnings, srl_error_new("unchecked", "only the server checks values, since %s",
                                         is_missing ? "there is no such index yet"
                                                    : "this account may not read the mapping"));
        return SRLOAD_OK;
    }
    json_t *object = NULL;
    size_t index_count = 0;
    if (reply->problem == NULL && reply->status == 200 &&
        srl_json_tree(find_newest_index(srl_buf_span(&reply->body), &index_count), &object, NULL) ==
            SRLOAD_ERR_NOMEM) {
        return srl_fail_nomem(err);
    }
    srload_status status = object != NULL ? srl_elasticsearch_parse_mapping(object, schema, err)
                                          : srl_web_fail(&store->web, reply, err);
    keep_keys_as_given(&store->keys, schema);
    if (store->keys.count > 0 && index_count > 1) {
        srl_warn(warnings,
                 srl_error_new("may_repeat",
                               "`%s` has several indices, and a change reaches only the one that "
                               "is written to; a key's document in another stays",
                               store->target.table));
    }
    json_decref(object);
    return status;
}

srload_status srl_elasticsearch_read_schema(srl_connection *connection, srl_schema *schema,
                                            srload_error **warnings, srload_error **err)
{
    const srl_elasticsearch *store = srl_web_of(connection);
    schema->takes_other_fields = schema->knows_generated = true;
    schema->model = store->keys.count > 0 ? SRL_MODEL_UNKNOWN : SRL_MODEL_DUPLICATE;
    if (store->index.fields.count > 0) {
        return SRLOAD_OK; /* Each index has a mapping of its own. */
    }
    srl_buf path = {0};
    srl_buf_put_char(&path, '/');
    srl_put_url_part(&path, store->target.table);
    srl_buf_put_text(&path, "/_mapping");
    srl_reply reply;
    srl_web_send(connection, (srl_request){.reply_max_bytes = MAPPING_MAX_BYTES},
                 SRL_COMPRESSION_NONE, &path, &reply);
    srload_status status = read_reply(store, &reply, schema, warnings, err);
    srl_reply_free(&reply);
    return status;
}
