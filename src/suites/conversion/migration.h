/* Converting a config of an older format. A suite builds the new files from the old values, and says why it leaves a
 * value out. The account is read off the finished files, so a value that a suite forgets or overwrites is still listed
 * as dropped. A comment that it does not place moves to the root of the new file. */
#ifndef CVSCONF_SUITES_CONVERSION_MIGRATION_H
#define CVSCONF_SUITES_CONVERSION_MIGRATION_H

#include "document/splice/tree.h"
#include "training/recognition.h"
#include "training/training.h"

typedef struct {
    const char *name; /* without ".json" */
    NewValue *root;   /* its threshold_json is set afterwards */
    NewValue *thresholds;
    const JsonNode *part; /* optional: the part of the old config that is this config's alone */
    /* Where the old files say which job the limits were for, which is then the new config's: the old trainer, as
     * config_backend() names it, and the nodes, or 0 if they are not stated. */
    const char *limits_trainer;
    int64_t limits_nodes;
} NewConfig;

/* The conversion of one old config. */
typedef struct Migration {
    Arena *arena;
    const Suite *suite;
    const OlderFormat *format;
    const JsonNode *old;
    const JsonNode *old_thresholds; /* NULL in a nested format, or if the file is missing */
    bool distributed;               /* as far as the old config tells */

    /* A suite leaves the rest alone. */
    NewConfig **configs;
    size_t config_count;
    StringList notes, gaps;
    Map noted, reasons, losses;
    Map *names; /* of the new configs of the whole call */
    size_t bytes;
} Migration;

/* TrainingSuite.converters has one for each format that it converts, and ends with a zeroed one. */
typedef struct Converter {
    const char *format; /* an OlderFormat's name */
    void (*convert)(Migration *migration);
} Converter;

/* NULL if the suite has none for `format`. */
const Converter *converter_for(const Suite *suite, const OlderFormat *format);

/* Adds a new config. With `part` NULL it keeps the old file's name, if that tells the suite and mode and is free. Else
 * the name is made of `gpu` and `model`, which may be NULL. */
NewConfig *migration_add_config(Migration *migration, const JsonNode *part, const char *gpu, const char *model,
                                bool distributed);

/* Ends the call, with nothing written, since `old` cannot be converted; NULL means the whole config. `why` follows its
 * name. */
_Noreturn void migration_refuse(const Migration *migration, const JsonNode *old, const char *why);

/* Tells the user, once, of something that will be different. */
void migration_note(Migration *migration, const char *format, ...) PRINTF_LIKE(2, 3);

/* Gives the reason why values at or below `old` are not carried over. A value is listed with the nearest reason above
 * it, and of two there with the first. Here and below, an `old` that is NULL is passed over. */
void migration_drop(Migration *migration, const JsonNode *old, const char *reason);

/* Like migration_drop(), for a cell or limits. They are named first in the report, as is all of a threshold file. */
void migration_lose(Migration *migration, const JsonNode *old, const char *reason);

/* Tells the user first of all, once, of limits that the new files lack because the old ones had none. */
void migration_gap(Migration *migration, const char *format, ...) PRINTF_LIKE(2, 3);

#define SET_LIMITS_ANEW "turn enforce_thresholds off for one run, and calibrate"

/* These give a place a value, instead of any that it had, and return it. "{}" and "[]" can then be added to. */
NewValue *new_json(NewValue *to, const char *json);
NewValue *new_string(NewValue *to, const char *text);
NewValue *new_changeme(NewValue *to, const char *needed);

/* Records that `old`, with all below it, went into the value or the key of `to`. Call it after giving the value. */
void new_from(NewValue *to, const JsonNode *old);

/* Copies `old` with all below it. An object is laid over the one that is there. */
void carry(NewValue *to, const JsonNode *old);

/* Like carry(), for a block in which CVS refuses comments: they move to the root. */
void carry_without_comments(NewValue *to, const JsonNode *old);

/* Like carry(), but a number becomes a string, and a bool "True" or "False", as Python would print it. */
void carry_as_string(NewValue *to, const JsonNode *old);

/* What becomes of one old key. A table ends with a zeroed row. */
typedef struct {
    const char *from;     /* a JSON pointer; NULL if the old format had no such key */
    const char *to;       /* as for new_at(); NULL if it is dropped */
    const char *fallback; /* as JSON: what the old job used without the key, if the new one must be told */
    const char *needed;   /* without key and fallback it becomes <changeme>, and this says what to put there */
    const char *dropped;  /* the reason */
    bool as_string;
} Mapping;

void apply_mappings(NewValue *to, const JsonNode *from, const Mapping *rows);

/* What became of an old value that holds no others. */
typedef struct {
    const JsonNode *old;
    const NewValue *place;   /* the first that it went to; NULL if it was dropped */
    const NewConfig *config; /* that has the place; NULL if several do */
    const char *reason;      /* why it was dropped */
    const JsonNode *loss;    /* the cell or limit that it was dropped with; NULL if it is part of neither */
} ValueOutcome;

typedef struct {
    ValueOutcome *outcomes; /* in the order of the old files */
    size_t count;
} Account;

/* Ends a migration. It moves the comments that are left, and then accounts for every value of the old files, and for
 * those of `repeated`: the members that were taken out because their key comes again. */
Account migration_account(Migration *migration, const JsonNode *const *repeated, size_t repeated_count);

/* Identifies an old value, as a key for a Map. */
const char *old_value_id(Arena *arena, const JsonNode *old);

#endif
