/* From the sweep, the smoke block and the checkpoint block to jobs. */
#include "base/str.h"
#include "suites/megatron/megatron.h"
#include "training/jobs/fit.h"
#include "training/training.h"

const Value *names_primus_only_model(const TrainParams *params) {
    if (usable(params->model_name) && str_equal_any_case(params->model_name->text, "llama3.1_405B"))
        return params->model_name;
    return value_is(params->model_size, "405") ? params->model_size : NULL;
}

static void add_job(Config *config, JobKind kind, const Cell *cell, const TrainParams *params) {
    const Backend backend = megatron_backend(config);
    Job *job = job_add(config, kind, cell);
    job_resolve(config, job, params, backend);
    job->cannot_start = !config->diag->assume_nothing &&
                        (backend == BACKEND_MEGATRON_LM || !config->training->distributed) &&
                        names_primus_only_model(params);
}

/* train_params as the smoke test has them, whether or not it is enabled. */
static TrainParams smoke_params(const Config *config) {
    const MegatronFields *fields = megatron_fields(config);
    TrainParams params = fields->train_params;
    params.micro_batch_size = fields->smoke.micro_batch_size;
    params.global_batch_size = fields->smoke.global_batch_size;
    params.precision = fields->smoke.precision;
    params.training_iterations = fields->smoke.iters;
    return params;
}

void megatron_resolve(Config *config) {
    const MegatronFields *fields = megatron_fields(config);
    config_set_mode_by_name(config);
    smoke_fill_batch(config, &fields->smoke);
    read_script_variables(config->arena, fields->common.container.env.self, (ScriptVariable *)fields->script_variables);
    read_cells(config);
    jobs_reserve(config);
    for (size_t i = 0; i < config->training->sweep->run_count; i++)
        add_job(config, JOB_CELL, config->training->sweep->runs[i], cell_params(config->training->sweep->runs[i]));
    TrainParams params = smoke_params(config);
    if (is_on(fields->smoke.enabled))
        add_job(config, JOB_SMOKE, NULL, &params);
    params.training_iterations = fields->checkpoint.save_iters;
    if (checkpoint_test_runs(config))
        add_job(config, JOB_CHECKPOINT, NULL, &params);
    find_node_counts(config);
}
