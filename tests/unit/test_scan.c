/* Each vector path must equal the portable one, and that the plain rule, at any size and place. */
#include "base/text/copy.h"
#include "base/text/scan_utf8.h"
#include "base/text/utf8.h"
#include "unit/unit.h"

enum {
    SIZE_MAX_TRIED = 140,
    ALIGNMENTS = 16
};

static const srl_stops stop_sets[] = {{'"', '\\', true, false},
                                      {'"', '\\', true, true},
                                      {'\0', '\x7F', false, false},
                                      {'|', '\xE4', false, false},
                                      {',', ',', false, true}};

/* It ends where its memory does, so that ASan sees a read past it. */
static char *place_text(size_t alignment, size_t size)
{
    return (char *)memset(malloc(alignment + size + (size == 0)), 'a', alignment + size) +
           alignment;
}

static size_t scan_by_rule(srl_span text, srl_stops stops)
{
    for (size_t at = 0; at < text.size; at++) {
        unsigned char byte = (unsigned char)text.data[at];
        if (text.data[at] == stops.one || text.data[at] == stops.other ||
            (stops.at_controls && byte < ' ') || (stops.at_non_ascii && byte > 0x7F)) {
            return at;
        }
    }
    return text.size;
}

static void compare_copies(srl_span text, srl_stops stops, size_t stop, char *copy)
{
    bool is_valid = srl_utf8_valid_size((srl_span){text.data, stop}) == stop;
    bool may_give_up = stop < text.size && (text.data[stop] & 0x80) != 0;
    for (int i = 0; i < 3; i++) {
        memset(copy, 0, text.size);
        char *out = i < 2 ? copy : NULL;
        size_t size = (i == 0 ? srl_copy_utf8_portably : srl_copy_utf8)(out, text, stops);
        require(size == SRL_NOT_UTF8 ? !is_valid || may_give_up
                                     : is_valid && size == stop &&
                                           (out == NULL || memcmp(out, text.data, size) == 0),
                "copy %d gives %zu for size %zu, with a stop at %zu", i, size, text.size, stop);
    }
}

static void compare_short_copies(srl_span text, srl_stops stops, char *copy)
{
    stops.at_controls = stops.at_non_ascii = true;
    srl_special_bytes special;
    memset(special.one, stops.one, sizeof special.one);
    memset(special.other, stops.other, sizeof special.other);
    bool is_plain = srl_copy_if_plain(memset(copy, 0, text.size), text, &special);
    require(is_plain == (scan_by_rule(text, stops) == text.size) &&
                (!is_plain || memcmp(copy, text.data, text.size) == 0),
            "size %zu", text.size);
}

static void compare_scans(srl_span text, srl_stops stops, char *copy)
{
    size_t expected = scan_by_rule(text, stops);
    require(srl_scan(text, stops) == expected && srl_scan_portably(text, stops) == expected,
            "size %zu, with the first stop at %zu", text.size, expected);
    compare_copies(text, stops, expected, copy);
    if (text.size <= SRL_SHORT_TEXT_MAX) {
        compare_short_copies(text, stops, copy);
    }
}

START_TEST(a_short_text_is_copied_and_its_digits_are_found)
{
    for (size_t i = 0; i < (size_t)500 * SRL_SHORT_TEXT_MAX; i++) {
        size_t size = i % SRL_SHORT_TEXT_MAX + 1;
        char *text = place_text(0, size);
        char *copy = place_text(0, size);
        uint64_t expected = 0;
        for (size_t j = 0; j < size; j++) {
            text[j] = (char)(i % 5 == 0 ? random_bits() : '/' + random_below(12));
            expected |= (uint64_t)(text[j] >= '0' && text[j] <= '9') << j;
        }
        require(srl_copy_finding_digits(copy, (srl_span){text, size}) == expected &&
                    memcmp(copy, text, size) == 0,
                "size %zu", size);
        free(text);
        free(copy);
    }
}
END_TEST

