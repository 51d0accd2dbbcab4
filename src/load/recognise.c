/* Tells what a file is, and reports on one that is no config of today's format. */
#include "load/recognise.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "config/cluster.h"
#include "config/document.h"
#include "load/search.h"
#include "suites/catalog.h"
#include "suites/conversion/migration.h"
#include "suites/registry.h"
#include "training/jobs/shared_rules.h"
#include "training/jobs/sweep_format.h"
#include "training/limits/thresholds.h"
#include "training/training.h"

/* ---- What a file is ---- */

#define SPACES " \t\r\n"

/* The suites of CVS that cvsconf does not check. A suite in the registry outranks its row here. */
typedef struct {
    const char *name, *title;
    const char *const *blocks;   /* root keys that hold an object */
    const char *const *settings; /* root keys that hold anything */
} OtherSuite;

static const OtherSuite OTHER_SUITES[] = {
    {"inference", "inference", .settings = STRINGS("server_params", "benchmark_params")},
    {"anc", "ANC", .blocks = STRINGS("anc")},
    {"ompi", "Open MPI", .blocks = STRINGS("ompi")},
    {"mori", "MORI", .settings = STRINGS("mori_dir")},
    {"aorta", "Aorta", .settings = STRINGS("aorta_path")},
};

static const OtherSuite *const INFERENCE = &OTHER_SUITES[0];
static const char *const INFERENCE_FRAMEWORKS[] = {"vllm", "sglang", "xdit", "atom", NULL};

/* Root keys of a training config: those that other programs' files hardly have, and those that they may. */
static const char *const DISTINCTIVE_KEYS[] = {"gpu_name", "model_params", NULL};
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

/* The title of the unchecked suite whose block this root member is, or NULL. */
static const char *unchecked_block_title(const JsonNode *member) {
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
                                      has_any(root, DISTINCTIVE_KEYS) || has_any(root, USUAL_KEYS));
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
    if (mentions_any(text, DISTINCTIVE_KEYS) || shows_key(text, STRINGS("gpu_arch", "threshold_json"), ""))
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

/* Whether a root key can only be a values file's: a section that is no config's block, or a dotted training key. */
static bool is_values_key(const char *key) {
    const Suite *suite = suite_named(key);
    if (suite)
        return !field_named(suite->root, key);
    return str_listed(key, STRINGS("single", "distributed")) || str_starts(key, "container.") ||
           str_starts(key, "train_params.") || str_starts(key, "paths.");
}

/* The sections of a site's values have the names of the bring-up configs' blocks. A config may have a container too,
 * for the orchestrator that it names. */
