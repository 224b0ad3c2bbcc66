#include "drivers/elasticsearch/mapping.h"

#include "base/alloc.h"
#include "base/text/json.h"
#include "base/text/number.h"
#include "base/text/text.h"

/*
 * The server keeps a document as it is sent. So every real is a DOUBLE column, which leaves its
 * digits alone, and only its risk has the field's width.
 */
static const struct field_type {
    const char *names;
    srl_type_kind column_kind;
    srl_field_risk risk;
    srl_type_kind number_kind;
} field_types[] = {
    {"keyword,text,wildcard,match_only_text", SRL_VARCHAR, SRL_RISK_NONE, SRL_ANY},
    {"object,nested,passthrough", SRL_JSON, SRL_RISK_MEMBERS, SRL_ANY},
    {"long", SRL_BIGINT, SRL_RISK_NUMBER, SRL_BIGINT},
    {"integer", SRL_INT, SRL_RISK_NUMBER, SRL_INT},
    {"short", SRL_SMALLINT, SRL_RISK_NUMBER, SRL_SMALLINT},
    {"byte", SRL_TINYINT, SRL_RISK_NUMBER, SRL_TINYINT},
    {"unsigned_long", SRL_LARGEINT, SRL_RISK_NUMBER, SRL_LARGEINT},
    {"double", SRL_DOUBLE, SRL_RISK_NUMBER, SRL_DOUBLE},
    {"float", SRL_DOUBLE, SRL_RISK_NUMBER, SRL_FLOAT},
    {"half_float", SRL_DOUBLE, SRL_RISK_HALF_FLOAT, SRL_FLOAT},
    {"scaled_float", SRL_DOUBLE, SRL_RISK_SCALED_FLOAT, SRL_DOUBLE},
    {"date", SRL_DATETIME, SRL_RISK_MILLISECONDS, SRL_ANY},
    {"date_nanos", SRL_DATETIME, SRL_RISK_NONE, SRL_ANY},
    {"boolean", SRL_BOOLEAN, SRL_RISK_NONE, SRL_ANY},
    {"binary", SRL_VARBINARY, SRL_RISK_NONE, SRL_ANY},
    {"flattened,flat_object", SRL_JSON, SRL_RISK_NONE, SRL_ANY},
    {"long_range", SRL_ANY, SRL_RISK_NUMBER, SRL_BIGINT},
    {"integer_range", SRL_ANY, SRL_RISK_NUMBER, SRL_INT},
    {"double_range", SRL_ANY, SRL_RISK_NUMBER, SRL_DOUBLE},
    {"float_range", SRL_ANY, SRL_RISK_NUMBER, SRL_FLOAT},
    {"date_range", SRL_ANY, SRL_RISK_MILLISECONDS, SRL_ANY},
    {"dense_vector,knn_vector", SRL_ANY, SRL_RISK_NUMBER, SRL_FLOAT},
    {"ip,ip_range,geo_point,geo_shape,point,shape,xy_point,xy_shape,constant_keyword,"
     "counted_keyword,icu_collation_keyword,version,search_as_you_type,completion,token_count,"
     "annotated_text,semantic_text,semantic,pattern_text,murmur3,join,percolator,alias",
     SRL_ANY, SRL_RISK_NONE, SRL_ANY},
};

/* Returns the text of a setting without its quotes. It is empty if the setting is absent. */
static srl_span setting(srl_span node, const char *name)
{
    srl_json_token value = srl_json_find(node, name);
    return value.kind == SRL_JSON_STRING ? (srl_span){value.text.data + 1, value.text.size - 2}
                                         : value.text;
}

static srl_span type_name_of(srl_span node)
{
    srl_span name = setting(node, "type");
    return name.size > 0 ? name : srl_span_of("object");
}

static struct field_type type_of(srl_span node, srl_span name)
{
    /* A disabled field is only stored, and need not be an object. */
    if (srl_span_is_nocase(setting(node, "enabled"), "false")) {
        return (struct field_type){.risk = SRL_RISK_NONE};
    }
    for (size_t i = 0; i < SRL_COUNT(field_types); i++) {
        if (srl_span_is_listed(field_types[i].names, name)) {
            return field_types[i];
        }
    }
    return (struct field_type){.risk = SRL_RISK_UNKNOWN};
}

