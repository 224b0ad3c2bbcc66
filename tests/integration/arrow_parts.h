/* Arrow's structs by hand. tests/bindings/arrow checks their layout, against pyarrow. */
#ifndef TEST_ARROW_PARTS_H
#define TEST_ARROW_PARTS_H

#include "input/arrow_abi.h"
#include "support/suite.h"

/* It lasts until the test ends, and fails the test if the library releases it. */
typedef struct arrow_part {
    struct ArrowSchema schema;
    struct ArrowArray array;
    const void *buffers[4];
    struct ArrowSchema *schemas[2];
    struct ArrowArray *arrays[2];
} arrow_part;

/* A copy of exactly its size, so that ASan sees a read past its end. */
const void *arrow_buffer(const void *data, size_t size);
#define BUFFER(type, ...)                                                                          \
    arrow_buffer((const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}))
#define TEXT(text) arrow_buffer((text), sizeof(text) - 1)

/* An array named v. Its buffers begin with the validity bitmap, which may be NULL. */
#define PART(format, length, ...)                                                                  \
    arrow_part_new((format), (length), (const void *[]){__VA_ARGS__},                              \
                   COUNT(((const void *[]){__VA_ARGS__})))
arrow_part *arrow_part_new(const char *format, int64_t length, const void **buffers, int count);

/* Each returns its first argument. */
arrow_part *with_child(arrow_part *parent, const char *name, arrow_part *child);
arrow_part *with_dictionary(arrow_part *indices, arrow_part *values);

/* A batch of this column, and of k, which counts up from `first_key`. */
arrow_part *batch_of(const char *name, arrow_part *column, int first_key);

/* Gives its batches, and then the errno `ending`. It counts what it lends and gets back. */
typedef struct arrow_source {
    struct ArrowArrayStream stream;
    arrow_part *batches[2];
    int schema_errno, ending;
    const char *reason;
    int given, lent, released;
} arrow_source;

arrow_source stream_of(arrow_part *first, arrow_part *second);

#endif
