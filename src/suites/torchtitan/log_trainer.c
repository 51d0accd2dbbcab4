/* How a TorchTitan log is known without a config, and what it states of its run. */
#include "base/limits.h"
#include "base/str.h"
#include "config/recognition.h"
#include "results/scan.h"
#include "suites/torchtitan/log_grammar.h"

static int64_t times(int64_t gpus, int64_t degree) {
    return degree > 0 && degree <= LIMIT_RANKS && gpus <= LIMIT_RANKS ? gpus * degree : 0;
}

/* From "pp=1, dp_replicate=1, dp_shard=8, cp=1, tp=1, ep=1". Experts share the GPUs of the others. */
static int64_t gpus_of_degrees(const char *text) {
    static const char NAMES[][15] = {" pp=", " dp_replicate=", " dp_shard=", " cp=", " tp="};
    int64_t gpus = 1, degree = 0;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const char *name = strstr(text, NAMES[i]);
        gpus = name && after_integer(name + strlen(NAMES[i]), &degree) ? times(gpus, degree) : 0;
    }
    return gpus;
}

/* From the older "['dp_shard', 'tp'], [4, 2]". One GPU has no dimension. */
static int64_t gpus_of_dimensions(const char *text) {
    const char *at = after_text(strstr(text, "], ["), "], [");
    int64_t gpus = 1, size;
    for (const char *end; (end = after_integer(at, &size)); at = end + (*end == ','))
        gpus = times(gpus, size);
    return after_text(at, "]") ? gpus : 0;
}

static int64_t gpus_of_mesh(const char *text) {
    return after_text(text, "parallelism:") ? gpus_of_degrees(text) : gpus_of_dimensions(text);
}

const Trainer TORCHTITAN_TRAINER = {
    .name = "torchtitan",
    .title = "TorchTitan",
    .grammar = &TORCHTITAN_GRAMMAR,
    .folder = "torchtitan-logs/",
    .step_texts = STRINGS("  tps: ", "%) tps: ", "%)  wps: "),
    .own_texts = STRINGS("[titan] ", "torchtitan.train", "torchtitan/train", "Trainer is initialized with local batch"),
    .end_texts = STRINGS("- Training completed"),
    .labels = {[FACT_STEPS] = STRINGS(", total steps "),
               [FACT_GPUS] = STRINGS("device mesh with"),
               [FACT_GLOBAL_BATCH] = STRINGS(", global batch size "),
               [FACT_SEQUENCE] = STRINGS(", sequence length ")},
    .readers = {[FACT_GPUS] = gpus_of_mesh},
};
