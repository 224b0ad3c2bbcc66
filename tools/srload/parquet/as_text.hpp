// Turns the Parquet types that no column has into text, at any depth.
#pragma once

#include <cinttypes>
#include <cstdio>
#include <string>

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/extension_type.h>
#include <arrow/util/key_value_metadata.h>

#include "batches.hpp"

namespace srload_parquet
{

using array_data = std::shared_ptr<arrow::ArrayData>;

inline void spell_uuid(const uint8_t *bytes, std::string &out)
{
    out.resize(36);
    char *at = out.data();
    for (int i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10) {
            *at++ = '-';
        }
        *at++ = "0123456789abcdef"[bytes[i] >> 4];
        *at++ = "0123456789abcdef"[bytes[i] & 15];
    }
}

// Adds the digits of a fraction of a second, without its last zeros.
inline void add_fraction(uint64_t units, uint64_t units_per_second, std::string &out)
{
    if (units % units_per_second != 0) {
        // A 1 in the point's place keeps the leading zeros.
        std::string digits = std::to_string(units_per_second + units % units_per_second);
        digits[0] = '.';
        out.append(digits, 0, digits.find_last_not_of('0') + 1);
    }
}

inline uint64_t units_per_second(arrow::TimeUnit::type unit)
{
    constexpr uint64_t counts[] = {1, 1000, 1000000, 1000000000};
    return counts[unit];
}

inline void spell_time(int64_t signed_units, arrow::TimeUnit::type unit, std::string &out)
{
    uint64_t units = signed_units < 0 ? -static_cast<uint64_t>(signed_units) : signed_units;
    uint64_t seconds = units / units_per_second(unit);
    char text[48];
    std::snprintf(text, sizeof text, "%s%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64,
                  signed_units < 0 ? "-" : "", seconds / 3600, seconds / 60 % 60, seconds % 60);
    out = text;
    add_fraction(units, units_per_second(unit), out);
}

// An interval is months, days and milliseconds. It is spelled by ISO 8601, as in P14M3DT4.5S.
inline void spell_interval(const uint8_t *bytes, std::string &out)
{
    uint32_t parts[3];
    std::memcpy(parts, bytes, sizeof parts);
    out = "P" + std::to_string(parts[0]) + "M" + std::to_string(parts[1]) + "DT" +
          std::to_string(parts[2] / 1000);
    add_fraction(parts[2], 1000, out);
    out += 'S';
}

template <class Array, class Spell> array_data spell_each(const array_data &data, Spell spell)
{
    Array array(data);
    arrow::StringBuilder texts;
    std::string text;
    check(texts.Reserve(array.length()));
    for (int64_t i = 0; i < array.length(); i++) {
        if (array.IsNull(i)) {
            check(texts.AppendNull());
        } else {
            spell(array.Value(i), text);
            check(texts.Append(text));
        }
    }
    return check(texts.Finish())->data();
}

inline array_data with_type(const array_data &data, std::shared_ptr<arrow::DataType> type)
{
    array_data copy = data->Copy();
    copy->type = std::move(type);
    return copy;
}

inline array_data leaf_as_text(const array_data &data, const parquet::LogicalType &logical,
                               bool is_uuid)
{
    auto time = [&](int64_t units, std::string &out) {
        spell_time(units, dynamic_cast<const arrow::TimeType &>(*data->type).unit(), out);
    };
    switch (data->type->id()) {
    case arrow::Type::FIXED_SIZE_BINARY:
        return is_uuid ? spell_each<arrow::FixedSizeBinaryArray>(data, spell_uuid)
               : logical.is_interval()
                   ? spell_each<arrow::FixedSizeBinaryArray>(data, spell_interval)
                   : data;
    case arrow::Type::TIME32:
        return spell_each<arrow::Time32Array>(data, time);
    case arrow::Type::TIME64:
        return spell_each<arrow::Time64Array>(data, time);
    case arrow::Type::BINARY:
        return logical.is_enum() ? with_type(data, arrow::utf8()) : data;
    case arrow::Type::DURATION: // To Parquet it is an integer; only Arrow's metadata has the unit.
        return with_type(data, arrow::int64());
    default:
        return data;
    }
}

inline std::shared_ptr<arrow::DataType> with_fields(const arrow::DataType &type,
                                                    const arrow::FieldVector &fields)
{
    switch (type.id()) {
    case arrow::Type::LIST:
        return arrow::list(fields[0]);
    case arrow::Type::LARGE_LIST:
        return arrow::large_list(fields[0]);
    case arrow::Type::LIST_VIEW:
        return arrow::list_view(fields[0]);
    case arrow::Type::LARGE_LIST_VIEW:
        return arrow::large_list_view(fields[0]);
    case arrow::Type::FIXED_SIZE_LIST:
        return arrow::fixed_size_list(
            fields[0], dynamic_cast<const arrow::FixedSizeListType &>(type).list_size());
    case arrow::Type::MAP:
        return std::make_shared<arrow::MapType>(fields[0]);
    default:
        return arrow::struct_(fields);
    }
}

// INT96 does not say whether it is a moment or a wall clock. Spark and Hive write moments, in UTC,
// and leave one of these keys in the footer.
inline bool has_int96_in_utc(const parquet::FileMetaData &footer)
{
    const auto &keys = footer.key_value_metadata();
    return keys != nullptr && (keys->Contains("org.apache.spark.sql.parquet.row.metadata") ||
                               keys->Contains("writer.time.zone"));
}

inline array_data as_text(array_data data, const parquet::arrow::SchemaField &field,
                          const parquet::FileMetaData &footer)
{
    std::string extension;
    if (const auto *type = dynamic_cast<const arrow::ExtensionType *>(data->type.get())) {
        extension = type->extension_name();
        data = with_type(data, type->storage_type());
    }
    if (field.is_leaf()) {
        const parquet::ColumnDescriptor &leaf = *footer.schema()->Column(field.column_index);
        const auto *time = dynamic_cast<const arrow::TimestampType *>(data->type.get());
        if (time != nullptr && leaf.physical_type() == parquet::Type::INT96 &&
            has_int96_in_utc(footer)) {
            return with_type(data, arrow::timestamp(time->unit(), "UTC"));
        }
        const parquet::LogicalType &logical = *leaf.logical_type();
        return leaf_as_text(data, logical, logical.is_UUID() || extension == "arrow.uuid");
    }
    data = data->Copy();
    arrow::FieldVector fields = data->type->fields();
    for (size_t i = 0; i < fields.size(); i++) {
        data->child_data.at(i) = as_text(data->child_data.at(i), field.children.at(i), footer);
        fields[i] = fields[i]->WithType(data->child_data[i]->type);
    }
    data->type = with_fields(*data->type, fields);
    return data;
}

} // namespace srload_parquet
