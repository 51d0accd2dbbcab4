/* --values, --set and --unset over one config or several, and the address of the cluster's first host. */
#include "commands/edit/values.h"
#include "base/str.h"
#include "commands/edit/changes.h"
#include "config/address.h"
#include "config/document.h"

typedef struct {
    Arena *arena;
    Receiver *receivers;
    size_t count;
    size_t used;                /* how many settings some config has taken */
    const Setting *passed_over; /* the first that a lone config had no use for, and why */
    const char *reason;
} ValuesPass;

/* What has become of one setting so far. */
typedef struct {
    bool offered, used;
    const char *no_use;
    const Receiver *nearest; /* where its path led furthest, if it led nowhere */
    Target miss;
} Outcome;

static bool is_in_section(const Receiver *receiver, const Section *section) {
    if (!receiver->draft->suite->training)
        return !section->suite && !section->single && !section->distributed;
    return (!section->suite || section->suite == receiver->draft->suite) &&
           !(receiver->before->training->distributed ? section->single : section->distributed);
}

static bool is_placeholder(const Target *target) {
    return target_is_known(target) && !target->new_count && holds_changeme(target->slot->value->text);
}

/* Lists differ from config to config, so an index at which some have a placeholder means that placeholder. */
static bool means_placeholder(const ValuesPass *site, const Setting *setting) {
    for (const Receiver *receiver = site->receivers; receiver < site->receivers + site->count; receiver++) {
        if (!is_in_section(receiver, &setting->section))
            continue;
        const Target target = target_find(site->arena, receiver->root, setting);
        if (target.by_index && is_placeholder(&target))
            return true;
    }
    return false;
}

/* A values file can be applied twice, though the item that it names has then been replaced or removed. */
static bool is_done_already(Arena *arena, const Target *target, const Setting *setting) {
    if (!setting->node || !target->unknown_key || target->new_count || target->slot->value->type != CVSCONF_ARRAY)
        return false;
    return setting->removes || holds_changeme(target->unknown_key) || slot_child(arena, target->slot, target->text);
}

static void offer(const ValuesPass *site, Receiver *receiver, const Setting *setting, const Target *target,
                  Outcome *outcome) {
    const bool nothing_to_unset =
        setting->rank == RANK_UNSET && target->new_count && !is_in_some_body(receiver, target);
    if (!target_is_known(target) || nothing_to_unset) {
        outcome->used |= is_done_already(site->arena, target, setting);
        if (!outcome->nearest || strlen(target->dotted) > strlen(outcome->miss.dotted)) {
            outcome->nearest = receiver;
            outcome->miss = *target;
        }
        return;
    }
    const bool insists = site->count == 1 && !setting->node;
    const char *no_use = insists ? NULL : why_no_use(receiver, target, setting);
    if (!no_use)
        target_change(site->arena, target, setting);
    if (str_equal(target->dotted, "container.image"))
        receiver->image_declined = no_use;
    else if (no_use && site->count == 1)
        text_line(receiver->draft->changes, "did not %s %s: %s", setting->removes ? "remove" : "set", target->dotted,
                  no_use);
    outcome->used |= !no_use;
    outcome->no_use = outcome->no_use ? outcome->no_use : no_use;
}

static void settle(ValuesPass *site, const Setting *setting, const Outcome *outcome) {
    Arena *arena = site->arena;
    site->used += outcome->used;
    /* A site's file may have sections for other configs than these. */
    if (outcome->used || (!outcome->offered && setting->node))
        return;
    if (!outcome->offered)
        setting_refuse(arena, setting, "no config is of that suite and mode");
    if (!outcome->no_use)
        setting_refuse(arena, setting, target_fault(arena, outcome->nearest->root, &outcome->miss));
    if (site->count > 1)
        setting_refuse(arena, setting, str_concat(arena, "no config has a use for it: ", outcome->no_use, ""));
    if (!site->passed_over) {
        site->passed_over = setting;
        site->reason = outcome->no_use;
    }
}

static void make_setting(ValuesPass *site, const Setting *setting) {
    const bool only_placeholders = site->count > 1 && means_placeholder(site, setting);
    Outcome outcome = {0};
    for (Receiver *receiver = site->receivers; receiver < site->receivers + site->count; receiver++) {
        if (!is_in_section(receiver, &setting->section))
            continue;
        outcome.offered = true;
        const Target target = target_find(site->arena, receiver->root, setting);
        if (!only_placeholders || is_placeholder(&target))
            offer(site, receiver, setting, &target, &outcome);
    }
    settle(site, setting, &outcome);
}

static void set_master_address(const Receiver *receiver, const JsonNode *host) {
    Arena *arena = receiver->draft->arena;
    const char *inner = json_string(json_get(host, "vpc_ip"));
    const char *address = inner && is_host_address(inner) ? inner : host->key;
    const char *text = str_concat(arena, "container.env.MASTER_ADDR=", address, "");
    const Setting setting = {text, text, .rank = RANK_FILE};
    const Target target = target_find(arena, receiver->root, &setting);
    const Slot *old = slot_child(arena, slot_at(arena, receiver->root, "/container/env"), "MASTER_ADDR");
    if (!target_is_known(&target) || !is_host_address(address) ||
        !(old ? receiver->before->training->distributed : takes_master_address(receiver)))
        return;
    if (old &&
        (old->rank || str_equal_any_case(old->value->text, address) || str_equal_any_case(old->value->text, host->key)))
        return;
    target_change(arena, &target, &setting);
    text_line(receiver->draft->changes, "set MASTER_ADDR to %s, the cluster file's first host", address);
}

void change_values(ConfigDraft *drafts, size_t count, const Options *options, const Cluster *cluster) {
    Arena *arena = drafts->arena;
    const Settings settings = settings_read(arena, options);
    const JsonNode *first_host = json_first(cluster->hosts);
    if (!settings.count && !first_host)
        return;
    ValuesPass site = {arena, arena_array(arena, count, sizeof(Receiver)), .count = count};
    for (size_t i = 0; i < count; i++) {
        ConfigDraft *draft = &drafts[i];
        config_draft_apply(draft);
        site.receivers[i] = (Receiver){draft, config_draft_load(draft, 0),
                                       .root = slot_root(arena, &draft->config, draft->suite->root)};
    }
    for (size_t i = 0; i < settings.count; i++)
        make_setting(&site, &settings.items[i]);
    if (site.passed_over && !site.used)
        setting_refuse(arena, site.passed_over, str_concat(arena, "the config has no use for it: ", site.reason, ""));
    for (const Receiver *receiver = site.receivers; receiver < site.receivers + count; receiver++) {
        if (!receiver->draft->suite->training) {
            slot_write(&receiver->draft->config, receiver->root);
            continue;
        }
        if (receiver->image_declined)
            text_line(receiver->draft->changes, "did not set container.image: %s", receiver->image_declined);
        if (first_host)
            set_master_address(receiver, first_host);
        change_bodies(receiver);
        slot_write(&receiver->draft->config, receiver->root);
        tell_overruled(receiver);
    }
}
