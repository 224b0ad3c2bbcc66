#include "schema/names.h"

#include "base/alloc.h"
#include "base/text/text.h"

/* Takes the next item, which ends at a comma outside backticks. */
static srl_span take_item(srl_span *list)
{
    size_t size = 0;
    for (bool is_quoted = false; size < list->size && (is_quoted || list->data[size] != ',');) {
        is_quoted ^= list->data[size++] == '`';
    }
    srl_span item = srl_span_trim((srl_span){list->data, size});
    size += size < list->size;
    *list = (srl_span){list->data + size, list->size - size};
    return item;
}

srload_status srl_names_add(srl_names *names, srl_span item, srload_error **err)
{
    if (names->count == SRL_COLUMNS_MAX) {
        return srl_bad_option(err, "more than the limit of %d columns", SRL_COLUMNS_MAX);
    }
    char **name = srl_push(&names->items, &names->count, sizeof *name);
    if (name == NULL || (*name = srl_strndup(item.data, item.size)) == NULL) {
        return srl_fail_nomem(err);
    }
    return srl_name_check(*name, err);
}

static srload_status parse_name(srl_span item, srl_names *names, srload_error **err)
{
    bool is_quoted = item.size >= 2 && item.data[0] == '`' &&
                     memchr(item.data + 1, '`', item.size - 1) == item.data + item.size - 1;
    if (is_quoted) {
        item = (srl_span){item.data + 1, item.size - 2};
    } else if (memchr(item.data, '=', item.size) != NULL) {
        return srl_bad_option(err, "\"%s\" is not a name; give expressions as expression.COLUMN",
                              srl_excerpt_of(item).text);
    }
    return srl_names_add(names, item, err);
}

srload_status srl_names_parse(const char *option, const char *text, srl_names *names,
                              srload_error **err)
{
    srl_span list = srl_span_trim(srl_span_without_bom(srl_span_of(text != NULL ? text : "")));
    while (list.size > 0) {
        srload_status status = parse_name(take_item(&list), names, err);
        if (status != SRLOAD_OK) {
            srl_error_prefix(err, "%s", option);
            return status;
        }
    }
    return SRLOAD_OK;
}

void srl_names_free(srl_names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        srl_free(names->items[i]);
    }
    srl_free(names->items);
    *names = (srl_names){0};
}

srload_status srl_name_check(const char *name, srload_error **err)
{
    srl_span text = srl_span_of(name);
    const char *problem = NULL;
    if (text.size == 0 || text.size > SRL_NAME_MAX_BYTES) {
        problem = text.size == 0 ? "it is empty" : "it is too long";
    } else if (strchr(name, '`') != NULL) {
        problem = "the server would drop its backtick";
    } else if (!srl_span_is_one_line(text)) {
        problem = "it holds a control character or is not UTF-8";
    } else if (srl_text_is_nocase(name, SRL_OP_NAME) ||
               srl_text_is_nocase(name, SRL_JSON_NULL_NAME)) {
        problem = "it is reserved; for deletes, set enable_upsert_delete";
    }
    return problem == NULL ? SRLOAD_OK
                           : srl_bad_option(err, "\"%s\" cannot name a column in a load: %s",
                                            srl_excerpt_of(text).text, problem);
}

static srl_span fold_case(char folded[SRL_NAME_MAX_BYTES + 1], srl_span name)
{
    size_t size = SRL_MIN(name.size, SRL_NAME_MAX_BYTES + 1);
    for (size_t i = 0; i < size; i++) {
        folded[i] = srl_lower(name.data[i]);
    }
    return (srl_span){folded, size};
}

srload_status srl_index_add(srl_keymap *index, const char *name, size_t place, srload_error **err)
{
    char folded[SRL_NAME_MAX_BYTES + 1];
    size_t count = index->count;
    srl_keymap_value *value = srl_keymap_add(index, fold_case(folded, srl_span_of(name)));
    if (value == NULL) {
        return srl_fail_nomem(err);
    }
    if (index->count == count) {
        return srl_bad_option(err, "column `%s` is given twice", name);
    }
    value->index = place;
    return SRLOAD_OK;
}

bool srl_index_find(const srl_keymap *index, srl_span name, size_t *place)
{
    char folded[SRL_NAME_MAX_BYTES + 1];
    const srl_keymap_value *value = srl_keymap_find(index, fold_case(folded, name));
    *place = value != NULL ? value->index : 0;
    return value != NULL;
}
