#include "document/schema/keys.h"

#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "document/schema/convert.h"

const Rule RULE_NESTED_COMMENT = {
    .name = "nested-comment",
    .severity = CVSCONF_WARNING,
    .summary = "a comment where CVS does not take it for one",
    .why = "CVS's reference page calls every key that starts with an underscore a comment, but before 19c33936 its "
           "loader drops only those at the root, and refuses one in most blocks. In every version, a block that takes "
           "any key, such as container.env or sweep.combinations, reads a comment as one of its entries.",
    .wrong = "\"smoke\": {\"_note\": \"short\", \"iters\": 5}",
    .right = "\"_smoke_note\": \"short\",\n\"smoke\": {\"iters\": 5}",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/utils/config_loader.py", ONLY_READ}},
};

const Rule RULE_UNKNOWN_KEY = {
    .name = "unknown-key",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING | AS_NOTE,
    .summary = "a key that CVS does not know",
    .why = "In some blocks CVS refuses an unknown key. Elsewhere it ignores the key and uses a default, so a misspelt "
           "setting silently measures something else. There it is an error if it looks like a typo of a known key, and "
           "else a warning.",
    .wrong = "\"enforce_threshold\": false",
    .right = "\"enforce_thresholds\": false",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "b111fe43", "cvs/lib/training/jaxmaxtext/utils/training_config_loader.py", WAS_RUN}},
};

const Rule RULE_MISSING_KEY = {
    .name = "missing-key",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a required key that is not there",
    .why = "CVS refuses the config, or falls back on a value made for another cluster. The cluster file's container "
           "may supply the variables of container.env. It is a warning in a threshold file that is not enforced, and "
           "for the variables of a single-node config.",
    .wrong = "\"runtime\": {}",
    .right = "\"runtime\": {\"name\": \"docker\"}",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "docs/reference/configuration-files/training/megatron.rst", ONLY_READ}},
};

typedef struct {
    const Field *field; /* the closest, where one that is not written beats one that is */
    size_t count;
    bool absent;
} NearMisses;

static NearMisses near_misses(const Block *block, const char *key, uint64_t written) {
    NearMisses found = {0};
    for (size_t i = 0; i < block->count; i++) {
        if (!is_near_miss(key, block->fields[i].key))
            continue;
        const bool absent = !(written >> i & 1);
        if (found.count++ == 0 || (absent && !found.absent))
            found = (NearMisses){&block->fields[i], found.count, absent};
    }
    return found;
}

/* The dotted name of the block below `parent` that knows `key`, or NULL. */
static const char *home_of(Arena *arena, const Field *parent, const char *key) {
    for (size_t i = 0; parent->block && i < parent->block->count; i++) {
        const Field *field = &parent->block->fields[i];
        if (field_named(field, key))
            return field->key;
        const char *below = home_of(arena, field, key);
        if (below)
            return str_concat(arena, field->key, ".", below);
    }
    return NULL;
}

static void advise_on_stray_key(const Reader *reader, Finding *finding, const Field *object, const char *key) {
    const char *home = field_named(reader->root, key) ? "the root" : home_of(finding->arena, reader->root, key);
    if (home) {
        finding_help(finding, "move it to %s, where CVS reads it", home);
        return;
    }
    finding_suggest(finding, field_nearest(object, key),
                    "delete it, or keep it as a comment: a root key that starts with an underscore");
}

static Finding *suggest_rename(Finding *finding, const JsonNode *member, const Field *meant, bool sure) {
    if (sure && suits_field(finding->arena, meant, member))
        finding_edit(finding, finding->place, json_quoted(finding->arena, meant->key));
    return finding_suggest(finding, meant->key, "");
}

void report_cluster_typo(Diag *diag, const Field *object, const JsonNode *member) {
    const Field *meant = near_misses(object->block, member->key, 0).field;
    if (meant)
        finding_suggest(diag_warning(diag, &RULE_UNKNOWN_KEY, json_key_place(diag->arena, member),
                                     "unknown key %s; CVS would ignore it", quoted(diag->arena, member->key)),
                        meant->key, "");
}

/* Returns whether the key is one that needs no finding of the usual kind. */
static bool settle_special_key(Diag *diag, const Value *object, const JsonNode *member) {
    const Field *field = object->field;
    if (member->source->role == SOURCE_CLUSTER && !(field->flags & FIELD_DROPS_UNKNOWN)) {
        report_cluster_typo(diag, field, member);
        return true;
    }
    if (field->flags & FIELD_ROOT)
        return str_listed(member->key, OTHER_ROOT_KEYS);
    return field->report_unknown && field->report_unknown(diag, object, member);
}

