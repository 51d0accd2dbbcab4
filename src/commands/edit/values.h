/* The parts of --values, --set and --unset. */
#ifndef CVSCONF_COMMANDS_EDIT_VALUES_H
#define CVSCONF_COMMANDS_EDIT_VALUES_H

#include "commands/edit/config_draft.h"
#include "commands/edit/values_tree.h"

/* From the weakest to the strongest, which is the order in which they are made. */
enum { RANK_FILE = 1, RANK_FILE_MODE, RANK_FILE_SUITE, RANK_FILE_SUITE_MODE, RANK_SET, RANK_UNSET };

/* The configs that a first key such as megatron, distributed or megatron_single keeps a value for. */
typedef struct {
    const Suite *suite; /* NULL for any */
    bool single, distributed;
} Section;

/* One value to set or to remove. */
typedef struct {
    const char *path;     /* dotted; of a --set, with its =VALUE, since a key may hold "=" too */
    const char *typed;    /* the same with its section */
    const JsonNode *node; /* in the values file, or NULL */
    Section section;
    int rank;
    bool removes;
} Setting;

typedef struct {
    Setting *items;
    size_t count;
} Settings;

/* values_file.c: all that the options ask for, by rank. */
Settings settings_read(Arena *arena, const Options *options);

/* values_file.c: fails the work, saying where the setting was asked for. */
_Noreturn void setting_refuse(Arena *arena, const Setting *setting, const char *reason);

enum { MAX_NEW_KEYS = 16 };

/* Where a setting leads in one config. */
typedef struct {
    Slot *slot;                         /* the last on the path that is there */
    const char *new_keys[MAX_NEW_KEYS]; /* the rest of the path; NULL for a new item */
    size_t new_count;
    const Field *field;
    const char *dotted, *text; /* the path, and the value as text */
    bool by_index;

    /* If it leads nowhere: the key after `dotted` that is not known, or else the whole reason. */
    const char *unknown_key, *fault;
} Target;

/* assign.c */
Target target_find(Arena *arena, Slot *root, const Setting *setting);
void target_change(Arena *arena, const Target *target, const Setting *setting);

/* assign.c: why the setting leads nowhere, or to nothing that could be removed, with a suggestion. */
const char *target_fault(Arena *arena, const Slot *root, const Target *target);

static inline bool target_is_known(const Target *target) {
    return !target->unknown_key && !target->fault;
}

/* values_types.c: the setting's value as JSON of the type that the target needs. One that has none is refused. */
const char *typed_value(Arena *arena, const Target *target, const Setting *setting);

/* A config while its values are changed. */
typedef struct {
    ConfigDraft *draft;
    const Config *before;
    Slot *root;
    const char *image_declined; /* why it did not take the last image that it was offered, or NULL */
} Receiver;

/* values_use.c: why the config has no use for a value that its suite knows, or NULL if it has one. */
const char *why_no_use(const Receiver *receiver, const Target *target, const Setting *setting);

/* values_use.c: whether the suite's distributed configs name their first host. */
bool takes_master_address(const Receiver *receiver);

/* values_cells.c: whether the target is a key that some cell's body overrides. */
bool is_in_some_body(const Receiver *receiver, const Target *target);

/* values_cells.c: repeats in the cells' bodies what was set or removed in the block that they override. */
void change_bodies(const Receiver *receiver);

/* values_cells.c: says what still overrules a value of that block, once the draft is changed. */
void tell_overruled(const Receiver *receiver);

#endif
