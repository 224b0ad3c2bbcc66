// The edge values from C++. __main__.py describes the input.
#include <iostream>

#include <srload.hpp>

using std::chrono::microseconds;

struct edge {
    int id;
    std::size_t place;
    std::string kind, text;
};

template <class Value, std::size_t... Place>
static void append(srload::sink &sink, const edge &line, const Value &value,
                   std::index_sequence<Place...>)
{
    sink.append(line.id, (Place == line.place ? std::optional<Value>(value) : std::nullopt)...);
}

static std::string from_hex(const std::string &text)
{
    std::string bytes;
    for (std::size_t i = 1; i < text.size(); i += 2) {
        bytes += static_cast<char>(std::stoi(text.substr(i, 2), nullptr, 16));
    }
    return bytes;
}

// In the narrowest type that holds it.
template <class Send> static void send_integer(const std::string &text, Send send)
{
    __extension__ __int128 wide = 0;
    for (char digit : text.substr(text[0] == '-')) {
        if (__builtin_mul_overflow(wide, 10, &wide) ||
            __builtin_add_overflow(wide, text[0] == '-' ? '0' - digit : digit - '0', &wide)) {
            return send(srload::decimal{text});
        }
    }
    wide == std::int64_t(wide)    ? send(std::int64_t(wide))
    : wide == std::uint64_t(wide) ? send(std::uint64_t(wide))
                                  : send(wide);
}

static void send_edge(srload::sink &sink, const edge &line)
{
    const auto send = [&](auto value) {
        append(sink, line, value, std::make_index_sequence<15>());
    };
    const auto &[id, place, kind, text] = line;
    if (kind == "null") {
        send(nullptr);
    } else if (kind == "absent") {
        send(srload::absent);
    } else if (kind == "bool") {
        send(text == "1");
    } else if (kind == "int") {
        send_integer(text, send);
    } else if (kind == "double") {
        send(std::strtod(text.c_str(), nullptr));
    } else if (kind == "decimal") {
        send(srload::decimal{text});
    } else if (kind == "date") {
        send(srload::date(srload::days(std::stoll(text))));
    } else if (kind == "datetime") {
        send(srload::local_time<microseconds>(microseconds(std::stoll(text))));
    } else if (kind == "instant") {
        using instant = std::chrono::time_point<std::chrono::system_clock, microseconds>;
        send(instant(microseconds(std::stoll(text))));
    } else if (const std::string bytes = from_hex(text); kind == "text") {
        send(bytes);
    } else if (kind == "bytes") {
        send(srload::bytes{bytes.data(), bytes.size()});
    } else {
        send(srload::json{bytes});
    }
}

int main(int, char **argv)
try {
    srload::sink sink{
        {"url", argv[1]}, {"database", "srload_test"}, {"table", argv[2]}, {"timezone", argv[3]}};
    for (edge line; std::cin >> line.id >> line.place >> line.kind >> line.text;) {
        try {
            send_edge(sink, line);
        } catch (const srload::row_error &refusal) {
            std::cout << line.id << ' ' << refusal.column() << ' ' << refusal.cause() << '\n';
        }
    }
    sink.close(std::chrono::minutes(1));
} catch (const std::exception &failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