static bool holds_site_values(const JsonNode *root, const Suite *suite) {
    const bool has_container = json_get(root, "container") && !json_get(root, "orchestrator");
    JSON_EACH (member, root) {
        const bool is_empty_section = field_named(suite->root, member->key) && !member->count;
        if ((member->type == CVSCONF_OBJECT || strchr(member->key, '.')) &&
            (is_values_key(member->key) || (is_empty_section && (has_container || suite->parts))))
            return true;
    }
    return has_container &&
           has_any(json_at(root, "/container/env"), STRINGS("NCCL_IB_GID_INDEX", "NCCL_IB_HCA", "NCCL_SOCKET_IFNAME"));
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

/* Recognises an object that has no distinctive key, from weaker hints. */
static Identity recognise_by_hints(const char *name, const JsonNode *root, bool well_formed, const Suite *asked) {
    if (member_meant(root, "train_params"))
        return training_config(FILE_CONFIG, root, name, asked);
    const int keys = has_any(root, DISTINCTIVE_KEYS) + has_any(root, USUAL_KEYS);
    const bool named = suite_in_file_name(name);
    if (keys > 0 && !named && !asked && !json_get(root, "sweep") && mentions_any(name, INFERENCE_FRAMEWORKS))
        return unchecked(INFERENCE);
    if (keys + named > 1 || (!well_formed && (has_any(root, DISTINCTIVE_KEYS) || json_get(root, "threshold_json"))))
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
        (has_cluster_keys(root, name) && !has_any(root, DISTINCTIVE_KEYS) && !own && !other_suite_of(root)))
        return of_kind(FILE_CLUSTER);
    if (own)
        return (Identity){holds_site_values(root, own) ? FILE_MAYBE_CONFIG : FILE_CONFIG, .suite = own};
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

/* ---- Configs in a format that CVS has left behind ---- */

enum { MAX_MODELS_NAMED = 4 };

static bool has_mark(const OlderFormat *format, const JsonNode *root) {
    for (const char *const *mark = format->marks; mark && *mark; mark++) {
        if (json_at(root, *mark))
            return true;
    }
    return false;
}

typedef enum { FITS_NOT, FITS_BY_DEFAULT, FITS_BY_NAME, FITS_BY_CONTENT } Fit;

static Fit format_fit(const Suite *suite, const OlderFormat *format, const JsonNode *root, const char *file_name) {
    const JsonNode *framework = json_get(root, "framework");
    if (format->framework) {
        const bool names_it = json_string(framework) && str_starts_any_case(framework->text, format->framework);
        const bool of_today = format->marks && !has_mark(format, root) && json_get(root, "train_params");
        return names_it && !of_today ? FITS_BY_CONTENT : FITS_NOT;
    }
    if (framework || !json_get(root, "config") || !json_get(root, "model_params"))
        return FITS_NOT;
    if (has_mark(format, root))
        return FITS_BY_CONTENT;
    if (suite_in_file_name(file_name) == suite)
        return FITS_BY_NAME;
    return suite->training->recognition->takes_the_rest ? FITS_BY_DEFAULT : FITS_NOT;
}

Identity recognise_older(const JsonNode *root, const char *file_name) {
    Identity identity = {.kind = FILE_OLDER_CONFIG};
    if (!json_get(root, "framework") && !json_get(root, "model_params"))
        return identity;
    Fit best = FITS_NOT;
    const Suite *suite;
    for (size_t i = 0; (suite = training_suite_at(i)); i++) {
        for (const OlderFormat *format = suite->training->recognition->older_formats; format && format->name;
             format++) {
            const Fit fit = format_fit(suite, format, root, file_name);
            if (fit > best) {
                best = fit;
                identity.suite = suite;
                identity.format = format;
            }
        }
    }
    return identity;
}

bool older_is_distributed(const OlderFormat *format, const JsonNode *root) {
    const JsonNode *mode = format->mode ? json_at(root, format->mode) : NULL;
    if (json_is(mode, CVSCONF_BOOL))
        return str_equal(mode->text, "true");
    if (mode && (str_contains_any_case(mode->text, "distributed") || str_contains_any_case(mode->text, "single")))
        return str_contains_any_case(mode->text, "distributed");
    const bool single = json_first(json_at(root, format->models[0]));
    const bool distributed = json_first(json_at(root, format->models[1]));
    return single != distributed ? distributed : mode_of_file_name(root->source->path) != MODE_SINGLE;
}

/* The formats spell one model as llama3_1_8b, llama3.1_8B and llama-3.1-8b. */
static bool is_same_model(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, "-_.");
        b += strspn(b, "-_.");
        if (to_lower(*a) != to_lower(*b) || !*a)
            return !*a && !*b;
    }
}

static size_t common_start(const char *a, const char *b) {
    size_t length = 0;
    while (a[length] && to_lower(a[length]) == to_lower(b[length]))
        length++;
    return length;
}

static bool is_template_of(const Entry *entry, const Suite *suite, bool distributed) {
    return entry->distributed == distributed && str_equal(entry->suite, suite->name);
}

/* The template that is most like what is asked for so far. A tie goes to the one that is first in the manifest. */
typedef struct {
    const Entry *entry;
    size_t likeness;
} BestTemplate;

static void offer_template(BestTemplate *best, const Entry *entry, size_t likeness) {
    if (!best->entry || likeness > best->likeness ||
        (likeness == best->likeness && entry->position < best->entry->position))
        *best = (BestTemplate){entry, likeness};
}

/* Of the suite's templates for this model and mode, the one whose GPU family is most like the config's GPU; or NULL. */
static const char *nearest_template(Arena *arena, const JsonNode *root, const Suite *suite, const char *model,
                                    bool distributed) {
    const char *arch = json_string(json_get(root, "gpu_arch"));
    const char *gpu = arch ? arch : path_name(root->source->path);
    BestTemplate best = {0};
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        /* A template's name starts with its GPU family. */
        if (is_template_of(entry, suite, distributed) && is_same_model(entry->model, model))
            offer_template(&best, entry, common_start(path_name(entry->file->path), gpu));
    }
    const char *name = best.entry ? path_name(best.entry->file->path) : NULL;
    return name ? arena_copy(arena, name, strlen(name) - strlen(".json")) : NULL;
}

