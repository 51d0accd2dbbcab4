/* Checks that the layers, heads, experts and sequence divide. None of this depends on the number of nodes. */
#include "suites/megatron/parallelism.h"

#include "base/number.h"
#include "base/str.h"
#include "document/schema/reader.h"
#include "suites/megatron/megatron_lm.h"
#include "suites/megatron/primus.h"
#include "training/jobs/fit.h"
#include "training/jobs/shared_rules.h"

const Rule RULE_FSDP_PIPELINE = {
    .name = "fsdp-pipeline",
    .severity = CVSCONF_ERROR,
    .summary = "FSDP together with pipeline stages",
    .why = "Megatron's FSDP refuses pipelining. Some of Primus's recipes turn FSDP on by themselves, as for the 70B "
           "models, and so does Megatron-LM's script for Qwen3 32B.",
    .wrong = "\"fsdp\": \"1\", \"pipeline_parallelism\": \"2\"",
    .right = "\"fsdp\": \"1\", \"pipeline_parallelism\": \"1\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN},
                 {"AMD-AGI/Primus", "fd1eeabb", "examples/megatron/configs/MI300X/llama3.1_70B-BF16-pretrain.yaml",
                  WAS_RUN}},
};

static const Rule RULE_FP8_SHAPE = {
    .name = "fp8-shape",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a tensor shape that the 8-bit kernels refuse",
    .why = "Sequence x MBS / TP must be a multiple of 8 for FP8, and of 32 for MXFP8. Two further conditions were seen "
           "only on some stacks, and are warnings: sequence x MBS a multiple of 16 for FP8, and ffn / TP a multiple of "
           "128 for MXFP8.",
    .wrong = "\"sequence_length\": \"4097\", in FP8",
    .right = "\"sequence_length\": \"4096\"",
    .evidence = {{"ROCm/TransformerEngine", "ac80527d", "transformer_engine/pytorch/utils.py", ONLY_READ}},
};

static const Rule RULE_VIRTUAL_STAGES = {
    .name = "virtual-stages",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a PP or layers that do not suit Primus's virtual stages",
    .why =
        "Some of Primus's recipes, such as Grok's, interleave several virtual stages on each pipeline stage, or lay "
        "out a fixed number of stages; an override can do so too. They need a PP above 1 that shares those stages "
        "evenly, and the layers of each pipeline stage must divide among its virtual stages. On MI355X, minimax_m2.5 "
        "lays out 8 stages, qwen3_235B_A22B 16 and deepseek_v3 32. A layout must place exactly the model's layers.",
    .wrong = "\"model_name\": \"grok1\", \"pipeline_parallelism\": \"1\"",
    .right = "\"model_name\": \"grok1\", \"pipeline_parallelism\": \"4\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN},
                 {"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/transformer/transformer_config.py", WAS_RUN}},
};

enum { MAX_ADVISED_SIZE = 128 };
enum { FP8_ROWS = 8, FP8_BACKWARD_ROWS = 16, MXFP8_ROWS = 32, MXFP8_COLUMNS = 128 };

/* Whether the job's GPUs and batch divide: on the config's nodes, or else on some. */
static bool gpus_and_batch_divide(const Config *config, const Job *job) {
    const Hardware any_memory = {config->training->hardware.gpus_per_node, NULL, config->training->hardware.max_nodes};
    if (!job_is_placeable(job, &any_memory) || !job_has_batch(job))
        return true;
    return config->nodes ? !job_obstacles(job, &any_memory, config->nodes)
                         : job_node_counts(config->arena, job, &any_memory).count > 0;
}

typedef enum { SIZE_TP, SIZE_PP } ParallelSize;

static int64_t own_stages(const MegatronJob *own) {
    return (own->first_stage_layers > 0) + (own->last_stage_layers > 0);
}

static int64_t other_layers(const Job *job) {
    return job->model->layers - megatron_job(job)->first_stage_layers - megatron_job(job)->last_stage_layers;
}

static bool layers_divide(const Job *job) {
    const int64_t stages = job->pp - own_stages(megatron_job(job));
    const int64_t layers = other_layers(job);
    return stages > 0 ? layers > 0 && layers % stages == 0 : stages == 0 && layers == 0;
}

