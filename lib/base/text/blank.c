#include "base/text/blank.h"

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/text.h"
#include "base/text/unescape.h"

/* A secret must have this many bytes to be blanked. A shorter one would blank common words. */
enum {
    /* This applies to a whole secret, or to one whose echo was visibly cut. */
    INSIDE_WORD_MIN_BYTES = 4,
    BASE64_MIN_BYTES = 6,
    PART_MIN_BYTES = 8,
    CUT_ESCAPE_MAX_BYTES = 11, /* This much may be left of a pair of \u escapes that was cut. */
};

/* ---- Undoing escapes ----------------------------------------------------------------------- */

static bool allocate_layer(srl_blank_layer *layer, size_t size)
{
    layer->origins = srl_alloc(size + 1, sizeof *layer->origins + 1);
    layer->bytes = layer->origins != NULL ? (char *)(layer->origins + size + 1) : NULL;
    return layer->origins != NULL;
}

static void unescape_layer(const srl_blank_layer *from, srl_blank_layer *to)
{
    for (srl_span rest = {from->bytes, from->size}; rest.size > 0;) {
        size_t origin = from->origins[from->size - rest.size];
        for (char *end = srl_unescape_next(&rest, to->bytes + to->size);
             to->bytes + to->size < end;) {
            to->origins[to->size++] = origin;
        }
    }
    to->origins[to->size] = from->origins[from->size];
}

static bool make_layers(srl_blanker *self)
{
    size_t size = strlen(self->text);
    srl_blank_layer *layer = self->layers;
    if (!allocate_layer(layer, size)) {
        return false;
    }
    memcpy(layer->bytes, self->text, size);
    layer->size = size;
    for (size_t i = 0; i <= size; i++) {
        layer->origins[i] = i;
    }
    for (self->layer_count = 1; self->layer_count < SRL_BLANK_LAYERS;
         self->layer_count++, layer++) {
        if (!allocate_layer(layer + 1, layer->size)) {
            return false;
        }
        unescape_layer(layer, layer + 1);
        if (layer[1].size == layer->size) {
            break;
        }
    }
    return true;
}

/* Removes one level of escapes in place, and returns the new size. */
static size_t unescape(char *text, size_t size)
{
    char *end = text;
    for (srl_span rest = {text, size}; rest.size > 0;) {
        end = srl_unescape_next(&rest, end);
    }
    return (size_t)(end - text);
}

/* ---- Finding a secret ---------------------------------------------------------------------- */

/* A server may change the case, write '+' for a space, or use base64's alphabet for URLs. */
static char fold(char byte)
{
    return (char)(srl_is_space(byte) || byte == '+' || byte == '-' ? ' '
                  : byte == '_'                                    ? '/'
                                                                   : srl_lower(byte));
}

static bool is_ascii(char byte)
{
    return (byte & 0x80) == 0;
}

static bool is_in_word(char byte)
{
    return srl_is_letter(byte) || srl_is_digit(byte);
}

/* A server with another character set turns what is not ASCII into other characters, or '?'. */
static size_t count_foreign(srl_span text, size_t start)
{
    size_t end = start;
    while (end < text.size && (!is_ascii(text.data[end]) || text.data[end] == '?')) {
        end++;
    }
    return end - start;
}

static bool is_known_by_ascii(srl_span secret)
{
    size_t count = 0;
    for (size_t i = 0; i < secret.size; i++) {
        count += is_ascii(secret.data[i]) && secret.data[i] != '?';
    }
    return count >= INSIDE_WORD_MIN_BYTES;
}

typedef struct match {
    size_t text_size;  /* The match covers this many bytes of the text. */
    size_t same_count; /* This many of them are the secret's own. */
    bool is_whole;
} match;

static match match_start(srl_span text, srl_span secret, bool allows_other_charset)
{
    size_t in_text = 0, in_secret = 0, same_count = 0;
    while (in_secret < secret.size && in_text < text.size) {
        const char *seen = text.data + in_text, *wanted = secret.data + in_secret;
        size_t wanted_count = allows_other_charset ? count_foreign(secret, in_secret) : 0;
        size_t seen_count = wanted_count > 0 ? count_foreign(text, in_text) : 0;
        if (seen_count > 0) {
            size_t common = SRL_MIN(seen_count, wanted_count);
            same_count += memcmp(seen, wanted, common) == 0 ? common : 0;
            in_text += seen_count, in_secret += wanted_count;
        } else if (fold(*seen) == fold(*wanted)) {
            in_text++, in_secret++, same_count++;
        } else if (in_text > 0 && *seen == seen[-1] && strchr("'\"`}", *seen) != NULL) {
            in_text++; /* SQL and connection strings double their quotes. */
        } else if (in_secret > 0 && srl_is_space(*wanted) && srl_is_space(wanted[-1])) {
            in_secret++; /* A message may have had its white space joined. */
        } else {
            break;
        }
    }
    return (match){in_text, same_count, in_secret == secret.size};
}

