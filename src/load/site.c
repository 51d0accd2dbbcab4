/* Keeps a summary of each config, and compares the summaries of each folder. */
#include "load/site.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "load/search.h"
#include "runs/judge/format.h"
#include "training/jobs/job.h"
#include "training/jobs/shared_rules.h"
#include "training/limits/thresholds.h"

const Rule RULE_NETWORK_OUTLIER = {
    .name = "network-outlier",
    .severity = CVSCONF_NOTE,
    .summary = "a network setting in which one config differs from all the others",
    .why = "The configs of a folder usually serve one cluster. If two or more agree on an interface, a device list or "
           "an address and just one differs, that one was probably missed in an edit.",
    .wrong = "\"NCCL_IB_GID_INDEX\": \"1\", where the other configs have \"3\"",
    .right = "\"NCCL_IB_GID_INDEX\": \"3\"",
};

/* A training config states these variables as facts, each under its own name. */
static const char *const NETWORK_FACTS[] = {
    "NCCL_SOCKET_IFNAME", "GLOO_SOCKET_IFNAME", "NCCL_IB_GID_INDEX", "NCCL_IB_HCA", "NCCL_IB_TC", "MASTER_ADDR", NULL};
#define LOG_DIR_FACT "log_dir"

/* A SiteFact that outlasts its load. */
typedef struct {
    const char *name, *text;
} KeptFact;

typedef struct SiteFinding {
    const Rule *rule;
    cvsconf_severity severity;
    const KeptFact *fact; /* that it points at */
    const char *message, *note, *help;
    bool yields; /* to a graver finding about the same value */
    struct SiteFinding *next;
} SiteFinding;

typedef struct {
    const char *folder;
    const ModelShape *shape;
    const ConfigSummary *config;
} JobLog;

struct ConfigSummary {
    const char *file_name;
    KeptFact *facts;
    size_t fact_count;
    const char *model_name; /* NULL if unknown */
    JobLog *logs;
    size_t log_count;
    SiteFinding *findings; /* in the order in which they were found */
};

/* The configs of one folder, in the order in which they were loaded. */
typedef struct {
    ConfigSummary **configs;
    size_t count;
} SiteFolder;

struct Site {
    Arena *arena;
    SiteFolder **folders;
    size_t folder_count;
    Map folders_by_path, configs_by_path;
    bool has_distributed;
};

Site *site_new(Arena *arena) {
    Site *site = arena_alloc(arena, sizeof *site);
    site->arena = arena;
    return site;
}

bool site_has_distributed(const Site *site) {
    return site->has_distributed;
}

