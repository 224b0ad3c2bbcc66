/* Chooses a form's check, and holds those that have nothing to do with time. */
#include "value/check_form.h"

#include <arpa/inet.h>

#include "base/text/number.h"
#include "base/text/text.h"

enum {
    FIRST_YEAR = 1901,
    LAST_YEAR = 2155,
    LEXEME_POSITION_MAX = 16383,
    LEXEME_POSITION_COUNT_MAX = 256,
};

/* Returns where the name stands in the list of members, or NULL. */
static const char *find_member(const char *members, srl_span name)
{
    for (const char *end; members != NULL && (end = strchr(members, SRL_MEMBER_END)) != NULL;
         members = end + 1) {
        if (srl_span_equals((srl_span){members, (size_t)(end - members)}, name)) {
            return members;
        }
    }
    return NULL;
}

static srload_status check_set(const srl_limits *limits, const srl_cell *cell, srload_error **err)
{
    const char *end = cell->text.data + cell->text.size;
    const char *last = NULL;
    for (const char *at = cell->text.data; at != NULL && cell->text.size > 0;) {
        const char *comma = memchr(at, ',', (size_t)(end - at));
        const char *member =
            find_member(limits->members, (srl_span){at, (size_t)((comma ? comma : end) - at)});
        if (member == NULL) {
            return srl_refuse_form(cell, "a list of the SET's members, with commas between", err);
        }
        if (limits->form == SRL_TEXT_ORDERED_SET && last != NULL && member <= last) {
            return srl_refuse_form(cell, "in the order of the SET's members, as a key must be",
                                   err);
        }
        last = member;
        at = comma != NULL ? comma + 1 : NULL;
    }
    return SRLOAD_OK;
}

static bool is_number(srl_span text)
{
    return srl_number_parse(text, &(srl_number){0}) ||
           srl_span_is_listed("nan,inf,+inf,-inf,infinity,+infinity,-infinity", text);
}

/* Writes a number that a 64-bit integer or a double keeps exactly. Returns NULL for any other. */
static char *write_short_number(char *out, const srl_number *number)
{
    int64_t integer;
    if (srl_number_to_int(number, &integer)) {
        return srl_write_int(out, integer);
    }
    return srl_number_fits_double(number) ? srl_write_double(out, srl_number_to_double(number))
                                          : NULL;
}

static srload_status check_short_number(srl_cell *cell, srload_error **err)
{
    srl_number number;
    const char *end =
        srl_number_parse(cell->text, &number) ? write_short_number(cell->scratch, &number) : NULL;
    if (end == NULL) {
        return srl_refuse_form(cell, "a 64-bit integer or a number of up to 15 digits", err);
    }
    srl_cell_end_scratch(cell, end);
    return SRLOAD_OK;
}

static srload_status check_text_or_number(const srl_cell *cell, srload_error **err)
{
    srl_number number;
    if (!srl_number_parse(srl_span_trim(cell->text), &number)) {
        return SRLOAD_OK;
    }
    char stored[SRL_DIGITS_MAX];
    const char *end = write_short_number(stored, &number);
    return end != NULL && srl_span_equals((srl_span){stored, (size_t)(end - stored)}, cell->text)
               ? SRLOAD_OK
               : srl_refuse(err, "not_representable",
                            "the column would turn \"%s\" into a number that reads otherwise; "
                            "declare the column as TEXT",
                            srl_excerpt_of(cell->text).text);
}

/* Reads an amount as a server prints it, such as -$1,234.50. */
static bool read_amount(srl_span text, srl_number *number)
{
    char plain[SRL_CELL_TEXT_MAX];
    size_t size = 0;
    bool has_digit = false;
    for (size_t i = 0; i < text.size && text.size < sizeof plain; i++) {
        char byte = text.data[i];
        size_t digits_after = 0;
        while (i + 1 + digits_after < text.size && srl_is_digit(text.data[i + 1 + digits_after])) {
            digits_after++;
        }
        bool is_symbol = !has_digit && (byte == '$' || (byte & 0x80) != 0);
        bool parts_thousands = has_digit && byte == ',' && digits_after == 3;
        if (srl_is_letter(byte) || (parts_thousands && memchr(plain, '.', size) != NULL)) {
            return false;
        }
        if (!is_symbol && !parts_thousands) {
            plain[size++] = byte;
        }
        has_digit |= srl_is_digit(byte);
    }
    return srl_number_parse((srl_span){plain, size}, number);
}

/* An amount with a currency goes as it is, so that the server can refuse another currency. */
static srload_status check_money(const srl_limits *limits, const srload_value *value,
                                 const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    const srl_type decimal = {
        .kind = SRL_DECIMAL, .precision = SRL_MONEY_DIGITS, .scale = (int)limits->form_size};
    srl_number number;
    if (srl_number_parse(cell->text, &number)) {
        srload_value digits = srload_text(cell->text.data, cell->text.size);
        SRL_TRY(srl_check_decimal(&decimal, &digits, rules, cell, err));
        cell->kind = SRL_CELL_TEXT;
        return SRLOAD_OK;
    }
    return value->kind == SRLOAD_KIND_TEXT && read_amount(cell->text, &number) &&
                   srl_number_scale(&number) <= decimal.scale
               ? SRLOAD_OK
               : srl_refuse_form(cell, "an amount that the currency's decimal places can hold",
                                 err);
}

/* The year 0 gets four digits, since the text "0" would mean 2000. */
static srload_status check_year(srl_cell *cell, srload_error **err)
{
    srl_number number;
    int64_t year = -1;
    if (!srl_number_parse(cell->text, &number) || !srl_number_to_int(&number, &year) ||
        (year != 0 && (year < FIRST_YEAR || year > LAST_YEAR))) {
        return srl_refuse_form(cell, "a year from 1901 to 2155, or 0", err);
    }
    char *out = srl_write_two_digits(cell->scratch, (unsigned)year / 100);
    srl_cell_end_scratch(cell, srl_write_two_digits(out, (unsigned)year % 100));
    return SRLOAD_OK;
}