static bool has_templates(const Suite *suite) {
    const Entry *entry = CATALOG;
    while (entry->file && !str_equal(entry->suite, suite->name))
        entry++;
    return entry->file;
}

static const char *const *models_of(Arena *arena, const JsonNode *models) {
    const char **names = arena_array(arena, MAX_MODELS_NAMED + 1, sizeof *names);
    size_t count = 0;
    names[0] = json_string(models);
    JSON_EACH (model, models) {
        if (model->key && !json_is_comment(model) && count < MAX_MODELS_NAMED)
            names[count++] = model->key;
    }
    return names;
}

const char *older_template_advice(Arena *arena, const Identity *identity, const JsonNode *root) {
    const Suite *suite = identity->suite;
    if (!has_templates(suite))
        return arena_format(arena, "start from one of CVS's current %s configs; cvsconf has no template for it yet",
                            suite->training->recognition->title);
    const bool distributed = older_is_distributed(identity->format, root);
    const char *const *models = models_of(arena, json_at(root, identity->format->models[distributed]));
    const char *commands[MAX_MODELS_NAMED + 1] = {0};
    for (size_t i = 0, count = 0; models[i]; i++) {
        const char *template = nearest_template(arena, root, suite, models[i], distributed);
        if (template)
            commands[count++] = str_concat(arena, "cvsconf copy ", template, "");
    }
    if (commands[0])
        return str_concat(
            arena, "start from a current template, and carry your values over: ", word_list(arena, commands, "or"), "");
    return arena_format(arena, "%s has no template for %s; `cvsconf list training/%s` shows those to start from",
                        suite->run_names[distributed], models[0] ? quoted(arena, models[0]) : "this config's model",
                        suite->name);
}

static size_t common_end(const char *a, const char *b) {
    const size_t a_size = strlen(a);
    const size_t b_size = strlen(b);
    size_t length = 0;
    while (length < a_size && length < b_size && to_lower(a[a_size - length - 1]) == to_lower(b[b_size - length - 1]))
        length++;
    return length;
}

const char *older_similar_template(Arena *arena, const Identity *identity, const JsonNode *root) {
    const bool distributed = older_is_distributed(identity->format, root);
    const char *model = models_of(arena, json_at(root, identity->format->models[distributed]))[0];
    if (!model || nearest_template(arena, root, identity->suite, model, distributed))
        return NULL;
    BestTemplate best = {0};
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        /* A model's name starts with its family and ends with its size. */
        if (is_template_of(entry, identity->suite, distributed))
            offer_template(&best, entry, common_start(entry->model, model) + common_end(entry->model, model));
    }
    return best.entry ? nearest_template(arena, root, identity->suite, best.entry->model, distributed) : NULL;
}

void report_older_format(Config *config, const Identity *identity) {
    const OlderFormat *format = identity->format;
    const JsonNode *key = json_get(config->root, format->framework ? "framework" : "model_params");
    Finding *finding =
        diag_error(config->diag, &RULE_OLDER_FORMAT, json_key_place(config->arena, key),
                   "this %s config is in %s; CVS 0.3.0 would refuse it",
                   format->title ? format->title : identity->suite->training->recognition->title, format->name);
    finding_note(finding, "it is read by %s%s%s", format->read_by, format->remark ? "; " : "",
                 format->remark ? format->remark : "");
    const char *advice = older_template_advice(config->arena, identity, config->root);
    if (converter_for(identity->suite, format))
        finding_help(finding, "convert it with `cvsconf migrate %s --output DIR`; otherwise, %s",
                     shell_config_path(config->arena, config->root->source->path), advice);
    else
        finding_help(finding, "%s", advice);
}

/* ---- Files that are no config which cvsconf checks ---- */

const Rule RULE_NOT_A_CONFIG = {
    .name = "not-a-config",
    .severity = CVSCONF_ERROR,
    .summary = "a file of another kind, given as a config",
    .why = "A threshold file is checked through the config that names it; beside a config, or in a folder, it is "
           "skipped. Only validate takes a cluster file by itself.",
    .wrong = "cvsconf show cluster.json",
    .right = "cvsconf show my_distributed.json --cluster_file cluster.json",
};

