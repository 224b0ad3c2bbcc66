/* Decides, once for each layout, which values the fast path takes in each field. */
#include <float.h>

#include "base/alloc.h"
#include "base/text/json.h"
#include "format/fast_time.h"

static void take(srl_fast_field *field, srl_fast_kind kind, int64_t min, int64_t max)
{
    field->kind = min <= max ? kind : SRL_FAST_NONE;
    field->min = min;
    field->max = max;
}

static void plan_integer(srl_fast_field *field)
{
    const srl_type *type = field->type;
    take(field, type->kind == SRL_TINYINT ? SRL_FAST_FLAG : SRL_FAST_INTEGER,
         srl_integer_least(type), srl_integer_max(type));
    for (int64_t rest = field->max; rest >= 10; rest /= 10) {
        field->safe_digits[0]++;
        field->safe_digits[1] += field->min < 0;
    }
}

static void plan_time(srl_fast_path *fast, srl_fast_field *field, const srl_rules *rules)
{
    const srl_limits *limits = &field->type->limits;
    bool is_bounded = limits->end_micros != 0;
    int64_t first = SRL_MAX(SRL_FAST_FIRST_MICROS, is_bounded ? limits->first_micros : INT64_MIN);
    int64_t end = SRL_MIN(SRL_FAST_END_MICROS, is_bounded ? limits->end_micros : INT64_MAX);
    first = limits->refuses_early_fractions ? SRL_MAX(first, 0) : first;
    if (first >= end) {
        return;
    }
    field->recent_index = fast->time_count++;
    field->zone = rules->zone;
    field->is_quoted = fast->syntax.is_json;
    if (field->type->kind == SRL_DATE) {
        take(field, SRL_FAST_DATE, srl_floor_div(first - 1, SRL_MICROS_PER_DAY) + 1,
             srl_floor_div(end - 1, SRL_MICROS_PER_DAY));
    } else if (rules->keeps_instants) {
        take(field, SRL_FAST_ISO_DATETIME, first, end - 1);
        field->time_mark = fast->syntax.has_space_in_times ? ' ' : 'T';
    } else if (!is_bounded) {
        take(field, SRL_FAST_DATETIME, first, end - 1);
    }
}

static void plan_text(const srl_fast_path *fast, srl_fast_field *field)
{
    const srl_fast_syntax *syntax = &fast->syntax;
    const srl_type *type = field->type;
    if (type->limits.is_uuid || type->limits.is_padded || type->limits.form != SRL_TEXT_PLAIN) {
        return;
    }

    /* In delimited text, an empty value could be taken for NULL, or for no row at all. */
    bool declines_empty = !syntax->is_json && (fast->null_size == 0 || fast->count == 1);
    take(field, SRL_FAST_TEXT, declines_empty, type->length != 0 ? type->length : INT32_MAX);
    bool refuses_zero_byte = type->kind == SRL_CHAR || type->limits.refuses_zero_byte;
    field->is_quoted = syntax->is_json;
    field->takes_escapes = syntax->is_json && !refuses_zero_byte;
    field->stops = syntax->is_json
                       ? SRL_JSON_ESCAPES
                       : (srl_stops){syntax->special_bytes[0], syntax->special_bytes[1],
                                     .at_controls = refuses_zero_byte || !syntax->takes_controls};
}

/*
 * Up to DBL_DIG digits, a text is the shortest spelling of its double. A longer one keeps its
 * digits only where they cannot show, and an expression is given the text itself.
 */
static void plan_real(const srl_fast_path *fast, srl_fast_field *field, bool feeds_expression)
{
    bool keeps_digits = fast->syntax.reads_reals_exactly && !feeds_expression;
    if (field->type->limits.end_exponent == 0 && !field->type->limits.is_bfloat16) {
        take(field, SRL_FAST_REAL, 0, keeps_digits ? DBL_DECIMAL_DIG : DBL_DIG);
    }
}

