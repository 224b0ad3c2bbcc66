/* What a run must have met. One that never meets a kind proves nothing about it, and fails. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "stress/sim/history.h"

static const char *const kinds[] = {
    "history: plain",
    "history: spool",
    "history: transactional",
    "history: no labels",
    "history: host does not poll",
    "server: outage",
    "server: leader change",
    "server: overload",
    "server: unlisted error",
    "server: lost request",
    "server: lost reply",
    "server: CSV body",
    "server: JSON body",
    "server: cut body",
    "server: late commit",
    "server: timeout",
    "server: slow publish",
    "server: miscount",
    "server: label evicted at once",
    "server: label evicted later",
    "server: UNKNOWN for a commit",
    "server: UNKNOWN for a held request",
    "server: label in use",
    "server: cancelled",
    "server: bad rows named",
    "server: bad rows unnamed",
    "server: bad rows counted",
    "server: bad rows uncounted",
    "server: trial load",
    "server: prepared",
    "server: prepared expired",
    "server: rolled back",
    "proxy: repeats a request",
    "proxy: holds a request",
    "proxy: late request refused",
    "proxy: late request commits",
    "receiver: declines",
    "receiver: refuses",
    "receiver: unclear answer",
    "receiver: bad rows",
    "receiver: too large",
    "receiver: drops a repeat",
    "receiver: rejects a repeat",
    "table: column renamed",
    "table: column dropped",
    "table: column retyped",
    "table: column widened",
    "table: column added",
    "table: swapped, gains keys",
    "table: swapped, loses keys",
    "sink: loads overlap",
    "sink: request interrupted",
    "sink: delete left out",
    "sink: retry",
    "sink: late answer",
    "sink: rows adopted",
    "sink: mark advanced",
    "append: upsert",
    "append: delete",
    "append: full",
    "append: full of undelivered rows",
    "append: does not fit",
    "append: halted",
    "append: closed",
    "flush: ok",
    "flush: timeout",
    "flush: failed",
    "flush: in doubt",
    "close: ok",
    "close: timeout",
    "close: failed",
    "close: in doubt",
    "close: from another thread",
    "host: acknowledge",
    "host: acknowledge unpolled",
    "host: leaves unpolled",
    "host: makes room",
    "host: abandon",
    "checkpoint: committed",
    "checkpoint: rolled back",
    "checkpoint: recovered",
    "checkpoint: aborted",
    "checkpoint: partly committed",
    "checkpoint: in doubt",
    "row: loaded",
    "row: failed",
    "row: in doubt and stored",
    "row: in doubt and not stored",
    "row: in doubt and altered",
    "row: stored twice, with a warning",
    "row: perhaps given up",
    "failed: bad_rows",
    "failed: isolation_exhausted",
    "failed: retries_exhausted",
    "failed: closed",
    "failed: not_sent",
    "failed: no_checkpoint",
    "failed: aborted",
    "failed: reason_not_kept",
    "failed: table_changed",
    "failed: bad_request",
    "failed: row_count_mismatch",
    "in doubt: label_forgotten",
    "in doubt: retries_exhausted",
    "in doubt: closed",
    "in doubt: row_count_mismatch",
    "in doubt: label_clash",
    "in doubt: table_changed",
    "in doubt: bad_rows",
    "in doubt: reason_not_kept",
    "in doubt: isolation_exhausted",
    "in doubt: bad_request",
};

bool is_tallying = true;
static uint64_t counts[COUNT(kinds)];

void tally(const char *kind)
{
    int index = 0;
    while (index < COUNT(kinds) &&
           (kinds[index][0] != kind[0] || strcmp(kinds[index], kind) != 0)) {
        index++;
    }
    promise(index < COUNT(kinds), "nothing in this history explains \"%s\"", kind);
    counts[index] += is_tallying;
    trace("(%s)", kind);
}

bool report_tallies(void)
{
    bool is_complete = true;
    for (int i = 0; i < COUNT(kinds); i++) {
        printf("%10" PRIu64 " %-35s%s", counts[i], kinds[i],
               i % 2 == 1 || i + 1 == COUNT(kinds) ? "\n" : "");
    }
    for (int i = 0; i < COUNT(kinds); i++) {
        if (counts[i] == 0) {
            printf("Never happened: %s\n", kinds[i]);
            is_complete = false;
        }
    }
    return is_complete;
}
