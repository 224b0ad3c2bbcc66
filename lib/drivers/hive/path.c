#include "drivers/hive/path.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/os/clock.h"
#include "base/text/text.h"

enum {
    STALE_MS = 24 * 60 * 60 * 1000
};

srl_hive_path srl_hive_path_of(const char *directory, const char *format, ...)
{
    srl_hive_path path;
    char *end = stpcpy(path.text, directory);
    va_list args;
    va_start(args, format);
    vsnprintf(end, sizeof path.text - (size_t)(end - path.text), format, args);
    va_end(args);
    return path;
}

srl_hive_path srl_hive_parent(const char *path)
{
    srl_hive_path parent;
    snprintf(parent.text, sizeof parent.text, "%.*s", (int)(strrchr(path, '/') - path), path);
    return parent;
}

bool srl_hive_is_own_file(const char *name)
{
    const char *number = strrchr(name, '_');
    return srl_text_starts_nocase(name, SRL_HIVE_FILE_PREFIX) && number != NULL &&
           srl_is_digit(number[1]);
}

bool srl_hive_is_stale(const char *name, int64_t changed_unix_ms)
{
    size_t prefix_size = strlen(SRL_HIVE_STAGING_PREFIX);
    return strncmp(name, SRL_HIVE_STAGING_PREFIX, prefix_size) == 0 && strlen(name) <= NAME_MAX &&
           srl_text_is_made_of(name + prefix_size, "_-") &&
           changed_unix_ms < srl_unix_ms() - STALE_MS;
}
