/* Resolves {user-id}, the path placeholders and <changeme> in a config's strings. */
#include "config/placeholders.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/quote.h"
#include "base/secrets.h"
#include "base/str.h"
#include "base/suggest.h"
#include "config/document.h"

const Rule RULE_UNKNOWN_PLACEHOLDER = {
    .name = "unknown-placeholder",
    .severity = CVSCONF_ERROR,
    .summary = "a token in braces that CVS does not resolve",
    .why = "CVS resolves {user-id}. In a training config it also resolves {paths.NAME}, and inside paths {NAME}; in a "
           "bring-up config {user}, {home}, {home-mount-dir}, {node-dir-name} and {run_dir}. It leaves any other token "
           "in the text, and so makes a folder with braces in its name.",
    .wrong = "\"log_dir\": \"/home/{user_id}/logs\"",
    .right = "\"log_dir\": \"/home/{user-id}/logs\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_ANGLE_USER_ID = {
    .name = "angle-user-id",
    .severity = CVSCONF_WARNING,
    .summary = "user-id in angle brackets",
    .why = "CVS resolves only {user-id}. cvsconf reads `<user-id>` the same way, so that the rest can be checked, but "
           "CVS would leave it in the path, where a shell takes the brackets for redirections.",
    .wrong = "\"log_dir\": \"/home/<user-id>/logs\"",
    .right = "\"log_dir\": \"/home/{user-id}/logs\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_PLACEHOLDER_CYCLE = {
    .name = "placeholder-cycle",
    .severity = CVSCONF_ERROR,
    .summary = "paths that are defined through each other",
    .why = "CVS gives up after a few rounds, and goes on with the braces still in the paths.",
    .wrong = "\"log_dir\": \"{data_cache_dir}/logs\",\n\"data_cache_dir\": \"{log_dir}/cache\"",
    .right = "\"log_dir\": \"/home/{user-id}/logs\",\n\"data_cache_dir\": \"{log_dir}/cache\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

/* A larger block is not searched for a misspelt path, since each string could ask for that. */
enum { MAX_PATHS = 64 };

typedef enum { WAITING, RESOLVING, RESOLVED } Progress;

typedef struct {
    JsonNode *node;
    Progress progress;
} Path;

typedef struct {
    Config *config;
    const JsonNode *paths;
    Map by_name; /* of Path */
    bool in_key; /* the text that is being expanded is a key */
    size_t depth;
    size_t expanded, max_expanded; /* bytes, over the whole config */
} Resolver;

static void resolve_string(Resolver *resolver, JsonNode *node);

#define report_at(resolver, rule, node, ...)                                                                           \
    diag_error((resolver)->config->diag, rule, json_place((resolver)->config->arena, node), __VA_ARGS__)

/* A limit cannot be ignored: what lies past it goes unchecked. */
static void report_limit(Resolver *resolver, const JsonNode *node, const char *what, int limit, const char *unit) {
    Finding *finding = report_at(resolver, &RULE_LIMIT, node, "%s past the limit of %d %s", what, limit, unit);
    finding_refused(finding_help(finding, "shorten it, and look for placeholders that repeat each other"), true);
}

static void resolve_path(Resolver *resolver, Path *path) {
    if (path->progress != WAITING)
        return;
    path->progress = RESOLVING;
    resolver->depth++;
    resolve_string(resolver, path->node);
    resolver->depth--;
    path->progress = RESOLVED;
}

/* The functions that give a token's text return NULL after a fault. */
static const char *path_text(Resolver *resolver, const JsonNode *node, Path *path) {
    if (path->progress == RESOLVING) {
        finding_help(finding_makes_unusable(
                         report_at(resolver, &RULE_PLACEHOLDER_CYCLE, node,
                                   "%s is defined through itself, in a cycle; CVS would leave the braces in the path",
                                   json_dotted(resolver->config->arena, node))),
                     "write one of the paths out in full");
        return NULL;
    }
    if (path->progress == WAITING && resolver->depth >= LIMIT_NESTING) {
        report_limit(resolver, node, "these placeholders are nested", LIMIT_NESTING, "levels");
        return NULL;
    }
    resolve_path(resolver, path);
    return json_string(path->node);
}

static const char *user_text(Resolver *resolver, const JsonNode *node) {
    if (!resolver->config->user)
        finding_help(report_at(resolver, &RULE_UNKNOWN_PLACEHOLDER, node, "there is no user name for {user-id}"),
                     "pass --user NAME, or a cluster file that has a username");
    return resolver->config->user;
}

static const char *const BRING_UP_TOKENS[] = {"home", "home-mount-dir", "node-dir-name", "run_dir", NULL};

static const char *nearest_token(Resolver *resolver, const JsonNode *node, const char *token) {
    const char *name = str_starts(token, "paths.") ? token + strlen("paths.") : token;
    Suggestion suggestion = {.word = str_equal_any_case(name, "username") ? "user" : name};
    suggestion_offer(&suggestion, "user-id");
    for (const char *const *own = BRING_UP_TOKENS; is_bring_up(resolver->config->suite) && *own; own++)
        suggestion_offer(&suggestion, *own);
    const char *user = suggestion.best;
    JSON_EACH (path, diag_wants_advice(resolver->config->diag) ? resolver->paths : NULL) {
        if (!json_is_comment(path) && path != node)
            suggestion_offer(&suggestion, path->key);
    }
    if (!suggestion.best)
        return NULL;
    const bool bare = suggestion.best == user || (node->parent == resolver->paths && name == token);
    return str_concat(resolver->config->arena, bare ? "{" : "{paths.", suggestion.best, "}");
}

static bool has_flag(const Resolver *resolver, const JsonNode *node, unsigned flag) {
    const Field *field = field_of(resolver->config->suite->root, node);
    return field && (field->flags & flag);
}

/* A required path that is missing or misspelt has a finding of its own. */
static bool names_required_path(const Resolver *resolver, const char *name) {
    const Field *field = field_named(field_named(resolver->config->suite->root, "paths"), name);
    return field && ((field->flags & FIELD_REQUIRED) ||
                     (resolver->paths && resolver->paths->count <= MAX_PATHS && member_meant(resolver->paths, name)));
}

/* A secret may hold any text, and a root $schema is an editor's. */
static bool may_hold_braces(const Resolver *resolver, const JsonNode *node) {
    const Field *root = resolver->config->suite->root;
    if (resolver->in_key || (is_bring_up(resolver->config->suite) && !field_of(root, node)))
        return true;
    return has_flag(resolver, node, FIELD_FREE_BRACES) || is_secret(node->key, node->text) ||
           (!node->parent->parent && str_equal(node->key, "$schema"));
}

static const char *token_text(Resolver *resolver, const JsonNode *node, const char *token) {
    Arena *arena = resolver->config->arena;
    if (str_equal(token, "user-id"))
        return user_text(resolver, node);
    const Suite *suite = resolver->config->suite;
    const char *own = suite->placeholder_text ? suite->placeholder_text(resolver->config, token) : NULL;
    if (own)
        return own;
    const char *name = node->parent == resolver->paths ? token : NULL;
    if (str_starts(token, "paths."))
        name = token + strlen("paths.");
    Path *path = name ? map_get(&resolver->by_name, name) : NULL;
    if (path)
        return path_text(resolver, node, path);
    const char *written = str_concat(arena, "{", token, "}");
    if (may_hold_braces(resolver, node) || resolver->config->diag->assume_nothing)
        return written;
    if (!name || !names_required_path(resolver, name))
        finding_suggest(
            finding_assumed(report_at(resolver, &RULE_UNKNOWN_PLACEHOLDER, node,
                                      "unknown placeholder %s; CVS would leave it in the text",
                                      quoted(arena, written))),
            nearest_token(resolver, node, token),
            field_named(suite->root, "paths")
                ? "use {user-id}, or {paths.NAME} for a path that is written in paths; or write the value out"
                : "use {user-id}, or write the value out");
    return NULL;
}

/* The length of the {token} at `at`, braces included, or 0. */
static size_t token_length(const char *text, const char *at) {
    if (*at != '{' || (at > text && at[-1] == '$') || !(is_letter(at[1]) || at[1] == '_'))
        return 0;
    size_t length = 2;
    while (is_alphanumeric(at[length]) || is_one_of(at[length], "_-."))
        length++;
    return at[length] == '}' ? length + 1 : 0;
}

static void report_angle_user(Config *config, const JsonNode *node) {
    Finding *finding = diag_warning(config->diag, &RULE_ANGLE_USER_ID, json_place(config->arena, node),
                                    "CVS does not resolve %s, and would leave it in the text", ANGLE_USER);
    finding_help(finding, "write {user-id}");
    const char *written = json_written(config->arena, node);
    for (const char *at = written; (at = strstr(at, ANGLE_USER)); at++) {
        const uint32_t start = node->start + (uint32_t)(at - written);
        finding_edit(finding, (Place){node->source, start, start + (uint32_t)strlen(ANGLE_USER), ""}, "{user-id}");
    }
}

/* A string with its placeholders resolved. Expansion stops early once the text is past the limit. */
static const char *expand(Resolver *resolver, const JsonNode *node) {
    Arena *arena = resolver->config->arena;
    Text out = text_new(arena);
    for (const char *at = node->text; *at && out.size <= LIMIT_STRING_BYTES;) {
        const bool angled = *at == '<' && str_starts(at, ANGLE_USER);
        const size_t length = angled ? strlen(ANGLE_USER) : token_length(node->text, at);
        if (length == 0) {
            const size_t plain = 1 + strcspn(at + 1, "{<");
            text_add_bytes(&out, at, plain);
            at += plain;
            continue;
        }
        const char *text = token_text(resolver, node, arena_copy(arena, at + 1, length - 2));
        if (!text)
            return NULL;
        text_add(&out, text);
        at += length;
    }
    return text_string(&out);
}

/* Whether the loader gives the node a type of which no text with <changeme> can be. */
static bool is_typed_by_cvs(const Field *root, const JsonNode *node) {
    const Field *field = field_of(root, node);
    if (!field || field->since || (field->flags & FIELD_TRUTHY) ||
        !(field->choices || field->type == FIELD_BOOL || field->type == FIELD_INT || field->type == FIELD_NUMBER))
        return false;
    while (node && field && !(field->flags & FIELD_UNCHECKED)) {
        node = node->parent;
        field = node ? field_of(root, node) : NULL;
    }
    return !node;
}

/* Whether a node of a bring-up config lies under one of the root keys that CVS reads. */
static bool is_read_by_suite(const Suite *suite, const JsonNode *node) {
    while (node->parent->parent)
        node = node->parent;
    return field_named(suite->root, node->key);
}

static bool loader_refuses_changeme(const Resolver *resolver, const JsonNode *node) {
    const Suite *suite = resolver->config->suite;
    if (is_bring_up(suite))
        return is_read_by_suite(suite, node);
    if (node->source->role != SOURCE_CONFIG || has_flag(resolver, node, FIELD_LITERAL) ||
        is_typed_by_cvs(suite->root, node))
        return true;
    /* The loader takes a string for the list of its letters, where it picks out the unfilled volumes. */
    if (!suite->changeme_refused_in)
        return strstr(node->text, CHANGEME) && !(node->key && str_equal(node->key, "volumes"));
    const char *pointer = json_place(resolver->config->arena, node).pointer;
    for (const char *const *start = suite->changeme_refused_in; *start; start++) {
        if (str_starts(pointer, *start))
            return true;
    }
    return false;
}

static bool resolve_text(Resolver *resolver, JsonNode *node) {
    Config *config = resolver->config;
    if (holds_changeme(node->text)) {
        Finding *finding = report_unfilled(config->diag, node, field_of(config->suite->root, node),
                                           loader_refuses_changeme(resolver, node));
        const char *help = config->suite->placeholder_help ? config->suite->placeholder_help(config, node) : NULL;
        finding_help(finding, "%s%s", help ? "" : "write ", help ? help : config_advice(config->arena, config, node));
        return false;
    }
    /* Text in the place of `paths` has nothing to resolve from, and is left for the reader to report. */
    if (!node->parent->parent && (has_flag(resolver, node, FIELD_LITERAL) || str_equal(node->key, "paths")))
        return true;
    const char *text = resolver->expanded <= resolver->max_expanded ? expand(resolver, node) : NULL;
    if (!text)
        return false;
    if (strstr(node->text, ANGLE_USER))
        report_angle_user(config, node);
    node->text = text;
    resolver->expanded += strlen(text);
    if (resolver->expanded > resolver->max_expanded)
        report_limit(resolver, node, "here the resolved strings together grow", (int)(resolver->max_expanded >> 20),
                     "MiB");
    return resolver->expanded <= resolver->max_expanded;
}

static void resolve_string(Resolver *resolver, JsonNode *node) {
    if (!json_is(node, CVSCONF_STRING))
        return;
    const size_t plain = strcspn(node->text, "{<");
    if (node->text[plain])
        node->faulty = !resolve_text(resolver, node);
    if (!node->faulty && strlen(node->text) > LIMIT_STRING_BYTES) {
        report_limit(resolver, node, "this string, once resolved, is", LIMIT_STRING_BYTES >> 10, "KiB");
        node->faulty = true;
    }
}

/* CVS's loader finds <changeme> only in lower case. */
static bool has_exact_changeme(const JsonNode *node) {
    JSON_EACH (child, node) {
        if (has_exact_changeme(child))
            return true;
    }
    return strstr(node->text, CHANGEME);
}

static void report_changeme_in_comment(Config *config, const JsonNode *comment, const JsonNode *node) {
    JSON_EACH (child, node)
        report_changeme_in_comment(config, comment, child);
    if (!holds_changeme(node->text) && !(node->key && holds_changeme(node->key)))
        return;
    const Field *block = field_of(config->suite->root, comment->parent);
    const bool dropped = block && (block->flags & FIELD_DROPS_COMMENTS);
    Finding *finding =
        diag_report(config->diag, &RULE_UNFILLED_PLACEHOLDER, dropped ? CVSCONF_NOTE : CVSCONF_ERROR,
                    json_place(config->arena, node),
                    "this comment holds " CHANGEME "; %s would stop at it all the same", dropped ? "CVS 0.2" : "CVS");
    finding_help(finding_refused(finding, !dropped), "delete the comment, or that word in it");
}

/* CVS treats the keys of a bring-up config as it does the values. */
static void resolve_key(Resolver *resolver, JsonNode *member) {
    Config *config = resolver->config;
    if (holds_changeme(member->key)) {
        finding_help(diag_refusal(config->diag, &RULE_UNFILLED_PLACEHOLDER, json_key_place(config->arena, member),
                                  "this key still holds " CHANGEME "; CVS would refuse the file"),
                     "write the key for your site, or delete it");
        member->faulty_key = true;
    } else if (strchr(member->key, '{')) {
        JsonNode key = *member;
        key.text = member->key;
        resolver->in_key = true;
        const char *text = expand(resolver, &key);
        resolver->in_key = false;
        member->key = text ? text : member->key;
    }
}

static void check_nested_comment(Config *config, const JsonNode *comment) {
    if (!comment->parent->parent)
        return;
    if (is_bring_up(config->suite) && is_read_by_suite(config->suite, comment))
        report_changeme_in_comment(config, comment, comment);
    else if (!is_bring_up(config->suite) && !config->suite->drops_nested_comments && has_exact_changeme(comment))
        finding_refused(report_comment(config->diag, comment, "refuse the file for the <changeme> in it"), true);
}

/* A bring-up suite reads its own root key alone, so another one may hold anything, unless it misspells that key. */
static bool is_foreign_block(const Suite *suite, const JsonNode *member) {
    if (is_read_by_suite(suite, member) || str_listed(member->key, OTHER_ROOT_KEYS))
        return false;
    const char *nearest = field_nearest(suite->root, member->key);
    return !nearest || !is_near_miss(member->key, nearest);
}

static void resolve_below(Resolver *resolver, const JsonNode *container) {
    const bool bring_up = is_bring_up(resolver->config->suite), resolves_keys = bring_up && container->parent;
    JSON_EACH (node, container) {
        if (bring_up && !container->parent && node->key && is_foreign_block(resolver->config->suite, node))
            continue;
        if (resolves_keys && node->key && !json_is_comment(node))
            resolve_key(resolver, node);
        if (json_is_comment(node))
            check_nested_comment(resolver->config, node);
        else if (node->child)
            resolve_below(resolver, node);
        else if (container == resolver->paths)
            resolve_path(resolver, map_get(&resolver->by_name, node->key));
        else
            resolve_string(resolver, node);
    }
}

/* The limit on all expanded text, a whole number of MiB. It grows with the file, so that a small file cannot ask for
 * much memory. */
static size_t expansion_limit(const Source *source) {
    const size_t limit = ((source->text.size * LIMIT_EXPANSION_FACTOR >> 20) + 1) << 20;
    return limit < LIMIT_EXPANSION_BYTES ? limit : LIMIT_EXPANSION_BYTES;
}

void resolve_placeholders(Config *config) {
    const JsonNode *paths = field_named(config->suite->root, "paths") ? member_meant(config->root, "paths") : NULL;
    Resolver resolver = {.config = config,
                         .paths = json_is(paths, CVSCONF_OBJECT) ? paths : NULL,
                         .max_expanded = expansion_limit(config->root->source)};
    JSON_EACH (node, resolver.paths) {
        Path *path = arena_alloc(config->arena, sizeof *path);
        path->node = node;
        *map_slot(config->arena, &resolver.by_name, node->key) = path;
    }
    resolve_below(&resolver, config->root);
}

/* ---- The user that {user-id} stands for ---- */

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static const char *login_name(Arena *arena, Options *options) {
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[4096];
    if (!options->login[0] && getpwuid_r(getuid(), &entry, strings, sizeof strings, &found) == ENOMEM)
        arena_exhausted(arena);
    if (found)
        (void)snprintf(options->login, sizeof options->login, "%s", found->pw_name);
    return options->login[0] ? options->login : NULL;
}

const char *find_user(Config *config) {
    const char *named = config->cluster.username;
    const bool defers = named && str_equal(named, "{user-id}");
    const char *user = config->options->user;
    if (!user && !defers)
        user = named;
    /* CVS asks the two variables in one order for the cluster file, and in the other for a config. */
    if (!user)
        user = variable(defers ? "USER" : "LOGNAME");
    if (!user)
        user = variable(defers ? "LOGNAME" : "USER");
    if (!user)
        user = login_name(config->arena, config->options);
    return user ? arena_string(config->arena, user) : NULL;
}
