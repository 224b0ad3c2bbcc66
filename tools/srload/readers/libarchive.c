#include "readers/libarchive.h"

#include <dlfcn.h>

/* Every release of libarchive 3 has this name. */
#define SONAME "libarchive.so.13"

static libarchive functions;

static bool find_functions(void *library)
{
    static const struct {
        const char *name;
        void *address;
    } wanted[] = {
#define WANT(name) {"archive_" #name, &functions.name},
        LIBARCHIVE_FUNCTIONS(WANT)};
    for (size_t i = 0; i < COUNT(wanted); i++) {
        void *function = dlsym(library, wanted[i].name);
        if (function == NULL) {
            return false;
        }
        memcpy(wanted[i].address, &function, sizeof function);
    }
    return true;
}

const libarchive *libarchive_load(input_bytes *bytes, const char *kind)
{
    static bool is_loaded;
    if (!is_loaded) {
        void *library = dlopen(SONAME, RTLD_LAZY | RTLD_LOCAL);
        is_loaded = library != NULL && find_functions(library);
    }
    if (!is_loaded) {
        input_bytes_fail(bytes, EXIT_OTHER,
                         "a %s file needs libarchive 3.3.3 or later; install it (libarchive13 on "
                         "Debian), or unpack the file first: %s",
                         kind, dlerror());
    }
    return is_loaded ? &functions : NULL;
}

void libarchive_fail(input_bytes *bytes, const char *kind, struct archive *archive)
{
    const char *words = functions.error_string(archive);
    span reason = span_trim(span_of(words != NULL ? words : "cut short"));
    input_bytes_fail(bytes, EXIT_BAD_INPUT,
                     "the %s data cannot be read (%.*s), here or in the rows before", kind,
                     (int)reason.size, reason.data);
}
