#include "config/cluster.h"

#include "base/limits.h"
#include "base/quote.h"
#include "base/save.h"
#include "base/str.h"
#include "config/cluster_fields.h"
#include "config/config.h"
#include "config/document.h"
#include "config/placeholders.h"

const Rule RULE_CLUSTER_HOSTS = {
    .name = "cluster-hosts",
    .severity = CVSCONF_ERROR,
    .summary = "a cluster file whose hosts are missing, repeated or unfilled",
    .why = "Every key of node_dict is a node to CVS, a comment too, and a host that is written twice counts once. The "
           "number of nodes decides how the batch is split. In a Slurm or SPUR job step, node_dict may name only some "
           "of the nodes, but no other host.",
    .wrong = "\"node_dict\": {\"{hostname-1}\": {...}}",
    .right = "\"node_dict\": {\"10.0.0.1\": {\"vpc_ip\": \"10.0.0.1\"}}",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/core/orchestrators/baremetal.py", ONLY_READ},
                 {"ROCm/cvs", "4576efd7", "cvs/core/agent/lifecycle.py", ONLY_READ}},
};

const Rule RULE_MANAGED_RUN = {
    .name = "managed-run",
    .severity = CVSCONF_NOTE,
    .sometimes = AS_WARNING,
    .summary = "a cluster file that works only under Slurm or SPUR",
    .why =
        "In a job step, CVS 0.3.0 takes the nodes from the scheduler, and needs no key of the cluster file. Anywhere "
        "else it needs node_dict. It is a warning if the file seems to be no cluster file at all.",
    .wrong = "cvsconf validate my_distributed.json --cluster_file slurm.json",
    .right = "cvsconf validate my_distributed.json --cluster_file slurm.json --nodes 4",
    .evidence = {{"ROCm/cvs", "4576efd7", "cvs/core/agent/lifecycle.py", ONLY_READ},
                 {"ROCm/cvs", "5c8a1de4", "cvs/cli_plugins/run_plugin.py", ONLY_READ}},
};

/* CVS knows no comments in this file, so keys and `_` members count too. */
void cluster_find_changeme(Diag *diag, const JsonNode *root) {
    JSON_EACH (node, root) {
        if (node->key && holds_changeme(node->key)) {
            node->faulty_key = true;
            finding_help(diag_refusal(diag, &RULE_UNFILLED_PLACEHOLDER, json_key_place(diag->arena, node),
                                      "this key still holds <changeme>; CVS would refuse the cluster file"),
                         "write the name or address for your site");
        }
        if (holds_changeme(node->text))
            report_changeme(diag, node, NULL);
        cluster_find_changeme(diag, node);
    }
}

static bool check_host(Diag *diag, const JsonNode *host) {
    Arena *arena = diag->arena;
    if (host->faulty_key)
        return false;
    if (json_is_comment(host))
        finding_help(diag_error(diag, &RULE_CLUSTER_HOSTS, json_key_place(arena, host), "CVS would count %s as a host",
                                quoted(arena, host->key)),
                     "move the comment to the root of the file");
    else if (strchr(host->key, '{') || !host->key[0])
        finding_help(diag_error(diag, &RULE_CLUSTER_HOSTS, json_key_place(arena, host),
                                "the host %s is still a placeholder; CVS could not connect to it",
                                quoted(arena, host->key)),
                     "write the node's address or name, without braces");
    else
        return true;
    return false;
}

static bool check_hosts(Diag *diag, const JsonNode *hosts, bool managed) {
    Arena *arena = diag->arena;
    if (!json_is(hosts, CVSCONF_OBJECT) || (hosts->count == 0 && !managed)) {
        if (hosts && !hosts->faulty)
            finding_help(diag_error(diag, &RULE_CLUSTER_HOSTS, json_place(arena, hosts),
                                    "node_dict names no hosts, so nothing can run"),
                         "write \"node_dict\": {\"10.0.0.1\": {\"vpc_ip\": \"10.0.0.1\"}, ...}; for a Slurm or SPUR "
                         "job step, delete it");
        return false;
    }
    if (hosts->count > LIMIT_NODES) {
        finding_help(diag_refusal(diag, &RULE_LIMIT, json_place(arena, hosts),
                                  "%u hosts are past the limit of %d nodes", hosts->count, LIMIT_NODES),
                     "list only the nodes of this run");
        return false;
    }
    bool valid = true;
    JSON_EACH (host, hosts) {
        valid &= check_host(diag, host);
        /* A repeated host leaves a gap in the numbering, and the count in doubt. */
        valid &= host->index < hosts->count;
    }
    return valid;
}

