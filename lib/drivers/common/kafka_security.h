/*
 * librdkafka ignores its properties for TLS and for a login unless security.protocol asks for
 * those, and then talks in plain text. This check serves the producer and Routine Load jobs.
 */
#ifndef SRL_KAFKA_SECURITY_H
#define SRL_KAFKA_SECURITY_H

#include "base/options.h"

/*
 * Refuses an option kafka.NAME that the protocol would ignore. `usual_protocol` holds unless
 * kafka.security.protocol is set.
 */
srload_status srl_kafka_check_security(const srload_config *config, const char *usual_protocol,
                                       srload_error **err);

#endif
