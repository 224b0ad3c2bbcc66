// Implements module.h. Its parts are headers, so that Arrow's own are compiled only once.
#include <arrow/c/abi.h>

#include "module.h"

#include <future>

#include <arrow/array/util.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>

#include "row_json.hpp"

namespace srload_parquet
{

// Without a buffer, Arrow would read each column of a row group whole.
constexpr int64_t column_buffer_bytes = 64 << 10;

std::unique_ptr<parquet::ParquetFileReader>
open_pages(const std::shared_ptr<arrow::io::RandomAccessFile> &bytes,
           std::shared_ptr<parquet::FileMetaData> footer)
{
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_buffer_size(column_buffer_bytes);
    properties.set_page_checksum_verification(true);
    return parquet::ParquetFileReader::Open(bytes, properties, std::move(footer));
}

std::unique_ptr<parquet::arrow::FileReader>
open_arrays(std::unique_ptr<parquet::ParquetFileReader> pages, arrow::TimeUnit::type int96)
{
    parquet::ArrowReaderProperties properties;
    properties.set_pre_buffer(false);
    properties.set_coerce_int96_timestamp_unit(int96);
    return check(parquet::arrow::FileReader::Make(arrow::default_memory_pool(), std::move(pages),
                                                  properties));
}

// Arrow's own words for these two would leave the user guessing.
void check_ending(arrow::io::RandomAccessFile &bytes)
{
    int64_t size = check(bytes.GetSize());
    std::string magic = size >= 8 ? check(bytes.ReadAt(size - 4, 4))->ToString() : "";
    if (magic != "PAR1") {
        throw std::runtime_error(magic == "PARE" ? "it is encrypted; write it without encryption"
                                                 : "it is cut short, or is still being written");
    }
}

// A VARIANT is a struct of two binary fields, which would load as bytes that nobody can read.
bool has_variant(const parquet::schema::Node &node)
{
    const auto *group = dynamic_cast<const parquet::schema::GroupNode *>(&node);
    for (int i = 0; group != nullptr && i < group->field_count(); i++) {
        if (has_variant(*group->field(i))) {
            return true;
        }
    }
    return node.logical_type()->is_variant();
}

bool is_read(const parquet_column &column)
{
    return column.field != PARQUET_CONSTANT && column.field != PARQUET_DROPPED;
}

struct column {
    std::string name, type;
    const parquet::arrow::SchemaField *field; // It is null for a constant.
    std::shared_ptr<arrow::Scalar> constant;
    bool is_dropped;
};

// Gives the columns that were asked for, under their names. A thread decodes the next batch while
// the caller uses the latest.
class stream : public arrow::RecordBatchReader
{
  public:
    stream(std::unique_ptr<parquet::arrow::FileReader> file, const std::vector<int> &leaves,
           const std::vector<parquet_column> &wanted, int64_t first_row)
        : manifest_(file->manifest()), footer_(file->parquet_reader()->metadata()),
          batches_(std::move(file), leaves, first_row)
    {
        arrow::ArrayDataVector empty;
        for (const parquet_column &given : wanted) {
            column &added = columns_.emplace_back(
                column{given.name, given.type, nullptr, nullptr, given.field == PARQUET_DROPPED});
            if (is_read(given)) {
                added.field = &manifest_.schema_fields[given.field];
                empty.push_back(
                    check(arrow::MakeArrayOfNull(added.field->field->type(), 0))->data());
            } else if (given.is_integer) {
                added.constant = std::make_shared<arrow::Int64Scalar>(std::stoll(given.constant));
            } else if (given.constant != nullptr) {
                added.constant = std::make_shared<arrow::StringScalar>(given.constant);
            } else {
                added.constant = std::make_shared<arrow::NullScalar>();
            }
        }
        arrow::FieldVector fields;
        for (const array_data &array : convert(empty, 0)) {
            fields.push_back(arrow::field(columns_[fields.size()].name, array->type));
        }
        schema_ = arrow::schema(fields);
    }

    std::shared_ptr<arrow::Schema> schema() const override
    {
        return schema_;
    }

    arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch> *out) override
    try {
        *out = latest_ = next_.valid() ? next_.get() : read();
        if (latest_ != nullptr) {
            next_ = std::async(std::launch::async | std::launch::deferred, &stream::read, this);
        }
        return arrow::Status::OK();
    } catch (const std::exception &error) {
        return arrow::Status::IOError(error.what());
    }

    std::string row_as_json(int64_t index) const
    {
        std::string out = "{";
        for (int i = 0; i < latest_->num_columns(); i++) {
            if (!columns_[i].is_dropped) {
                put_member(columns_[i].name, *check(latest_->column(i)->GetScalar(index)),
                           columns_[i].type, out);
            }
        }
        out += '}';
        return out;
    }

  private:
    std::shared_ptr<arrow::RecordBatch> read()
    {
        auto batch = batches_.next();
        return batch == nullptr
                   ? nullptr
                   : arrow::RecordBatch::Make(schema_, batch->num_rows(),
                                              convert(batch->column_data(), batch->num_rows()));
    }

