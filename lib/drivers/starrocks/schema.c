#include "drivers/starrocks/schema.h"

#include "base/crc32c.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "drivers/starrocks/definition.h"
#include "drivers/starrocks/reply.h"
#include "drivers/starrocks/request.h"
#include "drivers/starrocks/schema_reply.h"
#include "drivers/starrocks/sql.h"

enum {
    TRIES = 3,
    PAUSE_MS = 100,
};

/* The replies from which a digest can be made. */
enum {
    FROM_V2 = 1,
    FROM_V1,
    FROM_DESC,
    FROM_DESC_AND_DEFINITION,
};

static const char select_hint[] =
    "this server tells its schema only with the SELECT privilege; grant that";

static const srl_request schema_request = {.reply_max_bytes = (size_t)16 << 20,
                                           .needs_leader = true};

static void ask_endpoint(srl_connection *connection, int source, srl_reply *reply)
{
    const srl_starrocks *starrocks = srl_starrocks_of(connection);
    srl_starrocks_request(connection, schema_request, reply,
                          source == FROM_V2
                              ? "/api/v2/catalogs/default_catalog/databases/%s/tables/%s/schema"
                              : "/api/%s/%s/_schema",
                          starrocks->database_part, starrocks->table_part);
}

static uint32_t digest_reply(const srl_reply *reply)
{
    return srl_crc32c(0, srl_buf_span(&reply->body));
}

static int digest_piece(const char *piece, size_t size, void *digest)
{
    *(uint32_t *)digest = srl_crc32c(*(uint32_t *)digest, (srl_span){piece, size});
    return 0;
}

static srload_status digest_rows(const json_t *rows, uint32_t *digest, srload_error **err)
{
    return rows == NULL || json_dump_callback(rows, digest_piece, digest, JSON_COMPACT) == 0
               ? SRLOAD_OK
               : srl_fail_nomem(err);
}

/* The limits of some types depend on the release, so an upgrade is a change too. */
static uint32_t digest_release(uint32_t digest, const srl_server *server)
{
    return srl_crc32c(digest, (srl_span){(const char *)&server->release, sizeof server->release});
}

/*
 * Leaves the schema empty where DESC is worth a try. The endpoint answers a missing privilege like
 * any failure of its own, so `*failure` has that answer, and stays NULL if there is no endpoint.
 */
static srload_status read_v2(srl_connection *connection, srl_schema *schema, srload_error **failure,
                             srload_error **err)
{
    const srl_starrocks *starrocks = srl_starrocks_of(connection);
    srl_reply reply;
    ask_endpoint(connection, FROM_V2, &reply);
    schema->digest = (srl_schema_digest){FROM_V2, digest_reply(&reply)};
    json_t *object = srl_reply_object(&reply);
    const json_t *result = json_object_get(object, "result");
    srload_status status = SRLOAD_OK;
    if (json_array_size(json_object_get(result, "columns")) > 0) {
        status = srl_starrocks_parse_v2_schema(result, schema, err);
    } else if (object != NULL && reply.status == 500) {
        srl_starrocks_fail_query(starrocks, &reply, object, select_hint, failure);
    } else if (object != NULL || !srl_reply_is_closed_endpoint(&reply)) {
        status = srl_starrocks_fail_query(starrocks, &reply, object, select_hint, err);
    }
    json_decref(object);
    srl_reply_free(&reply);
    return status;
}

static srload_status read_v1(srl_connection *connection, srl_schema *schema, srload_error **err)
{
    const srl_starrocks *starrocks = srl_starrocks_of(connection);
    srl_reply reply;
    ask_endpoint(connection, FROM_V1, &reply);
    schema->digest = (srl_schema_digest){FROM_V1, digest_reply(&reply)};
    json_t *object = srl_reply_object(&reply);
    const json_t *properties = json_object_get(object, "properties");
    srload_status status =
        json_array_size(properties) > 0
            ? srl_starrocks_parse_v1_schema(properties, schema, err)
            : srl_starrocks_fail_query(starrocks, &reply, object, select_hint, err);
    json_decref(object);
    srl_reply_free(&reply);
    return status;
}

