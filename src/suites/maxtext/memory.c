#include "suites/maxtext/memory.h"

#include "base/number.h"
#include "base/str.h"
#include "suites/maxtext/jobs.h"
#include "training/jobs/memory.h"
#include "training/jobs/shared_rules.h"

/* The pool's share of a GPU in CVS's and AMD's configs. */
static const double USUAL_POOL_SHARE = 0.97;

/* A job's memory model, with the settings that it depends on. */
typedef struct {
    MemoryModel model;
    MaxTextWorkload work; /* without what depends on the batch and the mesh */
    bool has_estimate;    /* its settings are like those of the measured runs */
} MaxTextMemory;

enum { KEEPS_PRODUCTS = KEEPS_QKV | KEEPS_OUTPUT | KEEPS_FEED_FORWARD };

static const struct {
    char name[36];
    unsigned keeps;
} POLICIES[] = {
    {"full", 0},
    {"save_out_proj", KEEPS_OUTPUT},
    {"save_qkv_proj", KEEPS_QKV},
    {"save_dot_except_mlp", KEEPS_QKV | KEEPS_OUTPUT},
    {"save_dot_with_context_except_mlp", KEEPS_QKV | KEEPS_OUTPUT | KEEPS_CONTEXT},
    {"minimal", KEEPS_PRODUCTS},
    {"minimal_flash", KEEPS_PRODUCTS | KEEPS_CONTEXT},
    {"minimal_with_context", KEEPS_PRODUCTS | KEEPS_CONTEXT},
};

static const MaxTextMemory *memory_of(const Job *job) {
    return (const MaxTextMemory *)job->memory;
}

static bool has_other_axes(const int64_t *sizes) {
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        if (sizes[axis] > 1 && axis != AXIS_data && axis != AXIS_fsdp && axis != AXIS_expert)
            return true;
    }
    return false;
}

static double batch_of(const Job *job) {
    const Value *written = job->from.micro_batch; /* may be a fraction */
    return job->micro_batch ? (double)job->micro_batch : usable(written) ? larger(written->number, 0) : 0;
}

static Memory figures(const Job *job, const Hardware *hardware, int64_t nodes) {
    int64_t sizes[AXIS_COUNT];
    if (!layout_sizes(job_layout(job), nodes, sizes))
        return (Memory){0};
    MaxTextWorkload work = memory_of(job)->work;
    const double copies = larger((double)sizes[AXIS_data], 1) * larger((double)sizes[AXIS_diloco], 1);
    work.weight_shards = (double)nodes * (double)hardware->gpus_per_node / copies;
    work.expert_shards = sizes[AXIS_expert] ? sizes[AXIS_expert] : 1;
    if (memory_of(job)->has_estimate && !has_other_axes(sizes))
        work.tokens = batch_of(job) * (double)job->sequence;
    return maxtext_memory(&work);
}

static const char *layout_text(Arena *arena, const Job *job, const Hardware *hardware, int64_t nodes) {
    int64_t sizes[AXIS_COUNT] = {0};
    (void)hardware;
    layout_sizes(job_layout(job), nodes, sizes);
    return sizes_text(arena, sizes, "one GPU");
}

static void try_memory(MemoryAdvice *advice, Job job, const MaxTextMemory *changed, const char *way) {
    job.memory = &changed->model;
    if (advice_fits(advice, &job))
        advice_add(advice, way);
}

/* More nodes on the data axis only add copies of the weights. */
static void try_sharding_across_nodes(MemoryAdvice *advice, Job job) {
    MaxTextJob own = *(const MaxTextJob *)job.detail;
    SizeList *dcn = &own.layout.dcn;
    int64_t sizes[AXIS_COUNT];
    const int64_t data = dcn->sizes[AXIS_data];
    if (dcn->sizes[AXIS_fsdp] != 1 || data == 0 || data == 1)
        return;
    dcn->sizes[AXIS_fsdp] = data;
    dcn->sizes[AXIS_data] = 1;
    job.detail = &own;
    if (advice_fits(advice, &job) && layout_sizes(&own.layout, advice->nodes, sizes) &&
        !first_remainder(&own.layout, sizes).ways)
        advice_add(advice,
                   arena_format(advice->config->arena, "set dcn_fsdp_parallelism to %lld with dcn_data_parallelism 1",
                                (long long)data));
}

