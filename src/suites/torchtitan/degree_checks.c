/* Whether the parallel degrees suit the model and each other. None of this depends on the number of nodes. */
#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"
#include "document/schema/reader.h"
#include "suites/torchtitan/jobs.h"
#include "training/jobs/fit.h"
#include "training/jobs/shared_rules.h"

static const Rule RULE_PIPELINE_BATCH = {
    .name = "pipeline-batch",
    .severity = CVSCONF_ERROR,
    .summary = "a micro batch too small to fill the pipeline",
    .why = "TorchTitan cuts one micro batch into single sequences, and its 1F1B schedule needs at least one for each "
           "stage. This holds for the smoke test too.",
    .wrong = "\"pipeline_parallel_degree\": \"4\", ... \"MBS=1,GBS=32,PRECISION=BF16\"",
    .right = "\"pipeline_parallel_degree\": \"4\", ... \"MBS=4,GBS=32,PRECISION=BF16\"",
    .evidence = {{"pytorch/torchtitan", "5fb7cc2e", "torchtitan/distributed/pipeline_parallel.py", WAS_RUN}},
};

static const Rule RULE_UNSUPPORTED_PARALLELISM = {
    .name = "unsupported-parallelism",
    .severity = CVSCONF_ERROR,
    .summary = "a kind of parallelism that this model lacks",
    .why = "TorchTitan has no pipeline for Qwen3, and no context parallelism for the attention that DeepSeek uses.",
    .wrong = "\"model_name\": \"qwen3_32b\", \"pipeline_parallel_degree\": \"2\"",
    .right = "\"model_name\": \"qwen3_32b\", \"tensor_parallel_degree\": \"2\"",
    .evidence = {{"pytorch/torchtitan", "5fb7cc2e", "torchtitan/models/qwen3/__init__.py", WAS_RUN},
                 {"pytorch/torchtitan", "5fb7cc2e", "torchtitan/models/deepseek_v3/model/args.py", WAS_RUN}},
};

static const Rule RULE_EXPERT_DEGREE = {
    .name = "expert-degree",
    .severity = CVSCONF_WARNING,
    .summary = "an EP that only some TorchTitan versions take",
    .why = "Primus 25.10 to 26.4 hold TorchTitan 5fb7cc2e, which needs an EP above 1 to be a multiple of CP x TP. "
           "Release 0.2.2, in Primus 26.5 and 26.6, does not.",
    .wrong = "\"tensor_parallel_degree\": \"4\", \"expert_parallel_degree\": \"2\"",
    .right = "\"tensor_parallel_degree\": \"4\", \"expert_parallel_degree\": \"8\"",
    .evidence = {{"pytorch/torchtitan", "5fb7cc2e", "torchtitan/distributed/parallel_dims.py", WAS_RUN}},
};

static const Rule RULE_ASYNC_TP = {
    .name = "async-tp",
    .severity = CVSCONF_ERROR,
    .summary = "asynchronous tensor parallelism without the compiler",
    .why = "It is a pass of torch.compile, so TorchTitan refuses it with compile off. With TP 1 it is not used.",
    .wrong = "\"tensor_parallel_degree\": \"8\", \"enable_async_tensor_parallel\": \"true\"",
    .right = "the same with \"compile\": \"true\"",
    .evidence = {{"pytorch/torchtitan", "5fb7cc2e", "torchtitan/distributed/tensor_parallel.py", WAS_RUN}},
};

#define report_degree(config, rule, value, ...) config_report_exclusive(config, rule, CVSCONF_ERROR, value, __VA_ARGS__)

/* The divisors of `number` that are nearest to `size`, which does not divide it. */
static const char *nearest_divisors(Arena *arena, int64_t number, int64_t size) {
    long long below = size < number ? size : number, above = size;
    while (number % below != 0)
        below--;
    while (above < number && number % above != 0)
        above++;
    return above <= number ? arena_format(arena, "%lld or %lld", below, above) : arena_format(arena, "%lld", below);
}

