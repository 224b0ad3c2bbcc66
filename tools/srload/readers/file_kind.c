#include "readers/file_kind.h"

#define NOT_READ(kind, advice) "this is " kind ", which srload does not read; " advice
#define EXPORT "export its rows as CSV, JSON or Parquet"
#define UNPACK "unpack it first"
#define WORKBOOK "save each sheet as CSV"
#define NO_ROWS "move it away from the files of rows"

enum {
    ANY = '?',
    TAR_SIGNATURE_AT = 257,
    TAR_NAME_AND_MODE_BYTES = 108
};

/* A header may begin with any letters, so each signature has a byte that no header has there. */
static const struct {
    span start;
    file_kind kind;
    const char *message;
} signatures[] = {
#define START(text)                                                                                \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }
#define READ(text, kind)                                                                           \
    {                                                                                              \
        START(text), kind, NULL                                                                    \
    }
#define NAMED(text, kind, advice)                                                                  \
    {                                                                                              \
        START(text), KIND_NOT_READ, NOT_READ(kind, advice)                                         \
    }
    READ("\x1F\x8B", KIND_GZIP),
    READ("\x28\xB5\x2F\xFD", KIND_ZSTD),
    READ("\x50\x2A\x4D\x18", KIND_ZSTD), /* pzstd begins with a frame that is to be skipped. */
    READ("BZh?1AY&SY", KIND_BZIP2),
    READ("BZh?\x17\x72\x45\x38\x50\x90", KIND_BZIP2), /* This one is empty. */
    READ("\3757zXZ\0", KIND_XZ),
    READ("PK\3\4", KIND_ZIP),
    READ("PK\5\6", KIND_ZIP),
    NAMED("PK\7\10", "a part of a split zip file", UNPACK),
    NAMED("7z\xBC\xAF\x27\x1C", "a 7z archive", UNPACK),
    NAMED("Rar!\x1A\7", "a RAR archive", UNPACK),
    NAMED("\4\x22\x4D\x18", "an LZ4 file", UNPACK),
    NAMED("]\0\0", "an LZMA file", UNPACK),
    NAMED("\x89LZO\0", "an LZO file", UNPACK),
    NAMED("\xFF\6\0\0sNaPpY", "a Snappy file", UNPACK),
    NAMED("\x1F\x9D", "a .Z file of compress", UNPACK),
    NAMED("\xD0\xCF\x11\xE0", "an Office file such as an .xls workbook", WORKBOOK),
    NAMED("Obj\1", "an Avro file", EXPORT),
    NAMED("ARROW1\0\0", "an Arrow IPC (Feather) file", EXPORT),
    NAMED("\xFF\xFF\xFF\xFF??\0\0", "an Arrow IPC stream", EXPORT),
    NAMED("SEQ\6", "a Hadoop sequence file", EXPORT),
    NAMED("\x89HDF\r\n", "an HDF5 file", EXPORT),
    NAMED("\x93NUMPY", "a NumPy array", EXPORT),
    NAMED("SQLite format 3\0", "an SQLite database", EXPORT),
    NAMED("PGDMP\1", "an archive of pg_dump", EXPORT),
    NAMED("PGCOPY\n\xFF", "the binary output of PostgreSQL's COPY", EXPORT),
    NAMED("%PDF-?.", "a PDF document", NO_ROWS),
    NAMED("\x89PNG", "a PNG image", NO_ROWS),
    NAMED("\xFF\xD8\xFF", "a JPEG image", NO_ROWS),
    NAMED("GIF8?a", "a GIF image", NO_ROWS),
    NAMED("\177ELF", "a program", NO_ROWS),
};

static bool begins_with(input_bytes *bytes, span start)
{
    for (size_t i = 0; i < start.size; i++) {
        span head = input_bytes_peek(bytes, i + 1);
        if (head.size <= i || (start.data[i] != ANY && start.data[i] != head.data[i])) {
            return false;
        }
    }
    return true;
}

/* Text has no control characters but white space, escapes, and those that serve as separators. */
static bool is_binary_byte(char byte)
{
    return byte == '\0' || (byte > '\3' && byte < '\t') || (byte > '\r' && byte < '\x1A');
}

static bool has_binary_byte(span text)
{
    size_t i = 0;
    while (i < text.size && !is_binary_byte(text.data[i])) {
        i++;
    }
    return i < text.size;
}

static span first(span text, size_t size)
{
    return (span){text.data, text.size < size ? text.size : size};
}

/* These signatures are only letters, as a column's name may be, so binary data must follow. */
static bool begins_binary_with(input_bytes *bytes, const char *letters)
{
    return begins_with(bytes, span_of(letters)) &&
           has_binary_byte(first(input_bytes_peek(bytes, 32), 32));
}

