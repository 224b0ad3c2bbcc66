/* Numbers arrive the same whatever floating-point modes the host's thread has. */
#include <fenv.h>
#include <stdbool.h>
#include <stdlib.h>

#include "arrow_parts.h"
#include "scene.h"

#if defined(__x86_64__)
#define FLUSHING 0x8040 /* Flush-to-zero, and denormals-are-zero. */
#define get_control() (__builtin_ia32_stmxcsr() & ~0x3FU)
#define set_control(bits) __builtin_ia32_ldmxcsr(bits)
#else
#define FLUSHING (1U << 24)
#include <fpu_control.h>
static unsigned get_control(void)
{
    fpu_control_t bits;
    _FPU_GETCW(bits);
    return bits;
}
#define set_control(bits) _FPU_SETCW(bits)
#endif

static const struct {
    int direction;
    unsigned control;
    int traps;
} modes[] = {
    {FE_TONEAREST, 0, 0},
    {FE_TONEAREST, FLUSHING, 0},
    {FE_UPWARD, 0, 0},
    {FE_DOWNWARD, 0, 0},
    {FE_TOWARDZERO, FLUSHING, 0},
    {FE_TONEAREST, 0, FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID},
};

static unsigned control_as_set;

static srload_sink *open_in_mode(int mode, const char *type)
{
    run_sql("CREATE TABLE reals (k INT, v %s) DUPLICATE KEY (k)", type);
    fesetround(modes[mode].direction);
    feenableexcept(modes[mode].traps);
    set_control(get_control() | modes[mode].control);
    control_as_set = get_control();
    return open_sink("reals", NO_TIMER);
}

/* The rows are compared as the sink wrote them, which it shows when it hands them back. */
static void assert_values(srload_sink *sink, int mode, const char *expected)
{
    ck_assert_uint_eq(get_control(), control_as_set);
    ck_assert_int_eq(fegetround(), modes[mode].direction);
    fesetenv(FE_DFL_ENV);

    refuse_loads(1);
    ck_assert_int_ne(flush(sink), SRLOAD_OK);
    srload_event *event = await_event(sink, SRLOAD_EVENT_FAILED);
    const char *values = "";
    const char *row;
    for (size_t i = 0, size; (row = srload_event_row(event, i, &size, NULL)) != NULL; i++) {
        const char *value = (const char *)memmem(row, size, "\"v\":", 4) + 4;
        values =
            text_of("%s%s%.*s", values, i > 0 ? " " : "", (int)(row + size - 1 - value), value);
    }
    ck_assert_str_eq(values, expected);
    srload_event_free(event);
    srload_sink_free(sink);
}

#define append_real(sink, real) append_row(sink, srload_int(1), srload_double(real))
#define assert_out_of_range(call) assert_error(call, SRLOAD_ERR_ROW, "out_of_range")

START_TEST(a_double_keeps_its_value)
{
    srload_sink *sink = open_in_mode(_i, "DOUBLE");
    assert_ok(append_real(sink, 5e-324));
    assert_ok(append_real(sink, -2e-310));
    assert_ok(append_json(sink, "{\"v\":5e-324}"));
    assert_ok(append_json(sink, "{\"v\":0.1}"));
    assert_ok(append_json(sink, "{\"v\":0.3}"));
    assert_ok(append_json(sink, "{\"v\":1.1e100}"));
    assert_out_of_range(append_json(sink, "{\"v\":1e-400}"));
    assert_out_of_range(append_json(sink, "{\"v\":1e400}"));
    assert_values(sink, _i, "5e-324 -2e-310 5e-324 0.1 0.3 1.1e100");
}
END_TEST

