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
           "number of nodes decides how the batch is split.",
    .wrong = "\"node_dict\": {\"{hostname-1}\": {...}}",
    .right = "\"node_dict\": {\"10.0.0.1\": {\"vpc_ip\": \"10.0.0.1\"}}",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/core/orchestrators/baremetal.py", ONLY_READ},
                 {"ROCm/cvs", "dddd9143", "cvs/core/orchestrators/factory.py", ONLY_READ}},
};

/* CVS knows no comments in this file, so keys and `_` members count too. */
static void find_changeme(Diag *diag, const JsonNode *container) {
    JSON_EACH (node, container) {
        if (node->key && holds_changeme(node->key)) {
            node->faulty_key = true;
            finding_help(diag_refusal(diag, &RULE_UNFILLED_PLACEHOLDER, json_key_place(diag->arena, node),
                                      "this key still holds <changeme>; CVS would refuse the cluster file"),
                         "write the name or address for your site");
        }
        if (holds_changeme(node->text))
            report_changeme(diag, node, NULL);
        find_changeme(diag, node);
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

static bool check_hosts(Diag *diag, const JsonNode *hosts) {
    Arena *arena = diag->arena;
    if (!json_is(hosts, CVSCONF_OBJECT) || hosts->count == 0) {
        if (hosts && !hosts->faulty)
            finding_help(diag_error(diag, &RULE_CLUSTER_HOSTS, json_place(arena, hosts),
                                    "node_dict names no hosts, so nothing can run"),
                         "write \"node_dict\": {\"10.0.0.1\": {\"vpc_ip\": \"10.0.0.1\"}, ...}");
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
    find_changeme(diag, root);
    check_cluster_keys(diag, root, over);
    cluster->username = read_username(diag, json_get(root, "username"));
    cluster->container = json_get(root, "container");
    if (cluster->container)
        drop_comments(cluster->container);
    const JsonNode *hosts = json_get(json_get(over, "node_dict") ? over : root, "node_dict");
    if (check_hosts(diag, hosts)) {
        cluster->hosts = hosts;
        cluster->nodes = hosts->count;
        check_cluster_addresses(diag, hosts, hosts->parent == root ? json_get(root, "head_node_dict") : NULL);
    }
}

void cluster_check_alone(Config *config) {
    static const Field container = CONTAINER_FIELD;
    config->sources[SOURCE_CONFIG]->role = SOURCE_CLUSTER;
    settle_repeated_keys(config->diag, config->root);
    read_cluster(config, config->root, NULL);
    const Reader reader = {.diag = config->diag, .root = &container, .severity = CVSCONF_ERROR};
    if (json_is(config->cluster.container, CVSCONF_OBJECT))
        schema_read_item(&reader, &container, config->cluster.container);
}

void cluster_load(Config *config) {
    const char *path = config->options->cluster_file;
    if (!path)
        return;
    FileRead file = config->given[SOURCE_CLUSTER].file;
    if (!file.content.bytes && config->options->unsaved)
        file = file_set_read(config->arena, config->options->unsaved, path);
    if (!file.content.bytes || file.fault)
        file = cluster_read(config->arena, path);
    config_set_source(config, SOURCE_CLUSTER, path, file);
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
    if (!config->cluster.container)
        return;
    merge_missing(config->arena, member_meant(config->root, "container"), config->cluster.container,
                  field_named(config->suite->root, "container"));
}
