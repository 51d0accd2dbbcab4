#include "load/other_files.h"

#include "base/str.h"
#include "config/document.h"
#include "training/jobs/shared_rules.h"
#include "training/training.h"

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
