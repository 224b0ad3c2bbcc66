/* What the server's error messages mean. docs/server-errors.md lists them for users. */
#ifndef SRL_STARROCKS_MESSAGES_H
#define SRL_STARROCKS_MESSAGES_H

#include "delivery/verdict.h"

/* A few messages need more than their verdict. */
typedef enum srl_special_case {
    SRL_CASE_NONE,
    SRL_CASE_DENIED,        /* The message says more about a denial than its HTTP status does. */
    SRL_CASE_NO_ROWS,       /* This is a success if the user's settings may filter every row. */
    SRL_CASE_UNCOMMITTABLE, /* The FE can never commit this transaction, but could a new one. */
} srl_special_case;

typedef struct srl_meaning {
    srl_verdict_kind kind;
    const char *cause;
    const char *hint; /* The cure, or "". */

    /*
     * The FE makes this check again at a commit, before it looks at the transaction. A BE repeats
     * a commit whose answer was lost, so the kind holds only if no transaction had begun.
     */
    bool is_rechecked_at_commit;
    bool is_too_large; /* The same rows can succeed in smaller loads. */
    srl_special_case special_case;
} srl_meaning;

#define SRL_MEANS(kind, cause, hint)                                                               \
    {                                                                                              \
        SRL_VERDICT_##kind, (cause), (hint), false, false, SRL_CASE_NONE                           \
    }

#define SRL_TOO_LARGE(cause, hint)                                                                 \
    {                                                                                              \
        SRL_VERDICT_BAD_ROWS, (cause), (hint), false, true, SRL_CASE_NONE                          \
    }

#define SRL_LOGIN_HINT "check user and password, and the account's INSERT privilege"

/* Returns NULL for a message that is not listed. */
const srl_meaning *srl_starrocks_meaning_of(const char *message);

#endif
