/* Whether a config has a use for one of a site's values. */
#include "base/str.h"
#include "commands/edit/values.h"
#include "config/document.h"
#include "suites/registry.h"
#include "training/container/container.h"
#include "training/jobs/site_values.h"

#define ENV "container.env."

/* What a single config needs only if it says so. An HCA list or a baseline can even make it a distributed one. */
static const char *const NETWORK_KEYS[] = {ENV "NCCL_IB_HCA",        ENV "NCCL_SOCKET_IFNAME",
                                           ENV "GLOO_SOCKET_IFNAME", ENV "NCCL_IB_GID_INDEX",

                                           "scaling_baseline",       NULL};

static bool starts_with_any(const char *text, const char *const *starts) {
    while (starts && *starts && !str_starts(text, *starts))
        starts++;
    return starts && *starts;
}

static bool owns_variable(const Suite *suite, const char *name) {
    return suite->training->site_values && starts_with_any(name, suite->training->site_values->own_variables);
}

static bool is_of_another_suite(const Suite *own, const char *name) {
    const Suite *suite;
    for (size_t i = 0; (suite = training_suite_at(i)); i++) {
        if (owns_variable(suite, name))
            return !owns_variable(own, name);
    }
    return false;
}

bool takes_master_address(const Receiver *receiver) {
    return receiver->before->training->distributed && owns_variable(receiver->draft->suite, "MASTER_ADDR");
}

/* Whether `validate` misses the key. */
static bool is_asked_for(const Config *config, Arena *arena, const char *dotted) {
    char *pointer = str_concat(arena, "/", dotted, "");
    for (char *dot = pointer; (dot = strchr(dot, '.'));)
        *dot = '/';
    for (size_t i = 0; i < config->findings.count; i++) {
        if (str_equal(config->findings.items[i]->place.pointer, pointer))
            return true;
    }
    return false;
}

static const char *why_not_on_one_node(const Receiver *receiver, const Target *target) {
    const SiteValues *site = receiver->draft->suite->training->site_values;
    if (str_equal(target->dotted, ENV "MASTER_ADDR") && !target->new_count)
        return holds_changeme(target->slot->value->text) ? NULL : "a single config keeps its own address";
    const bool for_several = str_equal(target->dotted, ENV "MASTER_ADDR") ||
                             starts_with_any(target->dotted, NETWORK_KEYS) ||
                             (site && starts_with_any(target->dotted, site->distributed_keys));
    if (!for_several || !target->new_count || is_asked_for(receiver->before, receiver->draft->arena, target->dotted))
        return NULL;
    return "only a distributed config needs it";
}

static const Config *with_image(const ConfigDraft *draft, const JsonNode *image, const char *text) {
    ConfigDraft trial = *draft;
    trial.config = draft_of_source(draft->arena, draft->config.source);
    draft_splice(&trial.config, image->start, image->end, json_quoted(draft->arena, text));
    return config_draft_load(&trial, 0);
}

/* A template lists its backends. Any other config shows by its errors that it cannot run on one. */
static const char *why_not_this_backend(const Receiver *receiver, const JsonNode *image, const char *text) {
    const ConfigDraft *draft = receiver->draft;
    const Config *before = receiver->before, *after = with_image(draft, image, text);
    if (!is_training(before) || !is_training(after) || str_equal(config_backend(before), config_backend(after)))
        return NULL;
    const char *backend = config_backend(after);
    if (draft->backends)
        return str_listed(backend, draft->backends)
                   ? NULL
                   : arena_format(draft->arena, "it needs an image for %s, and CVS would run %s in this one",
                                  word_list(draft->arena, draft->backends, "or"), backend);
    const size_t errors_before = before->findings.errors - !usable(before->training->common->container.image);
    return after->findings.errors <= errors_before
               ? NULL
               : arena_format(draft->arena, "CVS would run %s in this image, on which the config has errors", backend);
}

static bool image_serves(Arena *arena, const char *image, const Suite *suite) {
    const SiteValues *site = suite->training->site_values;
    return !is_image_of_other_suite(arena, image, suite) &&
           !(site && site->lacks_trainer && site->lacks_trainer(arena, image));
}

static const char *why_not_this_image(const Receiver *receiver, const Target *target, const Setting *setting) {
    const ConfigDraft *draft = receiver->draft;
    if (!setting->section.suite && !image_serves(draft->arena, target->text, draft->suite))
        return arena_format(draft->arena, "the image is not for %s, whose own goes under %s.container.image",
                            draft->suite->name, draft->suite->name);
    const JsonNode *image = target->new_count ? NULL : target->slot->written;
    return image && draft->suite->training->backend && !holds_changeme(target->text)
               ? why_not_this_backend(receiver, image, target->text)
               : NULL;
}

const char *why_no_use(const Receiver *receiver, const Target *target, const Setting *setting) {
    const Suite *suite = receiver->draft->suite;
    if (!suite->training || (setting->removes && target->new_count))
        return NULL;
    if (!setting->removes && str_equal(target->dotted, "container.image"))
        return why_not_this_image(receiver, target, setting);
    if (target->new_count && !setting->section.suite && str_starts(target->dotted, ENV) &&
        is_of_another_suite(suite, target->dotted + strlen(ENV)))
        return arena_format(receiver->draft->arena, "%s does not read this variable", suite->name);
    return receiver->before->training->distributed || setting->section.single ? NULL
                                                                              : why_not_on_one_node(receiver, target);
}