static srload_status ask_about_table(srl_connection *connection, const char *verb, const char *end,
                                     json_t **rows, srload_error **err)
{
    srl_buf statement = {0};
    const srl_target_options *target = &srl_starrocks_of(connection)->target;
    srl_buf_printf(&statement, "%s `%s`.`%s`%s", verb, target->database, target->table, end);
    const char *text = srl_buf_text(&statement);
    srload_status status =
        statement.failed ? srl_fail_nomem(err) : srl_starrocks_show(connection, text, rows, err);
    srl_buf_free(&statement);
    return status;
}

/* The limits make the checks refuse the values that this server would change. */
static void set_limits(srl_type *type, int release, bool has_flat_json)
{
    type->limits.is_flat_json = has_flat_json && type->kind == SRL_JSON;
    for (size_t i = 0; i < type->child_count; i++) {
        set_limits(&type->children[i], release, has_flat_json);
    }
    if (type->kind == SRL_MAP) {
        type->children[0].limits.refuses_backslash = srl_release_unescapes_map_keys_twice(release);
    }
}

/* DESC does not show flat_json.enable, which can be switched on at any time. */
static bool depends_on_properties(const srl_schema *schema, int release)
{
    for (size_t i = 0; i < schema->count && srl_release_flattens_json(release); i++) {
        if (srl_type_holds(&schema->columns[i].type, SRL_JSON)) {
            return true;
        }
    }
    return false;
}

static srload_status complete(srl_connection *connection, srl_schema *schema, srload_error **err)
{
    srl_server server;
    SRL_TRY(srl_server_get(connection, &server, err));
    json_t *rows;
    SRL_TRY(ask_about_table(connection, "SHOW CREATE TABLE", "", &rows, err));
    bool has_flat_json = srl_release_flattens_json(server.release);
    srload_status status = rows != NULL
                               ? srl_starrocks_parse_definition(rows, schema, &has_flat_json, err)
                               : SRLOAD_OK;
    srl_schema_digest *digest = &schema->digest;
    if (status == SRLOAD_OK && digest->source == FROM_DESC &&
        depends_on_properties(schema, server.release)) {
        digest->source = FROM_DESC_AND_DEFINITION;
        status = digest_rows(rows, &digest->value, err);
    }
    digest->value = digest_release(digest->value, &server);
    json_decref(rows);
    for (size_t i = 0; i < schema->count; i++) {
        set_limits(&schema->columns[i].type, server.release, has_flat_json);
    }
    return status;
}

/* Leaves the schema empty where the server takes no statements. */
static srload_status read_description(srl_connection *connection, srl_schema *schema,
                                      srload_error **err)
{
    json_t *rows;
    SRL_TRY(ask_about_table(connection, "DESC", " ALL", &rows, err));
    srload_status status =
        rows != NULL ? srl_starrocks_parse_description(rows, schema, err) : SRLOAD_OK;
    schema->digest = (srl_schema_digest){.source = FROM_DESC};
    if (status == SRLOAD_OK) {
        status = digest_rows(rows, &schema->digest.value, err);
    }
    json_decref(rows);
    return status;
}

static srload_status read_once(srl_connection *connection, srl_schema *schema,
                               srload_error **v2_failure, srload_error **err)
{
    SRL_TRY(read_v2(connection, schema, v2_failure, err));
    if (schema->count == 0) {
        SRL_TRY(read_description(connection, schema, err));
    }
    if (schema->count > 0) {
        return complete(connection, schema, err);
    }
    /*
     * The v1 endpoint names a missing privilege, but its columns are no substitute for those of a
     * v2 endpoint that has failed.
     */
    SRL_TRY(read_v1(connection, schema, err));
    if (*v2_failure != NULL) {
        srl_error_give(err, srl_error_copy(*v2_failure));
        return SRLOAD_ERR_CONNECT;
    }
    return SRLOAD_OK;
}

