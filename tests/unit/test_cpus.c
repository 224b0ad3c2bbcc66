/* The CPUs that a process may use, by its affinity and by files like those of control groups. */
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <sys/stat.h>

#include "base/os/cpus.h"
#include "unit.h"

static char root[] = P_tmpdir "/srload-groups-XXXXXX";

static const char *path_of(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    return path;
}

static void put_file(const char *name, const char *text)
{
    FILE *file = name != NULL ? fopen(path_of(name), "we") : NULL;
    ck_assert(name == NULL || (file != NULL && fputs(text, file) >= 0 && fclose(file) == 0));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static const struct {
    const char *files[2][2];
    size_t expected;
} quotas[] = {
    {{{NULL}}, SIZE_MAX},
    {{{"a/b/cpu.max", "max 100000\n"}}, SIZE_MAX},
    {{{"a/b/cpu.max", "200000 100000\n"}}, 2},
    {{{"a/b/cpu.max", "200001 100000\n"}}, 3},
    {{{"a/b/cpu.max", "1000 100000\n"}}, 1},
    {{{"a/b/cpu.max", "1000 0\n"}}, SIZE_MAX},
    {{{"a/b/cpu.max", "800000 100000\n"}, {"a/cpu.max", "400000 100000\n"}}, 4},
    {{{"a/b/cpu.max", "200000 100000\n"}, {"cpu.max", "400000 100000\n"}}, 2},
    {{{"cpu.cfs_quota_us", "150000\n"}, {"cpu.cfs_period_us", "50000\n"}}, 3},
    {{{"cpu.cfs_quota_us", "-1\n"}, {"cpu.cfs_period_us", "100000\n"}}, SIZE_MAX},
};

START_TEST(the_least_quota_of_a_group_and_its_ancestors_counts)
{
    ck_assert_ptr_nonnull(mkdtemp(root));
    ck_assert(mkdir(path_of("a"), 0700) == 0 && mkdir(path_of("a/b"), 0700) == 0);
    for (int i = 0; i < COUNT(quotas[_i].files); i++) {
        put_file(quotas[_i].files[i][0], quotas[_i].files[i][1]);
    }

    size_t count = srl_cpu_quota(root, "/a/b");

    nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    ck_assert_uint_eq(count, quotas[_i].expected);
}
END_TEST

START_TEST(a_process_that_is_bound_to_one_cpu_has_one)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);

    ck_assert_uint_eq(srl_cpu_count(), 1);
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, the_least_quota_of_a_group_and_its_ancestors_counts, quotas);
    tcase_add_test(tests, a_process_that_is_bound_to_one_cpu_has_one);
}

Suite *test_suite(void)
{
    return suite_of("cpus", add_tests, NULL);
}
