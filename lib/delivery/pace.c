#include "delivery/pace.h"

#include "base/alloc.h"

static int64_t count(int64_t *until_ms, int64_t added, int64_t burst, int64_t interval_ms,
                     int64_t now_ms)
{
    *until_ms = SRL_MAX(*until_ms, now_ms) + added * interval_ms;
    return *until_ms - burst * interval_ms;
}

int64_t srl_pace_count(srl_pace *pace, int64_t load_count, bool has_committed, int64_t now_ms)
{
    int64_t load_ms = count(&pace->loads_until_ms, load_count, SRL_PACE_LOAD_BURST,
                            SRL_PACE_LOAD_INTERVAL_MS, now_ms);
    int64_t commit_ms = count(&pace->commits_until_ms, has_committed, SRL_PACE_COMMIT_BURST,
                              SRL_PACE_COMMIT_INTERVAL_MS, now_ms);
    return SRL_MAX(SRL_MAX(load_ms, commit_ms), now_ms);
}