static void add_training_facts(const Config *config, SiteFacts *facts) {
    for (const char *const *name = NETWORK_FACTS; *name; name++) {
        const Value *value = value_member(config->training->common->container.env.self, *name);
        if (given(value) && (config->training->distributed || !str_equal(*name, "MASTER_ADDR")))
            facts_add(facts, *name, value);
    }
    facts_add(facts, LOG_DIR_FACT, config_path(config, "log_dir"));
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

static const KeptFact *fact_named(const ConfigSummary *summary, const char *name) {
    for (size_t i = 0; i < summary->fact_count; i++) {
        if (str_equal(summary->facts[i].name, name))
            return &summary->facts[i];
    }
    return NULL;
}

static void summarise_logs(Arena *arena, ConfigSummary *summary, const Config *config) {
    const TrainingConfig *training = config->training;
    const LogFormat *format = config->suite->training->logs;
    const char *log_dir = format && fact_named(summary, LOG_DIR_FACT) ? format->log_dir(config->arena, config) : NULL;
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

static ConfigSummary *summarise(Arena *arena, const Config *config, const char *file_name) {
    const SiteFacts facts = facts_of(config);
    ConfigSummary *summary = arena_alloc(arena, sizeof *summary);
    *summary = (ConfigSummary){file_name, arena_array(arena, facts.count, sizeof(KeptFact)), .fact_count = facts.count};
    for (size_t i = 0; i < facts.count; i++)
        summary->facts[i] = (KeptFact){facts.items[i].name, arena_string(arena, facts.items[i].value->text)};
    if (is_training(config))
        summarise_logs(arena, summary, config);
    return summary;
}

static SiteFolder *folder_at(Site *site, const char *path) {
    SiteFolder *folder = map_get(&site->folders_by_path, path);
    if (!folder) {
        folder = arena_alloc(site->arena, sizeof *folder);
        *map_slot(site->arena, &site->folders_by_path, arena_string(site->arena, path)) = folder;
        ARENA_PUSH(site->arena, site->folders, site->folder_count, folder);
    }
    return folder;
}

const ConfigSummary *site_add(Site *site, const Config *config) {
    const char *path = config->sources[SOURCE_CONFIG]->path;
    site->has_distributed |= config->training->distributed;
    if (str_equal(path, STDIN_PATH) || str_ends(path, THRESHOLDS_SUFFIX) || is_yaml_name(path))
        return NULL;
    path = arena_string(site->arena, path_normal(config->arena, path));
    void **known = map_slot(site->arena, &site->configs_by_path, path);
    if (!*known) {
        *known = summarise(site->arena, config, path_name(path));
        SiteFolder *folder = folder_at(site, path_folder(config->arena, path));
        ARENA_PUSH(site->arena, folder->configs, folder->count, *known);
    }
    return *known;
}

static void add_finding(Arena *arena, ConfigSummary *summary, SiteFinding finding) {
    SiteFinding **tail = &summary->findings;
    while (*tail)
        tail = &(*tail)->next;
    *tail = memcpy(arena_alloc(arena, sizeof finding), &finding, sizeof finding);
}

static bool trains_other_model(const JobLog *a, const JobLog *b) {
    const char *a_name = a->config->model_name, *b_name = b->config->model_name;
    return (a->shape && b->shape && a->shape != b->shape) || (a_name && b_name && !str_equal(a_name, b_name));
}

static SiteFinding shared_log_finding(Arena *arena, const JobLog *log, const JobLog *first) {
    return (SiteFinding){&RULE_SHARED_LOG,
                         CVSCONF_WARNING,
                         fact_named(log->config, LOG_DIR_FACT),
                         arena_format(arena,
                                      "%s trains another model into the same log; one run would replace the other's",
                                      quoted(arena, first->config->file_name)),
                         .note = str_concat(arena, "both write to ", log->folder, ""),
                         .help = "give each model a log_dir of its own"};
}

static void check_logs(Arena *arena, const SiteFolder *folder) {
    Map first_logs = {0};
    for (size_t i = 0; i < folder->count; i++) {
        ConfigSummary *config = folder->configs[i];
        bool reported = false;
        for (size_t k = 0; k < config->log_count; k++) {
            JobLog *log = &config->logs[k];
            void **slot = map_slot(arena, &first_logs, log->folder);
            const JobLog *first = *slot = *slot ? *slot : log;
            if (reported || first->config == config || !trains_other_model(first, log))
                continue;
            add_finding(arena, config, shared_log_finding(arena, log, first));
            reported = true;
        }
    }
    map_release(&first_logs);
}

/* Notes the one config whose fact differs, if two or more others agree on it. */
static void check_outlier(Arena *arena, const SiteFolder *folder, const char *name) {
    struct {
        ConfigSummary *first;
        const KeptFact *fact;
        unsigned count;
    } texts[2] = {{0}};
    for (size_t i = 0; i < folder->count; i++) {
        const KeptFact *fact = fact_named(folder->configs[i], name);
        if (!fact)
            continue;
        size_t k = 0;
        while (k < COUNT_OF(texts) && texts[k].fact && !str_equal(texts[k].fact->text, fact->text))
            k++;
        if (k == COUNT_OF(texts))
            return;
        if (texts[k].count++ == 0) {
            texts[k].first = folder->configs[i];
            texts[k].fact = fact;
        }
    }
    const size_t odd = texts[1].count == 1, usual = !odd;
    if (texts[odd].count != 1 || texts[usual].count < 2)
        return;
    const char *text = quoted(arena, texts[usual].fact->text);
    add_finding(
        arena, texts[odd].first,
        (SiteFinding){&RULE_NETWORK_OUTLIER, CVSCONF_NOTE, texts[odd].fact,
                      arena_format(arena, "%s is %s here, but %s in the %u other configs of this folder that set it",
                                   name, quoted(arena, texts[odd].fact->text), text, texts[usual].count),
                      .note = "", .help = arena_format(arena, "write %s if they all run on one cluster", text),
                      .yields = true});
}

static void check_network(Arena *arena, const SiteFolder *folder) {
    for (const char *const *name = NETWORK_FACTS; *name; name++)
        check_outlier(arena, folder, *name);
}

void site_check(Site *site) {
    static void (*const checks[])(Arena *, const SiteFolder *) = {check_logs, check_network};
    for (size_t i = 0; i < site->folder_count; i++) {
        const SiteFolder *folder = site->folders[i];
        for (size_t k = 0; k < folder->count; k++)
            folder->configs[k]->findings = NULL;
        for (size_t k = 0; folder->count > 1 && k < COUNT_OF(checks); k++)
            checks[k](site->arena, folder);
    }
}

bool summary_has_findings(const ConfigSummary *summary) {
    return summary && summary->findings;
}

/* NULL if the file has changed since the fact was compared. */
static const Value *value_of(const SiteFacts *facts, const KeptFact *kept) {
    for (size_t i = 0; i < facts->count; i++) {
        if (str_equal(facts->items[i].name, kept->name) && str_equal(facts->items[i].value->text, kept->text))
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
        Finding *finding = config_report(config, found->rule, found->severity, value, "%s", found->message);
        finding_help(finding_note(finding, "%s", found->note), "%s", found->help);
        finding_explained_by(finding, found->yields ? value : NULL);
    }
    config->diag->at_launch = false;
}
