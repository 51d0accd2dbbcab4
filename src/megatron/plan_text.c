/* The jobs as `show` prints them. */
#include "megatron/megatron.h"
#include "suite/plan.h"

static void write_jobs(const Config *config, Text *out) {
    const Megatron *megatron = megatron_of(config);
    plan_section(out, "Jobs");
    Table table = table_new(out->arena, "job|MBS|GBS|precision|steps");
    for (const Job *job = megatron->jobs; job < megatron->jobs + megatron->job_count; job++) {
        table_add(&table, "%s", job_title(job));
        table_add(&table, "%s", job->params.micro_batch_size->text);
        table_add(&table, "%s", job->params.global_batch_size->text);
        table_add(&table, "%s", job->params.precision->text);
        table_add(&table, "%lld", (long long)job->params.training_iterations->integer);
    }
    plan_write_section(&table, out);
}

static void write_details(const Config *config, const Job *job, Text *out) {
    Arena *arena = out->arena;
    const Megatron *megatron = megatron_of(config);
    Table table = plan_section(out, job_title(job));
    if (job->cell) {
        plan_add_overrides(&table, job->cell);
        plan_add_gates(&table, config, job->cell);
    }
    const char *folder = job_log_folder(arena, megatron, megatron->settings.paths.log_dir->text, job_id(arena, job));
    plan_add(&table, "log", job_log_path(arena, folder, config->nodes > 1 ? config->nodes - 1 : 0));
    plan_write_section(&table, out);
}

void megatron_write_text(const Config *config, Text *out) {
    const Megatron *megatron = megatron_of(config);
    write_jobs(config, out);
    for (size_t i = 0; i < megatron->job_count; i++)
        write_details(config, &megatron->jobs[i], out);
}
