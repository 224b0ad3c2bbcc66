/*
 * Maps the databases' types to column types, with the limits beyond which a database would change a
 * value in silence.
 */
#include <float.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "drivers/sql/dialect.h"

enum {
    /* ODBC's catalogue names a type as PostgreSQL does. */
    POSTGRESQL = SRL_DB_POSTGRESQL | SRL_DB_STANDARD,
    MARIADB = SRL_DB_MARIADB,
    SQLITE = SRL_DB_SQLITE,
    ALL = POSTGRESQL | MARIADB | SQLITE,
    SECOND_DIGITS = 6,
};

/* The first entry that has the name and the family applies. A name may begin or end in `*`. */
static const struct named_type {
    const char *names;
    int families;
    srl_type_kind kind;
    /* This is an integer's bits, the bytes that a text's name implies, or an interval's last field.
     */
    uint32_t size;
    srl_text_form form;
} named_types[] = {
    {"int,integer", SQLITE, SRL_BIGINT, .size = 64},
    {"real,float", SQLITE, SRL_DOUBLE, .size = 0},
    {"char,character", SQLITE, SRL_VARCHAR, .size = 0},
    {"tinytext", MARIADB, SRL_VARCHAR, .size = 255},
    {"text", MARIADB, SRL_VARCHAR, .size = 65535},
    {"mediumtext", MARIADB, SRL_VARCHAR, .size = 16777215},
    {"bit", MARIADB, SRL_LARGEINT, .size = 64},
    {"json,jsonb", POSTGRESQL | MARIADB, SRL_JSON, .size = 0},
    {"boolean,bool", ALL, SRL_BOOLEAN, .size = 0},
    {"tinyint", ALL, SRL_TINYINT, .size = 8},
    {"smallint", ALL, SRL_SMALLINT, .size = 16},
    {"int,integer,mediumint", ALL, SRL_INT, .size = 32},
    {"bigint", ALL, SRL_BIGINT, .size = 64},
    {"real,float", ALL, SRL_FLOAT, .size = 0},
    {"double,double precision", ALL, SRL_DOUBLE, .size = 0},
    {"decimal,numeric", ALL, SRL_DECIMAL, .size = 0},
    {"char,character", ALL, SRL_CHAR, .size = 0},
    {"varchar,character varying,text,longtext,clob", ALL, SRL_VARCHAR, .size = 0},
    {"uuid", ALL & ~SQLITE, SRL_VARCHAR, .size = 0},
    {"binary,varbinary,bytea,tinyblob,blob,mediumblob,longblob", ALL, SRL_VARBINARY, .size = 0},
    {"date", ALL, SRL_DATE, .size = 0},
    {"datetime,timestamp,timestamp without time zone,timestamp with time zone", ALL, SRL_DATETIME,
     .size = 0},
    {"oid", POSTGRESQL, SRL_INT, .size = 32},
    {"name", POSTGRESQL, SRL_VARCHAR, .size = 63},
    {"\"char\"", POSTGRESQL, SRL_VARCHAR, .size = 1},
    {"time,time without time zone", POSTGRESQL, SRL_VARCHAR, .form = SRL_TEXT_TIME},
    {"time with time zone", POSTGRESQL, SRL_VARCHAR, .form = SRL_TEXT_TIME_WITH_OFFSET},
    {"interval,interval second,interval day to second,interval hour to second,"
     "interval minute to second",
     POSTGRESQL, SRL_VARCHAR, SRL_FIELD_SECOND, SRL_TEXT_INTERVAL},
    {"interval minute,interval day to minute,interval hour to minute", POSTGRESQL, SRL_VARCHAR,
     SRL_FIELD_MINUTE, SRL_TEXT_INTERVAL},
    {"interval hour,interval day to hour", POSTGRESQL, SRL_VARCHAR, SRL_FIELD_HOUR,
     SRL_TEXT_INTERVAL},
    {"interval day", POSTGRESQL, SRL_VARCHAR, SRL_FIELD_DAY, SRL_TEXT_INTERVAL},
    {"interval month,interval year to month", POSTGRESQL, SRL_VARCHAR, SRL_FIELD_MONTH,
     SRL_TEXT_INTERVAL},
    {"interval year", POSTGRESQL, SRL_VARCHAR, SRL_FIELD_YEAR, SRL_TEXT_INTERVAL},
    {"daterange,tsrange,tstzrange,datemultirange,tsmultirange,tstzmultirange", POSTGRESQL,
     SRL_VARCHAR, .form = SRL_TEXT_TIME_RANGE},
    {"money", POSTGRESQL, SRL_VARCHAR, .form = SRL_TEXT_MONEY},
    {"bit,bit varying", POSTGRESQL, SRL_VARCHAR, .form = SRL_TEXT_BITS},
    {"inet,cidr", POSTGRESQL, SRL_VARCHAR, .form = SRL_TEXT_INET},
    {"tsvector", POSTGRESQL, SRL_VARCHAR, .form = SRL_TEXT_LEXEMES},
    {"time", MARIADB, SRL_VARCHAR, .form = SRL_TEXT_DURATION},
    {"year", MARIADB, SRL_VARCHAR, .form = SRL_TEXT_YEAR},

    /* The server stores what the text of one of these says, or rejects the row. */
    {"bpchar,citext,xml,ltree,macaddr,macaddr8,tsquery,jsonpath,pg_lsn,int4range,int8range,"
     "numrange,int4multirange,int8multirange,nummultirange,point,line,lseg,box,path,polygon,circle",
     POSTGRESQL, SRL_VARCHAR, .size = 0},
    {"inet4,inet6", MARIADB, SRL_VARCHAR, .size = 0},

    /* SQLite takes any name, and finds the column's affinity by these rules. */
    {"*int*", SQLITE, SRL_BIGINT, .size = 64},
    {"*char*,*clob*,*text*", SQLITE, SRL_VARCHAR, .size = 0},
    {"*blob*", SQLITE, SRL_VARBINARY, .size = 0},
    {"*real*,*floa*,*doub*", SQLITE, SRL_DOUBLE, .size = 0},
    {"number,money", SQLITE, SRL_VARCHAR, .form = SRL_TEXT_SHORT_NUMBER},
    {"!any,*", SQLITE, SRL_VARCHAR, .form = SRL_TEXT_TEXT_OR_NUMBER},
};