static bool is_dynamic(srl_span node, bool is_parent_dynamic)
{
    srl_span dynamic = setting(node, "dynamic");
    return dynamic.size == 0 ? is_parent_dynamic : !srl_span_is_listed("false,strict", dynamic);
}

static srl_mapped_field read_field(srl_span node, bool is_parent_dynamic)
{
    srl_span name = type_name_of(node);
    struct field_type type = type_of(node, name);
    srl_mapped_field field = {.type_name = name,
                              .risk = type.risk,
                              .number_kind = type.number_kind,
                              .is_range = srl_span_contains(name, "_range")};
    if (type.risk == SRL_RISK_MEMBERS) {
        field.is_dynamic = is_dynamic(node, is_parent_dynamic);
    } else if (type.risk != SRL_RISK_NONE) {
        srl_number factor;
        field.ignores_malformed = srl_span_is_nocase(setting(node, "ignore_malformed"), "true");
        field.counts_seconds = srl_span_contains(setting(node, "format"), "epoch_second");
        field.scaling_factor = srl_number_parse(setting(node, "scaling_factor"), &factor)
                                   ? srl_number_to_double(&factor)
                                   : 1;
    }
    return field;
}

static srl_json_reader read_members(srl_span node, const char *name)
{
    srl_json_token members = srl_json_find(node, name);
    return srl_json_read_row(members.kind == SRL_JSON_OBJECT ? members.text : srl_span_of("{}"));
}

static bool add_field(srl_index_mapping *mapping, srl_mapped_field field)
{
    srl_mapped_field *added = srl_push(&mapping->fields, &mapping->count, sizeof *added);
    if (added != NULL) {
        *added = field;
    }
    return added != NULL;
}

/* Adds the fields within an object, whose path and dot are in `path`. Is false without memory. */
static bool add_members(srl_index_mapping *mapping, srl_span object, bool is_object_dynamic,
                        srl_buf *path)
{
    size_t start = path->size;
    srl_json_reader members = read_members(object, "properties");
    for (srl_json_token name, node; srl_json_next(&members, &name, &node);) {
        path->size = start;
        srl_json_put_bare(path, &name);
        srl_mapped_field field = read_field(node.text, is_object_dynamic);
        srl_keymap_value *entry = srl_keymap_add(&mapping->paths, srl_buf_span(path));
        size_t place = mapping->count;
        if (path->failed || entry == NULL || !add_field(mapping, field)) {
            return false;
        }
        entry->index = place;
        srl_json_reader subfields = read_members(node.text, "fields");
        for (srl_json_token key, subfield; srl_json_next(&subfields, &key, &subfield);) {
            if (!add_field(mapping, read_field(subfield.text, false))) {
                return false;
            }
            mapping->fields[place].subfield_count++;
        }
        srl_buf_put_char(path, '.');
        if (field.risk == SRL_RISK_MEMBERS &&
            !add_members(mapping, node.text, field.is_dynamic, path)) {
            return false;
        }
    }
    return true;
}

/* Up to version 6, the mapping lies one level deeper, under its type's name. */
static srl_span skip_type_name(srl_span json)
{
    srl_json_reader reader = srl_json_read_row(json);
    srl_json_token name;
    srl_json_token inner;
    return srl_json_find(json, "properties").text.size == 0 &&
                   srl_json_next(&reader, &name, &inner) &&
                   srl_json_find(inner.text, "properties").text.size > 0
               ? inner.text
               : json;
}

srload_status srl_index_mapping_read(srl_index_mapping *mapping, srl_span json, srload_error **err)
{
    json = json.size > 0 ? skip_type_name(json) : srl_span_of("{}");
    if ((mapping->text = srl_strndup(json.data, json.size)) == NULL) {
        return srl_fail_nomem(err);
    }
    srl_span root = srl_span_of(mapping->text);
    mapping->is_dynamic =
        is_dynamic(root, true) && !srl_span_is_nocase(setting(root, "enabled"), "false");
    srl_buf path = {0};
    bool is_whole = add_members(mapping, root, mapping->is_dynamic, &path);
    srl_buf_free(&path);
    return is_whole ? SRLOAD_OK : srl_fail_nomem(err);
}

void srl_index_mapping_free(srl_index_mapping *mapping)
{
    srl_free(mapping->text);
    srl_free(mapping->fields);
    srl_keymap_free(&mapping->paths);
}

