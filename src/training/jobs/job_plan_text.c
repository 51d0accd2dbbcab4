/* The launch plan as `show` prints it. */
#include "base/str.h"
#include "training/jobs/job_plan.h"
#include "training/jobs/memory.h"
#include "training/jobs/plan.h"

static void add_count(Table *table, int64_t count) {
    table_add(table, count ? "%lld" : "-", (long long)count);
}

static void write_jobs(const Config *config, Text *out) {
    plan_section(out, "Jobs");
    bool with_cp = false;
    for (size_t i = 0; i < config->training->job_count; i++)
        with_cp |= config->training->jobs[i].cp != 1;
    Table table = table_new(out->arena, str_concat(out->arena, "job|MBS|GBS|precision|steps|TP|PP|",
                                                   with_cp ? "CP|" : "", "DP|EP|accumulation|tokens/step"));
    for (const Job *job = config->training->jobs; job < config->training->jobs + config->training->job_count; job++) {
        const JobPlan plan = job_plan(config, job);
        table_add(&table, "%s", job_title(job));
        add_count(&table, job->micro_batch);
        add_count(&table, job->global_batch);
        table_add(&table, "%s", job->from.precision ? job->from.precision->text : "-");
        add_count(&table, job->steps);
        add_count(&table, job->tp);
        add_count(&table, job->pp);
        if (with_cp)
            add_count(&table, job->cp);
        add_count(&table, plan.replicas);
        add_count(&table, job->ep);
        add_count(&table, plan.accumulation);
        add_count(&table, job->global_batch * job->sequence);
    }
    plan_write_section(&table, out);
}

static void add_groups(Table *table, const Config *config, const Job *job) {
    Domains groups[MAX_GROUP_KINDS];
    const size_t count = job_groups(table->arena, config, job, groups);
    const char *label = "groups";
    for (const Domains *kind = groups; kind < groups + count; kind++) {
        /* Without experts, the last two kinds only repeat the others. */
        if (kind->axis->size == 1 || (job->ep == 1 && kind->mesh.axes != groups->mesh.axes))
            continue;
        Text text = text_new(table->arena);
        text_printf(&text, "%s: %lld group%s of %lld ranks, first ", kind->axis->name, (long long)kind->count,
                    plural((size_t)kind->count), (long long)kind->axis->size);
        domain_describe(kind, 0, &text);
        text_add(&text, domains_crossing_nodes(kind) ? ", crossing nodes" : ", each inside a node");
        plan_add(table, label, text_string(&text));
        label = "";
    }
}

static void write_details(Arena *arena, const Config *config, const PlanParts *parts, const Job *job, Text *out) {
    Table table = plan_section(out, job_title(job));
    table.arena = arena;
    if (job->sequence)
        plan_add(&table, "trains",
                 arena_format(arena, "%s%son sequences of %lld tokens", job->model ? job->model->title : "",
                              job->model ? ", " : "", (long long)job->sequence));
    plan_add_memory(&table, config, job, text_on_terminal(out));
    add_groups(&table, config, job);
    if (job->cell) {
        plan_add_overrides(&table, job->cell);
        plan_add_gates(&table, config, job->cell);
    }
    const int64_t node = config->nodes > 1 && !parts->steps_on_each_node ? config->nodes - 1 : 0;
    if (parts->log_path)
        plan_add(&table, node ? "log with the steps" : "log", parts->log_path(arena, config, job, node));
    plan_write_section(&table, out);
}

void jobs_write_text(const Config *config, const PlanParts *parts, Text *out) {
    Arena *scratch = arena_child(out->arena);
    write_jobs(config, out);
    for (size_t i = 0; i < config->training->job_count; i++, arena_clear(scratch))
        write_details(scratch, config, parts, &config->training->jobs[i], out);
}
