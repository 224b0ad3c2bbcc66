#include "drivers/hive/metastore.h"

#include <stdio.h>

#include "base/text/text.h"
#include "drivers/common/quote.h"
#include "net/stream.h"

enum {
    NO_SUCH_OBJECT = 2, /* The calls that read have this exception under this number. */
    UNKNOWN_METHOD = 1,
    INSERT_ONLY_TABLES = 2,
};

static srl_hive *hive_of(const srl_metastore *session)
{
    return srl_web_of(session->connection);
}

static srl_thrift database_at(int16_t id, const srl_metastore *session)
{
    return SRL_THRIFT_TEXT_AT(id, hive_of(session)->target.database);
}

static srl_thrift table_at(int16_t id, const srl_metastore *session)
{
    return SRL_THRIFT_TEXT_AT(id, hive_of(session)->target.table);
}

static srl_thrift moved_to(int16_t id, const srl_thrift *value)
{
    srl_thrift field = *value;
    field.id = id;
    return field;
}

static srload_status judge(srl_metastore *session, const char *method,
                           const srl_thrift_reply *reply, srload_error **err)
{
    const srl_thrift *body = &reply->body;
    if (!reply->is_refusal && (body->count == 0 || body->items[0].id == 0)) {
        return SRLOAD_OK;
    }
    if (!reply->is_refusal && body->items[0].id == NO_SUCH_OBJECT &&
        srl_text_starts_nocase(method, "get_")) {
        return srl_fail(err, SRLOAD_ERR_USAGE, "unknown_table", "there is no table %s.%s",
                        database_at(0, session).text.data, table_at(0, session).text.data);
    }
    const char *message = srl_thrift_text(reply->is_refusal ? body : &body->items[0], 1);
    bool is_denied = srl_text_has_nocase(message, "AccessControl") ||
                     srl_text_has_nocase(message, "Permission denied") ||
                     srl_text_has_nocase(message, "authoriz");
    session->has_unknown_error = !is_denied;
    srl_span first_line = {message, strcspn(message, "\n")};
    return srl_fail(err, is_denied ? SRLOAD_ERR_AUTH : SRLOAD_ERR_CONNECT,
                    is_denied ? "access_denied" : "server_error", "%s failed with \"%s\"", method,
                    srl_web_quote(&hive_of(session)->web, first_line).text);
}

static srload_status exchange(srl_metastore *session, const char *method, srl_thrift arguments,
                              srl_thrift_reply *reply, srload_error **err)
{
    srl_thrift_wire wire = {session->stream, srl_stream_send, srl_stream_receive};
    srload_status status = hive_of(session)->thrift->call(&wire, method, &arguments, reply, err);
    if (status != SRLOAD_OK) {
        *reply = (srl_thrift_reply){.blocks = reply->blocks, .block_count = reply->block_count};
        return status;
    }
    return judge(session, method, reply, err);
}

/* A metastore without Kerberos takes the client's word for who it is. */
static srload_status start(srl_metastore *session, srload_error **err)
{
    srl_routes *routes = &hive_of(session)->metastores;
    SRL_TRY(srl_stream_open(srl_web_http(session->connection), routes, &session->stream, err));
    if (routes->options.user == NULL) {
        return SRLOAD_OK;
    }
    srl_thrift groups = {.id = 2, .type = SRL_THRIFT_LIST, .item_type = SRL_THRIFT_STRING};
    srl_thrift_reply reply = {0};
    srload_status status = exchange(
        session, "set_ugi",
        SRL_THRIFT_STRUCT_AT(0, SRL_THRIFT_TEXT_AT(1, routes->options.user), groups), &reply, err);
    srl_thrift_reply_free(&reply);
    return status;
}

static srload_status call(srl_metastore *session, const char *method, srl_thrift arguments,
                          srl_thrift_reply *reply, srload_error **err)
{
    srload_status status = session->stream == NULL ? start(session, err) : SRLOAD_OK;
    if (status == SRLOAD_OK) {
        status = exchange(session, method, arguments, reply, err);
    }
    if (status != SRLOAD_OK) {
        srl_metastore_close(session);
    }
    if (status != SRLOAD_OK && status != SRLOAD_ERR_NOMEM) {
        srl_error_prefix(err, "the metastore");
    }
    return status;
}

/* Makes a call whose result does not matter. */
static srload_status change(srl_metastore *session, const char *method, srl_thrift arguments,
                            srload_error **err)
{
    srl_thrift_reply reply = {0};
    srload_status status = call(session, method, arguments, &reply, err);
    srl_thrift_reply_free(&reply);
    return status;
}

static srload_status require_type(const srl_thrift *value, int type, srload_error **err)
{
    return value->type == type ? SRLOAD_OK
                               : srl_fail(err, SRLOAD_ERR_CONNECT, "bad_reply",
                                          "the answer is not one of Hive's metastore");
}

/* Most results are a struct whose first field has the answer. */
static srload_status unwrap(srl_thrift_reply *reply, int type, srload_error **err)
{
    reply->body = *srl_thrift_field(srl_thrift_field(&reply->body, 0), 1);
    return require_type(&reply->body, type, err);
}

void srl_metastore_close(srl_metastore *session)
{
    srl_stream_close(session->stream);
    session->stream = NULL;
}

