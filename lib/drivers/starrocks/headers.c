#include "drivers/starrocks/headers.h"

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/number.h"
#include "base/text/text.h"
#include "drivers/starrocks/columns.h"
#include "schema/sql.h"

const srl_reserved srl_starrocks_reserved_headers[] = {
    {"label", "each batch has a label of its own, which keeps a retry from loading it twice; set "
              "label_prefix"},
    {"enable_merge_commit,merge_commit_*",
     "merge commit ignores labels, so a retry could load rows twice"},
    {"db,table,transaction_type,source_type,channel_*",
     "the sink names and runs its own transactions"},
    {"columns", "set the options columns and expression.NAME"},
    {"format,column_separator,row_delimiter,compression,partial_update,merge_condition",
     "set the option of that name, without \"header.\""},
    {"timeout", "set load_timeout_ms"},
    {"enclose,escape,trim_space,skip_header,jsonpaths,json_root,strip_outer_array,envelope",
     "the server would read the body differently from how the sink writes it"},
    {0},
};

/* These headers take whole numbers. A BE can crash on a value that it cannot convert. */
static const char whole_number_headers[] =
    "load_mem_limit,exec_mem_limit,load_dop,log_rejected_record_num";

static bool is_small_whole_number(const char *name, srl_span value)
{
    srl_number number;
    int64_t integer;
    return strspn(value.data, "-0123456789") == value.size && srl_number_parse(value, &number) &&
           srl_number_to_int(&number, &integer) && integer >= -1 &&
           (integer <= INT32_MAX || srl_text_has_nocase(name, "limit"));
}

/* Checks the value of a header. Returns what it should be instead, or NULL if it is valid. */
static const char *read_value(srl_starrocks *starrocks, const char *name, srl_span value)
{
    srl_number number;
    if (srl_text_is_nocase(name, "max_filter_ratio")) {
        double ratio = srl_number_parse(value, &number) ? srl_number_to_double(&number) : -1;
        starrocks->has_filter_ratio = ratio > 0;
        return ratio >= 0 && ratio <= 1 ? NULL : "a number from 0 to 1";
    }
    if (srl_text_is_nocase(name, "strict_mode")) {
        return srl_span_is_nocase(value, "true") || srl_span_is_nocase(value, "false")
                   ? NULL
                   : "true or false";
    }
    if (srl_is_listed(whole_number_headers, name)) {
        return is_small_whole_number(name, value) ? NULL : "a whole number in plain digits";
    }
    starrocks->has_where |= srl_text_is_nocase(name, "where");
    return NULL;
}

srload_status srl_starrocks_read_user_headers(srl_starrocks *starrocks, srload_error **err)
{
    srl_setting header;
    for (size_t i = 0; srl_config_next(starrocks->web.config, SRL_HEADER_PREFIX, &i, &header);) {
        const char *wanted =
            read_value(starrocks, header.key, srl_span_trim(srl_span_of(header.value)));
        if (wanted != NULL) {
            return srl_bad_option(err, "header.%s must be %s", header.key, wanted);
        }
    }
    return SRLOAD_OK;
}

const char *srl_starrocks_user_header(const srl_starrocks *starrocks, const char *name)
{
    srl_setting header;
    for (size_t i = 0; srl_config_next(starrocks->web.config, SRL_HEADER_PREFIX, &i, &header);) {
        if (srl_text_is_nocase(header.key, name)) {
            return header.value;
        }
    }
    return NULL;
}

static void put_unless_set(const srl_starrocks *starrocks, srl_buf *out, const char *name,
                           const char *value)
{
    if (value != NULL && srl_starrocks_user_header(starrocks, name) == NULL) {
        srl_buf_printf(out, "%s: %s\n", name, value);
    }
}

/*
 * A delimiter is always sent in hex: the server trims white space, and older ones do not know \t.
 */
static void put_delimiter(srl_buf *out, const char *name, srl_span delimiter)
{
    srl_buf_printf(out, "%s: \\x", name);
    srl_put_hex(out, delimiter);
    srl_buf_put_char(out, '\n');
}

const char *srl_starrocks_user_zone(const srl_starrocks *starrocks, const srl_layout *layout)
{
    return layout->options.timezone != NULL ? srl_server_zone_name(layout->options.timezone)
                                            : srl_starrocks_user_header(starrocks, "timezone");
}

