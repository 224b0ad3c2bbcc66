#include "readers/folder_names.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/message.h"
#include "cli/text.h"

#define DOCUMENTATION "it is documentation"

/* The first pattern that fits counts. */
static const struct {
    const char *pattern, *reason;
} passed_over[] = {
    {".*", NULL},
    {"_SUCCESS*", NULL},
    {"_temporary", NULL},
    {"_metadata", NULL},
    {"_common_metadata", NULL},
    {"_started_*", NULL},
    {"_committed_*", NULL},
    {"_logs", NULL},
    {"*.crc", NULL},
    {"*_$folder$", NULL},
    {"__MACOSX", NULL},
    {"Thumbs.db", NULL},
    {"desktop.ini", NULL},
    {"lost+found", NULL},
    {"~$*", NULL},
    {"_*([!=])", "its name begins with _, which hides it from Spark and Hive too"},
    {"*._COPYING_", "Hadoop has not finished copying it"},
    {"*-failed-??????.jsonl", "it is named as a run's dead letters are"},
    {"@(README|Readme|readme)?(.md|.txt)", DOCUMENTATION},
    {"LICENSE?(.md|.txt)", DOCUMENTATION},
};

static const struct {
    const char *sign, *words;
} table_formats[] = {
    {"_delta_log", "a Delta Lake table"},
    {"metadata/*.metadata.json*", "an Iceberg table"},
    {".hoodie", "a Hudi table"},
    {"manifest/manifest-list-*", "a Paimon table"},
    {"_spark_metadata", "the output of a Spark stream"},
};

bool is_passed_over(const char *name, const char **reason)
{
    for (size_t i = 0; i < COUNT(passed_over); i++) {
        if (fnmatch(passed_over[i].pattern, name, FNM_EXTMATCH) == 0) {
            *reason = passed_over[i].reason;
            return true;
        }
    }
    *reason = NULL;
    return false;
}

/* Whether `folder` has something that fits `pattern`. The folder's own name is no pattern. */
static bool contains(const char *folder, const char *pattern)
{
    char *whole = check_alloc(malloc(2 * strlen(folder) + strlen(pattern) + 2)), *to = whole;
    for (; *folder != '\0'; *to++ = *folder++) {
        if (strchr("*?[\\", *folder) != NULL) {
            *to++ = '\\';
        }
    }
    sprintf(to, "/%s", pattern);
    glob_t found;
    bool has_match = glob(whole, GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    free(whole);
    return has_match;
}

const char *table_format_of_folder(const char *path)
{
    for (size_t i = 0; i < COUNT(table_formats); i++) {
        if (contains(path, table_formats[i].sign)) {
            return table_formats[i].words;
        }
    }
    return NULL;
}

const char *table_format_of_member(const char *path)
{
    for (const char *step = path; step != NULL; step = strchr(step, '/')) {
        step += *step == '/';
        for (size_t i = 0; i < COUNT(table_formats); i++) {
            if (fnmatch(table_formats[i].sign, step, FNM_PATHNAME | FNM_LEADING_DIR) == 0) {
                return table_formats[i].words;
            }
        }
    }
    return NULL;
}
