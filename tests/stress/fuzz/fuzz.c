#include "stress/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

srload_error *last_error;

static char **texts;
static size_t text_count;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz((srl_span){(const char *)data, size});
    fresh_error();
    while (text_count > 0) {
        srl_free(texts[--text_count]);
    }
    srl_free(texts);
    texts = NULL;
    return 0;
}

void fail_at(const char *file, int line, const char *claim)
{
    fprintf(stderr, "%s:%d: it does not hold that %s\n", file, line, claim);
    if (last_error != NULL) {
        fprintf(stderr, "the last error: %s\n", srload_error_message(last_error));
    }
    abort();
}

void require_same_at(const char *file, int line, srl_span actual, srl_span expected)
{
    if (!srl_span_equals(actual, expected)) {
        char shown[2][1024];
        srl_printable(shown[0], sizeof shown[0], actual);
        srl_printable(shown[1], sizeof shown[1], expected);
        fprintf(stderr, "  actual: %s\nexpected: %s\n", shown[0], shown[1]);
        fail_at(file, line, "these are the same");
    }
}

srload_error **fresh_error(void)
{
    srload_error_free(last_error);
    last_error = NULL;
    return &last_error;
}

void require_legible(const srload_error *error)
{
    require(error != NULL);
    srl_span message = srl_span_of(srload_error_message(error));
    require(srload_error_cause(error)[0] != '\0');
    require(message.size > 0 && srl_span_is_one_line(message));
}

bool is_accepted(srload_status status, srload_status refusal)
{
    if (status == SRLOAD_OK) {
        require(last_error == NULL);
        return true;
    }
    require(status == refusal);
    require_legible(last_error);
    return false;
}

const char *text_of(srl_span span)
{
    char **slot = srl_push(&texts, &text_count, sizeof *texts);
    require(slot != NULL);
    *slot = srl_strndup(span.data, span.size);
    require(*slot != NULL);
    return *slot;
}

srl_span take_until(srl_span *input, char mark)
{
    const char *found = memchr(input->data, mark, input->size);
    srl_span taken = {input->data, found != NULL ? (size_t)(found - input->data) : input->size};
    size_t step = taken.size + (found != NULL);
    *input = (srl_span){input->data + step, input->size - step};
    return taken;
}

uint64_t bits_of(srl_span input)
{
    uint64_t bits = 0;
    memcpy(&bits, input.data, SRL_MIN(input.size, sizeof bits));
    return bits;
}

bool follows(grammar *rules, srl_span text, size_t group_count, regmatch_t *groups)
{
    if (!rules->is_compiled) {
        require(regcomp(&rules->compiled, rules->pattern, REG_EXTENDED | REG_ICASE) == 0);
        rules->is_compiled = true;
    }
    return memchr(text.data, '\0', text.size) == NULL &&
           regexec(&rules->compiled, text_of(text), group_count, groups, 0) == 0;
}