/* A type that is not listed here always goes to the row format's own writer. */
static void plan_kind(srl_fast_path *fast, const srl_layout *layout, size_t index)
{
    srl_fast_field *field = &fast->fields[index];
    const srl_type *type = field->type;
    bool quotes_long_numbers = fast->syntax.is_json && fast->syntax.quotes_long_numbers;
    switch (type->kind) {
    case SRL_BOOLEAN:
        take(field, fast->syntax.has_boolean_words ? SRL_FAST_BOOLEAN_WORD : SRL_FAST_FLAG, 0, 1);
        break;
    case SRL_TINYINT:
    case SRL_SMALLINT:
    case SRL_INT:
    case SRL_BIGINT:
    case SRL_LARGEINT:
        if (type->kind != SRL_LARGEINT || !quotes_long_numbers) {
            plan_integer(field);
        }
        break;
    case SRL_FLOAT:
    case SRL_DOUBLE:
        plan_real(fast, field, layout->fields[index].feeds_expression);
        break;
    case SRL_DECIMAL:
        field->kind = SRL_FAST_DECIMAL;
        field->is_quoted = quotes_long_numbers;
        break;
    case SRL_DATE:
    case SRL_DATETIME:
        plan_time(fast, field, &layout->rules);
        break;
    case SRL_CHAR:
    case SRL_VARCHAR:
        plan_text(fast, field);
        break;
    default:
        break;
    }
}

static void put_prefix(srl_buf *out, const srl_fast_syntax *syntax, srl_span name, bool is_first)
{
    if (syntax->is_json) {
        srl_buf_put_char(out, is_first ? '{' : ',');
        srl_json_put_string(out, name);
        srl_buf_put_char(out, ':');
    } else if (!is_first) {
        srl_buf_put_span(out, syntax->separator);
    }
}

/* Points an affix, whose size is set, at its text. Returns where the next text starts. */
static const char *place_affix(srl_affix *affix, const char *text)
{
    affix->text.data = text;
    if (affix->text.size < sizeof affix->padded) {
        *(char *)mempcpy(affix->padded.bytes, text, affix->text.size) = '"';
    }
    return text + affix->text.size;
}

static bool is_escaped_in_json(char byte)
{
    return (unsigned char)byte < ' ' || byte == '"' || byte == '\\';
}

srload_status srl_fast_path_init(srl_fast_path *fast, const srl_layout *layout,
                                 const srl_fast_syntax *syntax, srload_error **err)
{
    *fast = (srl_fast_path){.write = srl_fast_writer_for(syntax),
                            .fields = srl_alloc(layout->count, sizeof(srl_fast_field)),
                            .count = layout->count,
                            .room_bytes = SIZE_MAX,
                            .ending.text.size = syntax->ending.size,
                            .syntax = *syntax,
                            .null_size = strlen(syntax->null)};
    if (fast->fields == NULL) {
        return srl_fail_nomem(err);
    }
    memset(fast->special.one, syntax->is_json ? '"' : syntax->special_bytes[0],
           sizeof fast->special.one);
    memset(fast->special.other, syntax->is_json ? '\\' : syntax->special_bytes[1],
           sizeof fast->special.other);
    fast->copies_plain_json =
        is_escaped_in_json(fast->special.one[0]) && is_escaped_in_json(fast->special.other[0]);
    srl_buf *texts = &fast->affix_text;
    size_t value_bytes = 0;
    for (size_t i = 0; i < layout->count; i++) {
        srl_fast_field *field = &fast->fields[i];
        size_t start = texts->size;
        put_prefix(texts, syntax, layout->fields[i].name, i == 0);
        *field = (srl_fast_field){.prefix.text.size = texts->size - start,
                                  .type = layout->fields[i].type};
        if (syntax->is_json || syntax->separator.size <= SRL_FAST_SEPARATOR_MAX_BYTES) {
            field->takes_null = !layout->fields[i].refuses_null;
            plan_kind(fast, layout, i);
        }
        value_bytes += SRL_FAST_VALUE_BYTES + strlen("\"\"");
    }
    if (syntax->ending.size > 0) {
        srl_buf_put_span(texts, syntax->ending);
    }
    if (texts->failed) {
        return srl_fail_nomem(err);
    }

    /* The buffer may have moved while it grew, so the affixes point into it only now. */
    const char *text = srl_buf_span(texts).data;
    for (size_t i = 0; i < layout->count; i++) {
        text = place_affix(&fast->fields[i].prefix, text);
    }
    place_affix(&fast->ending, text);
    fast->syntax.ending = fast->ending.text;
    if (layout->count > 0) {
        fast->room_bytes = texts->size + value_bytes + sizeof(srl_affix);
    }
    return SRLOAD_OK;
}

void srl_fast_path_free(srl_fast_path *fast)
{
    srl_free(fast->fields);
    srl_buf_free(&fast->affix_text);
}

srl_recent_time *srl_fast_path_new_cache(const srl_fast_path *fast)
{
    srl_recent_time *cache = srl_alloc(fast->time_count, sizeof *cache);
    for (size_t i = 0; cache != NULL && i < fast->time_count; i++) {
        cache[i] = (srl_recent_time){.date = "1970-01-01"};
    }
    return cache;
}
