#include "drivers/hbase/table.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/post.h"
#include "drivers/hbase/reply.h"

enum {
    FAMILY_MAX_BYTES = 127
};

/* Any byte beyond ASCII passes, since only the server knows which of those are letters. */
static bool is_name(srl_span name, const char *others)
{
    bool is_valid = name.size > 0;
    for (size_t i = 0; is_valid && i < name.size; i++) {
        char byte = name.data[i];
        is_valid = srl_is_letter(byte) || srl_is_digit(byte) || (unsigned char)byte >= 0x80 ||
                   byte == '_' || (i > 0 && strchr(others, byte) != NULL);
    }
    return is_valid;
}

/* The path always has the namespace, since /namespaces and /version are the gateway's own. */
static srload_status read_name(srl_hbase *store, srload_error **err)
{
    const char *table = store->target.table;
    const char *colon = strchr(table, ':');
    srl_span space =
        colon != NULL ? (srl_span){table, (size_t)(colon - table)} : srl_span_of("default");
    const char *name = colon != NULL ? colon + 1 : table;
    if (!is_name(space, "") || !is_name(srl_span_of(name), "-.")) {
        return srl_bad_option(err, "table is NAME or NAMESPACE:NAME, of letters, digits and '_'; "
                                   "NAME may go on with '-' and '.' too");
    }
    srl_buf text = {0};
    srl_buf_printf(&text, "%.*s:%s", (int)space.size, space.data, name);
    srl_buf path = {0};
    srl_buf_put_text(&path, "/hbase/");
    srl_put_url_part(&path, srl_buf_text(&text));
    path.failed |= text.failed;
    srl_buf_free(&text);
    if ((store->identity = srl_buf_take(&path)) == NULL) {
        return srl_fail_nomem(err);
    }
    store->table_path = store->identity + strlen("/hbase");
    return SRLOAD_OK;
}

static srload_status add_family(srl_names *families, const char *family, size_t *place,
                                srload_error **err)
{
    if (strlen(family) > FAMILY_MAX_BYTES || !srl_span_is_one_line(srl_span_of(family)) ||
        strpbrk(family, ":/\\") != NULL || family[0] == '.') {
        return srl_bad_option(err,
                              "\"%s\": a family's name is one line of up to %d bytes, has no ':', "
                              "'/' or '\\', and does not start with '.'",
                              srl_excerpt_of(srl_span_of(family)).text, FAMILY_MAX_BYTES);
    }
    for (*place = 0; *place < families->count; ++*place) {
        if (strcmp(families->items[*place], family) == 0) {
            return SRLOAD_OK;
        }
    }
    char **added = srl_push(&families->items, &families->count, sizeof *added);
    return added != NULL && (*added = srl_strdup(family)) != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

srload_status srl_hbase_read_table(srl_hbase *store, srload_error **err)
{
    SRL_TRY(read_name(store, err));
    size_t place;
    if (store->family != NULL) {
        SRL_TRY(add_family(&store->families, store->family, &place, err));
    }
    srl_setting setting;
    for (size_t i = 0; srl_config_next(store->web.config, SRL_FAMILY_PREFIX, &i, &setting);) {
        SRL_TRY(srl_name_check(setting.key, err));
        SRL_TRY(add_family(&store->families, setting.value, &place, err));
        SRL_TRY(srl_index_add(&store->family_index, setting.key, place, err));
    }
    return store->families.count > 0
               ? SRLOAD_OK
               : srl_bad_option(err,
                                "the option family is required, or family.NAME for each column");
}

const char *srl_hbase_family_of(const srl_hbase *store, srl_span name, bool is_key)
{
    size_t place;
    return srl_index_find(&store->family_index, name, &place) ? store->families.items[place]
           : is_key                                           ? NULL
                                                              : store->family;
}

static bool has_family(srl_span families, const char *name, srl_buf *scratch)
{
    srl_json_reader reader = srl_json_read(families);
    srl_json_enter(&reader, '[');
    for (srl_json_token family; srl_json_next(&reader, NULL, &family);) {
        srl_json_token found = srl_json_find(family.text, "name");
        scratch->size = 0;
        if (found.kind == SRL_JSON_STRING &&
            srl_span_equals(srl_json_string(&found, scratch), srl_span_of(name))) {
            return true;
        }
    }
    return false;
}

static srload_status check_families(const srl_hbase *store, srl_span families, srload_error **err)
{
    srl_buf scratch = {0};
    srload_status status = SRLOAD_OK;
    for (size_t i = 0; i < store->families.count && status == SRLOAD_OK; i++) {
        const char *name = store->families.items[i];
        if (!has_family(families, name, &scratch)) {
            status = scratch.failed ? srl_fail_nomem(err)
                                    : srl_fail(err, SRLOAD_ERR_USAGE, "unknown_table",
                                               "the table `%s` has no column family `%s`",
                                               store->target.table, name);
        }
    }
    srl_buf_free(&scratch);
    return status;
}

srload_status srl_hbase_check_table(const srl_hbase *store, srl_reply *reply,
                                    srload_error **warnings, srload_error **err)
{
    long status = reply->problem == NULL ? reply->status : 0;
    srl_json_token families = srl_json_find(srl_buf_span(&reply->body), "ColumnSchema");
    if (families.kind != SRL_JSON_ARRAY) {
        /* The same gateway has been seen to use this name after a restart. */
        families = srl_json_find(srl_buf_span(&reply->body), "columns");
    }
    if (status == 200 && families.kind == SRL_JSON_ARRAY) {
        return check_families(store, families.text, err);
    }
    if (status == 404 && srl_hbase_reply_has(reply, "TableNotFoundException")) {
        return srl_fail(err, SRLOAD_ERR_USAGE, "unknown_table", "HBase has no table `%s`",
                        store->target.table);
    }
    if (status == 403 && srl_hbase_reply_has(reply, "AccessDeniedException")) {
        srl_warn(warnings, srl_error_new("unverified", "the column families go unverified, since "
                                                       "this account may not describe the table"));
        return SRLOAD_OK;
    }
    srl_hbase_trim_reply(reply);
    return srl_web_fail(&store->web, reply, err);
}

static srload_status describe_table(srl_connection *connection, srload_error **warnings,
                                    srload_error **err)
{
    const srl_hbase *store = srl_web_of(connection);
    srl_buf path = {0};
    srl_buf_printf(&path, "%s/schema?%s", store->table_path, store->web.query);
    srl_reply reply;
    srl_web_send(connection, (srl_request){.headers = "Accept: application/json\n"},
                 SRL_COMPRESSION_NONE, &path, &reply);
    srload_status status = srl_hbase_check_table(store, &reply, warnings, err);
    srl_reply_free(&reply);
    return status;
}

srload_status srl_hbase_read_schema(srl_connection *connection, srl_schema *schema,
                                    srload_error **warnings, srload_error **err)
{
    schema->takes_other_fields = schema->knows_generated = true;
    return describe_table(connection, warnings, err);
}

srload_status srl_hbase_probe(srl_connection *connection, srload_error **err)
{
    srload_error *warnings = NULL;
    srload_status status = describe_table(connection, &warnings, err);
    srload_error_free(warnings);
    return status;
}
