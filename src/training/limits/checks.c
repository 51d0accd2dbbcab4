/* Checks of a config's limits against its jobs. */
#include "training/limits/checks.h"

#include "base/number.h"
#include "base/str.h"
#include "training/jobs/fit.h"
#include "training/jobs/shared_rules.h"
#include "training/limits/origins.h"
#include "training/limits/thresholds.h"

/* ---- Gates that cannot pass, and gates that cannot fail ---- */

const Rule RULE_GATE_CANNOT_PASS = {
    .name = "gate-cannot-pass",
    .severity = CVSCONF_WARNING,
    .summary = "a threshold that no run can meet",
    .why = "The limit needs more than the GPU's peak rate, or is a maximum of 0 or less, or less memory than the "
           "model's state takes. Megatron's gate on scaling_efficiency_pct fails too, because CVS divides TFLOP/s by a "
           "baseline in tokens/s. The peak in 16 bits is 1307.4 TFLOP/s on MI300X and MI325X and 2516.6 on MI355X, "
           "twice that in 8 bits, and four times in MXFP4; TorchTitan always has the first. A step time is judged only "
           "on a known number of nodes.",
    .wrong = "\"training.elapsed_time_per_iteration\": {\"kind\": \"max\", \"value\": 500}",
    .right = "\"training.elapsed_time_per_iteration\": {\"kind\": \"max\", \"value\": 15000}",
    .evidence = {{"ROCm/cvs", "0224c434", "cvs/tests/training/megatron/megatron_distributed.py", ONLY_READ},
                 {"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/training.py", ONLY_READ}},
};

const Rule RULE_GATE_CANNOT_FAIL = {
    .name = "gate-cannot-fail",
    .severity = CVSCONF_WARNING,
    .summary = "a threshold that every run meets",
    .why = "A minimum of 0 or less passes any run, and so does a limit of 1 or more on mem_usage, which is a share. So "
           "does a maximum on mem_usage_gb that is all of the GPU's memory, or more. RVS's level test without patterns "
           "passes any GPU, and an empty pattern in a platform config any node.",
    .wrong = "\"training.mem_usage\": {\"kind\": \"max\", \"value\": 85}",
    .right = "\"training.mem_usage\": {\"kind\": \"max\", \"value\": 0.85}",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/lib/utils/verdict.py", ONLY_READ}},
};

static const Rule RULE_GATE_REVERSED = {
    .name = "gate-reversed",
    .severity = CVSCONF_NOTE,
    .summary = "a limit on speed that only a fast run fails",
    .why = "A maximum on a rate, or a minimum on a step time, passes a run however slow it is. A metric has one spec, "
           "so it has no limit on the other side.",
    .wrong = "\"training.throughput_per_gpu\": {\"kind\": \"max\", \"value\": 400}",
    .right = "\"training.throughput_per_gpu\": {\"kind\": \"min\", \"value\": 400}",
    .evidence = {{"ROCm/cvs", "2d792e82", "cvs/lib/utils/verdict.py", ONLY_READ}},
};

#define report_gate(config, rule, spec, ...)                                                                           \
    diag_warning((config)->diag, rule, json_key_place((config)->arena, (spec)->node), __VA_ARGS__)

/* The TFLOP/s per GPU that passing takes at least; 0 if that cannot be told. */
static double tflops_needed(const Config *config, const Job *job, const Spec *spec) {
    const Quantity quantity = spec->metric->quantity;
    const double slack = spec->kind == KIND_WITHIN ? spec->value * spec->tolerance_pct / 100 : 0;
    const bool floor = spec->kind == KIND_MIN || spec->kind == KIND_WITHIN;
    const bool ceiling = spec->kind == KIND_MAX || spec->kind == KIND_WITHIN;
    if (quantity == QUANTITY_TFLOPS)
        return floor ? spec->value - slack : 0;

    if (quantity == QUANTITY_TOKENS_PER_GPU)
        return floor ? (spec->value - slack) * job->flops_per_token / 1e12 : 0;
    const int64_t gpus = job_gpus(config, job, config->nodes);
    return quantity == QUANTITY_STEP_MS && ceiling && gpus && spec->value > 0
               ? tflops_for_step_time(job, gpus, spec->value + slack)
               : 0;
}

