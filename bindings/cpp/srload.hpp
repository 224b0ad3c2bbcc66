/*
 * libsrload for C++17: owners, values and exceptions over srload.h, which has each call's contract.
 * docs/cpp.md is the guide.
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef SRLOAD_HPP
#define SRLOAD_HPP

#include <srload.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace srload {

/* ---- Errors -------------------------------------------------------------------------------- */

/** Any failure of a call. what() is one line for people. */
class error : public std::runtime_error {
public:
    error(srload_status status, const char *message, const char *cause,
          const char *column = nullptr, std::size_t taken = 0)
        : std::runtime_error(message),
          details_(std::make_shared<details>(details{status, cause, column ? column : "", taken}))
    {
    }

    /** An error is copied and never moved, which cannot throw and leaves the original whole. */
    error(const error &) noexcept = default;
    error &operator=(const error &) noexcept = default;

    srload_status status() const noexcept { return details_->status; }

    /** A stable word for programs, such as "out_of_range". */
    const std::string &cause() const noexcept { return details_->cause; }

    /** The column or field at fault, or empty. */
    const std::string &column() const noexcept { return details_->column; }

    /** How many rows the call had appended before it failed. */
    std::size_t taken() const noexcept { return details_->taken; }

private:
    struct details {
        srload_status status;
        std::string cause, column;
        std::size_t taken;
    };
    std::shared_ptr<const details> details_;
};

/** SRLOAD_ERR_ROW: this row was refused, and the sink is unharmed. */
class row_error : public error {
public:
    using error::error;
};

/* ---- Values that C++ has no type for ------------------------------------------------------- */

/** No value: the column gets what INSERT would give it. SQL NULL is std::nullopt. */
inline constexpr struct absent_t {
} absent{};

/** An exact number, such as "-12.50". Like the next two, it only points at its data. */
struct decimal {
    std::string_view digits;
};

/** JSON text, for JSON, ARRAY, MAP and STRUCT columns. */
struct json {
    std::string_view text;
};

struct bytes {
    const void *data;
    std::size_t size;
};

using days = std::chrono::duration<std::int64_t, std::ratio<86400>>;

/** Days since 1970-01-01. C++20's sys_days and year_month_day do as well. */
using date = std::chrono::time_point<std::chrono::system_clock, days>;

/** A wall-clock time, to which no zone applies. C++20's local_time does as well. */
struct local_t {};
template <class Duration> using local_time = std::chrono::time_point<local_t, Duration>;

/** The longest wait: any duration, rounded up to milliseconds. A negative one does not wait. */
class timeout {
public:
    template <class Rep, class Period>
    constexpr timeout(std::chrono::duration<Rep, Period> wait) noexcept
        : ms_(round_up(std::chrono::duration<double, std::milli>(wait).count()))
    {
    }

    constexpr std::int32_t ms() const noexcept { return ms_; }

private:
    static constexpr std::int32_t round_up(double ms) noexcept
    {
        if (ms > INT32_MAX) {
            return -1;
        }
        auto whole = ms > 0 ? static_cast<std::int32_t>(ms) : 0;
        return whole < ms ? whole + 1 : whole;
    }

    std::int32_t ms_;
};

/** A wait without limit. Any timeout of 25 days or more means the same. */
inline constexpr timeout forever = std::chrono::hours::max();

