#include "base/text/codec.h"
#include "unit/unit.h"

static srl_buf text;

static void free_text(void)
{
    srl_buf_free(&text);
}

/* From RFC 4648, and one with the last two letters of the alphabet. */
static const struct {
    const char *bytes, *base64, *hex;
} vectors[] = {
    {"", "", ""},
    {"f", "Zg==", "66"},
    {"fo", "Zm8=", "666f"},
    {"foo", "Zm9v", "666f6f"},
    {"foob", "Zm9vYg==", "666f6f62"},
    {"foobar", "Zm9vYmFy", "666f6f626172"},
    {"\xFB\xFF\xFE", "+//+", "fbfffe"},
};

START_TEST(bytes_have_their_standard_spellings)
{
    srl_put_base64(&text, srl_span_of(vectors[_i].bytes));
    assert_span(srl_buf_span(&text), vectors[_i].base64);
    text.size = 0;
    srl_put_hex(&text, srl_span_of(vectors[_i].bytes));
    assert_span(srl_buf_span(&text), vectors[_i].hex);
}
END_TEST

START_TEST(random_bytes_come_back_from_both)
{
    char bytes[300];
    for (size_t size = 0; size < sizeof bytes; size++) {
        text.size = 0;
        srl_put_base64(&text, (srl_span){bytes, size});
        ck_assert(srl_decode_base64(text.data, &text.size));
        ck_assert(text.size == size && memcmp(text.data, bytes, size) == 0);
        text.size = 0;
        srl_put_hex(&text, (srl_span){bytes, size});
        ck_assert(srl_decode_hex(text.data, &text.size));
        ck_assert(text.size == size && memcmp(text.data, bytes, size) == 0);
        bytes[size] = (char)random_below(256);
    }
}
END_TEST

static bool decodes(bool (*decode)(char *, size_t *), const char *spelling)
{
    text.size = 0;
    srl_buf_put_text(&text, spelling);
    return decode(text.data, &text.size);
}

START_TEST(malformed_text_is_refused)
{
    static const char *const not_base64[] = {
        "Zg", "Zg=", "Z===", "====", "Zg=v", "Zg==Zg==", "Zm9\n", "-__-"};
    static const char *const not_hex[] = {"6", "6g", "0x66", " 6"};
    for (int i = 0; i < COUNT(not_base64); i++) {
        ck_assert_msg(!decodes(srl_decode_base64, not_base64[i]), "%s was taken", not_base64[i]);
    }
    for (int i = 0; i < COUNT(not_hex); i++) {
        ck_assert_msg(!decodes(srl_decode_hex, not_hex[i]), "%s was taken", not_hex[i]);
    }
    ck_assert(decodes(srl_decode_hex, "4A4b"));
    assert_span(srl_buf_span(&text), "JK");
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, bytes_have_their_standard_spellings, vectors);
    tcase_add_test(tests, random_bytes_come_back_from_both);
    tcase_add_test(tests, malformed_text_is_refused);
}

Suite *test_suite(void)
{
    return suite_of("codec", add_tests, free_text);
}