static void check_reach(const Config *config, const Job *job, const Spec *spec) {
    const double peak = job->peak_tflops;
    const double needed = tflops_needed(config, job, spec);
    if (peak == 0 || needed <= peak)
        return;
    const bool is_rate = spec->metric->quantity != QUANTITY_STEP_MS;
    Finding *finding =
        report_gate(config, &RULE_GATE_CANNOT_PASS, spec,
                    "this limit takes %.0f TFLOP/s per GPU, and an %s peaks at %.0f in %s; no run can pass", needed,
                    config->training->gpu->name, peak, job->precision->name);
    const bool looks_total = spec->metric->quantity == QUANTITY_TOKENS_PER_GPU && !strstr(spec->metric->name, "gpu");
    finding_help(finding, "%seven at the peak it would be %.0f %s; take the limit from a good run",
                 looks_total ? "the figure is for one GPU, not for all of them: " : "",
                 is_rate ? spec->value * peak / needed : spec->value * needed / peak, spec->metric->unit);
}

/* The least memory that the job needs on any node count that it may run on; 0 if unknown. */
static double least_memory_gib(const Config *config, const Job *job) {
    const NodeCounts fits = config->training->fits;
    const int64_t nodes = config->nodes || !fits.count ? config->nodes : fits.counts[fits.count - 1];
    const MemoryUse use = job_memory(job, &config->training->hardware, nodes);
    return use.over_bound ? 0 : use.memory.bound_gib; /* which has its own finding */
}

static void check_memory_limit(const Config *config, const Job *job, const Spec *spec) {
    if (!config->training->gpu || spec->kind == KIND_MIN_RATIO)
        return;
    const double slack = spec->kind == KIND_WITHIN ? spec->value * spec->tolerance_pct / 100 : 0;
    const double all = config->training->gpu->memory_gib, least = least_memory_gib(config, job);
    Finding *finding = NULL;
    if (spec->kind == KIND_MAX ? spec->value >= all : spec->value - slack >= all)
        finding = report_gate(config, spec->kind == KIND_MAX ? &RULE_GATE_CANNOT_FAIL : &RULE_GATE_CANNOT_PASS, spec,
                              "an %s has %.0f GiB of memory, so this limit cannot %s", config->training->gpu->name, all,
                              spec->kind == KIND_MAX ? "fail" : "pass");
    else if (spec->kind != KIND_MIN && least > 0 && spec->value + slack < least)
        finding = report_gate(config, &RULE_GATE_CANNOT_PASS, spec,
                              "%s needs at least %.1f GiB of memory on each GPU, so this limit cannot pass",
                              job->model->title, least);
    if (finding)
        finding_help(finding, "take the limit from a good run, in GiB for one GPU, or use the kind \"info\"");
}

static bool is_reversed(const Spec *spec) {
    const Quantity quantity = spec->metric->quantity;
    const bool is_rate = quantity == QUANTITY_TFLOPS || quantity == QUANTITY_TOKENS_PER_GPU;
    return is_rate ? spec->kind == KIND_MAX : quantity == QUANTITY_STEP_MS && spec->kind == KIND_MIN;
}

static void report_reversed(const Config *config, const Spec *spec) {
    const bool is_max = spec->kind == KIND_MAX;
    finding_help(diag_report(config->diag, &RULE_GATE_REVERSED, CVSCONF_NOTE, json_key_place(config->arena, spec->node),
                             "a %s on %s passes a slow run, and fails a fast one", is_max ? "maximum" : "minimum",
                             spec->metric->name),
                 "use the kind \"%s\"", is_max ? "min" : "max");
}

static void check_spec(const Config *config, const Job *job, const Spec *spec) {
    const bool is_floor = spec->kind == KIND_MIN || spec->kind == KIND_MIN_RATIO;
    const bool full_memory = spec->metric->quantity == QUANTITY_MEMORY_SHARE &&
                             (spec->kind == KIND_MAX || spec->kind == KIND_MIN) && spec->value >= 1;
    if (spec->kind == KIND_MAX && spec->value <= 0)
        finding_help(report_gate(config, &RULE_GATE_CANNOT_PASS, spec, "a maximum of %s cannot pass on any run",
                                 number_text(config->arena, spec->value)),
                     "take the limit from a good run, or use the kind \"info\"");
    else if (full_memory)
        finding_help(report_gate(config, is_floor ? &RULE_GATE_CANNOT_PASS : &RULE_GATE_CANNOT_FAIL, spec,
                                 "mem_usage runs from 0 to 1, so this limit cannot %s", is_floor ? "pass" : "fail"),
                     "write a share, such as 0.95");
    else if (is_floor && spec->value <= 0)
        finding_help(report_gate(config, &RULE_GATE_CANNOT_FAIL, spec, "a minimum of %s cannot fail on any run",
                                 number_text(config->arena, spec->value)),
                     "take the limit from a good run, or use the kind \"info\"");
    else if (spec->metric->quantity == QUANTITY_MEMORY_GIB)
        check_memory_limit(config, job, spec);
    else if (is_reversed(spec))
        report_reversed(config, spec);
    else
        check_reach(config, job, spec);
}

