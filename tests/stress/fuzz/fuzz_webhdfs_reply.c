/* A reply of WebHDFS, taken as a file's status and as a listing, under several HTTP statuses. */
#include "base/text/text.h"
#include "drivers/hive/path.h"
#include "drivers/hive/webhdfs_reply.h"
#include "stress/fuzz/fuzz.h"

/* The sink builds paths from these names, and removes the stale ones. */
static bool require_safe_name(srl_hive_visitor *visitor, const char *name,
                              const srl_hive_entry *entry)
{
    (void)visitor;
    require(strchr(name, '/') == NULL);
    require(!srl_hive_is_stale(name, entry->changed_unix_ms) ||
            (srl_text_starts_nocase(name, SRL_HIVE_STAGING_PREFIX) &&
             srl_text_is_made_of(name + 1, "_-")));
    return true;
}

static void require_told(bool has_passed, srl_verdict *verdict)
{
    require(has_passed == (verdict->detail == NULL));
    if (!has_passed) {
        require_legible(verdict->detail);
    }
    srl_verdict_free(verdict);
    *verdict = (srl_verdict){0};
}

void fuzz(srl_span input)
{
    static const long statuses[] = {200, 307, 401, 403, 404, 500};
    const srl_web web = {.config = &(srload_config){0}};
    srl_reply reply = {.from = {"http", "nn", 9870}};
    srl_buf_put_span(&reply.body, input);
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++) {
        reply.status = statuses[i];
        srl_verdict verdict = {0};
        json_t *answer;
        bool has_passed = srl_webhdfs_judge(&web, &reply, &answer, &verdict);
        require(has_passed == (reply.status == 200));
        require_told(has_passed, &verdict);
        require_told(
            srl_webhdfs_read_listing(answer, &(srl_hive_visitor){require_safe_name}, &verdict),
            &verdict);
        json_decref(answer);

        srl_hive_entry entry;
        has_passed = srl_webhdfs_read_entry(&web, &reply, &entry, &verdict);
        require(!has_passed || reply.status == (entry.kind == SRL_HIVE_ABSENT ? 404 : 200));
        require_told(has_passed, &verdict);
    }
    srl_reply_free(&reply);
}
