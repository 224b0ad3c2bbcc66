/* Keeps secrets off the command line and out of messages. The library knows what is secret. */
#ifndef CLI_SECRETS_H
#define CLI_SECRETS_H

#include "cli/exit_code.h"
#include "cli/settings.h"

/* Fails if the option holds a secret, and says how else to give it. The key may be TOPIC:KEY. */
exit_code secrets_refuse(const char *key, const char *value);

/* Overwrites the settings' secrets in the text. An option's key is `prefix` and a setting's. */
void secrets_redact(const settings *all, const char *prefix, char *text);

#endif
