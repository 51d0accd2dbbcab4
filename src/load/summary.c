#include "load/summary.h"

#include "base/path.h"
#include "base/str.h"
#include "runs/judge/format.h"
#include "training/jobs/job.h"

const char *const NETWORK_FACTS[] = {
    FACT_INTERFACES, "GLOO_SOCKET_IFNAME", FACT_GID_INDEX, FACT_ADAPTERS, "NCCL_IB_TC", "MASTER_ADDR", NULL};

static void add_training_facts(const Config *config, SiteFacts *facts) {
    for (const char *const *name = NETWORK_FACTS; *name; name++) {
        const Value *value = value_member(config->training->common->container.env.self, *name);
        if (given(value) && (config->training->distributed || !str_equal(*name, "MASTER_ADDR")))
            facts_add(facts, *name, value);
    }
    facts_add(facts, FACT_GPUS, config->training->common->gpus_per_node);
    facts_add(facts, FACT_LOG_DIR, config_path(config, "log_dir"));
    facts_add(facts, FACT_SCRIPTS_DIR, config_path(config, "scripts_dir"));
}

static SiteFacts facts_of(const Config *config) {
    SiteFacts facts = {.arena = config->arena};
    if (is_training(config))
        add_training_facts(config, &facts);
    const Suite *part;
    for (size_t i = 0; (part = suite_part(config->suite, i)); i++) {
        if (part->add_facts)
            part->add_facts(config, &facts);
    }
    return facts;
}

const KeptFact *summary_fact(const ConfigSummary *summary, const char *name) {
    for (size_t i = 0; i < summary->fact_count; i++) {
        if (str_equal(summary->facts[i].name, name))
            return &summary->facts[i];
    }
    return NULL;
}

static void summarise_logs(Arena *arena, ConfigSummary *summary, const Config *config) {
    const TrainingConfig *training = config->training;
    const LogFormat *format = config->suite->training->logs;
    const char *log_dir = format && summary_fact(summary, FACT_LOG_DIR) ? format->log_dir(config->arena, config) : NULL;
    if (!log_dir)
        return;
    log_dir = path_normal(config->arena, log_dir);
    const Value *params = value_member(config->self, "train_params");
    const char *model_name = params ? value_string(value_member(params, "model_name")) : NULL;
    summary->model_name = model_name ? arena_string(arena, model_name) : NULL;
    summary->logs = arena_array(arena, training->job_count, sizeof(JobLog));
    for (const Job *job = training->jobs; summary->log_count < training->job_count; job++) {
        const char *folder = format->job_folder(config->arena, job, log_dir);
        summary->logs[summary->log_count++] = (JobLog){arena_string(arena, folder), job->model, summary};
    }
}

ConfigSummary *summary_new(Arena *arena, const Config *config, const char *path) {
    const SiteFacts facts = facts_of(config);
    ConfigSummary *summary = arena_alloc(arena, sizeof *summary);
    *summary = (ConfigSummary){path, suite_part(config->suite, 0), arena_array(arena, facts.count, sizeof(KeptFact)),
                               .fact_count = facts.count};
    for (size_t i = 0; i < facts.count; i++)
        summary->facts[i] = (KeptFact){facts.items[i].name, arena_string(arena, facts.items[i].text)};
    if (is_training(config))
        summarise_logs(arena, summary, config);
    return summary;
}

void summary_add_finding(Arena *arena, ConfigSummary *summary, SiteFinding finding) {
    SiteFinding **tail = &summary->findings;
    while (*tail)
        tail = &(*tail)->next;
    *tail = memcpy(arena_alloc(arena, sizeof finding), &finding, sizeof finding);
}

bool summary_has_findings(const ConfigSummary *summary) {
    return summary && summary->findings;
}

/* NULL if the file has changed since the fact was compared. */
static const Value *value_of(const SiteFacts *facts, const KeptFact *kept) {
    for (size_t i = 0; i < facts->count; i++) {
        if (str_equal(facts->items[i].name, kept->name) && str_equal(facts->items[i].text, kept->text))
            return facts->items[i].value;
    }
    return NULL;
}

void summary_report(const ConfigSummary *summary, const Config *config) {
    if (!summary_has_findings(summary))
        return;
    const SiteFacts facts = facts_of(config);
    config->diag->at_launch = true;
    for (const SiteFinding *found = summary->findings; found; found = found->next) {
        const Value *value = value_of(&facts, found->fact);
        if (!value)
            continue;
        const bool warns = found->warns_with_cluster && config->sources[SOURCE_CLUSTER];
        Finding *finding =
            config_report(config, found->rule, warns ? CVSCONF_WARNING : found->severity, value, "%s", found->message);
        finding_help(finding_note(finding, "%s", found->note), "%s", found->help);
        finding_explained_by(finding, found->yields ? value : NULL);
    }
    config->diag->at_launch = false;
}
