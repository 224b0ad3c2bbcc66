#include "cli/secrets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

static const char *without_topic(const char *key)
{
    const char *colon = strchr(key, ':');
    return colon != NULL ? colon + 1 : key;
}

exit_code secrets_refuse(const char *key, const char *value)
{
    const char *name = srload_option_is_secret(key, value) ? key : without_topic(key);
    if (!srload_option_is_secret(name, value)) {
        return EXIT_OK;
    }
    if (strcmp(key, "password") == 0) {
        return fail(EXIT_USAGE, "other users can read a command line; put the password in "
                                "$SRLOAD_PASSWORD, or use --password-file");
    }
    /* In "header.Name: token=" the secret is in the key, so the message shows only its start. */
    int size = (int)(name - key) + (int)strcspn(name, ": ");
    return fail(EXIT_USAGE,
                "other users can read a command line; give %.*s by --option-env %.*s=VARIABLE, "
                "--option-file or --config",
                size, key, size, key);
}

void secrets_redact(const settings *all, const char *prefix, char *text)
{
    for (const setting *each = all->items; each != all->items + all->count; each++) {
        char *key = NULL;
        if (asprintf(&key, "%s%s", prefix, each->key) < 0) {
            check_alloc(NULL);
        }
        srload_option_redact(key, each->value, text);
        free(key);
    }
}
