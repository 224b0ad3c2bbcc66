/* What the encoder decides once, at open: the bytes between values, and what it cannot carry. */
#include "base/alloc.h"
#include "base/text/json.h"
#include "format/encoder.h"

static void put_prefix(srl_encoder *encoder, srl_span name, bool is_first)
{
    srl_buf *out = &encoder->constants;
    if (!is_first) {
        srl_buf_put_span(out, encoder->format->separator);
    }
    if (!srl_encodes_csv(encoder)) {
        srl_buf_put_text(out, is_first ? "{" : "");
        srl_json_put_string(out, name);
        srl_buf_put_char(out, ':');
    }
}

static void put_ending(srl_encoder *encoder, bool is_delete)
{
    if (encoder->layout->options.enable_upsert_delete &&
        (is_delete || !encoder->format->is_standard)) {
        put_prefix(encoder, srl_span_of(SRL_OP_NAME), false);
        srl_buf_put_char(&encoder->constants, is_delete ? '1' : '0');
    }
    srl_buf_put_text(&encoder->constants, srl_encodes_csv(encoder) ? "" : "}");
}

/* Each field's prefix, then the two endings. */
static srl_span *constant_at(srl_encoder *encoder, size_t index)
{
    size_t count = encoder->layout->count;
    return index < count ? &encoder->shortcuts.fields[index].prefix.text
                         : &encoder->shortcuts.endings[index - count].text;
}

static bool make_constants(srl_encoder *encoder)
{
    const srl_layout *layout = encoder->layout;
    srl_buf *constants = &encoder->constants;
    for (size_t i = 0; i < layout->count + 2; i++) {
        size_t start = constants->size;
        if (i < layout->count) {
            put_prefix(encoder, layout->fields[i].name, i == 0);
        } else {
            put_ending(encoder, i > layout->count);
        }
        constant_at(encoder, i)->size = constants->size - start;
    }

    /* Only now has the buffer stopped moving. */
    for (size_t i = 0, offset = 0; i < layout->count + 2 && !constants->failed; i++) {
        constant_at(encoder, i)->data = srl_buf_span(constants).data + offset;
        offset += constant_at(encoder, i)->size;
    }
    return !constants->failed;
}

/* The server has no such maps, and a key is written as plain text. */
static bool has_structured_key(const srl_type *type)
{
    for (size_t i = 0; i < type->child_count; i++) {
        if (has_structured_key(&type->children[i])) {
            return true;
        }
    }
    return type->kind == SRL_MAP &&
           (type->children[0].kind == SRL_JSON || srl_type_is_nested(&type->children[0]));
}

static srload_status check_carriable(const srl_encoder *encoder, const srl_field *field,
                                     srload_error **err)
{
    const srl_type *type = field->type;
    const char *problem = NULL;
    if (has_structured_key(type)) {
        problem = "the key of a MAP cannot be JSON, an ARRAY, a MAP or a STRUCT";
    } else if (srl_type_is_nested(type) &&
               (srl_type_holds(type, SRL_BITMAP) || srl_type_holds(type, SRL_HLL))) {
        problem = "a load cannot carry BITMAP or HLL inside another type";
    } else if (srl_encodes_csv(encoder) && srl_type_holds(type, SRL_STRUCT)) {
        problem = "CSV cannot carry a STRUCT; use format=json";
    } else if (srl_type_is_nested(type) && field->feeds_expression) {
        problem =
            "an expression reads it, so the server would take it as text and cast it unchecked";
    }
    if (problem == NULL) {
        return SRLOAD_OK;
    }
    srl_error_give(err, srl_error_new("bad_option", "%s", problem));
    srl_error_blame(err, field->name.data);
    return SRLOAD_ERR_USAGE;
}

srload_status srl_encoder_init(srl_encoder *encoder, const srl_layout *layout,
                               const srl_format *format, size_t row_max_bytes, srload_error **err)
{
    *encoder = (srl_encoder){.layout = layout, .format = format, .row_max_bytes = row_max_bytes};
    for (size_t i = 0; i < layout->count; i++) {
        SRL_TRY(check_carriable(encoder, &layout->fields[i], err));
        if (layout->fields[i].absent_uuid != SRL_UUID_NONE) {
            SRL_TRY(srl_uuid_seed(&encoder->uuids, err));
        }
    }
    encoder->shortcuts = (srl_shortcuts){.fields = srl_alloc(layout->count, sizeof(srl_shortcut)),
                                         .count = layout->count,
                                         .format = format};
    if (encoder->shortcuts.fields == NULL || !make_constants(encoder)) {
        return srl_fail_nomem(err);
    }
    srl_shortcuts_init(&encoder->shortcuts, layout);
    return SRLOAD_OK;
}

void srl_encoder_free(srl_encoder *encoder)
{
    srl_free(encoder->shortcuts.fields);
    srl_buf_free(&encoder->constants);
    srl_buf_free(&encoder->row);
    srl_buf_free(&encoder->strings);
    srl_keymap_free(&encoder->seen_keys);
}
