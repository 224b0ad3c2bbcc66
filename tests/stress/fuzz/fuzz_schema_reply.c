/*
 * The server's descriptions of a table. The input's first line is the reply of either schema
 * endpoint or to DESC, and the rest is the text of SHOW CREATE TABLE.
 */
#include "drivers/starrocks/definition.h"
#include "drivers/starrocks/reply.h"
#include "drivers/starrocks/schema_reply.h"
#include "stress/fuzz/destination.h"
#include "stress/fuzz/schemas.h"

static bool read_endpoint(srl_span body, srl_schema *schema)
{
    srl_reply reply = {.status = 200};
    srl_buf_put_span(&reply.body, body);
    json_t *object = srl_reply_object(&reply);
    const json_t *result = json_object_get(object, "result");
    const json_t *described = json_object_get(object, "data");
    const json_t *columns =
        result != NULL ? json_object_get(result, "columns") : json_object_get(object, "properties");
    srload_status status = described != NULL
                               ? srl_starrocks_parse_description(described, schema, ERR)
                           : result != NULL ? srl_starrocks_parse_v2_schema(result, schema, ERR)
                                            : srl_starrocks_parse_v1_schema(columns, schema, ERR);
    bool is_read = is_accepted(status, SRLOAD_ERR_USAGE);
    if (is_read && described == NULL && json_object_get(result, "indexMetas") == NULL) {
        require(schema->count == json_array_size(columns));
        for (size_t i = 0; i < schema->count; i++) {
            require_same(srl_span_of(schema->columns[i].name),
                         srl_span_of(srl_json_member(json_array_get(columns, i), "name")));
        }
    }
    json_decref(object);
    srl_reply_free(&reply);
    return is_read && schema->count > 0;
}

/* Whatever a server describes is refused at open, or else makes loads that are well formed. */
static void try_using(fuzz_table *table)
{
    if (!table_build(table)) {
        return;
    }
    srl_starrocks *starrocks = destination_open(&table->config);
    require(starrocks != NULL);
    require_whole_headers(starrocks, table);
    destination_close(starrocks);
    if (table->layout.count > 0 && table_encode_json(table, srl_span_of("{}"))) {
        require_round_trip(table);
    }
}

void fuzz(srl_span input)
{
    fuzz_table table = {0};
    srl_span options = srl_span_of("url=fe1\ndatabase=d\ntable=t");
    require(table_take_options(&table, &options) && table_read_options(&table));
    srl_schema *schema = &table.layout.schema;
    if (read_endpoint(take_until(&input, '\n'), schema)) {
        require_sound_schema(schema);
        json_t *rows = json_pack("[{so}]", "Create Table", json_string_nocheck(text_of(input)));
        is_accepted(srl_starrocks_parse_definition(rows, schema, &(bool){0}, ERR),
                    SRLOAD_ERR_CONNECT);
        json_decref(rows);
        require_sound_schema(schema);
        try_using(&table);
    }
    table_free(&table);
}