/* The parts of a type's name, such as "timestamp(3) with time zone[]". */
typedef struct parsed_name {
    char name[40];
    long numbers[2]; /* These are the numbers in parentheses, with -1 for a missing one. */
    bool is_unsigned;
    bool is_array;
} parsed_name;

static bool cut_suffix(char *name, const char *suffix)
{
    char *found = strstr(name, suffix);
    if (found != NULL) {
        *found = '\0';
    }
    return found != NULL;
}

static parsed_name parse_name(const char *text)
{
    parsed_name self = {.numbers = {-1, -1}};
    for (size_t size = 0; *text != '\0' && size < sizeof self.name - 1;) {
        if (*text != '(') {
            self.name[size++] = srl_lower(*text++);
            continue;
        }
        char *end;
        self.numbers[0] = strtol(text + 1, &end, 10);
        self.numbers[1] = *end == ',' ? strtol(end + 1, &end, 10) : -1;
        if (*end != ')' || self.numbers[0] < 0 || (self.numbers[1] < 0 && strchr(text, ','))) {
            return (parsed_name){0};
        }
        text = end + 1;
    }
    cut_suffix(self.name, " /*");
    self.is_array = cut_suffix(self.name, "[]");
    self.is_unsigned = cut_suffix(self.name, " unsigned") || srl_is_listed("bit,oid", self.name);
    self.name[srl_span_trim(srl_span_of(self.name)).size] = '\0';
    return self;
}