/* The layers of a stage that has no number of its own; 0 if there is none, or they are unknown or uneven. */
static int64_t middle_stage_layers(const Job *job) {
    const int64_t stages = job->pp - own_stages(megatron_job(job));
    return job->model && stages > 0 && layers_divide(job) ? other_layers(job) / stages : 0;
}

typedef enum { VIRTUAL_SUITS, VIRTUAL_LAYOUT, VIRTUAL_NO_PIPELINE, VIRTUAL_UNEVEN } VirtualFault;

/* Why the job's PP does not suit its virtual stages. */
static VirtualFault virtual_fault(const Job *job) {
    if (!runs_on_primus(job))
        return VIRTUAL_SUITS;
    const PrimusJob *primus = megatron_job(job)->primus;
    const int64_t layers = middle_stage_layers(job), each = primus->virtual_stage_layers;
    if (primus->layout.stages)
        return primus->layout.stages % job->pp != 0 || (job->pp == 1 && primus->layout.stages > 1) ? VIRTUAL_LAYOUT
                                                                                                   : VIRTUAL_SUITS;
    if (job->pp == 1 && (primus->virtual_stages > 1 || (each && layers > each)))
        return VIRTUAL_NO_PIPELINE;
    const int64_t divisor = each ? each : primus->virtual_stages;
    return divisor && layers % divisor != 0 ? VIRTUAL_UNEVEN : VIRTUAL_SUITS;
}

static bool stages_suit(const Job *job) {
    return (megatron_job(job)->own_stage_layout || layers_divide(job)) && virtual_fault(job) == VIRTUAL_SUITS;
}

/* The nearest sizes below and above the job's own that suit the model; NULL if there is none. With `placed`, they must
 * suit its GPUs and batch too. */
static const char *nearest_sizes(const Config *config, const Job *job, ParallelSize which, bool placed) {
    Job trial = *job;
    int64_t *size = which == SIZE_TP ? &trial.tp : &trial.pp;
    const int64_t written = *size;
    const int64_t largest = which == SIZE_TP ? job->model->kv_heads : job->model->layers;
    long long below = 0;
    long long above = 0;
    for (*size = 1; *size <= largest && *size <= MAX_ADVISED_SIZE && !above; ++*size) {
        if ((which == SIZE_TP ? largest % *size == 0 : stages_suit(&trial)) &&
            (!placed || gpus_and_batch_divide(config, &trial)))
            *(*size < written ? &below : &above) = *size;
    }
    if (below && above)
        return arena_format(config->arena, "%lld or %lld", below, above);
    return below || above ? arena_format(config->arena, "%lld", below + above) : NULL;
}

static void advise_size(const Config *config, const Job *job, Finding *finding, ParallelSize which) {
    const bool search = !finding->unstored && diag_wants_advice(config->diag);
    const char *sizes = search ? nearest_sizes(config, job, which, true) : NULL;
    sizes = sizes ? sizes : nearest_sizes(config, job, which, false);
    if (sizes)
        finding_help(finding, "use a %s_parallelism of %s", which == SIZE_TP ? "tensor" : "pipeline", sizes);
    else
        finding_help(finding, own_stages(megatron_job(job)) ? "give the first and last stages fewer layers"
                                                            : "change the layers or the virtual stages");
}

static void check_layers(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const ModelShape *model = job->model;
    const Value *pp = own->layers_from ? own->layers_from : job->from.pp;
    if (!job->pp || own->own_stage_layout || layers_divide(job))
        return;
    if (job->pp < own_stages(own))
        advise_size(config, job,
                    config_report_exclusive(config, &RULE_LAYER_SPLIT, error_if(other_layers(job) == 0), pp,
                                            "the first and last stages have their own numbers of layers, and there is "
                                            "only one stage; it would not build the whole model"),
                    SIZE_PP);
    else if (own_stages(own))
        advise_size(config, job,
                    config_report_exclusive(config, &RULE_LAYER_SPLIT, split_severity(job), pp,
                                            "%lld of the %lld layers of %s are set aside for the first or last stage, "
                                            "and the rest do not divide over the other stages of PP %lld; the job %s "
                                            "stop at start-up",
                                            (long long)(model->layers - other_layers(job)), (long long)model->layers,
                                            model->title, (long long)job->pp, split_would(job)),
                    SIZE_PP);
    else if (own->uneven_stages && job->pp <= model->layers)
        finding_help(config_note(config, &RULE_LAYER_SPLIT, pp,
                                 "%lld layers do not divide into %lld stages; CVS 0.3.0 splits them unevenly",
                                 (long long)model->layers, (long long)job->pp),
                     "if the job stops on the layer count, update CVS");
    else
        advise_size(config, job,
                    config_report_exclusive(
                        config, &RULE_LAYER_SPLIT, split_severity(job), pp,
                        "the %lld layers of %s do not divide into %lld pipeline stages; the job %s stop at start-up",
                        (long long)model->layers, model->title, (long long)job->pp, split_would(job)),
                    SIZE_PP);
}