static void check_gates(const Config *config, const Job *job) {
    const ThresholdCell *limits =
        job->cell && is_on(config->training->common->enforce_thresholds) ? job->cell->limits : NULL;
    for (size_t i = 0; limits && i < limits->count; i++) {
        if (limits->specs[i].kind != KIND_INFO)
            check_spec(config, job, &limits->specs[i]);
    }
}

const Check CHECK_GATES = {.of_job = check_gates,
                           .rules = {&RULE_GATE_CANNOT_PASS, &RULE_GATE_CANNOT_FAIL, &RULE_GATE_REVERSED}};

/* ---- Enforced limits that were set for another job ---- */

static const Rule RULE_CALIBRATED_NODES = {
    .name = "calibrated-nodes",
    .severity = CVSCONF_WARNING,
    .summary = "limits that were set for another number of nodes",
    .why = "CVS applies a cell's limits on any number of nodes. With a fixed global batch, twice the nodes take about "
           "half the time for a step, so such a limit fails a good run or passes a slow one. Rates per GPU are not "
           "reported.",
    .wrong = "\"" ORIGINS_KEY "\": {\"MBS=4,GBS=128,PRECISION=FP8\": \"measured nodes=2\"},\nwith --nodes 4",
    .right = "\"" ORIGINS_KEY "\": {\"MBS=4,GBS=128,PRECISION=FP8\": \"measured nodes=4\"},\nwith --nodes 4",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", ONLY_READ}},
};

static const Rule RULE_CALIBRATED_JOB = {
    .name = "calibrated-job",
    .severity = CVSCONF_WARNING,
    .summary = "limits that were set for another job",
    .why =
        "CVS finds a cell's limits by its key, which does not name the GPU, the model, the trainer, the sequence, TP "
        "or PP. Once one of them changes, the limits fail a good run or pass a slow one. A template's floors are "
        "reported only for another model or sequence.",
    .wrong = "\"" ORIGINS_KEY "\": {\"MBS=4,GBS=128,PRECISION=FP8\": \"measured seq=8192\"},\nwith a sequence of 2048",
    .right = "\"" ORIGINS_KEY "\": {\"MBS=4,GBS=128,PRECISION=FP8\": \"measured seq=2048\"},\nwith a sequence of 2048",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", ONLY_READ}},
};

/* A ratio of two metrics that change alike with the nodes does not depend on them. */
bool limit_depends_on_nodes(const Spec *spec) {
    return spec->kind != KIND_INFO && spec->metric->with_more_nodes != FIGURE_STAYS &&
           !(spec->reference && spec->reference->with_more_nodes == spec->metric->with_more_nodes);
}

static void offer_remedy(const Config *config, Finding *finding, Origin origin) {
    const char *nodes = config->nodes ? arena_format(config->arena, "%lld", (long long)config->nodes) : "N";
    if (origin == ORIGIN_TEMPLATE)
        finding_help(finding, "work the floors out anew: cvsconf edit CONFIG --nodes %s", nodes);
    else
        finding_help(finding, "take limits from a run of this job: cvsconf calibrate CONFIG --nodes %s --in-place",
                     nodes);
    if (origin == ORIGIN_HAND)
        finding_note(finding, "if you have set them for this job, correct this line");
}

static void check_nodes(const Config *config, const Job *job, const CellRecord *record) {
    Arena *arena = config->arena;
    const ThresholdCell *limits = job->cell->limits;
    for (const Spec *spec = limits->specs; spec < limits->specs + limits->count; spec++) {
        const LimitOrigin origin =
            limit_depends_on_nodes(spec) ? limit_origin(arena, record, spec->node) : (LimitOrigin){0};
        if (!origin.nodes || job_gpus(config, job, origin.nodes) == job_gpus(config, job, config->nodes))
            continue;
        const bool figure_is_higher = (config->nodes > origin.nodes) == (spec->metric->with_more_nodes == FIGURE_RISES);
        const bool too_strict = spec->kind == KIND_WITHIN || figure_is_higher == (spec->kind == KIND_MAX);
        Finding *finding =
            diag_warning(config->diag, &RULE_CALIBRATED_NODES, json_place(arena, record->node),
                         "these limits were %s %s, but the job runs on %s; %s depends on the node count, so %s",
                         origin.origin == ORIGIN_MEASURED ? "calibrated on" : "set for",
                         nodes_text(arena, origin.nodes), nodes_text(arena, config->nodes), spec->metric->name,
                         too_strict ? "a good run may fail" : "a slow run may pass");
        offer_remedy(config, finding, origin.origin);
        return;
    }
}