static void warn_of_headers(const srl_starrocks *starrocks, const srl_layout *layout,
                            srload_error **warnings)
{
    const char *strict_mode = srl_starrocks_user_header(starrocks, "strict_mode");
    const char *where =
        layout->options.enable_upsert_delete ? srl_starrocks_user_header(starrocks, "where") : NULL;
    if (strict_mode != NULL && srl_text_has_nocase(strict_mode, "false")) {
        srl_warn(warnings,
                 srl_error_new("unchecked", "with strict_mode off, a bad value that the sink does "
                                            "not check becomes NULL in silence"));
    }
    for (size_t i = 0; i < layout->count; i++) {
        const srl_field *field = &layout->fields[i];
        if (where != NULL && !field->is_key && layout->key_count > 0 &&
            srl_sql_refers_to(where, field->name.data)) {
            srl_warn(warnings, srl_error_new("filtered_deletes",
                                             "header.where reads `%s`, where a delete has only "
                                             "NULL or a filler, so it may drop every delete",
                                             field->name.data));
        }
    }
}

srload_status srl_starrocks_check_layout(const srl_starrocks *starrocks, const srl_layout *layout,
                                         const srl_format *format, srload_error **warnings,
                                         srload_error **err)
{
    if (layout->options.timezone != NULL &&
        srl_starrocks_user_header(starrocks, "timezone") != NULL) {
        return srl_bad_option(
            err, "header.timezone cannot be set with timezone, which the server gets too");
    }
    warn_of_headers(starrocks, layout, warnings);
    srl_buf columns = {0};
    srl_whole_load load = {
        .base.layout = layout, .base.format = format, .traits = SRL_ROW_HAS_DEFAULT_MARKER};
    srload_status status = srl_starrocks_put_columns(&columns, &load, (srl_time_zones){0}, err);
    srl_buf_free(&columns);
    return status;
}

/*
 * The headers for JSON and for CSV, by compression. The server takes CSV's compression for a
 * format.
 */
static const char *const format_headers[][2] = {
    [SRL_COMPRESSION_NONE] = {"format: json", "format: csv"},
    [SRL_COMPRESSION_LZ4] = {"format: json\ncompression: lz4_frame", "format: lz4"},
    [SRL_COMPRESSION_ZSTD] = {"format: json\ncompression: zstd", "format: zstd"},
    [SRL_COMPRESSION_GZIP] = {"format: json\ncompression: gzip", "format: gzip"},
};

/* A load that names no zone runs in Asia/Shanghai, whatever the cluster's is. */
static srl_time_zones zones_of(const srl_starrocks *starrocks, const srl_server *server,
                               const srl_layout *layout)
{
    const char *cluster = server->time_zone[0] != '\0' ? server->time_zone : NULL;
    const char *users = srl_starrocks_user_zone(starrocks, layout);
    return (srl_time_zones){.load = users != NULL ? users : cluster, .cluster = cluster};
}

srload_status srl_starrocks_put_load_headers(srl_buf *out, const srl_starrocks *starrocks,
                                             const srl_server *server, const srl_whole_load *load,
                                             srload_error **err)
{
    srl_time_zones zones = zones_of(starrocks, server, load->base.layout);
    const srl_layout *layout = load->base.layout;
    const srl_format *format = load->base.format;
    bool is_csv = srl_stream_load_of(format)->is_csv;
    if (load->base.label == NULL) {
        /* This unknown format stops a BE before it begins anything. */
        srl_buf_put_text(out, "format: probe\n");
    } else {
        srl_buf_printf(out, "label: %s\n%s\n", load->base.label,
                       format_headers[load->compression][is_csv]);
    }
    if (is_csv) {
        put_delimiter(out, "column_separator", srl_stream_load_of(format)->separator);
        put_delimiter(out, "row_delimiter", format->row_end);
    } else {
        srl_buf_put_text(out, "strip_outer_array: true\n");
    }
    srl_buf_put_text(out, starrocks->timeout_header);
    put_unless_set(starrocks, out, "strict_mode", "true");
    put_unless_set(starrocks, out, "max_filter_ratio", "0");
    put_unless_set(starrocks, out, "timezone", zones.load);
    put_unless_set(starrocks, out, "partial_update",
                   layout->options.partial_update ? "true" : NULL);
    put_unless_set(starrocks, out, "merge_condition",
                   layout->version_column != NULL ? layout->version_column->name : NULL);
    SRL_TRY(srl_starrocks_put_columns(out, load, zones, err));
    srl_buf_put_text(out, starrocks->web.headers);
    return out->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}
