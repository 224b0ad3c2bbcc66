/*
 * These functions make and extend errors. Every `err` may be NULL, and is written only on failure.
 */
#ifndef SRL_ERROR_H
#define SRL_ERROR_H

#include "base/buf.h"
#include "srload.h"

/* Returns the status of a call that failed. */
#define SRL_TRY(call)                                                                              \
    do {                                                                                           \
        srload_status status_ = (call);                                                            \
        if (status_ != SRLOAD_OK) {                                                                \
            return status_;                                                                        \
        }                                                                                          \
    } while (0)

/*
 * The kinds of error that the library acts on. A cause's text is for the host: an error gets its
 * kind once, from the table in error.c, and code branches only on the kind.
 */
typedef enum srl_error_kind {
    SRL_ERROR_OTHER,
    SRL_ERROR_OUT_OF_MEMORY,
    SRL_ERROR_INTERRUPTED,
    SRL_ERROR_UNREACHABLE,
    SRL_ERROR_REDIRECT_REFUSED,
    SRL_ERROR_REPLY_TOO_LARGE,
    SRL_ERROR_BAD_REPLY,
    SRL_ERROR_BAD_REQUEST,
    SRL_ERROR_ACCESS_DENIED,
    SRL_ERROR_UNKNOWN_TABLE,
    SRL_ERROR_ABORTED,
    SRL_ERROR_BAD_ROWS,
    SRL_ERROR_SPOOL_DAMAGED,
    SRL_ERROR_MALFORMED_INPUT, /* A value or a field cannot be read as what it should be. */
    SRL_ERROR_NOT_REPRESENTABLE,
} srl_error_kind;

struct srload_error {
    srl_error_kind kind;
    const char *cause;
    const char *message;
    const char *column;

    /* If `row_prefix_size` is not 0, that many bytes at the start of the message name this row. */
    size_t row_index, row_prefix_size;

    srload_error *next; /* This links the warnings of a list. */

    /* It is the out-of-memory error, of which each loaded module has its own. */
    bool is_static;
};

/*
 * Makes an error with a printable message. Without memory it returns a shared error that says so,
 * and never NULL.
 */
SRL_PRINTF(2) srload_error *srl_error_new(const char *cause, const char *format, ...);
srload_error *srl_error_copy(const srload_error *error);
srload_error *srl_error_nomem(void);

/* The error may be NULL. */
static inline bool srl_error_is(const srload_error *error, srl_error_kind kind)
{
    return error != NULL && error->kind == kind;
}

static inline bool srl_error_is_nomem(const srload_error *error)
{
    return srl_error_is(error, SRL_ERROR_OUT_OF_MEMORY);
}

/* Gives an error another cause, which must be a string constant. */
void srl_error_set_cause(srload_error *error, const char *cause);

static inline void srl_error_give(srload_error **err, srload_error *error)
{
    if (err != NULL) {
        *err = error;
    } else {
        srload_error_free(error);
    }
}

/* This is a macro, so that the compiler and the analyser can see which status comes back. */
#define srl_fail(err, status, cause, ...)                                                          \
    (srl_error_give(err, srl_error_new(cause, __VA_ARGS__)), status)
#define srl_refuse(err, cause, ...) srl_fail(err, SRLOAD_ERR_ROW, cause, __VA_ARGS__)
#define srl_bad_option(err, ...) srl_fail(err, SRLOAD_ERR_USAGE, "bad_option", __VA_ARGS__)
#define srl_bad_argument(err, ...) srl_fail(err, SRLOAD_ERR_USAGE, "bad_argument", __VA_ARGS__)
#define srl_fail_nomem(err) (srl_error_give(err, srl_error_nomem()), SRLOAD_ERR_NOMEM)

/* Puts text, such as where the failure happened, ahead of an error's message. */
SRL_PRINTF(2) void srl_error_prefix(srload_error **err, const char *format, ...);

/* Adds text to the end of an error's message. */
SRL_PRINTF(2) void srl_error_suffix(srload_error **err, const char *format, ...);

/* Records the column that an error is about, where the message names it already. */
void srl_error_set_column(srload_error **err, const char *column);

/* Records that column, and names it in the message too. */
void srl_error_blame(srload_error **err, const char *column);

/* Names the row at which a call for many rows stopped. It must be the last change to the error. */
void srl_error_blame_row(srload_error **err, size_t index);

/* Frees what `*slot` holds and stores `error` there. */
void srl_error_replace(srload_error **slot, srload_error *error);

/* Adds to the end of a list, which srload_error_free() releases whole. */
void srl_warn(srload_error **warnings, srload_error *warning);

/* This holds the text of strerror(), which is not itself safe in threads. */
typedef struct srl_errno_text {
    char text[96];
} srl_errno_text;

srl_errno_text srl_describe_errno(int number);

#endif