static void check_job(const Config *config, const Job *job, const CellRecord *record) {
    Arena *arena = config->arena;
    const ThresholdCell *limits = job->cell->limits;
    const JobFacts facts = job_facts(config, job->cell, config->nodes);
    const char *recorded = job_difference(arena, &record->job, &facts);
    for (const Spec *spec = limits->specs; recorded && spec < limits->specs + limits->count; spec++) {
        const LimitOrigin origin = limit_origin(arena, record, spec->node);
        const Quantity quantity = spec->metric->quantity;
        const bool follows_work = quantity == QUANTITY_TOKENS_PER_GPU || quantity == QUANTITY_STEP_MS;
        if (spec->kind == KIND_INFO || !origin.has_job ||
            (origin.origin == ORIGIN_TEMPLATE && !(follows_work && work_differs(&record->job, &facts))))
            continue;
        Finding *finding =
            diag_warning(config->diag, &RULE_CALIBRATED_JOB, json_place(arena, record->node),
                         "these limits were set for %s, but the job has %s; a good run may fail, or a slow one pass",
                         recorded, job_difference(arena, &facts, &record->job));
        offer_remedy(config, finding, origin.origin);
        return;
    }
}

static void check_outdated(const Config *config, const Job *job, const CellRecord *record) {
    const ThresholdCell *limits = job->cell->limits;
    for (size_t i = 0; strchr(record->node->text, '!') && i < limits->count; i++) {
        const Spec *spec = &limits->specs[i];
        if (spec->kind != KIND_INFO && limit_origin(config->arena, record, spec->node).outdated)
            finding_help(diag_warning(config->diag, &RULE_CALIBRATED_JOB, json_place(config->arena, spec->node),
                                      "this limit was set for an earlier job, and calibrate had no figure for it; a "
                                      "good run may fail, or a slow one pass"),
                         "set it for this job or delete it; if it still holds, delete its ! in " ORIGINS_KEY);
    }
}

static void check_origins(const Config *config) {
    const Thresholds *thresholds = config->training->thresholds;
    if (!is_on(config->training->common->enforce_thresholds) || (!thresholds->has_record && !thresholds->sentence))
        return;
    for (const Job *job = config->training->jobs;
         job < config->training->jobs + config->training->job_count && job->cell; job++) {
        const CellRecord record = cell_record(config, job->cell);
        if (!record.node)
            continue;
        if (config->nodes)
            check_nodes(config, job, &record);
        check_job(config, job, &record);
        check_outdated(config, job, &record);
    }
}

const Check CHECK_LIMIT_ORIGINS = {.of_config = check_origins, .rules = {&RULE_CALIBRATED_NODES, &RULE_CALIBRATED_JOB}};

/* ---- A baseline or a convergence target that CVS cannot use ---- */

static void check_baseline(const Config *config) {
    const Value *tokens = config->training->common->scaling_baseline.tokens_per_sec_total;
    if (!config->training->distributed && usable(tokens) &&
        !baseline_is_off(&config->training->common->scaling_baseline))
        finding_help(
            config_warning(config, &RULE_NO_EFFECT, tokens, "a scaling baseline means nothing in a single-node config"),
            "delete scaling_baseline, or use the distributed template");
}

static void check_convergence(const Config *config) {
    const Convergence *convergence = &config->training->common->convergence;
    if (value_is(convergence->target_metric, "eval_loss") && usable(convergence->target_value) &&
        convergence->target_value->number > 0)
        finding_help(
            config_warning(config, &RULE_NO_EFFECT, convergence->target_metric,
                           "CVS never passes eval points to its convergence check, so this target is never reached"),
            "use \"train_loss\"");
}

static void check_judging(const Config *config) {
    check_baseline(config);
    check_convergence(config);
}

const Check CHECK_JUDGING = {.of_config = check_judging, .rules = {&RULE_NO_EFFECT}};
