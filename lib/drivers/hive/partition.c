/* A partition's directory, and the statement that makes it known to Hive. */
#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/text.h"
#include "drivers/hive/hive.h"

enum {
    PARTITION_MAX_BYTES = 767, /* What the metastore keeps of its name. */
    REPORTED_MAX = 10000,      /* Then the sink forgets them, and tells of each once more. */
};

static bool needs_escape(char byte)
{
    return srl_is_control(byte) || strchr("\"#%'*/:=?[\\]^{", byte) != NULL;
}

/* It starts with a name and '=', and any slash is escaped, so it leads nowhere else. */
static srload_status put_step(srl_hive_writer *writer, const srl_hive_column *each, srl_buf *out,
                              srload_error **err)
{
    srl_cell cell = {.text = {"", 0}};
    if (each->value->kind != SRL_JSON_NULL) {
        SRL_TRY(srl_hive_spell(writer, &each->column->type, each->value, &cell, err));
    }
    if (cell.text.size == 0 || srl_span_is(cell.text, "__HIVE_DEFAULT_PARTITION__")) {
        return srl_refuse(err, "not_representable",
                          "Hive would not tell a null, an empty text and "
                          "__HIVE_DEFAULT_PARTITION__ apart, so none of them names a partition");
    }
    size_t start = out->size;
    srl_buf_put_char(out, '/');
    for (const char *at = each->column->name; *at != '\0'; at++) {
        srl_buf_put_char(out, srl_lower(*at));
    }
    srl_buf_put_char(out, '=');
    for (size_t i = 0; i < SRL_MIN(cell.text.size, NAME_MAX); i++) {
        if (needs_escape(cell.text.data[i])) {
            srl_buf_printf(out, "%%%02X", (unsigned)cell.text.data[i]);
        } else {
            srl_buf_put_char(out, cell.text.data[i]);
        }
    }
    return out->size - start <= 1 + NAME_MAX && out->size <= 1 + PARTITION_MAX_BYTES
               ? SRLOAD_OK
               : srl_refuse(err, "too_long",
                            "once escaped, a partition has up to %d bytes in each directory's "
                            "name, and %d in all",
                            NAME_MAX, PARTITION_MAX_BYTES);
}

srload_status srl_hive_put_partition(srl_hive_writer *writer, srl_buf *out, srload_error **err)
{
    for (size_t i = writer->line_count; i < writer->layout->schema.count; i++) {
        srload_status status = put_step(writer, &writer->columns[i], out, err);
        if (status != SRLOAD_OK) {
            srl_error_blame(err, writer->columns[i].column->name);
            return status;
        }
    }
    return out->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

/* What the directory escapes, a string does too, in octal: quotes, and the brace of a variable. */
static void put_statement(const srl_target_options *target, const char *partition, srl_buf *out)
{
    srl_buf_put_text(out, "ALTER TABLE ");
    if (target->database != NULL) {
        srl_buf_printf(out, "`%s`.", target->database);
    }
    srl_buf_printf(out, "`%s` ADD IF NOT EXISTS PARTITION (`", target->table);
    for (const char *at = partition + 1; *at != '\0'; at++) {
        if (*at == '%') {
            srl_buf_printf(out, "\\%03o", srl_hex_digit(at[1]) * 16 + srl_hex_digit(at[2]));
            at += 2;
        } else if (*at == '=' || *at == '/') {
            srl_buf_put_text(out, *at == '=' ? "`='" : "', `");
        } else {
            srl_buf_put_char(out, *at);
        }
    }
    srl_buf_put_text(out, "')");
}

static bool is_news(srl_hive *hive, srl_span partition)
{
    pthread_mutex_lock(&hive->lock);
    bool is_new = srl_keymap_find(&hive->reported, partition) == NULL;
    if (is_new) {
        if (hive->reported.count == REPORTED_MAX) {
            srl_keymap_clear(&hive->reported);
        }
        srl_keymap_add(&hive->reported, partition); /* Without memory, it is news again. */
    }
    pthread_mutex_unlock(&hive->lock);
    return is_new;
}

/* That its directory is there does not say that Hive knows it, so each sink tells of each. */
bool srl_hive_report_partition(srl_hive *hive, const srl_row_load *load, const char *partition)
{
    if (partition[0] == '\0') {
        return true;
    }
    srl_buf statement = {0};
    put_statement(&hive->target, partition, &statement);
    srload_error *notice = srl_error_new("new_partition", "%s", srl_buf_text(&statement));
    bool is_whole = !statement.failed && !srl_error_is_nomem(notice);
    srl_buf_free(&statement);
    if (is_whole && is_news(hive, srl_span_of(partition))) {
        load->base.warn(&load->base, notice);
    } else {
        srload_error_free(notice);
    }
    return is_whole;
}