static void check_managed_hosts(Diag *diag, const JsonNode *hosts, int64_t nodes) {
    Arena *arena = diag->arena;
    if (hosts->count > nodes)
        finding_help(
            diag_refusal(diag, &RULE_CLUSTER_HOSTS, json_key_place(arena, hosts),
                         "node_dict has %u hosts, but --nodes says %lld; CVS would refuse a host outside the job step",
                         hosts->count, (long long)nodes),
            "list only hosts of the job step, or leave --nodes out for a run on all of them");
    JSON_EACH (host, hosts) {
        if (host->type != CVSCONF_OBJECT && !host->faulty)
            finding_help(
                diag_refusal(diag, &RULE_WRONG_TYPE, json_place(arena, host),
                             "a host must be an object, not %s; in a job step CVS would refuse the cluster file",
                             json_type_name(host)),
                "write {}");
    }
}

void cluster_require_hosts_within(Arena *arena, int64_t managed_nodes, const JsonNode *node_dict) {
    if (managed_nodes && node_dict && node_dict->count > managed_nodes)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "--nodes %lld is below the %u hosts of %s; beside a cluster file, it gives the nodes of a Slurm or "
                   "SPUR job step",
                   (long long)managed_nodes, node_dict->count, node_dict->source->path);
}

bool looks_like_cluster_file(const JsonNode *root) {
    const ClusterKeys keys = count_cluster_keys(root);
    return !json_get(root, "train_params") && (keys.known > 0 || keys.other == 0);
}

static void report_managed_run(Diag *diag, const JsonNode *root, bool nodes_given) {
    const Place place = json_place(diag->arena, root);
    if (!looks_like_cluster_file(root))
        finding_help(diag_warning(diag, &RULE_MANAGED_RUN, place,
                                  "this seems to be no cluster file; CVS would find no hosts in it"),
                     "name the file that has node_dict; a Slurm or SPUR job step needs none");
    else if (!nodes_given)
        finding_help(diag_report(diag, &RULE_MANAGED_RUN, CVSCONF_NOTE, place,
                                 "without node_dict, this cluster file works only in a Slurm or SPUR job step, and the "
                                 "node count is unknown"),
                     "pass --nodes N beside --cluster_file; outside a job step, add node_dict");
}

void cluster_read_hosts(Config *config) {
    Cluster *cluster = &config->cluster;
    const JsonNode *hosts = cluster->node_dict;
    if (cluster->managed && !hosts)
        report_managed_run(config->diag, cluster->root, cluster->managed_nodes);
    if (!check_hosts(config->diag, hosts, cluster->managed))
        return;
    const bool has_head = !cluster->managed && hosts->parent == cluster->root;
    check_cluster_addresses(config->diag, hosts, has_head ? json_get(cluster->root, "head_node_dict") : NULL);
    if (cluster->managed) {
        check_managed_hosts(config->diag, hosts, cluster->managed_nodes);
    } else {
        cluster->hosts = hosts;
        cluster->nodes = hosts->count;
    }
}

static const char *read_username(Diag *diag, const JsonNode *node) {
    const char *name = json_string(node);
    if (name && str_equal(name, ANGLE_USER)) {
        Finding *finding = diag_warning(diag, &RULE_ANGLE_USER_ID, json_place(diag->arena, node),
                                        "CVS does not resolve <user-id>, and would log in under that name");
        finding_edit(finding_help(finding, "write {user-id}"), finding->place, "\"{user-id}\"");
        return "{user-id}";
    }
    return name && name[0] ? name : NULL;
}

