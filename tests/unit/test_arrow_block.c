/* A row that is encoded column by column must be the row that the general way gives. */
#include <math.h>

#include "format/arrow_block.h"
#include "unit/table.h"

enum {
    ROWS_MAX = 150,
    COLUMN_COUNT = 3,
};

/* Every buffer has exactly its size, so that the sanitizer sees a read past its end. */
static void *buffers[64];
static size_t buffer_count;

static void *new_buffer(size_t size)
{
    require(buffer_count < COUNT(buffers), "the batch has too many buffers");
    return buffers[buffer_count++] = calloc(size + (size == 0), 1);
}

static void *copy_to_buffer(const void *data, size_t size)
{
    return memcpy(new_buffer(size), data, size);
}

static void free_buffers(void)
{
    while (buffer_count > 0) {
        free(buffers[--buffer_count]);
    }
}

static void forbid_schema_release(struct ArrowSchema *schema)
{
    ck_abort_msg("the schema %s was released", schema->name);
}

static void forbid_array_release(struct ArrowArray *array)
{
    ck_abort_msg("an array of %d was released", (int)array->length);
}

typedef struct part {
    struct ArrowSchema schema;
    struct ArrowArray array;
    const void *buffers[5];
} part;

/* About one value in this many is unusual. With 0, none is. */
static size_t oddness;

/* The usual reals of this batch are whole, and its usual times are midnights. */
static bool is_round;

static bool is_odd(void)
{
    return oddness != 0 && random_below(oddness) == 0;
}

static uint8_t *random_bitmap(size_t count, size_t zero_in)
{
    uint8_t *bits = new_buffer((count + 7) / 8);
    for (size_t i = 0; i < count; i++) {
        bits[i / 8] |= (uint8_t)((random_below(zero_in) != 0) << i % 8);
    }
    return bits;
}

static int64_t odd_integer(void)
{
    uint64_t magnitude = random_below(2) ? random_bits() >> random_below(64)
                                         : (UINT64_C(1) << random_below(64)) - random_below(2);
    return (int64_t)(random_below(2) ? magnitude : -magnitude);
}

static int64_t random_real(size_t width)
{
    static const double reals[] = {0.0,     -0.0, NAN,    INFINITY, 1e-40, 1e300,
                                   999.995, 1e17, 0x1p53, 0x1p31,   -1};
    double usual = (double)random_below(3000) / (is_round ? 1 : 4);
    double real = is_odd() ? reals[random_below(COUNT(reals))] : usual;
    float narrow = (float)real;
    int64_t bits = 0;
    memcpy(&bits, width == sizeof real ? (void *)&real : &narrow, width);
    return bits;
}

/* An ordinary time lies within a day of a change of the clocks in Europe. */
static int64_t random_number(const char *format, size_t width)
{
    int64_t seconds = 1711846800 - 86400 + (int64_t)random_below(2 * 86400);
    int64_t micros = seconds * 1000000 + (int64_t)(random_below(2) * random_below(1000000));
    if (is_round) {
        seconds -= seconds % 86400;
        micros = seconds * 1000000;
    }
    if (is_odd()) {
        return odd_integer();
    }
    if (format[0] == 'f' || format[0] == 'g') {
        return random_real(width);
    }
    if (format[0] != 't') {
        return (int64_t)random_below(format[0] == 'd' ? 20000 : 100);
    }
    if (format[1] == 'd') {
        return (int64_t)random_below(30000) * (format[2] == 'm' ? 86400000 : 1);
    }
    return format[2] == 's'   ? seconds
           : format[2] == 'm' ? micros / 1000
           : format[2] == 'u' ? micros
                              : micros * 1000;
}

static void fill_numbers(part *column, size_t width, size_t count)
{
    char *data = new_buffer(width * count);
    for (size_t i = 0; i < count; i++) {
        int64_t words[4] = {random_number(column->schema.format, width)};
        for (int j = 1; j < COUNT(words); j++) {
            words[j] = is_odd() ? odd_integer() : words[0] >> 63;
        }
        memcpy(data + i * width, words, width);
    }
    column->buffers[1] = data;
}