/* Returns whether TP suits the model. */
static bool check_heads(const Config *config, const Job *job) {
    const ModelShape *model = job->model;
    if (!model || model->kv_heads % job->tp == 0)
        return true;
    finding_help(report_degree(config, &RULE_HEAD_SPLIT, job->from.tp,
                               "the %lld KV heads of %s do not divide over TP %lld; the job would fail",
                               (long long)model->kv_heads, model->title, (long long)job->tp),
                 "use a %s of %s", job->from.tp->key, nearest_divisors(config->arena, model->kv_heads, job->tp));
    return false;
}

static bool is_power_of_two(int64_t number) {
    return (number & (number - 1)) == 0;
}

/* The value to blame for a sequence that does not divide. A degree such as 3 is a likelier fault than the length. */
static const Value *sequence_value(const Job *job) {
    const JobSources *from = &job->from;
    if (job->sequence % 2 != 0)
        return from->sequence;
    if (!is_power_of_two(job->cp) || !is_power_of_two(job->tp))
        return is_power_of_two(job->cp) ? from->tp : from->cp;
    return JOB_BLAME(job, from->sequence, job->cp > 1 ? from->cp : from->tp, job->tp > 1 ? from->tp : from->cp);
}

static void check_sequence(const Config *config, const Job *job) {
    const long long unit = titan_sequence_unit(job);
    if (!unit || job->sequence % unit == 0)
        return;
    const long long below = job->sequence / unit * unit, above = unit <= LIMIT_COUNT - below ? below + unit : 0;
    Finding *finding = report_degree(config, &RULE_SEQUENCE_LENGTH, sequence_value(job),
                                     "a sequence of %lld tokens is no multiple of 2 x TP %lld x CP %lld; the job would "
                                     "stop at start-up",
                                     (long long)job->sequence, (long long)job->tp, (long long)job->cp);
    if (below && above)
        finding_help(finding, "use a sequence_length of %lld or %lld%s", below, above,
                     job->sequence % 2 == 0 ? ", or another TP or CP" : "");
    else if (below || above)
        finding_help(finding, "use a sequence_length of %lld", below + above);
    else
        finding_help(finding, "use a smaller TP or CP");
}

static bool leaves_stages_empty(const Job *job) {
    return job->micro_batch && job->micro_batch < job->pp;
}

static bool has_same_fault(const Job *job, const Job *other) {
    return other->from.pp == job->from.pp && leaves_stages_empty(other);
}

/* Whether the PP of train_params is too large for another job too. If so the degree is blamed, and not each batch. */
static bool is_one_of_several(const Config *config, const Job *job) {
    if (job->cell && job->from.pp->owner == job->cell->body)
        return false;
    /* The later jobs are searched first, so that only the last job with the fault has to search the earlier ones. */
    for (const Job *later = job + 1; later < config->training->jobs + config->training->job_count; later++) {
        if (has_same_fault(job, later))
            return true;
    }
    for (const Job *earlier = config->training->jobs; earlier < job; earlier++) {
        if (has_same_fault(job, earlier))
            return true;
    }
    return false;
}

static void report_empty_stages(const Config *config, const Job *job) {
    const bool several = is_one_of_several(config, job);
    const long long stages = job->pp;
    Finding *finding =
        report_degree(config, &RULE_PIPELINE_BATCH, several ? job->from.pp : job->from.micro_batch,
                      "%s micro batch of %lld cannot fill %lld pipeline stages; the job would stop at start-up",
                      job->cell ? "a" : "the smoke test's", (long long)job->micro_batch, stages);
    if (!several)
        finding_explained_by(finding, job->from.pp);
    finding_help(finding, "use a micro batch of at least %lld%s, or a smaller %s", stages,
                 several ? " in every cell and in the smoke test" : "", job->from.pp->key);
}

