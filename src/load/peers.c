#include "load/peers.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "load/load.h"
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

static const struct {
    char name[20];
    bool distributed_only;
} SETTINGS[] = {{"NCCL_SOCKET_IFNAME", false}, {"GLOO_SOCKET_IFNAME", false}, {"NCCL_IB_GID_INDEX", false},
                {"NCCL_IB_HCA", false},        {"NCCL_IB_TC", false},         {"MASTER_ADDR", true}};

typedef struct Peer {
    const char *path;
    struct Group *group;
    struct Peer *next; /* in its group */
    bool counted;
} Peer;

/* The values that a setting has in a folder. With a third, no config is the only one that differs. */
typedef struct {
    const char *texts[2];
    uint32_t counts[2];
    bool mixed;
} Tally;

/* The peers of one folder. */
typedef struct Group {
    Peer *uncounted; /* all before it are counted */
    Peer *last;
    size_t size;
    Tally *tallies; /* by setting; made when first needed */
    Map by_name;
    Map logs; /* a Writer, by the hash of a job's folder */
} Group;

/* The first config that writes to some log. */
typedef struct {
    const Peer *peer;
    const ModelShape *shape;
    uint64_t name; /* the hash of its model_name; 0 if unknown */
} Writer;

struct Peers {
    Arena *arena, *scratch;
    Options *options;
    FileRead cluster;
    Map groups; /* by folder */
    Peer **all;
    size_t count, searched; /* so many have been searched for a distributed config */
    bool distributed;
};

Peers *peers_new(Arena *arena, Options *options, FileRead cluster) {
    Peers *peers = arena_alloc(arena, sizeof *peers);
    *peers = (Peers){.arena = arena, .scratch = arena_child(arena), .options = options, .cluster = cluster};
    return peers;
}

static const char *folder_key(Arena *arena, const char *path) {
    const char *folder = path_folder(arena, path);
    return folder[0] ? path_normal(arena, folder) : path_normal(arena, ".");
}

void peers_add(Peers *peers, const char *path) {
    if (str_equal(path, "-") || str_ends(path, THRESHOLDS_SUFFIX) || (is_yaml_name(path) && !file_is_folder(path)))
        return;
    Arena *arena = peers->arena;
    arena_clear(peers->scratch);
    const char *folder = folder_key(peers->scratch, path);
    Group *group = map_get(&peers->groups, folder);
    if (!group)
        group = *map_slot(arena, &peers->groups, arena_string(arena, folder)) = arena_alloc(arena, sizeof *group);
    void **slot = map_slot(arena, &group->by_name, path_name(path));
    if (*slot)
        return;
    Peer *peer = *slot = arena_alloc(arena, sizeof *peer);
    *peer = (Peer){.path = path, .group = group};
    if (group->last)
        group->last->next = peer;
    if (!group->uncounted)
        group->uncounted = peer;
    group->last = peer;
    group->size++;
    ARENA_PUSH(arena, peers->all, peers->count, peer);
}

static const Value *setting_of(const Config *config, size_t setting) {
    if (SETTINGS[setting].distributed_only && !config->training->distributed)
        return NULL;
    const Value *value = value_member(config->training->common->container.env.self, SETTINGS[setting].name);
    return given(value) ? value : NULL;
}

static void tally_add(Arena *arena, Tally *tally, const char *text) {
    for (size_t i = 0; i < COUNT_OF(tally->texts); i++) {
        if (!tally->texts[i])
            tally->texts[i] = arena_string(arena, text);
        if (str_equal(tally->texts[i], text)) {
            tally->counts[i]++;
            return;
        }
    }
    tally->mixed = true;
}

/* An outlier needs two others to differ from. */
static bool may_have_outlier(const Group *group) {
    return group->size > 2;
}

static void count_config(Peers *peers, Peer *peer, const Config *config) {
    Group *group = peer->group;
    peers->distributed |= config->training->distributed;
    if (!group->tallies)
        group->tallies = arena_array(peers->arena, COUNT_OF(SETTINGS), sizeof(Tally));
    for (size_t i = 0; !peer->counted && i < COUNT_OF(SETTINGS); i++) {
        const Value *value = setting_of(config, i);
        if (value)
            tally_add(peers->arena, &group->tallies[i], value->text);
    }
    peer->counted = true;
}

static void look_ahead(Peers *peers, Peer *peer) {
    if (peer->counted)
        return;
    arena_clear(peers->scratch);
    Load load = {
        .files =
            {[SOURCE_CONFIG] = read_operand(peers->scratch, peer->path), [SOURCE_CLUSTER] = {.file = peers->cluster}},
        .training_only = true};
    const Config *config =
        load.files[SOURCE_CONFIG].file.fault ? NULL : load_config(peers->scratch, peers->options, &load);
    if (config && load.identity.kind == FILE_CONFIG && is_training(config))
        count_config(peers, peer, config);
    peer->counted = true;
}