/* Without the capability, an insert-only table would get an error that does not name the cause. */
srload_status srl_metastore_get_table(srl_metastore *session, srl_thrift_reply *reply,
                                      srload_error **err)
{
    srl_thrift capabilities = SRL_THRIFT_LIST_AT(
        1, SRL_THRIFT_I32, SRL_THRIFT_NUMBER_AT(0, SRL_THRIFT_I32, INSERT_ONLY_TABLES));
    srl_thrift request = SRL_THRIFT_STRUCT_AT(1, database_at(1, session), table_at(2, session),
                                              SRL_THRIFT_STRUCT_AT(3, capabilities));
    SRL_TRY(call(session, "get_table_req", SRL_THRIFT_STRUCT_AT(0, request), reply, err));
    return unwrap(reply, SRL_THRIFT_STRUCT, err);
}

srload_status srl_metastore_get_partition(srl_metastore *session, const char *name,
                                          srl_thrift_reply *reply, srload_error **err)
{
    srl_thrift names = SRL_THRIFT_LIST_AT(3, SRL_THRIFT_STRING, SRL_THRIFT_TEXT_AT(0, name));
    SRL_TRY(call(session, "get_partitions_by_names",
                 SRL_THRIFT_STRUCT_AT(0, database_at(1, session), table_at(2, session), names),
                 reply, err));
    const srl_thrift *found = srl_thrift_field(&reply->body, 0);
    SRL_TRY(require_type(found, SRL_THRIFT_LIST, err));
    reply->body = found->count > 0 ? found->items[0] : (srl_thrift){0};
    return SRLOAD_OK;
}

srload_status srl_metastore_get_constraints(srl_metastore *session, const char *kind,
                                            srl_thrift_reply *reply, srload_error **err)
{
    char method[32];
    snprintf(method, sizeof method, "get_%s_constraints", kind);
    srl_thrift request = SRL_THRIFT_STRUCT_AT(1, SRL_THRIFT_TEXT_AT(1, "hive"),
                                              database_at(2, session), table_at(3, session));
    srload_error *problem = NULL;
    srload_status status = call(session, method, SRL_THRIFT_STRUCT_AT(0, request), reply, &problem);
    if (reply->is_refusal && srl_thrift_field(&reply->body, 2)->number == UNKNOWN_METHOD) {
        srload_error_free(problem);
        reply->body = (srl_thrift){0};
        return SRLOAD_OK;
    }
    if (status != SRLOAD_OK) {
        srl_error_give(err, problem);
        return status;
    }
    return unwrap(reply, SRL_THRIFT_LIST, err);
}

srload_status srl_metastore_add_partition(srl_metastore *session, const srl_thrift *table,
                                          const srl_thrift *values, const char *location,
                                          srload_error **err)
{
    srl_thrift fields[SRL_THRIFT_FIELDS_MAX];
    srl_thrift storage =
        moved_to(SRL_HIVE_PARTITION_STORAGE, srl_thrift_field(table, SRL_HIVE_TABLE_STORAGE));
    for (size_t i = 0; i < storage.count; i++) {
        fields[i] = storage.items[i].id == SRL_HIVE_STORAGE_LOCATION
                        ? SRL_THRIFT_TEXT_AT(SRL_HIVE_STORAGE_LOCATION, location)
                        : storage.items[i];
    }
    storage.items = fields;
    srl_thrift no_parameters = {.id = SRL_HIVE_PARTITION_PARAMETERS,
                                .type = SRL_THRIFT_MAP,
                                .key_type = SRL_THRIFT_STRING,
                                .item_type = SRL_THRIFT_STRING};
    srl_thrift partition =
        SRL_THRIFT_STRUCT_AT(0, moved_to(SRL_HIVE_PARTITION_VALUES, values),
                             database_at(2, session), table_at(3, session), storage, no_parameters);
    srl_thrift if_not_exists = SRL_THRIFT_NUMBER_AT(4, SRL_THRIFT_BOOL, true);
    srl_thrift needs_result = SRL_THRIFT_NUMBER_AT(5, SRL_THRIFT_BOOL, false);
    srl_thrift request = SRL_THRIFT_STRUCT_AT(1, database_at(1, session), table_at(2, session),
                                              SRL_THRIFT_LIST_AT(3, SRL_THRIFT_STRUCT, partition),
                                              if_not_exists, needs_result);
    return change(session, "add_partitions_req", SRL_THRIFT_STRUCT_AT(0, request), err);
}

srload_status srl_metastore_outdate_statistics(srl_metastore *session, srl_thrift *subject,
                                               bool is_partition, srload_error **err)
{
    int id = is_partition ? SRL_HIVE_PARTITION_PARAMETERS : SRL_HIVE_TABLE_PARAMETERS;
    srl_thrift *claim = srl_thrift_find(srl_thrift_field(subject, id), "COLUMN_STATS_ACCURATE");
    if (claim == NULL || !srl_text_has_nocase(claim->text.data, "true")) {
        return SRLOAD_OK;
    }
    claim->text = srl_span_of("false");
    srl_thrift properties = {.id = 1,
                             .type = SRL_THRIFT_MAP,
                             .key_type = SRL_THRIFT_STRING,
                             .item_type = SRL_THRIFT_STRING,
                             SRL_THRIFT_ITEMS(SRL_THRIFT_TEXT_AT(0, "DO_NOT_UPDATE_STATS"),
                                              SRL_THRIFT_TEXT_AT(0, "true"))};
    return change(session,
                  is_partition ? "alter_partition_with_environment_context"
                               : "alter_table_with_environment_context",
                  SRL_THRIFT_STRUCT_AT(0, database_at(1, session), table_at(2, session),
                                       moved_to(3, subject), SRL_THRIFT_STRUCT_AT(4, properties)),
                  err);
}