    arrow::ArrayDataVector convert(const arrow::ArrayDataVector &fields, int64_t row_count) const
    {
        arrow::ArrayDataVector arrays;
        size_t next = 0;
        for (const column &each : columns_) {
            if (each.field == nullptr) {
                arrays.push_back(
                    check(arrow::MakeArrayFromScalar(*each.constant, row_count))->data());
                continue;
            }
            const array_data &array = fields.at(next++);
            // A binary column takes a UUID's 16 bytes as they are.
            bool keeps_bytes = each.type.starts_with("VARBINARY") &&
                               array->type->storage_id() == arrow::Type::FIXED_SIZE_BINARY;
            arrays.push_back(
                keeps_bytes ? with_type(array, arrow::fixed_size_binary(array->type->byte_width()))
                            : as_text(array, *each.field, *footer_));
        }
        return arrays;
    }

    const parquet::arrow::SchemaManifest &manifest_;
    std::shared_ptr<parquet::FileMetaData> footer_;
    batches batches_;
    std::vector<column> columns_;
    std::shared_ptr<arrow::Schema> schema_;
    std::shared_ptr<arrow::RecordBatch> latest_;
    // It is the last member, so that its thread has ended before the others are destroyed.
    std::future<std::shared_ptr<arrow::RecordBatch>> next_;
};

} // namespace srload_parquet

struct parquet_file {
    std::shared_ptr<arrow::io::RandomAccessFile> bytes;
    std::unique_ptr<parquet::arrow::FileReader> reader;
    std::shared_ptr<parquet::FileMetaData> footer;
    uint64_t row_count = 0;
    std::weak_ptr<srload_parquet::stream> rows;
    std::string row_text;
};

namespace srload_parquet
{
namespace
{

std::string error_text;

// No exception may reach the command, which is C.
template <class Call> auto or_nothing(Call call) -> decltype(call())
try {
    return call();
} catch (const std::exception &error) {
    error_text = error.what();
    return {};
}

parquet_file *open(int descriptor)
{
    return or_nothing([&] {
        auto file = std::make_unique<parquet_file>();
        file->bytes = check(arrow::io::ReadableFile::Open(descriptor));
        check_ending(*file->bytes);
        file->reader = open_arrays(open_pages(file->bytes, nullptr), arrow::TimeUnit::MICRO);
        file->footer = file->reader->parquet_reader()->metadata();
        // Some writers leave the file's own count at 0.
        for (int group = 0; group < file->footer->num_row_groups(); group++) {
            int64_t count = file->footer->RowGroup(group)->num_rows();
            if (count < 0 || (file->row_count += count) > INT64_MAX) {
                throw std::runtime_error("its footer has an impossible count of rows");
            }
        }
        return file.release();
    });
}

void close(parquet_file *file)
{
    delete file;
}

uint64_t row_count(const parquet_file *file)
{
    return file->row_count;
}

size_t field_count(const parquet_file *file)
{
    return file->reader->manifest().schema_fields.size();
}

const char *field_name(const parquet_file *file, size_t field)
{
    return file->reader->manifest().schema_fields[field].field->name().c_str();
}

std::vector<int> leaves_of(const parquet_file &file, const std::vector<parquet_column> &columns)
{
    std::vector<int> leaves;
    for (const parquet_column &each : columns) {
        if (!is_read(each)) {
            continue;
        }
        if (has_variant(
                *file.footer->schema()->group_node()->field(static_cast<int>(each.field)))) {
            throw std::runtime_error(std::string("\"") + field_name(&file, each.field) +
                                     "\" is a VARIANT, which Arrow does not decode; write it as "
                                     "JSON");
        }
        add_leaves(file.reader->manifest().schema_fields[each.field], leaves);
    }
    return leaves;
}

bool read(parquet_file *file, const parquet_column *columns, size_t count, uint64_t first_row,
          ArrowArrayStream *out)
{
    return or_nothing([&] {
        std::vector<parquet_column> wanted(columns, columns + count);
        std::vector<int> leaves = leaves_of(*file, wanted);
        auto pages = open_pages(file->bytes, file->footer);
        arrow::TimeUnit::type unit = int96_unit(*pages, leaves);
        auto rows = std::make_shared<stream>(open_arrays(std::move(pages), unit), leaves, wanted,
                                             std::min(first_row, file->row_count));
        file->rows = rows;
        check(arrow::ExportRecordBatchReader(rows, out));
        return true;
    });
}

const char *row_as_json(parquet_file *file, int64_t index)
{
    return or_nothing(
        [&] { return (file->row_text = file->rows.lock()->row_as_json(index)).c_str(); });
}

const char *last_error()
{
    return error_text.c_str();
}

} // namespace

extern "C" __attribute__((visibility("default"))) const parquet_calls PARQUET_CALLS = {
    open, close, row_count, field_count, field_name, read, row_as_json, last_error};

} // namespace srload_parquet
