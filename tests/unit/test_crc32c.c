#include "base/crc32c.h"
#include "unit/unit.h"

static uint32_t (*const ways[])(uint32_t, srl_span) = {srl_crc32c, srl_crc32c_by_table};

START_TEST(the_known_values_come_out)
{
    char zeros[32] = {0};
    char ones[32];
    memset(ones, 0xFF, sizeof ones);
    ck_assert_uint_eq(ways[_i](0, srl_span_of("")), 0);
    ck_assert_uint_eq(ways[_i](0, srl_span_of("123456789")), 0xE3069283);
    ck_assert_uint_eq(ways[_i](0, (srl_span){zeros, sizeof zeros}), 0x8A9136AA);
    ck_assert_uint_eq(ways[_i](0, (srl_span){ones, sizeof ones}), 0x62A8AB43);
}
END_TEST

START_TEST(words_have_the_checksum_of_their_bytes)
{
    for (int round = 0; round < 100; round++) {
        uint32_t words[] = {random_bits(), random_bits(), random_bits()};
        uint32_t start = random_bits();
        ck_assert_uint_eq(srl_crc32c_words(start, words[0], words[1], words[2]),
                          srl_crc32c_by_table(start, (srl_span){(char *)words, sizeof words}));
    }
}
END_TEST

START_TEST(a_checksum_continues_at_any_byte)
{
    char bytes[1200];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (char)random_bits();
    }
    for (size_t size = 0; size < sizeof bytes; size++) {
        size_t cut = random_below(size + 1);
        uint32_t start = srl_crc32c(0, (srl_span){bytes, cut});
        require(srl_crc32c(start, (srl_span){bytes + cut, size - cut}) ==
                    srl_crc32c_by_table(0, (srl_span){bytes, size}),
                "%zu bytes, cut at %zu", size, cut);
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, the_known_values_come_out, ways);
    tcase_add_test(tests, words_have_the_checksum_of_their_bytes);
    tcase_add_test(tests, a_checksum_continues_at_any_byte);
}

Suite *test_suite(void)
{
    return suite_of("crc32c", add_tests, NULL);
}
