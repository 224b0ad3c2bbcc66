#include "base/os/module.h"

#include <dlfcn.h>
#include <stdio.h>

const char srl_source_id[] = SRL_SOURCE_ID;

srload_status srl_module_load(const char *name, const char *package, const void **calls,
                              srload_error **err)
{
    char file[64];
    snprintf(file, sizeof file, "libsrload-%s-" SRLOAD_VERSION ".so", name);

    /* The run path of the library, and of the command, has the directory that it is in. */
    void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    const srl_module *module = handle != NULL ? dlsym(handle, "srload_module") : NULL;
    if (module == NULL) {
        return srl_fail(err, SRLOAD_ERR_USAGE, "no_module",
                        "the module %s cannot be loaded (%s); install %s, build libsrload with "
                        "./configure --with-%s, and put the module beside the library or on "
                        "LD_LIBRARY_PATH",
                        name, dlerror(), package, name);
    }
    if (strcmp(module->source_id, srl_source_id) != 0) {
        return srl_fail(err, SRLOAD_ERR_USAGE, "no_module",
                        "%s is from another build of libsrload; install the two together", file);
    }
    if (*module->alloc_should_fail != srl_alloc_should_fail) {
        *module->alloc_should_fail = srl_alloc_should_fail;
    }
    *calls = module->calls;
    return SRLOAD_OK;
}