static void check_pipeline(const Config *config, const Job *job) {
    const ModelShape *model = job->model;
    if (model && job->pp > 1 && titan_max_stages(model) == 1)
        finding_help(report_degree(config, &RULE_UNSUPPORTED_PARALLELISM, job->from.pp,
                                   "TorchTitan has no pipeline for %s; the job would stop at start-up", model->title),
                     "set %s to 1", job->from.pp->key);
    else if (model && job->pp > titan_max_stages(model))
        finding_help(report_degree(config, &RULE_LAYER_SPLIT, job->from.pp,
                                   "the %lld layers, the embedding and the output of %s cannot fill %lld pipeline "
                                   "stages; the job would stop at start-up",
                                   (long long)model->layers, model->title, (long long)job->pp),
                     "use a %s of at most %lld", job->from.pp->key, (long long)titan_max_stages(model));
    else if (leaves_stages_empty(job))
        report_empty_stages(config, job);
}

/* Returns whether CP suits the model. */
static bool check_context(const Config *config, const Job *job) {
    if (job->cp <= 1 || !job->model || !job->model->latent_attention)
        return true;
    finding_help(report_degree(config, &RULE_UNSUPPORTED_PARALLELISM, job->from.cp,
                               "TorchTitan has no context parallelism for DeepSeek; the job would stop at start-up"),
                 "set %s to 1", job->from.cp->key);
    return false;
}

static void check_experts(const Config *config, const Job *job) {
    const Value *degree = job->from.ep;
    const long long ep = job->ep, group = job->cp * job->tp, experts = job->model ? job->model->experts.routed : 0;
    const bool version_matters = group && ep % group != 0;
    if (experts % ep != 0)
        finding_help(report_degree(config, &RULE_BAD_VALUE, degree,
                                   "the model's %lld experts do not divide over EP %lld; the job would fail", experts,
                                   ep),
                     "use an %s of %s", degree->key, nearest_divisors(config->arena, experts, ep));
    else if (job->model && !experts)
        finding_help(config_report_exclusive(config, &RULE_NO_EFFECT, CVSCONF_WARNING, degree,
                                             "%s has no experts, so EP %lld does nothing%s", job->model->title, ep,
                                             version_matters ? "; TorchTitan 5fb7cc2e would also stop on it" : ""),
                     "set %s to 1", degree->key);
    else if (version_matters) {
        Finding *finding = config_report_exclusive(config, &RULE_EXPERT_DEGREE, CVSCONF_WARNING, degree,
                                                   "EP %lld is no multiple of CP %lld x TP %lld; the TorchTitan of "
                                                   "Primus 25.10 to 26.4 would stop at start-up",
                                                   ep, (long long)job->cp, (long long)job->tp);
        finding_explained_by(finding_explained_by(finding, job->from.tp), job->from.cp);
        finding_help(finding, "make EP a multiple of %lld, or use an image with TorchTitan 0.2.2", group);
    }
}

static void check_async(const Config *config, const Job *job) {
    const TitanParams *params = &titan_job(job)->params;
    const Value *async = params->enable_async_tensor_parallel;
    if (job->tp > 1 && is_on(async) && is_off(params->compile))
        finding_help(config_error(config, &RULE_ASYNC_TP, JOB_BLAME(job, async, params->compile),
                                  "asynchronous tensor parallelism needs compile; the job would stop at start-up"),
                     "set compile to \"true\", or %s to \"false\"", async->key);
}

static void check_degrees(const Config *config, const Job *job) {
    const bool context_suits = check_context(config, job);
    if (job->tp && check_heads(config, job) && context_suits)
        check_sequence(config, job);
    check_async(config, job);
    check_pipeline(config, job);
    if (job->ep > 1)
        check_experts(config, job);
}

const Check CHECK_TITAN_DEGREES = {.of_job = check_degrees,
                                   .rules = {&RULE_HEAD_SPLIT, &RULE_SEQUENCE_LENGTH, &RULE_LAYER_SPLIT,
                                             &RULE_PIPELINE_BATCH, &RULE_UNSUPPORTED_PARALLELISM, &RULE_EXPERT_DEGREE,
                                             &RULE_ASYNC_TP, &RULE_NO_EFFECT}};
