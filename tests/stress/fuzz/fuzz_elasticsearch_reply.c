/* A reply of Elasticsearch, taken both as a mapping and as the answer to a bulk of three rows. */
#include "drivers/elasticsearch/bulk.h"
#include "drivers/elasticsearch/document.h"
#include "stress/fuzz/fuzz.h"
#include "stress/fuzz/schemas.h"

static void try_as_items(srl_span input)
{
    srl_row_ref rows[] = {{"{}", 2, 0}, {"{}", 2, 1}, {"{}", 2, 2}};
    srl_row_entry entries[SRL_COUNT(rows)] = {{.state = SRL_ROW_MAYBE_WRITTEN}};
    srl_elasticsearch store = {.web.config = &(srload_config){0}};
    srl_bulk bulk = {&store, &(srl_row_load){.base.label = "l", .entries = entries},
                     .text = &(srl_buf){0}};
    srl_reply reply = {.status = 200, .from = {"http", "es", 9200}};
    srl_buf_put_span(&reply.body, input);
    srl_verdict verdict = {.kind = SRL_VERDICT_COMMITTED};
    bool goes_on = srl_elasticsearch_judge_items(&bulk, (srl_row_list){rows, SRL_COUNT(rows)},
                                                 &reply, &verdict);

    /* No row may pass for stored unless it is marked so. */
    size_t settled_count = verdict.rejection_count;
    for (size_t i = 0; i < SRL_COUNT(rows); i++) {
        settled_count += entries[i].state == SRL_ROW_WRITTEN;
    }
    require(goes_on == (verdict.kind == SRL_VERDICT_COMMITTED) &&
            goes_on == (settled_count == SRL_COUNT(rows)));
    for (size_t i = 0; i < verdict.rejection_count; i++) {
        require_legible(verdict.rejections[i].reason);
    }
    srl_verdict_free(&verdict);
    srl_reply_free(&reply);
    srl_buf_free(bulk.text);
}

/* The reply also serves as a document, since its names are those of the mapping. */
static void try_as_mapping(srl_span json)
{
    srl_index_mapping mapping = {0};
    srl_schema schema = {0};
    srl_document_check check = {.layout = &(srl_layout){0}};
    require(srl_index_mapping_read(&mapping, json, ERR) == SRLOAD_OK);
    require(srl_index_mapping_put_columns(&mapping, &schema, ERR) == SRLOAD_OK);
    require_sound_schema(&schema);
    srload_status status =
        srl_check_document(&check, &mapping, srl_json_find(json, "properties").text, ERR);
    require(status == SRLOAD_OK || status == SRLOAD_ERR_ROW);
    srl_document_check_free(&check);
    srl_schema_free(&schema);
    srl_index_mapping_free(&mapping);
}

void fuzz(srl_span input)
{
    try_as_items(input);
    srl_json_reader reader = srl_json_read_row(input);
    for (srl_json_token name, index; srl_json_next(&reader, &name, &index);) {
        try_as_mapping(srl_json_find(index.text, "mappings").text);
    }
}
