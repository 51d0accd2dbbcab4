/* Compares the summaries of a call's configs: the training configs of each folder, and all the configs of each site. */
#include "load/site.h"

#include "base/number.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "load/search.h"
#include "runs/read/patterns.h"
#include "training/container/folders.h"
#include "training/container/network.h"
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

const Rule RULE_SITE_MISMATCH = {
    .name = "site-mismatch",
    .severity = CVSCONF_NOTE,
    .sometimes = AS_WARNING,
    .summary = "two suites' configs that describe one cluster differently",
    .why = "Each suite has its own key for the GID index, the RDMA devices, the control interface, the GPUs in a node, "
           "the ROCm version and the NIC's maker, and CVS compares none of them. A folder may serve two clusters, so "
           "this is a warning only with a cluster file. RCCL's env_source_script is not read.",
    .wrong = "\"gid_index\": \"1\", beside \"NCCL_IB_GID_INDEX\": \"3\"",
    .right = "\"gid_index\": \"3\"",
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
    SiteFolder all;
    bool has_distributed, has_bring_up;
};

Site *site_new(Arena *arena) {
    Site *site = arena_alloc(arena, sizeof *site);
    site->arena = arena;
    return site;
}

bool site_has_distributed(const Site *site) {
    return site->has_distributed;
}

static SiteFolder *folder_at(Site *site, const char *path) {
    SiteFolder *folder = map_get(&site->folders_by_path, path);
    if (!folder) {
        folder = arena_alloc(site->arena, sizeof *folder);
        *map_slot(site->arena, &site->folders_by_path, path) = folder;
        ARENA_PUSH(site->arena, site->folders, site->folder_count, folder);
    }
    return folder;
}

ConfigSummary *summary_for_site(Arena *arena, const Config *config) {
    const char *path = config->sources[SOURCE_CONFIG]->path;
    if (str_equal(path, STDIN_PATH) || str_ends(path, THRESHOLDS_SUFFIX) || is_yaml_name(path))
        return NULL;
    return summary_new(arena, config, arena_string(arena, path_normal(config->arena, path)));
}

const ConfigSummary *site_add(Site *site, const Config *config, ConfigSummary *summary) {
    site->has_distributed |= config->training->distributed;
    void **known = summary ? map_slot(site->arena, &site->configs_by_path, summary->path) : NULL;
    if (!known || *known)
        return known ? *known : NULL;
    site->has_bring_up |= is_bring_up(config->suite);
    ARENA_PUSH(site->arena, site->all.configs, site->all.count, summary);
    if (is_training(config)) {
        SiteFolder *folder = folder_at(site, path_folder(site->arena, summary->path));
        ARENA_PUSH(site->arena, folder->configs, folder->count, summary);
    }
    return *known = summary;
}

/* ---- The training configs of one folder ---- */

static bool trains_other_model(const JobLog *a, const JobLog *b) {
    const char *a_name = a->config->model_name, *b_name = b->config->model_name;
    return (a->shape && b->shape && a->shape != b->shape) || (a_name && b_name && !str_equal(a_name, b_name));
}

static SiteFinding shared_log_finding(Arena *arena, const JobLog *log, const JobLog *first) {
    return (SiteFinding){&RULE_SHARED_LOG,
                         CVSCONF_WARNING,
                         summary_fact(log->config, FACT_LOG_DIR),
                         arena_format(arena,
                                      "%s trains another model into the same log; one run would replace the other's",
                                      quoted(arena, path_name(first->config->path))),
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
            summary_add_finding(arena, config, shared_log_finding(arena, log, first));
            reported = true;
        }
    }
    map_release(&first_logs);
}

/* The config whose scripts_dir is the normal `path` or a folder above it, or NULL. */
static const ConfigSummary *deleter_of(Arena *arena, const Map *by_scripts_dir, const char *path) {
    for (; path[0] == '/' && path[1]; path = path_folder(arena, path)) {
        const ConfigSummary *config = map_get(by_scripts_dir, path);
        if (config)
            return config;
    }
    return NULL;
}

