#include "cli/settings.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/message.h"
#include "cli/text.h"

enum {
    VALUE_MAX_BYTES = 1 << 20
};

static setting *find(const settings *all, const char *key)
{
    for (size_t i = 0; i < all->count; i++) {
        if (strcmp(all->items[i].key, key) == 0) {
            return &all->items[i];
        }
    }
    return NULL;
}

void settings_set(settings *all, const char *key, const char *value)
{
    char *copy = check_alloc(strdup(value));
    setting *item = find(all, key);
    if (item == NULL) {
        all->items = check_alloc(reallocarray(all->items, all->count + 1, sizeof *item));
        item = &all->items[all->count++];
        *item = (setting){.key = check_alloc(strdup(key))};
    }
    free(item->value);
    item->value = copy;
}

void settings_default(settings *all, const char *key, const char *value)
{
    if (settings_get(all, key) == NULL) {
        settings_set(all, key, value);
    }
}

const char *settings_get(const settings *all, const char *key)
{
    const setting *item = find(all, key);
    return item != NULL && item->value[0] != '\0' ? item->value : NULL;
}

bool settings_is_true(const settings *all, const char *key)
{
    const char *value = settings_get(all, key);
    span word = span_trim(span_of(value != NULL ? value : ""));
    return span_equals_any_case(word, "true") || span_equals_any_case(word, "1") ||
           span_equals_any_case(word, "on") || span_equals_any_case(word, "yes");
}

static char *trimmed(char *text)
{
    while (isspace((unsigned char)*text)) {
        text++;
    }
    for (size_t size = strlen(text); size > 0 && isspace((unsigned char)text[size - 1]); size--) {
        text[size - 1] = '\0';
    }
    return text;
}

static char *after_bom(char *text)
{
    return strncmp(text, UTF8_BOM, 3) == 0 ? text + 3 : text;
}

static exit_code read_setting(settings *all, char *line, const char *path, uint64_t number)
{
    line = trimmed(after_bom(line));
    if (line[0] == '\0' || line[0] == '#') {
        return EXIT_OK;
    }
    char *equals = strchr(line, '=');
    if (equals == NULL) {
        /* The message does not quote the line, which may be a password. */
        print_message_at(path, number, "expected key = value");
        return EXIT_USAGE;
    }
    *equals = '\0';
    settings_set(all, trimmed(line), trimmed(equals + 1));
    return EXIT_OK;
}

static exit_code read_password(settings *all, char *line, const char *path, uint64_t number)
{
    line[strcspn(line, "\r\n")] = '\0';
    if (number == 1) {
        settings_set(all, "password", after_bom(line));
    } else if (line[0] != '\0') {
        print_message_at(path, number, "a password file has one line");
        return EXIT_USAGE;
    }
    return EXIT_OK;
}

static exit_code read_lines(settings *all, const char *path,
                            exit_code (*read_line)(settings *, char *, const char *, uint64_t))
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return fail(EXIT_FILE, "cannot open %s: %s", path, strerror(errno));
    }
    exit_code code = EXIT_OK;
    char *line = NULL;
    size_t capacity = 0;
    for (uint64_t number = 1; code == EXIT_OK && getline(&line, &capacity, file) >= 0; number++) {
        code = read_line(all, line, path, number);
    }
    if (ferror(file)) {
        code = fail(EXIT_FILE, "cannot read %s: %s", path, strerror(errno));
    }
    free(line);
    fclose(file);
    return code;
}

bool settings_is_for(const settings *all, const char *destination)
{
    const char *given = settings_get(all, "destination");
    return span_equals_any_case(span_trim(span_of(given != NULL ? given : "starrocks")),
                                destination);
}

exit_code settings_read_file(settings *all, const char *path)
{
    return read_lines(all, path, read_setting);
}

exit_code settings_read_password(settings *all, const char *path)
{
    return read_lines(all, path, read_password);
}

/* No message names the file, since the secret itself may have been given in its place. */
exit_code settings_read_value(settings *all, const char *key, const char *path)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return fail(EXIT_FILE, "cannot open the file for %s: %s", key, strerror(errno));
    }
    char *text = check_alloc(calloc(VALUE_MAX_BYTES + 1, 1));
    size_t size = fread(text, 1, VALUE_MAX_BYTES, file);
    bool is_text = strlen(text) == size && size < VALUE_MAX_BYTES;
    while (size > 0 && is_space(text[size - 1])) {
        size--;
    }
    text[size + strcspn(text + size, "\r\n")] = '\0'; /* A password may end in a space. */
    exit_code code = EXIT_OK;
    if (ferror(file)) {
        code = fail(EXIT_FILE, "cannot read the file for %s: %s", key, strerror(errno));
    } else if (is_text && *after_bom(text) == '\0') {
        code = fail(EXIT_USAGE, "the file for %s is empty", key);
    } else if (!is_text) {
        code = fail(EXIT_USAGE, "the file for %s must hold UTF-8 text of under 1 MiB", key);
    } else {
        settings_set(all, key, after_bom(text));
    }
    free(text);
    fclose(file);
    return code;
}

exit_code settings_to_config(const settings *all, srload_config **out)
{
    srload_error *error = NULL;
    srload_status status = srload_config_new(out, &error);
    for (size_t i = 0; status == SRLOAD_OK && i < all->count; i++) {
        status = srload_config_set(*out, all->items[i].key, all->items[i].value, &error);
    }
    if (status != SRLOAD_OK) {
        srload_config_free(*out);
        *out = NULL;
    }
    return report_status(status, &error);
}

exit_code settings_open_sink(const settings *all, srload_sink **out)
{
    *out = NULL;
    srload_config *config;
    TRY(settings_to_config(all, &config));
    srload_error *error = NULL;
    srload_status status = srload_sink_open(config, out, &error);
    srload_config_free(config);
    return report_status(status, &error);
}

settings settings_copy(const settings *all)
{
    settings copy = {0};
    for (size_t i = 0; i < all->count; i++) {
        settings_set(&copy, all->items[i].key, all->items[i].value);
    }
    return copy;
}

void settings_clear(settings *all)
{
    for (size_t i = 0; i < all->count; i++) {
        free(all->items[i].key);
        free(all->items[i].value);
    }
    free(all->items);
    *all = (settings){0};
}
