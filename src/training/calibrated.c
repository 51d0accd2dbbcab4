#include "training/calibrated.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"

#define SENTENCE_START "Calibrated by cvsconf from "
#define RESCALED "Rescaled to "
#define AFTER_NODES ", with a margin of "

const char *calibration_sentence(Arena *arena, size_t runs, const char *gpu, int64_t nodes, double margin_pct) {
    return arena_format(arena, SENTENCE_START "%s on %s, %s" AFTER_NODES "%g%%.",
                        runs == 1 ? "a run" : arena_format(arena, "%zu runs", runs), gpu[0] ? gpu : "an unnamed GPU",
                        nodes_text(arena, nodes), margin_pct);
}

const char *rescaled_sentence(Arena *arena, const char *sentence, int64_t nodes) {
    if (!sentence || str_starts(sentence, RESCALED))
        return arena_format(arena, RESCALED "%s.", nodes_text(arena, nodes));
    const char *earlier = strstr(sentence, " " RESCALED);
    const char *end = earlier ? strchr(earlier, '.') : NULL;
    return arena_format(arena, "%s%s " RESCALED "%s.",
                        end ? arena_copy(arena, sentence, (size_t)(earlier - sentence)) : sentence, end ? end + 1 : "",
                        nodes_text(arena, nodes));
}

/* Returns the end of the digits. A count past the limit is given as 0. */
static const char *count_at(const char *at, int64_t *nodes) {
    for (*nodes = 0; is_digit(*at) && *nodes <= LIMIT_NODES; at++)
        *nodes = *nodes * 10 + (*at - '0');
    *nodes = *nodes <= LIMIT_NODES ? *nodes : 0;
    return at;
}

/* The N of ", N nodes, with a margin of " at `comma`, or 0. */
static int64_t nodes_after(const char *comma) {
    int64_t nodes;
    const char *rest = count_at(comma + 2, &nodes);
    return str_starts(rest, " node" AFTER_NODES) || str_starts(rest, " nodes" AFTER_NODES) ? nodes : 0;
}

int64_t calibrated_nodes(const Thresholds *thresholds) {
    const char *sentence = json_string(json_get(thresholds->root, CALIBRATION_KEY));
    if (!sentence || !(str_starts(sentence, SENTENCE_START) || str_starts(sentence, RESCALED)))
        return 0;
    const char *rescaled = strstr(sentence, RESCALED);
    int64_t nodes = 0;
    if (rescaled)
        count_at(rescaled + strlen(RESCALED), &nodes);
    for (const char *at = sentence; *at && nodes == 0; at++) {
        if (at[0] == ',' && at[1] == ' ')
            nodes = nodes_after(at);
    }
    return nodes;
}