/* A config's own scripts_dir is checked when it is loaded. */
static void check_deleted_logs(Arena *arena, const SiteFolder *folder) {
    Map by_scripts_dir = {0};
    for (size_t i = 0; i < folder->count; i++) {
        const KeptFact *scripts = summary_fact(folder->configs[i], FACT_SCRIPTS_DIR);
        if (scripts)
            *map_slot(arena, &by_scripts_dir, path_normal(arena, scripts->text)) = folder->configs[i];
    }
    Arena *scratch = arena_child(arena);
    for (size_t i = 0; i < folder->count; i++, arena_clear(scratch)) {
        ConfigSummary *config = folder->configs[i];
        const KeptFact *logs = summary_fact(config, FACT_LOG_DIR), *own = summary_fact(config, FACT_SCRIPTS_DIR);
        const char *path = logs ? path_normal(scratch, logs->text) : "";
        const ConfigSummary *other = deleter_of(scratch, &by_scripts_dir, path);
        if (!other || (own && path_within(path, path_normal(scratch, own->text))))
            continue;
        summary_add_finding(
            arena, config,
            (SiteFinding){&RULE_SCRIPTS_DIR, CVSCONF_WARNING, logs,
                          arena_format(arena, "log_dir is in the scripts_dir of %s, whose jobs would delete these logs",
                                       quoted(arena, path_name(other->path))),
                          .note = "", .help = "keep the logs outside every scripts_dir"});
    }
    arena_drop(scratch);
    map_release(&by_scripts_dir);
}

static bool is_reported(const ConfigSummary *config, const KeptFact *fact) {
    const SiteFinding *finding = config->findings;
    while (finding && finding->fact != fact)
        finding = finding->next;
    return finding;
}