namespace detail {

template <auto Free> struct deleter {
    template <class T> void operator()(T *object) const noexcept { Free(object); }
};

template <class T, auto Free> using owner = std::unique_ptr<T, deleter<Free>>;

[[noreturn]] inline void fail(srload_status status, srload_error *given, std::size_t taken = 0)
{
    const owner<srload_error, srload_error_free> owned(given);
    const char *message = srload_error_message(given);
    const char *cause = srload_error_cause(given);
    if (status == SRLOAD_ERR_ROW) {
        throw row_error(status, message, cause, srload_error_column(given), taken);
    }
    throw error(status, message, cause, srload_error_column(given), taken);
}

/* Makes a call that ends in `err`. */
template <class Function, class... Arguments> void call(Function function, Arguments... arguments)
{
    srload_error *err = nullptr;
    if (srload_status status = function(arguments..., &err); status != SRLOAD_OK) {
        fail(status, err);
    }
}

/* Makes a call that ends in `taken` and `err`. */
template <class Function, class... Arguments>
std::size_t call_for_many(Function function, Arguments... arguments)
{
    std::size_t taken = 0;
    srload_error *err = nullptr;
    if (srload_status status = function(arguments..., &taken, &err); status != SRLOAD_OK) {
        fail(status, err, taken);
    }
    return taken;
}

/* Refuses text with a NUL, since the library would see it only as far as that. */
inline std::string to_c_string(std::string_view text)
{
    if (text.find('\0') != std::string_view::npos) {
        throw error(SRLOAD_ERR_USAGE, "an option, counter or handle cannot hold a NUL character",
                    "bad_argument");
    }
    return std::string(text);
}

/* Holds the text of a value that no kind can hold. As a temporary, it lasts for the whole call. */
class scratch {
public:
    static constexpr std::size_t size = 48;
    scratch() noexcept {} // With `= default` it would be zeroed for each value.
    char *buffer() noexcept { return text_; }

private:
    char text_[size];
};

__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;

template <class T, class... Choices>
inline constexpr bool is_one_of = (std::is_same_v<T, Choices> || ...);

template <class T> inline constexpr bool is_optional = false;
template <class T> inline constexpr bool is_optional<std::optional<T>> = true;

template <class T> inline constexpr bool is_time_point = false;
template <class Clock, class Duration>
inline constexpr bool is_time_point<std::chrono::time_point<Clock, Duration>> = true;

template <class T> inline constexpr bool is_time = is_time_point<T>;
template <class T> inline constexpr bool is_time<std::optional<T>> = is_time<std::remove_cv_t<T>>;

template <class Clock> inline constexpr bool is_local = std::is_same_v<Clock, local_t>;
#if __cplusplus >= 202002L
template <> inline constexpr bool is_local<std::chrono::local_t> = true;
#endif

inline srload_value from_wide(uint128 magnitude, bool is_negative, char *buffer) noexcept
{
    char *end = buffer + scratch::size;
    char *start = end;
    do {
        *--start = static_cast<char>('0' + magnitude % 10);
    } while ((magnitude /= 10) != 0);
    if (is_negative) {
        *--start = '-';
    }
    return srload_decimal(start, static_cast<std::size_t>(end - start));
}

/* Clamps a count to 64 bits. No column takes a time near either end, so the library refuses it. */
inline std::int64_t saturated(int128 count) noexcept
{
    return count > INT64_MAX   ? INT64_MAX
           : count < INT64_MIN ? INT64_MIN
                               : static_cast<std::int64_t>(count);
}

/* Writes a time as text, so that the option `rounding` decides about its last three digits. */
inline srload_value from_nanos(int128 nanos, const char *zone, char *buffer) noexcept
{
    constexpr int per_second = 1000000000;
    auto fraction = static_cast<int>((nanos % per_second + per_second) % per_second);
    auto seconds = static_cast<std::time_t>((nanos - fraction) / per_second);
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    std::size_t size = std::strftime(buffer, scratch::size, "%Y-%m-%d %H:%M:%S", &parts);
    std::snprintf(buffer + size, scratch::size - size, ".%09d%s", fraction, zone);
    return srload_cstr(buffer);
}

template <class Clock, class Duration>
srload_value from_time(std::chrono::time_point<Clock, Duration> time, char *buffer) noexcept
{
    using in_days = std::ratio_divide<typename Duration::period, days::period>;
    using in_micros = std::ratio_divide<typename Duration::period, std::micro>;
    static_assert(is_local<Clock> || std::is_same_v<Clock, std::chrono::system_clock>,
                  "srload: only system_clock and local times have a calendar date");
    static_assert(std::is_integral_v<typename Duration::rep> && 1000 % in_micros::den == 0,
                  "srload: a time must count whole nanoseconds, or longer ticks");

    const int128 ticks = time.time_since_epoch().count();
    if constexpr (in_days::den == 1) {
        return srload_date(saturated(ticks * in_days::num));
    } else {
        const int128 scaled = ticks * in_micros::num;
        if (scaled % in_micros::den != 0) {
            return from_nanos(scaled * (1000 / in_micros::den), is_local<Clock> ? "" : "Z", buffer);
        }
        const std::int64_t micros = saturated(scaled / in_micros::den);
        return is_local<Clock> ? srload_datetime(micros) : srload_instant(micros);
    }
}

/* Matches types exactly: a conversion might change the value, as of a pointer to bool. */
template <class T> srload_value to_value(const T &given, [[maybe_unused]] char *buffer)
{
    if constexpr (std::is_same_v<T, srload_value>) {
        return given;
    } else if constexpr (is_one_of<T, std::nullopt_t, std::nullptr_t>) {
        return srload_null();
    } else if constexpr (std::is_same_v<T, absent_t>) {
        return srload_absent();
    } else if constexpr (is_optional<T>) {
        return given ? to_value(*given, buffer) : srload_null();
    } else if constexpr (std::is_same_v<T, bool>) {
        return srload_bool(given);
    } else if constexpr (is_one_of<T, signed char, short, int, long, long long>) {
        return srload_int(given);
    } else if constexpr (is_one_of<T, unsigned char, unsigned short, unsigned, unsigned long,
                                   unsigned long long>) {
        return srload_uint(given);
    } else if constexpr (is_one_of<T, int128, uint128>) {
        const auto bits = static_cast<uint128>(given);
        const bool is_negative = std::is_same_v<T, int128> && bits >> 127 != 0;
        return from_wide(is_negative ? -bits : bits, is_negative, buffer);
    } else if constexpr (is_one_of<T, float, double>) {
        return srload_double(static_cast<double>(given));
    } else if constexpr (is_one_of<T, const char *, char *>) {
        return srload_cstr(given);
    } else if constexpr (std::is_same_v<std::remove_extent_t<T>, char> && std::is_array_v<T>) {
        /* A full array has no NUL to end it. */
        const std::string_view whole(given, sizeof given);
        return to_value(whole.substr(0, whole.find('\0')), buffer);
    } else if constexpr (std::is_convertible_v<const T &, std::string_view>) {
        const std::string_view text = given;
        return srload_text(text.data(), text.size());
    } else if constexpr (std::is_same_v<T, decimal>) {
        return srload_decimal(given.digits.data(), given.digits.size());
    } else if constexpr (std::is_same_v<T, json>) {
        return srload_json(given.text.data(), given.text.size());
    } else if constexpr (std::is_same_v<T, bytes>) {
        return srload_bytes(given.data, given.size);
    } else if constexpr (is_time_point<T>) {
        return from_time(given, buffer);
#if __cplusplus >= 202002L
    } else if constexpr (std::is_same_v<T, std::chrono::year_month_day>) {
        /* As sys_days, February 30 would be a day in March. */
        std::snprintf(buffer, scratch::size, "%04d-%02u-%02u", int(given.year()),
                      unsigned(given.month()), unsigned(given.day()));
        return srload_cstr(buffer);
#endif
    } else {
        static_assert(sizeof(T) == 0, "srload: no column takes this type; see docs/cpp.md");
    }
}

} // namespace detail

