// Writes a value as the JSON that srload_sink_append_json() reads as the same value. That depends
// on the SQL type of its column: bytes need base64, and text for JSON is a document.
#pragma once

#include <charconv>
#include <cmath>
#include <string>
#include <string_view>

#include <arrow/scalar.h>
#include <arrow/util/base64.h>
#include <arrow/util/float16.h>
#include <jansson.h>
#include <strings.h>

#include "as_text.hpp"

namespace srload_parquet
{

// Returns the parts between a type's < and >, such as "INT" and "JSON" for "MAP<INT, JSON>".
inline std::vector<std::string_view> parts_of(std::string_view type)
{
    std::vector<std::string_view> parts;
    bool is_quoted = false;
    size_t depth = 0, start = type.find('<') + 1;
    for (size_t i = start; start > 0 && i < type.size(); i++) {
        is_quoted ^= type[i] == '`';
        char mark = is_quoted ? '`' : type[i];
        if (depth == 0 && (mark == ',' || mark == '>')) {
            parts.push_back(type.substr(start, i - start));
            start = type.find_first_not_of(' ', i + 1);
        }
        depth += (mark == '<' || mark == '(') - (mark == '>' || mark == ')');
    }
    return parts;
}

// Returns the type of an ARRAY's items, a MAP's values or a STRUCT's member `name`.
inline std::string_view inner_type(std::string_view type, std::string_view name = "")
{
    std::vector<std::string_view> parts = parts_of(type);
    if (!type.starts_with("STRUCT")) {
        return parts.empty() ? "ANY" : parts.back();
    }
    for (std::string_view part : parts) {
        size_t quote = part.starts_with('`'), end = name.size() + 2 * quote;
        if (part.size() > end && part[end] == ' ' &&
            strncasecmp(part.data() + quote, name.data(), name.size()) == 0) {
            return part.substr(end + 1);
        }
    }
    return "ANY";
}

// Bytes that are not UTF-8 stay as they are, so that the row is refused until they are mended.
inline void put_string(std::string_view text, std::string &out)
{
    out += '"';
    for (char byte : text) {
        if (static_cast<unsigned char>(byte) < ' ') {
            char escape[8];
            std::snprintf(escape, sizeof escape, "\\u%04x", byte);
            out += escape;
        } else {
            out.append(byte == '"' || byte == '\\', '\\') += byte;
        }
    }
    out += '"';
}

inline bool is_json(std::string_view text)
{
    json_t *document = json_loadb(text.data(), text.size(),
                                  JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, {});
    bool is_valid = document != nullptr && !json_is_null(document);
    json_decref(document);
    return is_valid;
}

inline void put_text(std::string_view text, std::string_view type, std::string &out)
{
    if (type.starts_with("VARBINARY")) {
        put_string(check(arrow::Result<std::string>(arrow::util::base64_encode(text))), out);
    } else if (type != "JSON") {
        put_string(text, out);
    } else if (is_json(text)) {
        out += text;
    } else { // As a mere string, a broken document would load.
        out += "NOT_JSON(";
        put_string(text, out);
        out += ')';
    }
}

inline void put_real(double real, std::string &out)
{
    char text[32];
    out += std::isnan(real)   ? "NaN"
           : std::isinf(real) ? (real < 0 ? "-Infinity" : "Infinity")
                              : std::string(text, std::to_chars(text, std::end(text), real).ptr);
}

inline void put_timestamp(const arrow::TimestampScalar &time, std::string &out)
{
    const auto &type = dynamic_cast<const arrow::TimestampType &>(*time.type);
    std::string text = arrow::TimestampScalar(time.value, type.unit()).ToString();
    size_t point = text.find('.');
    if (point != std::string::npos) { // The sink spells a time with six places or none.
        size_t last = text.find_last_not_of('0');
        text.resize(last == point ? point : std::max(last, point + 6) + 1, '0');
    }
    put_string(type.timezone().empty() ? text : text + 'Z', out);
}

inline void put_value(const arrow::Scalar &value, std::string_view type, std::string &out);

inline void put_member(std::string_view name, const arrow::Scalar &value, std::string_view type,
                       std::string &out)
{
    out.append(out.back() != '{', ',');
    put_string(name, out);
    out += ':';
    put_value(value, type, out);
}

inline void put_list(const arrow::Array &items, std::string_view type, std::string &out)
{
    out += '[';
    for (int64_t i = 0; i < items.length(); i++) {
        out.append(i > 0, ',');
        put_value(*check(items.GetScalar(i)), inner_type(type), out);
    }
    out += ']';
}

inline void put_map(const arrow::StructArray &entries, std::string_view type, std::string &out)
{
    out += '{';
    for (int64_t i = 0; i < entries.length(); i++) {
        auto key = check(entries.field(0)->GetScalar(i));
        std::string name;
        if (const auto *text = dynamic_cast<const arrow::BaseBinaryScalar *>(key.get())) {
            name = text->view();
        } else {
            put_value(*key, "ANY", name);
            name = name.starts_with('"') ? name.substr(1, name.size() - 2) : name;
        }
        put_member(name, *check(entries.field(1)->GetScalar(i)), inner_type(type, name), out);
    }
    out += '}';
}

inline void put_struct(const arrow::StructScalar &members, std::string_view type, std::string &out)
{
    out += '{';
    for (int i = 0; i < members.type->num_fields(); i++) {
        const std::string &name = members.type->field(i)->name();
        put_member(name, *members.value[i], inner_type(type, name), out);
    }
    out += '}';
}

// Arrow would spell a small decimal with an exponent, which a text column would keep.
inline void put_decimal(std::string digits, int scale, std::string &out)
{
    bool is_negative = digits.starts_with('-');
    int whole_count = static_cast<int>(digits.size()) - is_negative - scale;
    digits.insert(is_negative, std::max(1 - whole_count, 0), '0');
    out += scale > 0 ? digits.insert(digits.size() - scale, ".") : digits;
}

template <class Scalar> const Scalar &as(const arrow::Scalar &value)
{
    return dynamic_cast<const Scalar &>(value);
}

inline void put_value(const arrow::Scalar &value, std::string_view type, std::string &out)
{
    arrow::Type::type id = value.type->id();
    if (!value.is_valid) {
        out += "null";
    } else if (id == arrow::Type::DICTIONARY) {
        put_value(*check(as<arrow::DictionaryScalar>(value).GetEncodedValue()), type, out);
    } else if (const auto *text = dynamic_cast<const arrow::BaseBinaryScalar *>(&value)) {
        put_text(text->view(), type, out);
    } else if (id == arrow::Type::MAP) {
        put_map(arrow::StructArray(as<arrow::MapScalar>(value).value->data()), type, out);
    } else if (const auto *list = dynamic_cast<const arrow::BaseListScalar *>(&value)) {
        put_list(*list->value, type, out);
    } else if (id == arrow::Type::STRUCT) {
        put_struct(as<arrow::StructScalar>(value), type, out);
    } else if (id == arrow::Type::HALF_FLOAT) {
        put_real(arrow::util::Float16::FromBits(as<arrow::HalfFloatScalar>(value).value).ToDouble(),
                 out);
    } else if (id == arrow::Type::FLOAT) {
        put_real(as<arrow::FloatScalar>(value).value, out);
    } else if (id == arrow::Type::DOUBLE) {
        put_real(as<arrow::DoubleScalar>(value).value, out);
    } else if (const auto *decimal = dynamic_cast<const arrow::DecimalType *>(value.type.get())) {
        auto bytes = as<arrow::internal::PrimitiveScalarBase>(value).view();
        std::array<uint8_t, 32> wide;
        wide.fill(static_cast<int8_t>(bytes.back()) < 0 ? 0xFF : 0);
        std::copy(bytes.begin(), bytes.end(), wide.begin());
        put_decimal(arrow::Decimal256(wide.data()).ToIntegerString(), decimal->scale(), out);
    } else if (id == arrow::Type::TIMESTAMP) {
        put_timestamp(as<arrow::TimestampScalar>(value), out);
    } else if (id == arrow::Type::BOOL || arrow::is_integer(id)) {
        out += value.ToString();
    } else {
        put_string(value.ToString(), out);
    }
}

} // namespace srload_parquet
