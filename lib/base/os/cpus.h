/* Counts the CPUs that this process may use. The module has no state, and needs no lock. */
#ifndef SRL_CPUS_H
#define SRL_CPUS_H

#include <stddef.h>

/* Returns at least 1. It reads a few files, so keep the answer. */
size_t srl_cpu_count(void);

/*
 * Returns how many CPUs the quotas of a control group and of its ancestors come to, rounded up, or
 * SIZE_MAX if there is none. `root` is where the groups are mounted, and `group` begins with '/'.
 */
size_t srl_cpu_quota(const char *root, const char *group);

#endif
