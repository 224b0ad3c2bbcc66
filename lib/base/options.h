/*
 * Each module describes its options in a table. A config holds the user's text for them, and these
 * functions read that text into the module's struct.
 */
#ifndef SRL_OPTIONS_H
#define SRL_OPTIONS_H

#include "base/option_list.h"

/* Each type names the C type of the member that it fills. */
typedef enum srl_option_type {
    SRL_OPTION_TEXT,    /* It fills a const char *, with NULL if empty or unset. */
    SRL_OPTION_BOOL,    /* It fills a bool. */
    SRL_OPTION_INTEGER, /* It fills an int64_t. */
    SRL_OPTION_SIZE,    /* It fills an int64_t, and takes KiB, MiB or GiB. */
    SRL_OPTION_REAL,    /* It fills a double. */
    SRL_OPTION_CHOICE,  /* It fills an int with the word's place in `choices`. */
    SRL_OPTION_FAMILY,  /* It fills nothing. The key is a prefix for srl_config_next(). */
} srl_option_type;

typedef struct srl_option {
    const char *key;
    srl_option_type type;
    bool is_required;
    bool needs_support; /* Only the drivers that name this option accept it. */

    /* srload_config_set() applies these two, so a config has one form of each key and list. */
    srl_list_kind list;
    const char *alias_of; /* The option is only another name for this one. */

    /* These keep a secret out of messages and off the command line. */
    bool is_secret;
    bool is_url;              /* It may hold a login, or a secret parameter. */
    const char *secret_names; /* This lists a family's secret members, for srl_span_is_listed(). */

    size_t offset;
    const char *fallback; /* This is the default, as a user would write it. */
    const char *unset;    /* This tells the manual what holds if there is no fallback. */

    int64_t min, max;
    const char *choices; /* The words are separated by '|'. */
    const char *help;    /* This is the manual's text, in Markdown. */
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

/* Returns NULL for an option that is empty or unset. */
const char *srl_config_get(const srload_config *config, const char *key);

/* Copies into an empty config, which must be cleared even after a failure. */
srload_status srl_config_copy(srload_config *copy, const srload_config *config, srload_error **err);
void srl_config_clear(srload_config *config);

/* Finds the next setting of a family that is not empty, and cuts the prefix from its key. */
bool srl_config_next(const srload_config *config, const char *prefix, size_t *cursor,
                     srl_setting *setting);

#endif
