/*
 * With neither schema nor hint, a value is read in the encoding that is usual for its column's
 * type. Many values can be read in another one too: 86400000000 is 1972-09-27 in milliseconds, and
 * 1970-01-02 in microseconds. These checks refuse those, and name the hint that would tell.
 */
#ifndef SRL_CDC_GUESS_H
#define SRL_CDC_GUESS_H

#include "base/error.h"

/* Evidence is what a column's earlier values have shown about its encoding. */
typedef enum srl_cdc_evidence {
    SRL_CDC_UNCONFIRMED,
    SRL_CDC_CONFIRMED,    /* Some value was plausible only in the usual encoding. */
    SRL_CDC_CONTRADICTED, /* Some value was implausible in it, which nothing undoes. */
} srl_cdc_evidence;

/* The figures below are plain literals, because a driver also writes them into SQL. */

/*
 * These bound the years 1900 to 2100. A count of microseconds falls within them only for some weeks
 * around 1970-01-01.
 */
#define SRL_CDC_MILLIS_FIRST (-2208988800000)
#define SRL_CDC_MILLIS_LAST 4133980799999
#define SRL_CDC_DAYS_FIRST (-25567)
#define SRL_CDC_DAYS_LAST 47846

/* A smaller count may as well be one of days, of seconds, or of the microseconds within a day. */
#define SRL_CDC_MILLIS_LEAST_MAGNITUDE 100000000000

/*
 * A multiple of this is a whole hour in microseconds, as a date in the first weeks of 1970 is. A
 * finer rule would refuse many of the round times of today, which are far more common.
 */
#define SRL_CDC_MILLIS_ROUND 3600000000

/* A multiple of this is a whole second in milliseconds. */
#define SRL_CDC_DAYS_ROUND 1000

/* Programs write these for "no date": the epoch, the years 1 and 1000, and the end of 9999. */
#define SRL_CDC_MILLIS_SENTINELS                                                                   \
    0, -1, -62135596800000, -30610224000000, 253402214400000, 253402300799000, 253402300799999

srload_status srl_cdc_guess_millis(int64_t count, srl_cdc_evidence *evidence, srload_error **err);
srload_status srl_cdc_guess_days(int64_t count, srl_cdc_evidence *evidence, srload_error **err);

/* Judges text that has been decoded as base64, but may have been hex. */
srload_status srl_cdc_guess_base64(srl_span text, srl_cdc_evidence *evidence, srload_error **err);

/* Judges text for an integer or decimal column, which may be a decimal in base64. */
srload_status srl_cdc_guess_digits(srl_span text, srl_cdc_evidence *evidence, srload_error **err);

#endif
