#include "readers/source.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/streams.h"
#include "readers/folder.h"

typedef struct listing {
    source_list *list;
    const char *operand;
} listing;

/* `named_size` bytes of the path are the user's own words, and the rest was found in a folder. */
static exit_code add(source_list *list, const char *path, size_t named_size,
                     const struct stat *status)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 8;
        list->items = check_alloc(reallocarray(list->items, list->capacity, sizeof *list->items));
    }
    source *file = &list->items[list->count++];
    *file = (source){.path = check_alloc(strdup(path)),
                     .status = *status,
                     .is_in_folder = path[named_size] != '\0'};
    file->name = source_is_standard_input(file) ? "<stdin>" : file->path;
    if (!source_is_standard_input(file) && access(path, R_OK) != 0) {
        return fail(EXIT_FILE, "cannot open %s: %s", path, strerror(errno));
    }
    path_values_read(&file->values, path, named_size);
    return EXIT_OK;
}

static exit_code add_found(void *context, const char *path, const struct stat *status)
{
    const listing *to = context;
    return add(to->list, path, strlen(to->operand), status);
}

static exit_code add_operand(source_list *list, const char *path, output_paths outputs)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    if (is_standard_input && stream_is_closed(STDIN_FILENO)) {
        return fail(EXIT_FILE, "standard input is closed; name a file");
    }
    const char *name = is_standard_input ? "<stdin>" : path;
    struct stat status;
    if ((is_standard_input ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0) {
        return fail(EXIT_FILE, "cannot open %s: %s", name, strerror(errno));
    }
    if (S_ISDIR(status.st_mode)) {
        return is_standard_input ? fail(EXIT_FILE, "standard input is a folder; name it instead")
                                 : folder_walk(path, outputs, add_found, &(listing){list, path});
    }
    if (S_ISREG(status.st_mode) && is_output(outputs, &status)) {
        return fail(EXIT_USAGE, "this run would write to %s as it reads it; rename it first", name);
    }
    return add(list, path, strlen(path), &status);
}

exit_code source_list_make(source_list *list, char *const *operands, size_t operand_count,
                           const char *const *outputs, size_t output_count)
{
    *list = (source_list){0};
    output_paths written = {outputs, output_count};
    for (size_t i = 0; i < operand_count; i++) {
        TRY(add_operand(list, operands[i], written));
    }
    return operand_count > 0 ? EXIT_OK : add_operand(list, "-", written);
}

void source_of_member(source *out, const source *zip, const char *member)
{
    *out = (source){.status = zip->status, .is_in_folder = true};
    if (asprintf(&out->path, "%s/%s", zip->name, member) < 0) {
        check_alloc(NULL);
    }
    out->name = out->path;
    path_values_copy(&out->values, &zip->values);
    path_values_read(&out->values, member, 0);
}

void source_clear(source *file)
{
    path_values_free(&file->values);
    free(file->path);
    *file = (source){0};
}

void source_list_free(source_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        source_clear(&list->items[i]);
    }
    free(list->items);
    *list = (source_list){0};
}
