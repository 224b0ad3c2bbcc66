#include "readers/parquet_module.h"

#include <dlfcn.h>

#define QUOTED(name) #name
#define NAME_OF(macro) QUOTED(macro)

const parquet_calls *parquet_module_load(input_bytes *bytes)
{
    void *module = dlopen("libsrload-parquet-" SRLOAD_VERSION ".so", RTLD_LAZY | RTLD_LOCAL);
    const parquet_calls *calls = module != NULL ? dlsym(module, NAME_OF(PARQUET_CALLS)) : NULL;
    if (calls == NULL) {
        input_bytes_fail(bytes, EXIT_USAGE,
                         "this file is Parquet, which needs a module; run `make parquet` in "
                         "libsrload's source, and then `make install` if you use that (%s)",
                         dlerror());
    }
    return calls;
}
