// `bench [ROWS]`: the same wiki edits through sink::append() and through the C call, in turn.
#include <algorithm>
#include <cstdlib>
#include <iostream>

#include <srload.hpp>

extern "C" {
#include "bench/process.h"
#include "bench/server.h"
#include "wiki_edits.h"
}

constexpr int repeats = 9;

static void append_in_c(srload::sink &sink, const wiki_edit &edit)
{
    srload_error *err = nullptr;
    if (wiki_edit_append(sink.get(), &edit, &err) != SRLOAD_OK) {
        throw std::runtime_error(srload_error_message(err));
    }
}

static void append_in_cpp(srload::sink &sink, const wiki_edit &edit)
{
    sink.append(srload::local_time<std::chrono::seconds>(std::chrono::seconds(edit.time_s)),
                edit.channel, edit.user, edit.is_anonymous, edit.is_minor, edit.is_new,
                edit.is_robot, edit.is_unpatrolled, edit.delta, edit.added, edit.deleted);
}

// The CPU time of the appending thread, in nanoseconds for each row.
template <auto Append> static double measure(const char *fe_address, std::uint64_t rows)
{
    srload::sink sink{{"url", fe_address}, {"database", "wiki"}, {"table", "edits"}};
    const std::int64_t start_ns = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
    for (std::uint64_t i = 0; i < rows; i++) {
        Append(sink, *wiki_edit_at(i));
    }
    const std::int64_t spent_ns = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    sink.close(std::chrono::minutes(1));
    if (server_take_totals().rows != rows) {
        throw std::runtime_error("the server counted other rows than were sent");
    }
    return double(spent_ns) / double(rows);
}

static double median(std::vector<double> figures)
{
    std::sort(figures.begin(), figures.end());
    return figures[figures.size() / 2];
}

int main(int argc, char **argv)
try {
    const std::uint64_t rows = argc > 1 ? std::stoull(argv[1]) : 10000000;
    wiki_edits_generate();
    const char *fe_address = server_start();
    server_expect(&wiki_workload, 0, 0);
    std::vector<double> c_ns, cpp_ns;
    for (int i = 0; i < repeats; i++) {
        c_ns.push_back(measure<append_in_c>(fe_address, rows));
        cpp_ns.push_back(measure<append_in_cpp>(fe_address, rows));
    }
    server_stop();
    std::printf("The caller's CPU for a row: C %.1f ns, C++ %.1f ns, or %.2f times as much.\n",
                median(c_ns), median(cpp_ns), median(cpp_ns) / median(c_ns));
} catch (const std::exception &failure) {
    std::cerr << failure.what() << '\n';
    return EXIT_FAILURE;
}