START_TEST(a_float_is_the_nearest_and_never_0_in_place_of_a_number)
{
    srload_sink *sink = open_in_mode(_i, "FLOAT");
    assert_out_of_range(append_real(sink, 1e-50));
    assert_message_has("too small");
    assert_out_of_range(append_real(sink, -5e-324));
    assert_out_of_range(append_real(sink, 1e39));
    assert_out_of_range(append_json(sink, "{\"v\":1e-50}"));
    assert_ok(append_real(sink, 0.1));
    assert_ok(append_real(sink, 0.7));
    assert_ok(append_real(sink, 16777217.0));
    assert_ok(append_real(sink, 16777219.0));
    assert_ok(append_real(sink, 1e-45));
    assert_ok(append_json(sink, "{\"v\":1e-45}"));
    assert_ok(append_real(sink, -0.0));
    assert_values(sink, _i,
                  "0.10000000149011612 0.699999988079071 16777216.0 16777220.0 "
                  "1.401298464324817e-45 1.401298464324817e-45 -0.0");
}
END_TEST

START_TEST(a_subnormal_number_is_not_0_for_other_types)
{
    static const char *const types[] = {"INT", "DECIMAL(9,2)", "BOOLEAN"};
    srload_sink *sink = open_in_mode(1, types[_i]);
    assert_status(append_real(sink, 5e-324), SRLOAD_ERR_ROW);
    assert_ok(append_row(sink, srload_int(1), srload_null()));
    assert_values(sink, 1, "null");
}
END_TEST

START_TEST(a_document_keeps_its_numbers)
{
    srload_sink *sink = open_in_mode(_i, "JSON");
    assert_ok(append_json(sink, "{\"v\":[5e-324,0.10000000000000001,0.29999999999999999]}"));
    assert_out_of_range(append_json(sink, "{\"v\":[1e400]}"));
    assert_values(sink, _i, "[5e-324,0.10000000000000001,0.29999999999999999]");
}
END_TEST

static srload_status append_column(srload_sink *sink, arrow_part *column)
{
    arrow_part *batch = batch_of("v", column, 0);
    return srload_sink_append_arrow(sink, &batch->schema, &batch->array, NULL, ERR);
}

START_TEST(arrow_floats_are_widened_exactly)
{
    srload_sink *sink = open_in_mode(_i, "DOUBLE");
    assert_ok(append_column(sink, PART("f", 2, NULL, BUFFER(uint32_t, 1, 0x80000001))));
    assert_ok(append_column(sink, PART("g", 1, NULL, BUFFER(uint64_t, 1))));
    assert_values(sink, _i, "1.401298464324817e-45 -1.401298464324817e-45 5e-324");
}
END_TEST

static arrow_part *list_of(arrow_part *item)
{
    return with_child(PART("+l", 1, NULL, BUFFER(int32_t, 0, 1)), "item", item);
}

START_TEST(elements_meet_the_same_rules)
{
    srload_sink *sink = open_in_mode(_i, "ARRAY<FLOAT>");
    assert_out_of_range(append_json(sink, "{\"v\":[1e-50]}"));
    assert_out_of_range(append_column(sink, list_of(PART("g", 1, NULL, BUFFER(double, 1e-50)))));
    assert_ok(append_column(sink, list_of(PART("f", 1, NULL, BUFFER(uint32_t, 1)))));
    assert_ok(append_json(sink, "{\"v\":[0.1,0.7]}"));
    assert_values(sink, _i, "[1.401298464324817e-45] [0.10000000149011612,0.699999988079071]");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("floating-point modes");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, a_double_keeps_its_value, 0, COUNT(modes));
    tcase_add_loop_test(tests, a_float_is_the_nearest_and_never_0_in_place_of_a_number, 0,
                        COUNT(modes));
    tcase_add_loop_test(tests, a_subnormal_number_is_not_0_for_other_types, 0, 3);
    tcase_add_loop_test(tests, a_document_keeps_its_numbers, 0, COUNT(modes));
    tcase_add_loop_test(tests, arrow_floats_are_widened_exactly, 0, COUNT(modes));
    tcase_add_loop_test(tests, elements_meet_the_same_rules, 0, COUNT(modes));
    return suite;
}
