#include "readers/folder.h"

#include <errno.h>
#include <fts.h>
#include <search.h>
#include <stdlib.h>

#include "cli/files.h"
#include "cli/notes.h"
#include "cli/text.h"
#include "readers/folder_names.h"

typedef struct walk {
    output_paths outputs;
    folder_visitor *visit;
    void *context;
    void *real_paths; /* This tree of tsearch() has each file so far, with its links resolved. */
} walk;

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

static bool is_wanted(const walk *self, const FTSENT *entry)
{
    const char *reason;
    bool is_passed = is_passed_over(entry->fts_name, &reason);
    bool has_status = entry->fts_info == FTS_F || entry->fts_info == FTS_D;
    if (!is_passed && has_status && is_part_of_output(self->outputs, entry)) {
        is_passed = true;
        reason = "this run writes it";
    }
    if (reason != NULL) {
        print_note("passing over %s: %s", entry->fts_path, reason);
    }
    return !is_passed;
}

static exit_code refuse_table(const char *folder)
{
    const char *table = table_format_of_folder(folder);
    return table == NULL ? EXIT_OK
                         : fail(EXIT_BAD_INPUT, "%s is %s, " TABLE_FORMAT_ADVICE, folder, table);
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
    if (entry->fts_level > FTS_ROOTLEVEL && !is_wanted(self, entry)) {
        fts_set(tree, entry, FTS_SKIP);
        return EXIT_OK;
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