bool peers_include_distributed(Peers *peers) {
    while (!peers->distributed && peers->searched < peers->count) {
        Peer *peer = peers->all[peers->searched++];
        Search search = {0};
        if (file_is_folder(peer->path))
            search_folder(peers->arena, peer->path, &search);
        for (size_t i = 0; i < search.count; i++)
            peers_add(peers, search.files[i].path);
        look_ahead(peers, peer);
    }
    return peers->distributed;
}

/* The index in the tally of the value that all the others have, or -1 if `text` is no outlier. */
static int find_usual(Peers *peers, Group *group, const Tally *tally, const char *text) {
    const int own = tally->texts[0] && str_equal(tally->texts[0], text) ? 0 : 1;
    if (!tally->texts[own] || !str_equal(tally->texts[own], text))
        return -1;
    while (!tally->mixed && tally->counts[own] == 1) {
        if (!group->uncounted)
            return tally->counts[!own] > 1 ? !own : -1;
        look_ahead(peers, group->uncounted);
        group->uncounted = group->uncounted->next;
    }
    return -1;
}

static void check_network(Peers *peers, Group *group, const Config *config) {
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        const Value *value = setting_of(config, i);
        const Tally *tally = &group->tallies[i];
        const int usual = value ? find_usual(peers, group, tally, value->text) : -1;
        if (usual < 0)
            continue;
        const char *text = quoted(config->arena, tally->texts[usual]);
        Finding *finding =
            diag_report(config->diag, &RULE_NETWORK_OUTLIER, CVSCONF_NOTE, value_place(config->arena, value),
                        "%s is %s here, but %s in the %u other configs of this folder that set it", value->key,
                        quoted(config->arena, value->text), text, tally->counts[usual]);
        finding_help(finding_explained_by(finding, value), "write %s if they all run on one cluster", text);
    }
}

static uint64_t hash_of(const char *text) {
    return hash_bytes(text, strlen(text));
}

static Writer writer_of(const Peer *peer, const Config *config, const Job *job) {
    const Value *params = value_member(config->self, "train_params");
    const char *name = params ? value_string(value_member(params, "model_name")) : NULL;
    return (Writer){peer, job->model, name ? hash_of(name) : 0};
}

static bool trains_other_model(const Writer *a, const Writer *b) {
    return (a->shape && b->shape && a->shape != b->shape) || (a->name && b->name && a->name != b->name);
}

/* The first writer of `folder`. Paths are long, so only their hashes are kept. */
static const Writer *claim_log(Peers *peers, const Writer *own, const char *folder) {
    char key[12] = {0};
    uint64_t hash = hash_of(folder);
    for (size_t i = 0; i + 1 < sizeof key; i++, hash >>= 6)
        key[i] = (char)('0' + (hash & 63));
    Map *logs = &own->peer->group->logs;
    Writer *first = map_get(logs, key);
    if (!first) {
        first = memcpy(arena_alloc(peers->arena, sizeof *own), own, sizeof *own);
        *map_slot(peers->arena, logs, arena_string(peers->arena, key)) = first;
    }
    return first;
}

static void check_logs(Peers *peers, const Peer *peer, const Config *config) {
    Arena *arena = config->arena;
    const LogFormat *logs = config->suite->training->logs;
    const Value *value = config_path(config, "log_dir");
    const char *log_dir = logs && usable(value) ? logs->log_dir(arena, config) : NULL;
    if (!log_dir)
        return;
    log_dir = path_normal(arena, log_dir);
    for (const Job *job = config->training->jobs; job < config->training->jobs + config->training->job_count; job++) {
        const Writer own = writer_of(peer, config, job);
        const char *folder = logs->job_folder(arena, job, log_dir);
        const Writer *first = claim_log(peers, &own, folder);
        if (first->peer == peer || !trains_other_model(first, &own))
            continue;
        Finding *finding =
            config_warning(config, &RULE_SHARED_LOG, value,
                           "%s trains another model into the same log; one run would replace the other's",
                           quoted(arena, path_name(first->peer->path)));
        finding_help(finding_note(finding, "both write to %s", folder), "give each model a log_dir of its own");
    }
}

void check_against_peers(Peers *peers, const Config *config) {
    const char *path = config->sources[SOURCE_CONFIG]->path;
    Group *group = map_get(&peers->groups, folder_key(config->arena, path));
    Peer *peer = group ? map_get(&group->by_name, path_name(path)) : NULL;
    peers->distributed |= config->training->distributed;
    if (!peer || group->size < 2)
        return;
    count_config(peers, peer, config);
    config->diag->at_launch = true;
    check_logs(peers, peer, config);
    if (may_have_outlier(group))
        check_network(peers, group, config);
    config->diag->at_launch = false;
}
