#include "buffer/spool/format.h"
#include "unit/unit.h"

enum {
    SALT = 0x1234,
    ROW_COUNT = 5,
    ROW_BYTES = 6,
    RECORD_BYTES = sizeof(srl_record_head) + ROW_BYTES,
};

static char records[ROW_COUNT * RECORD_BYTES];

static void write_record(int place, srl_record record, uint32_t salt)
{
    char row[ROW_BYTES];
    memset(row, 'a' + place, sizeof row);
    record.row = (srl_span){row, sizeof row - 1};
    srl_record_write(records + place * RECORD_BYTES, &record, (srl_span){row, 1}, salt);
}

static void write_records(void)
{
    memset(records, 0, sizeof records);
    for (int i = 0; i < ROW_COUNT; i++) {
        write_record(i, (srl_record){.index = i}, SALT);
    }
}

static void flip(void *bytes, size_t bit)
{
    ((unsigned char *)bytes)[bit / 8] ^= 1U << bit % 8;
}

/* Each row's letter, or ? for one that is lost and ! for one that is marked. */
static const char *read_records(size_t size, uint64_t count)
{
    static char letters[ROW_COUNT + 1];
    char *copy = exact_copy((srl_span){records, size});
    srl_record_reader reader = {.rest = {copy, size}, .salt = SALT, .count = count};
    memset(letters, 0, sizeof letters);
    for (srl_record record; srl_record_next(&reader, &record);) {
        require(record.index == strlen(letters) && record.index < ROW_COUNT, "out of order");
        letters[record.index] = (char)(record.is_lost        ? '?'
                                       : record.outcome != 0 ? '!'
                                                             : record.row.data[ROW_BYTES - 1]);
    }
    free(copy);
    return letters;
}

START_TEST(a_record_comes_back_with_its_traits_and_what_it_replaces)
{
    write_records();
    write_record(1, (srl_record){.index = 1, .traits = 5, .supersedes = 1}, SALT);
    srl_record_reader reader = {.rest = {records, sizeof records}, .salt = SALT};
    srl_record record;
    ck_assert(srl_record_next(&reader, &record) && srl_record_next(&reader, &record));
    assert_span(record.row, "bbbbbb");
    ck_assert_uint_eq(record.traits, 5);
    ck_assert_uint_eq(record.supersedes, 1);
}
END_TEST

START_TEST(any_flipped_bit_loses_just_its_record)
{
    for (size_t bit = 0; bit < 8 * sizeof records; bit++) {
        char expected[] = "abcde";
        expected[bit / 8 / RECORD_BYTES] = '?';
        write_records();
        flip(records, bit);
        require(strcmp(read_records(sizeof records, ROW_COUNT), expected) == 0, "bit %zu", bit);
    }
}
END_TEST

START_TEST(a_cut_loses_the_rest_only_where_the_count_is_known)
{
    write_records();
    for (size_t size = 0; size <= sizeof records; size++) {
        char expected[] = "abcde";
        size_t whole = size / RECORD_BYTES;
        memset(expected + whole, '?', ROW_COUNT - whole);
        ck_assert_str_eq(read_records(size, ROW_COUNT), expected);
        expected[whole] = '\0';
        ck_assert_str_eq(read_records(size, 0), expected);
    }
}
END_TEST

START_TEST(a_mark_needs_no_new_checksum)
{
    write_records();
    records[RECORD_BYTES + offsetof(srl_record_head, outcome)] = (char)SRL_SAVED_ROW_REJECTED;
    records[2 * RECORD_BYTES + offsetof(srl_record_head, outcome)] = (char)SRL_SAVED_ROW_FAILED;
    records[4 * RECORD_BYTES + offsetof(srl_record_head, outcome)] = (char)SRL_SAVED_ROW_IN_DOUBT;
    ck_assert_str_eq(read_records(sizeof records, ROW_COUNT), "a!!d!");
}
END_TEST

START_TEST(a_good_checksum_does_not_excuse_a_record_that_is_out_of_place)
{
    static const srl_record strays[] = {
        {.index = 2}, {.index = 1}, {.index = 4}, {.index = 2, .supersedes = 3}};
    write_records();
    write_record(2, strays[_i], _i == 0 ? SALT + 1 : SALT);
    ck_assert_str_eq(read_records(sizeof records, ROW_COUNT), "ab?de");
}
END_TEST

START_TEST(a_damaged_header_has_no_version)
{
    srl_spool_header header = srl_spool_header_for(1, SALT, srl_span_of("{}"));
    ck_assert_uint_eq(srl_spool_header_version(&header), 1);
    for (size_t bit = 0; bit < 8 * offsetof(srl_spool_header, salt); bit++) {
        flip(&header, bit);
        require(srl_spool_header_version(&header) == 0, "bit %zu", bit);
        flip(&header, bit);
    }
}
END_TEST

START_TEST(a_state_is_valid_only_with_every_bit_and_its_salt)
{
    srl_spool_state state = {
        .phase = SRL_SAVED_SENT, .row_count = 2, .record_bytes = 36, .end = 2, .label = "a_1"};
    srl_spool_state_set_checksum(&state, SALT);
    ck_assert(srl_spool_state_is_valid(&state, SALT));
    ck_assert(!srl_spool_state_is_valid(&state, SALT + 1));
    for (size_t bit = 0; bit < 8 * sizeof state; bit++) {
        flip(&state, bit);
        require(!srl_spool_state_is_valid(&state, SALT), "bit %zu", bit);
        flip(&state, bit);
    }
}
END_TEST

static const srl_spool_state impossible_states[] = {
    {.phase = 4},
    {.row_count = 2, .record_bytes = 35},
    {.row_count = UINT64_C(1) << 63},
    {.first = 1},
    {.end = 1},
    {.first_lost = 1},
    {.sent_unix_ms = -1},
    {.commit_until_unix_ms = INT64_MAX},
    {.label = "a\r\nb"},
    {.previous_label = "a&b"},
    {.cause = {[31] = 'x'}},
    {.reason = {[143] = 'x'}},
};

START_TEST(a_good_checksum_does_not_excuse_an_impossible_state)
{
    srl_spool_state state = impossible_states[_i];
    srl_spool_state_set_checksum(&state, SALT);
    ck_assert(!srl_spool_state_is_valid(&state, SALT));
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_record_comes_back_with_its_traits_and_what_it_replaces);
    tcase_add_test(tests, any_flipped_bit_loses_just_its_record);
    tcase_add_test(tests, a_cut_loses_the_rest_only_where_the_count_is_known);
    tcase_add_test(tests, a_mark_needs_no_new_checksum);
    tcase_add_loop_test(tests, a_good_checksum_does_not_excuse_a_record_that_is_out_of_place, 0, 4);
    tcase_add_test(tests, a_damaged_header_has_no_version);
    tcase_add_test(tests, a_state_is_valid_only_with_every_bit_and_its_salt);
    add_for_each(tests, a_good_checksum_does_not_excuse_an_impossible_state, impossible_states);
}

Suite *test_suite(void)
{
    return suite_of("spool format", add_tests, NULL);
}
