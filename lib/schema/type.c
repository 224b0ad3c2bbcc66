#include "schema/type.h"

#include "base/alloc.h"
#include "base/text/text.h"

const srl_type srl_any_type = {.kind = SRL_ANY};

/* The first name of each kind is the one that is written. The others are aliases. */
static const char *const names[SRL_TYPE_KIND_COUNT][8] = {
    [SRL_ANY] = {"ANY"},
    [SRL_BOOLEAN] = {"BOOLEAN", "BOOL"},
    [SRL_TINYINT] = {"TINYINT"},
    [SRL_SMALLINT] = {"SMALLINT"},
    [SRL_INT] = {"INT", "INTEGER"},
    [SRL_BIGINT] = {"BIGINT"},
    [SRL_LARGEINT] = {"LARGEINT"},
    [SRL_FLOAT] = {"FLOAT"},
    [SRL_DOUBLE] = {"DOUBLE"},
    [SRL_DECIMAL] = {"DECIMAL", "NUMERIC", "DECIMALV2", "DECIMAL32", "DECIMAL64", "DECIMAL128",
                     "DECIMAL256"},
    [SRL_CHAR] = {"CHAR"},
    [SRL_VARCHAR] = {"VARCHAR", "STRING", "TEXT"},
    [SRL_VARBINARY] = {"VARBINARY", "BINARY"},
    [SRL_DATE] = {"DATE"},
    [SRL_DATETIME] = {"DATETIME", "TIMESTAMP"},
    [SRL_JSON] = {"JSON"},
    [SRL_ARRAY] = {"ARRAY"},
    [SRL_MAP] = {"MAP"},
    [SRL_STRUCT] = {"STRUCT"},
    [SRL_BITMAP] = {"BITMAP"},
    [SRL_HLL] = {"HLL"},
};

srl_type_kind srl_type_kind_named(srl_span name)
{
    for (srl_type_kind kind = 0; kind < SRL_TYPE_KIND_COUNT; kind++) {
        for (const char *const *alias = names[kind]; *alias != NULL; alias++) {
            if (srl_span_is_nocase(name, *alias)) {
                return kind;
            }
        }
    }
    return SRL_ANY;
}

const char *srl_type_kind_name(srl_type_kind kind)
{
    return names[kind][0];
}

bool srl_type_holds(const srl_type *type, srl_type_kind kind)
{
    for (size_t i = 0; i < type->child_count; i++) {
        if (srl_type_holds(&type->children[i], kind)) {
            return true;
        }
    }
    return type->kind == kind;
}

/* The key of a MAP is given as the name of a JSON member, so it can only be a scalar. */
static bool has_nested_key(const srl_type *type)
{
    for (size_t i = 0; i < type->child_count; i++) {
        if (has_nested_key(&type->children[i])) {
            return true;
        }
    }
    return type->kind == SRL_MAP &&
           (type->children[0].kind == SRL_JSON || srl_type_is_nested(&type->children[0]));
}

/* An expression fills a whole column, so nothing can fill a sketch that is only a part of one. */
static bool has_nested_sketch(const srl_type *type)
{
    for (size_t i = 0; i < type->child_count; i++) {
        if (srl_type_is_sketch(&type->children[i]) || has_nested_sketch(&type->children[i])) {
            return true;
        }
    }
    return false;
}

const char *srl_type_problem(const srl_type *type)
{
    if (has_nested_key(type)) {
        return "the key of a MAP cannot be JSON, an ARRAY, a MAP or a STRUCT";
    }
    return has_nested_sketch(type) ? "a load cannot carry BITMAP or HLL inside another type" : NULL;
}

bool srl_type_agrees(const srl_type *a, const srl_type *b)
{
    if (a->kind == SRL_ANY || b->kind == SRL_ANY) {
        return true;
    }
    if (a->kind != b->kind || a->precision != b->precision || a->scale != b->scale ||
        a->child_count != b->child_count ||
        (a->length != b->length && a->length != 0 && b->length != 0)) {
        return false;
    }
    for (size_t i = 0; i < a->child_count; i++) {
        const srl_type *a_child = &a->children[i];
        const srl_type *b_child = &b->children[i];
        if (!srl_type_agrees(a_child, b_child) ||
            (a->kind == SRL_STRUCT && strcmp(a_child->field_name, b_child->field_name) != 0)) {
            return false;
        }
    }
    return true;
}

bool srl_type_narrows(const srl_type *narrow, const srl_type *wide)
{
    for (size_t i = 0; i < narrow->child_count; i++) {
        if (srl_type_narrows(&narrow->children[i],
                             i < wide->child_count ? &wide->children[i] : &srl_any_type)) {
            return true;
        }
    }
    return srl_limits_narrow(&narrow->limits, &wide->limits);
}

void srl_type_put_sql(srl_buf *out, const srl_type *type)
{
    srl_buf_put_text(out, srl_type_kind_name(type->kind));
    if (type->kind == SRL_JSON) {
        return;
    }
    if (type->kind == SRL_DECIMAL) {
        srl_buf_printf(out, "(%d,%d)", type->precision, type->scale);
    } else if (type->length != 0) {
        srl_buf_printf(out, "(%u)", (unsigned)type->length);
    }
    for (size_t i = 0; i < type->child_count; i++) {
        srl_buf_put_char(out, i == 0 ? '<' : ',');
        if (type->kind == SRL_STRUCT) {
            srl_buf_printf(out, "`%s` ", type->children[i].field_name);
        }
        srl_type_put_sql(out, &type->children[i]);
    }
    if (type->child_count > 0) {
        srl_buf_put_char(out, '>');
    }
}

void srl_type_free(srl_type *type)
{
    for (size_t i = 0; i < type->child_count; i++) {
        srl_type_free(&type->children[i]);
    }
    srl_free(type->children);
    srl_free(type->field_name);
    srl_free(type->unchecked_name);
    srl_limits_free(&type->limits);
    *type = (srl_type){0};
}