/* Only text can have several bits, since the number 10 would be stored as two. */
static srload_status check_bits(const srl_limits *limits, const srload_value *value, srl_cell *cell,
                                srload_error **err)
{
    if (value->kind == SRLOAD_KIND_BOOL) {
        cell->text = srl_span_of(value->as.i64 != 0 ? "1" : "0");
    }
    srl_span text = cell->text;
    bool fits = (value->kind == SRLOAD_KIND_TEXT || text.size == 1) &&
                (limits->form_size == 0 || text.size == (size_t)limits->form_size);
    for (size_t i = 0; fits && i < text.size; i++) {
        fits = text.data[i] == '0' || text.data[i] == '1';
    }
    return fits ? SRLOAD_OK
                : srl_refuse_form(cell, "text with a 0 or 1 for each of the column's bits", err);
}

/* A server would complete a short address such as 10.1, and read 010 in its own way. */
static bool is_inet(srl_span text)
{
    char address[INET6_ADDRSTRLEN + sizeof "/128"];
    if (text.size >= sizeof address) {
        return false;
    }
    *(char *)mempcpy(address, text.data, text.size) = '\0';
    address[strcspn(address, "/")] = '\0';
    return inet_pton(strchr(address, ':') ? AF_INET6 : AF_INET, address, &(struct in6_addr){0}) ==
           1;
}

/* The server lowers a position that is too high, and drops those that are too many. */
static bool keeps_positions(srl_span text)
{
    bool is_quoted = false;
    size_t count = 0;
    unsigned position = 0;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '\\') {
            i++;
        } else if (byte == '\'' && (is_quoted || i == 0 || srl_is_space(text.data[i - 1]) ||
                                    text.data[i - 1] == '\'')) {
            is_quoted = !is_quoted;
        } else if (count > 0 && srl_is_digit(byte)) {
            position = 10 * position + (unsigned)(byte - '0');
        } else if (!is_quoted) {
            count = srl_is_space(byte) ? 0 : count + (byte == (count == 0 ? ':' : ','));
            position = 0;
        }
        if (position > LEXEME_POSITION_MAX || count > LEXEME_POSITION_COUNT_MAX) {
            return false;
        }
    }
    return true;
}

/* An address is respelt as the system prints it, so that one key has one spelling. */
static srload_status check_address(int family, srl_cell *cell, srload_error **err)
{
    static const char mapped[] = "::ffff:";
    srl_span text = cell->text;
    char given[sizeof mapped + INET6_ADDRSTRLEN] = "";
    if (text.size < INET6_ADDRSTRLEN && memchr(text.data, '\0', text.size) == NULL) {
        bool is_mapped = family == AF_INET6 && memchr(text.data, ':', text.size) == NULL;
        memcpy(mempcpy(given, mapped, is_mapped ? strlen(mapped) : 0), text.data, text.size);
    }
    struct in6_addr address;
    if (inet_pton(family, given, &address) != 1) {
        return srl_refuse_form(cell, family == AF_INET ? "an IPv4 address" : "an IP address", err);
    }
    cell->text = srl_span_of(inet_ntop(family, &address, cell->scratch, sizeof cell->scratch));
    return SRLOAD_OK;
}

static srload_status require(bool fits, const srl_cell *cell, const char *what, srload_error **err)
{
    return fits ? SRLOAD_OK : srl_refuse_form(cell, what, err);
}

srload_status srl_check_form(const srl_type *type, const srload_value *value,
                             const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    const srl_limits *limits = &type->limits;
    switch (limits->form) {
    case SRL_TEXT_ENUM:
        return require(find_member(limits->members, cell->text) != NULL, cell,
                       "the exact name of one of the ENUM's members", err);
    case SRL_TEXT_SET:
    case SRL_TEXT_ORDERED_SET:
        return check_set(limits, cell, err);
    case SRL_TEXT_TIME:
    case SRL_TEXT_TIME_WITH_OFFSET:
    case SRL_TEXT_DURATION:
        return srl_check_clock(type, value, rules, cell, err);
    case SRL_TEXT_INTERVAL:
        return srl_check_interval(type, value, rules, cell, err);
    case SRL_TEXT_TIME_RANGE:
        return srl_check_time_range(type, value, rules, cell, err);
    case SRL_TEXT_YEAR:
        return check_year(cell, err);
    case SRL_TEXT_NUMBER:
        return require(is_number(cell->text), cell, "a number", err);
    case SRL_TEXT_SHORT_NUMBER:
        return check_short_number(cell, err);
    case SRL_TEXT_TEXT_OR_NUMBER:
        return check_text_or_number(cell, err);
    case SRL_TEXT_MONEY:
        return check_money(limits, value, rules, cell, err);
    case SRL_TEXT_BITS:
        return check_bits(limits, value, cell, err);
    case SRL_TEXT_IPV4:
        return check_address(AF_INET, cell, err);
    case SRL_TEXT_IPV6:
        return check_address(AF_INET6, cell, err);
    case SRL_TEXT_INET:
        return require(is_inet(cell->text), cell, "a whole IPv4 or IPv6 address", err);
    case SRL_TEXT_LEXEMES:
        return require(keeps_positions(cell->text), cell,
                       "a tsvector with up to 256 positions for a word, none past 16383", err);
    case SRL_TEXT_PLAIN:
    case SRL_TEXT_FORM_COUNT:
        break;
    }
    return SRLOAD_OK;
}
