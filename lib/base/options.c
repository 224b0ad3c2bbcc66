#include "base/options.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text/number.h"
#include "base/text/text.h"

static bool find_choice(const char *choices, srl_span word, int *index)
{
    srl_span rest = srl_span_of(choices);
    srl_span choice;
    for (*index = 0; srl_next_item(&rest, '|', &choice); ++*index) {
        char text[32] = "";
        memcpy(text, choice.data, SRL_MIN(choice.size, sizeof text - 1));
        if (srl_span_is_nocase(word, text)) {
            return true;
        }
    }
    return false;
}

/* Cuts a unit off the text and returns its size in bytes. */
static int64_t take_unit(srl_span *text)
{
    int power;
    if (text->size < 3 ||
        !find_choice("KiB|MiB|GiB", (srl_span){text->data + text->size - 3, 3}, &power)) {
        return 1;
    }
    *text = srl_span_trim((srl_span){text->data, text->size - 3});
    return (int64_t)1024 << (10 * power);
}

static bool parse_number(const srl_option *option, srl_span text, void *member)
{
    int64_t unit = option->type == SRL_OPTION_SIZE ? take_unit(&text) : 1;
    srl_number number;
    if (!srl_number_parse(text, &number)) {
        return false;
    }
    double real = srl_number_to_double(&number) * (double)unit;
    if (real < (double)option->min || real > (double)option->max) {
        return false;
    }
    if (option->type == SRL_OPTION_REAL) {
        *(double *)member = real;
        return true;
    }
    *(int64_t *)member = (int64_t)real;
    return real == (double)*(int64_t *)member;
}

bool srl_option_matches(const srl_option *option, const char *key)
{
    size_t size = strlen(option->key);
    return strncmp(key, option->key, size) == 0 &&
           (key[size] != '\0') == (option->type == SRL_OPTION_FAMILY);
}

srload_status srl_option_parse(const srl_option *option, const char *text, void *member,
                               srload_error **err)
{
    union {
        const char *text;
        bool truth;
        int choice;
        int64_t integer;
        double real;
    } unused;
    member = member != NULL ? member : &unused;
    srl_span word = srl_span_trim(srl_span_of(text));
    int index;

    switch (option->type) {
    case SRL_OPTION_TEXT:
        *(const char **)member = text[0] != '\0' ? text : NULL;
        return SRLOAD_OK;
    case SRL_OPTION_FAMILY:
        return SRLOAD_OK;
    case SRL_OPTION_BOOL:
        if (find_choice("false|true|0|1|off|on|no|yes", word, &index)) {
            *(bool *)member = index % 2 == 1;
            return SRLOAD_OK;
        }
        return srl_bad_option(err, "%s must be true or false, not \"%s\"", option->key,
                              srl_excerpt_of(word).text);
    case SRL_OPTION_CHOICE:
        if (find_choice(option->choices, word, member)) {
            return SRLOAD_OK;
        }
        return srl_bad_option(err, "%s must be one of %s, not \"%s\"", option->key, option->choices,
                              srl_excerpt_of(word).text);
    default:
        if (parse_number(option, word, member)) {
            return SRLOAD_OK;
        }
        return srl_bad_option(err, "%s must be %s from %" PRId64 " to %" PRId64 ", not \"%s\"",
                              option->key,
                              option->type == SRL_OPTION_SIZE ? "a size in bytes, KiB, MiB or GiB,"
                              : option->type == SRL_OPTION_REAL ? "a number"
                                                                : "a whole number",
                              option->min, option->max, srl_excerpt_of(word).text);
    }
}

static srl_setting *find_setting(const srload_config *config, const char *key)
{
    /* Header and column names ignore case, and so do the keys that end in them. */
    for (size_t i = 0; i < config->count; i++) {
        if (srl_text_is_nocase(config->settings[i].key, key)) {
            return &config->settings[i];
        }
    }
    return NULL;
}

srload_status srl_options_read(const srl_option_table *table, const srload_config *config,
                               void *settings, srload_error **err)
{
    for (size_t i = 0; i < table->count; i++) {
        const srl_option *option = &table->options[i];
        const srl_setting *setting = find_setting(config, option->key);
        const char *text = setting != NULL ? setting->value : option->fallback;
        if (option->is_required && (text == NULL || text[0] == '\0')) {
            return srl_bad_option(err, "the option %s is required", option->key);
        }
        if (text != NULL) {
            SRL_TRY(srl_option_parse(option, text, (char *)settings + option->offset, err));
        }
    }
    return SRLOAD_OK;
}

srload_status srl_config_put(srload_config *config, const char *key, const char *value,
                             srload_error **err)
{
    srl_setting copy = {srl_strdup(key), srl_strdup(value)};
    srl_setting *setting = NULL;
    if (copy.key != NULL && copy.value != NULL) {
        setting = find_setting(config, key);
        if (setting == NULL) {
            setting = srl_push(&config->settings, &config->count, sizeof *setting);
        }
    }
    srl_setting unwanted = setting != NULL ? *setting : copy;
    srl_free(unwanted.key);
    srl_wipe_free(unwanted.value);
    if (setting == NULL) {
        return srl_fail_nomem(err);
    }
    *setting = copy;
    return SRLOAD_OK;
}

bool srl_config_has(const srload_config *config, const char *key)
{
    return find_setting(config, key) != NULL;
}

const char *srl_config_get(const srload_config *config, const char *key)
{
    const srl_setting *setting = find_setting(config, key);
    return setting != NULL && setting->value[0] != '\0' ? setting->value : NULL;
}

srload_status srl_config_copy(srload_config *copy, const srload_config *config, srload_error **err)
{
    for (size_t i = 0; i < config->count; i++) {
        SRL_TRY(srl_config_put(copy, config->settings[i].key, config->settings[i].value, err));
    }
    return SRLOAD_OK;
}

void srl_config_clear(srload_config *config)
{
    for (size_t i = 0; i < config->count; i++) {
        srl_free(config->settings[i].key);
        srl_wipe_free(config->settings[i].value);
    }
    srl_free(config->settings);
    *config = (srload_config){0};
}

bool srl_config_next(const srload_config *config, const char *prefix, size_t *cursor,
                     srl_setting *setting)
{
    while (*cursor < config->count) {
        *setting = config->settings[(*cursor)++];
        if (srl_text_starts_nocase(setting->key, prefix) && setting->value[0] != '\0') {
            setting->key += strlen(prefix);
            return true;
        }
    }
    return false;
}
