/* Adds Arrow's types and values to a profile. */
#include <math.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "infer/profile.h"
#include "input/arrow_json.h"

enum {
    DOCUMENT_MAX_BYTES = 64 << 20
};

/* Finds a field by its name, since two batches may order a struct's fields differently. */
static size_t find_field(const srl_profile *profile, const char *name, size_t likely)
{
    for (size_t i = 0; i < profile->part_count; i++) {
        size_t index = (likely + i) % profile->part_count;
        const char *field_name = profile->parts[index].field_name;
        if (field_name != NULL && srl_text_is_nocase(field_name, name)) {
            return index;
        }
    }
    return profile->part_count;
}

static srload_status declare(srl_profile *profile, const srl_arrow_column *column, int depth,
                             srload_error **err);

static srload_status declare_part(srl_profile *profile, size_t index,
                                  const srl_arrow_column *column, int depth, srload_error **err)
{
    srl_profile *part = srl_profile_part(profile, index);
    return part != NULL ? declare(part, column, depth + 1, err) : srl_fail_nomem(err);
}

static srload_status declare_fields(srl_profile *profile, const srl_arrow_column *column, int depth,
                                    srload_error **err)
{
    profile->forms |= column->child_count > 0 ? SRL_FORM_STRUCT : SRL_FORM_DOCUMENT;
    for (size_t i = 0; i < column->child_count; i++) {
        const char *name = column->children[i].name;
        size_t index = find_field(profile, name, i);
        SRL_TRY(declare_part(profile, index, &column->children[i], depth, err));
        char **field_name = &profile->parts[index].field_name;
        if (*field_name == NULL && (*field_name = srl_strdup(name)) == NULL) {
            return srl_fail_nomem(err);
        }
        /* A STRUCT's fields must differ by more than case, and survive being written in SQL. */
        bool is_usable = name[0] != '\0' && srl_text_is_made_of(name, "_ -");
        for (size_t j = 0; j < i && is_usable; j++) {
            is_usable = !srl_text_is_nocase(column->children[j].name, name);
        }
        profile->forms |= is_usable ? 0 : SRL_FORM_DOCUMENT;
    }
    return SRLOAD_OK;
}

static unsigned form_of_scalars(const srl_arrow_column *column)
{
    switch (column->kind) {
    case SRL_ARROW_NULL:
        return 0;
    case SRL_ARROW_BOOL:
        return SRL_FORM_BOOL;
    case SRL_ARROW_INT:
    case SRL_ARROW_UINT:
        return SRL_FORM_INTEGER;
    case SRL_ARROW_REAL:
        return column->width < 8 ? SRL_FORM_FLOAT : SRL_FORM_DOUBLE;
    case SRL_ARROW_DECIMAL:
        return column->scale > 0 ? SRL_FORM_FRACTION : SRL_FORM_INTEGER;
    case SRL_ARROW_DAYS:
        return SRL_FORM_DATE;
    case SRL_ARROW_TIME:
        return column->value_kind == SRLOAD_KIND_DATE ? SRL_FORM_DATE : SRL_FORM_TIME;
    default: /* Strings may all be dates, so only their values decide. */
        return column->value_kind == SRLOAD_KIND_TEXT ? 0 : SRL_FORM_BYTES;
    }
}

static srload_status declare(srl_profile *profile, const srl_arrow_column *column, int depth,
                             srload_error **err)
{
    while (column->dictionary != NULL) {
        column = column->dictionary;
    }
    profile->is_declared = true;
    if (column->kind < SRL_ARROW_LIST) {
        profile->forms |= form_of_scalars(column);
        profile->exceeds_bigint |= column->kind == SRL_ARROW_UINT && column->width == 8;
        if (column->kind == SRL_ARROW_DECIMAL) {
            profile->has_declared_scale = true;
            profile->max_scale = SRL_MAX(profile->max_scale, column->scale);
        }
        return SRLOAD_OK;
    }
    profile->has_non_string = true;
    profile->forms |= depth < SRL_PROFILE_DEPTH_MAX ? 0 : SRL_FORM_DOCUMENT;
    if (column->kind == SRL_ARROW_STRUCT) {
        return declare_fields(profile, column, depth, err);
    }
    const srl_arrow_column *items = &column->children[0];
    if (column->kind != SRL_ARROW_MAP) {
        profile->forms |= SRL_FORM_LIST;
        return declare_part(profile, 0, items, depth, err);
    }
    profile->forms |= SRL_FORM_MAP;
    SRL_TRY(declare_part(profile, 0, &items->children[0], depth, err));
    return declare_part(profile, 1, &items->children[1], depth, err);
}

