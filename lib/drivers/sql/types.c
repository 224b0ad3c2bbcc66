/*
 * Maps the databases' types to column types, with the limits beyond which a database would change a
 * value in silence.
 */
#include <float.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/sql/dialect.h"

enum {
    POSTGRESQL = SRL_DB_POSTGRESQL,
    MARIADB = SRL_DB_MARIADB,
    SQLITE = SRL_DB_SQLITE,
    ALL = POSTGRESQL | MARIADB | SQLITE | SRL_DB_STANDARD,
    SECOND_DIGITS = 6,
};

/* The first entry that has the name and the family applies. */
static const struct named_type {
    const char *names;
    int families;
    srl_type_kind kind;
    /* This is an integer's width in bits, or the bytes of a text type whose name implies a size. */
    uint32_t size;
} named_types[] = {
    {"int,integer", SQLITE, SRL_BIGINT, 64},
    {"real,float", SQLITE, SRL_DOUBLE, 0},
    {"char,character", SQLITE, SRL_VARCHAR, 0},
    {"tinytext", MARIADB, SRL_VARCHAR, 255},
    {"text", MARIADB, SRL_VARCHAR, 65535},
    {"mediumtext", MARIADB, SRL_VARCHAR, 16777215},
    {"bit", MARIADB, SRL_LARGEINT, 64},
    {"json,jsonb", POSTGRESQL | MARIADB, SRL_JSON, 0},
    {"boolean,bool", ALL, SRL_BOOLEAN, 0},
    {"tinyint", ALL, SRL_TINYINT, 8},
    {"smallint", ALL, SRL_SMALLINT, 16},
    {"int,integer,mediumint", ALL, SRL_INT, 32},
    {"bigint", ALL, SRL_BIGINT, 64},
    {"real,float", ALL, SRL_FLOAT, 0},
    {"double,double precision", ALL, SRL_DOUBLE, 0},
    {"decimal,numeric", ALL, SRL_DECIMAL, 0},
    {"char,character", ALL, SRL_CHAR, 0},
    {"varchar,character varying,text,longtext,clob", ALL, SRL_VARCHAR, 0},
    {"uuid", ALL & ~SQLITE, SRL_VARCHAR, 0},
    {"binary,varbinary,bytea,tinyblob,blob,mediumblob,longblob", ALL, SRL_VARBINARY, 0},
    {"date", ALL, SRL_DATE, 0},
    {"datetime,timestamp,timestamp without time zone,timestamp with time zone", ALL, SRL_DATETIME,
     0},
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
    self.is_array = cut_suffix(self.name, "[]");
    self.is_unsigned = cut_suffix(self.name, " unsigned") || strcmp(self.name, "bit") == 0;
    return self;
}

static const struct named_type *find(const char *name, srl_db_family family)
{
    for (size_t i = 0; i < SRL_COUNT(named_types); i++) {
        srl_span list = srl_span_of(named_types[i].names);
        for (srl_span item; srl_next_item(&list, ',', &item);) {
            if ((named_types[i].families & (int)family) != 0 && srl_span_is_nocase(item, name)) {
                return &named_types[i];
            }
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
    *type = is_valid
                ? (srl_type){.kind = SRL_DECIMAL, .precision = (int)precision, .scale = (int)scale}
                : (srl_type){.kind = SRL_ANY};
}

static void set_time_limits(srl_limits *limits, const parsed_name *parsed, srl_db_family family)
{
    long digits = parsed->numbers[0] >= 0    ? parsed->numbers[0]
                  : family == SRL_DB_MARIADB ? 0
                                             : SECOND_DIGITS;
    for (; digits < SECOND_DIGITS; digits++) {
        limits->tick_micros = 10 * SRL_MAX(limits->tick_micros, 1);
    }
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

static void make_scalar(srl_type *type, const parsed_name *parsed, srl_db_family family)
{
    const struct named_type *named = find(parsed->name, family);
    type->kind = named != NULL ? named->kind : SRL_ANY;
    bool is_real = type->kind == SRL_FLOAT || type->kind == SRL_DOUBLE;
    if (type->kind == SRL_DECIMAL || (is_real && parsed->numbers[1] >= 0)) {
        make_decimal(type, parsed, family);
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
        type->limits.unsigned_bits = named->size;
    }
}

srload_status srl_db_parse_type(const char *text, srl_db_family family, srl_type *type,
                                srload_error **err)
{
    parsed_name parsed = parse_name(text);
    if (parsed.is_array && family == SRL_DB_POSTGRESQL) {
        type->kind = SRL_ARRAY;
        if ((type = srl_push(&type->children, &type->child_count, sizeof *type)) == NULL) {
            return srl_fail_nomem(err);
        }
    } else if (parsed.is_array) {
        return SRLOAD_OK;
    }
    make_scalar(type, &parsed, family);
    return SRLOAD_OK;
}
