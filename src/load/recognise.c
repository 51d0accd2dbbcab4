#include "load/recognise.h"

#include "base/path.h"
#include "base/str.h"
#include "config/cluster_fields.h"
#include "load/older.h"
#include "load/search.h"
#include "suites/registry.h"
#include "training/jobs/sweep_format.h"
#include "training/limits/thresholds.h"
#include "training/training.h"

#define SPACES " \t\r\n"

/* The suites of CVS that cvsconf does not check. A suite in the registry outranks its row here. */
typedef struct {
    const char *name, *title;
    const char *const *blocks;   /* root keys that hold an object */
    const char *const *settings; /* root keys that hold anything */
} OtherSuite;

static const OtherSuite OTHER_SUITES[] = {
    {"inference", "inference", .settings = STRINGS("server_params", "benchmark_params")},
    {"rccl", "RCCL", .blocks = STRINGS("rccl")},
    {"ibperf", "InfiniBand performance", .blocks = STRINGS("ibperf")},
    {"preflight", "preflight", .blocks = STRINGS("preflight")},
    {"anc", "ANC", .blocks = STRINGS("anc")},
    {"platform", "platform", .blocks = STRINGS("host")},
    {"health", "health", .blocks = STRINGS("agfhc", "rvs", "transferbench")},
    {"ompi", "Open MPI", .blocks = STRINGS("ompi")},
    {"mori", "MORI", .settings = STRINGS("mori_dir")},
    {"aorta", "Aorta", .settings = STRINGS("aorta_path")},
};

static const OtherSuite *const INFERENCE = &OTHER_SUITES[0];
static const char *const INFERENCE_FRAMEWORKS[] = {"vllm", "sglang", "xdit", "atom", NULL};

/* Root keys of a training config: those that other programs' files hardly have, and those that they may. */
static const char *const TELLING_KEYS[] = {"gpu_name", "model_params", NULL};
static const char *const USUAL_KEYS[] = {"paths", "container", "threshold_json", "sweep", "sweeps", NULL};

static const char *const CLUSTER_KEYS[] = {"node_dict", "head_node_dict", "priv_key_file", "agent_token_file", NULL};

static Identity unchecked(const OtherSuite *suite) {
    return (Identity){FILE_UNCHECKED_CONFIG, .name = suite->name, .title = suite->title};
}

static Identity of_kind(FileKind kind) {
    return (Identity){.kind = kind};
}

static bool has_any(const JsonNode *root, const char *const *keys) {
    while (keys && *keys && !json_get(root, *keys))
        keys++;
    return keys && *keys;
}

static bool has_any_block(const JsonNode *root, const char *const *keys) {
    while (keys && *keys && !json_is(json_get(root, *keys), CVSCONF_OBJECT))
        keys++;
    return keys && *keys;
}

static bool mentions_any(const char *text, const char *const *words) {
    while (*words && !strstr(text, *words))
        words++;
    return *words;
}

/* Whether text that could not be parsed has one of `keys`, with a value that starts with `opening`. */
static bool shows_key(const char *text, const char *const *keys, const char *opening) {
    for (; keys && *keys; keys++) {
        for (const char *at = text; (at = strstr(at, *keys)); at++) {
            const char *after = at + strlen(*keys);
            after += strspn(after, "\"'" SPACES);
            if ((at == text || is_one_of(at[-1], "\"'{," SPACES)) && *after == ':' &&
                str_starts(after + 1 + strspn(after + 1, SPACES), opening))
                return true;
        }
    }
    return false;
}

static const OtherSuite *other_suite_shown(const char *text) {
    for (const OtherSuite *suite = OTHER_SUITES; suite < OTHER_SUITES + COUNT_OF(OTHER_SUITES); suite++) {
        if (shows_key(text, suite->blocks, "{") || shows_key(text, suite->settings, ""))
            return suite;
    }
    return NULL;
}

static const Suite *suite_shown(const char *text) {
    const Suite *suite;
    for (size_t i = 0; (suite = suite_at(i)); i++) {
        for (size_t row = 0; !suite->training && row < suite->root->block->count; row++) {
            if (shows_key(text, STRINGS(suite->root->block->fields[row].key), "{"))
                return suite;
        }
    }
    return NULL;
}

