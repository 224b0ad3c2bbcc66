/* What tells one database server, with its replicas, from another. */
#include "drivers/common/identity.h"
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
    srl_db_link *link = (srl_db_link *)opaque;
    if (!srl_db_enter(link, false)) {
        return srl_db_leave_with_status(link, err);
    }
    const srl_db_dialect *dialect = srl_db_dialect_of(link);
    const char *question = dialect->cluster_id != NULL ? dialect->cluster_id : dialect->server_id;
    srl_db_result answer = {0};
    if (question != NULL && srl_db_say(link, question, &answer)) {
        add_last_cell(description,
                      dialect->cluster_id != NULL ? SRL_IDENTITY_CLUSTER : SRL_IDENTITY_MEMBER,
                      &answer.cells);
    }
    srl_buf_free(&answer.cells);

    /* A server that only speaks the protocol has no such id, and some accounts may not see it. */
    srl_db_trouble trouble = link->session.trouble;
    if (trouble == SRL_DB_DENIED || trouble == SRL_DB_BAD_REQUEST || trouble == SRL_DB_NO_TABLE ||
        trouble == SRL_DB_UNLISTED) {
        srload_error_free(srl_db_leave(link));
        return SRLOAD_OK;
    }
    return srl_db_leave_with_status(link, err);
}