static const struct named_type *find(const char *name, srl_db_family family)
{
    for (size_t i = 0; name[0] != '\0' && i < SRL_COUNT(named_types); i++) {
        if ((named_types[i].families & (int)family) != 0 &&
            srl_is_listed(named_types[i].names, name)) {
            return &named_types[i];
        }
    }
    return NULL;
}

/*
 * SQLite stores a DECIMAL as a double, and so does MariaDB a DOUBLE(m,d), which limits the digits.
 */
static void make_decimal(srl_type *type, const parsed_name *parsed, srl_db_family family)
{
    long most = type->kind == SRL_FLOAT                               ? FLT_DIG
                : type->kind == SRL_DOUBLE || family == SRL_DB_SQLITE ? DBL_DIG
                                                                      : SRL_DECIMAL_DIGITS_MAX;
    long scale = SRL_MAX(parsed->numbers[1], 0);
    long precision = SRL_MIN(parsed->numbers[0], most);
    bool is_valid = precision >= SRL_MAX(scale, 1);
    if (parsed->numbers[0] < 0) {
        *type = (srl_type){.kind = SRL_VARCHAR};
        type->limits.form = family == SRL_DB_SQLITE ? SRL_TEXT_SHORT_NUMBER : SRL_TEXT_NUMBER;
    } else if (is_valid) {
        *type = (srl_type){.kind = SRL_DECIMAL, .precision = (int)precision, .scale = (int)scale};
    } else {
        *type = srl_any_type;
    }
}

static void set_tick(srl_limits *limits, const parsed_name *parsed, srl_db_family family)
{
    long digits = parsed->numbers[0] >= 0    ? parsed->numbers[0]
                  : family == SRL_DB_MARIADB ? 0
                                             : SECOND_DIGITS;
    for (; digits < SECOND_DIGITS; digits++) {
        limits->tick_micros = 10 * SRL_MAX(limits->tick_micros, 1);
    }
}

static void set_time_limits(srl_limits *limits, const parsed_name *parsed, srl_db_family family)
{
    set_tick(limits, parsed, family);
    limits->is_instant = family == SRL_DB_MARIADB ? strcmp(parsed->name, "timestamp") == 0
                                                  : strstr(parsed->name, " with ") != NULL;
    limits->is_wall_clock = !limits->is_instant;
}

static void set_text_limits(srl_type *type, const parsed_name *parsed, srl_db_family family)
{
    bool is_text = type->kind != SRL_VARBINARY;
    if (parsed->numbers[0] > 0) {
        type->length = (uint32_t)SRL_MIN(parsed->numbers[0], INT32_MAX);
        type->limits.counts_chars = is_text;
    }
    type->limits.is_uuid = strcmp(parsed->name, "uuid") == 0;
    type->limits.refuses_zero_byte = is_text && family != SRL_DB_MARIADB;
    type->limits.is_padded = type->kind == SRL_CHAR || strcmp(parsed->name, "binary") == 0;
}

static void set_form(srl_type *type, const struct named_type *named, const parsed_name *parsed,
                     srl_db_family family)
{
    srl_limits *limits = &type->limits;
    long number = parsed->numbers[0];
    if ((named->form == SRL_TEXT_YEAR && number == 2) ||
        (named->form == SRL_TEXT_MONEY && (number < 0 || number > SRL_MONEY_DIGITS))) {
        *type = srl_any_type;
        return;
    }
    limits->form = named->form;
    limits->form_size = named->size;
    if (named->form == SRL_TEXT_MONEY || strcmp(parsed->name, "bit") == 0) {
        limits->form_size = SRL_MAX(number, 0);
    } else if (named->form == SRL_TEXT_TIME_RANGE) {
        limits->is_instant = srl_text_starts_nocase(parsed->name, "tstz");
        limits->is_wall_clock = !limits->is_instant && srl_text_starts_nocase(parsed->name, "ts");
    } else if (family != SRL_DB_SQLITE && srl_is_listed("time*,interval*", parsed->name)) {
        set_tick(limits, parsed, family);
    }
}

