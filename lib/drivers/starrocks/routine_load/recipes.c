#include "drivers/starrocks/routine_load/recipes.h"

#define EPOCH "CAST('1970-01-01 00:00:00' AS DATETIME)"
#define COUNT "(concat(@) DIV 1)"
#define OUTSIDE(least, most) "ifnull(" COUNT " < " least " OR " COUNT " > " most ", TRUE)"
#define NO_COUNT COUNT " IS NULL"

/*
 * The *_add functions take 32 bits, so the count is split. DIV and % both truncate toward zero, so
 * the parts of a negative count add up too.
 */
#define WALL_CLOCK(per_day, per_second, micros)                                                    \
    "microseconds_add(seconds_add(days_add(" EPOCH ", @ DIV " per_day "), "                        \
    "(@ % " per_day ") DIV " per_second "), " micros ")"
#define WALL_CLOCK_OF_MICROS WALL_CLOCK("86400000000", "1000000", "@ % 1000000")

#define TIME_OF_MICROS                                                                             \
    "concat(IF(@ < 0, '-', ''), IF(abs(@) < 36000000000, '0', ''), abs(@) DIV 3600000000, ':', "   \
    "lpad((abs(@) DIV 60000000) % 60, 2, '0'), ':', lpad((abs(@) DIV 1000000) % 60, 2, '0'), "     \
    "IF(@ % 1000000 = 0, '', concat('.', lpad(abs(@) % 1000000, 6, '0'))))"

#define WITHOUT_Z "replace(@, 'Z', '')"
#define PARSED(text) "seconds_add(" text ", 0)"
#define PRINTED(text) "concat(" PARSED(text) ")"
#define PRINTED_TIME "substr(" PRINTED("concat('1970-01-01 ', @)") ", 12)"

/* The text is a time of day, a date, or both. */
#define PRINTED_ISO                                                                                \
    "CASE WHEN substr(@, 3, 1) = ':' THEN " PRINTED_TIME                                           \
    " WHEN length(@) = 10 THEN @ ELSE " PRINTED("@") " END"

/* On its own, parse_json() takes 12, true, null and any other bare word for a string. */
#define IN_OBJECT "parse_json(concat('{\"v\":', @, '}'))"

#define OR_CONSUME ", or use srload consume"

/* The ranges are the years 0000 to 9999, less PostgreSQL's infinities. */
static const srl_recipe wall_clocks[] = {
    [SRL_CDC_DAYS] = {{"days_add(" EPOCH ", " COUNT ")"},
                      .invalid_if = OUTSIDE("-719528", "2932896")},
    [SRL_CDC_MILLIS] = {{COUNT, WALL_CLOCK("86400000", "1000", "(@ % 1000) * 1000")},
                        .invalid_if = OUTSIDE("-62167219200000", "253402300799999")},
    [SRL_CDC_MICROS] = {{COUNT, WALL_CLOCK_OF_MICROS},
                        .invalid_if = OUTSIDE("-62167219200000000", "253402300799999999")},
    [SRL_CDC_NANOS] = {{COUNT, "(@ DIV 1000 - IF(@ % 1000 < 0, 1, 0))", WALL_CLOCK_OF_MICROS},
                       .invalid_if = OUTSIDE("-9223372036854775807", "9223372036854775806")},
    /* The server would ignore an offset. Debezium sends none but Z. */
    [SRL_CDC_ZONED] = {.steps = {"IF(right(@, 1) = 'Z', @, NULL)"}},
    [SRL_CDC_LOCAL] = {.steps = {PARSED(WITHOUT_Z)}},
};

/* The server reads true as the text 1, but cannot read it as a floating-point number. */
static const srl_recipe truth_as_number = {{COUNT}, .filler = "0"};

