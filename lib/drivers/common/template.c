#include "drivers/common/template.h"

#include "base/alloc.h"

/* Adds the text up to the next ${field}, and steps past that. Returns false at the end. */
static bool take_literal(srl_span *rest, srl_buf *out, srl_span *field)
{
    const char *limit = rest->data + rest->size;
    const char *start = memmem(rest->data, rest->size, "${", 2);
    const char *end = start != NULL ? memchr(start, '}', (size_t)(limit - start)) : NULL;
    srl_buf_put(out, rest->data, end != NULL ? (size_t)(start - rest->data) : rest->size);
    if (end != NULL) {
        *field = (srl_span){start + 2, (size_t)(end - start - 2)};
        *rest = (srl_span){end + 1, (size_t)(limit - end - 1)};
    }
    return end != NULL;
}

srload_status srl_template_init(srl_template *self, srl_span text, srl_buf *sample,
                                srload_error **err)
{
    self->text = text;
    for (srl_span field; take_literal(&text, sample, &field);) {
        char **name = srl_push(&self->fields.items, &self->fields.count, sizeof *name);
        if (name == NULL || (*name = srl_strndup(field.data, field.size)) == NULL) {
            return srl_fail_nomem(err);
        }
        SRL_TRY(srl_name_check(*name, err));
        srl_buf_put_char(sample, 'x');
    }
    return sample->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

void srl_template_free(srl_template *self)
{
    srl_names_free(&self->fields);
}

srload_status srl_row_put_key_value(const srl_load *load, const srl_row_ref *row, const char *name,
                                    srl_buf *out, srload_error **err)
{
    srl_json_token value;
    SRL_TRY(srl_row_key_value(load, row, name, &value, err));
    srl_json_put_bare(out, &value);
    return out->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

srload_status srl_template_put(const srl_template *self, const srl_load *load,
                               const srl_row_ref *row, srl_buf *out, srload_error **err)
{
    srl_span rest = self->text;
    srl_span field;
    for (size_t i = 0; take_literal(&rest, out, &field); i++) {
        SRL_TRY(srl_row_put_key_value(load, row, self->fields.items[i], out, err));
    }
    return out->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

srload_status srl_require_fields(const srl_layout *layout, const char *option,
                                 const srl_names *fields, srload_error **err)
{
    for (size_t i = 0; i < fields->count; i++) {
        srl_span name = srl_span_of(fields->items[i]);
        if (!srl_index_find(&layout->index, name, &(size_t){0}) &&
            !srl_layout_passes(layout, name)) {
            return srl_bad_option(err, "%s needs `%s`, which is none of the sink's columns", option,
                                  name.data);
        }
    }
    return SRLOAD_OK;
}