static void check_layout_layers(const Config *config, const Job *job) {
    const PrimusJob *primus = megatron_job(job)->primus;
    const Value *cause = override_or(primus, OVERRIDE_LAYERS, override_or(primus, OVERRIDE_LAYOUT, NULL));
    const long long placed = primus->layout.layers;
    if (cause && primus->layout.stages && job->model && placed != job->model->layers)
        finding_help(config_report_exclusive(config, &RULE_LAYER_SPLIT, split_severity(job), cause,
                                             "the %slayout places %lld layers, and the model has %lld; the job %s stop "
                                             "at start-up",
                                             primus->overrides->by_id[OVERRIDE_LAYOUT] ? "" : "recipe's ", placed,
                                             (long long)job->model->layers, split_would(job)),
                     "set pipeline_model_parallel_layout to one with a t for each layer, or to None");
}

/* The layers of a first or last stage must divide among the virtual stages, whatever PP is. */
static void check_end_stage(const Config *config, const Job *job, OverrideId id, long long layers) {
    const PrimusJob *primus = megatron_job(job)->primus;
    const long long each = primus->virtual_stages;
    const Value *cause = override_or(primus, id, override_or(primus, OVERRIDE_VIRTUAL_STAGES, NULL));
    const char *end = id == OVERRIDE_FIRST_STAGE ? "first" : "last";
    if (cause && each && layers % each != 0)
        finding_help(config_report_exclusive(config, &RULE_VIRTUAL_STAGES, split_severity(job), cause,
                                             "the %s stage's %lld layer%s cannot be divided into %lld virtual stages; "
                                             "the job %s stop at start-up",
                                             end, layers, plural((size_t)layers), each, split_would(job)),
                     "make decoder_%s_pipeline_num_layers a multiple of %lld", end, each);
}

static const char *virtual_fault_text(Arena *arena, const Job *job, VirtualFault fault) {
    const PrimusJob *primus = megatron_job(job)->primus;
    const long long layers = middle_stage_layers(job), each = primus->virtual_stage_layers;
    if (fault == VIRTUAL_LAYOUT)
        return arena_format(arena, "the layout's %lld stages cannot run on PP %lld", (long long)primus->layout.stages,
                            (long long)job->pp);
    if (fault == VIRTUAL_NO_PIPELINE)
        return "virtual stages need a pipeline";
    return each ? arena_format(arena, "a stage's %lld layers do not divide into virtual stages of %lld", layers, each)
                : arena_format(arena, "a stage's %lld layers do not divide into %lld virtual stages", layers,
                               (long long)primus->virtual_stages);
}

static void check_virtual_stages(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const PrimusJob *primus = own->primus;
    const VirtualFault fault = job->pp ? virtual_fault(job) : VIRTUAL_SUITS;
    if (fault == VIRTUAL_SUITS)
        return;
    const OverrideId source = primus->layout.stages          ? OVERRIDE_LAYOUT
                              : primus->virtual_stage_layers ? OVERRIDE_VIRTUAL_STAGE_LAYERS
                                                             : OVERRIDE_VIRTUAL_STAGES;
    const Value *cause = fault == VIRTUAL_UNEVEN && own->layers_from ? own->layers_from : job->from.pp;
    Finding *finding = config_report_exclusive(config, &RULE_VIRTUAL_STAGES, split_severity(job),
                                               override_or(primus, source, cause), "%s; the job %s stop at start-up",
                                               virtual_fault_text(config->arena, job, fault), split_would(job));
    if (fault == VIRTUAL_LAYOUT)
        finding_help(finding, "use a PP above 1 that divides %lld", (long long)primus->layout.stages);
    else if (fault == VIRTUAL_NO_PIPELINE)
        finding_help(finding, "set %s to 2 or more", job->from.pp->key);
    else
        finding_help(finding, "choose PP and the layers so that each stage has a multiple of %lld",
                     (long long)(primus->virtual_stage_layers ? primus->virtual_stage_layers : primus->virtual_stages));
}

