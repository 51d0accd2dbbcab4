/* The findings on a job that does not fit in memory, and the advice on what would make it fit. */
#include "training/jobs/memory.h"

#include "base/str.h"
#include "training/jobs/fit.h"

/* ---- Advice ---- */

/* Whether the batch divides is not considered: another finding says how to fix that. */
bool advice_fits(const MemoryAdvice *advice, const Job *changed) {
    const MemoryUse use = job_memory(changed, &advice->config->training->hardware, advice->nodes);
    return use.memory.bound_gib > 0 && !use.over_bound && use.verdict <= advice->worst;
}

void advice_add(MemoryAdvice *advice, const char *way) {
    if (advice->count + 1 < COUNT_OF(advice->ways))
        advice->ways[advice->count++] = way;
}

int64_t advice_micro_batch(const MemoryAdvice *advice, Job job) {
    const int64_t own = job.micro_batch;
    job.micro_batch = largest_micro_batch(&job, &advice->config->training->hardware, advice->nodes, advice->worst);
    return job.micro_batch && job.micro_batch < own && advice_fits(advice, &job) ? job.micro_batch : 0;
}

static void try_more_nodes(MemoryAdvice *advice, const Job *job) {
    const Config *config = advice->config;
    NodeCounts list = config->training->fits;
    if (list.count == 0 && job_has_batch(job) && job_is_placeable(job, &config->training->hardware))
        list = job_node_counts(config->arena, job, &config->training->hardware);
    list = counts_with_memory(list, job, &config->training->hardware, advice->worst);
    MemoryAdvice there = *advice;
    for (size_t i = 0; i < list.count; i++) {
        there.nodes = list.counts[i];
        if (there.nodes > advice->nodes && advice_fits(&there, job)) {
            advice_add(advice, arena_format(config->arena, "run on %lld nodes", (long long)there.nodes));
            return;
        }
    }
}

static void try_all(MemoryAdvice *advice, Job job) {
    const long long batch = advice_micro_batch(advice, job);
    if (batch)
        advice_add(advice, arena_format(advice->config->arena, "use a %s of %lld", job.memory->batch_name, batch));
    if (job.memory->try_settings)
        job.memory->try_settings(advice, &job);
    try_more_nodes(advice, &job);
}

const char *memory_advice(const Config *config, const Job *job, int64_t nodes) {
    if (!diag_wants_advice(config->diag))
        return job->memory->last_resort;
    const MemoryUse use = job_memory(job, &config->training->hardware, nodes);
    const MemoryVerdict verdict = use.verdict;
    /* Without an estimate, a job that only just passes the bound is no worse than tight, yet it would not fit. */
    const bool must_fit = verdict == MEMORY_TIGHT || use.memory.ample_gib > 0;
    MemoryAdvice advice = {config, nodes, .worst = must_fit ? MEMORY_FITS : MEMORY_TIGHT};
    try_all(&advice, *job);
    if (advice.count > 0)
        return word_list(config->arena, advice.ways, "or");
    /* A way that only trades the error for a warning is offered where there is no better one. */
    advice.worst = MEMORY_WARNING;
    if (verdict == MEMORY_ERROR)
        try_all(&advice, *job);
    return advice.count > 0 ? str_concat(config->arena, word_list(config->arena, advice.ways, "or"),
                                         "; even then it may run out", "")
                            : job->memory->last_resort;
}

/* ---- Findings ---- */

static const Rule RULE_MEMORY_BOUND = {
    .name = "memory-bound",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a job that cannot fit in the GPU's memory",
    .why =
        "Weights, optimizer state and the activations that must be kept take over 5% more than the GPU has, or for "
        "MaxText than XLA's pool. It is a warning where an override or a variable may lower them. Those are Primus's "
        "overrides of recomputation, FSDP, the optimizer, gradients or offloading; the variables NUM_LAYERS, CP, EP, "
        "EP_SIZE, OPTIMIZER and MEGATRON_FSDP; and MaxText's logical_axis_rules and trainable_parameters_mask.",
    .wrong = "\"MBS=8,GBS=128,PRECISION=BF16\", for Llama 3.1 8B on an MI300X",
    .right = "\"MBS=2,GBS=128,PRECISION=BF16\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/theoretical_memory_usage.py", ONLY_READ}},
};

static const Rule RULE_MEMORY_ESTIMATE = {
    .name = "memory-estimate",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_NOTE,
    .summary = "a job that probably does not fit in memory",
    .why = "The estimated peak is over 8% more than the GPU has, or for MaxText over 6% more than XLA's pool. It is a "
           "note where the job is only tight, as AMD's own tuned settings often are, and where a TorchTitan "
           "job, which has no estimate, may not fit. docs/memory.md compares the figures with published measurements.",
    .wrong = "\"MBS=4,GBS=128,PRECISION=BF16\", for Llama 3.1 8B on an MI300X",
    .right = "\"MBS=2,GBS=128,PRECISION=BF16\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/theoretical_memory_usage.py", ONLY_READ}},
};