/* ---- Options ------------------------------------------------------------------------------- */

using option = std::pair<std::string_view, std::string_view>;

/** The options of a sink, as docs/options.md lists them. */
class config {
public:
    config() : config(std::initializer_list<option>()) {}

    config(std::initializer_list<option> options)
    {
        srload_config *made = nullptr;
        detail::call(srload_config_new, &made);
        config_.reset(made);
        for (const auto &[key, value] : options) {
            set(key, value);
        }
    }

    config &set(std::string_view key, std::string_view value)
    {
        detail::call(srload_config_set, get(), detail::to_c_string(key).c_str(),
                     detail::to_c_string(value).c_str());
        return *this;
    }

    srload_config *get() const noexcept { return config_.get(); }

private:
    detail::owner<srload_config, srload_config_free> config_;
};

/* ---- Events -------------------------------------------------------------------------------- */

/** Something that happened. It may outlive its sink; what it lends lives as long as it does. */
class event {
public:
    struct row {
        std::string_view text;
        bool is_raw; /**< For sink::append_raw(); otherwise for sink::append_json(). */
    };

    /** Takes ownership of an event that srload_sink_poll() gave. */
    explicit event(srload_event *polled) noexcept : event_(polled) {}

    srload_event_type kind() const noexcept { return srload_event_kind(get()); }
    std::string_view message() const noexcept { return srload_event_message(get()); }
    std::string_view cause() const noexcept { return srload_event_cause(get()); }
    std::string_view label() const noexcept { return srload_event_label(get()); }
    std::string_view sink_name() const noexcept { return srload_event_sink_name(get()); }

