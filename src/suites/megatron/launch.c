#include "suites/megatron/launch.h"

#include "container/container.h"

static void check_convergence(Config *config) {
    const Convergence *convergence = &config->common->convergence;
    if (value_is(convergence->target_metric, "eval_loss") && usable(convergence->target_value) &&
        convergence->target_value->number > 0)
        finding_help(
            config_warning(config, RULE_NO_EFFECT, convergence->target_metric,
                           "CVS never passes eval points to its convergence check, so this target is never reached"),
            "use \"train_loss\"");
}

void megatron_check_launch(Config *config) {
    Megatron *megatron = megatron_of(config);
    check_container(config);
    check_paths(config);
    check_site(config);
    check_host(config, megatron->settings.paths.hf_token_file, CVSCONF_ERROR);
    check_convergence(config);
    for (size_t i = 0; i < megatron->job_count; i++) {
        Job *job = &megatron->jobs[i];
        if (job->impossible)
            continue;
        check_trainer(config, job);
        check_shapes(config, job);
        check_gates(config, job);
    }
    check_splits(config);
}
