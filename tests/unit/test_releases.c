#include "drivers/starrocks/server.h"
#include "unit/unit.h"

static const struct {
    const char *version;
    bool decodes_names;
    bool unescapes_map_keys_twice;
    bool flattens_json;
} releases[] = {
    {"3.2.8-759cc78", false, false, false},
    {"3.2.16-8dea52d", false, true, false},
    {"3.3.13-ff5a9a1", false, true, false},
    {"3.3.15-b2be47a", false, false, false},
    {"3.3.16", true, false, false},
    {"3.4.3-a01aa59", false, true, false},
    {"3.4.4-62a4c91", false, false, false},
    {"3.4.5-1a5ec6a", true, false, false},
    {"3.5.0-rc01-cb92a0e", false, false, false},
    {"3.5.1-0f64b2b", true, false, false},
    {"4.0.0-ee", true, false, true},
    {"main-10d7323", true, false, true},
    {"3.5", true, false, true},
    {"", true, false, true},
};

START_TEST(a_version_tells_the_release_and_an_unknown_one_counts_as_the_newest)
{
    int release = srl_release_parse(releases[_i].version);
    ck_assert(srl_release_decodes_names(release) == releases[_i].decodes_names);
    ck_assert(srl_release_unescapes_map_keys_twice(release) ==
              releases[_i].unescapes_map_keys_twice);
    ck_assert(srl_release_flattens_json(release) == releases[_i].flattens_json);
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, a_version_tells_the_release_and_an_unknown_one_counts_as_the_newest,
                 releases);
}

Suite *test_suite(void)
{
    return suite_of("releases", add_tests, NULL);
}