static void check_primus_stages(const Config *config, const Job *job) {
    check_layout_layers(config, job);
    check_end_stage(config, job, OVERRIDE_FIRST_STAGE, megatron_job(job)->first_stage_layers);
    check_end_stage(config, job, OVERRIDE_LAST_STAGE, megatron_job(job)->last_stage_layers);
    check_virtual_stages(config, job);
}

static void check_experts(const Config *config, const Job *job) {
    const long long experts = job->model->experts.routed;
    const Value *cause =
        runs_on_primus(job) ? override_or(megatron_job(job)->primus, OVERRIDE_EXPERTS, job->from.ep) : job->from.ep;
    if (cause && job->ep && experts % job->ep != 0)
        finding_help(config_report_exclusive(config, &RULE_BAD_VALUE, CVSCONF_ERROR, cause,
                                             "the %lld experts of %s do not divide over EP %lld; the job would stop at "
                                             "start-up",
                                             experts, job->model->title, (long long)job->ep),
                     "make EP a divisor of the number of experts");
}

/* Returns whether TP suits the model. */
static bool check_heads(const Config *config, const Job *job) {
    const ModelShape *model = job->model;
    const bool query = model->heads % job->tp != 0;
    if (!query && model->kv_heads % job->tp == 0)
        return true;
    const bool replicated = !query && job->tp % model->kv_heads == 0;
    advise_size(config, job,
                config_report_exclusive(
                    config, &RULE_HEAD_SPLIT, replicated ? CVSCONF_WARNING : split_severity(job), job->from.tp,
                    "the %lld %s heads of %s do not divide over TP %lld; %s",
                    (long long)(query ? model->heads : model->kv_heads), query ? "attention" : "KV", model->title,
                    (long long)job->tp,
                    replicated ? "that works only from Megatron core 0.16"
                               : str_concat(config->arena, "the job ", split_would(job), " stop at start-up")),
                SIZE_TP);
    return replicated;
}

/* False where the script or the recipe fixes the sequence, whatever is written. */
static bool sequence_is_chosen(const Job *job) {
    const MegatronJob *own = megatron_job(job);
    return job->from.sequence != own->params.sequence_length ||
           (own->backend != BACKEND_PRIMUS && !(own->script_model && own->script_model->sequence));
}

/* The GPUs of a TP group over which the tokens are split. */
static int64_t sequence_parts(const Job *job) {
    return megatron_job(job)->no_sequence_parallelism ? 1 : job->tp;
}

bool megatron_sizes_suit(const Job *job) {
    return job->model->heads % job->tp == 0 && job->model->kv_heads % job->tp == 0 &&
           job->sequence % sequence_parts(job) == 0 && !(job->fsdp && job->pp > 1) && stages_suit(job);
}

/* Names the nearest sequences that leave each GPU a multiple of `rows`, and that CP divides. */
static void advise_sequence(Finding *finding, const Job *job, int64_t rows) {
    const MegatronJob *own = megatron_job(job);
    const long long unit = saturating_product(rows * sequence_parts(job), job->cp > 1 ? job->cp : 1);
    const long long largest = own->position_limit ? own->position_limit : INT32_MAX;
    const long long below = job->sequence / unit * unit;
    const long long above = unit <= largest - below ? below + unit : 0;
    const char *name = job->from.sequence == own->params.sequence_length ? "sequence_length" : "sequence";
    if (!sequence_is_chosen(job) || (!below && !above))
        finding_help(finding, "use a smaller TP or CP");
    else if (below && above)
        finding_help(finding, "use a %s of %lld or %lld", name, below, above);
    else
        finding_help(finding, "use a %s of %lld", name, below + above);
}

