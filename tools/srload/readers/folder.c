#include "readers/folder.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <glob.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/message.h"
#include "cli/text.h"

typedef struct walk {
    output_paths outputs;
    folder_visitor *visit;
    void *context;
    void *real_paths; /* This tree of tsearch() has each file so far, with its links resolved. */
} walk;

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, 0) == 0;
}

bool is_clutter(const char *name)
{
    static const char *const patterns[] = {
        ".*",         "_SUCCESS*",    "_temporary",  "_metadata",  "_common_metadata",
        "_started_*", "_committed_*", "_logs",       "*.crc",      "*_$folder$",
        "__MACOSX",   "Thumbs.db",    "desktop.ini", "lost+found", "~$*"};
    for (size_t i = 0; i < COUNT(patterns); i++) {
        if (matches(patterns[i], name)) {
            return true;
        }
    }
    return false;
}

static bool is_same_file(const char *path, const struct stat *file)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

bool is_output(output_paths outputs, const struct stat *file)
{
    for (size_t i = 0; i < outputs.count; i++) {
        if (outputs.paths[i] != NULL && is_same_file(outputs.paths[i], file)) {
            return true;
        }
    }
    return false;
}

/* Whether the entry is an output, or a later part of one, as `bad.csv.2` is of `bad.csv`. */
static bool is_part_of_output(output_paths outputs, const FTSENT *entry)
{
    const char *dot = strrchr(entry->fts_name, '.');
    if (dot == NULL || dot[1] == '\0' || dot[1 + strspn(dot + 1, "0123456789")] != '\0') {
        return is_output(outputs, entry->fts_statp);
    }
    char *first = check_alloc(strndup(entry->fts_path, entry->fts_pathlen - strlen(dot)));
    struct stat status;
    bool is_part = stat(first, &status) == 0 && is_output(outputs, &status);
    free(first);
    return is_part || is_output(outputs, entry->fts_statp);
}

/* Returns why an entry that might hold rows is not loaded, or NULL if it is. */
static const char *reason_to_pass_over(const walk *self, const FTSENT *entry)
{
    const char *name = entry->fts_name;
    if (name[0] == '_' && strchr(name, '=') == NULL) {
        return "its name begins with _, which hides it from Spark and Hive too";
    }
    if (matches("*._COPYING_", name)) {
        return "Hadoop has not finished copying it";
    }
    bool has_status = entry->fts_info == FTS_F || entry->fts_info == FTS_D;
    if (has_status && is_part_of_output(self->outputs, entry)) {
        return "this run writes it";
    }
    return matches("*-failed-??????.jsonl", name) ? "it is named as a run's dead letters are"
                                                  : NULL;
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

/* Only the log of such a table tells which of its files and rows still count. */
static exit_code refuse_table(const char *folder)
{
    static const struct {
        const char *sign, *kind;
    } tables[] = {{"_delta_log", "a Delta Lake table"},
                  {"metadata/*.metadata.json*", "an Iceberg table"},
                  {".hoodie", "a Hudi table"},
                  {"snapshot/snapshot-[0-9]*", "a Paimon table"},
                  {"_spark_metadata", "the output of a Spark stream"}};
    for (size_t i = 0; i < COUNT(tables); i++) {
        if (contains(folder, tables[i].sign)) {
            return fail(EXIT_BAD_INPUT,
                        "%s is %s, whose files may hold deleted and uncommitted rows; export its "
                        "rows to plain files first",
                        folder, tables[i].kind);
        }
    }
    return EXIT_OK;
}

/* One partition of a table is no safer to read than the whole. */
static exit_code refuse_table_above(const char *folder)
{
    char *path = realpath(folder, NULL);
    exit_code code = EXIT_OK;
    for (char *end; code == EXIT_OK && path != NULL && (end = strrchr(path, '/')) != path;) {
        *end = '\0';
        code = refuse_table(path);
    }
    free(path);
    return code;
}

static int compare_paths(const void *one, const void *other)
{
    return strcmp(one, other);
}

static exit_code visit_file(walk *self, const FTSENT *entry)
{
    char *real = realpath(entry->fts_path, NULL);
    if (real == NULL) {
        return fail(EXIT_FILE, "cannot open %s: %s", entry->fts_path, strerror(errno));
    }
    char *const *known = check_alloc(tsearch(real, &self->real_paths, compare_paths));
    if (*known != real) {
        free(real);
        return fail(EXIT_FILE,
                    "a link would load %s twice, the second time as %s; remove the link, or name "
                    "the files",
                    *known, entry->fts_path);
    }
    return self->visit(self->context, entry->fts_path, entry->fts_statp);
}

static exit_code visit_entry(walk *self, FTS *tree, FTSENT *entry)
{
    const char *path = entry->fts_path;
    if (entry->fts_info == FTS_DP) {
        return EXIT_OK;
    }
    if (entry->fts_level > FTS_ROOTLEVEL) {
        bool is_quiet = is_clutter(entry->fts_name);
        const char *reason = is_quiet ? NULL : reason_to_pass_over(self, entry);
        if (reason != NULL) {
            print_message("passing over %s: %s", path, reason);
        }
        if (is_quiet || reason != NULL) {
            fts_set(tree, entry, FTS_SKIP);
            return EXIT_OK;
        }
    }
    switch (entry->fts_info) {
    case FTS_F:
        return visit_file(self, entry);
    case FTS_D:
        return refuse_table(path);
    case FTS_DC:
        return fail(EXIT_FILE, "%s is a link to a folder that it is in; remove the link", path);
    case FTS_SLNONE:
        return fail(EXIT_FILE, "%s is a link that leads to no file", path);
    case FTS_DEFAULT:
        return fail(EXIT_FILE, "%s is a pipe, a socket or a device; to read it, name it", path);
    default:
        return fail(EXIT_FILE, "cannot open %s: %s", path, strerror(entry->fts_errno));
    }
}

static int compare_names(const FTSENT **one, const FTSENT **other)
{
    return strcmp((*one)->fts_name, (*other)->fts_name);
}

exit_code folder_walk(const char *path, output_paths outputs, folder_visitor *visit, void *context)
{
    TRY(refuse_table_above(path));
    walk self = {outputs, visit, context, NULL};
    FTS *tree = check_alloc(fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, compare_names));
    exit_code code = EXIT_OK;
    for (FTSENT *entry; code == EXIT_OK && (errno = 0, entry = fts_read(tree)) != NULL;) {
        code = visit_entry(&self, tree, entry);
    }
    if (code == EXIT_OK && errno != 0) {
        code = fail(EXIT_FILE, "cannot read %s: %s", path, strerror(errno));
    }
    if (code == EXIT_OK && self.real_paths == NULL) {
        print_message("%s has no files to load", path);
    }
    fts_close(tree);
    tdestroy(self.real_paths, free);
    return code;
}
