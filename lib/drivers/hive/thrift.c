#include "drivers/hive/thrift.h"

#include "base/alloc.h"
#include "base/text/text.h"

const srl_thrift *srl_thrift_field(const srl_thrift *value, int id)
{
    static const srl_thrift absent;
    for (size_t i = 0; value->type == SRL_THRIFT_STRUCT && i < value->count; i++) {
        if (value->items[i].id == id) {
            return &value->items[i];
        }
    }
    return &absent;
}

const char *srl_thrift_text(const srl_thrift *value, int id)
{
    const srl_thrift *field = srl_thrift_field(value, id);
    return field->type == SRL_THRIFT_STRING ? field->text.data : "";
}

srl_thrift *srl_thrift_find(const srl_thrift *map, const char *key)
{
    bool has_texts = map->key_type == SRL_THRIFT_STRING && map->item_type == SRL_THRIFT_STRING;
    for (size_t i = 0; has_texts && i < map->count; i += 2) {
        if (srl_span_equals(map->items[i].text, srl_span_of(key))) {
            return &map->items[i + 1];
        }
    }
    return NULL;
}

void srl_thrift_reply_free(srl_thrift_reply *reply)
{
    for (size_t i = 0; i < reply->block_count; i++) {
        srl_free(reply->blocks[i]);
    }
    srl_free(reply->blocks);
    *reply = (srl_thrift_reply){0};
}