/* A half of a character at the end of one text may be completed by the start of the next. */
static size_t write_random_text(char *out, const char *usual)
{
    static const char *const letters[] = {"a", "N", " ", "é", "中", "😀"};
    static const char *const odd[] = {"\xE4\xB8", "\xAD", "\xFF", "\"", "\\", "\\N", "\t",  "\n",
                                      "\x01",     "\x02", "|",    "",   "12", "-0",  "1.50"};
    char *end = out;
    if (is_odd()) {
        end = stpcpy(end, odd[random_below(COUNT(odd))]);
        if (random_below(2)) {
            return (size_t)(end - out);
        }
    }
    if (usual != NULL) {
        return (size_t)(stpcpy(end, usual) - out);
    }
    size_t letter_count = random_below(2) ? 3 : COUNT(letters);
    for (size_t left = random_below(random_below(8) ? 36 : 200); left > 0; left--) {
        end = stpcpy(end, letters[random_below(letter_count)]);
    }
    return (size_t)(stpcpy(end, is_odd() ? odd[random_below(COUNT(odd))] : "") - out);
}

static char text_bytes[(ROWS_MAX + 32) * 1024];

static void fill_offsets(part *column, size_t width, size_t count, const char *usual)
{
    char *offsets = new_buffer(width * (count + 1));
    int64_t end = 0;
    for (size_t i = 1; i <= count; i++) {
        end += (int64_t)write_random_text(text_bytes + end, usual);
        int64_t offset = i < count && is_odd() && random_below(8) == 0 ? odd_integer() : end;
        memcpy(offsets + i * width, &offset, width);
    }
    column->buffers[1] = offsets;
    column->buffers[2] = copy_to_buffer(text_bytes, (size_t)end);
    column->array.n_buffers = 3;
}

/* The first half of the long texts lie in one buffer, and all of them in a second. */
static void fill_views(part *column, size_t count, const char *usual)
{
    int32_t(*views)[4] = new_buffer(count * sizeof *views);
    int64_t *sizes = new_buffer(2 * sizeof *sizes);
    for (size_t i = 0; i < count; i++) {
        size_t size = write_random_text(text_bytes + sizes[1], usual);
        views[i][0] = (int32_t)size;
        memcpy(&views[i][1], text_bytes + sizes[1], SRL_MIN(size, 12));
        if (size > 12) {
            views[i][2] = i >= count / 2;
            views[i][3] = (int32_t)sizes[1];
            sizes[views[i][2]] = sizes[1] += (int64_t)size;
        }
        if (is_odd() && random_below(8) == 0) {
            views[i][random_below(4)] = (int32_t)odd_integer();
        }
    }
    column->buffers[1] = views;
    column->buffers[2] = copy_to_buffer(text_bytes, (size_t)sizes[0]);
    column->buffers[3] = copy_to_buffer(text_bytes, (size_t)sizes[1]);
    column->buffers[4] = sizes;
    column->array.n_buffers = 5;
}

typedef struct arrow_type {
    const char *format;
    size_t width;
    const char *usual_text;
    const struct arrow_type *dictionary;
} arrow_type;

static part *new_part(const char *format, size_t length)
{
    part *made = new_buffer(sizeof *made);
    made->schema = (struct ArrowSchema){.format = format, .release = forbid_schema_release};
    made->array = (struct ArrowArray){.length = (int64_t)length,
                                      .offset = (int64_t)random_below(11),
                                      .null_count = -1,
                                      .n_buffers = 2,
                                      .buffers = made->buffers,
                                      .release = forbid_array_release};
    return made;
}

static size_t slot_count(const part *column)
{
    return (size_t)(column->array.offset + column->array.length);
}

static part *random_column(const arrow_type *type, size_t length)
{
    part *column = new_part(type->format, length);
    size_t count = slot_count(column);
    column->buffers[0] = random_below(2) ? random_bitmap(count, 8) : NULL;
    if (type->format[0] == 'v') {
        fill_views(column, count, type->usual_text);
    } else if (strchr("uUz", type->format[0]) != NULL) {
        fill_offsets(column, type->width, count, type->usual_text);
    } else if (type->width == 0) {
        column->buffers[1] = random_bitmap(count, 2);
    } else {
        fill_numbers(column, type->width, count);
    }
    if (type->dictionary != NULL) {
        part *values = random_column(type->dictionary, is_odd() ? random_below(2) : 100);
        column->schema.dictionary = &values->schema;
        column->array.dictionary = &values->array;
    }
    return column;
}

