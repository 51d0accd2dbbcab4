/* Whether the model's tensors divide. None of this depends on the number of nodes. */
#include "base/str.h"
#include "suites/megatron/checks.h"

static const Rule RULE_LAYER_SPLIT = {
    .name = "layer-split",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_NOTE | AS_WARNING,
    .summary = "layers that do not divide into the pipeline stages",
    .why = "Megatron gives each stage the same number of layers. For 405B it is a note: later CVS versions split its "
           "126 layers unevenly.",
    .wrong = "\"pipeline_parallelism\": \"3\", for 80 layers",
    .right = "\"pipeline_parallelism\": \"4\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN}},
};

static const Rule RULE_HEAD_SPLIT = {
    .name = "head-split",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "attention heads that do not divide over TP",
    .why = "Each tensor-parallel GPU takes whole attention heads and whole KV heads. A TP that is a multiple of the KV "
           "heads works from Megatron core 0.16, so it is a warning.",
    .wrong = "\"tensor_parallelism\": \"3\", for 32 heads",
    .right = "\"tensor_parallelism\": \"4\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/transformer/transformer_config.py", WAS_RUN}},
};

static const Rule RULE_SEQUENCE_LENGTH = {
    .name = "sequence-length",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a sequence that is too long, or does not divide over TP",
    .why = "Sequence parallelism gives each tensor-parallel GPU an equal part of the tokens, and Llama has positions "
           "for 131,072 of them.",
    .wrong = "\"sequence_length\": \"8190\", \"tensor_parallelism\": \"8\"",
    .right = "\"sequence_length\": \"8192\", \"tensor_parallelism\": \"8\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN},
                 {"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/tensor_parallel/mappings.py", ONLY_READ}},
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

enum { LONGEST_LLAMA_SEQUENCE = 131072, FP8_ROWS = 8, FP8_BACKWARD_ROWS = 16, MXFP8_ROWS = 32, MXFP8_COLUMNS = 128 };

/* The powers of two up to 8 that divide `number`: those also divide a usual node's GPUs. */
static const char *divisors_text(Arena *arena, int64_t number) {
    const char *divisors[6] = {0};
    for (int64_t divisor = 1, count = 0; divisor <= 8 && number % divisor == 0; divisor *= 2)
        divisors[count++] = arena_format(arena, "%lld", (long long)divisor);
    return word_list(arena, divisors, "or");
}

static void check_layers(const Config *config, const Job *job) {
    const ModelShape *model = job->model;
    const Value *pp = job->from.pp;
    if (!job->pp || model->layers % job->pp == 0)
        return;
    if (megatron_job(job)->uneven_stages && job->pp <= model->layers)
        finding_help(config_note(config, &RULE_LAYER_SPLIT, pp,
                                 "%lld layers do not divide into %lld stages; later CVS versions split them unevenly",
                                 (long long)model->layers, (long long)job->pp),
                     "if the job stops on the layer count, update CVS");
    else
        finding_help(config_report_exclusive(
                         config, &RULE_LAYER_SPLIT, split_severity(job), pp,
                         "the %lld layers of %s do not divide into %lld pipeline stages; the job %s stop at start-up",
                         (long long)model->layers, model->title, (long long)job->pp, split_would(job)),
                     "use a pipeline_parallelism of %s", divisors_text(config->arena, model->layers));
}

/* Returns whether TP suits the model. */
static bool check_heads(const Config *config, const Job *job) {
    const ModelShape *model = job->model;
    const bool query = model->heads % job->tp != 0;
    if (!query && model->kv_heads % job->tp == 0)
        return true;
    const bool replicated = !query && job->tp % model->kv_heads == 0;
    finding_help(config_report_exclusive(
                     config, &RULE_HEAD_SPLIT, replicated ? CVSCONF_WARNING : split_severity(job), job->from.tp,
                     "the %lld %s heads of %s do not divide over TP %lld; %s",
                     (long long)(query ? model->heads : model->kv_heads), query ? "attention" : "KV", model->title,
                     (long long)job->tp,
                     replicated ? "that works only from Megatron core 0.16"
                                : str_concat(config->arena, "the job ", split_would(job), " stop at start-up")),
                 "use a tensor_parallelism of %s", divisors_text(config->arena, model->kv_heads));
    return replicated;
}

