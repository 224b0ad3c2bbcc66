/* Finds what is secret in an option's value, as the option's entry in its table describes it. */
#ifndef SRL_SECRET_VALUES_H
#define SRL_SECRET_VALUES_H

#include "base/options.h"
#include "base/text/blank.h"

/* These are the names of secret headers, parameters and attributes, for srl_span_is_listed(). */
#define SRL_SECRET_NAMES                                                                           \
    "!default_auth,!require_auth,!passfile,!*public_key,!quota_key,*auth*,*key*,*token*,*secret*," \
    "*pass*,*pwd*,*cookie*,*credential*,*signature*,*jwt*,*delegation*,sig,code"

/*
 * These are the secret properties of librdkafka. Its other names with "key" or "auth" are settings
 * and paths.
 */
#define SRL_SECRET_KAFKA_NAMES                                                                     \
    "*password,*passphrase,*secret,*key.pem,*ssl_key,*jaas.config,*oauthbearer.config,"            \
    "*auth.user.info,*token"

/*
 * Returns whether the value is or holds a secret. `key` is the whole key, which matches the option.
 */
bool srl_option_holds_secret(const srl_option *option, const char *key, const char *value);

/*
 * Blanks those secrets. It also blanks the long segments of an HTTP URL's path, which are a
 * webhook's only secret.
 */
void srl_option_blank(const srl_option *option, const char *key, const char *value,
                      srl_blanker *blanker);

/* Blanks the secrets in the part of an HTTP URL that follows the server. */
void srl_blank_url_path(srl_blanker *blanker, const char *path);

#endif