const char *unchecked_block_title(const JsonNode *member) {
    for (const OtherSuite *suite = OTHER_SUITES; suite < OTHER_SUITES + COUNT_OF(OTHER_SUITES); suite++) {
        if (suite->blocks && str_listed(member->key, suite->blocks) && json_is(member, CVSCONF_OBJECT))
            return suite->title;
    }
    return NULL;
}

/* Other programs have a `framework` too, so one that is not known needs a second sign. */
static const OtherSuite *other_suite_of(const JsonNode *root) {
    for (const OtherSuite *suite = OTHER_SUITES; suite < OTHER_SUITES + COUNT_OF(OTHER_SUITES); suite++) {
        if (has_any_block(root, suite->blocks) || has_any(root, suite->settings))
            return suite;
    }
    const char *framework = json_string(json_get(root, "framework"));
    const bool infers = framework && (mentions_any(framework, INFERENCE_FRAMEWORKS) || json_get(root, "gpu_arch") ||
                                      has_any(root, TELLING_KEYS) || has_any(root, USUAL_KEYS));
    return infers ? INFERENCE : NULL;
}

static bool holds_specs(const JsonNode *root) {
    JSON_EACH (cell, root) {
        JSON_EACH (spec, json_is_comment(cell) ? NULL : cell) {
            if (spec->key &&
                (str_starts(spec->key, METRIC_PREFIX) || (json_get(spec, "kind") && json_get(spec, "value"))))
                return true;
        }
    }
    return false;
}

/* Whether the text is empty, or ends with a bracket still open. */
static bool is_cut_off(Bytes text) {
    long depth = 0;
    bool in_string = false;
    for (const char *c = text.bytes; c < text.bytes + text.size; c++) {
        if (in_string && *c == '\\')
            c++;
        else if (*c == '"' || *c == '\n')
            in_string = *c == '"' && !in_string;
        else if (!in_string)
            depth += is_one_of(*c, "{[") - is_one_of(*c, "}]");
    }
    const size_t first = strspn(text.bytes, SPACES "\xEF\xBB\xBF");
    return first == text.size || (depth > 0 && is_one_of(text.bytes[first], "{[/"));
}

bool plainly_thresholds(const char *path, Bytes text) {
    return str_ends(path, THRESHOLDS_SUFFIX) && !strstr(text.bytes, "train_params");
}

bool is_yaml(const Source *source) {
    return is_yaml_name(source->path) && source->text.bytes[strspn(source->text.bytes, SPACES)] != '{';
}

static Identity recognise_yaml(const char *text) {
    const OtherSuite *suite = other_suite_shown(text);
    return (Identity){FILE_YAML, .name = suite ? suite->name : NULL, .title = suite ? suite->title : NULL};
}

static Identity recognise_by_words(const char *name, const Source *source) {
    const char *text = source->text.bytes;
    if (strstr(text, "train_params"))
        return of_kind(FILE_CONFIG);
    if (mentions_any(text, CLUSTER_KEYS) || str_equal(name, "cluster.json"))
        return of_kind(FILE_CLUSTER);
    if (str_ends(name, THRESHOLDS_SUFFIX) || strstr(text, "\"" METRIC_PREFIX))
        return of_kind(FILE_THRESHOLDS);
    const Suite *own = suite_shown(text);
    if (own)
        return (Identity){FILE_CONFIG, .suite = own};
    const OtherSuite *other = other_suite_shown(text);
    if (other)
        return unchecked(other);
    if (mentions_any(text, TELLING_KEYS) || shows_key(text, STRINGS("gpu_arch", "threshold_json"), ""))
        return of_kind(FILE_CONFIG);
    if (!str_starts(name, "._") && (suite_in_file_name(name) || mode_of_file_name(name) != MODE_UNSTATED))
        return of_kind(FILE_CONFIG);
    return of_kind(!source->too_large && is_cut_off(source->text) ? FILE_CUT_OFF : FILE_MAYBE_CONFIG);
}

