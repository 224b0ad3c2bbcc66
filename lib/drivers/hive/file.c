#include "drivers/hive/file.h"

#include "base/alloc.h"
#include "drivers/hive/row_format.h"
#include "net/http.h"

static bool has_failed(const srl_hive_file *file)
{
    return file->lines.failed || file->compressed.failed;
}

/* Returns the next block of plain bytes, which may end within a line. It is empty at the end. */
static srl_span next_block(srl_hive_file *file)
{
    srl_buf *lines = &file->lines;
    if (file->plain.size < SRL_HIVE_BLOCK_BYTES) {
        if (file->plain.size > 0) {
            memmove(lines->data, file->plain.data, file->plain.size);
        }
        lines->size = file->plain.size;
        if (file->next_row == 0) {
            srl_hive_put_skipped_lines(file->converter->format, false, lines);
        }
        while ((lines->size < SRL_HIVE_BLOCK_BYTES || file->next_row == 0) &&
               file->next_row < file->rows.count) {
            srl_span row;
            if (srl_converter_get(file->converter, &file->rows.items[file->next_row++], &row,
                                  NULL) == SRLOAD_OK) {
                srl_buf_put_span(lines, srl_hive_split_row(row).line);
            } else {
                lines->failed = true;
            }
            if (file->next_row == file->rows.count) {
                srl_hive_put_skipped_lines(file->converter->format, true, lines);
            }
        }
        file->plain = srl_buf_span(lines);
    }
    srl_span block = {file->plain.data, SRL_MIN(file->plain.size, SRL_HIVE_BLOCK_BYTES)};
    file->plain = (srl_span){block.data + block.size, file->plain.size - block.size};
    return block;
}

static srl_span next_piece(srl_hive_file *file)
{
    const srl_hive_codec *codec = file->codec;
    srl_span block = next_block(file);
    file->has_ended = block.size == 0;
    if (codec == NULL) {
        return block;
    }
    if (file->has_ended) {
        return codec->closing;
    }
    file->compressed.size = 0;
    if (file->size == 0 && codec->put_opening != NULL) {
        codec->put_opening(&file->compressed);
    }
    codec->put_block(&file->compressed, block);
    return srl_buf_span(&file->compressed);
}

static size_t read_file(srl_source *source, char *out, size_t max)
{
    srl_hive_file *file = (srl_hive_file *)source;
    if (file->piece.size == 0 && !file->has_ended) {
        file->piece = next_piece(file);
    }
    size_t size = has_failed(file) ? 0 : SRL_MIN(file->piece.size, max);
    memcpy(out, file->piece.data, size);
    file->piece = (srl_span){file->piece.data + size, file->piece.size - size};
    file->size += size;
    return size;
}

static void rewind_file(srl_source *source)
{
    srl_hive_file *file = (srl_hive_file *)source;
    srl_hive_file_free(file);
    srl_hive_file_init(file, file->codec, file->converter, file->rows);
}

void srl_hive_file_init(srl_hive_file *file, const srl_hive_codec *codec, srl_converter *converter,
                        srl_row_list rows)
{
    *file = (srl_hive_file){.source = {SRL_HTTP_SIZE_UNKNOWN, rewind_file, read_file},
                            .codec = codec,
                            .converter = converter,
                            .rows = rows};
}

bool srl_hive_file_is_whole(const srl_hive_file *file)
{
    return file->has_ended && file->piece.size == 0 && !has_failed(file);
}

void srl_hive_file_free(srl_hive_file *file)
{
    srl_buf_free(&file->lines);
    srl_buf_free(&file->compressed);
}
