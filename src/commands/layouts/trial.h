/* Trying out a cell: it is added as `edit` adds it, to a copy of the config without other cells, which is then loaded.
 * So a trial takes the same time however many cells and hosts there are. */
#ifndef CVSCONF_COMMANDS_LAYOUTS_TRIAL_H
#define CVSCONF_COMMANDS_LAYOUTS_TRIAL_H

#include "commands/edit/cells.h"

typedef struct {
    const Config *config;
    const CellPlan *cells;
    Bytes text; /* the config without its cells */
    Options options;
    InputFile cluster;  /* the cluster file with only its first host */
    Map known_findings; /* those that the config has anyway, by rule and pointer */
    bool needs_nodes;   /* the limits are recorded for other nodes, so a new cell's would be too without --nodes */
    bool takes_nodes;   /* `edit --nodes` would not refuse the config */
    Map moved_cells;    /* if it both needs and takes them: of MovedCell, by the key that --nodes gives the cell */
} TrialBase;

enum { MAX_REMOVED_CELLS = 2 };

typedef struct {
    const Config *config;
    const Job *job;           /* of the cell; NULL if it has none */
    const Finding *objection; /* an error of the cell or a warning that it brings, memory aside; or NULL */
    const Finding *memory;    /* on the cell's memory, or NULL */
    const char *removed[MAX_REMOVED_CELLS + 1]; /* the cells that must make way for it, ending with NULL */
} Trial;

/* Fails the work if the config has format errors, other than in its cells and its threshold file. */
TrialBase trial_base(const Config *config, RuleList ignored);

/* `key` is as --add-cell takes it. The result lives in `arena`. */
Trial try_cell(Arena *arena, const TrialBase *base, const char *key);

#endif
