/*
 * librdkafka ignores its properties for TLS and for a login unless security.protocol asks for
 * those, and then talks in plain text. This check serves the producer and Routine Load jobs.
 * It is inline so that a build without those two drivers has none of it.
 */
#ifndef SRL_KAFKA_SECURITY_H
#define SRL_KAFKA_SECURITY_H

#include "base/options.h"
#include "base/text/text.h"
#include "drivers/common/target.h"

/*
 * Refuses an option kafka.NAME that the protocol would ignore. `usual_protocol` holds unless
 * kafka.security.protocol is set.
 */
static inline srload_status srl_kafka_check_security(const srload_config *config,
                                                     const char *usual_protocol, srload_error **err)
{
    const char *given = srl_config_get(config, SRL_KAFKA_PREFIX "security.protocol");
    const char *protocol = given != NULL ? given : usual_protocol;
    srl_setting property;
    for (size_t i = 0; srl_config_next(config, SRL_KAFKA_PREFIX, &i, &property);) {
        bool lacks_tls = srl_is_listed("ssl.*,enable.ssl.*", property.key) &&
                         !srl_text_has_nocase(protocol, "ssl");
        bool lacks_sasl =
            srl_is_listed("sasl.*", property.key) && !srl_text_has_nocase(protocol, "sasl");
        if (lacks_tls || lacks_sasl) {
            return srl_bad_option(
                err, "kafka.%s would be ignored; set kafka.security.protocol to %s",
                srl_excerpt_of(srl_span_of(property.key)).text,
                lacks_tls ? "ssl or sasl_ssl" : "sasl_ssl, or to sasl_plaintext for no TLS");
        }
    }
    return SRLOAD_OK;
}

#endif