static bool is_tar(input_bytes *bytes)
{
    span head = first(input_bytes_peek(bytes, 1), TAR_NAME_AND_MODE_BYTES);
    if (memchr(head.data, '\0', head.size) == NULL || memchr(head.data, '\n', head.size) != NULL) {
        return false;
    }
    size_t size = TAR_SIGNATURE_AT + strlen("ustar");
    head = input_bytes_peek(bytes, size);
    return head.size >= size && memcmp(head.data + TAR_SIGNATURE_AT, "ustar", strlen("ustar")) == 0;
}

static file_kind refuse(input_bytes *bytes, const char *message)
{
    input_bytes_fail(bytes, EXIT_BAD_INPUT, "%s", message);
    return KIND_NOT_READ;
}

file_kind file_kind_of(input_bytes *bytes)
{
    for (size_t i = 0; i < COUNT(signatures); i++) {
        if (begins_with(bytes, signatures[i].start)) {
            return signatures[i].kind == KIND_NOT_READ ? refuse(bytes, signatures[i].message)
                                                       : signatures[i].kind;
        }
    }
    if (begins_binary_with(bytes, "PAR1") || begins_binary_with(bytes, "PARE")) {
        return KIND_PARQUET;
    }
    if (begins_binary_with(bytes, "ORC")) {
        return refuse(bytes, NOT_READ("an ORC file", EXPORT));
    }
    return is_tar(bytes)
               ? refuse(bytes, NOT_READ("a tar archive", "unpack it, and load the folder"))
               : KIND_TEXT;
}

const char *describe_wide_text(span start)
{
#define NOT_UTF8 "the text is not UTF-8; try --encoding "
    if (span_equals(first(start, 4), (span){"\xFF\xFE\0\0", 4}) ||
        span_equals(first(start, 4), (span){"\0\0\xFE\xFF", 4})) {
        return NOT_UTF8 "UTF-32";
    }
    if (span_skip_prefix(&start, "\xFF\xFE") || span_skip_prefix(&start, "\xFE\xFF")) {
        return NOT_UTF8 "UTF-16";
    }
    if (start.size < 2 || (start.data[0] == '\0') == (start.data[1] == '\0')) {
        return NULL;
    }
    return start.data[0] == '\0' ? NOT_UTF8 "UTF-16BE" : NOT_UTF8 "UTF-16LE";
}

const char *describe_other_text(span start)
{
#define OR_CSV ", or pass --format csv if it is CSV"
    static const char html[] = NOT_READ("an HTML page", "see whether its download failed" OR_CSV),
                      xml[] = NOT_READ("an XML document", EXPORT OR_CSV),
                      sql[] = NOT_READ("an SQL dump", "restore it and " EXPORT OR_CSV);
    static const struct {
        const char *start, *message;
    } starts[] = {
        {"<!DOCTYPE html", html},    {"<html", html},        {"<?xml", xml},
        {"<!DOCTYPE", xml},          {"-- MySQL dump", sql}, {"-- MariaDB dump", sql},
        {"/*M!999999", sql},         {"-- phpMyAdmin", sql}, {"--\n-- PostgreSQL database", sql},
        {"PRAGMA foreign_", sql},    {"CREATE TABLE ", sql}, {"INSERT INTO ", sql},
        {"BEGIN TRANSACTION;", sql}, {"DROP TABLE ", sql},
    };
    const char *end = start.data + start.size;
    span text = span_between(skip_space(start.data, end), end);
    for (size_t i = 0; i < COUNT(starts); i++) {
        if (span_skip_prefix(&text, starts[i].start)) {
            return starts[i].message;
        }
    }
    if (text.size > 0 && (text.data[0] == '{' || text.data[0] == '[')) {
        return NULL; /* In JSON, a binary byte spoils only its own row. */
    }
    size_t line_size = 0;
    while (line_size < text.size && !is_line_end(text.data[line_size])) {
        line_size++;
    }
    return has_binary_byte(first(text, line_size))
               ? "this is binary data of a kind that srload does not read; it reads CSV, JSON and "
                 "Parquet"
               : NULL;
}

const char *describe_zipped_document(const char *member)
{
    if (strncmp(member, "xl/workbook.", strlen("xl/workbook.")) == 0) {
        return NOT_READ("an Excel workbook", WORKBOOK);
    }
    if (strcmp(member, "META-INF/manifest.xml") == 0) {
        return NOT_READ("an OpenDocument file such as an .ods workbook", WORKBOOK);
    }
    bool is_office =
        strcmp(member, "word/document.xml") == 0 || strcmp(member, "ppt/presentation.xml") == 0;
    return is_office ? NOT_READ("an Office document", NO_ROWS) : NULL;
}
