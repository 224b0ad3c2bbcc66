/* A status, a space and a body from HBase's gateway: as a table, and as the answer to a change. */
#include <stdlib.h>

#include "drivers/hbase/table.h"
#include "drivers/hbase/verdict.h"
#include "stress/fuzz/fuzz.h"

static srl_reply reply_of(srl_span input)
{
    srl_reply reply = {.status = strtol(text_of(take_until(&input, ' ')), NULL, 10),
                       .body_sent = true,
                       .from = {"http", "hbase", 8080}};
    srl_buf_put_span(&reply.body, input);
    return reply;
}

static void try_as_table(const srl_hbase *store, srl_span input)
{
    srl_reply reply = reply_of(input);
    srload_error *warnings = NULL;
    if (srl_hbase_check_table(store, &reply, &warnings, ERR) == SRLOAD_OK) {
        require(reply.status == 200 || warnings != NULL);
    } else {
        require_legible(last_error);
    }
    srload_error_free(warnings);
    srl_reply_free(&reply);
}

static void try_as_answer(const srl_hbase *store, const srl_hbase_delete *delete, srl_span input)
{
    srl_row_entry entry = {0};
    srl_row_load load = {.entries = &entry};
    srl_row_ref row = {"", 0, 0};
    srl_reply reply = reply_of(input);
    bool is_success = reply.status == 200 && reply.body.size == 0;
    srl_verdict verdict = {.kind = SRL_VERDICT_COMMITTED};
    bool can_continue =
        srl_hbase_judge(store, &load, (srl_row_list){&row, 1}, delete, &reply, &verdict);

    require((entry.state == SRL_ROW_WRITTEN) == is_success);
    require(can_continue == (verdict.kind == SRL_VERDICT_COMMITTED) &&
            can_continue == (is_success + verdict.rejection_count == 1));
    if (!is_success) {
        require_legible(can_continue ? verdict.rejections[0].reason : verdict.detail);
    }
    srl_verdict_free(&verdict);
    srl_reply_free(&reply);
}

void fuzz(srl_span input)
{
    srl_hbase store = {.web.config = &(srload_config){0},
                       .target.table = "t",
                       .families = {(char *[]){(char[]){"d"}}, 1}};
    try_as_table(&store, input);
    try_as_answer(&store, NULL, input);
    try_as_answer(&store, &(srl_hbase_delete){{"k", 1}, &(srl_span){"d", 1}, 1}, input);
}
