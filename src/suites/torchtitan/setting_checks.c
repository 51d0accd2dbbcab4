/* Checks of a TorchTitan config's settings: the cells, the model, the steps, and the limits that CVS misjudges. */
#include "base/limits.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "suites/torchtitan/jobs.h"
#include "suites/torchtitan/logs.h"
#include "training/jobs/shared_rules.h"
#include "training/limits/thresholds.h"

/* Whether CVS can read each cell's key and body, and what in a body it ignores. */

static void check_cell_name(const Config *config, const Value *body) {
    const Value *name = ((const TitanParams *)body->members)->name;
    if (!name) {
        finding_refused(report_missing(config->diag, CVSCONF_ERROR, body, field_named(body->field, "name"),
                                       "CVS would refuse the file"),
                        true);
    } else if (!name->node->faulty && name->node->type != CVSCONF_STRING) {
        Finding *finding =
            config_error(config, &RULE_WRONG_TYPE, name, "name must be a string; CVS would refuse the file");
        finding_help(finding_refused(finding, true), "write %s", field_advice(config->arena, name->field));
        if (name->node->type == CVSCONF_NUMBER)
            finding_edit(finding, finding->place, json_quoted(config->arena, name->text));
    }
}

static void check_quoted(const Config *config, const Value *value) {
    if (given(value) && value->node->type != CVSCONF_STRING)
        report_unquoted(config, value);
}

static void check_ignored(const Config *config, const Value *in_body, const Value *used) {
    if (usable(in_body) && usable(used) && !str_equal(in_body->text, used->text))
        finding_help(config_warning(config, &RULE_SWEEP_BODY, in_body,
                                    "CVS ignores %s in a cell's body, and would use %s", in_body->key,
                                    quoted(config->arena, used->text)),
                     "delete it, and set it in train_params");
}

static void check_cell(const Config *config, const Cell *cell) {
    const TitanCell *own = titan_cell(cell);
    const TitanParams *body = cell->body->members;
    if (is_default_cell(cell)) {
        check_quoted(config, body->micro_batch_size);
        check_quoted(config, body->global_batch_size);
    } else {
        batch_key_check(config, cell, &own->key);
    }
    if (usable(cell->body))
        check_cell_name(config, cell->body);
    check_ignored(config, body->training_iterations, own->params.training_iterations);
    check_ignored(config, body->torchtitan_root, own->params.torchtitan_root);
    check_ignored(config, body->nic_type, own->params.nic_type);
}

static void check_cells(const Config *config) {
    for (size_t i = 0; i < config->training->sweep->declared_count; i++)
        check_cell(config, &config->training->sweep->declared[i]);
}

const Check CHECK_TITAN_CELLS = {
    .of_config = check_cells, .of_format = true, .rules = {&RULE_SWEEP_KEY, &RULE_SWEEP_BODY}};

/* Whether model_name trains the model that it names, with that model's tokenizer. */

