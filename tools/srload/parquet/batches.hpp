// Reads some fields of a file in batches of a few MiB, however large its row groups are.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>
#include <parquet/size_statistics.h>

namespace srload_parquet
{

// The module reports every failure by an exception, as Arrow's Parquet code does.
inline void check(const arrow::Status &status)
{
    if (!status.ok()) {
        throw std::runtime_error(status.message());
    }
}

template <class T> T check(arrow::Result<T> result)
{
    check(result.status());
    return result.MoveValueUnsafe();
}

// Parquet stores a nested field as several columns, its leaves.
inline void add_leaves(const parquet::arrow::SchemaField &field, std::vector<int> &leaves)
{
    if (field.is_leaf()) {
        leaves.push_back(field.column_index);
    }
    for (const auto &child : field.children) {
        add_leaves(child, leaves);
    }
}

struct int96_survey {
    std::string with_nanoseconds, with_distant_year; // Each is the name of such a column.

    void add(parquet::Int96Reader &column)
    {
        constexpr int64_t days_max = 106750; // So many days of nanoseconds fit into 63 bits.
        constexpr uint64_t nanoseconds_per_day = 86400'000'000'000;
        constexpr int size = 4096;
        std::vector<int16_t> definitions(size), repetitions(size);
        std::vector<parquet::Int96> values(size);
        for (int64_t count = 0; column.ReadBatch(size, definitions.data(), repetitions.data(),
                                                 values.data(), &count) > 0;) {
            for (int64_t i = 0; i < count; i++) {
                auto time = parquet::DecodeInt96Timestamp(values[i]);
                // Spark overflows far beyond the year 9999, and such a row is refused anyway.
                if (time.nanoseconds < nanoseconds_per_day && time.nanoseconds % 1000 != 0 &&
                    with_nanoseconds.empty()) {
                    with_nanoseconds = column.descr()->path()->ToDotString();
                }
                if (time.days_since_epoch + days_max > 2 * days_max && with_distant_year.empty()) {
                    with_distant_year = column.descr()->path()->ToDotString();
                }
            }
        }
    }
};

// INT96 holds more than any one of Arrow's units. In silence, nanoseconds would wrap the year 9999
// around, and microseconds would drop digits. So the values are read once beforehand.
inline arrow::TimeUnit::type int96_unit(parquet::ParquetFileReader &file,
                                        const std::vector<int> &leaves)
{
    int96_survey survey;
    for (int leaf : leaves) {
        bool is_int96 =
            file.metadata()->schema()->Column(leaf)->physical_type() == parquet::Type::INT96;
        for (int group = 0; is_int96 && group < file.metadata()->num_row_groups(); group++) {
            survey.add(dynamic_cast<parquet::Int96Reader &>(*file.RowGroup(group)->Column(leaf)));
        }
    }
    if (!survey.with_nanoseconds.empty() && !survey.with_distant_year.empty()) {
        throw std::runtime_error("its INT96 times have nanoseconds, in \"" +
                                 survey.with_nanoseconds +
                                 "\", and a year outside 1678 to 2261, in \"" +
                                 survey.with_distant_year + "\"; no unit of Arrow holds both");
    }
    return survey.with_nanoseconds.empty() ? arrow::TimeUnit::MICRO : arrow::TimeUnit::NANO;
}

class batches
{
  public:
    batches(std::unique_ptr<parquet::arrow::FileReader> file, std::vector<int> leaves,
            int64_t first_row)
        : file_(std::move(file)), leaves_(std::move(leaves)), rows_to_skip_(first_row)
    {
    }

    // Returns null at the end.
    std::shared_ptr<arrow::RecordBatch> next()
    {
        while (rows_left_in_group_ > 0 || start_group()) {
            auto batch = read_from_group();
            int64_t skipped = std::min(rows_to_skip_, batch->num_rows());
            rows_to_skip_ -= skipped;
            if (skipped < batch->num_rows()) {
                return skipped > 0 ? batch->Slice(skipped) : batch;
            }
        }
        return nullptr;
    }

  private:
    static constexpr int64_t batch_bytes = 4 << 20, batch_rows_max = 1 << 16;

    bool start_group()
    {
        auto footer = file_->parquet_reader()->metadata();
        while (next_group_ < footer->num_row_groups()) {
            auto group = footer->RowGroup(next_group_++);
            int64_t count = group->num_rows();
            if (count > rows_to_skip_) {
                group_.reset();
                mean_row_bytes_ = size_of(*group) / count;
                set_batch_rows(0, batch_rows_);
                group_ = check(file_->GetRecordBatchReader({next_group_ - 1}, leaves_));
                rows_left_in_group_ = count;
                return true;
            }
            rows_to_skip_ -= count;
        }
        return false;
    }

    std::shared_ptr<arrow::RecordBatch> read_from_group()
    {
        auto batch = check(group_->Next());
        // Arrow takes a column that ends early for the end of the rows.
        if (batch == nullptr || batch->num_rows() == 0 || batch->num_rows() > rows_left_in_group_) {
            throw std::runtime_error("a row group does not have the rows that the footer counts");
        }
        check(batch->Validate());
        rows_left_in_group_ -= batch->num_rows();

        set_batch_rows(size_of(*batch) / batch->num_rows(), 8 * batch_rows_);
        return batch;
    }

    // The footer may have only encoded sizes, so each batch also tells how large rows are.
    void set_batch_rows(int64_t row_bytes, int64_t limit)
    {
        int64_t fitting = batch_bytes / std::max<int64_t>({row_bytes, mean_row_bytes_, 1});
        batch_rows_ = std::clamp<int64_t>(fitting, 1, std::min(limit, batch_rows_max));
        file_->set_batch_size(batch_rows_);
    }

    int64_t size_of(const parquet::RowGroupMetaData &group) const
    {
        uint64_t size = 0;
        for (int leaf : leaves_) {
            auto chunk = group.ColumnChunk(leaf);
            auto sizes = chunk->size_statistics();
            int64_t text_size =
                sizes != nullptr ? sizes->unencoded_byte_array_data_bytes.value_or(0) : 0;
            size += std::max(chunk->total_uncompressed_size(), text_size);
        }
        return static_cast<int64_t>(size);
    }

    // A dictionary does not count, since it is as large for few rows as for many.
    static int64_t size_of(const arrow::ArrayData &array)
    {
        int64_t size = 0;
        for (const auto &buffer : array.buffers) {
            size += buffer != nullptr ? buffer->size() : 0;
        }
        for (const auto &child : array.child_data) {
            size += size_of(*child);
        }
        return size;
    }

    static int64_t size_of(const arrow::RecordBatch &batch)
    {
        int64_t size = 0;
        for (const auto &column : batch.column_data()) {
            size += size_of(*column);
        }
        return size;
    }

    std::unique_ptr<parquet::arrow::FileReader> file_;
    std::vector<int> leaves_;
    std::unique_ptr<arrow::RecordBatchReader> group_;
    int next_group_ = 0;
    int64_t rows_to_skip_, rows_left_in_group_ = 0, mean_row_bytes_ = 0, batch_rows_ = 32;
};

} // namespace srload_parquet
