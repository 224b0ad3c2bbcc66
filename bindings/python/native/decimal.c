/*
 * Writes a Decimal as str() does, in a fraction of the time. CPython has no header for that type,
 * so its layout is repeated here, and is used only if known numbers are found to be laid out so.
 */
#include "native.h"

#include "base/text/digits.h"

/* This is PyDecObject of Modules/_decimal, with libmpdec's mpd_t inside it. */
typedef struct decimal_object {
    PyObject ob_base;
    Py_hash_t hash;
    uint8_t flags;
    int64_t exponent, digit_count, word_count, word_capacity;
    const uint64_t *words;
    uint64_t inline_words[4];
} decimal_object;

enum {
    FLAG_NEGATIVE = 1,
    FLAGS_NOT_FINITE = 2 | 4 | 8,
    WORD_DIGITS = 19,
    LEADING_ZEROS_MAX = 5, /* With more after the point, str() writes an exponent. */
};

static bool is_layout_known;

static char *write_in_place(char *out, const decimal_object *number)
{
    int64_t scale = -number->exponent;
    int64_t whole_count = number->digit_count - scale;
    if ((number->flags & FLAGS_NOT_FINITE) != 0 || number->words != number->inline_words ||
        number->word_count != 1 || scale < 0 || whole_count < -LEADING_ZEROS_MAX) {
        return NULL;
    }
    *out = '-';
    out += number->flags & FLAG_NEGATIVE;
    if (whole_count <= 0) {
        memcpy(out, "0.000000", 8); // NOLINT(bugprone-not-null-terminated-result)
        return srl_write_uint(out + 2 - whole_count, number->inline_words[0]);
    }
    char *end = srl_write_uint(out, number->inline_words[0]);
    for (char *at = end; at > out + whole_count; at--) {
        *at = at[-1];
    }
    out[whole_count] = '.';
    return end + (scale > 0);
}

char *write_decimal(char *out, PyObject *number)
{
    return is_layout_known ? write_in_place(out, (decimal_object *)number) : NULL;
}

/* Whether a sample is written as it is spelt, or else is declined if it should be. */
static bool reads_sample(const char *text, bool is_plain)
{
    PyObject *number = PyObject_CallFunction(python.decimal_type, "s", text);
    if (number == NULL) {
        return false;
    }
    char written[DECIMAL_MAX_BYTES];
    char *end = write_in_place(written, (decimal_object *)number);
    Py_DECREF(number);
    return end == NULL ? !is_plain
                       : (size_t)(end - written) == strlen(text) &&
                             memcmp(written, text, strlen(text)) == 0;
}

bool check_decimal_layout(void)
{
    PyObject *size = PyObject_GetAttrString(python.decimal_type, "__basicsize__");
    is_layout_known = READS_IN_PLACE && size != NULL &&
                      PyLong_AsSize_t(size) == sizeof(decimal_object) &&
                      reads_sample("-12.50", true) && reads_sample("0.007", true) &&
                      reads_sample("9876543210987654321", true) &&
                      reads_sample("98765432109876543210", false) && reads_sample("NaN1", false) &&
                      reads_sample("sNaN1", false) && reads_sample("Infinity", false);
    Py_XDECREF(size);
    return PyErr_Occurred() == NULL;
}
