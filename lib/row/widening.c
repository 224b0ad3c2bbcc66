#include "row/widening.h"

/* Each type's largest value has this many digits, so the type holds every number with fewer. */
static const int integer_digits[] = {[SRL_BOOLEAN] = 1, [SRL_TINYINT] = 3, [SRL_SMALLINT] = 5,
                                     [SRL_INT] = 10,    [SRL_BIGINT] = 19, [SRL_LARGEINT] = 39};

enum {
    FLOAT_WHOLE_DIGITS = 7,  /* Such a number is below 2^24. */
    DOUBLE_WHOLE_DIGITS = 15 /* Such a number is below 2^53. */
};

static bool is_integer(const srl_type *type)
{
    return type->kind >= SRL_BOOLEAN && type->kind <= SRL_LARGEINT;
}

static int whole_digits(const srl_type *type)
{
    return is_integer(type) ? integer_digits[type->kind] : type->precision - type->scale;
}

/* `from` is an integer or a decimal. */
static bool number_widens_to(const srl_type *from, const srl_type *to)
{
    int digits = whole_digits(from);
    if (to->kind == SRL_DECIMAL) {
        return to->scale >= from->scale && whole_digits(to) >= digits;
    }
    if (from->scale > 0) {
        return false;
    }
    if (is_integer(to)) {
        return is_integer(from) ? to->kind >= from->kind : digits < whole_digits(to);
    }
    return (to->kind == SRL_FLOAT && digits <= FLOAT_WHOLE_DIGITS) ||
           (to->kind == SRL_DOUBLE && digits <= DOUBLE_WHOLE_DIGITS);
}

/* Returns the most bytes that a value has as text, or 0 if its text is not exact. */
static uint32_t text_bytes(const srl_type *type)
{
    switch (type->kind) {
    case SRL_BOOLEAN:
        return 1;
    case SRL_DATE:
        return sizeof "0000-00-00" - 1;
    case SRL_DATETIME:
        return sizeof "0000-00-00 00:00:00.000000" - 1;
    case SRL_DECIMAL: /* The text may have a sign, a point, and a 0 before that. */
        return (uint32_t)(1 + type->precision + (type->scale > 0) + (whole_digits(type) == 0));
    default:
        return is_integer(type) ? 1 + (uint32_t)whole_digits(type) : 0;
    }
}

static bool has_room_for(const srl_type *type, uint32_t bytes)
{
    return type->length == 0 || type->length >= bytes;
}

/* Within a nested value, text may need quotes that a number was written without. */
static bool part_widens_to(const srl_type *from, const srl_type *to, const srl_dialect *dialect)
{
    return (to->kind != SRL_VARCHAR || text_bytes(from) == 0) &&
           srl_type_widens_to(from, to, dialect);
}

/* A store that finds the fields by name makes those NULL that a value lacks. */
static bool struct_widens_to(const srl_type *from, const srl_type *to, const srl_dialect *dialect)
{
    if (!dialect->parses_by_column_type && from->child_count != to->child_count) {
        return false;
    }
    size_t found = 0;
    for (size_t i = 0; i < to->child_count && found < from->child_count; i++) {
        const srl_type *field = &from->children[found];
        found += strcmp(field->field_name, to->children[i].field_name) == 0 &&
                 part_widens_to(field, &to->children[i], dialect);
    }
    return found == from->child_count;
}

static bool parts_widen_to(const srl_type *from, const srl_type *to, const srl_dialect *dialect)
{
    if (from->kind == SRL_STRUCT) {
        return struct_widens_to(from, to, dialect);
    }
    bool widens = from->child_count == to->child_count;
    for (size_t i = 0; widens && i < from->child_count; i++) {
        widens = part_widens_to(&from->children[i], &to->children[i], dialect);
    }
    return widens;
}

bool srl_type_widens_to(const srl_type *from, const srl_type *to, const srl_dialect *dialect)
{
    if (from->kind == SRL_ANY || to->kind == SRL_ANY) {
        return true;
    }
    /* A form is a limit, so each value is checked against it, whatever kind it was given as. */
    if (to->limits.form != SRL_TEXT_PLAIN) {
        return from->kind != SRL_VARBINARY && !srl_type_is_sketch(from);
    }
    if (from->kind == to->kind && from->kind != SRL_DECIMAL) {
        return has_room_for(to, from->length) && parts_widen_to(from, to, dialect);
    }
    /* Other stores tell true from 1 and a number from its text, and may give a time a zone. */
    bool is_untyped = dialect->parses_by_column_type;
    if (to->kind == SRL_VARCHAR) {
        return from->kind == SRL_CHAR
                   ? has_room_for(to, from->length)
                   : is_untyped && text_bytes(from) > 0 && has_room_for(to, text_bytes(from));
    }
    if (is_integer(from) || from->kind == SRL_DECIMAL) {
        return (from->kind != SRL_BOOLEAN || is_untyped) && number_widens_to(from, to);
    }
    return (from->kind == SRL_FLOAT && to->kind == SRL_DOUBLE) ||
           (from->kind == SRL_DATE && to->kind == SRL_DATETIME &&
            (is_untyped || to->limits.is_wall_clock));
}