    /** How many rows it is about, whether or not it holds them. */
    std::uint64_t row_count() const noexcept { return srload_event_row_count(get()); }

    /** The undelivered rows that it holds. */
    std::vector<row> rows() const &
    {
        std::vector<row> held;
        std::size_t size = 0;
        int is_raw = 0;
        while (const char *text = srload_event_row(get(), held.size(), &size, &is_raw)) {
            held.push_back({{text, size}, is_raw != 0});
        }
        return held;
    }
    void rows() const && = delete; /* A temporary's rows would dangle in a loop. */

    srload_event *get() const noexcept { return event_.get(); }

private:
    detail::owner<srload_event, srload_event_free> event_;
};

/* ---- The sink ------------------------------------------------------------------------------ */

/**
 * One table's buffer, labels, retries and connections. Threads may share it.
 *
 * Call close(): the destructor neither throws nor waits for the server, and so abandons the rows
 * that are pending, unless they are in a spool.
 */
class sink {
public:
    struct column {
        std::string name, type;
    };

    explicit sink(const config &options)
    {
        srload_sink *opened = nullptr;
        detail::call(srload_sink_open, options.get(), &opened);
        sink_.reset(opened);
    }

    sink(std::initializer_list<option> options) : sink(config(options)) {}

    /** The columns, in the order in which a row gives their values. */
    std::vector<column> columns() const
    {
        std::vector<column> all;
        for (std::size_t i = 0; i < srload_sink_column_count(get()); i++) {
            all.push_back({srload_sink_column_name(get(), i), srload_sink_column_type(get(), i)});
        }
        return all;
    }

    /** What a retry can do: "exactly_once", "at_least_once", "at_most_once"; empty if forked. */
    std::string_view guarantee() const
    {
        const char *word = srload_sink_guarantee(get());
        return word != nullptr ? word : "";
    }

    /** Checks and copies a row: one value for each column. */
    template <class... Values> void append(const Values &...values)
    {
        write<Values...>(srload_sink_append_row,
                         {detail::to_value(values, detail::scratch().buffer())...});
    }

    /** As append(), but deletes the row with these keys. The other columns may be absent. */
    template <class... Values> void erase(const Values &...values)
    {
        write<Values...>(srload_sink_delete_row,
                         {detail::to_value(values, detail::scratch().buffer())...});
    }

    /** Appends a row whose columns are known only at run time. */
    void append_row(const srload_value *values, std::size_t count)
    {
        detail::call(srload_sink_append_row, get(), values, count);
    }

    void erase_row(const srload_value *values, std::size_t count)
    {
        detail::call(srload_sink_delete_row, get(), values, count);
    }

    void append_json(std::string_view object)
    {
        detail::call(srload_sink_append_json, get(), object.data(), object.size());
    }

    void append_raw(std::string_view row)
    {
        detail::call(srload_sink_append_raw, get(), row.data(), row.size());
    }