bool is_memory_finding(const Finding *finding) {
    return finding->rule == &RULE_MEMORY_BOUND || finding->rule == &RULE_MEMORY_ESTIMATE;
}

/* Where a job's finding goes: at the cell's key, or at the block that gives a test its batch. */
static Place job_place(const Config *config, const Job *job) {
    const Value *root = config->self, *smoke = value_member(root, "smoke"), *batch = job->from.micro_batch;
    const Value *value = job->cell ? job->cell->body : smoke;
    if (job->kind == JOB_CHECKPOINT && batch && batch->owner != smoke && job->from.steps)
        value = job->from.steps->owner;
    if (value && value->node)
        return json_key_place(config->arena, value->node);
    return value_place(config->arena, value ? value : batch ? batch : root);
}

static Finding *report(const Config *config, const Job *job, const MemoryUse *use, int64_t nodes) {
    const char *pool = job->memory->pool_name, *gpu = config->training->hardware.gpu->name;
    const char *room = arena_format(config->arena, "%s%san %s has %.0f GiB", pool ? pool : "", pool ? " on " : "", gpu,
                                    use->capacity_gib);
    /* Where the node count is only assumed, the job may well fit on the user's. */
    const char *subject =
        arena_format(config->arena, "%sthe %s",
                     config->nodes ? "" : arena_format(config->arena, "on %s ", nodes_text(config->arena, nodes)),
                     job->cell ? "job" : job_title(job));
    const Place place = job_place(config, job);
    const bool certain = use->verdict == MEMORY_ERROR, tight = use->verdict == MEMORY_TIGHT;
    if (use->over_bound)
        return diag_report(config->diag, &RULE_MEMORY_BOUND, error_if(certain), place,
                           "%s needs at least %.0f GiB of memory on each GPU, and %s; %s %s run out", job->model->title,
                           use->memory.bound_gib, room, subject, certain ? "would" : "may");
    if (use->memory.ample_gib > 0)
        return diag_report(config->diag, &RULE_MEMORY_ESTIMATE, CVSCONF_NOTE, place,
                           "%s needs from %.0f to about %.0f GiB of memory on each GPU, and %s; %s may not fit",
                           job->model->title, use->memory.bound_gib, use->memory.ample_gib, room, subject);
    return diag_report(config->diag, &RULE_MEMORY_ESTIMATE, tight ? CVSCONF_NOTE : CVSCONF_WARNING, place,
                       "the memory estimate is %.0f GiB on each GPU, and %s; %s %s", use->memory.estimate_gib, room,
                       subject, tight ? "is tight, as tuned settings often are" : "would probably run out");
}

static void report_with_advice(const Config *config, const Job *job, const MemoryUse *use, int64_t nodes) {
    Arena *arena = config->arena;
    const bool tight = use->verdict == MEMORY_TIGHT;
    Finding *finding = report(config, job, use, nodes);
    finding->job = job;
    const Value *const causes[] = {job->from.tp, job->from.pp, job->from.cp, job->from.ep, job->from.sequence};
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        if (causes[i])
            finding_explained_by(finding, causes[i]);
    }
    if (finding->unstored)
        return;
    const double other =
        use->over_bound || use->memory.ample_gib > 0 ? use->memory.estimate_gib : use->memory.bound_gib;
    finding_note(finding, "that is on %s, with %s%s", nodes_text(arena, nodes),
                 job->memory->layout_text(arena, job, &config->training->hardware, nodes),
                 other > 0
                     ? arena_format(arena, "; the %s is %.0f GiB", use->over_bound ? "estimate" : "lower bound", other)
                     : "");
    finding_help(finding, "%s%s", tight ? "if it runs out, " : "", memory_advice(config, job, nodes));
}

/* The cells come first. The smoke and checkpoint tests are reported only if they fare worse than every cell. */
static void check_memory(const Config *config) {
    MemoryVerdict worst_cell = MEMORY_FITS;
    for (const Job *job = config->training->jobs;
         config->training->hardware.gpu && job < config->training->jobs + config->training->job_count; job++) {
        const int64_t nodes = job->cannot_start ? 0 : memory_nodes(config, job);
        const MemoryUse use = job_memory(job, &config->training->hardware, nodes);
        if (use.verdict > (job->cell ? MEMORY_FITS : worst_cell))
            report_with_advice(config, job, &use, nodes);
        if (job->cell && use.verdict > worst_cell)
            worst_cell = use.verdict;
    }
}

const Check CHECK_MEMORY = {.of_config = check_memory, .rules = {&RULE_MEMORY_BOUND, &RULE_MEMORY_ESTIMATE}};
