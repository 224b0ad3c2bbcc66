/* Reads the id that tells one database server, with its replicas, from another. */
#include "buffer/spool/identity.h"
#include "drivers/sql/db.h"

static void add_last_cell(srl_buf *description, const char *kind, const srl_buf *cells)
{
    const char *last = "";
    for (size_t at = 0; at < cells->size; at += strlen(last) + 1) {
        last = cells->data + at;
    }
    srl_identity_add(description, kind, srl_span_of(last));
}

srload_status srl_db_identify(srl_connection *opaque, srl_buf *description, srload_error **err)
{
    srl_db_context *context = (srl_db_context *)opaque;
    if (!srl_db_acquire(context, false)) {
        return srl_db_release_with_status(context, err);
    }
    const srl_db_dialect *dialect = srl_db_dialect_of(context);
    const char *query = dialect->cluster_id != NULL ? dialect->cluster_id : dialect->server_id;
    srl_db_result answer = {0};
    if (query != NULL && srl_db_exec(context, query, &answer)) {
        add_last_cell(description,
                      dialect->cluster_id != NULL ? SRL_IDENTITY_CLUSTER : SRL_IDENTITY_MEMBER,
                      &answer.cells);
    }
    srl_buf_free(&answer.cells);

    /*
     * A server that only imitates the protocol has no such id, and some accounts may not read it.
     */
    srl_db_error_class error_class = context->session.error_class;
    if (error_class == SRL_DB_DENIED || error_class == SRL_DB_BAD_REQUEST ||
        error_class == SRL_DB_NO_TABLE || error_class == SRL_DB_UNKNOWN_ERROR) {
        srload_error_free(srl_db_release(context));
        return SRLOAD_OK;
    }
    return srl_db_release_with_status(context, err);
}
