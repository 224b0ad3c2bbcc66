/* Keeps a config's secrets out of the words of a server or a client library. */
#ifndef SRL_DRIVER_SECRETS_H
#define SRL_DRIVER_SECRETS_H

#include "base/secrets.h"

/* The entry of any driver's tables that may hold a secret under this key, or NULL. */
const srl_option *srl_secret_option(const char *key);

void srl_blank_config(srl_blanker *blanker, const srload_config *config);

/* Overwrites them with stars, in place. */
void srl_blank_secrets(const srload_config *config, char *text);

#endif