static const Value *sequence_value(const Job *job) {
    return sequence_is_chosen(job) ? JOB_BLAME(job, job->from.sequence, job->from.tp) : job->from.tp;
}

static void check_low_precision(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const unsigned bit =
        job->precision
            ? job->precision->bit & (own->backend == BACKEND_MEGATRON_LM && own->family ? own->family->precisions : ~0U)
            : 0;
    const long long tokens = job->sequence * job->micro_batch;
    const int rows = bit == FP8 ? FP8_ROWS : bit == MXFP8 ? MXFP8_ROWS : 1;
    if (tokens / sequence_parts(job) % rows != 0)
        advise_sequence(config_report_exclusive(
                            config, &RULE_FP8_SHAPE, split_severity(job), sequence_value(job),
                            "%s needs a multiple of %d tokens on each GPU, and sequence %lld x MBS %lld / TP %lld is "
                            "%lld; the first step %s fail",
                            job->precision->name, rows, (long long)job->sequence, (long long)job->micro_batch,
                            (long long)sequence_parts(job), tokens / sequence_parts(job), split_would(job)),
                        job, MXFP8_ROWS);
    else if (bit == FP8 && tokens % FP8_BACKWARD_ROWS != 0)
        advise_sequence(config_report_exclusive(
                            config, &RULE_FP8_SHAPE, CVSCONF_WARNING, sequence_value(job),
                            "FP8's backward pass may need a multiple of 16 tokens, and sequence x MBS is %lld", tokens),
                        job, FP8_BACKWARD_ROWS);
    if (bit == MXFP8 && job->model && job->model->ffn / job->tp % MXFP8_COLUMNS != 0)
        finding_help(config_warning(config, &RULE_FP8_SHAPE, job->from.tp,
                                    "MXFP8 may need a multiple of 128 columns, and ffn %lld / TP %lld is none",
                                    (long long)job->model->ffn, (long long)job->tp),
                     "use a smaller tensor_parallelism, or FP8");
}

static void check_sequence(const Config *config, const Job *job) {
    const long long limit = megatron_job(job)->position_limit;
    const long long sequence = job->sequence;
    const int rows = sequence / MXFP8_ROWS < job->tp ? FP8_ROWS : MXFP8_ROWS;
    const Value *limit_from = megatron_job(job)->position_limit_from;
    if (limit && sequence > limit)
        finding_help(config_report_exclusive(config, &RULE_SEQUENCE_LENGTH, split_severity(job),
                                             limit_from && !sequence_is_chosen(job) ? limit_from : job->from.sequence,
                                             "a sequence of %lld tokens is past the %lld positions that this model is "
                                             "given; the job %s stop at start-up",
                                             sequence, limit, split_would(job)),
                     "use %lld or less", limit);
    else if (sequence % sequence_parts(job) != 0)
        advise_sequence(config_report_exclusive(
                            config, &RULE_SEQUENCE_LENGTH, split_severity(job), sequence_value(job),
                            "a sequence of %lld tokens does not divide over TP %lld; the job %s stop at start-up",
                            sequence, (long long)job->tp, split_would(job)),
                        job, rows);
    else if (job->cp > 1 && sequence % (2 * job->cp) != 0)
        advise_sequence(
            config_report_exclusive(config, &RULE_SEQUENCE_LENGTH, split_severity(job),
                                    sequence % 2 == 0 && job->from.cp ? job->from.cp : job->from.sequence,
                                    "a sequence of %lld tokens does not divide into 2 x CP %lld parts; the job %s stop "
                                    "at start-up",
                                    sequence, (long long)job->cp, split_would(job)),
            job, rows);
    else
        check_low_precision(config, job);
}

static void check_shapes(const Config *config, const Job *job) {
    if (runs_on_primus(job))
        check_primus_stages(config, job);
    if (job->model) {
        check_layers(config, job);
        check_experts(config, job);
    }
    if (job->tp && (!job->model || check_heads(config, job)))
        check_sequence(config, job);
}

const Check CHECK_MEGATRON_PARALLELISM = {
    .of_job = check_shapes,
    .rules = {&RULE_LAYER_SPLIT, &RULE_VIRTUAL_STAGES, &RULE_HEAD_SPLIT, &RULE_SEQUENCE_LENGTH, &RULE_FP8_SHAPE}};