void report_not_a_config(Config *config, FileKind kind) {
    const char *what = "is no config of a CVS suite that cvsconf knows";
    const char *help = "start from a template: `cvsconf list` shows them";
    if (kind == FILE_THRESHOLDS) {
        what = "is a threshold file, not a config";
        help = "validate the config that names it in threshold_json; that checks both";
    } else if (kind == FILE_CLUSTER) {
        what = "is a cluster file, not a config";
        help = "pass it beside a config: cvsconf validate CONFIG --cluster_file FILE";
    } else if (config->root->type != CVSCONF_OBJECT) {
        what = arena_format(config->arena, "holds %s, but a config is an object", json_type_name(config->root));
    }
    finding_help(
        diag_refusal(config->diag, &RULE_NOT_A_CONFIG, json_place(config->arena, config->root), "this file %s", what),
        "%s", help);
}

static void report_placeholders(Diag *diag, JsonNode *node) {
    if (holds_changeme(node->text))
        report_unfilled(diag, node, NULL, false);
    JSON_EACH (child, node) {
        if (!json_is_comment(child))
            report_placeholders(diag, child);
    }
}

void set_aside_unchecked_blocks(Config *config) {
    for (JsonNode **link = &config->root->child; *link;) {
        JsonNode *block = *link;
        const char *title = field_named(config->suite->root, block->key) ? NULL : unchecked_block_title(block);
        if (!title) {
            link = &block->next;
            continue;
        }
        report_placeholders(config->diag, block);
        finding_help(diag_report(config->diag, &RULE_NOT_CHECKED, CVSCONF_NOTE, json_key_place(config->arena, block),
                                 "this block is for CVS's %s suite, which is not checked; only its syntax and " CHANGEME
                                 " were",
                                 title),
                     "compare its settings with CVS's documentation");
        *link = block->next;
        config->root->count--;
    }
}

/* YAML is not parsed, so this looks at each line up to a comment. */
static void report_yaml_placeholders(Config *config, Source *source) {
    const char *text = source->text.bytes;
    for (const char *at = text; *(at += strcspn(at, "#<"));) {
        const uint32_t start = (uint32_t)(at - text);
        if (str_starts_any_case(at, CHANGEME))
            finding_help(diag_error(config->diag, &RULE_UNFILLED_PLACEHOLDER,
                                    (Place){source, start, start + sizeof CHANGEME - 1, ""},
                                    "this line still holds " CHANGEME),
                         "write the value for your site");
        at += *at == '#' ? strcspn(at, "\n") : 1;
    }
}

void check_other_placeholders(Config *config, const Identity *identity) {
    if (identity->kind == FILE_UNCHECKED_CONFIG)
        report_placeholders(config->diag, config->root);
    else if (identity->kind == FILE_CLUSTER)
        cluster_find_changeme(config->diag, config->root);
    else if (identity->kind == FILE_YAML && identity->title)
        report_yaml_placeholders(config, config->sources[SOURCE_CONFIG]);
}

static void check_yaml(Config *config, const Identity *identity, Place start) {
    if (strstr(start.source->text.bytes, "train_params:")) {
        finding_help(diag_refusal(config->diag, &RULE_NOT_A_CONFIG, start,
                                  "this looks like a training config in YAML, but CVS reads those as JSON"),
                     "convert it to JSON");
        return;
    }
    check_other_placeholders(config, identity);
    const char *message = identity->title ? arena_format(config->arena,
                                                         "this is a YAML config of CVS's %s suite; "
                                                         "only " CHANGEME " was looked for",
                                                         identity->title)
                                          : "this is a YAML file, and was not checked";
    finding_help(diag_report(config->diag, &RULE_NOT_CHECKED, CVSCONF_NOTE, start, "%s", message),
                 "cvsconf checks the training configs, which are JSON");
}

void check_other_file(Config *config, const Identity *identity) {
    Diag *diag = config->diag;
    if (identity->kind == FILE_YAML) {
        check_yaml(config, identity, (Place){config->sources[SOURCE_CONFIG], 0, 0, ""});
        return;
    }
    const Place start = json_place(config->arena, config->root);
    if (config->options->suite)
        finding_help(diag_error(diag, &RULE_SUITE_MISMATCH, start,
                                "--suite %s contradicts the file's content, which says %s", config->options->suite,
                                identity->title),
                     "leave --suite out, or use a template of that suite");
    check_other_placeholders(config, identity);
    finding_help(diag_report(diag, &RULE_NOT_CHECKED, CVSCONF_NOTE, start,
                             "this is a config of CVS's %s suite, which is not checked%s; "
                             "only its syntax and " CHANGEME " were",
                             identity->title, identity->suite ? " yet" : ""),
                 "compare its settings with CVS's documentation");
}