    void append_debezium(std::string_view event) { append_debezium({}, event); }

    /** Tombstones and MongoDB's deletes go by `key`, the Kafka message's. */
    void append_debezium(std::string_view key, std::string_view event)
    {
        detail::call(srload_sink_append_debezium_record, get(), key.data(), key.size(),
                     event.data(), event.size());
    }

    /** Both return the number of rows, and leave you to release what you gave. */
    std::size_t append_arrow(const ArrowSchema &schema, const ArrowArray &batch)
    {
        return detail::call_for_many(srload_sink_append_arrow, get(), &schema, &batch);
    }

    std::size_t append_arrow(ArrowArrayStream &stream)
    {
        return detail::call_for_many(srload_sink_append_arrow_stream, get(), &stream);
    }

    /** These two return only if every row so far is delivered. */
    void flush(timeout wait) { detail::call(srload_sink_flush, get(), wait.ms()); }
    void close(timeout wait) { detail::call(srload_sink_close, get(), wait.ms()); }

    void sync() { detail::call(srload_sink_sync, get()); }
    void acknowledge() { detail::call(srload_sink_acknowledge, get()); }
    void mark(std::uint64_t position) { detail::call(srload_sink_mark, get(), position); }

    std::uint64_t stat(std::string_view name) const
    {
        std::uint64_t count = 0;
        detail::call(srload_sink_stat, get(), detail::to_c_string(name).c_str(), &count);
        return count;
    }

    /** The oldest event, or none at the timeout. */
    std::optional<event> poll(timeout wait)
    {
        srload_event *polled = nullptr;
        detail::call(srload_sink_poll, get(), wait.ms(), &polled);
        return polled != nullptr ? std::optional<event>(polled) : std::nullopt;
    }

    /** Two-phase commit, as in docs/transactions.md. Store the handle before you commit. */
    [[nodiscard]] std::string prepare(timeout wait)
    {
        char *handle = nullptr;
        detail::call(srload_sink_prepare, get(), wait.ms(), &handle);
        return detail::owner<char, srload_text_free>(handle).get();
    }

    void commit(std::string_view handle, timeout wait) { end(srload_sink_commit, handle, wait); }
    void recover(std::string_view handle, timeout wait) { end(srload_sink_recover, handle, wait); }
    void rollback(std::string_view handle, timeout wait)
    {
        end(srload_sink_rollback, handle, wait);
    }

    /** The sink, for the C calls. It is null after a move, and then every call throws. */
    srload_sink *get() const noexcept { return sink_.get(); }

private:
    template <class... Values, class Function>
    void write(Function function, std::initializer_list<srload_value> row)
    {
        [[maybe_unused]] std::size_t index = 0;
        ((detail::is_time<Values> ? check_time(row.begin()[index], index) : void(), index++), ...);
        detail::call(function, get(), row.begin(), row.size());
    }

    /*
     * Refuses from_nanos()'s text unless the column holds times. Any other column would store the
     * text, neither rounded nor converted to the zone.
     */
    void check_time(const srload_value &value, std::size_t index) const
    {
        if (value.kind != SRLOAD_KIND_TEXT || index >= srload_sink_column_count(get())) {
            return;
        }
        const srload_kind kind = srload_sink_column_kind(get(), index);
        if (kind != SRLOAD_KIND_DATE && kind != SRLOAD_KIND_DATETIME) {
            const std::string name = srload_sink_column_name(get(), index);
            const std::string message = "column `" + name +
                                        "`: the time is finer than a microsecond, and is rounded "
                                        "only for a column that is known as DATE or DATETIME";
            throw row_error(SRLOAD_ERR_ROW, message.c_str(), "too_precise", name.c_str());
        }
    }

    template <class Function> void end(Function function, std::string_view handle, timeout wait)
    {
        detail::call(function, get(), detail::to_c_string(handle).c_str(), wait.ms());
    }

    detail::owner<srload_sink, srload_sink_free> sink_;
};

} // namespace srload

#endif
