/* Keeps secrets off the command line and out of messages. The library knows what is secret. */
#ifndef SECRETS_H
#define SECRETS_H

#include "exit_code.h"
#include "settings.h"

/* Fails, and names the other ways in, if the option has a secret. The key may be TOPIC:KEY. */
exit_code secrets_refuse(const char *key, const char *value);

/* Overwrites the settings' secrets in the text. An option's key is `prefix` and a setting's. */
void secrets_blank(const settings *all, const char *prefix, char *text);

#endif
