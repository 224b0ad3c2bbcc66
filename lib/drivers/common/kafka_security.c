#include "drivers/common/kafka_security.h"

#include "base/text/text.h"
#include "drivers/common/target.h"

srload_status srl_kafka_check_security(const srload_config *config, const char *usual_protocol,
                                       srload_error **err)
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
