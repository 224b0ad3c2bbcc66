#include "drivers/starrocks/routine_load/losses.h"

#define FOUND(text, pattern) "regexp_extract(" text ", '" pattern "', 1)"
#define HAS(pattern) FOUND("@", pattern) " <> ''"

/* The parts of a number such as -1.2500E-3. Java writes a decimal zero as 0E-9. */
#define IS_NOT_ZERO HAS("^[^eE]*([1-9])")
#define PLACES "length(" FOUND("@", "[.]([0-9]*)") ")"
#define LAST_ZEROS "length(" FOUND("replace(@, '.', '')", "^[^eE]*[1-9](0*)") ")"
#define EXPONENT "(" FOUND("concat(@, 'e0')", "[eE]([-+]?[0-9]+)") " DIV 1)"

#define AS(value, type) "CAST(" value " AS " type ")"
#define IS_WHOLE HAS("^ *[-+]?([0-9]+) *$")
#define CHANGES_IN(type)                                                                           \
    "ifnull(" AS(AS("concat(@)", type), "LARGEINT") " <> " AS("concat(@)", "LARGEINT") ", TRUE)"
#define VANISHES_IN(type) IS_NOT_ZERO " AND " AS("concat(@)", type) " = " AS("0", type)

/* A number with a point or an exponent is a measurement, so the nearest will do unless it is 0. */
#define LOSS_OF_REAL(type) "(" IS_WHOLE " AND " CHANGES_IN(type) ") OR (" VANISHES_IN(type) ")"

/*
 * A document's number has more significant digits than the 17 of a double or, if it is an integer,
 * than the 20 of 64 bits. The point is made three characters long, so that one count finds both.
 */
#define OUTSIDE_STRINGS "^(?:[^\"]|\"(?:[^\"\\\\\\\\]|\\\\\\\\.)*\")*"
#define LONG_NUMBER "([1-9][0-9.]{19,}[1-9]|[.]0*[1-9][0-9]{16,}[1-9])"
#define LOSS_OF_JSON FOUND("replace(@, '.', '.00')", OUTSIDE_STRINGS LONG_NUMBER) " <> ''"

const char srl_loss_of_time_of_day[] = "substr(concat(@), 12) <> '00:00:00'";

#define HAS_NANOSECONDS HAS("[.][0-9]{6}0*([1-9])")

/* The server reads a wall clock as far as it can, and passes over the rest. */
#define HAS_OFFSET_OR_COMMA HAS(":[0-9.]+([-+,])")

static const char *loss_of_time(srl_cdc_kind encoding)
{
    switch (encoding) {
    case SRL_CDC_NANOS:
    case SRL_CDC_TIME_NANOS:
        return "(concat(@) DIV 1) % 1000 <> 0";
    case SRL_CDC_ZONED:
        return HAS_NANOSECONDS;
    case SRL_CDC_LOCAL:
        return "(" HAS_NANOSECONDS " OR " HAS_OFFSET_OR_COMMA ")";
    default:
        return "";
    }
}

void srl_routine_put_loss(const srl_routine_column *column, srl_buf *template)
{
    const srl_type *type = column->field->type;
    switch (type->kind) {
    case SRL_BOOLEAN:
        srl_buf_put_text(template, "lower(@) NOT IN ('0', '1', 'false', 'true')");
        break;
    case SRL_FLOAT:
        srl_buf_put_text(template, LOSS_OF_REAL("FLOAT"));
        break;
    case SRL_DOUBLE:
        srl_buf_put_text(template, LOSS_OF_REAL("DOUBLE"));
        break;
    case SRL_DECIMAL:
        srl_buf_printf(template,
                       IS_NOT_ZERO " AND ifnull(" PLACES " - " LAST_ZEROS " - %d > " EXPONENT
                                   ", TRUE)",
                       type->scale);
        break;
    case SRL_JSON:
        srl_buf_put_text(template, LOSS_OF_JSON);
        break;
    case SRL_DATE:
    case SRL_DATETIME:
    case SRL_CHAR:
    case SRL_VARCHAR:
        srl_buf_put_text(template, loss_of_time(column->encoding));
        break;
    default:
        break;
    }
}
