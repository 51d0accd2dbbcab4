/* The commands and the flags. Help, the man page, the completions and docs/commands.md all come from here. */
#include "cli.h"

const char SUMMARY[] = "check the training configs of AMD's Cluster Validation Suite (CVS)";

const char *const EXIT_MEANINGS[3] = {
    [EXIT_DONE] = "Done, and no error. Warnings count only under --strict.",
    [EXIT_FAULTS] = "The input has errors, a gate or a run failed, or a failed write could not be undone.",
    [EXIT_TROUBLE] =
        ("The job could not be done: bad usage, an unreadable operand, a refused or failed write, no memory. "
         "No file was written."),
};

/* In the order of a config's life, with the rarer commands last. */
const Command *const COMMANDS[] = {
    &LIST_COMMAND,    &COPY_COMMAND, &EDIT_COMMAND,     &VALIDATE_COMMAND,  &SHOW_COMMAND,
    &EXPLAIN_COMMAND, &GATE_COMMAND, &DIAGNOSE_COMMAND, &CALIBRATE_COMMAND, &MIGRATE_COMMAND,
    &LAYOUTS_COMMAND, &MESH_COMMAND, &SCHEMA_COMMAND,   &LIST_DIRS_COMMAND, NULL};

const Flag FLAGS[FLAG_COUNT] = {
    [FLAG_ALL] = {"--all", NULL, "copy every template under --output; with changes, every one that can run",
                  .option = NO_OPTION},
    [FLAG_MODELS] = {"--models", NULL, "list the model names that each backend takes", .option = NO_OPTION},
    [FLAG_OUTPUT] = {"--output", "DEST", "where to write", .option = NO_OPTION, A_FILE, .alias = "-o"},
    [FLAG_FORCE] = {"--force", NULL, "replace files that exist", .option = CVSCONF_OPTION_FORCE},
    [FLAG_GPU] = {"--gpu", "GPU", "fit the config to this GPU", .option = CVSCONF_OPTION_GPU, A_GPU},
    [FLAG_CLUSTER_FILE] = {"--cluster_file", "FILE",
                           "the CVS cluster file: it gives the user, the hosts and their number; without it and "
                           "--nodes, $CLUSTER_FILE names it",
                           .option = CVSCONF_OPTION_CLUSTER_FILE, A_FILE, .alias = "--cluster-file"},
    [FLAG_NODES] = {"--nodes", "N", "the number of nodes; beside a cluster file, of a Slurm or SPUR job step",
                    .option = CVSCONF_OPTION_NODES},
    [FLAG_FROM_NODES] = {"--from-nodes", "N", "the number of nodes that limits without a record were set for",
                         .option = CVSCONF_OPTION_FROM_NODES},
    [FLAG_SET] = {"--set", "DOTTED.KEY=VALUE", "set a value", .option = CVSCONF_OPTION_SET, .repeats = true},
    [FLAG_VALUES] = {"--values", "FILE", "a JSON object of values to set, nested or with dotted keys",
                     .option = CVSCONF_OPTION_VALUES, A_FILE},
    [FLAG_UNSET] = {"--unset", "DOTTED.KEY", "remove a value", .option = CVSCONF_OPTION_UNSET, .repeats = true},
    [FLAG_ADD_CELL] = {"--add-cell", "KEY", "add a cell to the sweep and the threshold file",
                       .option = CVSCONF_OPTION_ADD_CELL, .repeats = true},
    [FLAG_REMOVE_CELL] = {"--remove-cell", "KEY", "remove a cell from the sweep and the threshold file",
                          .option = CVSCONF_OPTION_REMOVE_CELL, .repeats = true},
    [FLAG_USER] = {"--user", "NAME", "who {user-id} stands for", .option = CVSCONF_OPTION_USER},
    [FLAG_SUITE] = {"--suite", "NAME", "the CVS suite; by default the file's content and name decide",
                    .option = CVSCONF_OPTION_SUITE, A_SUITE},
    [FLAG_LOGS] = {"--logs", "DIR", "where the logs are, in place of paths.log_dir", .option = CVSCONF_OPTION_LOGS,
                   A_FOLDER},
    [FLAG_PARTIAL_LOGS] = {"--partial-logs", NULL, "excuse absent logs, but for those with the figures or the loss",
                           .option = CVSCONF_OPTION_PARTIAL_LOGS},
    [FLAG_MARGIN] = {"--margin", "PERCENT", "the room between the worst run and the limits; 5 by default",
                     .option = CVSCONF_OPTION_MARGIN},
    [FLAG_BASELINE] = {"--baseline", "DIR", "an earlier run's logs, to compare each metric with",
                       .option = CVSCONF_OPTION_BASELINE, A_FOLDER},
    [FLAG_MAX_REGRESSION] = {"--max-regression", "PERCENT",
                             "fail a cell that is slower than its baseline by more than this",
                             .option = CVSCONF_OPTION_MAX_REGRESSION},
    [FLAG_IN_PLACE] = {"--in-place", NULL, "rewrite the threshold file that each config uses", .option = NO_OPTION},
    [FLAG_REVEAL] = {"--reveal", NULL, "print secrets, in place of asterisks", .option = CVSCONF_OPTION_REVEAL},
    [FLAG_GROUP] = {"--group", "AXIS", "the axis along which ranks form a group; required", .option = NO_OPTION},
    [FLAG_WORLD] = {"--world", "N", "the number of ranks that the sizes must multiply to",
                    .option = CVSCONF_OPTION_WORLD},
    [FLAG_RANKS] = {"--ranks", "R,...", "the rank at each position, if they are not in order",
                    .option = CVSCONF_OPTION_RANKS},
    [FLAG_GPUS_PER_NODE] = {"--gpus-per-node", "N", "the ranks on each node; 8 by default",
                            .option = CVSCONF_OPTION_GPUS_PER_NODE},
    [FLAG_FORMAT] = {"--format", "FORMAT", "the output's format", .option = NO_OPTION, A_CHOICE},
    [FLAG_STRICT] = {"--strict", NULL, "let warnings fail too", .option = CVSCONF_OPTION_STRICT},
    [FLAG_IGNORE] = {"--ignore", "RULE", "hide a rule's findings, unless CVS's loader would refuse the file for them",
                     .option = CVSCONF_OPTION_IGNORE, A_RULE, .repeats = true},
    [FLAG_HOST] = {"--host", NULL, "also look for the token file, the interfaces and the HCAs on this machine",
                   .option = CVSCONF_OPTION_HOST},
    [FLAG_FIX] = {"--fix", NULL, "fix each finding that has exactly one right answer, and report the rest",
                  .option = CVSCONF_OPTION_FIX},
    [FLAG_DIFF] = {"--diff", NULL, "print the changes as a patch, and write nothing", .option = CVSCONF_OPTION_DIFF},
    [FLAG_CHANGED] = {"--changed", NULL, "for commit hooks: take each PATH as a changed file of any kind",
                      .option = CVSCONF_OPTION_CHANGED},
    [FLAG_COLOR] = {"--color", "WHEN", "when to use colour; auto is on a terminal without NO_COLOR",
                    .option = NO_OPTION, A_CHOICE, "auto always never"},
    [FLAG_HELP] = {"--help", NULL, "show this help", .option = NO_OPTION, .alias = "-h"},
};

bool command_takes(const Command *command, size_t flag) {
    const uint64_t flags = command->flags | TAKES(COLOR) | TAKES(HELP) | (command->formats ? TAKES(FORMAT) : 0);
    return flags >> flag & 1;
}