/* The table's columns are v, w and x. An odd batch may lack one, or have rows that are null. */
static part *random_batch(const arrow_type *type)
{
    static const char *const names[COLUMN_COUNT] = {"x", "v", "w"};
    part *batch = new_part("+s", 1 + random_below(ROWS_MAX));
    size_t count = COLUMN_COUNT - (oddness != 0 && random_below(4) == 0);
    batch->buffers[0] = is_odd() ? random_bitmap(slot_count(batch), 20) : NULL;
    batch->schema.n_children = batch->array.n_children = (int64_t)count;
    batch->schema.children = new_buffer(count * sizeof(void *));
    batch->array.children = new_buffer(count * sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        part *column = random_column(type, slot_count(batch));
        column->schema.name = names[i];
        batch->schema.children[i] = &column->schema;
        batch->array.children[i] = &column->array;
    }
    return batch;
}

static bool encode_the_general_way(srl_arrow_rows *reader, size_t row)
{
    return srl_arrow_rows_read(reader, (int64_t)row, &(size_t){1}, NULL) == SRLOAD_OK &&
           srl_encode_row(&table.encoder, reader->values, false, NULL) == SRLOAD_OK;
}

/* The room is so tight that the sanitizer sees a byte too many. */
static void require_same_row(const srl_row_block *block, size_t row)
{
    srl_buf_put_span(&table.encoder.row, table.format.row_end);
    srl_span general = encoded();
    size_t room = block->room_bytes + random_below(general.size);
    char *joined = malloc(room);
    uint32_t size;
    if (srl_row_block_join(block, row, 1, joined, room, &size) == 0) {
        room = block->room_bytes + general.size;
        joined = realloc(joined, room);
        require(srl_row_block_join(block, row, 1, joined, room, &size) == 1, "it needs more room");
    }
    require(srl_span_equals((srl_span){joined, size}, general),
            "%.*s, where the general way gives %.*s", (int)size, joined, (int)general.size,
            general.data);
    require(block->traits[row] == table.encoder.traits, "the traits differ");
    free(joined);
}

/* Returns how many rows the general way takes, though the block has left them out. */
static size_t compare_batch(const arrow_type *type, size_t *taken_count)
{
    is_round = random_below(3) == 0;
    const part *batch = random_batch(type);
    size_t length = (size_t)batch->array.length;
    srl_arrow_rows reader = {.layout = &table.layout, .row_max_bytes = table.format.row_max_bytes};
    srl_row_block block;
    require(srl_arrow_rows_init(&reader, &batch->schema, &batch->array, ERR) == SRLOAD_OK &&
                srl_row_block_init(&block, &table.format, length, ERR) == SRLOAD_OK,
            "%s", srload_error_message(last_error));
    size_t missed_count = 0;
    for (size_t first = 0; first < length;) {
        size_t count = SRL_MIN(block.capacity, length - first);
        srl_arrow_fill_block(&block, &table.encoder, &reader, (int64_t)first, count);
        bool is_good = true;
        for (size_t row = 0; is_good && row < count; row++) {
            is_good = encode_the_general_way(&reader, first++);
            if ((block.left_out & srl_row_set_of(row)) != 0) {
                missed_count += is_good;
                continue;
            }
            require(is_good, "the block has a refused row of %s for %s", type->format,
                    table.layout.fields[0].type_sql);
            require_same_row(&block, row);
            ++*taken_count;
        }
    }
    srl_row_block_free(&block);
    srl_arrow_rows_free(&reader);
    free_buffers();
    return missed_count;
}

