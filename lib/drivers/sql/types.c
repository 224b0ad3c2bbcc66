/* The databases' types as ours, with the limits at which they would change a value in silence. */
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

/* The first that fits applies. */
static const struct named_type {
    const char *names;
    int families;
    srl_type_kind kind;
    uint32_t size; /* An integer's bits, or a text's bytes where its name says. */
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

/* Such as "timestamp(3) with time zone[]", taken apart. */
typedef struct spelling {
    char name[40];
    long numbers[2]; /* -1 for one that it lacks. */
    bool is_unsigned;
    bool is_array;
} spelling;

static bool cut_suffix(char *name, const char *suffix)
{
    char *found = strstr(name, suffix);
    if (found != NULL) {
        *found = '\0';
    }
    return found != NULL;
}

static spelling take_apart(const char *text)
{
    spelling self = {.numbers = {-1, -1}};
    for (size_t size = 0; *text != '\0' && size < sizeof self.name - 1;) {
        if (*text != '(') {
            self.name[size++] = srl_lower(*text++);
            continue;
        }
        char *end;
        self.numbers[0] = strtol(text + 1, &end, 10);
        self.numbers[1] = *end == ',' ? strtol(end + 1, &end, 10) : -1;
        if (*end != ')' || self.numbers[0] < 0 || (self.numbers[1] < 0 && strchr(text, ','))) {
            return (spelling){0};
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
            if ((named_types[i].families & (int)family) != 0 && srl_span_is(item, name)) {
                return &named_types[i];
            }
        }
    }
    return NULL;
}

/* SQLite keeps a decimal as a double, and so MariaDB its DOUBLE(m,d). */
static void make_decimal(srl_type *type, const spelling *spelt, srl_db_family family)
{
    long most = type->kind == SRL_FLOAT                               ? FLT_DIG
                : type->kind == SRL_DOUBLE || family == SRL_DB_SQLITE ? DBL_DIG
                                                                      : SRL_DECIMAL_DIGITS_MAX;
    long scale = SRL_MAX(spelt->numbers[1], 0);
    long precision = SRL_MIN(spelt->numbers[0], most);
    bool is_sound = precision >= SRL_MAX(scale, 1);
    *type = is_sound
                ? (srl_type){.kind = SRL_DECIMAL, .precision = (int)precision, .scale = (int)scale}
                : (srl_type){.kind = SRL_ANY};
}

static void set_time_limits(srl_limits *limits, const spelling *spelt, srl_db_family family)
{
    long digits = spelt->numbers[0] >= 0     ? spelt->numbers[0]
                  : family == SRL_DB_MARIADB ? 0
                                             : SECOND_DIGITS;
    for (; digits < SECOND_DIGITS; digits++) {
        limits->tick_micros = 10 * SRL_MAX(limits->tick_micros, 1);
    }
    limits->is_instant = family == SRL_DB_MARIADB ? strcmp(spelt->name, "timestamp") == 0
                                                  : strstr(spelt->name, " with ") != NULL;
    limits->is_wall_clock = !limits->is_instant;
}

static void set_text_limits(srl_type *type, const spelling *spelt, srl_db_family family)
{
    bool is_text = type->kind != SRL_VARBINARY;
    if (spelt->numbers[0] > 0) {
        type->length = (uint32_t)SRL_MIN(spelt->numbers[0], INT32_MAX);
        type->limits.counts_chars = is_text;
    }
    type->limits.is_uuid = strcmp(spelt->name, "uuid") == 0;
    type->limits.refuses_nul = is_text && family != SRL_DB_MARIADB;
    type->limits.is_padded = type->kind == SRL_CHAR || strcmp(spelt->name, "binary") == 0;
}

static void make_scalar(srl_type *type, const spelling *spelt, srl_db_family family)
{
    const struct named_type *named = find(spelt->name, family);
    type->kind = named != NULL ? named->kind : SRL_ANY;
    bool is_real = type->kind == SRL_FLOAT || type->kind == SRL_DOUBLE;
    if (type->kind == SRL_DECIMAL || (is_real && spelt->numbers[1] >= 0)) {
        make_decimal(type, spelt, family);
    } else if (is_real) {
        type->limits.is_plain_real = family != SRL_DB_POSTGRESQL;
    } else if (type->kind == SRL_DATETIME) {
        set_time_limits(&type->limits, spelt, family);
    } else if (srl_type_has_length(type)) {
        type->length = named->size;
        set_text_limits(type, spelt, family);
    } else if (type->kind >= SRL_TINYINT && type->kind <= SRL_LARGEINT && spelt->is_unsigned &&
               family != SRL_DB_SQLITE) {
        type->kind = SRL_MIN(type->kind + 1, SRL_LARGEINT);
        type->limits.unsigned_bits = named->size;
    }
}

srload_status srl_db_parse_type(const char *text, srl_db_family family, srl_type *type,
                                srload_error **err)
{
    spelling spelt = take_apart(text);
    if (spelt.is_array && family == SRL_DB_POSTGRESQL) {
        type->kind = SRL_ARRAY;
        if ((type = srl_push(&type->children, &type->child_count, sizeof *type)) == NULL) {
            return srl_fail_nomem(err);
        }
    } else if (spelt.is_array) {
        return SRLOAD_OK;
    }
    make_scalar(type, &spelt, family);
    return SRLOAD_OK;
}