/* Notes the one config whose fact differs, if two or more others agree on it. */
static void check_outlier(Arena *arena, const SiteFolder *folder, const char *name) {
    struct {
        ConfigSummary *first;
        const KeptFact *fact;
        unsigned count;
    } texts[2] = {{0}};
    for (size_t i = 0; i < folder->count; i++) {
        const KeptFact *fact = summary_fact(folder->configs[i], name);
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
    if (texts[odd].count != 1 || texts[usual].count < 2 || is_reported(texts[odd].first, texts[odd].fact))
        return;
    const char *text = quoted(arena, texts[usual].fact->text);
    summary_add_finding(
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

/* ---- What the bring-up suites and the training configs must agree on ---- */

typedef struct {
    ConfigSummary *config;
    const KeptFact *fact;
} Statement;

typedef struct {
    Statement *items;
    size_t count;
} Statements;

static Statements statements_of(Arena *arena, const SiteFolder *site, const char *name) {
    Statements found = {0};
    for (size_t i = 0; i < site->count; i++) {
        ConfigSummary *config = site->configs[i];
        for (const KeptFact *fact = config->facts; fact < config->facts + config->fact_count; fact++) {
            if (str_equal(fact->name, name))
                ARENA_PUSH(arena, found.items, found.count, ((Statement){config, fact}));
        }
    }
    return found;
}

static void report_mismatch(Arena *arena, Statement at, Statement other, const char *message, const char *help) {
    summary_add_finding(
        arena, at.config,
        (SiteFinding){&RULE_SITE_MISMATCH, CVSCONF_NOTE, at.fact,
                      arena_format(arena, "%s in %s", message,
                                   at.config == other.config ? "another block of this file" : other.config->path),
                      .note = "", .help = help, .yields = true, .warns_with_cluster = true});
}

/* The configs that give one number for a fact. */
typedef struct {
    Statement first; /* a bring-up config's, if there is one */
    int64_t number;
    size_t count;
} Agreement;

/* Reports each number but the commonest once, and returns the largest; NULL if no config gives a number. One above
 * `most` has a finding of its own, and a difference among training configs alone is left to network-outlier. */
static const Agreement *check_numbers(Arena *arena, const SiteFolder *site, const char *name, const char *what,
                                      int64_t most) {
    const Statements all = statements_of(arena, site, name);
    Agreement *groups = arena_array(arena, all.count, sizeof *groups), *usual = NULL, *largest = NULL;
    size_t count = 0;
    Map by_number = {0};
    for (const Statement *one = all.items; one && one < all.items + all.count; one++) {
        int64_t number;
        if (!parse_digits(one->fact->text, &number) || number > most)
            continue;
        void **slot = map_slot(arena, &by_number, one->fact->text + strspn(one->fact->text, "0"));
        Agreement *group = *slot = *slot ? *slot : &groups[count++];
        if (!group->count++ || (group->first.config->suite->training && !one->config->suite->training))
            *group = (Agreement){*one, number, group->count};
        usual = !usual || group->count > usual->count ? group : usual;
        largest = !largest || number > largest->number ? group : largest;
    }
    for (const Agreement *odd = groups; odd < groups + count; odd++) {
        if (odd != usual && !(odd->first.config->suite->training && usual->first.config->suite->training))
            report_mismatch(arena, odd->first, usual->first,
                            arena_format(arena, "%s is %lld here, but %lld", what, (long long)odd->number,
                                         (long long)usual->number),
                            "write the same number in both, if they are for one cluster");
    }
    return largest;
}

static void check_gid_index(Arena *arena, const SiteFolder *site) {
    check_numbers(arena, site, FACT_GID_INDEX, "the GID index", MAX_GID_INDEX);
}

static void check_gpus(Arena *arena, const SiteFolder *site) {
    const Agreement *node = check_numbers(arena, site, FACT_GPUS, "the number of GPUs in a node", INT64_MAX);
    const Statements used = statements_of(arena, site, FACT_GPUS_USED);
    for (size_t i = 0; node && i < used.count; i++) {
        int64_t gpus;
        if (parse_digits(used.items[i].fact->text, &gpus) && gpus > node->number)
            report_mismatch(arena, used.items[i], node->first,
                            arena_format(arena, "a node's ranks take %lld GPUs here, but a node has %lld",
                                         (long long)gpus, (long long)node->number),
                            arena_format(arena, "keep no_of_local_ranks x threads_per_gpu at %lld or less",
                                         (long long)node->number));
    }
}

/* The names of a list without their ports; none for one that excludes, or that a shell would expand. */
static DeviceList plain_names(Arena *arena, const Statement *statement) {
    DeviceList list = device_list(arena, statement->fact->text);
    list.count = list.excludes || strchr(statement->fact->text, '$') ? 0 : list.count;
    for (size_t i = 0; i < list.count; i++) {
        list.names[i] = str_trimmed(arena, list.names[i]);
        list.names[i][strcspn(list.names[i], ":")] = '\0';
    }
    return list;
}

/* No node has this many RDMA devices, and a longer list would make the search slow. */
enum { MAX_TESTED_ADAPTERS = 256 };

static void check_adapters(Arena *arena, const SiteFolder *site) {
    const Statements tested = statements_of(arena, site, FACT_TESTED_ADAPTER);
    if (tested.count == 0 || tested.count > MAX_TESTED_ADAPTERS)
        return;
    const Statements lists = statements_of(arena, site, FACT_ADAPTERS);
    Map seen = {0};
    for (size_t i = 0; i < lists.count; i++) {
        const DeviceList list = plain_names(arena, &lists.items[i]);
        const char *lacking = NULL;
        for (size_t k = 0; k < list.count; k++) {
            void **slot = map_slot(arena, &seen, list.names[k]);
            bool known = *slot;
            *slot = list.names[k];
            for (size_t t = 0; t < tested.count && !known; t++)
                known = str_starts(tested.items[t].fact->text, list.names[k]);
            lacking = lacking || known ? lacking : list.names[k];
        }
        if (lacking)
            report_mismatch(arena, lists.items[i], tested.items[0],
                            arena_format(arena, "%s is used here, but is not among the interfaces that preflight tests",
                                         quoted(arena, lacking)),
                            "name the same RDMA devices in both, if they are for one cluster");
    }
}

static void check_default_interface(Arena *arena, const SiteFolder *site) {
    const Statements lists = statements_of(arena, site, FACT_INTERFACES);
    const Statement *other = NULL;
    for (size_t i = 0; i < lists.count; i++) {
        const DeviceList list = plain_names(arena, &lists.items[i]);
        for (size_t k = 0; k < list.count; k++) {
            if (list.exact ? str_equal("eth0", list.names[k]) : str_starts("eth0", list.names[k]))
                return;
            other = other ? other : &lists.items[i];
        }
    }
    const Statements mpi = statements_of(arena, site, FACT_MPI_INTERFACE);
    for (size_t i = 0; other && i < mpi.count; i++) {
        if (str_equal(mpi.items[i].fact->text, "eth0"))
            report_mismatch(arena, mpi.items[i], *other,
                            str_concat(arena, "MPI's interface is still eth0 here, but the nodes' is ",
                                       quoted(arena, other->fact->text), ""),
                            "set mpi_oob_port to an interface that every node has");
    }
}

/* Reports at `at`, which is one of the two, unless that pair of texts is in `seen`. */
static void compare_rocm(Arena *arena, Map *seen, const Statement *pattern, const Statement *version,
                         const Statement *at) {
    const Statement *other = at == version ? pattern : version;
    void **slot = map_slot(
        arena, seen, str_concat(arena, quoted(arena, pattern->fact->text), quoted(arena, version->fact->text), ""));
    if (!*slot &&
        regex_misses(arena, pattern->fact->text, str_concat(arena, "ROCm version: ", version->fact->text, "")))
        report_mismatch(arena, *at, *other,
                        arena_format(arena, "one of two suites must fail: ROCm is to be %s here, but %s",
                                     quoted(arena, at->fact->text), quoted(arena, other->fact->text)),
                        "write the version that `amd-smi version` prints in both");
    *slot = arena;
}

/* Each version is compared with the first pattern, and each further pattern with the first version. */
static void check_rocm_version(Arena *arena, const SiteFolder *site) {
    const Statements patterns = statements_of(arena, site, FACT_ROCM_PATTERN);
    const Statements versions = statements_of(arena, site, FACT_ROCM_VERSION);
    if (patterns.count == 0 || versions.count == 0)
        return;
    Map seen = {0};
    for (size_t i = 0; i < versions.count; i++)
        compare_rocm(arena, &seen, &patterns.items[0], &versions.items[i], &versions.items[i]);
    for (size_t i = 1; i < patterns.count; i++)
        compare_rocm(arena, &seen, &patterns.items[i], &versions.items[0], &patterns.items[i]);
}

/* The tables of RCCL's references, by how the names of their maker's devices start. */
static const char *const NIC_TABLES[][2] = {{"bnxt_re", "thor"}, {"mlx5", "connectx"}, {"ionic", "ainic"}};

/* Keeps in `named` the first statement that names a device of each row of NIC_TABLES. */
static void note_makers(Arena *arena, const Statement *statement, Statement *named) {
    const DeviceList list = plain_names(arena, statement);
    for (size_t i = 0; i < list.count; i++) {
        for (size_t maker = 0; maker < COUNT_OF(NIC_TABLES); maker++) {
            if (!named[maker].fact && str_starts(list.names[i], NIC_TABLES[maker][0]))
                named[maker] = *statement;
        }
    }
}

static void check_nic_table(Arena *arena, const SiteFolder *site) {
    const Statements tables = statements_of(arena, site, FACT_NIC_TABLE);
    Statement named[COUNT_OF(NIC_TABLES)] = {{0}};
    for (const char *const *name = STRINGS(FACT_TESTED_ADAPTER, FACT_ADAPTERS); tables.count && *name; name++) {
        const Statements lists = statements_of(arena, site, *name);
        for (size_t i = 0; i < lists.count; i++)
            note_makers(arena, &lists.items[i], named);
    }
    for (size_t i = 0; i < tables.count; i++) {
        size_t other = COUNT_OF(NIC_TABLES);
        bool agrees = false;
        for (size_t maker = 0; maker < COUNT_OF(NIC_TABLES); maker++) {
            agrees |= named[maker].fact && str_equal(NIC_TABLES[maker][1], tables.items[i].fact->text);
            other = named[maker].fact ? maker : other;
        }
        if (!agrees && other < COUNT_OF(NIC_TABLES))
            report_mismatch(arena, tables.items[i], named[other],
                            arena_format(arena, "the references here are those for %s cards, but the devices are %s",
                                         tables.items[i].fact->text, NIC_TABLES[other][0]),
                            arena_format(arena, "set nic_model to \"%s\", and give references under that name",
                                         NIC_TABLES[other][1]));
    }
}

/* ---- Telling the sites of one call apart ---- */

/* A folder with all the configs at or below it. */
typedef struct FolderTree {
    SiteFolder all;
    struct FolderTree *parent;
    bool has_bring_up, has_two_suites;
    bool is_site; /* for some config, it is the nearest folder that has both of those */
} FolderTree;

/* The folder "" stands above all others, those of absolute paths too. */
static FolderTree *tree_above(Arena *arena, Map *trees, const char *path) {
    const char *folder = str_equal(path, "/") ? "" : path_folder(arena, path);
    FolderTree *tree = map_get(trees, folder);
    if (!tree) {
        tree = *map_slot(arena, trees, folder) = arena_alloc(arena, sizeof *tree);
        tree->parent = folder[0] ? tree_above(arena, trees, folder) : NULL;
    }
    return tree;
}

/* Each suite's configs are often in a folder of their own, so a site is the nearest folder that holds a bring-up config
 * and one of another suite. Two clusters in two folders are then not compared. A site within a site is part of it. */
static void check_sites(const Site *site) {
    static void (*const checks[])(Arena *, const SiteFolder *) = {
        check_gid_index, check_adapters, check_default_interface, check_gpus, check_rocm_version, check_nic_table};
    Arena *arena = site->arena;
    Map trees = {0};
    FolderTree **own = arena_array(arena, site->all.count, sizeof(FolderTree *));
    for (size_t i = 0; i < site->all.count; i++) {
        ConfigSummary *config = site->all.configs[i];
        own[i] = tree_above(arena, &trees, config->path);
        for (FolderTree *tree = own[i]; tree; tree = tree->parent) {
            ARENA_PUSH(arena, tree->all.configs, tree->all.count, config);
            tree->has_bring_up |= is_bring_up(config->suite);
            tree->has_two_suites |= config->suite != tree->all.configs[0]->suite;
        }
    }
    for (size_t i = 0; i < site->all.count; i++) {
        while (own[i]->parent && !(own[i]->has_bring_up && own[i]->has_two_suites))
            own[i] = own[i]->parent;
        own[i]->is_site = true;
    }
    for (size_t i = 0; i < site->all.count; i++) {
        FolderTree *outermost = own[i];
        for (FolderTree *tree = own[i]; tree; tree = tree->parent)
            outermost = tree->is_site ? tree : outermost;
        for (size_t k = 0; outermost->all.count > 0 && k < COUNT_OF(checks); k++)
            checks[k](arena, &outermost->all);
        outermost->all.count = 0;
    }
}

void site_check(Site *site) {
    for (size_t i = 0; i < site->all.count; i++)
        site->all.configs[i]->findings = NULL;
    if (site->has_bring_up)
        check_sites(site);
    for (size_t i = 0; i < site->folder_count; i++) {
        if (site->folders[i]->count > 1) {
            check_logs(site->arena, site->folders[i]);
            check_deleted_logs(site->arena, site->folders[i]);
            check_network(site->arena, site->folders[i]);
        }
    }
}