static const char *share_variable(const Config *config) {
    const char *text = value_string(value_member(config->training->common->container.env.self, MEM_FRACTION));
    return text && text[0] ? MEM_FRACTION : OLD_MEM_FRACTION;
}

static void try_settings(MemoryAdvice *advice, const Job *job) {
    MaxTextMemory recomputing = *memory_of(job), narrower = recomputing, roomier = recomputing;
    recomputing.work.keeps = 0;
    narrower.work.weight_bytes = 2;
    roomier.model.bound_share = roomier.model.estimate_share = USUAL_POOL_SHARE;
    try_memory(advice, *job, &recomputing, "set remat_policy to full");
    try_memory(advice, *job, &narrower, "set weight_dtype to bfloat16");
    if (job->memory->estimate_share < USUAL_POOL_SHARE)
        try_memory(advice, *job, &roomier,
                   arena_format(advice->config->arena, "set %s to 0.97", share_variable(advice->config)));
    try_sharding_across_nodes(advice, *job);
}

static MemoryModel memory_model(const Config *config) {
    const Value *env = config->training->common->container.env.self;
    const char *text = value_string(value_member(env, share_variable(config)));
    double share = 0;
    const bool known = text && parse_number(text, &share) && share > 0 && share <= 1 &&
                       !given(value_member(env, "XLA_PYTHON_CLIENT_ALLOCATOR"));
    return (MemoryModel){.figures = figures,
                         .bound_share = known ? share : 1,
                         .estimate_share = known ? share : USUAL_POOL_SHARE,
                         .tight_above = 0.90,
                         .warning_above = 1.06,
                         .pool_name = "XLA's pool",
                         .batch_name = "per_device_batch_size",
                         .last_resort = "spread the weights over more GPUs, with a larger fsdp or expert axis",
                         .layout_text = layout_text,
                         .try_settings = try_settings};
}

/* A setting's text, or `fallback` if it is not set. A faulty value gives "?", which is no setting's default. */
static const char *setting_text(const Job *job, const char *key, const char *fallback) {
    const Value *value = job_setting(job, key);
    return !value ? fallback : usable(value) ? value->text : "?";
}

static bool is_set_to(const Job *job, const char *key, const char *fallback, const char *text) {
    return str_equal(setting_text(job, key, fallback), text);
}

/* The setting that changes the optimizer's state or moves it off the GPU, or NULL. */
static const Value *why_no_figures(const Job *job) {
    static const char switches[][32] = {"shard_optimizer_over_data", "optimizer_memory_host_offload",
                                        "parameter_memory_host_offload"};
    if (!is_set_to(job, "opt_type", "adamw", "adamw"))
        return job_setting(job, "opt_type");
    if (!is_set_to(job, "mu_dtype", "", ""))
        return job_setting(job, "mu_dtype");
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (job_setting(job, switches[i]) && job_setting_number(job, switches[i], 1) != 0)
            return job_setting(job, switches[i]);
    }
    return NULL;
}

static bool read_policy(const Job *job, unsigned *keeps) {
    const char *name = setting_text(job, "remat_policy", "full");
    for (size_t i = 0; i < COUNT_OF(POLICIES); i++) {
        if (str_equal(name, POLICIES[i].name)) {
            *keeps = POLICIES[i].keeps;
            return true;
        }
    }
    return false;
}

static bool is_like_measured_runs(const Job *job, double capacity_factor) {
    if (job->model->other_attention_weights)
        return false;
    if (job->model->experts.routed && (job_setting_number(job, "sparse_matmul", 1) != 0 || capacity_factor <= 0))
        return false;
    return is_set_to(job, "dtype", "bfloat16", "bfloat16") && is_set_to(job, "attention", "", "cudnn_flash_te") &&
           job_setting_number(job, "scan_layers", 1) != 0 &&
           job_setting_number(job, "gradient_accumulation_steps", 1) <= 1 &&
           job_setting_number(job, "num_vocab_tiling", 1) <= 1 &&
           job_setting_number(job, "global_parameter_scale", 1) == 1;
}