START_TEST(a_scan_finds_the_first_stop_at_each_size_and_alignment)
{
    srl_stops stops = stop_sets[_i];
    const char edges[] = {stops.one, stops.other, (char)(stops.one + 1), 0, 0x1F, ' ', 0x7F,
                          '\x80',    '\xFF'};
    for (size_t i = 0; i < (size_t)ALIGNMENTS * SIZE_MAX_TRIED; i++) {
        size_t alignment = i % ALIGNMENTS;
        size_t size = i / ALIGNMENTS;
        char *text = place_text(alignment, size);
        char *copy = place_text(alignment, size);
        compare_scans((srl_span){text, size}, stops, copy);
        for (size_t j = 0; j < size * sizeof edges; j++) {
            size_t other = random_below(size);
            text[other] = (char)(j % 2 == 0 ? random_bits() : 'a');
            text[j / sizeof edges] = edges[j % sizeof edges];
            compare_scans((srl_span){text, size}, stops, copy);
            text[other] = text[j / sizeof edges] = 'a';
        }
        free(text - alignment);
        free(copy - alignment);
    }
}
END_TEST

static size_t valid_size_by_rule(srl_span text)
{
    size_t at = 0;
    for (size_t size; at < text.size &&
                      (size = srl_utf8_char_size(text.data + at, text.data + text.size)) > 0;) {
        at += size;
    }
    return at;
}

static void compare_utf8(srl_span text)
{
    size_t expected = valid_size_by_rule(text);
    size_t vouched[3] = {srl_scan_utf8_portably(text)};
#ifdef __SSE2__
    vouched[1] = srl_scan_utf8_sse2(text);
    vouched[2] = __builtin_cpu_supports("avx2") ? srl_scan_utf8_avx2(text) : vouched[1];
    require(expected < text.size || (text.size - vouched[1] < 20 && text.size - vouched[2] < 36),
            "a vector path gives up on valid text of size %zu", text.size);
#endif
    for (int i = 0; i < COUNT(vouched); i++) {
        require(valid_size_by_rule((srl_span){text.data, vouched[i]}) == vouched[i],
                "scan %d vouches for %zu bytes, of which %zu are valid", i, vouched[i], expected);
    }
    require(srl_utf8_valid_size(text) == expected, "size %zu, valid to %zu", text.size, expected);
    char copy[SIZE_MAX_TRIED];
    compare_copies(text, SRL_JSON_ESCAPES, scan_by_rule(text, SRL_JSON_ESCAPES), copy);
}

START_TEST(random_utf8_with_a_flaw_is_judged_alike_at_each_size_and_alignment)
{
    static const uint32_t ends[] = {0x7F,   0x80,    0x7FF,    0x800, 0xD7FF, 0xE000,
                                    0xFFFF, 0x10000, 0x10FFFF, 'a',   0x4E2D};
    for (size_t i = 0; i < (size_t)ALIGNMENTS * SIZE_MAX_TRIED * 25; i++) {
        size_t alignment = i % ALIGNMENTS;
        size_t size = i / ALIGNMENTS % SIZE_MAX_TRIED + 1;
        char whole[SIZE_MAX_TRIED + 4];
        for (char *out = whole; out < whole + size;) {
            out = srl_utf8_write(out, ends[random_below(COUNT(ends))]);
        }
        char *text = memcpy(place_text(alignment, size), whole, size);
        compare_utf8((srl_span){text, size});
        text[random_below(size)] = (char)random_bits();
        compare_utf8((srl_span){text, size});
        free(text - alignment);
    }
}
END_TEST

/* The first two bytes decide all that is hard: overlong forms, surrogates and the upper end. */
START_TEST(every_pair_of_bytes_is_judged_alike_across_the_edge_of_a_vector)
{
    for (unsigned i = 0; i < 0x8000 * 3 * 15; i++) {
        char text[81];
        char *at = (char *)memset(text, 'a', sizeof text) + (16 << i / 15 % 3) - 4 + i % 5;
        unsigned pair = 0x8000 + i / 45;
        at[0] = (char)(pair >> 8);
        at[1] = (char)pair;
        memset(at + 2, '\x80', i / 5 % 3);
        compare_utf8((srl_span){text, sizeof text});
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_short_text_is_copied_and_its_digits_are_found);
    add_for_each(tests, a_scan_finds_the_first_stop_at_each_size_and_alignment, stop_sets);
    tcase_add_test(tests, random_utf8_with_a_flaw_is_judged_alike_at_each_size_and_alignment);
    tcase_add_test(tests, every_pair_of_bytes_is_judged_alike_across_the_edge_of_a_vector);
}

Suite *test_suite(void)
{
    return suite_of("scan", add_tests, NULL);
}
