/*
 * Code that needs a client library is a module, so that only its users load that library.
 *
 * A module carries its own copy of the internals that it uses, and shares their structs with the
 * library. So the two must be from one source, and a module must not rely on the library's globals.
 */
#ifndef SRL_MODULE_H
#define SRL_MODULE_H

#include "base/alloc.h"
#include "base/error.h"

typedef struct srl_module {
    const char *source_id;
    bool (**alloc_should_fail)(void);
    const void *calls;
} srl_module;

/* This hash changes with any header under lib/. */
extern const char srl_source_id[];

/* Defines a module's one export. Its driver knows the type of the calls. */
#define SRL_MODULE(table)                                                                          \
    SRLOAD_API const srl_module srload_module = {srl_source_id, &srl_alloc_should_fail, &(table)}

/* Loads a module for good. `package` is Debian's name for the development files of its library. */
srload_status srl_module_load(const char *name, const char *package, const void **calls,
                              srload_error **err);

#endif
