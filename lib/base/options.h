/* Options: tables that describe them, a config that holds their text, and the step between. */
#ifndef SRL_OPTIONS_H
#define SRL_OPTIONS_H

#include "base/error.h"

/* Each type names the C type of the member that it fills. */
typedef enum srl_option_type {
    SRL_OPTION_TEXT,    /* const char *, NULL where empty or unset. */
    SRL_OPTION_BOOL,    /* bool */
    SRL_OPTION_INTEGER, /* int64_t */
    SRL_OPTION_SIZE,    /* int64_t, with KiB, MiB or GiB. */
    SRL_OPTION_REAL,    /* double */
    SRL_OPTION_CHOICE,  /* int: the word's place in `choices`. */
    SRL_OPTION_FAMILY,  /* None: the key is a prefix, read by srl_config_next(). */
} srl_option_type;

typedef struct srl_option {
    const char *key;
    srl_option_type type;
    bool is_required;
    bool is_special; /* Only for the drivers that name it. */

    /* These keep a secret out of messages and off the command line; see secrets.h. */
    bool is_secret;
    bool is_url;              /* It may hold a login, or a secret parameter. */
    const char *secret_names; /* The secret members of a family, as a list for srl_is_listed(). */

    size_t offset;
    const char *fallback; /* The default, as a user would write it. */
    const char *unset;    /* For the manual: what holds where there is no fallback. */

    int64_t min, max;
    const char *choices; /* Separated by '|'. */
    const char *help;    /* For the manual, in Markdown. */
} srl_option;

/* Begins the entry for the member of `settings` that has the option's name. */
#define SRL_OPTION(settings, member, option_type)                                                  \
    .key = #member, .type = SRL_OPTION_##option_type, .offset = offsetof(settings, member)

typedef struct srl_option_table {
    const char *title;
    const srl_option *options;
    size_t count;
} srl_option_table;

typedef struct srl_setting {
    char *key;
    char *value;
} srl_setting;

struct srload_config {
    srl_setting *settings;
    size_t count;
};

bool srl_option_matches(const srl_option *option, const char *key);

/* Converts `text` into `member`, or only checks it where that is NULL. */
srload_status srl_option_parse(const srl_option *option, const char *text, void *member,
                               srload_error **err);

/* Fills a table's struct. Its texts point into the config. */
srload_status srl_options_read(const srl_option_table *table, const srload_config *config,
                               void *settings, srload_error **err);

srload_status srl_config_put(srload_config *config, const char *key, const char *value,
                             srload_error **err);

bool srl_config_has(const srload_config *config, const char *key);

/* NULL where it is empty or unset. */
const char *srl_config_get(const srload_config *config, const char *key);

/* Copies into an empty config, which must be cleared even after a failure. */
srload_status srl_config_copy(srload_config *copy, const srload_config *config, srload_error **err);
void srl_config_clear(srload_config *config);

/* The next setting of a family that is not empty, with the prefix cut from its key. */
bool srl_config_next(const srload_config *config, const char *prefix, size_t *cursor,
                     srl_setting *setting);

#endif
