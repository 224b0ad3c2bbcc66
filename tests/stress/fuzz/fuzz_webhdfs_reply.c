/* A reply of WebHDFS, taken as a file's status and as a listing, under several HTTP statuses. */
#include "base/text/text.h"
#include "drivers/hive/path.h"
#include "drivers/hive/webhdfs_reply.h"
#include "stress/fuzz/fuzz.h"

/* The sink removes what these name. */
static void require_only_stages(const json_t *listing)
{
    srl_buf names = {0};
    srl_webhdfs_read_stale(listing, &names);
    srl_span rest = srl_buf_span(&names);
    for (srl_span name; srl_next_item(&rest, '/', &name);) {
        const char *text = text_of(name);
        require(srl_text_starts_nocase(text, SRL_HIVE_STAGING_PREFIX) &&
                srl_text_is_made_of(text + 1, "_-"));
    }
    srl_buf_free(&names);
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
        require_only_stages(answer);
        json_decref(answer);

        srl_hive_entry entry;
        has_passed = srl_webhdfs_read_entry(&web, &reply, &entry, &verdict);
        require(!has_passed || reply.status == (entry.kind == SRL_HIVE_ABSENT ? 404 : 200));
        require_told(has_passed, &verdict);
    }
    srl_reply_free(&reply);
}
