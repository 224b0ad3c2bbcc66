/* What every fuzz target has: its entry point, assertions, and ways to cut up its input. */
#ifndef TEST_FUZZ_H
#define TEST_FUZZ_H

#include <regex.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/text/text.h"

/* Each target defines this. What it got from text_of() and ERR is freed when it returns. */
void fuzz(srl_span input);

_Noreturn void fail_at(const char *file, int line, const char *claim);
#define require(claim) ((claim) ? (void)0 : fail_at(__FILE__, __LINE__, #claim))

void require_same_at(const char *file, int line, srl_span actual, srl_span expected);
#define require_same(actual, expected) require_same_at(__FILE__, __LINE__, (actual), (expected))

/* The error of the last call that was given ERR. */
extern srload_error *last_error;
srload_error **fresh_error(void);
#define ERR fresh_error()

/* An error has a cause, and a message of one printable line, whatever it quotes. */
void require_legible(const srload_error *error);

/* For a call that was given ERR: true for success. A failure must be `refusal`, and legible. */
bool is_accepted(srload_status status, srload_status refusal);

/* A copy that ends in a NUL. */
const char *text_of(srl_span span);

/* Takes the input up to the next `mark`, or all of it, and steps past the mark. */
srl_span take_until(srl_span *input, char mark);

/* The first eight bytes, padded with zeros. */
uint64_t bits_of(srl_span input);

/* A POSIX extended expression, compiled at its first use. */
typedef struct grammar {
    const char *pattern;
    bool is_compiled;
    regex_t compiled;
} grammar;

bool follows(grammar *rules, srl_span text, size_t group_count, regmatch_t *groups);

#endif
