#include "stress/fuzz/schemas.h"

#include "stress/fuzz/fuzz.h"

static void require_sound_type(const srl_type *type, int depth)
{
    require(depth <= SRL_TYPE_DEPTH_MAX);
    require(type->length == 0 || srl_type_has_length(type));
    if (type->kind == SRL_DECIMAL) {
        require(type->precision >= 1 && type->precision <= SRL_DECIMAL_DIGITS_MAX);
        require(type->scale >= 0 && type->scale <= type->precision);
    }
    if (type->kind == SRL_STRUCT) {
        require(type->child_count > 0);
    } else {
        require(type->child_count == (type->kind == SRL_MAP ? 2U : type->kind == SRL_ARRAY));
    }
    for (size_t i = 0; i < type->child_count; i++) {
        require((type->children[i].field_name != NULL) == (type->kind == SRL_STRUCT));
        require_sound_type(&type->children[i], depth + 1);
    }
}

void require_sound_schema(const srl_schema *schema)
{
    for (size_t i = 0; i < schema->count; i++) {
        const srl_column *column = &schema->columns[i];
        require(srl_schema_find(schema, column->name) == column);
        require_sound_type(&column->type, 0);
        if (column->default_kind == SRL_DEFAULT_CONSTANT ||
            column->default_kind == SRL_DEFAULT_EXPRESSION) {
            require(column->default_text != NULL);
        }
    }
}