/*
 * Only a garbled reply is worth a retry. If there was no reply at all, every FE has already been
 * tried until its timeout.
 */
static bool is_worth_retrying(const srload_error *error)
{
    return srl_error_is(error, SRL_ERROR_BAD_REPLY);
}

srload_status srl_starrocks_read_schema(srl_connection *connection, srl_schema *schema,
                                        srload_error **warnings, srload_error **err)
{
    srload_error *problem = NULL;
    srload_status status;
    for (int tries = 1;; tries++) {
        srload_error *v2_failure = NULL;
        status = read_once(connection, schema, &v2_failure, &problem);
        srload_error_free(v2_failure);
        if (status == SRLOAD_OK || tries == TRIES || !is_worth_retrying(problem)) {
            break;
        }
        srl_error_replace(&problem, NULL);
        srl_schema_free(schema);

        /* Only open pauses. A sender has its own backoff, and close could not wake it here. */
        if (srl_starrocks_of(connection)->layout == NULL) {
            srl_sleep_ms(PAUSE_MS);
        }
    }
    if (status != SRLOAD_OK) {
        srl_schema_free(schema);
        srl_error_prefix(&problem, "cannot read the schema of `%s`.`%s`",
                         srl_starrocks_of(connection)->target.database,
                         srl_starrocks_of(connection)->target.table);
        srl_error_give(err, problem);
    } else if (schema->model == SRL_MODEL_UNKNOWN) {
        srl_warn(warnings,
                 srl_error_new("partial_schema",
                               "this server does not tell NOT NULL or DEFAULT, so a wrong NULL "
                               "fails its whole load and absent values are refused; the option "
                               "schema would tell them"));
    }
    return status;
}

static srload_status digest_statement(srl_connection *connection, const char *verb, const char *end,
                                      uint32_t *digest, srload_error **err)
{
    json_t *rows;
    SRL_TRY(ask_about_table(connection, verb, end, &rows, err));
    srload_status status = digest_rows(rows, digest, err);
    json_decref(rows);
    return status;
}

static srload_status digest_again(srl_connection *connection, int source, uint32_t *digest,
                                  srload_error **err)
{
    if (source == FROM_V2 || source == FROM_V1) {
        srl_reply reply;
        ask_endpoint(connection, source, &reply);
        *digest = digest_reply(&reply);
        srload_status status = reply.problem == NULL
                                   ? SRLOAD_OK
                                   : srl_starrocks_fail_query(srl_starrocks_of(connection), &reply,
                                                              NULL, select_hint, err);
        srl_reply_free(&reply);
        SRL_TRY(status);
    } else {
        SRL_TRY(digest_statement(connection, "DESC", " ALL", digest, err));
    }
    if (source == FROM_DESC_AND_DEFINITION) {
        SRL_TRY(digest_statement(connection, "SHOW CREATE TABLE", "", digest, err));
    }
    if (source != FROM_V1) {
        srl_server server;
        SRL_TRY(srl_server_get(connection, &server, err));
        *digest = digest_release(*digest, &server);
    }
    return SRLOAD_OK;
}

srload_status srl_starrocks_has_same_schema(srl_connection *connection,
                                            const srl_schema_digest *known, bool *is_same,
                                            srload_error **err)
{
    uint32_t digest = 0;
    srload_error *problem = NULL;
    srload_status status = digest_again(connection, known->source, &digest, &problem);
    *is_same = status == SRLOAD_OK && digest == known->value;

    /*
     * If the server did answer, the schema counts as changed, and the full read that follows deals
     * with the error.
     */
    if (status == SRLOAD_ERR_NOMEM ||
        (status == SRLOAD_ERR_CONNECT && !is_worth_retrying(problem))) {
        srl_error_give(err, problem);
        return status;
    }
    srload_error_free(problem);
    return SRLOAD_OK;
}

bool srl_starrocks_is_recent_schema(const srl_schema *schema)
{
    return schema->digest.source != 0 && schema->digest.source != FROM_V1;
}
