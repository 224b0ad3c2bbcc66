#include "arrow_parts.h"

#include <stdlib.h>

static void *keep(size_t size)
{
    static void **kept;
    static size_t count;
    kept = realloc(kept, ++count * sizeof *kept);
    ck_assert_ptr_nonnull(kept);
    return kept[count - 1] = calloc(1, size);
}

const void *arrow_buffer(const void *data, size_t size)
{
    return memcpy(keep(size), data, size);
}

static void forbid_schema_release(struct ArrowSchema *schema)
{
    ck_abort_msg("the library released the caller's schema %s", schema->name);
}

static void forbid_array_release(struct ArrowArray *array)
{
    ck_abort_msg("the library released the caller's array of %d", (int)array->length);
}

static void forbid_stream_release(struct ArrowArrayStream *stream)
{
    ck_abort_msg("the library released the caller's stream %p", (void *)stream);
}

arrow_part *arrow_part_new(const char *format, int64_t length, const void **buffers, int count)
{
    arrow_part *part = keep(sizeof *part);
    memcpy(part->buffers, buffers, count * sizeof *buffers);
    part->schema = (struct ArrowSchema){
        .format = format, .name = "v", .children = part->schemas, .release = forbid_schema_release};
    part->array = (struct ArrowArray){.length = length,
                                      .null_count = -1,
                                      .n_buffers = count,
                                      .buffers = part->buffers,
                                      .children = part->arrays,
                                      .release = forbid_array_release};
    return part;
}

arrow_part *with_child(arrow_part *parent, const char *name, arrow_part *child)
{
    child->schema.name = name;
    parent->schemas[parent->schema.n_children++] = &child->schema;
    parent->arrays[parent->array.n_children++] = &child->array;
    return parent;
}

arrow_part *with_dictionary(arrow_part *indices, arrow_part *values)
{
    indices->schema.dictionary = &values->schema;
    indices->array.dictionary = &values->array;
    return indices;
}

arrow_part *batch_of(const char *name, arrow_part *column, int first_key)
{
    int64_t length = column->array.length;
    int32_t *keys = keep(length * sizeof *keys);
    for (int i = 0; i < length; i++) {
        keys[i] = first_key + i;
    }
    return with_child(with_child(PART("+s", length, NULL), "k", PART("i", length, NULL, keys)),
                      name, column);
}

static void release_schema(struct ArrowSchema *schema)
{
    ((arrow_source *)schema->private_data)->released++;
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    ((arrow_source *)array->private_data)->released++;
    array->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    arrow_source *source = (arrow_source *)stream;
    if (source->schema_errno == 0) {
        *out = source->batches[0]->schema;
        out->release = release_schema;
        out->private_data = source;
        source->lent++;
    }
    return source->schema_errno;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    arrow_source *source = (arrow_source *)stream;
    if (source->given == COUNT(source->batches)) {
        out->release = NULL;
        return source->ending;
    }
    *out = source->batches[source->given++]->array;
    out->release = release_array;
    out->private_data = source;
    source->lent++;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    return ((arrow_source *)stream)->reason;
}

arrow_source stream_of(arrow_part *first, arrow_part *second)
{
    return (arrow_source){.stream = {get_schema, get_next, get_last_error, forbid_stream_release},
                          .batches = {first, second}};
}