static bool looks_cut(srl_span rest)
{
    size_t size = SRL_MIN(rest.size, CUT_ESCAPE_MAX_BYTES + 3);
    return rest.size <= CUT_ESCAPE_MAX_BYTES || memmem(rest.data, size, "...", 3) != NULL ||
           memmem(rest.data, size, "\xE2\x80\xA6", 3) != NULL;
}

static bool is_echo(const srl_blank_layer *layer, size_t start, match found)
{
    size_t end = start + found.text_size;
    if (found.same_count < INSIDE_WORD_MIN_BYTES) {
        return found.is_whole && (start == 0 || !is_in_word(layer->bytes[start - 1])) &&
               !is_in_word(layer->bytes[end]);
    }
    return found.is_whole || found.same_count >= PART_MIN_BYTES ||
           looks_cut((srl_span){layer->bytes + end, layer->size - end});
}

/* Replaces whole characters, so that valid text stays valid. */
static void put_stars(const srl_blanker *self, size_t start, size_t end)
{
    const char *original = self->layers[0].bytes;
    while (start > 0 && (original[start] & 0xC0) == 0x80) {
        start--;
    }
    while ((original[end] & 0xC0) == 0x80) {
        end++;
    }
    memset(self->text + start, '*', end - start);
}

/* Blanks each match of one form of a secret, and `margin` bytes on each side of it. */
static void blank_form(srl_blanker *self, srl_span secret, size_t margin)
{
    if (self->layer_count == 0 && !self->has_failed) {
        self->has_failed = !make_layers(self);
    }
    bool allows_other_charset = is_known_by_ascii(secret);
    for (size_t i = 0; i < self->layer_count && !self->has_failed; i++) {
        const srl_blank_layer *layer = &self->layers[i];
        for (size_t start = 0; start < layer->size; start++) {
            srl_span rest = {layer->bytes + start, layer->size - start};
            match found = match_start(rest, secret, allows_other_charset);
            if (found.text_size > 0 && is_echo(layer, start, found)) {
                put_stars(self, layer->origins[start - SRL_MIN(start, margin)],
                          layer->origins[SRL_MIN(start + found.text_size + margin, layer->size)]);
            }
        }
    }
}

static void wipe_buf(srl_blanker *self, srl_buf *buf)
{
    self->has_failed |= buf->failed;
    if (buf->data != NULL) {
        explicit_bzero(buf->data, buf->capacity);
    }
    srl_buf_free(buf);
}

/*
 * Within a longer text, such as user:password, a secret may begin at any of three places in a
 * group of base64. The digit at each end is shared with its neighbours, so it is not compared.
 */
static void blank_base64(srl_blanker *self, srl_span secret)
{
    for (size_t offset = 0; offset < 3; offset++) {
        size_t start = (offset * 8 + 5) / 6;
        size_t end = (offset + secret.size) * 8 / 6;
        srl_buf plain = {0}, encoded = {0};
        srl_buf_put(&plain, "\0\0", offset);
        srl_buf_put_span(&plain, secret);
        srl_put_base64(&encoded, srl_buf_span(&plain));
        if (!plain.failed && !encoded.failed && end >= start + BASE64_MIN_BYTES) {
            blank_form(self, (srl_span){encoded.data + start, end - start}, 1);
        }
        wipe_buf(self, &plain);
        wipe_buf(self, &encoded);
    }
}

/* What looks like an escape within a secret is undone together with those of the server. */
void srl_blank(srl_blanker *blanker, srl_span secret)
{
    if (secret.size == 0) {
        return;
    }
    srl_buf form = {0};
    srl_buf_put_span(&form, secret);
    for (size_t i = 0, before = 0; i < SRL_BLANK_LAYERS && !form.failed && form.size != before;
         i++) {
        blank_form(blanker, srl_buf_span(&form), 0);
        blank_base64(blanker, srl_buf_span(&form));
        before = form.size;
        form.size = unescape(form.data, form.size);
    }
    wipe_buf(blanker, &form);
}

void srl_blank_words(srl_blanker *blanker, srl_span secret, const char *separators)
{
    for (size_t start = 0, end = 0; start < secret.size; start = ++end) {
        while (end < secret.size && strchr(separators, secret.data[end]) == NULL) {
            end++;
        }
        if (end - start >= PART_MIN_BYTES) {
            srl_blank(blanker, (srl_span){secret.data + start, end - start});
        }
    }
}

void srl_blank_finish(srl_blanker *blanker)
{
    if (blanker->has_failed) {
        memset(blanker->text, '*', strlen(blanker->text));
    }
    for (srl_blank_layer *layer = blanker->layers;
         layer < blanker->layers + SRL_BLANK_LAYERS && layer->origins != NULL; layer++) {
        explicit_bzero(layer->bytes, layer->size);
        srl_free(layer->origins);
    }
}
