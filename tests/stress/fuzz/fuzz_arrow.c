/*
 * Arrow's formats and readers. A line of formats, a type and then its children, is followed by the
 * bytes of all buffers. Those are as large as the interface promises, and hold anything.
 */
#include <math.h>
#include <stdlib.h>

#include "input/arrow_rows.h"
#include "stress/fuzz/table.h"

enum {
    NODES_MAX = 8,
    LENGTH = 4,
    BUFFER_BYTES = 256, /* For the widest decimals, and so for texts. */
};

typedef struct node {
    struct ArrowSchema schema, *schemas[2];
    struct ArrowArray array, *arrays[2];
    const void *buffers[4];
} node;

static node nodes[NODES_MAX];
static size_t node_count;

static void keep_schema(struct ArrowSchema *schema)
{
    require(schema == NULL);
}

static void keep_array(struct ArrowArray *array)
{
    require(array == NULL);
}

static void *take_buffer(srl_span *bytes)
{
    srl_span line = take_until(bytes, '\n');
    return memcpy(calloc(1, BUFFER_BYTES), line.data, SRL_MIN(line.size, BUFFER_BYTES));
}

/* What a reader has to trust: the size of the texts, and of a fixed binary. */
static void keep_promises(node *self, char *offsets)
{
    const char *format = self->schema.format;
    size_t width = format[0] == 'u' || format[0] == 'z' ? 4 : 8;
    static const int64_t size = BUFFER_BYTES;
    self->buffers[3] = &size;
    if (format[0] != '\0' && strchr("uzUZ", format[0]) != NULL) {
        memcpy(offsets + (self->array.offset + LENGTH) * width, &size, width);
    } else if (strncmp(format, "w:", 2) == 0 && strtoll(format + 2, NULL, 10) > 32) {
        self->schema.format = "w:32";
    }
}

/* A format that starts with # has a dictionary. */
static node *take_node(srl_span *formats, srl_span *bytes, const char *name)
{
    node *self = &nodes[node_count];
    const char *format = text_of(take_until(formats, ' '));
    bool has_room = ++node_count < NODES_MAX;
    int count = !has_room || format[0] != '+' ? 0 : format[1] == 's' && node_count > 1 ? 2 : 1;
    *self = (node){.schema = {format + (format[0] == '#'), name, NULL, 0, count, self->schemas,
                              .release = keep_schema},
                   .array = {LENGTH, -1, count == 0, 4, count, self->buffers, self->arrays,
                             .release = keep_array}};
    void *buffers[] = {take_buffer(bytes), take_buffer(bytes), take_buffer(bytes)};
    memcpy(self->buffers, buffers, sizeof buffers);
    keep_promises(self, buffers[1]);
    *(char *)buffers[0] ^= (char)0xFF;
    if (format[0] == '#' && has_room) {
        node *values = take_node(formats, bytes, "");
        self->schema.dictionary = &values->schema;
        self->array.dictionary = &values->array;
    }
    for (int i = 0; i < count && node_count < NODES_MAX; i++) {
        node *child = take_node(formats, bytes, i == 0 ? "v" : "w");
        self->schemas[i] = &child->schema;
        self->arrays[i] = &child->array;
    }
    return self;
}

static fuzz_table *the_table(void)
{
    static fuzz_table table;
    srl_span options = srl_span_of("schema=v STRING\ntimezone=+05:30\nrounding=true");
    if (table.layout.count == 0) {
        require(table_take_options(&table, &options) && table_read_options(&table) &&
                table_build(&table));
    }
    return &table;
}

/* What the readers spell out is well formed, so only a producer's own bytes can be at fault. */
static void require_encodable(fuzz_table *table, const srload_value *value)
{
    if (is_accepted(srl_encode_row(&table->encoder, value, false, ERR), SRLOAD_ERR_ROW)) {
        require_round_trip(table);
    } else if (value->kind == SRLOAD_KIND_DOUBLE && !isfinite(value->as.f64)) {
        require(strcmp(srload_error_cause(last_error), "not_representable") == 0);
    } else {
        require(strcmp(srload_error_cause(last_error), "out_of_range") == 0 ||
                strstr(srload_error_message(last_error), "UTF-8") != NULL);
    }
}

void fuzz(srl_span input)
{
    fuzz_table *table = the_table();
    srl_span formats = take_until(&input, '\n');
    const node *batch = take_node(&formats, &input, "");
    srl_arrow_rows rows = {.layout = &table->layout, .row_max_bytes = 1 << 15};
    srload_status status = srl_arrow_rows_init(&rows, &batch->schema, &batch->array, ERR);
    if (is_accepted(status, status == SRLOAD_ERR_USAGE ? status : SRLOAD_ERR_ROW)) {
        for (size_t first = 0, count; first < LENGTH; first += SRL_MAX(count, 1)) {
            count = LENGTH - first;
            status = srl_arrow_rows_read(&rows, (int64_t)first, &count, ERR);
            require(is_accepted(status, SRLOAD_ERR_ROW) == (count > 0) && first + count <= LENGTH);
            for (size_t i = 0; i < count; i++) {
                require_encodable(table, &rows.values[i]);
            }
        }
    }
    srl_arrow_rows_free(&rows);
    for (; node_count > 0; node_count--) {
        for (int i = 0; i < 3; i++) {
            free((void *)nodes[node_count - 1].buffers[i]);
        }
    }
}
