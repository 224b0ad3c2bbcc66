/*
 * Looks a table up. Its columns come from the v2 endpoint or, where the release has none or the
 * account may only insert, from DESC. SHOW CREATE TABLE adds what neither tells. A server without
 * SQL over HTTP has only the first endpoint.
 *
 * To learn whether the table has changed, it repeats the request that gave the columns, and
 * compares a digest of the reply.
 */
#include "drivers/starrocks/schema.h"

#include "base/crc32c.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "drivers/starrocks/starrocks.h"

enum {
    TRIES = 3,
    PAUSE_MS = 100,
};

/* The sources of a digest. */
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

static void ask_endpoint(const srl_starrocks_link *link, int source, srl_reply *reply)
{
    const srl_starrocks *starrocks = link->starrocks;
    srl_starrocks_request(link, schema_request, reply,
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
static srload_status read_v2(const srl_starrocks_link *link, srl_schema *schema,
                             srload_error **failure, srload_error **err)
{
    const srl_starrocks *starrocks = link->starrocks;
    srl_reply reply;
    ask_endpoint(link, FROM_V2, &reply);
    schema->digest = (srl_schema_digest){FROM_V2, digest_reply(&reply)};
    json_t *object = srl_reply_object(&reply);
    const json_t *result = json_object_get(object, "result");
    srload_status status = SRLOAD_OK;
    if (json_array_size(json_object_get(result, "columns")) > 0) {
        status = srl_starrocks_parse_v2_schema(result, schema, err);
    } else if (object != NULL && reply.status == 500) {
        srl_starrocks_fail_question(starrocks, &reply, object, select_hint, failure);
    } else if (object != NULL || !srl_reply_is_closed_endpoint(&reply)) {
        status = srl_starrocks_fail_question(starrocks, &reply, object, select_hint, err);
    }
    json_decref(object);
    srl_reply_free(&reply);
    return status;
}

static srload_status read_v1(const srl_starrocks_link *link, srl_schema *schema, srload_error **err)
{
    const srl_starrocks *starrocks = link->starrocks;
    srl_reply reply;
    ask_endpoint(link, FROM_V1, &reply);
    schema->digest = (srl_schema_digest){FROM_V1, digest_reply(&reply)};
    json_t *object = srl_reply_object(&reply);
    const json_t *properties = json_object_get(object, "properties");
    srload_status status =
        json_array_size(properties) > 0
            ? srl_starrocks_parse_v1_schema(properties, schema, err)
            : srl_starrocks_fail_question(starrocks, &reply, object, select_hint, err);
    json_decref(object);
    srl_reply_free(&reply);
    return status;
}

static srload_status ask_about_table(const srl_starrocks_link *link, const char *verb,
                                     const char *end, json_t **rows, srload_error **err)
{
    srl_buf statement = {0};
    const srl_target_options *target = &link->starrocks->target;
    srl_buf_printf(&statement, "%s `%s`.`%s`%s", verb, target->database, target->table, end);
    const char *text = srl_buf_text(&statement);
    srload_status status =
        statement.failed ? srl_fail_nomem(err) : srl_starrocks_show(link, text, rows, err);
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

static srload_status complete(const srl_starrocks_link *link, srl_schema *schema,
                              srload_error **err)
{
    srl_server server;
    SRL_TRY(srl_server_get(link, &server, err));
    json_t *rows;
    SRL_TRY(ask_about_table(link, "SHOW CREATE TABLE", "", &rows, err));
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
static srload_status read_description(const srl_starrocks_link *link, srl_schema *schema,
                                      srload_error **err)
{
    json_t *rows;
    SRL_TRY(ask_about_table(link, "DESC", " ALL", &rows, err));
    srload_status status =
        rows != NULL ? srl_starrocks_parse_description(rows, schema, err) : SRLOAD_OK;
    schema->digest = (srl_schema_digest){.source = FROM_DESC};
    if (status == SRLOAD_OK) {
        status = digest_rows(rows, &schema->digest.value, err);
    }
    json_decref(rows);
    return status;
}

static srload_status read_once(const srl_starrocks_link *link, srl_schema *schema,
                               srload_error **v2_failure, srload_error **err)
{
    SRL_TRY(read_v2(link, schema, v2_failure, err));
    if (schema->count == 0) {
        SRL_TRY(read_description(link, schema, err));
    }
    if (schema->count > 0) {
        return complete(link, schema, err);
    }
    /* The first endpoint names a missing privilege, but it is no substitute for one that failed. */
    SRL_TRY(read_v1(link, schema, err));
    if (*v2_failure != NULL) {
        srl_error_give(err, srl_error_copy(*v2_failure));
        return SRLOAD_ERR_CONNECT;
    }
    return SRLOAD_OK;
}

/* A server that does not answer at all has had its time, and each FE has been tried. */
static bool is_worth_repeating(const srload_error *error)
{
    return srl_error_is(error, SRL_ERROR_BAD_REPLY);
}

srload_status srl_starrocks_read_schema(const srl_starrocks_link *link, srl_schema *schema,
                                        srload_error **warnings, srload_error **err)
{
    srload_error *problem = NULL;
    srload_status status;
    for (int tries = 1;; tries++) {
        srload_error *v2_failure = NULL;
        status = read_once(link, schema, &v2_failure, &problem);
        srload_error_free(v2_failure);
        if (status == SRLOAD_OK || tries == TRIES || !is_worth_repeating(problem)) {
            break;
        }
        srl_error_replace(&problem, NULL);
        srl_schema_free(schema);

        /* Only open pauses. A sender has its own backoff, and close could not wake it here. */
        if (link->starrocks->layout == NULL) {
            srl_sleep_ms(PAUSE_MS);
        }
    }
    if (status != SRLOAD_OK) {
        srl_schema_free(schema);
        srl_error_prefix(&problem, "cannot read the schema of `%s`.`%s`",
                         link->starrocks->target.database, link->starrocks->target.table);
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

static srload_status digest_statement(const srl_starrocks_link *link, const char *verb,
                                      const char *end, uint32_t *digest, srload_error **err)
{
    json_t *rows;
    SRL_TRY(ask_about_table(link, verb, end, &rows, err));
    srload_status status = digest_rows(rows, digest, err);
    json_decref(rows);
    return status;
}

static srload_status digest_again(const srl_starrocks_link *link, int source, uint32_t *digest,
                                  srload_error **err)
{
    if (source == FROM_V2 || source == FROM_V1) {
        srl_reply reply;
        ask_endpoint(link, source, &reply);
        *digest = digest_reply(&reply);
        srload_status status =
            reply.problem == NULL
                ? SRLOAD_OK
                : srl_starrocks_fail_question(link->starrocks, &reply, NULL, select_hint, err);
        srl_reply_free(&reply);
        SRL_TRY(status);
    } else {
        SRL_TRY(digest_statement(link, "DESC", " ALL", digest, err));
    }
    if (source == FROM_DESC_AND_DEFINITION) {
        SRL_TRY(digest_statement(link, "SHOW CREATE TABLE", "", digest, err));
    }
    if (source != FROM_V1) {
        srl_server server;
        SRL_TRY(srl_server_get(link, &server, err));
        *digest = digest_release(*digest, &server);
    }
    return SRLOAD_OK;
}

srload_status srl_starrocks_has_same_schema(srl_connection *link, const srl_schema_digest *known,
                                            bool *is_same, srload_error **err)
{
    uint32_t digest = 0;
    srload_error *problem = NULL;
    srload_status status = digest_again(SRL_STARROCKS_LINK(link), known->source, &digest, &problem);
    *is_same = status == SRLOAD_OK && digest == known->value;

    /* Where the server did answer, a full read knows what to make of that. */
    if (status == SRLOAD_ERR_NOMEM ||
        (status == SRLOAD_ERR_CONNECT && !is_worth_repeating(problem))) {
        srl_error_give(err, problem);
        return status;
    }
    srload_error_free(problem);
    return SRLOAD_OK;
}
