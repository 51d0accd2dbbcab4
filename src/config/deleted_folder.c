#include "config/deleted_folder.h"

#include "base/path.h"
#include "base/quote.h"
#include "config/placeholders.h"

/* A folder while it is checked. */
typedef struct {
    const Config *config;
    const Deletion *deletion;
    const Value *folder;
    const Value *const *others;
    size_t count;
    bool once_fixed; /* paths are read as --fix may leave them */
} Trial;

/* ---- What the shell makes of the text ---- */

static const char *text_of(const Trial *trial, const Value *path) {
    return trial->deletion->unquoted ? trial->deletion->unquoted(trial->config->arena, path->text) : path->text;
}

static bool starts_with_run_dir(const Trial *trial, const char *text) {
    return is_bring_up(trial->config->suite) && str_starts(text, RUN_DIR_TOKEN);
}

/* With `below`, the last name is CVS's own, so it does no harm that a ~ or a variable moves the path. */
static const char *first_hazard(const Trial *trial) {
    const Deletion *deletion = trial->deletion;
    for (const char *c = trial->folder->text; *c; c++) {
        if (is_alphanumeric(*c) || *c == '/')
            continue;
        if (starts_with_run_dir(trial, c))
            c += strlen(RUN_DIR_TOKEN) - 1;
        else if (deletion->below && str_starts(c, "${"))
            c++;
        else if (is_space(*c) || is_one_of(*c, "\\*?[{") || (!deletion->below && is_one_of(*c, "~$")) ||
                 (!deletion->unquoted && is_one_of(*c, "'\"`;&|<>()")))
            return c;
    }
    return NULL;
}

/* Why the text does not name one certain folder, or NULL. */
static const char *text_fault(const Trial *trial) {
    if (trial->deletion->flags & DELETION_QUOTED)
        return NULL;
    const char *text = text_of(trial, trial->folder), *hazard = first_hazard(trial);
    if (hazard && is_space(*hazard))
        return "holds white space, so it deletes each part as a path of its own";
    if (hazard)
        return arena_format(trial->config->arena, "holds %c, so the shell decides what it deletes", *hazard);
    return text[0] == '/' || starts_with_run_dir(trial, text) || trial->deletion->below
               ? NULL
               : "is relative, so it deletes from wherever the shell happens to be";
}

/* ---- What the folder is, and what it holds ---- */

/* A space that a fix deletes from the end of one path may lie inside another that is built from it. */
static const char *normal_of(const Trial *trial, const Value *path) {
    Arena *arena = trial->config->arena;
    const char *text = text_of(trial, path);
    if ((trial->deletion->flags & DELETION_QUOTED) && !starts_with_run_dir(trial, text))
        text = path_join(arena, path_join(arena, "/home", trial->config->user ? trial->config->user : "user"), text);
    text = path_normal(arena, text);
    if (!trial->once_fixed || !strchr(text, ' '))
        return text;
    Text spaceless = text_new(arena);
    for (; *text; text++) {
        if (*text != ' ')
            text_add_char(&spaceless, *text);
    }
    return path_normal(arena, text_string(&spaceless));
}

static const char *deleted_path(const Trial *trial) {
    const char *normal = normal_of(trial, trial->folder);
    return trial->deletion->below ? path_join(trial->config->arena, normal, trial->deletion->below) : normal;
}

static bool has_word(const Trial *trial, const char *text) {
    return trial->deletion->below || str_contains_any_case(text, trial->deletion->word);
}

/* A bring-up config can name the mount of the homes, so the suite is asked for it. */
static bool is_folder_of_homes(const Config *config, const char *normal) {
    const char *mount = is_bring_up(config->suite) ? config->suite->placeholder_text(config, "home-mount-dir") : "home";
    return str_find_any_case(path_name(normal), STRINGS("home", "homes", "users")) ||
           str_equal(normal, path_normal(config->arena, str_concat(config->arena, "/", mount, "")));
}

static bool is_named_for_user(const Trial *trial, const char *normal) {
    const Config *config = trial->config;
    return config->user && str_equal(path_name(normal), config->user) && !trial->deletion->below &&
           !has_word(trial, path_folder(config->arena, normal));
}

/* The kinds of folder that are told by a name or a parent, wherever they are mounted. */
static const char *named_folder_kind(const Trial *trial, const char *normal) {
    const Config *config = trial->config;
    const char *name = path_name(normal), *parent = path_folder(config->arena, normal);
    if (starts_with_run_dir(trial, trial->folder->text) && str_listed(name, STRINGS(RUN_DIR_TOKEN, ".", "..")))
        return "the run's own folder, or one above it";
    if (is_bring_up(config->suite) && is_named_for_user(trial, normal))
        return "named for the user, as a home folder is";
    if (has_word(trial, name))
        return NULL;
    if (is_folder_of_homes(config, parent))
        return "a home folder";
    if (is_folder_of_homes(config, normal))
        return "a folder of homes";
    return (trial->deletion->flags & DELETION_AS_ROOT) && str_listed(parent, STRINGS("/var", "/usr", "/etc", "/opt"))
               ? "a folder of the system"
               : NULL;
}

