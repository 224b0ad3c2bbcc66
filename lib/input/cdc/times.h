/*
 * Converts the dates, timestamps and times of day of a change event. Debezium's counts are wall
 * clocks, so no zone applies to them.
 */
#ifndef SRL_CDC_TIMES_H
#define SRL_CDC_TIMES_H

#include "input/cdc/conversion.h"

/*
 * Converts `value` in place. It serves the encodings from SRL_CDC_DAYS to SRL_CDC_TIME_NANOS, and a
 * DATE or DATETIME column whose encoding is not known.
 */
srload_status srl_cdc_convert_time(srl_cdc_conversion how, srload_value *value, srload_error **err);

#endif
