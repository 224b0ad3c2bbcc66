/* ClickHouse takes standard JSON, but needs reals spelt so that its parser reads them exactly. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text/real.h"
#include "base/text/text.h"
#include "drivers/clickhouse/clickhouse.h"
#include "format/standard_json.h"

/* A larger insert would be stored in several blocks, and a bad row would leave the earlier ones. */
static const size_t block_max_bytes = (size_t)128 << 20;

/*
 * ClickHouse reads the whole part and up to 19 digits of the fraction, and adds the two. That is
 * exact if each is, which the shortest spelling does not ensure.
 */
static void put_long_real(srl_buf *out, double real)
{
    double whole;
    double fraction = fabs(modf(real, &whole));
    srl_buf_printf(out, "%.0f.", whole);
    if (fraction == 0) {
        srl_buf_put_char(out, '0');
        return;
    }
    /* Its table of powers has a wrong 1e-30, which 19 digits would meet here. */
    bool is_near_flaw = fraction >= 1e-12 && fraction < 1e-11;
    char text[48];
    snprintf(text, sizeof text, "%.*e", is_near_flaw ? 17 : 18, fraction);
    const char *exponent = strrchr(text, 'e');
    for (long zeros = -strtol(exponent + 1, NULL, 10) - 1; zeros > 0; zeros--) {
        srl_buf_put_char(out, '0');
    }
    for (const char *at = text; at < exponent; at++) {
        srl_buf_put(out, at, srl_is_digit(*at)); /* This skips the locale's decimal mark. */
    }
}

static void write_real(srl_buf *out, double real)
{
    srl_real_modes host;
    srl_real_modes_reset(&host);
    put_long_real(out, real);
    srl_real_modes_restore(&host);
}

static srload_status open_format(srl_format *format, const srload_config *config,
                                 srload_error **err)
{
    format->body_max_bytes = block_max_bytes;
    format->write_real = write_real;
    return srl_format_open(format, &srl_standard_json_format, config, err);
}

const srl_row_format srl_clickhouse_row_format = {.open = open_format};