static void make_scalar(srl_type *type, const parsed_name *parsed, srl_db_family family)
{
    const struct named_type *named = find(parsed->name, family);
    type->kind = named != NULL ? named->kind : SRL_ANY;
    bool is_real = type->kind == SRL_FLOAT || type->kind == SRL_DOUBLE;
    if (type->kind == SRL_DECIMAL || (is_real && parsed->numbers[1] >= 0)) {
        make_decimal(type, parsed, family);
    } else if (named != NULL && named->form != SRL_TEXT_PLAIN) {
        set_form(type, named, parsed, family);
    } else if (type->kind == SRL_JSON) {
        type->limits.has_exact_numbers = family != SRL_DB_MARIADB;
    } else if (is_real) {
        type->limits.is_plain_real = family != SRL_DB_POSTGRESQL;
    } else if (type->kind == SRL_DATETIME) {
        set_time_limits(&type->limits, parsed, family);
    } else if (srl_type_has_length(type)) {
        type->length = named->size;
        set_text_limits(type, parsed, family);
    } else if (type->kind >= SRL_TINYINT && type->kind <= SRL_LARGEINT && parsed->is_unsigned &&
               family != SRL_DB_SQLITE) {
        type->kind = SRL_MIN(type->kind + 1, SRL_LARGEINT);
        type->limits.unsigned_bits = named->kind == SRL_LARGEINT && parsed->numbers[0] > 0
                                         ? SRL_MIN(parsed->numbers[0], named->size)
                                         : named->size;
    }
}

/*
 * Reads the members of an ENUM or a SET, such as 'a','it''s'). The catalogue shows a character that
 * it cannot hold as a question mark, so the members are not known if there is one.
 */
static bool read_members(const char *list, srl_buf *out)
{
    static const char escaped[256] = {['\\'] = '\\', ['n'] = '\n', ['r'] = '\r'};
    srl_span text = srl_span_of(list);
    if (strchr(list, '?') != NULL || strchr(list, SRL_MEMBER_END) != NULL ||
        srl_utf8_valid_size(text) < text.size) {
        return false;
    }
    for (const char *at = list; *at++ == '\''; at += 2) {
        for (; at[0] != '\'' || at[1] == '\''; at++) {
            char byte = *at;
            if (byte == '\\') {
                byte = escaped[(unsigned char)*++at];
            }
            if (byte == '\0') {
                return false;
            }
            at += byte == '\'';
            srl_buf_put_char(out, byte);
        }
        srl_buf_put_char(out, SRL_MEMBER_END);
        if (at[1] != ',') {
            return at[1] == ')';
        }
    }
    return false;
}

static srload_status make_choice(srl_type *type, srl_text_form form, const char *text,
                                 srload_error **err)
{
    srl_buf members = {0};
    if (!read_members(strchr(text, '(') + 1, &members)) {
        srl_buf_free(&members);
        return SRLOAD_OK;
    }
    *type = (srl_type){SRL_VARCHAR, .limits = {.form = form, .members = srl_buf_take(&members)}};
    return type->limits.members != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

srload_status srl_db_parse_type(const char *text, srl_db_family family, srl_type *type,
                                srload_error **err)
{
    if (family == SRL_DB_MARIADB && srl_is_listed("enum(*,set(*", text)) {
        return make_choice(type, srl_lower(text[0]) == 'e' ? SRL_TEXT_ENUM : SRL_TEXT_SET, text,
                           err);
    }
    parsed_name parsed = parse_name(text);
    if (parsed.is_array && ((int)family & POSTGRESQL) != 0) {
        type->kind = SRL_ARRAY;
        if ((type = srl_push(&type->children, &type->child_count, sizeof *type)) == NULL) {
            return srl_fail_nomem(err);
        }
    } else if (parsed.is_array) {
        return SRLOAD_OK;
    }
    make_scalar(type, &parsed, family);

    /* An array may have any number of dimensions, whatever its column declares. */
    type->limits.accepts_arrays = parsed.is_array && type->kind != SRL_JSON;
    return SRLOAD_OK;
}
