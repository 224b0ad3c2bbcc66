#include "base/os/cpus.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/file.h"

/* A file that cannot be read gives an empty text. */
static void read_text(const char *folder, const char *name, char *out, size_t capacity)
{
    char path[PATH_MAX];
    int file = snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path
                   ? open(path, O_RDONLY | O_CLOEXEC)
                   : -1;
    ssize_t size = file >= 0 ? read(file, out, capacity - 1) : 0;
    out[SRL_MAX(size, 0)] = '\0';
    srl_file_close(file, true);
}

/* Version 2 has "QUOTA PERIOD" in one file, and version 1 has a file for each. */
static size_t quota_of(const char *folder)
{
    char text[64];
    char *rest;
    read_text(folder, "cpu.max", text, sizeof text);
    long quota = strtol(text, &rest, 10);
    if (text[0] == '\0') {
        read_text(folder, "cpu.cfs_quota_us", text, sizeof text);
        quota = strtol(text, NULL, 10);
        read_text(folder, "cpu.cfs_period_us", text, sizeof text);
    }
    long period = strtol(rest, NULL, 10);
    return quota > 0 && period > 0 ? (size_t)((quota - 1) / period) + 1 : SIZE_MAX;
}

size_t srl_cpu_quota(const char *root, const char *group)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", root, group);
    size_t count = quota_of(folder);
    for (char *slash; (slash = strrchr(folder + strlen(root), '/')) != NULL;) {
        *slash = '\0';
        size_t quota = quota_of(folder);
        count = SRL_MIN(count, quota);
    }
    return count;
}

/* Each line of /proc/self/cgroup is "NUMBER:CONTROLLERS:GROUP". Version 2 names no controller. */
static size_t own_quota(void)
{
    char lines[4096];
    read_text("/proc/self", "cgroup", lines, sizeof lines);
    size_t count = SIZE_MAX;
    for (char *rest = lines, *line; (line = strsep(&rest, "\n")) != NULL;) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line == NULL) {
            continue;
        }
        bool is_version_1 =
            strcmp(controllers, "cpu") == 0 || strcmp(controllers, "cpu,cpuacct") == 0;
        if (is_version_1 || controllers[0] == '\0') {
            size_t quota =
                srl_cpu_quota(is_version_1 ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup", line);
            count = SRL_MIN(count, quota);
        }
    }
    return count;
}

size_t srl_cpu_count(void)
{
    /* The call fails on a machine that has more CPUs than the set can hold. */
    cpu_set_t allowed;
    long count = sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    size_t quota = own_quota();
    return SRL_MIN((size_t)SRL_MAX(count, 1), quota);
}
