/* Parses a file, and reports repeated keys and unfilled placeholders. */
#include "config/document.h"

#include "base/quote.h"
#include "base/str.h"
#include "config/cluster.h"
#include "document/schema/reader.h"

const Rule RULE_REPEATED_KEY = {
    .name = "repeated-key",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a key that is written twice",
    .why = "Python keeps the last of two equal keys without a word, so an edit to the first has no effect. It is a "
           "warning if both have the same value.",
    .wrong = "\"gpu_name\": \"MI325X\",\n\"gpu_name\": \"MI300X\"",
    .right = "\"gpu_name\": \"MI325X\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_UNFILLED_PLACEHOLDER = {
    .name = "unfilled-placeholder",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_NOTE,
    .summary = "a value that is still to be filled in",
    .why = "Templates mark with `<changeme>` what differs from site to site, often after an example. While "
           "checkpoint.enforce is false, checkpoint_dir and the volume for it may stay as they are. The bring-up "
           "suites stop at the word "
           "anywhere in their block, even in a comment or in rocm_path.",
    .wrong = "\"NCCL_IB_GID_INDEX\": \"3 <changeme>\"",
    .right = "\"NCCL_IB_GID_INDEX\": \"3\"",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "b111fe43", "cvs/lib/training/jaxmaxtext/utils/training_config_loader.py", WAS_RUN}},
};

/* Up to this many members, comparing each pair of keys is faster than hashing them. */
enum { FEW_MEMBERS = 24 };

bool holds_changeme(const char *text) {
    const char *opening = strchr(text, '<');
    return opening && str_contains_any_case(opening, CHANGEME);
}

Finding *report_unfilled(Diag *diag, JsonNode *node, const Field *field, bool refused) {
    Arena *arena = diag->arena;
    const char *text = node->text;
    node->faulty = true;
    Finding *finding = diag_error(diag, &RULE_UNFILLED_PLACEHOLDER, json_place(arena, node), "%s still holds %s; %s",
                                  json_dotted(arena, node), CHANGEME,
                                  refused ? "CVS would refuse the file" : "CVS would not fill it in");
    finding_makes_unusable(finding);
    const size_t before = strcspn(text, "<");
    if (before > 1 && str_equal(text + before - 1, " " CHANGEME))
        finding_note(finding, "if the example before it is right for you, delete \" %s\" with its space", CHANGEME);
    return finding_refused(finding_help(finding, "write %s", field_advice(arena, field)), refused);
}

/* CVS never looks for <changeme> in a threshold file. */
Finding *report_changeme(Diag *diag, JsonNode *node, const Field *field) {
    return report_unfilled(diag, node, field, node->source->role != SOURCE_THRESHOLDS);
}

static bool is_host(const JsonNode *member) {
    const JsonNode *hosts = member->parent;
    return member->source->role == SOURCE_CLUSTER && hosts->key && !hosts->parent->parent &&
           str_equal(hosts->key, "node_dict");
}

static void report_repeat(Diag *diag, const JsonNode *earlier, const JsonNode *later) {
    Arena *arena = diag->arena;
    const Place place = json_key_place(arena, later);
    source_index(arena, earlier->source);
    const unsigned line = source_position(earlier->source, earlier->key_start).line;
    if (is_host(later)) {
        /* A host that is still a template's placeholder gets that finding instead. */
        if (!strchr(later->key, '{') && !holds_changeme(later->key))
            finding_help(diag_error(diag, &RULE_CLUSTER_HOSTS, place,
                                    "the host %s is also on line %u; CVS would run on one node less",
                                    quoted(arena, later->key), line),
                         "list each host once");
        return;
    }
    diag_forbid_rename(diag, place);
    const bool differs = json_fingerprint(earlier) != json_fingerprint(later);
    finding_help(diag_report(diag, &RULE_REPEATED_KEY, error_if(differs), place, "%s is also on line %u, with %s",
                             quoted(arena, later->key), line,
                             differs ? "another value; CVS would silently take this one" : "the same value"),
                 "delete one of the two");
}

static bool may_repeat(const JsonNode *member) {
    return json_is_comment(member) || member->faulty_key;
}

static bool seems_to_repeat(const JsonNode *object) {
    if (object->count > FEW_MEMBERS)
        return true;
    JSON_EACH (member, object) {
        for (const JsonNode *later = member->next; later; later = later->next) {
            if (str_equal(member->key, later->key))
                return true;
        }
    }
    return false;
}

static void drop_repeats(Diag *diag, JsonNode *object) {
    Map last = {0};
    map_reserve(diag->arena, &last, object->count);
    bool repeats = false;
    JSON_EACH (member, object) {
        void **slot = map_slot(diag->arena, &last, member->key);
        if (*slot && !may_repeat(member)) {
            report_repeat(diag, *slot, member);
            repeats = true;
        }
        *slot = member;
    }
    for (JsonNode **link = &object->child; repeats && *link;) {
        if (may_repeat(*link) || map_get(&last, (*link)->key) == *link) {
            link = &(*link)->next;
        } else {
            *link = (*link)->next;
            object->count--;
        }
    }
    map_release(&last);
}

void settle_repeated_keys(Diag *diag, JsonNode *node) {
    if (node->type == CVSCONF_OBJECT && seems_to_repeat(node))
        drop_repeats(diag, node);
    JSON_EACH (child, node) {
        if (child->child && !json_is_comment(child))
            settle_repeated_keys(diag, child);
    }
}

JsonNode *document_parse(Diag *diag, Source *source) {
    JsonNode *root = json_parse(diag, source);
    if (root && root->type != CVSCONF_OBJECT) {
        finding_help(diag_refusal(diag, &RULE_WRONG_TYPE, json_place(diag->arena, root),
                                  "the file must hold an object, not %s; CVS would refuse it", json_type_name(root)),
                     "write one object, {...}");
        return NULL;
    }
    if (root)
        settle_repeated_keys(diag, root);
    return root;
}