srload_status srl_profile_declare(srl_profile *profile, const srl_arrow_column *column,
                                  srload_error **err)
{
    return declare(profile, column, 0, err);
}

static srload_status add_scalar(srl_profiler *profiler, srl_profile *profile,
                                const srl_arrow_column *column, int64_t slot, srload_error **err)
{
    srl_arrow_digits digits;
    srload_value value;
    SRL_TRY(srl_arrow_scalar(column, slot, &digits, &value, err));
    if (column->kind == SRL_ARROW_REAL) { /* The declaration has told FLOAT from DOUBLE. */
        profile->has_non_string = true;
        profile->refuses_text |= !isfinite(value.as.f64);
        return SRLOAD_OK;
    }
    if (column->kind == SRL_ARROW_TIME && value.kind == SRLOAD_KIND_TEXT) {
        SRL_TRY(srl_arrow_round_nanoseconds(&profiler->layout->rules, &value, err));
    }
    return srl_profile_add_scalar(profiler, profile, &value, err);
}

static srload_status add_part(srl_profiler *profiler, srl_profile *profile,
                              const srl_arrow_column *column, int64_t slot, srload_error **err);

/* Adds the children of a struct, or the key and the value of a map's entry. */
static srload_status add_children(srl_profiler *profiler, srl_profile *profile,
                                  const srl_arrow_column *parent, int64_t slot, bool is_entry,
                                  srload_error **err)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        const srl_arrow_column *child = &parent->children[i];
        srl_profile *part = &profile->parts[is_entry ? i : find_field(profile, child->name, i)];
        SRL_TRY(add_part(profiler, part, child, child->array->offset + slot, err));
    }
    return SRLOAD_OK;
}

static srload_status add_part(srl_profiler *profiler, srl_profile *profile,
                              const srl_arrow_column *column, int64_t slot, srload_error **err)
{
    SRL_TRY(srl_arrow_look_up(&column, &slot, err));
    if (srl_arrow_is_null(column, slot)) {
        return SRLOAD_OK;
    }
    if (column->kind < SRL_ARROW_LIST) {
        return add_scalar(profiler, profile, column, slot, err);
    }
    if (column->kind == SRL_ARROW_STRUCT) {
        return add_children(profiler, profile, column, slot, false, err);
    }
    const srl_arrow_column *items = &column->children[0];
    int64_t start, end;
    SRL_TRY(srl_arrow_find_items(column, slot, &start, &end, err));
    for (int64_t item = items->array->offset + start; item < items->array->offset + end; item++) {
        SRL_TRY(column->kind == SRL_ARROW_MAP
                    ? add_children(profiler, profile, items, item, true, err)
                    : add_part(profiler, &profile->parts[0], items, item, err));
    }
    return SRLOAD_OK;
}

/* Other values may yet make the column JSON or text, which would get this one as a document. */
static srload_status add_as_document(srl_profiler *profiler, srl_profile *profile,
                                     const srl_arrow_column *column, int64_t slot,
                                     srload_error **err)
{
    srl_buf_reset(&profiler->document);
    srl_arrow_writer writer = {&profiler->document, DOCUMENT_MAX_BYTES, &profiler->layout->rules};
    srload_status status = srl_arrow_put_json(&writer, column, slot, NULL, NULL);
    if (status != SRLOAD_OK) {
        profile->refuses_json = profile->refuses_text = true;
        return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : SRLOAD_OK;
    }
    bool has_repeated_key;
    SRL_TRY(srl_profile_check_document(profiler, profile, srl_buf_span(&profiler->document),
                                       &has_repeated_key, err));
    profile->forms |= has_repeated_key ? SRL_FORM_DOCUMENT : 0;
    return SRLOAD_OK;
}

srload_status srl_profile_add_arrow(srl_profiler *profiler, srl_profile *profile,
                                    const srl_arrow_column *column, int64_t slot, bool *is_null,
                                    srload_error **err)
{
    SRL_TRY(srl_arrow_look_up(&column, &slot, err));
    if ((*is_null = srl_arrow_is_null(column, slot))) {
        return SRLOAD_OK;
    }
    if (column->kind < SRL_ARROW_LIST) {
        return add_scalar(profiler, profile, column, slot, err);
    }
    SRL_TRY(add_part(profiler, profile, column, slot, err));
    return add_as_document(profiler, profile, column, slot, err);
}
