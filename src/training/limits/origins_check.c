/* Enforced limits that are for another job than the one that would run. */
#include "training/limits/origins.h"

static const Rule RULE_CALIBRATED_NODES = {
    .name = "calibrated-nodes",
    .severity = CVSCONF_WARNING,
    .summary = "limits that were set for another number of nodes",
    .why = "CVS applies a cell's limits on any number of nodes. With a fixed global batch, twice the nodes take about "
           "half the time for a step, so such a limit fails a good run or passes a slow one. Rates per GPU are not "
           "reported.",
    .wrong = "\"" ORIGINS_KEY "\": {\"MBS=4,GBS=128,PRECISION=FP8\": \"measured nodes=2\"}, with --nodes 4",
    .right = "\"" ORIGINS_KEY "\": {\"MBS=4,GBS=128,PRECISION=FP8\": \"measured nodes=4\"}, with --nodes 4",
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
    .wrong = "\"" ORIGINS_KEY "\": {\"MBS=4,GBS=128,PRECISION=FP8\": \"measured seq=8192\"}, with a sequence of 2048",
    .right = "\"" ORIGINS_KEY "\": {\"MBS=4,GBS=128,PRECISION=FP8\": \"measured seq=2048\"}, with a sequence of 2048",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", ONLY_READ}},
};

/* The ratio of two figures that move alike stays as it is. */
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
