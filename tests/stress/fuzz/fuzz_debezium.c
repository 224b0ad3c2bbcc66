/* Change events, a line each. What the reader remembers of one must not change the next. */
#include "input/cdc/change.h"
#include "stress/fuzz/table.h"

static const char setup[] =
    "schema=k INT, day DATE, b BOOLEAN, l LARGEINT, d DOUBLE, n DECIMAL(9,2), p DECIMAL(38,6), "
    "t STRING, c VARCHAR(32), x VARBINARY(16), at DATETIME, j JSON, a ARRAY<INT>, before STRING\n"
    "primary_key=k,day\nenable_upsert_delete=true\ntimezone=+05:30\n"
    "cdc_hint.l=uint64\ncdc_hint.p=decimal:4\ncdc_hint.c=time_micros";

static fuzz_table table;

static void put_row(srl_buf *out, const srload_value *values, bool is_delete)
{
    if (is_accepted(srl_encode_row(&table.encoder, values, is_delete, ERR), SRLOAD_ERR_ROW)) {
        srl_buf_put_span(out, srl_buf_span(&table.encoder.row));
        require_round_trip(&table);
    }
}

static void describe(srl_cdc_change *change, srl_span key, srl_span event, srl_buf *out)
{
    if (!is_accepted(srl_cdc_change_read(change, key, event, ERR), SRLOAD_ERR_ROW)) {
        srl_buf_put_text(out, srload_error_message(last_error));
        return;
    }
    require(change->strings.size <= change->strings.capacity);
    srl_buf_printf(out, "%d %d ", (int)change->action, change->moves_key);
    if (change->moves_key) {
        put_row(out, change->old_key, true);
    }
    if (change->action == SRL_CDC_UPSERT || change->action == SRL_CDC_DELETE) {
        put_row(out, change->values, change->action == SRL_CDC_DELETE);
    }
}

void fuzz(srl_span input)
{
    srl_span options = srl_span_of(setup);
    require(table.layout.count > 0 || (table_take_options(&table, &options) &&
                                       table_read_options(&table) && table_build(&table)));
    srl_cdc_change seasoned = {0};
    require(srl_cdc_change_init(&seasoned, &table.layout, &table.config, ERR) == SRLOAD_OK);
    for (srl_span key = {"", 0}, event; input.size > 0; key = event) {
        event = take_until(&input, '\n');
        srl_cdc_change fresh = {0};
        srl_buf outcomes[2] = {0};
        require(srl_cdc_change_init(&fresh, &table.layout, &table.config, ERR) == SRLOAD_OK);
        memcpy(fresh.history, seasoned.history, srl_cdc_history_size(&table.layout));
        describe(&seasoned, key, event, &outcomes[0]);
        describe(&fresh, key, event, &outcomes[1]);
        require_same(srl_buf_span(&outcomes[0]), srl_buf_span(&outcomes[1]));
        srl_cdc_change_free(&fresh);
        srl_buf_free(&outcomes[0]);
        srl_buf_free(&outcomes[1]);
    }
    srl_cdc_change_free(&seasoned);
}