static const arrow_type arrow_types[] = {
    {"n", .width = 0},
    {"b", .width = 0},
    {"c", .width = 1},
    {"s", .width = 2},
    {"i", .width = 4},
    {"l", .width = 8},
    {"C", .width = 1},
    {"S", .width = 2},
    {"I", .width = 4},
    {"L", .width = 8},
    {"e", .width = 2},
    {"f", .width = 4},
    {"g", .width = 8},
    {"d:9,2,32", .width = 4},
    {"d:18,0,64", .width = 8},
    {"d:15,2", .width = 16},
    {"d:38,19", .width = 16},
    {"d:38,36", .width = 16},
    {"d:9,-2", .width = 16},
    {"d:50,3,256", .width = 32},
    {"tdD", .width = 4},
    {"tdm", .width = 8},
    {"tss:", .width = 8},
    {"tsm:UTC", .width = 8},
    {"tsu:", .width = 8},
    {"tsu:Asia/Tokyo", .width = 8},
    {"tsn:", .width = 8},
    {"tsn:UTC", .width = 8},
    {"u", .width = 4},
    {"U", .width = 8},
    {"z", .width = 4},
    {"vu", .width = 0},
    {"vz", .width = 0},
    {"u", .width = 4, "17"},
    {"vu", .width = 0, "-1.250"},
    {"U", .width = 8, "2024-02-29"},
    {"vu", .width = 0, "2024-03-31 02:30:00"},
    {"c", .width = 1, NULL, &(arrow_type){"u", .width = 4}},
    {"I", .width = 4, NULL, &(arrow_type){"vu", .width = 0}},
    {"L", .width = 8, NULL, &(arrow_type){"U", .width = 8, "17"}},
    {"s", .width = 2, NULL, &(arrow_type){"l", .width = 8}},
    {"i", .width = 4, NULL, &(arrow_type){"c", .width = 1, NULL, &(arrow_type){"u", .width = 4}}},
};

static const char *const column_types[] = {"BOOLEAN",
                                           "TINYINT NOT NULL",
                                           "INT DEFAULT \"7\"",
                                           "BIGINT",
                                           "LARGEINT",
                                           "FLOAT",
                                           "DOUBLE",
                                           "DECIMAL(5,2)",
                                           "DECIMAL(18,0)",
                                           "DECIMAL(38,19)",
                                           "DECIMAL(38,36)",
                                           "DATE",
                                           "DATETIME DEFAULT CURRENT_TIMESTAMP",
                                           "VARCHAR(30)",
                                           "STRING",
                                           "VARBINARY",
                                           "JSON"};

/* The last of these is standard JSON, which leaves an absent field out. */
static const char *const formats[] = {
    "format=json", "format=csv;timezone=Europe/Amsterdam",
    "format=csv;column_separator=\\x01;row_delimiter=\\x02;rounding=true;timezone=UTC",
    "format=csv;column_separator=||;row_delimiter=~~;enable_upsert_delete=true;primary_key=x",
    "timezone=Europe/Amsterdam"};

static void open_columns(const char *type, int format)
{
    char definition[256];
    snprintf(definition, sizeof definition, "%s, w %s, x %s", type, type, type);
    table.row_format = format == COUNT(formats) - 1 ? &srl_standard_json_format : NULL;
    open_column(definition, formats[format]);
}

START_TEST(every_arrow_type_fares_alike_in_every_column)
{
    static const size_t oddnesses[] = {0, 4, 60};
    size_t taken_count = 0;
    for (int i = 0; i < COUNT(column_types); i++) {
        open_columns(column_types[i], _i);
        for (int j = 0; j < COUNT(arrow_types) * COUNT(oddnesses); j++) {
            oddness = oddnesses[j % COUNT(oddnesses)];
            size_t missed_count = compare_batch(&arrow_types[j / COUNT(oddnesses)], &taken_count);
            require(missed_count == 0 || table.format.ops == &srl_standard_json_format,
                    "%zu good rows were left out", missed_count);
        }
        close_table();
    }
    ck_assert_uint_gt(taken_count, 20000);
}
END_TEST

START_TEST(texts_of_any_size_with_rare_flaws_fare_alike)
{
    const arrow_type types[] = {{"u", .width = 4},
                                {"U", .width = 8},
                                {"vu", .width = 0},
                                {"C", .width = 1, NULL, &(arrow_type){"vu", .width = 0}}};
    size_t taken_count = 0;
    open_columns("STRING", _i);
    for (size_t i = 0; i < 400; i++) {
        oddness = (size_t)2 << random_below(9);
        compare_batch(&types[i % COUNT(types)], &taken_count);
    }
    ck_assert_uint_gt(taken_count, 10000);
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, every_arrow_type_fares_alike_in_every_column, formats);
    add_for_each(tests, texts_of_any_size_with_rare_flaws_fare_alike, formats);
}

Suite *test_suite(void)
{
    return suite_of("arrow_block", add_tests, close_table);
}