static const char *protected_folder_kind(const Trial *trial, const char *normal) {
    const char *name = path_name(normal);
    const bool top_level = name == normal + 1;
    if (trial->deletion->below ||
        (top_level && (trial->deletion->flags & WORD_ALLOWS_TOP_LEVEL) && has_word(trial, name)))
        return NULL;
    if (top_level)
        return name[0] ? "a top-level folder" : "the root folder";
    if (str_equal(name, ".ssh"))
        return "a folder of SSH keys";
    if (str_starts(normal, "/home/") && name == normal + strlen("/home/"))
        return "a home folder";
    return named_folder_kind(trial, normal);
}

static const Value *path_held(const Trial *trial, const char *normal) {
    if ((trial->deletion->flags & WORD_ALLOWS_OTHER_PATHS) && has_word(trial, path_name(normal)))
        return NULL;
    for (size_t i = 0; i < trial->count; i++) {
        if (usable(trial->others[i]) && path_within(normal_of(trial, trial->others[i]), normal))
            return trial->others[i];
    }
    return NULL;
}

/* What would be lost with the folder, or NULL. */
static const char *content_fault(const Trial *trial) {
    Arena *arena = trial->config->arena;
    const char *normal = deleted_path(trial), *kind = protected_folder_kind(trial, normal);
    if (kind)
        return arena_format(arena, "is %s: %s would be deleted %s", kind,
                            quoted(arena, normal[0] == '.' ? trial->folder->text : normal), trial->deletion->where);
    const Value *held = path_held(trial, normal);
    return held ? arena_format(arena, "holds %s: %s would be deleted",
                               is_bring_up(trial->config->suite) ? value_name(arena, held) : held->key,
                               quoted(arena, held->text))
                : NULL;
}

/* A folder such as /scratch/USER probably holds more, whatever the suite. */
static bool lacks_wanted_word(const Trial *trial) {
    const char *normal = deleted_path(trial);
    return ((trial->deletion->flags & DELETION_WANTS_WORD) || is_named_for_user(trial, normal)) &&
           !has_word(trial, path_name(normal));
}

/* ---- Keeping --fix from bringing a deletion about ---- */

static bool is_under_misspelt_key(const Value *value) {
    return value && ((value->node && value->node->key && !str_equal(value->node->key, value->key)) ||
                     is_under_misspelt_key(value->owner));
}

static bool is_harmful_once_fixed(Trial trial) {
    const char *hazard = first_hazard(&trial);
    const bool ends_with_space = hazard && !hazard[strspn(hazard, " ")] && trial.folder->text[0] == '/';
    const bool misspelt = is_under_misspelt_key(trial.folder);
    /* A space at the end is harmless to the shell, unless CVS appends a name: it then deletes the folder itself. */
    if (ends_with_space ? misspelt && trial.deletion->below
                        : (misspelt || is_bring_up(trial.config->suite)) && text_fault(&trial))
        return true;
    trial.once_fixed = true;
    return content_fault(&trial) || lacks_wanted_word(&trial);
}

/* Stops --fix from changing the keys of `block` and of those above it, and its members, from which a path may be
 * built. */
static void forbid_fixes_in(const Config *config, const JsonNode *block) {
    JSON_EACH (member, block)
        diag_forbid_fixes(config->diag, json_place(config->arena, member).pointer);
    for (; block && block->parent; block = block->parent)
        diag_forbid_fixes(config->diag, json_place(config->arena, block).pointer);
}

static void forbid_fixes(const Trial *trial) {
    const JsonNode *last = NULL;
    for (size_t i = 0; i <= trial->count; i++) {
        const Value *path = i < trial->count ? trial->others[i] : trial->folder;
        if (path && path->node && path->node->parent != last)
            forbid_fixes_in(trial->config, last = path->node->parent);
    }
    forbid_fixes_in(trial->config, trial->deletion->switches);
    diag_forbid_fixes(trial->config->diag, "/username");
    diag_forbid_fixes(trial->config->diag, "/home_mount_dir_name");
}

static Finding *report(const Trial *trial, cvsconf_severity severity, const char *fault, const char *advice) {
    const Deletion *deletion = trial->deletion;
    return finding_help(config_report_exclusive(trial->config, deletion->rule, severity, trial->folder, "%s, which %s",
                                                deletion->action, fault),
                        "%s, such as %s", advice, deletion->example);
}

void check_deleted_folder(const Config *config, const Deletion *deletion, const Value *folder,
                          const Value *const *others, size_t count) {
    if (!usable(folder))
        return;
    const Trial trial = {config, deletion, folder, others, count, false};
    const char *fault = text_fault(&trial);
    if (fault) {
        Finding *finding = report(&trial, CVSCONF_ERROR, fault, "write a plain absolute path");
        if (folder->node)
            fix_trailing_space(finding, folder->node);
    } else if ((fault = content_fault(&trial))) {
        const char *normal = deleted_path(&trial);
        const bool is_own = !protected_folder_kind(&trial, normal) && has_word(&trial, normal);
        report(&trial, CVSCONF_ERROR, fault,
               is_own ? "move that path out of it, or use a folder for this alone" : "use a folder for this alone");
    } else if (lacks_wanted_word(&trial)) {
        fault = arena_format(config->arena, "may hold other files: all that is in %s would be deleted %s",
                             quoted(config->arena, deleted_path(&trial)), deletion->where);
        report(&trial, CVSCONF_WARNING, fault,
               arena_format(config->arena, "use a folder for this alone, with \"%s\" in its name", deletion->word));
    }
    if (is_harmful_once_fixed(trial))
        forbid_fixes(&trial);
}
