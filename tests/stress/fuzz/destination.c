#include "stress/fuzz/destination.h"
#include "drivers/starrocks/headers.h"

srl_starrocks *destination_open(const srload_config *config)
{
    srl_store store = {0};
    srload_status status = srl_starrocks_driver.open(
        config, &(srl_driver_settings){.load_timeout_ms = 1000}, &store, ERR);
    if (is_accepted(status, status == SRLOAD_ERR_IO ? SRLOAD_ERR_IO : SRLOAD_ERR_USAGE)) {
        return (srl_starrocks *)store.destination;
    }
    destination_close((srl_starrocks *)store.destination);
    return NULL;
}

void destination_close(srl_starrocks *starrocks)
{
    if (starrocks != NULL) {
        srl_starrocks_driver.close((srl_destination *)starrocks);
    }
}

static size_t count_headers(const char *lines)
{
    size_t count = 0;
    for (srl_span rest = srl_span_of(lines); rest.size > 0; count++) {
        srl_span line = take_until(&rest, '\n');
        require(srl_span_is_one_line(line));
        srl_span name = take_until(&line, ':');
        require(name.size > 0 && srl_text_is_made_of(text_of(name), "-_."));
        require(!srl_span_is_nocase(name, "label") && !srl_span_is_nocase(name, "host"));
        require(srl_span_trim(line).size > 0); /* libcurl would drop it. */
    }
    return count;
}

void require_whole_headers(srl_starrocks *starrocks, fuzz_table *table)
{
    size_t given_count = 0;
    srl_setting header;
    for (size_t i = 0; srl_config_next(starrocks->web.config, SRL_HEADER_PREFIX, &i, &header);) {
        given_count++;
    }
    require(count_headers(starrocks->web.headers) == given_count);

    if (!is_accepted(srl_starrocks_check_layout(starrocks, &table->layout, &table->format,
                                                &table->warnings, ERR),
                     SRLOAD_ERR_USAGE) ||
        table->layout.count == 0) {
        return;
    }
    /* The expressions for DEFAULTs stay within the line of the columns, and may add that of paths.
     */
    size_t counts[2];
    for (int i = 0; i < 2; i++) {
        srl_buf headers = {0};
        srl_whole_load probe = {.base.layout = &table->layout,
                                .base.format = &table->format,
                                .traits = i != 0 ? SRL_ROW_HAS_DEFAULT_MARKER : 0};
        require(srl_starrocks_put_load_headers(&headers, starrocks, &(srl_server){0}, &probe,
                                               ERR) == SRLOAD_OK);
        const char *lines = srl_buf_text(&headers);
        counts[i] = count_headers(lines) - (strstr(lines, "\njsonpaths: ") != NULL);
        srl_buf_free(&headers);
    }
    require(counts[0] > given_count && counts[0] <= given_count + 10 && counts[0] == counts[1]);
}
