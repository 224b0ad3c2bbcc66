/* The public calls that build a config, and that list and redact options. */
#include "api/options.h"
#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/common/secrets.h"
#include "drivers/registry.h"

const char *srload_version(void)
{
    return SRLOAD_VERSION;
}

static const srl_option *option_at(size_t index)
{
    const srl_option_table *table;
    for (size_t i = 0; (table = srl_option_table_at(i)) != NULL; i++) {
        if (index < table->count) {
            return &table->options[index];
        }
        index -= table->count;
    }
    return NULL;
}

static const srl_option *find_option(const char *key)
{
    const srl_option_table *table;
    for (size_t i = 0; (table = srl_option_table_at(i)) != NULL; i++) {
        for (size_t j = 0; j < table->count; j++) {
            if (srl_option_matches(&table->options[j], key)) {
                return &table->options[j];
            }
        }
    }
    return NULL;
}

const char *srload_option_name(size_t index)
{
    const srl_option *option = option_at(index);
    return option != NULL ? option->key : NULL;
}

int srload_option_is_secret(const char *key, const char *value)
{
    const srl_option *option = key != NULL && value != NULL ? srl_secret_option(key) : NULL;
    return option != NULL && srl_option_holds_secret(option, key, value);
}

void srload_option_redact(const char *key, const char *value, char *text)
{
    const srl_option *option = key != NULL && value != NULL ? srl_secret_option(key) : NULL;
    if (option != NULL && text != NULL) {
        srl_blanker blanker = {0};
        blanker.text = text;
        srl_option_blank(option, key, value, &blanker);
        srl_blank_finish(&blanker);
    }
}

const char *srload_url_destination(const char *url)
{
    const srl_registry_entry *entry = NULL;
    srl_buf list = {0};
    if (url != NULL && srl_list_flatten("url", SRL_LIST_OF_WORDS, url, &list, NULL) == SRLOAD_OK) {
        entry = srl_registry_find_by_url(srl_buf_text(&list));
    }
    srl_wipe_free(srl_buf_take(&list));
    return entry != NULL ? entry->name : NULL;
}

/* A line such as "password: abc=" has the secret in its key, after the name of an option. */
static srl_span shown_part(const char *key)
{
    size_t size = strcspn(key, ": ");
    char name[64] = "";
    memcpy(name, key, SRL_MIN(size, sizeof name - 1));
    return (srl_span){key, srl_secret_option(name) != NULL ? size + (key[size] != '\0')
                                                           : strcspn(key, " ")};
}

srload_status srload_config_new(srload_config **out, srload_error **err)
{
    if (out == NULL) {
        return srl_bad_argument(err, "out is NULL");
    }
    *out = srl_alloc(1, sizeof **out);
    return *out != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static const char *stored_key(const srl_option *option, const char *key)
{
    return option != NULL && option->alias_of != NULL ? option->alias_of : key;
}

static srload_status put_option(srload_config *config, const srl_option *option, const char *key,
                                const char *value, srload_error **err)
{
    SRL_TRY(srl_option_parse(option, value, NULL, err));
    if (option->list == SRL_NOT_A_LIST) {
        return srl_config_put(config, stored_key(option, key), value, err);
    }
    srl_buf list = {0};
    srload_status status = srl_list_flatten(key, option->list, value, &list, err);
    if (status == SRLOAD_OK) {
        status = srl_config_put(config, stored_key(option, key), srl_buf_text(&list), err);
    }
    srl_wipe_free(srl_buf_take(&list));
    return status;
}

srload_status srload_config_set(srload_config *config, const char *key, const char *value,
                                srload_error **err)
{
    if (config == NULL || key == NULL || value == NULL) {
        return srl_bad_argument(err, "the config, the key or the value is NULL");
    }
    const srl_option *option = find_option(key);
    if (option != NULL) {
        return put_option(config, option, key, value, err);
    }
    srl_nearest nearest = {.word = key};
    for (size_t i = 0; (option = option_at(i)) != NULL; i++) {
        srl_nearest_consider(&nearest, option->key);
    }
    bool is_family = nearest.best != NULL && nearest.best[strlen(nearest.best) - 1] == '.';
    bool is_far = 3 * nearest.distance + 2 >= strlen(key);
    return srl_fail(err, SRLOAD_ERR_USAGE, "unknown_option",
                    "there is no option \"%s\"; the nearest is %s%s%s",
                    srl_excerpt_of(shown_part(key)).text, nearest.best, is_family ? "NAME" : "",
                    is_far ? ", and a header for the server is set as header.NAME" : "");
}

const char *srload_config_get(const srload_config *config, const char *key)
{
    return config != NULL && key != NULL ? srl_config_get(config, stored_key(find_option(key), key))
                                         : NULL;
}

void srload_config_free(srload_config *config)
{
    if (config != NULL) {
        srl_config_clear(config);
        srl_free(config);
    }
}
