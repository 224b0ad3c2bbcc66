#include "buffer/spool/identity.h"

#include <stdio.h>

#include "base/text/text.h"

enum {
    VALUE_MAX_BYTES = 300,
    DESCRIPTION_MAX_BYTES = 32 << 10,
};

void srl_identity_add(srl_buf *description, const char *kind, srl_span value)
{
    value = srl_span_trim(value);
    if (value.size > 0 && value.size <= VALUE_MAX_BYTES && srl_span_is_one_line(value) &&
        description->size < DESCRIPTION_MAX_BYTES &&
        !srl_identity_has(srl_buf_span(description), kind, value)) {
        srl_buf_printf(description, "%s%.*s\n", kind, (int)value.size, value.data);
    }
}

void srl_identity_add_addresses(srl_buf *description, const srl_addresses *addresses)
{
    for (size_t i = 0; addresses != NULL && i < addresses->count; i++) {
        const srl_address *address = &addresses->items[i];
        char text[sizeof address->host + 16];
        snprintf(text, sizeof text, "%s:%d", address->host, address->port);
        for (char *at = text; *at != '\0'; at++) {
            *at = srl_lower(*at);
        }
        srl_identity_add(description, SRL_IDENTITY_ADDRESS, srl_span_of(text));
    }
}

bool srl_identity_next(srl_span *description, const char *kind, srl_span *value)
{
    size_t size = strlen(kind);
    for (srl_span line; srl_next_item(description, '\n', &line);) {
        if (line.size > size && memcmp(line.data, kind, size) == 0) {
            *value = (srl_span){line.data + size, line.size - size};
            return true;
        }
    }
    return false;
}

bool srl_identity_has_any(srl_span description, const char *kind)
{
    return srl_identity_next(&description, kind, &(srl_span){0});
}

bool srl_identity_has(srl_span description, const char *kind, srl_span value)
{
    for (srl_span each; srl_identity_next(&description, kind, &each);) {
        if (srl_span_equals(each, value)) {
            return true;
        }
    }
    return false;
}

bool srl_identity_shares(srl_span a, srl_span b, const char *kind)
{
    for (srl_span each; srl_identity_next(&a, kind, &each);) {
        if (srl_identity_has(b, kind, each)) {
            return true;
        }
    }
    return false;
}