const Field *report_unknown_key(const Reader *reader, const Value *object, const JsonNode *member, uint64_t written) {
    Diag *diag = reader->diag;
    const unsigned flags = object->field->flags;
    const bool closed = flags & FIELD_CLOSED;
    const NearMisses near = near_misses(object->field->block, member->key, written);
    if (settle_special_key(diag, object, member))
        return NULL;
    const bool error = closed || (near.field && !(flags & FIELD_DROPS_UNKNOWN));
    const bool needed = error && near.absent && (near.field->flags & FIELD_REQUIRED);
    const bool refused = closed || (needed && checked_by_cvs_inside(object));
    Finding *finding = diag_report(diag, &RULE_UNKNOWN_KEY, error_if(error), json_key_place(diag->arena, member),
                                   "unknown key %s; CVS would %s", quoted(diag->arena, member->key),
                                   refused  ? "refuse the file"
                                   : needed ? "ignore it, and then fail"
                                            : "ignore it");
    finding_refused(finding, refused);
    if (!near.field)
        advise_on_stray_key(reader, finding, object->field, member->key);
    else if (near.absent)
        suggest_rename(finding, member, near.field,
                       near.count == 1 && is_sole_misspelling(member, object->field, near.field->key));
    else
        finding_help(finding, "did you mean \"%s\"? That key is there too: keep one of the two", near.field->key);
    finding->assumed = near.absent;
    return error && near.absent && !diag->assume_nothing ? near.field : NULL;
}

/* An object that takes any key has the last word on which of them are typos. */
static bool is_typo_for(const Field *object, const char *written, const char *key) {
    if (!is_near_miss(written, key) || field_named(object, written))
        return false;
    if (!object->misspelling_of)
        return true;
    const char *meant = object->misspelling_of(written);
    return meant && strcmp(meant, key) == 0;
}

const JsonNode *find_misspelling(const Value *object, const char *key) {
    JSON_EACH (member, object->node) {
        if (member->key && !json_is_comment(member) && is_typo_for(object->field, member->key, key))
            return member;
    }
    return NULL;
}

Finding *report_missing(Diag *diag, cvsconf_severity severity, const Value *object, const Field *field,
                        const char *effect) {
    Arena *arena = diag->arena;
    const JsonNode *member = diag->assume_nothing ? NULL : find_misspelling(object, field->key);
    if (member)
        return suggest_rename(
            finding_assumed(diag_report(diag, &RULE_UNKNOWN_KEY, severity, json_key_place(arena, member),
                                        "unknown key %s where %s is needed; %s", quoted(arena, member->key), field->key,
                                        effect)),
            member, field, is_sole_misspelling(member, object->field, field->key));
    const Value absent = {.owner = object, .key = field->key};
    return finding_help(diag_report(diag, &RULE_MISSING_KEY, severity, value_place(arena, &absent), "%s is missing; %s",
                                    value_name(arena, &absent), effect),
                        "add \"%s\": %s", field->key, field_advice(arena, field));
}

Finding *report_comment(Diag *diag, const JsonNode *comment, const char *effect) {
    return finding_help(diag_warning(diag, &RULE_NESTED_COMMENT, json_key_place(diag->arena, comment),
                                     "%s is no comment to CVS here; it would %s", quoted(diag->arena, comment->key),
                                     effect),
                        "move it to the root of the file, or delete it");
}

void check_comment(const Reader *reader, const Value *object, const JsonNode *comment) {
    const Field *field = object->field;
    const bool passes = field->flags & FIELD_PASSES_COMMENTS;
    if (!passes && (reader->drops_nested_comments || !(field->flags & (FIELD_CLOSED | FIELD_NO_COMMENTS))))
        return;
    if (field->flags & FIELD_CLOSED)
        report_comment(reader->diag, comment, "refuse the file, unless your CVS has commit 19c33936");
    else if (checked_by_cvs_inside(object) && (field->item->type != FIELD_STRING || comment->type != CVSCONF_STRING))
        finding_refused(report_comment(reader->diag, comment, "refuse the file"), true);
    else
        report_comment(reader->diag, comment, passes ? "pass it on as a setting" : "pass it to Docker");
}
