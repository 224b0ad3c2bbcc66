/* A row as JSON text, against jansson's reading of it, and through both wire formats. */
#include <jansson.h>

#include "stress/fuzz/table.h"

#define COLUMNS                                                                                    \
    "schema=k INT NOT NULL, b BOOLEAN, i TINYINT DEFAULT '7', l LARGEINT, f FLOAT, d DOUBLE, "     \
    "n DECIMAL(9,2), c CHAR(4), t VARCHAR(64), x VARBINARY(16), day DATE, "                        \
    "at DATETIME DEFAULT CURRENT_TIMESTAMP, j JSON, a ARRAY<ARRAY<STRING>>, aj ARRAY<JSON>, "      \
    "m MAP<DATE,ARRAY<DOUBLE>>, mt MAP<STRING,DECIMAL(5,2)>"

static const char *const setups[] = {
    COLUMNS ", s STRUCT<id INT, Tags ARRAY<STRING>>\nprimary_key=k\nenable_upsert_delete=true",
    COLUMNS "\nformat=csv\nrounding=true\ntimezone=+05:30\nignore_unknown_fields=true",
    "schema=none\ncolumns=k,t,j,a\nignore_unknown_fields=true",
};

static fuzz_table *table_at(size_t index)
{
    static fuzz_table tables[SRL_COUNT(setups)];
    fuzz_table *table = &tables[index];
    srl_span options = srl_span_of(setups[index]);
    if (table->layout.count == 0) {
        require(table_take_options(table, &options) && table_read_options(table) &&
                table_build(table));
    }
    return table;
}

/* jansson cannot hold every number or key, and nests deeper. Otherwise the two must agree. */
static json_t *read_with_both(srl_span text)
{
    json_error_t error;
    json_t *theirs = json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    srl_json_token token;
    if (is_accepted(srl_json_parse(text, &token, ERR), SRLOAD_ERR_ROW)) {
        require(theirs != NULL || json_error_code(&error) == json_error_numeric_overflow ||
                json_error_code(&error) == json_error_null_byte_in_key);
    } else if (memchr(text.data, '\0', text.size) == NULL) { /* jansson passes over some NULs. */
        require(theirs == NULL || strcmp(srload_error_cause(last_error), "too_deep") == 0);
    }
    return theirs;
}

/* The fields that need no conversion are on the wire as they were given. */
static void require_unchanged(const json_t *given, srl_span row)
{
    json_t *sent = json_loadb(row.data, row.size, JSON_ALLOW_NUL, NULL);
    const json_t *text = json_object_get(given, "t");
    const json_t *document = json_object_get(given, "j");
    if (sent != NULL) {
        require(!json_is_string(text) || json_equal(text, json_object_get(sent, "t")));
        require(document == NULL || json_equal(document, json_object_get(sent, "j")));
    }
    json_decref(sent);
}

void fuzz(srl_span input)
{
    json_t *given = read_with_both(input);
    for (size_t i = 0; i < SRL_COUNT(setups); i++) {
        fuzz_table *table = table_at(i);
        if (!table_encode_json(table, input)) {
            continue;
        }
        require(given == NULL || json_is_object(given));
        if (!srl_stream_load_of(&table->format)->is_csv && !table->json.is_delete) {
            require_unchanged(given, srl_buf_span(&table->encoder.row));
        }
        require_round_trip(table);
    }
    json_decref(given);
}