#define SPELT(...) #__VA_ARGS__
#define SQL(...) SPELT(__VA_ARGS__)
#define IS_ROUND(unit) COUNT " % " SQL(SRL_CDC_##unit##_ROUND) " = 0"
#define IS_IMPLAUSIBLE(unit) OUTSIDE(SQL(SRL_CDC_##unit##_FIRST), SQL(SRL_CDC_##unit##_LAST))
#define MILLIS_AMBIGUITY(more)                                                                     \
    COUNT " NOT IN (" SQL(SRL_CDC_MILLIS_SENTINELS) ") AND (" IS_IMPLAUSIBLE(                      \
        MILLIS) " OR abs(" COUNT ") < " SQL(SRL_CDC_MILLIS_LEAST_MAGNITUDE) more ")"

const char srl_ambiguity_of_wrap[] = "ifnull(" COUNT ", 0) < 0";

const char *srl_ambiguity_of_guess(srl_cdc_kind kind, srl_cdc_evidence evidence)
{
    bool is_confirmed = evidence == SRL_CDC_CONFIRMED;
    if (kind == SRL_CDC_MILLIS) {
        return is_confirmed ? MILLIS_AMBIGUITY("") : MILLIS_AMBIGUITY(" OR " IS_ROUND(MILLIS));
    }
    if (kind == SRL_CDC_DAYS) {
        return is_confirmed ? IS_ROUND(DAYS) " AND " IS_IMPLAUSIBLE(DAYS)
                            : IS_ROUND(DAYS) " AND " COUNT " <> 0";
    }
    return kind == SRL_CDC_BASE64 && !is_confirmed ? "unhex(@) <> ''" : NULL;
}

/* It finds a member that is an integer of 9e15 or more, which is just short of 2^53. */
const char srl_ambiguity_of_flat_json[] =
    "regexp_extract(@, ':[[:space:]]*-?([0-9]{17,}|9[0-9]{15})[[:space:]]*[,}]', 1) <> ''";

static bool is_string(const srl_type *type)
{
    return type->kind == SRL_CHAR || type->kind == SRL_VARCHAR;
}

static bool is_numeric(const srl_type *type)
{
    return type->kind >= SRL_BOOLEAN && type->kind <= SRL_DECIMAL;
}

static bool is_temporal(const srl_type *type)
{
    return type->kind == SRL_DATE || type->kind == SRL_DATETIME;
}

/* Each of these returns whether the encoding suits the type. */

static bool choose_wall_clock(srl_recipe *recipe, srl_cdc_kind kind, const srl_type *type,
                              const char *zone_step)
{
    if (kind == SRL_CDC_LOCAL && is_string(type)) {
        *recipe = (srl_recipe){{WITHOUT_Z, PRINTED_ISO}, .filler = "'0'"};
        return true;
    }
    *recipe = wall_clocks[kind];
    recipe->steps[1] = kind == SRL_CDC_ZONED ? zone_step : recipe->steps[1];
    recipe->filler = EPOCH;
    recipe->finish = type->kind == SRL_DATETIME ? NULL
                     : type->kind == SRL_DATE   ? "to_date(@)"
                     : kind == SRL_CDC_DAYS     ? "concat(to_date(@))"
                                                : "concat(@)";
    return is_temporal(type) || is_string(type);
}

static bool choose_time_of_day(srl_recipe *recipe, srl_cdc_kind kind, const srl_type *type)
{
    const char *to_micros = kind == SRL_CDC_TIME_MILLIS  ? "(@ * 1000)"
                            : kind == SRL_CDC_TIME_NANOS ? "(@ DIV 1000)"
                                                         : NULL;
    *recipe =
        (srl_recipe){{COUNT, to_micros, TIME_OF_MICROS}, .filler = "'0'", .invalid_if = NO_COUNT};
    return is_string(type);
}

static bool choose_bytes(srl_recipe *recipe, srl_cdc_kind kind, const srl_type *type)
{
    bool is_hex = kind == SRL_CDC_HEX;
    recipe->may_be_unavailable = true;
    if (type->kind != SRL_VARBINARY) {
        return is_string(type);
    }
    /* For no bytes from_base64() gives NULL, and unhex() gives no bytes for bad text. */
    recipe->steps[0] = is_hex
                           ? "IF(@ = '', '', nullif(unhex(@), ''))"
                           : "IF(@ = '', '', from_base64(replace(replace(@, '-', '+'), '_', '/')))";
    recipe->finish = "to_binary(@, 'utf8')";
    return true;
}