const srl_mapped_field *srl_index_mapping_find(const srl_index_mapping *mapping, srl_span path)
{
    const srl_keymap_value *entry = srl_keymap_find(&mapping->paths, path);
    return entry != NULL ? &mapping->fields[entry->index] : NULL;
}

/* ---- Columns -------------------------------------------------------------------------------- */

/* Returns the name of the first type in or within a field that cannot be checked, or nothing. */
static srl_span find_unchecked_type(srl_span node)
{
    srl_span name = type_name_of(node);
    srl_field_risk risk = type_of(node, name).risk;
    srl_span found = risk == SRL_RISK_UNKNOWN ? name : srl_span_of("");
    srl_json_reader parts = read_members(node, risk == SRL_RISK_MEMBERS ? "properties" : "fields");
    for (srl_json_token key, part; found.size == 0 && srl_json_next(&parts, &key, &part);) {
        found = find_unchecked_type(part.text);
    }
    return found;
}

static srload_status add_column(srl_schema *schema, srl_span name, srl_span node,
                                srload_error **err)
{
    srl_column *column;
    SRL_TRY(srl_schema_add(schema, name, &column, err));
    column->nullability = SRL_NULLABLE;
    column->default_kind = SRL_DEFAULT_BY_STORE;
    srl_span unchecked = find_unchecked_type(node);
    if (unchecked.size > 0) {
        return srl_column_mark_unchecked(column, srl_excerpt_of(unchecked).text, err);
    }
    srl_type *type = &column->type;
    type->kind = type_of(node, type_name_of(node)).column_kind;
    if (type->kind == SRL_DATETIME && setting(node, "format").size > 0) {
        type->kind = SRL_ANY; /* A value must keep the form that the server is told to read. */
    }
    type->limits.unsigned_bits = type->kind == SRL_LARGEINT ? 64 : 0;
    type->limits.accepts_arrays = type->kind != SRL_ANY && type->kind != SRL_JSON;
    return SRLOAD_OK;
}

/* Counts a name together with those that differ from it only in case. Is NULL without memory. */
static size_t *count_of_name(srl_keymap *counts, const srl_json_token *name, srl_buf *scratch)
{
    scratch->size = 0;
    srl_json_put_bare(scratch, name);
    for (size_t i = 0; i < scratch->size; i++) {
        scratch->data[i] = srl_lower(scratch->data[i]);
    }
    srl_keymap_value *entry = srl_keymap_add(counts, srl_buf_span(scratch));
    return entry != NULL && !scratch->failed ? &entry->index : NULL;
}

/* Names that differ only in case cannot both be columns, so neither is. */
static srload_status add_columns(srl_span root, srl_keymap *counts, srl_buf *text,
                                 srl_schema *schema, srload_error **err)
{
    srl_json_token name;
    srl_json_token node;
    for (srl_json_reader all = read_members(root, "properties");
         srl_json_next(&all, &name, &node);) {
        size_t *count = count_of_name(counts, &name, text);
        if (count == NULL) {
            return srl_fail_nomem(err);
        }
        ++*count;
    }
    schema->takes_other_fields = !srl_span_is_nocase(setting(root, "dynamic"), "strict");
    for (srl_json_reader all = read_members(root, "properties");
         srl_json_next(&all, &name, &node);) {
        const size_t *count = count_of_name(counts, &name, text);
        text->size = 0;
        srl_json_put_bare(text, &name);
        const char *spelt = srl_buf_text(text);
        if (count == NULL || text->failed) {
            return srl_fail_nomem(err);
        }
        if (*count > 1 || strlen(spelt) < text->size || srl_name_check(spelt, NULL) != SRLOAD_OK ||
            srl_span_is_nocase(setting(node.text, "type"), "alias")) {
            schema->takes_other_fields = true;
        } else {
            SRL_TRY(add_column(schema, srl_buf_span(text), node.text, err));
        }
    }
    return SRLOAD_OK;
}

srload_status srl_index_mapping_put_columns(const srl_index_mapping *mapping, srl_schema *schema,
                                            srload_error **err)
{
    srl_keymap counts = {0};
    srl_buf text = {0};
    srload_status status = add_columns(srl_span_of(mapping->text), &counts, &text, schema, err);
    srl_keymap_free(&counts);
    srl_buf_free(&text);
    return status;
}
