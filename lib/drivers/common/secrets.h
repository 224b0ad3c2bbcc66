/* Keeps a config's secrets out of the messages of a server or a client library. */
#ifndef SRL_DRIVER_SECRETS_H
#define SRL_DRIVER_SECRETS_H

#include "drivers/common/secret_values.h"

/* Returns the option of any driver that may hold a secret under this key, or NULL. */
const srl_option *srl_secret_option(const char *key);

/* Tells the blanker of each of the config's secrets. */
void srl_blank_config(srl_blanker *blanker, const srload_config *config);

/* Overwrites each of the config's secrets in the text with stars. */
void srl_blank_secrets(const srload_config *config, char *text);

#endif