FileRead cluster_read(Arena *arena, const char *path) {
    const FileRead file = file_read(arena, path);
    if (file.fault)
        arena_fail(arena, CVSCONF_READ_FAILED, "cannot read the cluster file %s: %s", path, file.fault);
    return file;
}

static void drop_comments(JsonNode *node) {
    json_remove_if(node, json_is_comment);
    JSON_EACH (child, node)
        drop_comments(child);
}

/* CVS lays the root of the config, `over`, over the cluster file's. */
static void read_cluster(Config *config, const JsonNode *root, const JsonNode *over) {
    Diag *diag = config->diag;
    Cluster *cluster = &config->cluster;
    cluster_find_changeme(diag, root);
    cluster->root = root;
    cluster->node_dict = json_get(json_get(over, "node_dict") ? over : root, "node_dict");
    cluster->managed = cluster->managed_nodes || (!cluster->node_dict && lacks_node_dict(diag, root));
    check_cluster_keys(diag, root, over, cluster->managed);
    const JsonNode *username = json_get(root, "username");
    cluster->username = cluster->managed && !username ? "{user-id}" : read_username(diag, username);
    cluster->container = json_get(root, "container");
    if (cluster->container)
        drop_comments(cluster->container);
}

void cluster_check_alone(Config *config, const Field *container) {
    const Options *options = config->options;
    Source *source = config->sources[SOURCE_CONFIG];
    source->role = SOURCE_CLUSTER;
    if (options->managed_nodes &&
        str_equal(file_real_path(config->arena, source->path), file_real_path(config->arena, options->cluster_file)))
        config->cluster.managed_nodes = options->managed_nodes;
    settle_repeated_keys(config->diag, config->root);
    read_cluster(config, config->root, NULL);
    cluster_read_hosts(config);
    const Reader reader = {.diag = config->diag, .root = container, .severity = CVSCONF_ERROR};
    if (json_is(config->cluster.container, CVSCONF_OBJECT))
        schema_read_item(&reader, container, config->cluster.container);
}

void cluster_load(Config *config) {
    const char *path = context_cluster_file(config->options);
    if (!path)
        return;
    config->cluster.managed_nodes = config->options->managed_nodes;
    config->cluster.is_default = !config->options->cluster_file;
    FileRead file = config->given[SOURCE_CLUSTER].file;
    if (!file.content.bytes && config->options->unsaved)
        file = file_set_read(config->arena, config->options->unsaved, path);
    if (!file.content.bytes || file.fault)
        file = cluster_read(config->arena, path);
    config_set_source(config, SOURCE_CLUSTER, path, file);
    config->sources[SOURCE_CLUSTER]->never_fixed = config->cluster.is_default;
    const JsonNode *root = document_parse(config->diag, config->sources[SOURCE_CLUSTER]);
    if (root)
        read_cluster(config, root, config->root);
}

/* A merged node keeps its parent, so a finding about it points into the cluster file. What is required of the config
 * itself is never taken from there. */
static void merge_missing(Arena *arena, JsonNode *own, const JsonNode *shared, const Field *field) {
    if (!json_is(own, CVSCONF_OBJECT) || !json_is(shared, CVSCONF_OBJECT))
        return;
    Map written = {0};
    JSON_EACH (member, own)
        *map_slot(arena, &written, member->key) = member;
    JsonNode *const first_own = own->child;
    JsonNode **tail = &own->child;
    JSON_EACH (member, shared) {
        const Field *row = field ? field_named(field, member->key) : NULL;
        JsonNode *mine = map_get(&written, member->key);
        if (mine) {
            merge_missing(arena, mine, member, row);
        } else if (!json_is_comment(member) && !(row && (row->flags & FIELD_REQUIRED))) {
            *tail = memcpy(arena_alloc(arena, sizeof *member), member, sizeof *member);
            tail = &(*tail)->next;
            own->count++;
        }
    }
    *tail = first_own;
}

void cluster_merge_container(Config *config) {
    const Field *field = config->cluster.container ? field_named(config->suite->root, "container") : NULL;
    if (field)
        merge_missing(config->arena, member_meant(config->root, "container"), config->cluster.container, field);
}
