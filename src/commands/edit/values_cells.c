/* A value that is set takes effect in the cells too, or the user is told why not. */
#include "base/str.h"
#include "commands/edit/values.h"
#include "training/jobs/site_values.h"
#include "training/jobs/sweep_format.h"

/* The block that the bodies override, and the object of cells. Both are NULL unless both are there. */
typedef struct {
    Slot *defaults, *cells;
} Layers;

static Layers layers_of(const Receiver *receiver) {
    Arena *arena = receiver->draft->arena;
    const Suite *suite = receiver->draft->suite;
    if (!suite->training || !suite->training->site_values || !suite->training->sweep_format)
        return (Layers){0};
    Slot *defaults = slot_at(arena, receiver->root, suite->training->sweep_format->settings);
    Slot *cells = slot_at(arena, receiver->root, suite->training->sweep_format->cells);
    if (!defaults || !cells || defaults->value->type != CVSCONF_OBJECT)
        return (Layers){0};
    return (Layers){slot_open(arena, defaults), slot_open(arena, cells)};
}

bool is_in_some_body(const Receiver *receiver, const Target *target) {
    const Layers layers = layers_of(receiver);
    if (!layers.cells || target->slot != layers.defaults || target->new_count != 1 || !target->new_keys[0])
        return false;
    for (size_t i = 0; i < layers.cells->count; i++) {
        if (slot_child(receiver->draft->arena, layers.cells->children[i], target->new_keys[0]))
            return true;
    }
    return false;
}

/* Repeats in `own`, a value in a body, what has changed in `general`. Returns whether that changes it. What was asked
 * for this very cell stays, unless a stronger change overrides it. */
static bool follow(Arena *arena, Slot *own, const Slot *general) {
    if (general->rank > own->rank && general->removed) {
        const bool was_there = !own->removed;
        slot_remove(own, general->rank);
        return was_there;
    }
    if (general->rank > own->rank) {
        const char *json = slot_json(arena, general);
        const bool merges = !general->written && general->count && own->value->type == CVSCONF_OBJECT;
        if (own->removed || str_equal(json, slot_json(arena, own)))
            return false;
        if (!merges) {
            slot_set(arena, own, json, general->rank);
            return true;
        }
    }
    bool changed = false;
    for (size_t i = 0; own->value->type == CVSCONF_OBJECT && i < general->count; i++) {
        const Slot *member = general->children[i];
        Slot *counterpart = member->key ? slot_child(arena, own, member->key) : NULL;
        if (counterpart)
            changed |= follow(arena, counterpart, member);
        else if (member->key && member->rank && !member->removed)
            changed |= slot_put(arena, own, member->key, slot_json(arena, member), member->rank) != NULL;
    }
    return changed;
}

static void change_body(const Receiver *receiver, Slot *defaults, Slot *body, Map *counts) {
    Arena *arena = receiver->draft->arena;
    for (size_t i = 0; !body->removed && i < slot_open(arena, body)->count; i++) {
        Slot *own = body->children[i];
        const Slot *general = own->key && own->key[0] != '_' ? slot_child(arena, defaults, own->key) : NULL;
        if (!general || str_listed(own->key, receiver->draft->suite->training->site_values->decided_by_key) ||
            !follow(arena, own, general))
            continue;
        void **count = map_slot(arena, counts, own->key);
        *count = *count ? *count : arena_alloc(arena, sizeof(size_t));
        ++*(size_t *)*count;
    }
}

void change_bodies(const Receiver *receiver) {
    const ConfigDraft *draft = receiver->draft;
    const Layers layers = layers_of(receiver);
    if (!layers.cells)
        return;
    Map counts = {0};
    for (size_t i = 0; i < layers.cells->count; i++)
        change_body(receiver, layers.defaults, layers.cells->children[i], &counts);
    for (size_t i = 0; i < layers.defaults->count; i++) {
        const Slot *general = layers.defaults->children[i];
        const size_t *count = map_get(&counts, general->key);
        if (count)
            text_line(draft->changes, "also %s %s in the %s of %zu cell%s", general->removed ? "removed" : "set",
                      general->key, *count == 1 ? "body" : "bodies", *count, plural(*count));
    }
}

/* Whether the value is `key` itself, in the block or in a body, which has followed it. */
static bool is_the_key(const Value *source, const Job *job, const JsonNode *defaults, const char *key, bool by_key) {
    const JsonNode *node = source->node;
    const JsonNode *body = !by_key && job->cell->body ? job->cell->body->node : NULL;
    return !source->in_key && node->key && str_equal(node->key, key) &&
           (node->parent == defaults || node->parent == body);
}

static void tell_of_key(const Receiver *receiver, const Config *config, const Slot *general) {
    const ConfigDraft *draft = receiver->draft;
    const SiteValues *site = draft->suite->training->site_values;
    const JsonNode *defaults = json_at(config->root, draft->suite->training->sweep_format->settings);
    const bool by_key = str_listed(general->key, site->decided_by_key);
    for (size_t i = 0; i < config->training->job_count; i++) {
        const Job *job = &config->training->jobs[i];
        const Value *source = job->cell ? site->source_of(job, general->key) : NULL;
        if (!source || !source->node || is_the_key(source, job, defaults, general->key, by_key))
            continue;
        const char *name = slot_dotted(draft->arena, general);
        if (source->in_key)
            text_line(draft->changes,
                      "%s does not change the cells: a key such as %s decides it; add a cell with --add-cell KEY", name,
                      job->cell->key);
        else
            text_line(draft->changes, "%s is still overruled by %s; change or --unset that too", name,
                      json_dotted(draft->arena, source->node));
        return;
    }
}

void tell_overruled(const Receiver *receiver) {
    const ConfigDraft *draft = receiver->draft;
    const SiteValues *site = draft->suite->training->site_values;
    const Slot *defaults = site && draft->suite->training->sweep_format
                               ? slot_at(draft->arena, receiver->root, draft->suite->training->sweep_format->settings)
                               : NULL;
    const Config *config = NULL;
    for (size_t i = 0; defaults && i < defaults->count; i++) {
        const Slot *general = defaults->children[i];
        const bool may_be_overruled = general->key && (field_named(defaults->field, general->key) ||
                                                       str_listed(general->key, site->decided_by_key));
        if (!general->rank || general->removed || !may_be_overruled)
            continue;
        config = config ? config : config_draft_load(draft, 0);
        tell_of_key(receiver, config, general);
    }
}
