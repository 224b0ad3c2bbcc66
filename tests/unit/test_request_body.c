#include "drivers/common/request_body.h"
#include "unit/unit.h"

static void assert_reads(srl_source *source, size_t step, const char *expected)
{
    char text[64] = "";
    size_t size = 0;
    for (size_t got; (got = source->read(source, text + size, step)) > 0;) {
        size += got;
    }
    ck_assert_str_eq(text, expected);
    ck_assert_uint_eq(source->size, size);
}

START_TEST(text_and_borrowed_bytes_are_read_in_order_in_pieces_of_any_size)
{
    static const char rows[] = "abcdef";
    srl_request_body body = {0};
    srl_request_body_borrow(&body, (srl_span){rows, 2});
    srl_buf_put_text(&body.text, "[");
    srl_request_body_borrow(&body, (srl_span){rows + 2, 1});
    srl_request_body_borrow(&body, (srl_span){rows + 3, 1});
    srl_request_body_borrow(&body, (srl_span){rows, 0});
    srl_request_body_borrow(&body, (srl_span){rows + 5, 1});
    srl_buf_put_text(&body.text, "]\n");
    srl_source *source = srl_request_body_finish(&body);

    assert_reads(source, (size_t)_i, "ab[cdf]\n");
    source->rewind(source);
    source->read(source, (char[1]){0}, 1);
    source->rewind(source);
    assert_reads(source, (size_t)_i, "ab[cdf]\n");
    srl_request_body_free(&body);
}
END_TEST

START_TEST(rows_that_lie_end_to_end_take_no_more_memory_than_one)
{
    static const char rows[1000];
    srl_request_body body = {0};
    srl_request_body_borrow(&body, (srl_span){rows, 1});
    size_t size = body.pieces.size;
    for (size_t i = 1; i < sizeof rows; i++) {
        srl_request_body_borrow(&body, (srl_span){rows + i, 1});
    }
    ck_assert_uint_eq(body.pieces.size, size);
    ck_assert_uint_eq(srl_request_body_finish(&body)->size, sizeof rows);
    srl_request_body_free(&body);
}
END_TEST

START_TEST(a_body_that_lacked_memory_has_no_source)
{
    ck_assert_ptr_null(srl_request_body_finish(&(srl_request_body){.text.failed = true}));
    ck_assert_ptr_null(srl_request_body_finish(&(srl_request_body){.pieces.failed = true}));
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, text_and_borrowed_bytes_are_read_in_order_in_pieces_of_any_size, 1,
                        10);
    tcase_add_test(tests, rows_that_lie_end_to_end_take_no_more_memory_than_one);
    tcase_add_test(tests, a_body_that_lacked_memory_has_no_source);
}

Suite *test_suite(void)
{
    return suite_of("request_body", add_tests, NULL);
}