static Identity training_config(FileKind kind, const JsonNode *root, const char *name, const Suite *asked) {
    return (Identity){kind, .suite = training_suite_of(root, name, asked)};
}

bool looks_like_values(const JsonNode *root, const Suite *suite) {
    if (!root || !suite || !suite->training || json_get(root, "threshold_json") ||
        (suite->training->sweep_format && json_at(root, suite->training->sweep_format->cells)))
        return false;
    const Block *block = suite->root->block;
    for (const Field *field = block->fields; field < block->fields + block->count; field++) {
        if ((field->flags & FIELD_REQUIRED) && !json_get(root, field->key))
            return true;
    }
    return false;
}

/* A site's values are often kept beside its configs. They give a container, but name no GPU and no model. */
static Identity config_or_values(const JsonNode *root, const char *name, const Suite *asked) {
    Identity identity = training_config(FILE_CONFIG, root, name, asked);
    if (identity.kind == FILE_CONFIG && !json_get(root, "gpu_name") && json_get(root, "container") &&
        !json_at(root, "/train_params/model_name") && mode_of_file_name(name) == MODE_UNSTATED &&
        looks_like_values(root, identity.suite))
        identity.kind = FILE_MAYBE_CONFIG;
    return identity;
}

/* A managed run's file may have only keys that other programs use too. */
static bool has_cluster_keys(const JsonNode *root, const char *name) {
    const char *orchestrator = json_string(json_get(root, "orchestrator"));
    if (has_any(root, CLUSTER_KEYS) ||
        (orchestrator && str_find_any_case(orchestrator, STRINGS("baremetal", "container"))))
        return true;
    if (!has_any(root, STRINGS("orchestrator", "env_vars", "parallel_handle")) && !str_equal(name, "cluster.json"))
        return false;
    const ClusterKeys keys = count_cluster_keys(root);
    return root->type == CVSCONF_OBJECT && keys.known >= keys.other;
}

/* For an object that has no key which tells. */
static Identity recognise_by_hints(const char *name, const JsonNode *root, bool well_formed, const Suite *asked) {
    if (member_meant(root, "train_params"))
        return training_config(FILE_CONFIG, root, name, asked);
    const int keys = has_any(root, TELLING_KEYS) + has_any(root, USUAL_KEYS);
    const bool named = suite_in_file_name(name);
    if (keys > 0 && !named && !asked && !json_get(root, "sweep") && mentions_any(name, INFERENCE_FRAMEWORKS))
        return unchecked(INFERENCE);
    if (keys + named > 1 || (!well_formed && (has_any(root, TELLING_KEYS) || json_get(root, "threshold_json"))))
        return training_config(FILE_CONFIG, root, name, asked);
    return keys > 0 ? training_config(FILE_MAYBE_CONFIG, root, name, asked) : of_kind(FILE_UNRELATED);
}

Identity recognise(Arena *arena, const Source *source, const JsonNode *root, bool well_formed, const Suite *asked) {
    const char *name = path_name(source->path);
    if (!root)
        return is_yaml(source) ? recognise_yaml(source->text.bytes) : recognise_by_words(name, source);
    const Identity older = recognise_older(root, name);
    if (older.format)
        return older;
    if (json_get(root, "train_params"))
        return config_or_values(root, name, asked);
    const Suite *own = suite_owning(arena, root);
    if (json_get(root, "node_dict") ||
        (has_cluster_keys(root, name) && !has_any(root, TELLING_KEYS) && !own && !other_suite_of(root)))
        return of_kind(FILE_CLUSTER);
    if (own)
        return (Identity){FILE_CONFIG, .suite = own};
    const OtherSuite *other = other_suite_of(root);
    if (other)
        return unchecked(other);
    if (holds_specs(root) || plainly_thresholds(name, source->text))
        return of_kind(FILE_THRESHOLDS);
    return root->type == CVSCONF_OBJECT ? recognise_by_hints(name, root, well_formed, asked) : of_kind(FILE_UNRELATED);
}

const char *identity_name(const Identity *identity) {
    return identity->name ? identity->name : identity->kind == FILE_YAML ? "yaml" : "unrelated";
}