static const Rule RULE_WRONG_TOKENIZER = {
    .name = "wrong-tokenizer",
    .severity = CVSCONF_WARNING,
    .summary = "a TorchTitan job whose tokenizer CVS does not download",
    .why = "CVS downloads one tokenizer, that of the model in train_params. A cell of another model finds none, and "
           "the one for deepseek_v3_16b has more words than the model.",
    .wrong = "\"model_name\": \"deepseek_v3_16b\"",
    .right = "\"model_name\": \"deepseek_v3_16b\",\n\"hf_assets_path\": \"/mnt/shared/deepseek-moe-16b-base\"",
    .evidence = {{"ROCm/cvs", "17cde9de", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

static const Rule RULE_LARGE_DOWNLOAD = {
    .name = "large-download",
    .severity = CVSCONF_NOTE,
    .summary = "a TorchTitan model whose weights CVS downloads",
    .why = "A job needs only the tokenizer. For llama3_1_405b and deepseek_v3_16b CVS fetches the whole repository, "
           "into the container of every node.",
    .wrong = "\"model_name\": \"llama3_1_405b\"",
    .right = "\"model_name\": \"llama3_1_70b\"",
    .evidence = {{"ROCm/cvs", "17cde9de", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

static const char *trainable_models(Arena *arena) {
    const char **names = NULL;
    size_t count = 0;
    const TitanModel *model;
    for (size_t i = 0; (model = titan_model_at(i)); i++) {
        if (!model->missing)
            ARENA_PUSH(arena, names, count, model->name);
    }
    ARENA_PUSH(arena, names, count, NULL);
    return word_list(arena, names, "or");
}

static const TitanModel *nearest_model(Arena *arena, const char *name) {
    const char *lower = str_lower(arena, name);
    const TitanModel *nearest = NULL, *model;
    size_t least = SIZE_MAX;
    for (size_t i = 0; (model = titan_model_at(i)); i++) {
        const size_t distance = edit_distance(lower, model->name, sizeof model->name);
        if (!model->missing && distance < least) {
            least = distance;
            nearest = model;
        }
    }
    return nearest;
}

static void report_unknown_name(const Config *config, const Value *name) {
    Arena *arena = config->arena;
    const TitanModel *meant = titan_model_like(name->text);
    const bool harmless = meant == titan_model_trained(name->text);
    Finding *finding =
        config_report(config, &RULE_UNKNOWN_MODEL, error_if(!harmless), name,
                      "CVS does not know the model %s, and would train " DEFAULT_TITAN_MODEL " %s",
                      quoted(arena, name->text), harmless ? "only because that is its default" : "without a word");
    if (finding->unstored || !diag_wants_advice(config->diag))
        return;
    if (!meant)
        finding_help(finding, "the nearest is \"%s\"; use %s", nearest_model(arena, name->text)->name,
                     trainable_models(arena));
    else if (meant->missing)
        finding_help(finding, "CVS spells it \"%s\", which TorchTitan lacks; use %s", meant->name,
                     trainable_models(arena));
    else
        finding_edit(finding_help(finding, "write \"%s\"", meant->name), finding->place,
                     json_quoted(arena, meant->name));
}

static void check_model_name(const Config *config, const Value *name, const TitanModel *model) {
    if (!given(name))
        report_missing(config->diag, CVSCONF_WARNING, name->owner, name->field, "CVS would train " DEFAULT_TITAN_MODEL);
    else if (!str_equal(name->text, model->name))
        report_unknown_name(config, name);
    else if (model->missing)
        finding_help(config_error(config, &RULE_UNKNOWN_MODEL, name,
                                  "TorchTitan has no model \"%s\", which CVS asks it for; the job would never start",
                                  model->family),
                     "use %s, or train this model with the Megatron suite", trainable_models(config->arena));
}

static void check_tokenizer(const Config *config, const TitanJob *own) {
    const Value *name = own->params.model_name, *downloaded = titan_fields(config)->train_params.model_name;
    if (own->params.hf_assets_path->state != VALUE_ABSENT || !usable(downloaded))
        return;
    Finding *finding = NULL;
    if (titan_model_trained(downloaded->text) != own->model)
        finding =
            config_warning(config, &RULE_WRONG_TOKENIZER, name,
                           "CVS downloads only the tokenizer of the model in train_params, so this cell may find none");
    else if (own->model->larger_tokenizer)
        finding = config_warning(
            config, &RULE_WRONG_TOKENIZER, name,
            "CVS downloads the tokenizer of a model with 129280 words, and this one has %lld; the job may crash",
            (long long)MODEL_SHAPES[own->model->shape].vocabulary);
    if (finding)
        finding_help(finding_explained_by(finding, downloaded),
                     "set hf_assets_path to a folder that holds this model's tokenizer");
}

static bool is_same_repository(Arena *arena, const char *label, const char *repository) {
    static const char tuned[] = "-instruct";
    char *names[] = {str_lower(arena, label), str_lower(arena, repository)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (str_ends(names[i], tuned))
            names[i][strlen(names[i]) - strlen(tuned)] = '\0';
    }
    return repository[0] && str_equal(names[0], names[1]);
}

/* Labels are compared with the model that is named beside them. So the labels of train_params do not apply to a cell
 * that names its own model. */
static void check_labels(const Config *config, const TitanJob *own) {
    Arena *arena = config->arena;
    const TitanParams *params = &own->params;
    const Value *const labels[] = {params->hf_model_name, params->tokenizer_model, params->tokenizer_path};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        const char *label = given(labels[i]) ? json_string(labels[i]->node) : NULL;
        if (!label ||
            (labels[i]->owner != params->model_name->owner &&
             labels[i]->owner == titan_fields(config)->train_params.self) ||
            is_same_repository(arena, label, own->model->repository) ||
            is_same_repository(arena, label, own->model->other_repository))
            continue;
        finding_help(config_warning(config, &RULE_NO_EFFECT, labels[i],
                                    "%s is only a label: model_name chooses %s, not %s", labels[i]->key,
                                    own->model->repository, quoted(arena, label)),
                     "change model_name, or write \"%s\" here", own->model->repository);
    }
}

static void check_model(const Config *config, const Job *job) {
    const TitanJob *own = titan_job(job);
    if (!own->model)
        return;
    check_model_name(config, own->params.model_name, own->model);
    if (!job->model)
        return;
    check_tokenizer(config, own);
    check_labels(config, own);
}

static void check_download(const Config *config) {
    const Value *name = titan_fields(config)->train_params.model_name;
    const TitanModel *model = usable(name) ? titan_model_named(name->text) : NULL;
    if (model && model->downloads_weights)
        finding_help(config_note(config, &RULE_LARGE_DOWNLOAD, name,
                                 "CVS downloads all of %s, weights too, into every node's container: hundreds of GB",
                                 model->repository),
                     "allow for the time and the disk space");
}

const Check CHECK_TITAN_MODEL = {
    .of_config = check_download,
    .of_job = check_model,
    .rules = {&RULE_UNKNOWN_MODEL, &RULE_WRONG_TOKENIZER, &RULE_LARGE_DOWNLOAD, &RULE_NO_EFFECT}};

/* Settings that can be read, and yet do not do what they say. */

static void check_gpu(const Config *config) {
    const Value *name = config->training->common->gpu_name;
    if (usable(name) && (!config->training->gpu || config->training->gpu->peak_tflops[BITS_16] == 0))
        finding_help(config_note(config, &RULE_NOT_CHECKED, name, "cvsconf has no %s for the GPU %s, so %s not checked",
                                 config->training->gpu ? "peak rate" : "figures", quoted(config->arena, name->text),
                                 config->training->gpu ? "speed is" : "memory and speed are"),
                     "it has them for %s", word_list(config->arena, GPU_NAMES, "and"));
}

/* Checks the threshold file's GPU where cvsconf does not know the gpu_name, as the shared check passes over that case.
 */
static void check_threshold_gpu(const Config *config) {
    const Value *name = config->training->common->gpu_name, *file = config->training->common->threshold_json;
    const Gpu *other =
        usable(name) && !config->training->gpu && usable(file) ? gpu_of_file(path_name(file->text)) : NULL;
    if (other && !strstr(name->text, other->name))
        finding_help(config_warning(config, &RULE_THRESHOLD_GPU, file,
                                    "the threshold file is for %s, but gpu_name is %s; the wrong limits would apply",
                                    other->name, quoted(config->arena, name->text)),
                     "give this GPU a threshold file of its own, or correct gpu_name");
}

static void check_network_switch(const Config *config) {
    const Value *value = titan_fields(config)->verify_network_errors;
    if (!is_on(value) || str_equal(value->text, "True"))
        return;
    Finding *finding =
        config_warning(config, &RULE_MISREAD_SWITCH, value, "CVS reads %s as off: this suite minds the letter case",
                       quoted(config->arena, value->text));
    finding_edit(finding_help(finding, "write \"True\""), finding->place, "\"True\"");
}

static void check_settings(const Config *config) {
    check_gpu(config);
    check_threshold_gpu(config);
    check_network_switch(config);
}

static void check_precision(const Config *config, const Job *job) {
    const Value *precision = job->from.precision;
    if (!usable(precision) || str_equal_any_case(precision->text, "BF16"))
        return;
    const bool float8 = str_equal_any_case(precision->text, "FP8");
    Finding *finding = config_warning(config, &RULE_UNSUPPORTED_PRECISION, precision,
                                      "this would train in BF16, and report BF16's figures as %s",
                                      quoted(config->arena, precision->text));
    finding_note(finding, float8 ? "CVS sets a float8 option, but never turns the conversion on"
                                 : "CVS always asks TorchTitan for bfloat16");
    finding_help(finding, job->cell ? "use BF16, or take the cell out" : "use BF16");
}

static void check_job_settings(const Config *config, const Job *job) {
    const TitanParams *params = &titan_job(job)->params;
    check_precision(config, job);
    if (usable(params->lr) && params->lr->number == 0)
        finding_help(
            config_warning(config, &RULE_BAD_VALUE, params->lr, "with a learning rate of 0 the loss cannot fall"),
            "write a rate above 0, such as \"3e-4\"");
    if (value_is(params->activation_checkpointing, "memory_budget") && is_off(params->compile))
        finding_help(
            config_error(config, &RULE_BAD_VALUE, JOB_BLAME(job, params->activation_checkpointing, params->compile),
                         "activation_checkpointing memory_budget needs compile; TorchTitan would stop at its start"),
            "set compile to \"true\", or use selective, full or none");
}

const Check CHECK_TITAN_SETTINGS = {.of_config = check_settings,
                                    .of_job = check_job_settings,
                                    .rules = {&RULE_NOT_CHECKED, &RULE_UNSUPPORTED_PRECISION}};

/* Whether CVS would see each job end. It waits for the line of the last step, and no error ends that wait. */

static const Rule RULE_JOB_TIMEOUT = {
    .name = "job-timeout",
    .severity = CVSCONF_WARNING,
    .summary = "a job that takes longer than CVS waits",
    .why =
        "CVS gives each TorchTitan job 2 hours, and then fails it. This one would take longer even at the GPU's peak "
        "rate, which no run reaches.",
    .wrong = "\"training_iterations\": \"5000\", for Llama 3.1 8B on one node",
    .right = "\"training_iterations\": \"100\"",
    .evidence = {{"ROCm/cvs", "17cde9de", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

static const Rule RULE_CHECKPOINT_TEST = {
    .name = "checkpoint-test",
    .severity = CVSCONF_ERROR,
    .summary = "a checkpoint test that cannot pass",
    .why = "In torchtitan_distributed CVS passes --checkpoint.enable_checkpoint, which TorchTitan refuses. In "
           "torchtitan_single the test stops on an attribute that the config lacks.",
    .wrong = "\"checkpoint\": {\"enforce\": true}",
    .right = "\"checkpoint\": {\"enforce\": false}",
    .evidence = {{"ROCm/cvs", "17cde9de", "cvs/lib/training/torchtitan/torchtitan_lib.py", WAS_RUN},
                 {"pytorch/torchtitan", "5fb7cc2e", "torchtitan/config/job_config.py", WAS_RUN}},
};

enum { SECONDS_WAITED = 7200 };

static void report_unprinted(const Config *config, const Job *job) {
    const long long below = job->steps - job->steps % STEPS_BETWEEN_LINES, above = below + STEPS_BETWEEN_LINES;
    Finding *finding = config_error(config, &RULE_LAST_STEP_MISSING, job->from.steps,
                                    "TorchTitan prints only every tenth step, so never step %lld; CVS would wait 2 "
                                    "hours for it, and then fail the %s",
                                    (long long)job->steps, job->cell ? "job" : job_title(job));
    if (below && above <= LIMIT_COUNT)
        finding_help(finding, "use %lld or %lld", below, above);
    else
        finding_help(finding, "use %lld", below ? below : above);
}

static void check_last_step(const Config *config, const Job *job) {
    if (job->steps > 1 && job->steps % STEPS_BETWEEN_LINES != 0)
        report_unprinted(config, job);
    else if (job->steps == 1 && job->cell)
        finding_help(config_warning(config, &RULE_TOO_FEW_STEPS, job->from.steps,
                                    "with one step, the only figures are those of the start-up, which is far slower"),
                     "use 20, or another multiple of 10");
}

/* The seconds that a step takes at the GPU's peak rate; 0 if unknown. */
static double least_step_seconds(const Config *config, const Job *job) {
    const int64_t gpus = job_gpus(config, job, config->nodes);
    return gpus && job->peak_tflops > 0 ? tflops_for_step_time(job, gpus, 1000) / job->peak_tflops : 0;
}

static void check_duration(const Config *config) {
    const Job *longest = NULL;
    double seconds = SECONDS_WAITED;
    for (const Job *job = config->training->jobs; job < config->training->jobs + config->training->job_count; job++) {
        const double own = job->cannot_start ? 0 : least_step_seconds(config, job) * (double)job->steps;
        if (own > seconds) {
            longest = job;
            seconds = own;
        }
    }
    if (!longest)
        return;
    const long long most = (long long)(SECONDS_WAITED / least_step_seconds(config, longest));
    Finding *finding = config_warning(
        config, &RULE_JOB_TIMEOUT, longest->from.steps,
        "%lld step%s would take %.1f hours on %s even at an %s's peak rate; CVS fails a job after 2 hours",
        (long long)longest->steps, plural((size_t)longest->steps), seconds / 3600,
        nodes_text(config->arena, config->nodes), config->training->gpu->name);
    finding_note(finding, "the longest job is %s%s", longest->cell ? "" : "the ", job_title(longest));
    if (most > STEPS_BETWEEN_LINES)
        finding_help(finding, "use far fewer than %lld steps, or a smaller global batch", most);
    else
        finding_help(finding, "use a smaller global batch, or a shorter sequence");
}

static void check_checkpoint_test(const Config *config) {
    const Value *enforce = titan_fields(config)->checkpoint.enforce;
    if (is_on(enforce))
        finding_help(config_error(config, &RULE_CHECKPOINT_TEST, enforce, "the checkpoint test cannot pass: %s",
                                  config->training->distributed
                                      ? "CVS starts it with a flag that TorchTitan refuses, and then "
                                        "waits 2 hours"
                                      : "CVS stops on a setting that its own config lacks"),
                     "turn it off: set enforce to false, or delete the checkpoint block");
}

static void check_run(const Config *config) {
    check_duration(config);
    check_checkpoint_test(config);
}

const Check CHECK_TITAN_STEPS = {
    .of_config = check_run,
    .of_job = check_last_step,
    .rules = {&RULE_LAST_STEP_MISSING, &RULE_TOO_FEW_STEPS, &RULE_JOB_TIMEOUT, &RULE_CHECKPOINT_TEST}};

/* Limits that CVS judges on figures which are not the run's. */

static const Rule RULE_PIPELINE_LOSS = {
    .name = "pipeline-loss",
    .severity = CVSCONF_WARNING,
    .summary = "a check of the loss that a pipeline defeats",
    .why = "Only TorchTitan's last stage knows the loss, and the other ranks print a negative constant. CVS takes "
           "whichever line came last on node 0, so the curve is flat or erratic, and a limit on the loss can hold by "
           "that alone. `cvsconf gate` leaves those lines out.",
    .wrong = "\"pipeline_parallel_degree\": \"2\", ... \"loss_curve\": {\"enforce\": true}",
    .right = "\"pipeline_parallel_degree\": \"2\", ... \"loss_curve\": {\"enforce\": false}",
    .evidence = {{"pytorch/torchtitan", "5fb7cc2e", "torchtitan/train.py", WAS_RUN}},
};

static const Rule RULE_ASSUMED_STEP_TIME = {
    .name = "assumed-step-time",
    .severity = CVSCONF_WARNING,
    .summary = "a limit on a time that CVS does not measure",
    .why = "For TorchTitan's time_to_target_seconds, CVS counts 0.1 s for each step line, however long the steps took.",
    .wrong = "\"training.time_to_target_seconds\": {\"kind\": \"max\", \"value\": 600}",
    .right = "\"training.steps_to_target\": {\"kind\": \"max\", \"value\": 20}",
    .evidence = {{"ROCm/cvs", "6a322f64", "cvs/lib/training/torchtitan/utils/convergence.py", ONLY_READ}},
};

static const Spec *gating_spec(const Job *job, TitanMetricId id) {
    const Spec *spec = spec_for(job->cell->limits, titan_metric(id));
    return spec && spec->kind != KIND_INFO ? spec : NULL;
}

static const Spec *enforced_loss_spec(const Config *config, const Job *job) {
    static const TitanMetricId from_loss[] = {TITAN_LOSS, TITAN_STEPS_TO_TARGET, TITAN_TIME_TO_TARGET_SECONDS};
    const Spec *spec = NULL;
    for (size_t i = 0; !spec && i < COUNT_OF(from_loss); i++)
        spec = gating_spec(job, from_loss[i]);
    return is_on(config->training->common->enforce_thresholds) ? spec : NULL;
}

static void check_pipeline_loss(const Config *config, const Job *job) {
    const bool curve = is_on(config->training->common->loss_curve.enforce);
    const Spec *spec = enforced_loss_spec(config, job);
    if (job->pp <= 1 || (!curve && !spec))
        return;
    Finding *finding =
        config_report_exclusive(config, &RULE_PIPELINE_LOSS, CVSCONF_WARNING, job->from.pp,
                                "with %lld pipeline stages most ranks print a negative constant as the loss, and CVS "
                                "may judge that in place of the real one",
                                (long long)job->pp);
    finding_help(
        finding, "%s%s%s, or set %s to 1", curve ? "set loss_curve.enforce to false" : "", curve && spec ? " and " : "",
        spec ? arena_format(config->arena, "give %s the kind \"info\"", spec->metric->name) : "", job->from.pp->key);
}

static void check_time_to_target(const Config *config, const Job *job) {
    const Spec *spec = gating_spec(job, TITAN_TIME_TO_TARGET_SECONDS);
    if (spec && !TORCHTITAN_METRICS.why_absent(config, spec->metric))
        finding_help(diag_warning(config->diag, &RULE_ASSUMED_STEP_TIME, json_key_place(config->arena, spec->node),
                                  "CVS counts 0.1 s for each step line, so this limit says nothing of the run's time"),
                     "gate on %s, or use the kind \"info\"", titan_metric(TITAN_STEPS_TO_TARGET)->name);
}

static void check_judging(const Config *config, const Job *job) {
    if (!job->cell)
        return;
    check_pipeline_loss(config, job);
    check_time_to_target(config, job);
}

const Check CHECK_TITAN_JUDGING = {.of_job = check_judging, .rules = {&RULE_PIPELINE_LOSS, &RULE_ASSUMED_STEP_TIME}};
