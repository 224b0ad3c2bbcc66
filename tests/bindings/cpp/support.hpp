// The C tests' cluster, and short ways to drive the C++ header against it.
#ifndef TEST_SUPPORT_HPP
#define TEST_SUPPORT_HPP

#include <srload.hpp>

#include <check.h>
#include <jansson.h>
#include <threads.h>

extern "C" {
#include "support/cluster.h"
}

using namespace std::chrono_literals;

inline srload::sink open(const char *table, std::initializer_list<srload::option> options = {})
{
    srload::config config{{"url", cluster_url()},
                          {"database", TEST_DATABASE},
                          {"table", table},
                          {"retry_backoff_ms", "5"}};
    for (const auto &[key, value] : options) {
        config.set(key, value);
    }
    return srload::sink(config);
}

template <class Error = srload::error, class Action> Error thrown_by(Action action)
{
    try {
        action();
    } catch (const Error &thrown) {
        return thrown;
    }
    ck_abort_msg("nothing was thrown");
    std::abort();
}

#define assert_throws(statement, expected_status, expected_cause)                                  \
    do {                                                                                           \
        const srload::error thrown = thrown_by([&] { statement; });                                \
        ck_assert_msg(thrown.status() == (expected_status) && thrown.cause() == (expected_cause),  \
                      "%d, %s: %s", int(thrown.status()), thrown.cause().c_str(), thrown.what());  \
    } while (0)

inline Suite *suite_of(const char *name, std::initializer_list<const TTest *> tests)
{
    Suite *suite = suite_create(name);
    TCase *all = tcase_create(name);
    tcase_add_checked_fixture(all, reset_standin, nullptr);
    for (const TTest *test : tests) {
        tcase_add_test(all, test);
    }
    suite_add_tcase(suite, all);
    return suite;
}

#endif