static bool choose_plain(srl_recipe *recipe, const srl_type *type)
{
    if (type->kind == SRL_JSON) {
        recipe->finish = "json_query(" IN_OBJECT ", '$.v')";
        recipe->invalid_if = IN_OBJECT " IS NULL"; /* IS NULL also holds for the document null. */
    }
    recipe->may_be_unavailable = !is_numeric(type);
    return is_numeric(type) || is_string(type) || type->kind == SRL_JSON;
}

/* The server reads true as the text 1, which is right only for a number. */
static bool choose_boolean(srl_recipe *recipe, const srl_type *type)
{
    if (type->kind == SRL_FLOAT || type->kind == SRL_DOUBLE) {
        *recipe = truth_as_number;
        return true;
    }
    bool suits = choose_plain(recipe, type);
    if (!is_numeric(type)) {
        recipe->steps[0] = "IF(@ = '1', 'true', IF(@ = '0', 'false', NULL))";
        recipe->invalid_if = NULL;
        recipe->may_be_unavailable = false;
    }
    return suits;
}

static bool holds_any_uint64(const srl_type *type)
{
    return type->kind == SRL_LARGEINT || is_string(type) ||
           (type->kind == SRL_DECIMAL && type->precision - type->scale >= 20);
}

static bool choose(srl_recipe *recipe, srl_cdc_kind kind, const srl_type *type,
                   const char *zone_step)
{
    switch (kind) {
    case SRL_CDC_DAYS:
    case SRL_CDC_MILLIS:
    case SRL_CDC_MICROS:
    case SRL_CDC_NANOS:
        return is_numeric(type) || choose_wall_clock(recipe, kind, type, zone_step);
    case SRL_CDC_ZONED:
    case SRL_CDC_LOCAL:
        return choose_wall_clock(recipe, kind, type, zone_step);
    case SRL_CDC_TIME_MILLIS:
    case SRL_CDC_TIME_MICROS:
    case SRL_CDC_TIME_NANOS:
        return is_numeric(type) || choose_time_of_day(recipe, kind, type);
    case SRL_CDC_BOOLEAN:
        return choose_boolean(recipe, type);
    case SRL_CDC_UINT64:
        *recipe = (srl_recipe){{COUNT, "IF(@ < 0, @ + 18446744073709551616, @)"},
                               .filler = "0",
                               .invalid_if = NO_COUNT};
        return true;
    case SRL_CDC_BASE64:
    case SRL_CDC_HEX:
        return choose_bytes(recipe, kind, type);
    default:
        return choose_plain(recipe, type);
    }
}

const char *srl_recipe_choose(srl_recipe *recipe, srl_cdc_kind kind, const srl_type *type,
                              const char *zone_step)
{
    *recipe = (srl_recipe){.filler = "'0'"};
    if (kind == SRL_CDC_DECIMAL || kind == SRL_CDC_VARIABLE_DECIMAL) {
        return "no expression decodes a decimal in base64; set decimal.handling.mode=string on the "
               "connector (for BIGINT UNSIGNED, bigint.unsigned.handling.mode=long)" OR_CONSUME;
    }
    if (kind == SRL_CDC_BITS) {
        return "no expression decodes bits in base64; leave it out of the option "
               "columns" OR_CONSUME;
    }
    if (srl_type_is_nested(type)) {
        return "a job would turn a bad item into NULL; make it a JSON column, leave it out of the "
               "option columns" OR_CONSUME;
    }
    if (kind == SRL_CDC_UINT64 && !holds_any_uint64(type)) {
        return "a job would store NULL for a uint64 that does not fit; make it LARGEINT";
    }
    return choose(recipe, kind, type, zone_step)
               ? NULL
               : "its type does not suit the field's encoding; change the type, or its cdc_hint";
}
