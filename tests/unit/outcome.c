#include "unit/outcome.h"

#include "base/text/text.h"

const char *const fast_formats[] = {
    "format=json",
    "format=csv",
    "format=csv;column_separator=||;row_delimiter=~",
    "format=csv;column_separator=-",
    "format=csv;column_separator=<a separator longer than its padded copy>",
    "format=csv;column_separator=\\x00;row_delimiter=\\x7F",
    ""};

outcome outcome_of(srload_status status, srl_span row)
{
    outcome result;
    row = status == SRLOAD_OK ? row : srl_span_of(srload_error_message(last_error));
    require(row.size < sizeof result.text, "the row has %zu bytes", row.size);
    memcpy(result.text, row.data, result.size = row.size);
    result.text[result.size] = '\0';
    return result;
}

/* Whether the two differ only in how they spell the same doubles. */
static bool have_same_reals(const outcome *quick, const outcome *general)
{
    const char *one = quick->text;
    const char *other = general->text;
    while (one < quick->text + quick->size && other < general->text + general->size) {
        if (srl_is_digit(*one) && srl_is_digit(*other)) {
            if (strtod(one, (char **)&one) != strtod(other, (char **)&other)) {
                return false;
            }
        } else if (*one++ != *other++) {
            return false;
        }
    }
    return one == quick->text + quick->size && other == general->text + general->size;
}

void require_same_outcome(const outcome *quick, const outcome *general)
{
    bool may_keep_spelling = table.format.fast_path.syntax.reads_reals_exactly &&
                             table.layout.fields[0].type->kind == SRL_DOUBLE;
    require(srl_span_equals((srl_span){quick->text, quick->size},
                            (srl_span){general->text, general->size}) ||
                (may_keep_spelling && have_same_reals(quick, general)),
            "%.*s, where the general way gives %.*s", (int)quick->size, quick->text,
            (int)general->size, general->text);
}

outcome encode_the_general_way(const srload_value *values)
{
    srl_fast_path *fast = &table.format.fast_path;
    srl_fast_field *planned = fast->fields;
    srl_fast_field none[8];
    for (size_t i = 0; i < fast->count; i++) {
        none[i] = (srl_fast_field){.prefix = planned[i].prefix, .type = planned[i].type};
    }
    fast->fields = none;
    srload_status status = encode(values);
    fast->fields = planned;
    return outcome_of(status, encoded());
}

void open_in_format(const char *definition, int format)
{
    table.row_format = format == COUNT(fast_formats) - 1 ? &srl_standard_json_format : NULL;
    open_column(definition, fast_formats[format]);
}
