#include "input/cdc/guess.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "input/cdc/encoding.h"

typedef enum plausibility {
    CLEAR,      /* No other encoding is plausible. */
    AMBIGUOUS,  /* Another encoding is as plausible, so the earlier values decide. */
    IMPLAUSIBLE /* Another encoding is more plausible. */
} plausibility;

static bool is_accepted(plausibility given, srl_cdc_evidence *evidence)
{
    if (given == IMPLAUSIBLE) {
        *evidence = SRL_CDC_CONTRADICTED;
    } else if (given == CLEAR && *evidence == SRL_CDC_UNCONFIRMED) {
        *evidence = SRL_CDC_CONFIRMED;
    }
    return given == CLEAR || *evidence == SRL_CDC_CONFIRMED;
}

static srload_status refuse_count(int64_t count, const char *unit, srload_error **err)
{
    return srl_refuse(err, "ambiguous",
                      "%" PRId64
                      " may count %s or another unit, and the event does not say" SRL_CDC_SET_HINT
                      "days, millis, micros or nanos",
                      count, unit);
}

srload_status srl_cdc_guess_millis(int64_t count, srl_cdc_evidence *evidence, srload_error **err)
{
    static const int64_t sentinels[] = {SRL_CDC_MILLIS_SENTINELS};
    bool is_plausible =
        count >= SRL_CDC_MILLIS_FIRST && count <= SRL_CDC_MILLIS_LAST &&
        (count <= -SRL_CDC_MILLIS_LEAST_MAGNITUDE || count >= SRL_CDC_MILLIS_LEAST_MAGNITUDE);
    for (size_t i = 0; !is_plausible && i < SRL_COUNT(sentinels); i++) {
        if (count == sentinels[i]) {
            return SRLOAD_OK;
        }
    }
    plausibility given = !is_plausible                       ? IMPLAUSIBLE
                         : count % SRL_CDC_MILLIS_ROUND == 0 ? AMBIGUOUS
                                                             : CLEAR;
    return is_accepted(given, evidence) ? SRLOAD_OK : refuse_count(count, "millis", err);
}

/* A finer unit gives a storable date only within an hour of the epoch, so few are ambiguous. */
srload_status srl_cdc_guess_days(int64_t count, srl_cdc_evidence *evidence, srload_error **err)
{
    bool is_plausible = count >= SRL_CDC_DAYS_FIRST && count <= SRL_CDC_DAYS_LAST;
    plausibility given = count % SRL_CDC_DAYS_ROUND != 0 ? CLEAR
                         : is_plausible                  ? AMBIGUOUS
                                                         : IMPLAUSIBLE;
    return count == 0 || is_accepted(given, evidence) ? SRLOAD_OK
                                                      : refuse_count(count, "days", err);
}

srload_status srl_cdc_guess_base64(srl_span text, srl_cdc_evidence *evidence, srload_error **err)
{
    bool is_hex = text.size % 2 == 0;
    for (size_t i = 0; is_hex && i < text.size; i++) {
        char letter = srl_lower(text.data[i]);
        is_hex = srl_is_digit(letter) || (letter >= 'a' && letter <= 'f');
    }
    return text.size == 0 || is_accepted(is_hex ? AMBIGUOUS : CLEAR, evidence)
               ? SRLOAD_OK
               : srl_refuse(
                     err, "ambiguous",
                     "\"%s\" may be base64 or hex, and the event does not say" SRL_CDC_SET_HINT
                     "base64 or hex",
                     srl_excerpt_of(text).text);
}

/*
 * Few values in base64 are all digits, so a column of them nearly always shows itself first.
 * Debezium writes no + and no exponent in a decimal's digits.
 */
srload_status srl_cdc_guess_digits(srl_span text, srl_cdc_evidence *evidence, srload_error **err)
{
    bool is_digits = true;
    bool is_base64 = text.size > 0 && text.size % 4 == 0;
    for (size_t i = 0; is_base64 && i < text.size; i++) {
        char byte = text.data[i];
        is_digits &= srl_is_digit(byte);
        is_base64 =
            srl_is_digit(byte) || srl_is_letter(byte) || byte == '+' || byte == '/' || byte == '=';
    }
    if (is_base64 && !is_digits) {
        *evidence = SRL_CDC_CONTRADICTED;
    }
    return !is_base64 || *evidence != SRL_CDC_CONTRADICTED
               ? SRLOAD_OK
               : srl_refuse(
                     err, "ambiguous",
                     "\"%s\" may be digits or base64, and the event does not say" SRL_CDC_SET_HINT
                     "plain, decimal:SCALE or bits",
                     srl_excerpt_of(text).text);
}
