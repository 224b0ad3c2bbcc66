#include "base/text/utf8.h"
#include "unit/unit.h"

START_TEST(every_code_point_but_a_surrogate_is_valid)
{
    for (uint32_t point = 0; point <= 0x10FFFF; point++) {
        char text[4];
        char *end = srl_utf8_write(text, point);
        size_t size = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
        bool is_surrogate = point >= 0xD800 && point <= 0xDFFF;
        require(end == text + size, "U+%X has the wrong size", point);
        require(srl_utf8_char_size(text, end) == (is_surrogate ? 0 : size), "U+%X", point);
    }
}
END_TEST

START_TEST(characters_have_their_standard_bytes)
{
    char text[16];
    char *end = srl_utf8_write(srl_utf8_write(srl_utf8_write(text, 0xE9), 0x20AC), 0x1F600);
    ck_assert_str_eq(ended(text, end), "é€😀");
}
END_TEST

static const char *const malformed[] = {"\x80",
                                        "\xBF",
                                        "\xC0\x80",
                                        "\xC1\xBF",
                                        "\xC3",
                                        "\xE0\x9F\xBF",
                                        "\xE2\x82",
                                        "\xE2\x28\xAC",
                                        "\xED\xA0\x80",
                                        "\xF0\x8F\xBF\xBF",
                                        "\xF0\x9F\x98",
                                        "\xF4\x90\x80\x80",
                                        "\xF5\x80\x80\x80",
                                        "\xFF"};

START_TEST(a_malformed_sequence_is_found_at_any_offset)
{
    for (size_t before = 0; before < 40; before++) {
        for (size_t after = 0; after < 40; after++) {
            srl_span text =
                srl_span_of(repeated(repeated("é", "a", before, malformed[_i]), "z", after, ""));
            char *copy = exact_copy(text);
            size_t valid_size = srl_utf8_valid_size((srl_span){copy, text.size});
            free(copy);
            require(valid_size == 2 + before, "%zu valid bytes, not %zu", valid_size, 2 + before);
        }
    }
}
END_TEST

START_TEST(repair_replaces_only_the_invalid_bytes)
{
    char text[] = "é\xFF€\xE2\x82 \xC3";
    srl_utf8_repair(text, sizeof text - 1);
    ck_assert_str_eq(text, "é?€?? ?");
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_code_point_but_a_surrogate_is_valid);
    tcase_add_test(tests, characters_have_their_standard_bytes);
    add_for_each(tests, a_malformed_sequence_is_found_at_any_offset, malformed);
    tcase_add_test(tests, repair_replaces_only_the_invalid_bytes);
}

Suite *test_suite(void)
{
    return suite_of("UTF-8", add_tests, NULL);
}
