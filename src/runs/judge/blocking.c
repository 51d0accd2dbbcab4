#include "runs/judge/blocking.h"

#include "base/str.h"
#include "training/limits/thresholds.h"

static bool in_threshold_file(const Finding *finding) {
    return finding->place.source->role == SOURCE_THRESHOLDS;
}

/* Calibrating replaces the threshold file, so it need only be JSON. */
static bool is_about_old_thresholds(const Finding *finding) {
    if (in_threshold_file(finding))
        return finding->place.pointer[0] != '\0' || finding->rule == &RULE_WRONG_TYPE;
    return finding->rule == &RULE_THRESHOLD_FILE || finding->rule == &RULE_THRESHOLD_GPU;
}

/* Of a cluster file, only the hosts are needed to read logs; its keys for logging in are not. */
static bool is_about_logging_in(const Finding *finding) {
    return finding->place.source->role == SOURCE_CLUSTER && finding->rule == &RULE_MISSING_KEY;
}

static bool is_blocking(const Config *config, const Finding *finding, bool listed, bool calibrating) {
    if (is_about_logging_in(finding) || (calibrating && is_about_old_thresholds(finding)))
        return false;
    if (listed && finding->severity == CVSCONF_ERROR && !finding->at_launch)
        return true;
    if (!finding->makes_unusable)
        return false;
    return !in_threshold_file(finding) ||
           (!calibrating && config->training->common && !is_off(config->training->common->enforce_thresholds));
}

BlockingFindings blocking_findings(Arena *arena, const Config *config, bool calibrating) {
    const Findings *findings = &config->findings;
    BlockingFindings blocking = {0};
    size_t next_listed = 0;
    for (size_t i = 0; i < findings->all_count; i++) {
        const Finding *finding = findings->all[i];
        const bool listed = next_listed < findings->count && findings->items[next_listed] == finding;
        next_listed += listed;
        if (is_blocking(config, finding, listed, calibrating))
            ARENA_PUSH(arena, blocking.items, blocking.count, finding);
    }
    return blocking;
}