static void resolve_job(const Config *config, Job *job, const MemoryModel *model) {
    const Value *weight_dtype = job_setting(job, "weight_dtype");
    if (!job->model || !job_layout(job)->preset || why_no_figures(job) || (weight_dtype && !usable(weight_dtype)))
        return;
    MaxTextMemory *memory = arena_alloc(config->arena, sizeof *memory);
    const bool narrow = value_is(weight_dtype, "bfloat16") || value_is(weight_dtype, "float16");
    memory->model = *model;
    memory->work = (MaxTextWorkload){.model = job->model,
                                     .capacity_factor = job_setting_number(job, "capacity_factor", 0),
                                     .weight_bytes = narrow ? 2 : 4};
    memory->has_estimate =
        read_policy(job, &memory->work.keeps) && is_like_measured_runs(job, memory->work.capacity_factor);
    job->memory = &memory->model;
    /* Rules of the user's own can shard the weights over the data axis too, and frozen weights have no moments. */
    job->memory_may_differ =
        given(job_setting(job, "logical_axis_rules")) || given(job_setting(job, "trainable_parameters_mask"));
}

/* The count at which the job needs the least memory. Its bound falls with every node or with none, so only the
 * two ends of the list are tried. */
static int64_t best_node_count(const Config *config, const Job *job, NodeCounts list) {
    const int64_t fewest = list.counts[0], most = list.counts[list.count - 1];
    const Hardware *hardware = &config->training->hardware;
    return figures(job, hardware, most).bound_gib < figures(job, hardware, fewest).bound_gib ? most : fewest;
}

/* Takes the counts that give an error out of `fits`, and returns the count to judge on if the config names none. */
static int64_t narrow_fits(Config *config) {
    NodeCounts *fits = &config->training->fits;
    for (const Job *job = config->training->jobs;
         job < config->training->jobs + config->training->job_count && fits->count; job++) {
        const NodeCounts before = *fits;
        *fits = counts_with_memory(before, job, &config->training->hardware, MEMORY_WARNING);
        if (!fits->count)
            return best_node_count(config, job, before);
    }
    return fits->count ? nodes_to_show(config, job_layout(config->training->jobs)) : 0;
}

static const char *skipped_checks(const Config *config) {
    bool weights = false, memory = false;
    for (const Job *job = config->training->jobs; job < config->training->jobs + config->training->job_count; job++) {
        weights |= job_layout(job)->unknown != NULL;
        memory |= !job->memory || !config->training->hardware.gpu;
    }
    return weights ? (memory ? "weights and memory" : "weights") : memory ? "memory" : NULL;
}

void maxtext_resolve_memory(Config *config) {
    const MemoryModel model = memory_model(config);
    for (size_t i = 0; i < config->training->job_count; i++)
        resolve_job(config, &config->training->jobs[i], &model);
    config->training->skipped = skipped_checks(config);
    const int64_t nodes = config->training->job_count ? narrow_fits(config) : 0;
    for (size_t i = 0; i < config->training->job_count; i++) {
        if (config->training->jobs[i].memory)
            ((MemoryModel *)config->training->jobs[i].memory)->assumed_nodes = nodes;
    }
}

/* An unknown mesh or model name has a note of its own. */
static void note_unchecked(const Config *config, const Job *job) {
    const Layout *layout = job_layout(job);
    if (job->memory || !config->training->gpu || !layout->preset)
        return;
    const Value *why = job->model ? why_no_figures(job) : layout->unknown ? NULL : settings_of(job)->model_name;
    if (usable(why))
        finding_help(config_report_exclusive(config, &RULE_NOT_CHECKED, CVSCONF_NOTE, why,
                                             "with this %s, cvsconf cannot work out the memory, so it goes unchecked",
                                             why->key),
                     "read the memory use in MaxText's own log of a short run");
}

const Check CHECK_MAXTEXT_MEMORY = {.of_job = note_unchecked, .rules = {&RULE_NOT_CHECKED}};