static void advise_sequence(Finding *finding, const Job *job, int64_t unit) {
    const long long below = job->sequence / unit * unit;
    if (below > 0)
        finding_help(finding, "use a sequence_length of %lld or %lld", below, below + unit);
    else
        finding_help(finding, "use a sequence_length of %lld", (long long)unit);
}

static const Value *sequence_value(const Job *job) {
    return JOB_BLAME(job, job->from.sequence, job->from.tp);
}

static void check_low_precision(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const unsigned bit = job->precision ? job->precision->bit & (own->family ? own->family->precisions : ~0U) : 0;
    const long long tokens = job->sequence * job->micro_batch;
    const int rows = bit == FP8 ? FP8_ROWS : bit == MXFP8 ? MXFP8_ROWS : 1;
    if (tokens / job->tp % rows != 0)
        advise_sequence(config_report_exclusive(
                            config, &RULE_FP8_SHAPE, split_severity(job), sequence_value(job),
                            "%s needs a multiple of %d tokens on each GPU, and sequence %lld x MBS %lld / TP %lld is "
                            "%lld; the first step %s fail",
                            job->precision->name, rows, (long long)job->sequence, (long long)job->micro_batch,
                            (long long)job->tp, tokens / job->tp, split_would(job)),
                        job, MXFP8_ROWS * job->tp);
    else if (bit == FP8 && tokens % FP8_BACKWARD_ROWS != 0)
        advise_sequence(config_report_exclusive(
                            config, &RULE_FP8_SHAPE, CVSCONF_WARNING, sequence_value(job),
                            "FP8's backward pass may need a multiple of 16 tokens, and sequence x MBS is %lld", tokens),
                        job, FP8_BACKWARD_ROWS * job->tp);
    if (bit == MXFP8 && job->model && job->model->ffn / job->tp % MXFP8_COLUMNS != 0)
        finding_help(config_warning(config, &RULE_FP8_SHAPE, job->from.tp,
                                    "MXFP8 may need a multiple of 128 columns, and ffn %lld / TP %lld is none",
                                    (long long)job->model->ffn, (long long)job->tp),
                     "use a smaller tensor_parallelism, or FP8");
}

static void check_sequence(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    if (own->family && own->family->is_llama && job->sequence > LONGEST_LLAMA_SEQUENCE)
        finding_help(config_report_exclusive(config, &RULE_SEQUENCE_LENGTH, split_severity(job), job->from.sequence,
                                             "Llama has positions for %d tokens; the job %s stop at start-up",
                                             LONGEST_LLAMA_SEQUENCE, split_would(job)),
                     "use %d or less", LONGEST_LLAMA_SEQUENCE);
    else if (job->sequence % job->tp != 0)
        advise_sequence(config_report_exclusive(
                            config, &RULE_SEQUENCE_LENGTH, split_severity(job), sequence_value(job),
                            "a sequence of %lld tokens does not divide over TP %lld; the job %s stop at start-up",
                            (long long)job->sequence, (long long)job->tp, split_would(job)),
                        job, (job->sequence < MXFP8_ROWS * job->tp ? FP8_ROWS : MXFP8_ROWS) * job->tp);
    else
        check_low_precision(config, job);
}

static void check_shapes(const Config *config, const Job *job) {
    if (job->model)
        check_layers(config, job);
    if (job->tp && (!job->model || check_heads(config, job)))
        check_sequence(config, job);
}

const Check CHECK_MEGATRON_SHAPES = {
    .of_job = check_shapes, .rules = {&RULE_LAYER_SPLIT, &RULE_HEAD_SPLIT, &RULE_SEQUENCE_LENGTH, &RULE_FP8_SHAPE}};
